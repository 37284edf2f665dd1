//! One way to call every solver, and the only place that chooses between them.
//!
//! Each solver's `Options` describe a measurement, and implement [`Distance`]. Code that names one
//! of them links that solver alone. A [`Method`] holds any of them.
//!
//! ```
//! use cloudgap_core::method::{Distance, Method};
//! use cloudgap_core::{Cloud, Metric, Workspace};
//!
//! let pair = [Cloud::new(&[[0.0], [0.0]])?, Cloud::new(&[[1.0], [7.0]])?];
//! let mut memory = Workspace::<1024>::new();
//! for (metric, expected) in [(Metric::W1, 4.0), (Metric::W2, 5.0), (Metric::Hausdorff, 7.0)] {
//!     let method = Method::of(metric, 1.0);
//!     assert_eq!(method.solve(pair, method.stop(), None, &mut memory)?.distance, expected);
//! }
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```

use crate::memory::Word;
use crate::transport::{Error, Residuals, Side, Solution, Stop, exact, sinkhorn};
use crate::{Cloud, Metric, hausdorff};

/// A measurement between two clouds that a solver can prove.
pub trait Distance: Sized {
    /// For `metric`, over the nearest `share` of each cloud's mass. For the Hausdorff distance,
    /// that is the percentile over 100.
    fn of(metric: Metric, share: f32) -> Self;

    /// When it stops by default.
    fn stop(&self) -> Stop {
        exact::OPTIMUM
    }

    /// The least memory for clouds of up to `a` and `b` points, and that with which it is fastest.
    fn words(&self, a: usize, b: usize, dims: usize) -> [usize; 2];

    /// Finds the distance, and fills in one side's `residuals` if they are asked for.
    fn solve(
        &self,
        pair: [Cloud; 2],
        stop: Stop,
        residuals: Option<(Side, Residuals)>,
        memory: &mut [Word],
    ) -> Result<Solution, Error>;
}

/// Implements [`Distance`] for a transport solver's options.
macro_rules! transport_distance {
    ($solver:ident, $stop:expr) => {
        impl Distance for $solver::Options {
            #[inline]
            fn of(metric: Metric, share: f32) -> Self {
                Self {
                    share,
                    ..Self::new(metric)
                }
            }

            fn stop(&self) -> Stop {
                $stop
            }

            fn words(&self, a: usize, b: usize, dims: usize) -> [usize; 2] {
                [$solver::words(a, b, dims), $solver::fast_words(a, b, dims)]
            }

            // Inlined, so that a caller that wants no residuals does not link their code.
            #[inline(always)]
            fn solve(
                &self,
                [a, b]: [Cloud; 2],
                stop: Stop,
                residuals: Option<(Side, Residuals)>,
                memory: &mut [Word],
            ) -> Result<Solution, Error> {
                let mut solver = $solver::Solver::new(a, b, *self, memory)?;
                let solution = solver.run(stop)?;
                if let Some((side, residuals)) = residuals {
                    solver.residuals(side, residuals)?;
                }
                Ok(solution)
            }
        }
    };
}

transport_distance!(exact, exact::OPTIMUM);
transport_distance!(sinkhorn, sinkhorn::DEFAULT_STOP);

impl Distance for hausdorff::Options {
    #[inline]
    fn of(_: Metric, share: f32) -> Self {
        Self {
            percentile: 100.0 * share,
            ..Self::new()
        }
    }

    fn words(&self, a: usize, b: usize, dims: usize) -> [usize; 2] {
        [hausdorff::words(a, b, dims); 2]
    }

    #[inline(always)]
    fn solve(
        &self,
        [a, b]: [Cloud; 2],
        Stop { threshold, .. }: Stop,
        residuals: Option<(Side, Residuals)>,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        let solution = hausdorff::solve(a, b, Self { threshold, ..*self }, memory)?;
        if let Some((side, residuals)) = residuals {
            let [from, to] = if side == Side::A { [a, b] } else { [b, a] };
            hausdorff::residuals(from, to, residuals, memory)?;
        }
        Ok(solution)
    }
}

/// Any solver, with its options. [`Distance::of`] gives the exact one for a metric.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Method {
    /// The network simplex method.
    Exact(exact::Options),
    /// Sinkhorn's iteration.
    Sinkhorn(sinkhorn::Options),
    /// The search for the Hausdorff distance.
    Hausdorff(hausdorff::Options),
}

/// Evaluates `$body` with `$options` as whichever solver's options `$method` holds.
macro_rules! dispatch {
    ($method:expr, |$options:ident| $body:expr) => {
        match $method {
            Method::Exact($options) => $body,
            Method::Sinkhorn($options) => $body,
            Method::Hausdorff($options) => $body,
        }
    };
}

// Inlined, so that a caller that builds only some variants links only those.
impl Distance for Method {
    #[inline(always)]
    fn of(metric: Metric, share: f32) -> Self {
        match metric {
            Metric::W1 | Metric::W2 => Self::Exact(Distance::of(metric, share)),
            Metric::Hausdorff => Self::Hausdorff(Distance::of(metric, share)),
        }
    }

    #[inline(always)]
    fn stop(&self) -> Stop {
        dispatch!(self, |options| options.stop())
    }

    #[inline(always)]
    fn words(&self, a: usize, b: usize, dims: usize) -> [usize; 2] {
        dispatch!(self, |options| options.words(a, b, dims))
    }

    #[inline(always)]
    fn solve(
        &self,
        pair: [Cloud; 2],
        stop: Stop,
        residuals: Option<(Side, Residuals)>,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        dispatch!(self, |options| options.solve(pair, stop, residuals, memory))
    }
}
