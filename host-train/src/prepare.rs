//! Running the core's preprocessing on the host's clouds, without losing map coordinates.

use crate::cloud::{Cloud, Narrowed};
use crate::error::{Result, ensure};
use crate::origin::{self, FEW_PROBES, is_centred};
use cloudgap_core::prepare::{Error, Recipe, SCALED_AXES, Scale};

/// Subtracts `origin`, converts to `f32` and runs the recipe. An axis that the recipe centres
/// uses the cloud's own origin, so clouds may lie far apart along it.
///
/// With no steps, rows keep their places. Otherwise bounds refer to the points that come out, so
/// the result has no rounding.
pub fn prepare(recipe: &Recipe, cloud: &Cloud, origin: &[f64]) -> Result<Narrowed> {
    match recipe.steps().next() {
        None => Ok(cloud.narrow(origin)),
        Some(_) => run(recipe, narrow(recipe, cloud, origin)),
    }
}

/// Runs the recipe around an origin of the cloud's own, and adds that back to the result.
pub(crate) fn apply(recipe: &Recipe, cloud: &Cloud) -> Result<Cloud> {
    let (mut recipe, mut cloud) = (*recipe, cloud.clone());
    // Zeros are dropped first, so that what is left can be measured from another origin.
    if std::mem::take(&mut recipe.drop_zeros) {
        let axes = cloud.dims().min(recipe.position_axes.into());
        let points = cloud.points().enumerate();
        let kept = points.filter(|(_, point)| point[..axes].iter().any(|&x| x != 0.0));
        cloud = cloud.select(&kept.map(|(row, _)| row).collect::<Vec<_>>());
        ensure!(!cloud.is_empty(), Error::NothingLeft);
    }
    if recipe.steps().next().is_none() {
        return Ok(cloud);
    }
    let mut origin = match recipe.range {
        Some(_) => origin::for_recipe(&recipe, [&cloud]),
        None => origin::for_comparing(&origin::probes(&cloud, FEW_PROBES)?.0),
    };
    let points = match origin.iter().all(|&x| x == 0.0) {
        true => narrow(&recipe, &cloud, &origin),
        false => cloud.narrow(&origin),
    };
    for (axis, origin) in origin.iter_mut().enumerate() {
        if is_centred(&recipe, axis) {
            *origin = 0.0;
        } else if let Some(&Scale::Times(factor)) = recipe.scales.get(axis) {
            *origin *= f64::from(factor);
        }
    }
    Ok(run(&recipe, points)?.widen(&origin).described_as(&cloud))
}

fn run(recipe: &Recipe, mut points: Narrowed) -> Result<Narrowed> {
    points.change(|points| recipe.apply(points))??;
    points.coordinates.shrink_to_fit();
    points.rounding = 0.0;
    Ok(points)
}

/// A cloud as it goes into the recipe.
pub(crate) fn narrow(recipe: &Recipe, cloud: &Cloud, origin: &[f64]) -> Narrowed {
    if origin.len() >= cloud.dims() && !(0..SCALED_AXES).any(|axis| is_centred(recipe, axis)) {
        return cloud.narrow(origin);
    }
    let mut own = origin::for_recipe(recipe, [cloud]);
    for (axis, (own, shared)) in own.iter_mut().zip(origin).enumerate() {
        if !is_centred(recipe, axis) {
            *own = *shared;
        }
    }
    cloud.narrow(&own)
}

/// The names of a recipe's steps, for a result's `steps`.
pub fn step_names(recipe: &Recipe) -> Vec<String> {
    recipe.steps().map(|step| step.to_string()).collect()
}
