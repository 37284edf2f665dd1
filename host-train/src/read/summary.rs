//! Counts, centroid and box of clouds taken together.

use crate::Cloud;
use crate::error::{Result, ensure};
use serde::Serialize;
use std::iter::zip;

/// What some clouds hold, pooled. It keeps no points, so it suits logs of any length.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Clouds added.
    pub clouds: usize,
    /// Those with no finite point.
    pub empty: usize,
    /// Finite points in all.
    pub points: usize,
    /// Finite points in the smallest cloud.
    pub fewest_points: usize,
    /// Finite points in the largest cloud.
    pub most_points: usize,
    /// Points that were [dropped](Cloud::dropped).
    pub dropped: usize,
    /// Coordinates in a point.
    pub dims: usize,
    /// Whether any cloud has weights.
    pub weighted: bool,
    /// The weighted mean of all points, if any has mass.
    pub centroid: Option<Vec<f64>>,
    /// The least of each coordinate.
    pub min: Option<Vec<f64>>,
    /// The greatest of each coordinate.
    pub max: Option<Vec<f64>>,
    #[serde(skip)]
    mass: f64,
}

impl Summary {
    /// Pools one more cloud, which must have the dimension of those before.
    pub fn add(&mut self, cloud: &Cloud) -> Result<()> {
        if self.clouds == 0 {
            (self.dims, self.fewest_points) = (cloud.dims(), cloud.len());
        }
        ensure!(
            cloud.dims() == self.dims,
            "its points have {} coordinates, and those before have {}: choose some with `columns`",
            cloud.dims(),
            self.dims
        );
        self.clouds += 1;
        self.empty += usize::from(cloud.is_empty());
        self.points += cloud.len();
        self.fewest_points = self.fewest_points.min(cloud.len());
        self.most_points = self.most_points.max(cloud.len());
        self.dropped += cloud.dropped();
        self.weighted |= cloud.weights().is_some();
        if let (Some(centroid), Some(extent)) = (cloud.centroid(), cloud.extent()) {
            let mass = cloud.mass();
            self.mass += mass;
            let fraction = mass / self.mass;
            let (min, max) = extent.into_iter().unzip();
            merge(&mut self.centroid, centroid, |a, b| a + (b - a) * fraction);
            merge(&mut self.min, min, f64::min);
            merge(&mut self.max, max, f64::max);
        }
        Ok(())
    }
}

fn merge(pooled: &mut Option<Vec<f64>>, new: Vec<f64>, combine: impl Fn(f64, f64) -> f64) {
    match pooled {
        Some(pooled) => zip(pooled, new).for_each(|(a, b)| *a = combine(*a, b)),
        None => *pooled = Some(new),
    }
}
