//! From a solve in the small space to bounds in the large one.

use super::{Error, Gpw, Projection};
use crate::Bounds;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::Word;
use crate::transport::{Solution, Stop, exact, sinkhorn};

/// Covers squares that underflow, in any number of axes.
const UNDERFLOW: f32 = 1e-18;

impl Gpw<'_> {
    /// Compares two projections with the exact solver, and [`lift`](Self::lift)s its answer.
    /// `memory` needs [`exact::words`] for their points in the latent dimension.
    pub fn exact(
        &self,
        a: &Projection,
        b: &Projection,
        stop: Stop,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        let options = exact::Options {
            isa: self.isa,
            ..exact::Options::new(self.settings.metric)
        };
        let solution = exact::Solver::new(a.points, b.points, options, memory)?.run(stop)?;
        self.lift(a, b, solution)
    }

    /// The same with Sinkhorn's iteration. `memory` needs [`sinkhorn::words`].
    pub fn sinkhorn(
        &self,
        a: &Projection,
        b: &Projection,
        stop: Stop,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        let options = sinkhorn::Options {
            isa: self.isa,
            ..sinkhorn::Options::new(self.settings.metric)
        };
        let solution = sinkhorn::Solver::new(a.points, b.points, options, memory)?.run(stop)?;
        self.lift(a, b, solution)
    }

    /// Turns a solver's answer for two projections' points, in the model's metric and with all
    /// their mass moved, into one for the standardised clouds. Costs O(dims).
    ///
    /// `distance`, `converged` and `iterations` still describe the projected solve. The bounds hold
    /// the distance in all the dimensions.
    pub fn lift(
        &self,
        a: &Projection,
        b: &Projection,
        projected: Solution,
    ) -> Result<Solution, Error> {
        if [a, b].iter().any(|p| p.summary.model != self.model.id()) {
            return Err(Error::OtherModel);
        }
        // Moving each point of a cloud by at most e changes a Wasserstein distance by at most e.
        let rounding = self.settings.rounding;
        let slack = rounding.at(a.summary.max_norm) + rounding.at(b.summary.max_norm);
        let lower = (projected.bounds.lower - slack) * (1.0 - 2.0 * ROUNDOFF);
        let bounds = Bounds {
            lower: math::max(lower, 0.0),
            upper: self.upper(a, b),
        };
        Ok(Solution {
            distance: bounds.clamp(projected.distance),
            bounds,
            ..projected
        })
    }

    /// The independent plan's cost, `g^2 + sA^2 + sB^2 = E|a|^2 + E|b|^2 - 2 <mA, mB>`, rooted. No
    /// plan costs more than the two maximum norms together.
    fn upper(&self, a: &Projection, b: &Projection) -> f32 {
        let dims = self.shape.dims;
        let max_norm = a.summary.max_norm + b.summary.max_norm;
        let squares = a.summary.square + b.summary.square;
        let cross = match a.mean.len() == dims && b.mean.len() == dims {
            true => a.mean.iter().zip(b.mean).map(|(a, b)| a * b).sum(),
            false => -math::sqrt(a.summary.square) * math::sqrt(b.summary.square),
        };
        // A sum over the axes is off by at most a rounding for each. A running mean gains at most
        // 7 roundings of the norm in a step, and the total weight 2 more.
        let sum_error = 1.01 * (dims + 8) as f32 * ROUNDOFF;
        let steps = a.points.count().max(b.points.count()) as f32;
        let error = (sum_error + 12.0 * steps * ROUNDOFF) * max_norm * max_norm;
        let independent = math::sqrt(math::max(squares - 2.0 * cross, 0.0) + error);
        math::min(independent, max_norm) * (1.0 + sum_error) + UNDERFLOW
    }
}
