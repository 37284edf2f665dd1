//! Solving one pair, and giving up as soon as it is proven too far.

use super::Error;
use crate::memory::{Word, larger};
use crate::method::{Distance, Method};
use crate::transport::{self, Solution, Stop, exact};
use crate::{Cloud, Metric, hausdorff};

/// How each pair is solved.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Solve {
    /// The share of each cloud's mass to match, for occlusion and outliers. For the Hausdorff
    /// distance it is the percentile, over 100.
    pub share: f32,
    /// The width of a distance's interval, over its upper end.
    pub tolerance: f32,
    /// The most pivots in one run of the exact solver.
    pub max_iterations: u32,
}

impl Solve {
    /// All the mass, to the optimum.
    pub const EXACT: Self = Self {
        share: 1.0,
        tolerance: exact::OPTIMUM.tolerance,
        max_iterations: u32::MAX,
    };

    /// The least memory for any metric, and that with which the solver is fastest.
    pub(crate) const fn words(a: usize, b: usize, dims: usize) -> [usize; 2] {
        let hausdorff = hausdorff::words(a, b, dims);
        [
            larger(exact::words(a, b, dims), hausdorff),
            larger(exact::fast_words(a, b, dims), hausdorff),
        ]
    }

    pub(crate) fn check(&self, threshold: Option<f32>) -> Result<(), transport::Error> {
        if !(self.share > 0.0 && self.share <= 1.0) {
            return Err(transport::Error::Share);
        }
        self.stop(threshold).check()
    }

    fn stop(&self, threshold: Option<f32>) -> Stop {
        Stop {
            tolerance: self.tolerance,
            max_iterations: self.max_iterations,
            threshold,
        }
    }

    pub(super) fn solver<'w>(
        &self,
        metric: Metric,
        [a, b]: [Cloud; 2],
        memory: &'w mut [Word],
    ) -> Result<exact::Solver<'w>, Error> {
        let options = Distance::of(metric, self.share);
        Ok(exact::Solver::new(a, b, options, memory)?)
    }

    /// The distance, or `None` if it is proven to be above `limit`.
    #[inline(never)]
    pub(crate) fn within(
        &self,
        metric: Metric,
        [a, b]: [Cloud; 2],
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<Solution>, Error> {
        match Method::of(metric, self.share) {
            Method::Exact(_) => self.run(&mut self.solver(metric, [a, b], memory)?, limit),
            method => unless_beyond(limit, |threshold| {
                method.solve([a, b], self.stop(threshold), None, memory)
            }),
        }
    }

    /// As [`within`](Self::within), from a solver's present plan.
    #[inline(never)]
    pub(super) fn run(
        &self,
        solver: &mut exact::Solver,
        limit: Option<f32>,
    ) -> Result<Option<Solution>, Error> {
        let mut left = self.max_iterations;
        unless_beyond(limit, |threshold| {
            let solution = solver.run(Stop {
                max_iterations: left,
                ..self.stop(threshold)
            })?;
            left = left.saturating_sub(solution.iterations);
            Ok(solution)
        })
    }
}

fn unless_beyond(
    limit: Option<f32>,
    mut solve: impl FnMut(Option<f32>) -> Result<Solution, transport::Error>,
) -> Result<Option<Solution>, Error> {
    match limit {
        Some(limit) if solve(Some(limit))?.bounds.lower > limit => Ok(None),
        _ => Ok(Some(solve(None)?)),
    }
}
