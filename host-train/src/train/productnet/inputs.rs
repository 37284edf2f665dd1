//! Fitting a network's frame and input range to the training clouds.

use super::examples::Normaliser;
use crate::cloud::Narrowed;
use crate::error::{Context, Result};
use crate::eval::relative_centre;
use crate::network::FixedFrame;
use crate::pairs::{Corpus, Segments};
use crate::train::ops::Points;
use rand::{Rng, RngExt};

/// Points in the reference cloud.
const REFERENCE_POINTS: usize = 96;

pub fn clouds<'c>(corpus: &'c Corpus, from: &Segments) -> Vec<&'c Narrowed> {
    from.indices()
        .map(|index| &corpus.clouds()[index])
        .collect()
}

/// The mean of all the points, and their root mean square distance from it.
pub fn fixed_frame(clouds: &[&Narrowed], origin: &[f64]) -> Result<FixedFrame> {
    let moments: Vec<_> = clouds.iter().map(|cloud| cloud.moments()).collect();
    let mean = |value: &dyn Fn(usize) -> f64| {
        (0..moments.len()).map(value).sum::<f64>() / moments.len() as f64
    };
    let centre = |(axis, origin): (usize, &f64)| {
        (origin + mean(&|cloud| moments[cloud].0[axis].into())) as f32
    };
    let centre: Vec<f32> = origin.iter().enumerate().map(centre).collect();
    let relative = relative_centre(&centre, origin);
    let square = |cloud: usize| {
        let (mean, spread) = &moments[cloud];
        let offsets = mean.iter().zip(&relative).map(|(x, centre)| x - centre);
        let terms = offsets.chain([spread.radius]);
        terms.map(|x| f64::from(x).powi(2)).sum()
    };
    let scale = Some(mean(&square).sqrt() as f32).filter(|&scale| scale > 1e-15);
    Ok(FixedFrame {
        centre,
        scale: scale.context("every training point is the same: give clouds that differ")?,
    })
}

/// A sample of normalised points from all the clouds, one after another.
pub struct PointSample {
    pub points: Vec<f32>,
    dims: usize,
}

impl PointSample {
    pub fn new(clouds: &[&Narrowed], normaliser: &Normaliser, rng: &mut impl Rng) -> Self {
        const POINTS_PER_CLOUD: usize = 16;
        let dims = clouds[0].dims;
        let draws = (12_000 / dims).clamp(REFERENCE_POINTS, 3000);
        let mut points = vec![Vec::new(); POINTS_PER_CLOUD];
        for _ in 0..draws {
            let cloud = clouds[rng.random_range(0..clouds.len())].clone();
            let cloud = normaliser.cloud(cloud).points;
            // Interleaved, so that any run of the sample comes from many clouds.
            for points in &mut points {
                let row = rng.random_range(0..cloud.weights.len());
                points.extend(&cloud.coordinates[row * dims..][..dims]);
            }
        }
        Self {
            points: points.concat(),
            dims,
        }
    }

    /// The limit that inputs are clamped to, at most `most`. In many dimensions each coordinate is
    /// small, and a lower limit quantises it more finely.
    pub fn input_limit(&self, most: f32) -> f32 {
        let largest = self.points.iter().map(|x| x.abs()).fold(0.1, f32::max);
        (3.0 * largest).min(most)
    }

    /// The reference cloud, whose features are subtracted from every other cloud's.
    pub fn reference(&self) -> Points {
        Points {
            coordinates: self.first(REFERENCE_POINTS).to_vec(),
            weights: vec![1.0 / REFERENCE_POINTS as f32; REFERENCE_POINTS],
        }
    }

    pub fn first(&self, points: usize) -> &[f32] {
        &self.points[..self.points.len().min(points * self.dims)]
    }
}
