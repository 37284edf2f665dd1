//! Running the core's preprocessing on the host's clouds, without losing map coordinates.

use crate::cloud::{Cloud, Narrowed};
use crate::error::Result;
use cloudgap_core::prepare::{Recipe, SCALED_AXES, Scale};

/// `f32` keeps fewer than four digits of a shape that lies this many times its spread from 0.
const FAR: f64 = 1000.0;

/// From here on, `f32` has steps of 8 mm if the unit is the metre, however large the scene is.
const MAP_COORDINATE: f64 = 65_536.0;

/// An origin is worth having for a map coordinate that lies this many times its own spread from 0.
const MAP_FAR: f64 = 64.0;

/// The most points of a cloud that decide its origin.
const PROBES: usize = 63;

/// The origin for clouds that will be compared: their median along each axis on which `f32` would
/// lose their shape. It is 0 along the others, and along those that the recipe measures ranges on.
///
/// A spread is the gap between quartiles, which ghost points do not move. A position's axes are
/// judged by the widest of them, so a flat wall needs no origin. Nor does a lone point near 0.
pub fn origin<'c>(recipe: &Recipe, clouds: impl IntoIterator<Item = &'c Cloud>) -> Vec<f64> {
    let mut clouds = clouds.into_iter().peekable();
    let dims = clouds.peek().map_or(0, |cloud| cloud.dims());
    let clouds = clouds.filter(|cloud| cloud.dims() == dims);
    let probes: Vec<Cloud> = clouds.map(probes).collect();
    let mut values = Vec::new();
    let median_and_spread = |axis: usize| {
        values.clear();
        values.extend(probes.iter().flat_map(Cloud::points).map(|x| x[axis]));
        values.sort_unstable_by(f64::total_cmp);
        let (last, quarter) = (values.len().checked_sub(1)?, values.len() / 4);
        Some((values[last / 2], values[last - quarter] - values[quarter]))
    };
    let Some(axes) = (0..dims).map(median_and_spread).collect::<Option<Vec<_>>>() else {
        return vec![0.0; dims];
    };
    let position = usize::from(recipe.position_axes);
    let widest = |count| (axes.iter().take(count)).fold(0.0, |all, axis| f64::max(all, axis.1));
    let (across, anywhere) = (widest(position), widest(dims));
    let from_sensor = recipe.drop_zeros || recipe.range.is_some();
    let choose = |(axis, &(median, own)): (usize, &(f64, f64))| {
        let spread = if axis < position { across } else { own };
        let spread = if spread > 0.0 { spread } else { anywhere };
        let far = (spread > 0.0 && median.abs() > FAR * spread)
            || median.abs() > MAP_COORDINATE.max(MAP_FAR * own);
        let pinned = from_sensor && axis < position;
        if far && !pinned { median } else { 0.0 }
    };
    axes.iter().enumerate().map(choose).collect()
}

/// A few points with weight, from all through a cloud.
fn probes(cloud: &Cloud) -> Cloud {
    let with_weight = cloud.weights().map(|_| cloud.rows_with_weight());
    let len = with_weight.as_ref().map_or(cloud.len(), Vec::len);
    let count = len.min(PROBES);
    let places = (0..count).map(|probe| probe * len / count);
    let rows = places.map(|place| with_weight.as_ref().map_or(place, |rows| rows[place]));
    cloud.select(&rows.collect::<Vec<_>>())
}

/// The origin that a gallery keeps for clouds like `sample`.
pub(crate) fn stored_origin<const AXES: usize>(recipe: &Recipe, sample: &Cloud) -> [f64; AXES] {
    to_store(recipe, &origin(recipe, [sample]))
}

/// What a gallery or a monitor keeps of an origin. Centred axes need none.
pub(crate) fn to_store<const AXES: usize>(recipe: &Recipe, origin: &[f64]) -> [f64; AXES] {
    std::array::from_fn(|axis| match is_centred(recipe, axis) {
        true => 0.0,
        false => origin.get(axis).copied().unwrap_or_default(),
    })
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
pub fn step_names(recipe: &Recipe) -> Vec<String> {
    recipe.steps().map(|step| step.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    /// 100 points within `size` of `middle`, after the `ghosts`.
    fn origin_of(middle: [f64; 3], size: [f64; 3], ghosts: &[[f64; 3]], seed: u64) -> Vec<f64> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let value =
            |index: usize| middle[index % 3] + size[index % 3] * rng.random_range(-1.0..1.0);
        let values = ghosts.concat().into_iter().chain((0..300).map(value));
        origin(
            &Recipe::NONE,
            [&Cloud::new(3, values.collect(), None).unwrap()],
        )
    }

    #[test]
    fn a_sensors_own_frame_needs_no_origin() {
        for (seed, unit) in (0..20).zip([1.0, 1000.0].into_iter().cycle()) {
            let wall = [0.0, 0.0, 3.0 * unit];
            for depth in [0.0, 0.0005 * unit] {
                for ghosts in [&[][..], &[[1e7; 3]; 3]] {
                    assert_eq!(origin_of(wall, [unit, unit, depth], ghosts, seed), [0.0; 3]);
                }
            }
        }
        let lone = Cloud::new(2, vec![3.0, -40.0], None).unwrap();
        assert_eq!(origin(&Recipe::NONE, [&lone]), [0.0; 2]);
    }

    #[test]
    fn map_coordinates_get_one_among_their_points() {
        let (metres, degrees) = ([500_000.0, 5_527_515.0, 0.0], [8.4, 49.9, 0.0]);
        for seed in 0..20 {
            for (middle, size) in [
                (metres, [10.0; 3]),
                (metres, [0.0; 3]),
                (metres, [2000.0, 5.0, 5.0]),
                (degrees, [1e-4, 1e-4, 0.0]),
            ] {
                let origin = origin_of(middle, size, &[[0.0; 3], [9e6; 3]], seed);
                let is_among = |axis: usize| (origin[axis] - middle[axis]).abs() <= size[axis];
                assert!((0..3).all(is_among), "{middle:?}, {size:?}: {origin:?}");
            }
        }
    }
}
