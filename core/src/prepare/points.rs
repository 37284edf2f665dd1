//! Points that can be changed in place.

use super::Error;
use crate::cloud::{self, Cloud, MAX_DIMS};
use core::mem::take;
use core::num::NonZeroUsize;

/// Points in the caller's memory, on their way to being a [`Cloud`]. Steps that drop points move
/// the rest to the front of that memory. They are `f32`, or `i16` for
/// [`Recipe::apply_i16`](super::Recipe::apply_i16).
#[derive(Debug)]
pub struct Points<'a, T = f32> {
    pub(super) coordinates: &'a mut [T],
    /// Empty if all weigh the same.
    pub(super) weights: &'a mut [f32],
    pub(super) dims: NonZeroUsize,
    pub(super) keeps_zeros: bool,
}

impl<'a> Points<'a> {
    /// Equally weighted points.
    pub fn new<const DIMS: usize>(points: &'a mut [[f32; DIMS]]) -> Result<Self, Error> {
        Self::from_flat(points.as_flattened_mut(), DIMS)
    }

    /// The same points with a weight each.
    pub fn with_weights(self, weights: &'a mut [f32]) -> Result<Self, Error> {
        match self.cloud() {
            Err(cloud::Error::Empty) => {}
            cloud => drop(cloud?.with_weights(weights)?),
        }
        Ok(Self { weights, ..self })
    }

    /// The checked view that every method takes.
    pub fn cloud(&self) -> Result<Cloud<'_>, cloud::Error> {
        Cloud::from_parts(self.coordinates, self.weights, self.dims())
    }

    /// As [`cloud`](Self::cloud), for as long as the caller's memory is lent.
    pub fn into_cloud(self) -> Result<Cloud<'a>, cloud::Error> {
        Cloud::from_parts(self.coordinates, self.weights, self.dims.get())
    }
}

impl<'a, T: Copy> Points<'a, T> {
    /// Equally weighted points of `dims` coordinates each, one after another.
    pub fn from_flat(coordinates: &'a mut [T], dims: usize) -> Result<Self, Error> {
        let dims = NonZeroUsize::new(dims)
            .filter(|dims| dims.get() <= MAX_DIMS)
            .ok_or(cloud::Error::Dims { dims })?;
        let values = coordinates.len();
        if values % dims != 0 {
            let dims = dims.get();
            return Err(cloud::Error::Ragged { values, dims }.into());
        }
        Ok(Self {
            coordinates,
            weights: &mut [],
            dims,
            keeps_zeros: false,
        })
    }

    /// Coordinates in a point.
    pub fn dims(&self) -> usize {
        self.dims.get()
    }

    /// The points that it holds, finite or not.
    pub fn rows(&self) -> usize {
        self.coordinates.len() / self.dims
    }

    /// The points, one after another.
    pub fn coordinates(&self) -> &[T] {
        self.coordinates
    }

    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        self.coordinates.chunks_exact_mut(self.dims.get())
    }

    /// Keeps the points for which `keep` gives a weight, and counts the others.
    pub(super) fn retain(&mut self, mut keep: impl FnMut(&[T], f32) -> Option<f32>) -> usize {
        let (dims, rows, mut kept) = (self.dims(), self.rows(), 0);
        for row in 0..rows {
            let split = self.coordinates.split_at_mut_checked(row * dims);
            let (before, point) = split.unwrap_or_default();
            let point = point.get(..dims).unwrap_or_default();
            if let Some(weight) = keep(point, self.weights.get(row).copied().unwrap_or(1.0)) {
                let hole = before.get_mut(kept * dims..).unwrap_or_default();
                hole.iter_mut().zip(point).for_each(|(to, x)| *to = *x);
                (self.weights.get_mut(kept).into_iter()).for_each(|to| *to = weight);
                kept += 1;
            }
        }
        self.truncate(kept);
        rows - kept
    }

    pub(super) fn truncate(&mut self, rows: usize) {
        let (values, weights) = (take(&mut self.coordinates), take(&mut self.weights));
        self.coordinates = values.get_mut(..rows * self.dims()).unwrap_or_default();
        self.weights = weights.get_mut(..rows).unwrap_or_default();
    }
}
