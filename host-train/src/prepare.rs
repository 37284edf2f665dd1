//! Running the core's preprocessing on the host's clouds, without losing map coordinates.

use crate::cloud::{Cloud, Narrowed};
use anyhow::Result;
use cloudgap_core::cloud::Error::{Empty, Weightless};
use cloudgap_core::prepare::{Error, Recipe, SCALED_AXES, Scale};

/// An axis is far from 0 once it lies this many times the clouds' extent away: `f32` then keeps
/// fewer than four digits of their shape.
const FAR: f64 = 1000.0;

/// The origin for clouds that will be compared. It is 0, as on a device, along every axis that
/// does not lie far out or that the recipe measures ranges along.
pub fn origin<'c>(recipe: &Recipe, clouds: impl IntoIterator<Item = &'c Cloud>) -> Vec<f64> {
    let mut clouds = clouds.into_iter().peekable();
    let dims = clouds.peek().map_or(0, |cloud| cloud.dims());
    let Some(extent) = clouds.find_map(Cloud::extent) else {
        return vec![0.0; dims];
    };
    let from_sensor = recipe.drop_zeros || recipe.range.is_some();
    let widest = extent.iter().fold(0.0, |all, (a, b)| f64::max(all, b - a));
    let axes = extent.into_iter().enumerate();
    axes.map(|(axis, (least, greatest))| {
        let pinned = from_sensor && axis < recipe.position_axes.into();
        let flat = least == greatest;
        let far = least.abs() > FAR * if flat { widest } else { greatest - least };
        if far && !pinned { least } else { 0.0 }
    })
    .collect()
}

/// The origin that a gallery or a monitor keeps for clouds like `sample`. Centred axes need none.
pub(crate) fn stored_origin<const AXES: usize>(recipe: &Recipe, sample: &Cloud) -> [f64; AXES] {
    let origin = origin(recipe, [sample]);
    std::array::from_fn(|axis| match is_centred(recipe, axis) {
        true => 0.0,
        false => origin.get(axis).copied().unwrap_or_default(),
    })
}

/// Whether an error says only that a cloud has no point left, as a log's blank frames have.
pub fn is_blank(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Empty | Weightless))
        || matches!(
            error.downcast_ref(),
            Some(Error::NothingLeft | Error::Cloud(Empty | Weightless))
        )
}

/// Subtracts `origin`, rounds to `f32` and takes the recipe's steps. An axis that the recipe
/// centres uses the cloud's own origin, so clouds may lie far apart along it.
///
/// With no steps, rows keep their places. Otherwise bounds refer to the points that come out, so
/// the result has no rounding.
pub fn prepare(recipe: &Recipe, cloud: &Cloud, origin: &[f64]) -> Result<Narrowed> {
    if recipe.steps().next().is_none() {
        return Ok(cloud.narrow(origin));
    }
    let mut narrowed = narrow(recipe, cloud, origin);
    narrowed.change(|points| recipe.apply(points))??;
    narrowed.coordinates.shrink_to_fit();
    narrowed.rounding = 0.0;
    Ok(narrowed)
}

/// A cloud as it goes into the recipe.
pub(crate) fn narrow(recipe: &Recipe, cloud: &Cloud, origin: &[f64]) -> Narrowed {
    if origin.len() >= cloud.dims() && !(0..SCALED_AXES).any(|axis| is_centred(recipe, axis)) {
        return cloud.narrow(origin);
    }
    let mut own = self::origin(recipe, [cloud]);
    for (axis, (own, shared)) in own.iter_mut().zip(origin).enumerate() {
        if !is_centred(recipe, axis) {
            *own = *shared;
        }
    }
    cloud.narrow(&own)
}

/// Whether the recipe moves each cloud's mean to 0 along an axis.
pub(crate) fn is_centred(recipe: &Recipe, axis: usize) -> bool {
    recipe.centre || matches!(recipe.scales.get(axis), Some(Scale::Deviation(_)))
}

/// The names of a recipe's steps, for a result's `steps`.
pub(crate) fn step_names(recipe: &Recipe) -> Vec<String> {
    recipe.steps().map(|step| step.to_string()).collect()
}
