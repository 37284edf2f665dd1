//! Reading the plan: where each point's mass goes.

use super::Solver;
use super::rounding::Flow;
use crate::Bounds;
use crate::kernel::math;
use crate::transport::{Error, Residuals, Side, Stop};

/// In partial transport, entropy moves a little of every point. Less than this counts as none.
const SLIVER: f32 = 0.01;

impl Solver<'_, '_> {
    /// Writes how far, and which way, the mass of each point on `side` travels under a plan
    /// rounded to the marginals. Costs O(n m dims). If the plan that proved the upper bound has
    /// been left behind, it first iterates to one as good, for at most as long as all runs took.
    pub fn residuals(&mut self, side: Side, mut out: Residuals) -> Result<(), Error> {
        let (a, b) = (self.scaling.problem.a, self.scaling.problem.b);
        let (from, to) = if side == Side::A { (a, b) } else { (b, a) };
        out.clear(from.cloud.rows(), from.cloud.dims())?;
        self.recover_plan()?;
        let ends = |Flow { row, column, .. }| {
            let is_real = row < a.cloud.count() && column < b.cloud.count();
            is_real.then_some(match side {
                Side::A => (row, column),
                Side::B => (column, row),
            })
        };

        let moved = &mut *self.moved;
        moved.fill(0.0);
        let mut weigh = |flow: Flow| {
            if let Some(moved) = ends(flow).and_then(|(own, _)| moved.get_mut(own)) {
                *moved += flow.share;
            }
        };
        self.rounding.round(&mut self.scaling, Some(&mut weigh));

        let ground = self.statistics.ground;
        let sliver = if from.spare > 0.0 { SLIVER } else { 0.0 };
        let mut add = |flow: Flow| {
            if let Some((own, other)) = ends(flow)
                && let Some((moved, share)) = moved.get(own).zip(from.shares.get(own))
                && *moved > sliver * share
            {
                let axes = from.coordinates(own).iter().zip(to.coordinates(other));
                let step = axes.map(|(from, to)| to - from);
                out.add(ground, from.row(own), flow.share / moved, step);
            }
        };
        self.rounding.round(&mut self.scaling, Some(&mut add));
        out.finish(ground, 1.0);
        Ok(())
    }

    /// Iterates until the plan is no costlier than the upper bound by the interval's width. A run
    /// often ends on a new lower bound, straight after a step in epsilon has disturbed the plan.
    fn recover_plan(&mut self) -> Result<(), Error> {
        if self.schedule.is_none() {
            self.schedule = Some(self.begin());
        }
        let (Bounds { lower, upper }, spent) = (self.bounds, self.spent);
        self.bounds.upper = self.statistics.bounds.upper;
        self.prove_upper();
        let recovered = self.run(Stop {
            tolerance: f32::MIN_POSITIVE,
            max_iterations: spent,
            threshold: Some(upper + (upper - lower)),
        });
        (self.bounds.upper, self.spent) = (math::min(self.bounds.upper, upper), spent);
        recovered.map(drop)
    }
}
