//! Clouds that the host owns: as read, in full precision, and as the core takes them, in `f32`.

/// Evaluates `$body` with `$values` as a cloud's coordinates, in whichever precision they have.
macro_rules! with_values {
    ($cloud:expr, |$values:ident| $body:expr) => {
        match &*$cloud.coordinates {
            Coordinates::Single($values, _) => $body,
            Coordinates::Double($values) => $body,
        }
    };
}

mod metadata;
mod narrowed;
mod statistics;

pub(crate) use metadata::check_column_order;
pub use narrowed::Narrowed;
pub(crate) use narrowed::view;

use crate::buffer::{Buffer, Float};
use crate::error::{Result, ensure};
use crate::frame::Frame;
use crate::sampling::Sampling;
use cloudgap_core::cloud::{Error, MAX_DIMS};
use cloudgap_core::prepare::zeros_are_missing;
use std::sync::{Arc, OnceLock};

/// Finite points in the precision of their file, so that map coordinates keep their millimetres.
///
/// It may be empty, as a log's frame with no valid return is. Comparing it is then an error.
/// Clones share their coordinates.
#[derive(Clone, Debug)]
pub struct Cloud {
    dims: usize,
    coordinates: Arc<Coordinates>,
    weights: Option<Vec<f32>>,
    dropped: usize,
    /// False only if no point of two or more coordinates is at the origin.
    may_have_zeros: bool,
    columns: Option<Arc<[String]>>,
    frame: Option<Arc<Frame>>,
    /// If the points are a sample of a mesh.
    sampling: Option<Arc<Sampling>>,
}

/// Points, one after another.
#[derive(Debug)]
pub(crate) enum Coordinates {
    /// Converted to `f64` only if someone asks for [`Cloud::points`].
    Single(Buffer<f32>, OnceLock<Vec<f64>>),
    Double(Buffer<f64>),
}

impl From<Buffer<f32>> for Coordinates {
    fn from(values: Buffer<f32>) -> Self {
        Self::Single(values, OnceLock::new())
    }
}

impl From<Buffer<f64>> for Coordinates {
    fn from(values: Buffer<f64>) -> Self {
        Self::Double(values)
    }
}

impl Cloud {
    /// Points of `dims` coordinates each, one after another. Those that are not finite are
    /// dropped and counted.
    pub fn new(dims: usize, coordinates: Vec<f64>, weights: Option<Vec<f32>>) -> Result<Self> {
        let all_present = Float::all_present(&coordinates);
        Self::from_buffer(dims, Buffer::from(coordinates), weights, all_present)
    }

    /// As [`Cloud::new`], for a reader that has already asked [`Float::all_present`].
    pub(crate) fn from_buffer<T: Float>(
        dims: usize,
        mut coordinates: Buffer<T>,
        mut weights: Option<Vec<f32>>,
        all_present: bool,
    ) -> Result<Self>
    where
        Coordinates: From<Buffer<T>>,
    {
        ensure!((1..=MAX_DIMS).contains(&dims), Error::Dims { dims });
        let values = coordinates.len();
        ensure!(values.is_multiple_of(dims), Error::Ragged { values, dims });
        let points = values / dims;
        if let Some(given) = &weights {
            let weights = given.len();
            ensure!(weights == points, Error::WeightCount { weights, points });
            for (index, (point, weight)) in coordinates.chunks_exact(dims).zip(given).enumerate() {
                let usable = (0.0..=f32::MAX).contains(weight) || !T::all_finite(point);
                ensure!(usable, Error::BadWeight { index });
            }
        }
        if !all_present && !T::all_finite(&coordinates) {
            retain(dims, &mut coordinates, &mut weights, |_, point| {
                T::all_finite(point)
            });
        }
        Ok(Self {
            dims,
            dropped: points - coordinates.len() / dims,
            coordinates: Arc::new(coordinates.into()),
            weights,
            may_have_zeros: !all_present,
            columns: None,
            frame: None,
            sampling: None,
        })
    }

    /// Drops and counts the points at the origin, if they [are missing returns](zeros_are_missing).
    /// Reading a file does this, and so does a recipe on a device.
    pub fn without_missing_returns(self) -> Self {
        let (dims, weights) = (self.dims, self.weights().unwrap_or_default());
        if !(self.may_have_zeros
            && with_values!(self, |values| zeros_are_missing(values, dims, weights)))
        {
            return self;
        }
        self.retain(|_, is_zero| !is_zero)
    }

    /// Drops and counts the points that `keep` rejects, given a point's row and whether it is at
    /// the origin.
    pub(crate) fn retain(mut self, mut keep: impl FnMut(usize, bool) -> bool) -> Self {
        let (dims, rows) = (self.dims, self.len());
        if Arc::get_mut(&mut self.coordinates).is_none() {
            self = self.select(&Vec::from_iter(0..rows));
        }
        let weights = &mut self.weights;
        match Arc::get_mut(&mut self.coordinates).expect("they are not shared") {
            Coordinates::Single(values, wide) => {
                wide.take();
                retain(dims, values, weights, |row, point| {
                    keep(row, is_zero(point))
                });
            }
            Coordinates::Double(values) => {
                retain(dims, values, weights, |row, point| {
                    keep(row, is_zero(point))
                });
            }
        }
        self.dropped += rows - self.len();
        self
    }

    /// The rows of the points that have weight.
    pub(crate) fn rows_with_weight(&self) -> Vec<usize> {
        let weighs = |row: &usize| self.weights().is_none_or(|weights| weights[*row] > 0.0);
        (0..self.len()).filter(weighs).collect()
    }

    /// Coordinates in a point.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// Finite points.
    pub fn len(&self) -> usize {
        with_values!(self, |values| values.len()) / self.dims
    }

    /// Whether no finite point is left.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Points that were dropped: those that are not finite, missing returns, and those that their
    /// file marks as withheld or as noise.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Each point's coordinates. On a single-precision cloud, the first call makes an `f64` copy.
    pub fn points(&self) -> std::slice::ChunksExact<'_, f64> {
        let values: &[f64] = match &*self.coordinates {
            Coordinates::Single(values, wide) => {
                wide.get_or_init(|| values.iter().map(|x| x.widen()).collect())
            }
            Coordinates::Double(values) => values,
        };
        values.chunks_exact(self.dims)
    }

    /// Each point's weight, unless all weigh the same.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// The points at `rows`, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let coordinates = with_values!(self, |values| {
            let mut chosen = Vec::with_capacity(rows.len() * self.dims);
            for row in rows {
                chosen.extend_from_slice(&values[row * self.dims..][..self.dims]);
            }
            Buffer::from(chosen).into()
        });
        let weights = |all: &[f32]| rows.iter().map(|&row| all[row]).collect();
        Self {
            coordinates: Arc::new(coordinates),
            weights: self.weights().map(weights),
            columns: self.columns.clone(),
            frame: self.frame.clone(),
            sampling: self.sampling.clone(),
            ..*self
        }
    }

    fn weight(&self, row: usize) -> f32 {
        self.weights().map_or(1.0, |weights| weights[row])
    }
}

impl PartialEq for Cloud {
    fn eq(&self, other: &Self) -> bool {
        (self.dims, self.dropped, &self.weights) == (other.dims, other.dropped, &other.weights)
            && self.points().eq(other.points())
    }
}

fn is_zero<T: Float>(point: &[T]) -> bool {
    point.iter().all(|&x| x == T::zeroed())
}

fn retain<T: Float>(
    dims: usize,
    values: &mut Buffer<T>,
    weights: &mut Option<Vec<f32>>,
    mut keep: impl FnMut(usize, &[T]) -> bool,
) {
    let mut kept = 0;
    let all: &mut [T] = values;
    for row in 0..all.len() / dims {
        let point = row * dims..(row + 1) * dims;
        if keep(row, &all[point.clone()]) {
            if kept < row {
                all.copy_within(point, kept * dims);
                if let Some(weights) = weights {
                    weights[kept] = weights[row];
                }
            }
            kept += 1;
        }
    }
    values.truncate(kept * dims);
    if let Some(weights) = weights {
        weights.truncate(kept);
    }
}
