//! The solver's outer loop: which sweep comes next, and when to stop.

use super::Solver;
use crate::kernel::{Job, Lanes};
use crate::transport::{Solution, Stop};

/// A looser tolerance is checked along the way. A tighter one is met only by the last few pivots.
const EARLY_TOLERANCE: f32 = 1e-4;

/// Sweeps between checks of the bounds, each of which costs about one sweep.
const SWEEPS_A_CHECK: u32 = 4;

/// Once a sweep makes no more pivots than this, the next one is exact.
const LAST_PIVOTS: u32 = 4;

/// Pivots after which the duals, which gather rounding, are computed afresh.
const DRIFT_PIVOTS: u32 = 256;

/// [`Solver::run`], for any instruction set.
pub struct Run<'s, 'w> {
    pub solver: &'s mut Solver<'w>,
    pub stop: Stop,
}

impl Job for Run<'_, '_> {
    type Output = Solution;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Solution {
        self.solver.improve(lanes, self.stop)
    }
}

impl Solver<'_> {
    #[inline(always)]
    fn improve<L: Lanes>(&mut self, lanes: L, stop: Stop) -> Solution {
        let checks_early = stop.threshold.is_some() || stop.tolerance >= EARLY_TOLERANCE;
        let rows = self.tree.shape.rows() as u32;
        let (mut pivots, mut last_pivots, mut drifted, mut sweeps) = (0, u32::MAX, 0, 0_u32);
        // No cost is negative, so a free plan needs no proof.
        self.optimal |= self.tree.is_free() && self.plan_total(lanes) == 0.0;
        loop {
            let budget = stop.max_iterations - pivots;
            let ends = self.optimal || budget == 0;
            if ends || (checks_early && sweeps % SWEEPS_A_CHECK == 0) {
                let solution = self.report(lanes, stop, pivots);
                if ends || stop.is_met(solution.bounds, 0.0) {
                    return solution;
                }
            }
            if last_pivots > LAST_PIVOTS.min(rows / 16) {
                if drifted > DRIFT_PIVOTS {
                    self.tree.refresh(self.costs.quantum);
                    drifted = 0;
                }
                last_pivots = self.quick_sweep(lanes, last_pivots < rows / 8, budget);
            } else {
                last_pivots = self.exact_sweep(lanes, budget);
                self.optimal = last_pivots == 0;
            }
            drifted += last_pivots;
            pivots += last_pivots;
            sweeps = sweeps.wrapping_add(1);
        }
    }

    #[inline(always)]
    fn report<L: Lanes>(&mut self, lanes: L, stop: Stop, iterations: u32) -> Solution {
        let total = self.plan_total(lanes);
        let floor = if self.optimal {
            self.optimal_floor(total)
        } else {
            if self.floor == 0.0 {
                self.floor = self.mean_gap_floor();
            }
            self.dual_floor(lanes)
        };
        if floor > self.floor {
            self.floor = floor;
        }
        let (distance, bounds) = self.interval(self.floor, total);
        // At the optimum, an interval as narrow as the costs' own rounding has converged.
        let rounding = 3.0 * self.costs.error().0 + 1e-6;
        let stop = Stop::at(stop.tolerance + if self.optimal { rounding } else { 0.0 });
        Solution {
            distance,
            bounds,
            converged: stop.is_converged(bounds, 0.0)
                || (self.optimal && stop.is_converged(bounds, self.costs.robust_scale())),
            iterations,
        }
    }
}
