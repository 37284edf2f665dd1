//! Takes a preprocessing recipe's steps on one cloud, and keeps its map coordinates.

use crate::buffer::Buffer;
use crate::cloud::{Cloud, Narrowed};
use crate::error::Result;
use crate::prepare;
use cloudgap_core::prepare::{Error, Recipe, Scale};

/// The cloud after the steps. `origin_of` gives an origin that keeps a cloud's precision.
pub fn apply(
    recipe: &Recipe,
    cloud: &Cloud,
    origin_of: impl Fn(&Cloud) -> Result<Vec<f64>>,
) -> Result<Cloud> {
    let (mut recipe, mut cloud, dims) = (*recipe, cloud.clone(), cloud.dims());
    // Zeros go first and here, so that what is left can be measured from another origin.
    if std::mem::take(&mut recipe.drop_zeros) {
        let axes = dims.min(recipe.position_axes.into());
        let points = cloud.points().enumerate();
        let kept = points.filter(|(_, point)| point[..axes].iter().any(|&x| x != 0.0));
        cloud = cloud.select(&kept.map(|(row, _)| row).collect::<Vec<_>>());
        crate::error::ensure!(!cloud.is_empty(), Error::NothingLeft);
    }
    if recipe.steps().next().is_none() {
        return Ok(cloud);
    }
    let mut origin = match recipe.range {
        Some(_) => prepare::origin(&recipe, [&cloud]),
        None => origin_of(&cloud)?,
    };
    let Narrowed {
        coordinates,
        weights,
        ..
    } = cloud.narrow(&origin);
    let local = Cloud::from_buffer(dims, Buffer::from(coordinates), weights, true)?;
    let done = prepare::prepare(&recipe, &local, &vec![0.0; dims])?;
    for (axis, origin) in origin.iter_mut().enumerate() {
        *origin *= match recipe.scales.get(axis) {
            _ if recipe.centre => 0.0,
            Some(Scale::Deviation(_)) => 0.0,
            Some(Scale::Times(factor)) => f64::from(*factor),
            Some(Scale::Keep) | None => 1.0,
        };
    }
    let values = done.coordinates.iter().zip(origin.iter().cycle());
    let values = values.map(|(&x, origin)| f64::from(x) + origin);
    Ok(Cloud::new(dims, values.collect(), done.weights)?.described_as(&cloud))
}
