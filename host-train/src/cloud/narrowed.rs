//! Clouds converted to `f32` around an origin, as the core takes them.

use super::{Cloud, Coordinates};
use crate::buffer::Float;
use crate::error::Result;
use cloudgap_core::cloud::Error;
use cloudgap_core::prepare::Points;

impl Cloud {
    /// The coordinates, if converting to `f32` around `origin` would leave them as they are.
    pub(crate) fn already_narrow(&self, origin: &[f64]) -> Option<&[f32]> {
        let Coordinates::Single(values, _) = &*self.coordinates else {
            return None;
        };
        let is_padded = self.weights().is_some_and(|all| all.contains(&0.0));
        (!is_padded && origin.iter().all(|&x| x == 0.0)).then_some(values)
    }

    /// Subtracts `origin`, and only then rounds to `f32`. Clouds that will be compared must
    /// share their origin.
    pub fn narrow(&self, origin: &[f64]) -> Narrowed {
        let (coordinates, rounding) = match self.already_narrow(origin) {
            Some(values) => (values.to_vec(), 0.0),
            None => self.rounded_offsets(origin),
        };
        Narrowed {
            dims: self.dims,
            coordinates,
            weights: self.weights.clone(),
            rounding,
        }
    }

    /// The coordinates less `origin`, and the furthest that rounding moved a point.
    fn rounded_offsets(&self, origin: &[f64]) -> (Vec<f32>, f64) {
        let mut coordinates = Vec::with_capacity(self.len() * self.dims);
        let mut worst_squared = 0.0_f64;
        with_values!(self, |values| {
            for (row, point) in values.chunks_exact(self.dims).enumerate() {
                let weightless = self.weight(row) == 0.0;
                let mut squared = 0.0;
                for (x, origin) in point.iter().zip(origin) {
                    // Padding may lie anywhere. Other points stay finite, so that the core
                    // refuses one that is too far and does not drop it.
                    let offset = if weightless { 0.0 } else { x.widen() - origin };
                    let narrowed = (offset as f32).clamp(f32::MIN, f32::MAX);
                    squared += (offset - f64::from(narrowed)).powi(2);
                    coordinates.push(narrowed);
                }
                worst_squared = worst_squared.max(squared);
            }
        });
        (coordinates, worst_squared.sqrt())
    }
}

/// A cloud in single precision, relative to some origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Narrowed {
    /// Coordinates in a point.
    pub dims: usize,
    /// The points, one after another.
    pub coordinates: Vec<f32>,
    /// Each point's weight, unless all weigh the same.
    pub weights: Option<Vec<f32>>,
    /// The furthest that rounding moved a point. Proven bounds widen by it.
    pub rounding: f64,
}

impl Narrowed {
    /// Lends the points to `work`, which may drop some and move the rest.
    pub(crate) fn change<T>(&mut self, work: impl FnOnce(&mut Points) -> T) -> Result<T> {
        // Zeros were judged before an origin was subtracted, which may have put real points at 0.
        let mut points = Points::from_flat(&mut self.coordinates, self.dims)?.keep_zeros();
        if let Some(weights) = &mut self.weights {
            points = points.with_weights(weights)?;
        }
        let (outcome, rows) = (work(&mut points), points.rows());
        self.coordinates.truncate(rows * self.dims);
        if let Some(weights) = &mut self.weights {
            weights.truncate(rows);
        }
        Ok(outcome)
    }

    pub(crate) fn len(&self) -> usize {
        self.coordinates.len() / self.dims
    }

    /// The points at `rows`, in that order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let point = |&row: &usize| &self.coordinates[row * self.dims..][..self.dims];
        let weights = |all: &Vec<f32>| rows.iter().map(|&row| all[row]).collect();
        Self {
            coordinates: rows.iter().map(point).collect::<Vec<_>>().concat(),
            weights: self.weights.as_ref().map(weights),
            ..*self
        }
    }

    /// The cloud again, where `origin` is what was subtracted from it.
    pub(crate) fn widen(&self, origin: &[f64]) -> Cloud {
        let values = self.coordinates.iter().zip(origin.iter().cycle());
        let coordinates = values.map(|(&x, origin)| f64::from(x) + origin).collect();
        Cloud::new(self.dims, coordinates, self.weights.clone()).expect("it was a cloud before")
    }

    /// Without its points of zero weight.
    #[cfg(feature = "train")]
    pub(crate) fn without_weightless(&self) -> std::borrow::Cow<'_, Self> {
        let Some(weights) = self.weights.as_ref().filter(|all| all.contains(&0.0)) else {
            return std::borrow::Cow::Borrowed(self);
        };
        let rows: Vec<usize> = (0..self.len()).filter(|&row| weights[row] > 0.0).collect();
        std::borrow::Cow::Owned(self.select(&rows))
    }

    /// The mean and the spread, which are 0 for a cloud that the core refuses.
    pub(crate) fn moments(&self) -> (Vec<f32>, cloudgap_core::cloud::Spread) {
        let mut mean = vec![0.0; self.dims];
        let spread = self.view().map(|cloud| cloud.moments(&mut mean).spread);
        (mean, spread.unwrap_or_default())
    }

    /// The core's checked view.
    pub fn view(&self) -> Result<cloudgap_core::Cloud<'_>, Error> {
        view(&self.coordinates, self.dims, self.weights.as_deref())
    }
}

pub(crate) fn view<'a>(
    coordinates: &'a [f32],
    dims: usize,
    weights: Option<&'a [f32]>,
) -> Result<cloudgap_core::Cloud<'a>, Error> {
    let cloud = cloudgap_core::Cloud::from_flat(coordinates, dims)?;
    weights.map_or(Ok(cloud), |weights| cloud.with_weights(weights))
}
