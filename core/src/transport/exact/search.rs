//! Finding arcs that improve the plan.
//!
//! Floats find them, a vector at a time. Integers check each one and prove that none is left, so
//! rounding can neither stall the solver nor end it early.
//!
//! Without vectors the sweeps stay out of line, so that their loops get the registers.

use super::Solver;
use super::shape::Table;
use super::tree::{Candidate, SLACK_BITS};
use crate::kernel::math::ROUNDOFF;
use crate::kernel::{Lanes, scan};

/// A quick sweep ignores gains under this share of a source's dual value, where the duals drift.
const DRIFT: f32 = 32.0 * ROUNDOFF;

/// Rows that compete for one pivot. Vectors search short rows so fast that more of those do.
const BLOCK: usize = 2;
const SHORT_BLOCK: usize = 4;
const SHORT_ROW: usize = 256;

impl Solver<'_> {
    /// Searches every row by its duals, and pivots on the best arc of each few rows. Returns the
    /// pivots made.
    ///
    /// A heavy source needs many pivots, and would get one a sweep. So the heaviest competes for
    /// every pivot, and a `thorough` sweep stays on each row until it offers no gain.
    #[cfg_attr(simd, inline(always))]
    #[cfg_attr(not(simd), inline(never))]
    pub(super) fn quick_sweep<L: Lanes>(&mut self, lanes: L, thorough: bool, budget: u32) -> u32 {
        let Self { costs, tree, .. } = self;
        let (quantise, quantum, shape) = (costs.quantiser(), costs.quantum, tree.shape);
        let block = match (thorough, L::WIDTH > 1 && shape.columns() <= SHORT_ROW) {
            (true, _) => 1,
            (false, true) => SHORT_BLOCK,
            (false, false) => BLOCK,
        };
        let (mut pivots, mut best, mut best_gain, mut found) = (0, None, 0.0, 0);
        let (mut left, mut extra) = (shape.rows(), None);
        while left > 0 && pivots < budget {
            let row = extra.unwrap_or(self.next_row);
            let source = shape.columns() + row;
            let (row, dual) = (costs.row(lanes, row), tree.duals.at(source));
            let limit = dual - best_gain - DRIFT * dual.abs();
            if let Some((sink, least)) = scan::cheapest(lanes, row, tree.duals, limit) {
                best = Some((source, sink, row.at(sink)));
                best_gain = dual - least;
            }
            if extra.take().is_some() {
                continue;
            }
            found += usize::from(best.is_some());
            if (found >= block || left == 1)
                && let Some((source, sink, cost)) = best.take()
            {
                (best_gain, found) = (0.0, 0);
                let cost = quantise(cost);
                if tree.pivot::<L>(Candidate { source, sink, cost }, quantum) {
                    pivots += 1;
                    extra = self.heavy_row;
                    // The duals drift, so the sweep must end some time.
                    if thorough && (pivots as usize) < shape.node_count() {
                        continue;
                    }
                }
            }
            left -= 1;
            self.next_row += 1;
            if self.next_row == shape.rows() {
                self.next_row = 0;
            }
        }
        pivots
    }

    /// Searches every row by its exact potentials. If this makes no pivot, the plan is optimal.
    #[cfg_attr(simd, inline(always))]
    #[cfg_attr(not(simd), inline(never))]
    pub(super) fn exact_sweep<L: Lanes>(&mut self, lanes: L, budget: u32) -> u32 {
        let Self { costs, tree, .. } = self;
        let (quantise, quantum) = (costs.quantiser(), costs.quantum);
        tree.refresh(quantum);
        let mut pivots = 0;
        for (row, source) in tree.shape.sources().enumerate() {
            let (row, dual) = (costs.row(lanes, row), tree.duals.at(source));
            let potential = tree.potentials.at(source);
            // Floats clear an arc only by more than their rounding. The part of that which grows
            // with the arc's cost lies within the slack.
            let limit = dual + (8.0 * ROUNDOFF * dual.abs() + 4.0 * quantum);
            let (mut best, mut lowest) = (None, 0);
            scan::each_under(lanes, row, tree.duals, limit, |sink| {
                let cost = quantise(row.at(sink));
                let reduced = cost + (cost >> SLACK_BITS) - potential + tree.potentials.at(sink);
                if reduced < lowest {
                    (best, lowest) = (Some(Candidate { source, sink, cost }), reduced);
                }
            });
            if let Some(arc) = best {
                tree.pivot::<L>(arc, quantum);
                tree.refresh(quantum);
                pivots += 1;
                if pivots == budget {
                    break;
                }
            }
        }
        pivots
    }
}
