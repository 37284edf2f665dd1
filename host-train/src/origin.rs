//! The point that is subtracted from clouds before they are converted to `f32`.
//!
//! It is the clouds' median, or 0 where the median is within some number of spreads of 0. A spread
//! is the interquartile range. Outliers move neither, and a median is one of the cloud's own
//! values, so subtracting it from `f32` points is mostly exact.

use crate::Cloud;
use crate::error::{Result, ensure};
use cloudgap_core::cloud::Error;
use cloudgap_core::prepare::{Recipe, Scale};

/// A comparison's origin costs only a copy, so it is used from this many spreads on.
const FAR_TO_COMPARE: f64 = 4.0;

/// A device must subtract a stored origin from every reading, so one is used only from this many
/// spreads on. There `f32` keeps fewer than four digits of the shape.
const FAR_TO_STORE: f64 = 1000.0;

/// From here on, `f32` has steps of 8 mm if the unit is the metre, however large the scene is.
const MAP_COORDINATE: f64 = 65_536.0;

/// An origin is stored for a map coordinate that lies this many times its own spread from 0.
const MAP_FAR: f64 = 64.0;

/// The points of a cloud that decide an origin that is chosen once, and one for each comparison.
const PROBES: usize = 63;
pub const FEW_PROBES: usize = 9;

/// Up to `most` evenly spaced points of positive weight, and how many such points there are in all.
pub fn probes(cloud: &Cloud, most: usize) -> Result<(Cloud, usize)> {
    ensure!(!cloud.is_empty(), Error::Empty);
    let weighted = cloud.weights().map(|_| cloud.rows_with_weight());
    let len = weighted.as_ref().map_or(cloud.len(), Vec::len);
    ensure!(len > 0, Error::Weightless);
    let count = len.min(most);
    let places = (0..count).map(|probe| (2 * probe + 1) * len / (2 * count));
    let rows = places.map(|place| weighted.as_ref().map_or(place, |rows| rows[place]));
    Ok((cloud.select(&Vec::from_iter(rows)), len))
}

/// Each axis's median and spread, over clouds that are not empty and have `dims` coordinates.
fn axes(probes: &[Cloud], dims: usize) -> impl Iterator<Item = (f64, f64)> {
    let mut values = Vec::new();
    (0..dims).map(move |axis| {
        values.clear();
        for cloud in probes {
            values.extend(cloud.points().map(|point| point[axis]));
        }
        values.sort_unstable_by(f64::total_cmp);
        let (last, quarter) = (values.len() - 1, (values.len() + 1) / 4);
        let spread = match values[..] {
            // Both quartiles would be the middle value.
            [low, middle, high] => f64::min(middle - low, high - middle),
            _ => values[last - quarter] - values[quarter],
        };
        (values[last / 2], spread)
    })
}

/// The origin for training, which converts each cloud once and so need not prefer 0.
pub fn median(cloud: &Cloud) -> Result<Vec<f64>> {
    let probes = [probes(cloud, PROBES)?.0];
    Ok(axes(&probes, cloud.dims()).map(|axis| axis.0).collect())
}

/// The origin for comparing the cloud that has these [`probes`].
pub fn for_comparing(probes: &Cloud) -> Vec<f64> {
    let (mut medians, mut widest) = (Vec::new(), 0.0_f64);
    // No median is further out than this, so the first few axes decide for most clouds.
    let furthest = probes.points().map(largest).fold(0.0, f64::max);
    for (median, spread) in axes(std::slice::from_ref(probes), probes.dims()) {
        widest = widest.max(spread);
        if furthest <= FAR_TO_COMPARE * widest {
            return vec![0.0; probes.dims()];
        }
        medians.push(median);
    }
    if largest(&medians) <= FAR_TO_COMPARE * widest {
        medians.fill(0.0);
    }
    medians
}

/// The origin for clouds that go through `recipe`, as they would on a device.
///
/// Position axes are judged by the widest of them, so a flat wall needs no origin. They never get
/// one if the recipe measures from the sensor, and nor does a lone point near 0.
pub fn for_recipe<'c>(recipe: &Recipe, clouds: impl IntoIterator<Item = &'c Cloud>) -> Vec<f64> {
    let mut clouds = clouds.into_iter().peekable();
    let dims = clouds.peek().map_or(0, |cloud| cloud.dims());
    let clouds = clouds.filter(|cloud| cloud.dims() == dims);
    let probes = Vec::from_iter(clouds.filter_map(|cloud| Some(probes(cloud, PROBES).ok()?.0)));
    if probes.is_empty() {
        return vec![0.0; dims];
    }
    let axes = Vec::from_iter(axes(&probes, dims));
    let position = usize::from(recipe.position_axes);
    let widest = |count| (axes.iter().take(count)).fold(0.0, |all, axis| f64::max(all, axis.1));
    let (of_position, of_all) = (widest(position), widest(dims));
    let from_sensor = recipe.drop_zeros || recipe.range.is_some();
    let choose = |(axis, &(median, own)): (usize, &(f64, f64))| {
        let spread = if axis < position { of_position } else { own };
        let spread = if spread > 0.0 { spread } else { of_all };
        let far = (spread > 0.0 && median.abs() > FAR_TO_STORE * spread)
            || median.abs() > MAP_COORDINATE.max(MAP_FAR * own);
        let pinned = from_sensor && axis < position;
        if far && !pinned { median } else { 0.0 }
    };
    axes.iter().enumerate().map(choose).collect()
}

/// What a gallery or a monitor stores of [`for_recipe`]. Centred axes need no origin.
pub fn stored<'c, const AXES: usize>(
    recipe: &Recipe,
    clouds: impl IntoIterator<Item = &'c Cloud>,
) -> [f64; AXES] {
    let origin = for_recipe(recipe, clouds);
    std::array::from_fn(|axis| match is_centred(recipe, axis) {
        true => 0.0,
        false => origin.get(axis).copied().unwrap_or_default(),
    })
}

/// Whether the recipe moves each cloud's mean to 0 along an axis.
pub fn is_centred(recipe: &Recipe, axis: usize) -> bool {
    recipe.centre || matches!(recipe.scales.get(axis), Some(Scale::Deviation(_)))
}

/// The largest magnitude.
pub fn largest(values: &[f64]) -> f64 {
    // In lanes, since each comparison waits for the one before.
    let (rows, rest) = values.as_chunks::<8>();
    let larger = |most: f64, x: &f64| if x.abs() > most { x.abs() } else { most };
    let lanes = rows.iter().fold([0.0; 8], |lanes, row| {
        std::array::from_fn(|lane| larger(lanes[lane], &row[lane]))
    });
    lanes.iter().chain(rest).fold(0.0, larger)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    /// 100 points within `size` of `middle`, after the `outliers`.
    fn origin_of(middle: [f64; 3], size: [f64; 3], outliers: &[[f64; 3]], seed: u64) -> Vec<f64> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let value =
            |index: usize| middle[index % 3] + size[index % 3] * rng.random_range(-1.0..1.0);
        let values = outliers.concat().into_iter().chain((0..300).map(value));
        for_recipe(
            &Recipe::NONE,
            [&Cloud::new(3, values.collect(), None).unwrap()],
        )
    }

    #[test]
    fn a_sensors_own_frame_needs_no_origin() {
        for (seed, unit) in (0..20).zip([1.0, 1000.0].into_iter().cycle()) {
            let wall = [0.0, 0.0, 3.0 * unit];
            for depth in [0.0, 0.0005 * unit] {
                for outliers in [&[][..], &[[1e7; 3]; 3]] {
                    assert_eq!(
                        origin_of(wall, [unit, unit, depth], outliers, seed),
                        [0.0; 3]
                    );
                }
            }
        }
        let lone = Cloud::new(2, vec![3.0, -40.0], None).unwrap();
        assert_eq!(for_recipe(&Recipe::NONE, [&lone]), [0.0; 2]);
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

    #[test]
    fn an_outlier_does_not_move_the_origin_of_a_comparison() {
        let of = |values: &[f64]| {
            let cloud = Cloud::new(1, values.to_vec(), None).unwrap();
            for_comparing(&probes(&cloud, FEW_PROBES).unwrap().0)
        };
        assert_eq!(of(&[5e6, 5e6 + 0.1, 0.0]), [5e6]);
        assert_eq!(
            of(&[5e6, 5e6 + 0.1, 5e6 + 0.2, 5e6 + 0.3, 9e9]),
            [5e6 + 0.2]
        );
        assert_eq!(of(&[1.0, 2.0, 3.0, 4.0, 9e9]), [0.0]);
    }
}
