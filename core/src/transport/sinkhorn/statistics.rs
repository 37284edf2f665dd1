//! What is known of two clouds before solving, and the step from costs to proven distances.

use super::Options;
use crate::cloud::order::MAX_ROWS;
use crate::distance::GroundCost;
use crate::distance::span;
use crate::kernel::cost::relative_error;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::{Arena, words_for};
use crate::transport::{Error, MOST_TYPICAL_LENGTHS, Stop, check_pair, typical_length};
use crate::{Bounds, Cloud};

/// Covers squares and products that underflow, as a distance.
const UNDERFLOW: f32 = 1e-18;

/// Refuses clouds and options that make no sense together.
pub fn check(a: &Cloud, b: &Cloud, options: Options) -> Result<GroundCost, Error> {
    let ground = options.metric.ground_cost().ok_or(Error::Metric)?;
    if options
        .epsilon
        .is_some_and(|epsilon| !(epsilon > 0.0 && epsilon.is_finite()))
    {
        return Err(Error::Epsilon);
    }
    if !(options.share > 0.0 && options.share <= 1.0) {
        return Err(Error::Share);
    }
    check_pair(a, b, MAX_ROWS).map(|()| ground)
}

/// The gap between two clouds' means.
#[derive(Clone, Copy)]
pub struct Shift<'w> {
    pub from: &'w [f32],
    pub to: &'w [f32],
}

#[derive(Clone, Copy)]
pub struct Statistics {
    pub ground: GroundCost,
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
    pub max_cost: f32,
    /// A lower epsilon could not narrow any interval that matters.
    pub least_epsilon: f32,
    /// Bounds the relative error of a cost, and of the steps from a total cost to a distance.
    error: f32,
}

impl Statistics {
    pub const fn words(dims: usize) -> usize {
        words_for::<f32>(dims).saturating_mul(2)
    }

    pub fn new<'w>(
        a: &Cloud,
        b: &Cloud,
        Options { metric, share, .. }: Options,
        ground: GroundCost,
        arena: &mut Arena<'w>,
    ) -> (Self, Shift<'w>) {
        let (from, to) = (
            a.moments(arena.take(a.dims())),
            b.moments(arena.take(a.dims())),
        );
        let squares = from.spread.radius * from.spread.radius + to.spread.radius * to.spread.radius;
        let gap = crate::distance::gap(from.mean, to.mean);
        let mut statistics = Self {
            ground,
            share,
            bounds: Bounds::from_moments(metric, from, to),
            radius: math::sqrt(0.5 * squares),
            scale: math::sqrt(gap * gap + squares) + 4.0 * UNDERFLOW / Stop::FLOOR,
            robust_scale: 0.0,
            max_cost: 0.0,
            least_epsilon: 0.0,
            error: relative_error(a.dims()) + 5.0 * ROUNDOFF,
        };
        // A share of a whole plan is a partial plan, so only the upper bound holds for one.
        if share < 1.0 {
            statistics.bounds.lower = 0.0;
        }
        statistics.max_cost = statistics.cost(span(a, b) * (1.0 + statistics.error) + UNDERFLOW);
        let most = MOST_TYPICAL_LENGTHS * typical_length(a, b) + 4.0 * UNDERFLOW / Stop::FLOOR;
        statistics.robust_scale = math::min(statistics.scale, most);
        // Beside the largest costs, an `f32` resolves no less.
        let resolved = math::max(statistics.robust_scale, 1e-3 * statistics.scale);
        statistics.least_epsilon = 0.01 * statistics.cost(Stop::FLOOR * resolved);
        (
            statistics,
            Shift {
                from: from.mean,
                to: to.mean,
            },
        )
    }

    pub fn cost(&self, distance: f32) -> f32 {
        self.ground.of_length(distance)
    }

    /// The difference between the costs of plans at two distances.
    pub fn gap(&self, lower: f32, upper: f32) -> f32 {
        self.share * (self.cost(upper) - self.cost(lower))
    }

    /// Takes a negative cost as 0.
    pub fn distance(&self, cost: f32) -> f32 {
        let cost = math::max(cost, 0.0);
        self.ground.length(cost)
    }

    /// From the value of potentials that are feasible for the computed costs.
    pub fn lower_bound(&self, dual: f32) -> f32 {
        self.distance(dual / self.share) * (1.0 - self.error) - self.underflow()
    }

    /// From the computed cost of a plan that leaves at most the share `unplaced` where it is.
    pub fn upper_bound(&self, primal: f32, unplaced: f32) -> f32 {
        let cost = (primal + unplaced * self.max_cost) / self.share;
        self.distance(cost) * (1.0 + self.error) + self.underflow()
    }

    fn underflow(&self) -> f32 {
        UNDERFLOW / self.distance(self.share)
    }
}
