//! What is known of two clouds before solving, and the step from costs to proven distances.

use super::Options;
use crate::cloud::order::MAX_ROWS;
use crate::distance::span;
use crate::kernel::cost::relative_error;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::{Arena, words_for};
use crate::transport::{Error, Stop, check_pair, typical_length};
use crate::{Bounds, Cloud, Metric};

/// Covers squares and products that underflow, as a distance.
const UNDERFLOW: f32 = 1e-18;

/// Only far points make the root mean square distance longer than this many typical ones.
const MOST_TYPICAL_LENGTHS: f32 = 16.0;

/// Refuses clouds and options that make no sense together.
pub fn check(a: &Cloud, b: &Cloud, options: Options) -> Result<(), Error> {
    if options.metric == Metric::Hausdorff {
        return Err(Error::Metric);
    }
    if options
        .epsilon
        .is_some_and(|epsilon| !(epsilon > 0.0 && epsilon.is_finite()))
    {
        return Err(Error::Epsilon);
    }
    if !(options.share > 0.0 && options.share <= 1.0) {
        return Err(Error::Share);
    }
    check_pair(a, b, MAX_ROWS)
}

/// The gap between two clouds' means.
#[derive(Clone, Copy)]
pub struct Shift<'w> {
    pub from: &'w [f32],
    pub to: &'w [f32],
}

#[derive(Clone, Copy)]
pub struct Survey {
    /// Whether the cost is the distance, and not its square.
    pub rooted: bool,
    /// The share of the mass that moves.
    pub share: f32,
    /// The bounds from the clouds' moments.
    pub bounds: Bounds,
    /// The root mean square of the clouds' radii.
    pub radius: f32,
    /// The root mean square distance between a point of each cloud.
    pub scale: f32,
    /// The same, unless far points have raised that. An interval can count as closed beside it.
    pub robust_scale: f32,
    /// No cost is higher.
    pub dearest: f32,
    /// A lower epsilon could not narrow any interval that matters.
    pub least_epsilon: f32,
    /// Bounds the relative error of a cost, and of the steps from a total cost to a distance.
    error: f32,
}

impl Survey {
    pub const fn words(dims: usize) -> usize {
        words_for::<f32>(dims).saturating_mul(2)
    }

    pub fn new<'w>(
        a: &Cloud,
        b: &Cloud,
        Options { metric, share, .. }: Options,
        arena: &mut Arena<'w>,
    ) -> (Self, Shift<'w>) {
        let (from, to) = (
            a.moments(arena.take(a.dims())),
            b.moments(arena.take(a.dims())),
        );
        let squares = from.spread.radius * from.spread.radius + to.spread.radius * to.spread.radius;
        let gap = crate::distance::gap(from.mean, to.mean);
        let mut survey = Self {
            rooted: metric == Metric::W1,
            share,
            bounds: Bounds::from_moments(metric, from, to),
            radius: math::sqrt(0.5 * squares),
            scale: math::sqrt(gap * gap + squares) + 4.0 * UNDERFLOW / Stop::FLOOR,
            robust_scale: 0.0,
            dearest: 0.0,
            least_epsilon: 0.0,
            error: relative_error(a.dims()) + 5.0 * ROUNDOFF,
        };
        // A share of a whole plan is a partial plan, so only the upper bound holds for one.
        if share < 1.0 {
            survey.bounds.lower = 0.0;
        }
        survey.dearest = survey.cost(span(a, b) * (1.0 + survey.error) + UNDERFLOW);
        let most = MOST_TYPICAL_LENGTHS * typical_length(a, b) + 4.0 * UNDERFLOW / Stop::FLOOR;
        survey.robust_scale = math::min(survey.scale, most);
        // Beside the largest costs, an `f32` resolves no less.
        let resolved = math::max(survey.robust_scale, 1e-3 * survey.scale);
        survey.least_epsilon = 0.01 * survey.cost(Stop::FLOOR * resolved);
        (
            survey,
            Shift {
                from: from.mean,
                to: to.mean,
            },
        )
    }

    pub fn cost(&self, distance: f32) -> f32 {
        if self.rooted {
            distance
        } else {
            distance * distance
        }
    }

    /// The difference between the costs of plans at two distances.
    pub fn gap(&self, lower: f32, upper: f32) -> f32 {
        self.share * (self.cost(upper) - self.cost(lower))
    }

    /// Takes a negative cost as 0.
    pub fn distance(&self, cost: f32) -> f32 {
        let cost = math::max(cost, 0.0);
        if self.rooted { cost } else { math::sqrt(cost) }
    }

    /// From the value of potentials that are feasible for the computed costs.
    pub fn lower_bound(&self, dual: f32) -> f32 {
        self.distance(dual / self.share) * (1.0 - self.error) - self.underflow()
    }

    /// From the computed cost of a plan that leaves at most the share `unplaced` where it is.
    pub fn upper_bound(&self, primal: f32, unplaced: f32) -> f32 {
        let cost = (primal + unplaced * self.dearest) / self.share;
        self.distance(cost) * (1.0 + self.error) + self.underflow()
    }

    fn underflow(&self) -> f32 {
        UNDERFLOW / self.distance(self.share)
    }
}
