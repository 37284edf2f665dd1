//! Solvers that prove their answer. This module holds what they share: when to stop, and the
//! form of a result.

pub mod exact;
pub mod sinkhorn;

use crate::cloud::Cloud;
use crate::distance::{Bounds, GroundCost, Metric, gap};
use crate::kernel::math;
use crate::memory::TooSmall;

/// Why a solver could not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("one cloud has {a} coordinates a point and the other has {b}: give both the same")]
    Dims { a: usize, b: usize },
    #[error(transparent)]
    TooSmall(#[from] TooSmall),
    #[error("the clouds have {points} points but this solver takes at most {limit}: subsample")]
    TooMany { points: usize, limit: usize },
    #[error("epsilon must be positive and finite: leave it out to follow the data's scale")]
    Epsilon,
    #[error("the tolerance must be positive and finite: 0.01 asks for an interval 1% wide")]
    Tolerance,
    #[error("the share of mass to move must be above 0 and at most 1")]
    Share,
    #[error("the divergence moves all the mass: leave the share at 1, or use a solver")]
    Partial,
    #[error("the percentile must be above 0 and at most 100")]
    Percentile,
    #[error("this solver finds W1 and W2: use the hausdorff module for the Hausdorff distance")]
    Metric,
    #[error("the threshold must be a finite distance, 0 or more")]
    Threshold,
    #[error("the clouds' sizes have changed since the solver was made: make a new one")]
    Resized,
    #[error(
        "integer masses must be positive, one a point, at most 2^62 in all, and cover what moves"
    )]
    Masses,
    #[error("a residual buffer holds {given} values but needs {needed}: size it to the cloud")]
    Residuals { needed: usize, given: usize },
    #[error("a gradient buffer holds {given} values but needs {needed}: size it to the cloud")]
    Gradient { needed: usize, given: usize },
    #[error(
        "there are {given} potentials for {needed} rows: give one for each of the second cloud"
    )]
    Potentials { needed: usize, given: usize },
}

/// Refuses clouds of different dimensions, or with more than `limit` rows.
pub(crate) fn check_pair(a: &Cloud, b: &Cloud, limit: usize) -> Result<(), Error> {
    match (a.dims(), b.dims(), a.rows().max(b.rows())) {
        (a, b, _) if a != b => Err(Error::Dims { a, b }),
        (.., points) if points > limit => Err(Error::TooMany { points, limit }),
        _ => Ok(()),
    }
}

/// Refuses what has no transport plan, and clouds with more than `limit` points together.
pub fn check_request(
    [a, b]: [Cloud; 2],
    metric: Metric,
    limit: usize,
) -> Result<GroundCost, Error> {
    check_pair(&a, &b, usize::MAX)?;
    let ground = metric.ground_cost().ok_or(Error::Metric)?;
    match a.count().saturating_add(b.count()) {
        points if points > limit => Err(Error::TooMany { points, limit }),
        _ => Ok(ground),
    }
}

/// A solver's answer.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Solution {
    /// The distance, if `converged`. Otherwise it is only some value within `bounds`.
    pub distance: f32,
    /// Holds the true distance, wherever the solver stopped.
    pub bounds: Bounds,
    /// Whether the solver met its tolerance. If not, it decided its threshold first, or ran out of
    /// iterations or precision, and only `bounds` can be relied on.
    pub converged: bool,
    /// The work done, in the solver's own unit: pivots or sweeps.
    pub iterations: u32,
}

impl Bounds {
    /// Whether the true distance is above `threshold`, or `None` if the bounds leave it open.
    pub fn exceeds(self, threshold: f32) -> Option<bool> {
        if self.lower > threshold {
            Some(true)
        } else {
            (self.upper <= threshold).then_some(false)
        }
    }
}

/// When a solver stops: at the first of these that is met.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stop {
    /// The interval's width over its upper end. A width under [`Stop::FLOOR`] of the clouds'
    /// scale, ignoring outliers, also meets it, so that it can be met at distance 0.
    pub tolerance: f32,
    /// The most work to do, in the solver's own unit.
    pub max_iterations: u32,
    /// Stop as soon as the bounds put the distance on one side of this. Read the answer with
    /// [`Bounds::exceeds`].
    pub threshold: Option<f32>,
}

impl Stop {
    /// The share of the data's scale under which an interval counts as closed.
    pub const FLOOR: f32 = 1e-5;

    /// Stops at `tolerance` alone.
    pub const fn at(tolerance: f32) -> Self {
        Self {
            tolerance,
            max_iterations: u32::MAX,
            threshold: None,
        }
    }

    /// Refuses a tolerance or threshold that makes no sense.
    pub fn check(&self) -> Result<(), Error> {
        if !(self.tolerance > 0.0 && self.tolerance.is_finite()) {
            return Err(Error::Tolerance);
        }
        match self.threshold {
            Some(threshold) if !(0.0..=f32::MAX).contains(&threshold) => Err(Error::Threshold),
            _ => Ok(()),
        }
    }

    /// Whether `bounds` meet the tolerance. `scale` is a length such as [`typical_length`], or 0.
    pub fn is_converged(&self, bounds: Bounds, scale: f32) -> bool {
        let width = bounds.upper - bounds.lower;
        width <= self.tolerance * bounds.upper || width <= Self::FLOOR * scale
    }

    /// Whether `bounds` meet the tolerance or decide the threshold.
    pub fn is_met(&self, bounds: Bounds, scale: f32) -> bool {
        let decided = self.threshold.and_then(|t| bounds.exceeds(t)).is_some();
        decided || self.is_converged(bounds, scale)
    }
}

/// Only far points make the clouds' scale longer than this many typical lengths.
const MOST_TYPICAL_LENGTHS: f32 = 16.0;

/// The points of each cloud that [`typical_length`] looks at.
const PROBES: usize = 6;

/// A short but ordinary distance between a point of each cloud, which far points do not raise:
/// the lower quintile over a few evenly spaced ones. It is 0 where those all coincide.
pub fn typical_length(a: &Cloud, b: &Cloud) -> f32 {
    let rows = [a.rows(), b.rows()];
    lower_quintile(rows, &|from, to| match a.point(from).zip(b.point(to)) {
        Some((from, to)) => gap(from.coordinates, to.coordinates),
        None => 0.0,
    })
}

/// Of the positive values of `length`, over [`PROBES`] rows and as many columns.
fn lower_quintile(counts: [usize; 2], length: &dyn Fn(usize, usize) -> f32) -> f32 {
    let [rows, columns] = counts.map(|count| (0..count).step_by(count.div_ceil(PROBES).max(1)));
    let (mut shortest, mut count) = ([f32::INFINITY; PROBES * PROBES / 5 + 1], 0);
    for row in rows {
        for column in columns.clone() {
            let mut length = length(row, column);
            if length > 0.0 {
                count += 1;
                for held in &mut shortest {
                    (*held, length) = (math::min(*held, length), math::max(*held, length));
                }
            }
        }
    }
    let quintile = shortest.get(count / 5).copied();
    quintile.filter(|_| count > 0).unwrap_or_default()
}

/// One of the two clouds of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Side {
    /// The first cloud.
    A,
    /// The second cloud.
    B,
}

/// Where one cloud differs from the other: buffers that a solver fills from its plan.
///
/// They have an entry for each of the cloud's [`rows`](crate::Cloud::rows). A row that takes no
/// part, or none of whose mass moves in partial transport, gets zeros.
#[derive(Debug)]
pub struct Residuals<'a> {
    /// How far each point's mass travels: the mean for W1, the root mean square for W2.
    pub distances: &'a mut [f32],
    /// The mean step from each point to where its mass goes, `dims` values a row. Leave it empty
    /// to skip them.
    pub displacements: &'a mut [f32],
}

impl Residuals<'_> {
    /// Checks the buffers' sizes against a cloud's, and zeroes them.
    pub fn clear(&mut self, rows: usize, dims: usize) -> Result<(), Error> {
        let steps = match self.displacements.len() {
            0 => 0,
            _ => rows.saturating_mul(dims),
        };
        for (buffer, needed) in [
            (&mut self.distances, rows),
            (&mut self.displacements, steps),
        ] {
            let given = buffer.len();
            if given != needed {
                return Err(Error::Residuals { needed, given });
            }
            buffer.fill(0.0);
        }
        Ok(())
    }

    /// Counts an arc that carries `share` of what the point at `row` moves, along `step`.
    pub fn add(
        &mut self,
        ground: GroundCost,
        row: usize,
        share: f32,
        step: impl Iterator<Item = f32>,
    ) {
        let dims = self.displacements.len().checked_div(self.distances.len());
        let mut means = self
            .displacements
            .iter_mut()
            .skip(row * dims.unwrap_or_default());
        let mut squared = 0.0;
        for step in step {
            squared += step * step;
            if let Some(mean) = means.next() {
                *mean += share * step;
            }
        }
        if let Some(cost) = self.distances.get_mut(row) {
            *cost += share * ground.of_square(squared);
        }
    }

    /// Turns the added costs into distances, and undoes a `scale` that the steps were scaled by.
    pub fn finish(self, ground: GroundCost, scale: f32) {
        for cost in self.distances {
            *cost = ground.length(*cost) / scale;
        }
        self.displacements
            .iter_mut()
            .for_each(|step| *step /= scale);
    }
}
