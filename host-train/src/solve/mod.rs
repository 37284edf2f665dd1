//! Proven W1 and W2 for clouds of any size, with the memory taken care of.

mod coarse;
mod dual;
pub(crate) mod limits;
mod matching;
mod mean;
mod multiscale;
mod plan;
#[cfg(test)]
mod tests;
mod transform;
mod tree;

pub(crate) use mean::Mean;

use crate::error::Result;
use cloudgap_core::transport::exact::{self, Options, Solver};
use cloudgap_core::transport::{Error, Residuals, Side, Solution, Stop};
use cloudgap_core::{Cloud, Metric};

/// The width, over its upper end, at which an interval is narrow enough by default.
pub const TOLERANCE: f32 = 0.02;

/// The exact solver takes well under a second for this many pairs of points.
pub(crate) const QUICK_PAIRS: usize = 4096 * 4096;

/// The most pairs of points times axes that one pass may cost: a second or two.
const PASS_WORK: usize = 1 << 35;

/// The most memory that the exact solver gets for keeping costs: 1 GiB.
const CACHE_WORDS: usize = 1 << 27;

/// What to solve.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// W1 or W2.
    pub metric: Metric,
    /// The fraction of the mass to move.
    pub share: f32,
    /// When to stop. An iteration is a pivot.
    pub stop: Stop,
    /// The cloud whose points' residuals are wanted.
    pub residuals: Option<Side>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Request {
    /// All the mass, to an interval within 2%, with no residuals.
    pub fn new(metric: Metric) -> Self {
        Self {
            metric,
            share: 1.0,
            stop: Stop::at(TOLERANCE),
            residuals: None,
            _non_exhaustive: crate::NonExhaustive,
        }
    }
}

/// The solver that gave an [`Answer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// [`exact()`].
    Exact,
    /// [`multiscale()`].
    Multiscale,
}

/// A distance, and where it comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The distance and its bounds, for the clouds as given in `f32`.
    pub solution: Solution,
    /// The solver.
    pub method: Method,
    /// As in [`Residuals`]. Empty unless asked for.
    pub distances: Vec<f32>,
    /// As in [`Residuals`]. Empty unless asked for.
    pub displacements: Vec<f32>,
}

impl Answer {
    fn new(
        solution: Solution,
        method: Method,
        clouds: [Cloud; 2],
        side: Option<Side>,
        fill: impl FnOnce(Side, Residuals) -> Result<(), Error>,
    ) -> Result<Self> {
        let rows = side.map_or(0, |side| clouds[side as usize].rows());
        let mut distances = vec![0.0; rows];
        let mut displacements = vec![0.0; rows * clouds[0].dims()];
        if let Some(side) = side {
            let residuals = Residuals {
                distances: &mut distances,
                displacements: &mut displacements,
            };
            fill(side, residuals)?;
        }
        Ok(Self {
            solution,
            method,
            distances,
            displacements,
        })
    }
}

/// The exact distance where that is quick, whatever the tolerance. Beyond that, a multiscale solve
/// to the tolerance, and the exact solver after all if that falls short and the clouds fit it.
pub fn auto(a: Cloud, b: Cloud, request: Request) -> Result<Answer> {
    request.stop.check()?;
    let pairs = a.count().saturating_mul(b.count());
    let fits = a.count() + b.count() <= exact::MAX_POINTS
        && pairs * a.dims() <= PASS_WORK
        && exact::fast_words(a.count(), b.count(), a.dims()) <= CACHE_WORDS;
    if !fits {
        return multiscale(a, b, request);
    }
    let mut stop = request.stop;
    stop.tolerance = stop.tolerance.min(exact::OPTIMUM.tolerance);
    let mut spent = 0;
    if pairs > QUICK_PAIRS {
        let rough = multiscale::solve([a, b], request, multiscale::QUICK_LEVELS)?;
        spent = rough.solution.iterations;
        // With fewer pivots left than points, the exact solver would do no better.
        stop.max_iterations -= spent;
        let is_met = rough.solution.converged || request.stop.is_met(rough.solution.bounds, 0.0);
        if is_met || (stop.max_iterations as usize) < a.count() + b.count() {
            return Ok(rough);
        }
    }
    let mut answer = exact(a, b, Request { stop, ..request })?;
    let solution = &mut answer.solution;
    solution.iterations += spent;
    solution.converged |= request.stop.is_converged(solution.bounds, 0.0);
    Ok(answer)
}

/// The core's exact solver, on one thread, for up to [`exact::MAX_POINTS`] points in all. It stops
/// at the request's tolerance, so give it [`exact::OPTIMUM`] for the exact value.
pub fn exact(a: Cloud, b: Cloud, request: Request) -> Result<Answer> {
    let mut memory = vec![0; words(a.count(), b.count(), a.dims())];
    let options = Options {
        share: request.share,
        ..Options::new(request.metric)
    };
    let mut solver = Solver::new(a, b, options, &mut memory)?;
    let solution = solver.run(request.stop)?;
    let fill = |side, residuals: Residuals| solver.residuals(side, residuals);
    Answer::new(solution, Method::Exact, [a, b], request.residuals, fill)
}

/// An interval that is proven for the whole clouds, in near-linear time, on rayon's threads. The
/// distance is its middle, or in up to four dimensions near its top if it stays wide. It reports
/// [`progress`](crate::progress), and can be cancelled between its passes.
pub fn multiscale(a: Cloud, b: Cloud, request: Request) -> Result<Answer> {
    multiscale::solve([a, b], request, multiscale::LEVELS)
}

/// Runs to the optimum in at most `budget` pivots, and gives the pivots made.
fn optimise(solver: &mut Solver, budget: u32) -> Result<u32, Error> {
    let stop = Stop {
        max_iterations: budget,
        ..exact::OPTIMUM
    };
    Ok(solver.run(stop)?.iterations)
}

fn words(a_points: usize, b_points: usize, dims: usize) -> usize {
    match exact::fast_words(a_points, b_points, dims) {
        fast @ ..=CACHE_WORDS => fast,
        _ => exact::words(a_points, b_points, dims),
    }
}
