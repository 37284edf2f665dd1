//! Data augmentation: samples, and copies with the small changes that a sensor would see.

use crate::cloud::Narrowed;
use rand::seq::index;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// Above this many dimensions, axes are features and not space, so clouds are not rotated.
const MAX_SPATIAL_DIMS: usize = 6;

/// `count` of the cloud's points, or all if it has no more.
pub fn sample(cloud: &Narrowed, count: usize, rng: &mut impl Rng) -> Narrowed {
    if count >= cloud.len() {
        return cloud.clone();
    }
    cloud.select(&index::sample(rng, cloud.len(), count).into_vec())
}

/// Moves each point by about `amount` of the cloud's radius.
pub fn jitter(cloud: &mut Narrowed, amount: f32, rng: &mut impl Rng) {
    let deviation = amount * cloud.moments().1.radius / (cloud.dims as f32).sqrt();
    for x in &mut cloud.coordinates {
        *x += deviation * normal(rng);
    }
}

/// Rotates, stretches and shifts the cloud about its mean, each by about `amount`.
pub fn deform(cloud: &mut Narrowed, amount: f32, rng: &mut impl Rng) {
    let dims = cloud.dims;
    let (mean, spread) = cloud.moments();
    let shift = 0.5 * amount * spread.radius / (dims as f32).sqrt();
    let axes: Vec<[f32; 2]> = (0..dims)
        .map(|_| [(0.5 * amount * normal(rng)).exp(), shift * normal(rng)])
        .collect();
    let rotation = (2..=MAX_SPATIAL_DIMS).contains(&dims).then(|| {
        let plane = index::sample(rng, dims, 2).into_vec();
        (plane, (amount * normal(rng)).sin_cos())
    });
    for point in cloud.coordinates.chunks_exact_mut(dims) {
        point.iter_mut().zip(&mean).for_each(|(x, mean)| *x -= mean);
        if let Some((plane, (sin, cos))) = &rotation {
            let (x, y) = (point[plane[0]], point[plane[1]]);
            (point[plane[0]], point[plane[1]]) = (cos * x - sin * y, sin * x + cos * y);
        }
        for ((x, mean), [stretch, shift]) in point.iter_mut().zip(&mean).zip(&axes) {
            *x = *x * stretch + shift + mean;
        }
    }
}

/// A copy with noise, a small deformation, a few points lost, or several of those.
pub fn lightly_changed(cloud: &Narrowed, rng: &mut impl Rng) -> Narrowed {
    let changes = rng.random_range(1..8);
    let mut kept = cloud.len();
    if changes & 1 != 0 {
        kept -= (rng.random_range(0.0..0.15) * kept as f64) as usize;
    }
    let mut copy = sample(cloud, kept, rng);
    if changes & 2 != 0 {
        jitter(&mut copy, 10_f32.powf(rng.random_range(-2.3..-1.0)), rng);
    }
    if changes & 4 != 0 {
        deform(&mut copy, 10_f32.powf(rng.random_range(-2.0..-0.7)), rng);
    }
    copy
}

fn normal(rng: &mut impl Rng) -> f32 {
    rng.sample(StandardNormal)
}
