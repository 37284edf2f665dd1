//! Checked views of weighted points.

mod deviation;
mod moments;
pub(crate) mod order;

use crate::kernel::widest;
use crate::memory::words_for;
pub use moments::{Moments, Spread};

/// The most coordinates that a point may have.
pub const MAX_DIMS: usize = 65_535;

/// The largest coordinate. Below it, sums of squared distances cannot overflow an `f32`.
pub const MAX_COORDINATE: f32 = 1e15;

/// Why points cannot be used as a cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the cloud has no finite point: check the sensor, or skip this frame")]
    Empty,
    #[error("points have {dims} coordinates: give them from 1 to {MAX_DIMS}")]
    Dims { dims: usize },
    #[error("{values} values do not make whole points of {dims} coordinates: check the dimension")]
    Ragged { values: usize, dims: usize },
    #[error("point {index} has a coordinate beyond 1e15: use a larger unit, or mark it as NaN")]
    TooFar { index: usize },
    #[error("there are {weights} weights for {points} points: give one for each")]
    WeightCount { weights: usize, points: usize },
    #[error("the weight of point {index} is negative or not finite: weights must be 0 or more")]
    BadWeight { index: usize },
    #[error("every finite point has weight 0: give some a positive weight")]
    Weightless,
}

/// Points with weights, borrowed from the caller and checked once.
///
/// Weights need not sum to 1. Points that are weightless or not finite take no part in any
/// method, and at least one point does.
///
/// ```
/// use cloudgap_core::Cloud;
///
/// let scan = [[0.0, 1.0], [f32::NAN, f32::NAN], [2.0, 1.0]];
/// let cloud = Cloud::new(&scan)?;
/// assert_eq!((cloud.count(), cloud.dropped()), (2, 1));
/// # Ok::<(), cloudgap_core::cloud::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cloud<'a> {
    coordinates: &'a [f32],
    weights: Option<&'a [f32]>,
    dims: core::num::NonZeroUsize,
    count: usize,
    dropped: usize,
    heaviest: f32,
}

/// The memory for a copy of so many points and their weights.
pub(crate) const fn copy_words(points: usize, dims: usize) -> usize {
    words_for::<f32>(points.saturating_mul(dims)).saturating_add(words_for::<f32>(points))
}

impl<'a> Cloud<'a> {
    /// Equally weighted points. Costs one pass over them.
    pub fn new<const DIMS: usize>(points: &'a [[f32; DIMS]]) -> Result<Self, Error> {
        Self::from_flat(points.as_flattened(), DIMS)
    }

    /// Equally weighted points of `dims` coordinates each, one after another.
    pub fn from_flat(coordinates: &'a [f32], dims: usize) -> Result<Self, Error> {
        let checked_dims = core::num::NonZeroUsize::new(dims)
            .filter(|dims| dims.get() <= MAX_DIMS)
            .ok_or(Error::Dims { dims })?;
        let values = coordinates.len();
        if values % checked_dims != 0 {
            return Err(Error::Ragged { values, dims });
        }
        let dropped = count_non_finite(coordinates, checked_dims)?;
        match values / checked_dims - dropped {
            0 => Err(Error::Empty),
            count => Ok(Self {
                coordinates,
                weights: None,
                dims: checked_dims,
                count,
                dropped,
                heaviest: 1.0,
            }),
        }
    }

    /// As [`from_flat`](Self::from_flat), with a weight for each point unless `weights` is empty.
    #[inline]
    pub fn from_parts(values: &'a [f32], weights: &'a [f32], dims: usize) -> Result<Self, Error> {
        let cloud = Self::from_flat(values, dims)?;
        match weights {
            [] => Ok(cloud),
            weights => cloud.with_weights(weights),
        }
    }

    /// The same points with a weight each. Costs one pass over the weights.
    pub fn with_weights(self, weights: &'a [f32]) -> Result<Self, Error> {
        if weights.len() != self.rows() {
            let (weights, points) = (weights.len(), self.rows());
            return Err(Error::WeightCount { weights, points });
        }
        let (mut count, mut heaviest) = (0, 0.0);
        let rows = self.coordinates.chunks_exact(self.dims());
        for (index, (row, &weight)) in rows.zip(weights).enumerate() {
            if !self.is_finite(row) {
                continue;
            }
            if !(0.0..=f32::MAX).contains(&weight) {
                return Err(Error::BadWeight { index });
            }
            count += usize::from(weight > 0.0);
            heaviest = crate::kernel::math::max(heaviest, weight);
        }
        if count == 0 {
            return Err(Error::Weightless);
        }
        Ok(Self {
            weights: Some(weights),
            count,
            heaviest,
            ..self
        })
    }

    /// Coordinates in a point.
    #[inline]
    pub fn dims(&self) -> usize {
        self.dims.get()
    }

    /// Points that take part: finite, with a positive weight.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Points that were left out for not being finite.
    #[inline]
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Points in the caller's buffer, whether they take part or not.
    #[inline]
    pub fn rows(&self) -> usize {
        self.coordinates.len() / self.dims
    }

    /// Whether the caller gave weights.
    #[inline]
    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// The points that take part, in order.
    #[inline]
    pub fn points(&self) -> impl Iterator<Item = Point<'a>> + Clone + use<'a> {
        let cloud = *self;
        let rows = self.coordinates.chunks_exact(self.dims()).enumerate();
        rows.filter_map(move |(row, coordinates)| {
            let weight = match cloud.weights {
                Some(weights) => *weights.get(row)?,
                None => 1.0,
            };
            (weight > 0.0 && cloud.is_finite(coordinates)).then_some(Point {
                coordinates,
                weight,
                row,
            })
        })
    }

    /// The point in `row`, if it takes part.
    #[inline(always)]
    pub(crate) fn point(&self, row: usize) -> Option<Point<'a>> {
        let coordinates = self.row(row);
        let weight = self
            .weights
            .map_or(Some(&1.0), |weights| weights.get(row))?;
        (*weight > 0.0 && self.is_finite(coordinates)).then_some(Point {
            coordinates,
            weight: *weight,
            row,
        })
    }

    /// The coordinates in `row`, or none past the last row.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &'a [f32] {
        let rest = (self.coordinates.get(row * self.dims()..)).unwrap_or_default();
        rest.get(..self.dims()).unwrap_or_default()
    }

    /// All coordinates, if there are no weights and no point was dropped. Loops are faster then.
    #[inline]
    pub fn plain(&self) -> Option<&'a [f32]> {
        (self.weights.is_none() && self.dropped == 0).then_some(self.coordinates)
    }

    /// The caller's coordinates, and weights if it gave any.
    pub(crate) fn buffers(&self) -> (&'a [f32], &'a [f32]) {
        (self.coordinates, self.weights.unwrap_or_default())
    }

    /// The largest weight. Dividing by it keeps sums of weights in range.
    #[inline]
    pub(crate) fn heaviest(&self) -> f32 {
        self.heaviest
    }

    #[inline]
    fn is_finite(&self, row: &[f32]) -> bool {
        self.dropped == 0 || all_finite(row)
    }
}

// Every loop over points would otherwise hold an unrolled copy.
#[cfg_attr(not(simd), inline(never))]
#[cfg_attr(simd, inline)]
fn all_finite(row: &[f32]) -> bool {
    row.iter().all(|value| value.is_finite())
}

/// A point that takes part in a [`Cloud`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point<'a> {
    /// Where it is.
    pub coordinates: &'a [f32],
    /// Its weight as the caller gave it, or 1.
    pub weight: f32,
    /// Its place in the caller's buffer.
    pub row: usize,
}

fn count_non_finite(coordinates: &[f32], dims: core::num::NonZeroUsize) -> Result<usize, Error> {
    // As integers, NaN and infinity are above every number. So one branchless pass, which needs
    // no FPU and vectorises, clears the usual cloud.
    let headroom = |value: &f32| MAX_COORDINATE.to_bits() as i32 - value.abs().to_bits() as i32;
    let least = widest(
        #[inline(always)]
        || {
            coordinates
                .iter()
                .fold(0, |all, value| all | headroom(value))
        },
    );
    if least >= 0 {
        return Ok(0);
    }
    let mut dropped = 0;
    for (index, row) in coordinates.chunks_exact(dims.get()).enumerate() {
        if !all_finite(row) {
            dropped += 1;
        } else if crate::kernel::rolled(row).any(|value| headroom(value) < 0) {
            return Err(Error::TooFar { index });
        }
    }
    Ok(dropped)
}
