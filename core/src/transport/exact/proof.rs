//! Bounds on the true distance, from the tree as it stands.

use super::Solver;
use super::shape::Table;
use super::tree::SLACK_BITS;
use crate::Bounds;
use crate::distance::GroundCost;
use crate::kernel::math::ROUNDOFF;
use crate::kernel::{Lanes, scan};

/// Covers `f64` sums of up to 2^16 terms, and the few steps after them.
const SUM_ERROR: f64 = 1e-10;

impl Solver<'_> {
    /// The plan's cost, in scaled costs times integer masses like all totals here.
    #[cfg_attr(simd, inline(always))]
    pub(super) fn plan_total<L: Lanes>(&self, lanes: L) -> f64 {
        let mut total = 0.0;
        for node in self.tree.shape.nodes() {
            let flow = self.tree.flows.at(node);
            if let Some((row, sink)) = self.tree.arc_of(node).filter(|_| flow > 0) {
                total += flow as f64 * f64::from(self.costs.arc(lanes, row, sink));
            }
        }
        total
    }

    /// A lower total once no arc can enter. The plan is then optimal for costs that were rounded
    /// down to whole quanta, and raised by at most the slack.
    pub(super) fn optimal_floor(&self, plan_total: f64) -> f64 {
        let quantised = plan_total - self.totals.cloud as f64 * f64::from(self.costs.quantum);
        quantised * (1.0 - 1.0 / f64::from(1_u32 << SLACK_BITS))
    }

    /// A lower total from the gap between the means, which is the mean step of any whole plan.
    pub(super) fn mean_gap_floor(&self) -> f64 {
        let shape = self.tree.shape;
        if shape.partial {
            return 0.0;
        }
        let (mut squared, mut travel) = (0.0, 0.0);
        for axis in 0..shape.dims {
            let mut shift = 0.0;
            for node in shape.nodes() {
                let flow = self.tree.flows.at(node);
                if let Some((row, sink)) = self.tree.arc_of(node).filter(|_| flow > 0) {
                    let step = flow as f64 * f64::from(self.costs.step_along(row, sink, axis));
                    (shift, travel) = (shift + step, travel + step.abs());
                }
            }
            squared += shift * shift;
        }
        let total = libm::sqrt(squared) - 2.0 * f64::from(ROUNDOFF) * travel;
        let moved = self.totals.moved as f64;
        match total > 0.0 {
            true => moved * self.costs.ground.of_length(total / moved),
            false => 0.0,
        }
    }

    /// A lower total at any time, by weak duality. It makes the duals feasible: each source takes
    /// the highest potential that they allow, and then each sink does. Spoils the potentials.
    #[cfg_attr(simd, inline(always))]
    pub(super) fn dual_floor<L: Lanes>(&mut self, lanes: L) -> f64 {
        let Self { costs, tree, .. } = self;
        let shape = tree.shape;
        let scratch: &mut [f32] = bytemuck::try_cast_slice_mut(tree.potentials).unwrap_or_default();
        let levels = scratch.get_mut(..shape.slots()).unwrap_or_default();
        levels.fill(f32::INFINITY);
        for (row, source) in shape.sources().enumerate() {
            let row = costs.row(lanes, row);
            let level = scan::least(lanes, row, tree.duals);
            scan::lower_floors(lanes, row, level, levels);
            levels.put(source, level);
        }
        // A node's mass is the flow on its arcs, so the dual sum can run over the arcs.
        let mut total = 0.0;
        for node in shape.nodes() {
            let flow = tree.flows.at(node);
            if flow > 0 {
                let (one, other) = (levels.at(node), levels.at(tree.parents.at(node).into()));
                let rounding = 4.0 * ROUNDOFF * (one.abs() + other.abs());
                total += flow as f64 * f64::from(one + other - rounding);
            }
        }
        total
    }

    /// The plan's distance and the interval around the true one, in the caller's unit.
    pub(super) fn interval(&self, floor: f64, plan_total: f64) -> (f32, Bounds) {
        let (relative, absolute) = self.costs.error();
        let relative = f64::from(relative) + SUM_ERROR;
        let per_mass = 1.0 / self.totals.moved as f64;
        let misplaced = self.totals.misplaced as f64 * per_mass;
        let absolute = f64::from(absolute) + 2.0 * misplaced * f64::from(self.costs.largest);
        let length = |cost: f64| {
            let cost = if cost > 0.0 { cost } else { 0.0 };
            let scaled = match self.costs.ground {
                GroundCost::Euclidean => cost,
                GroundCost::Squared => libm::sqrt(cost),
            };
            (scaled / f64::from(self.costs.scale)) as f32
        };
        let lower = length(floor * per_mass * (1.0 - relative) - absolute);
        let upper = length(plan_total * per_mass * (1.0 + relative) + absolute);
        let bounds = Bounds {
            lower: if lower > 0.0 { lower.next_down() } else { 0.0 },
            upper: upper.next_up(),
        };
        (bounds.clamp(length(plan_total * per_mass)), bounds)
    }
}
