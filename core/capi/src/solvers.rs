//! The exact solver, Sinkhorn's iteration and the Hausdorff distance.

use crate::cloud::CloudgapCloud;
use crate::raw::{Outcome, answer, optional, or, slice_mut};
use crate::status::CloudgapStatus;
use cloudgap_core::method::Distance;
use cloudgap_core::transport::{Residuals, Side, Solution, Stop, exact, sinkhorn};
use cloudgap_core::{Metric, hausdorff};
use core::mem::MaybeUninit;

/// With a threshold to decide, a solver goes on to this tolerance by default.
const THRESHOLD_TOLERANCE: f32 = 1e-3;

/// A distance between clouds.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum CloudgapMetric {
    /// The mean distance that mass travels: the earth mover's distance.
    W1 = 0,
    /// The root mean square distance that mass travels.
    W2 = 1,
    /// The farthest that a point of either cloud is from the other.
    Hausdorff = 2,
}

/// How to solve. A field that is 0 takes its default, and so do all if the pointer is NULL.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CloudgapOptions {
    /// A CloudgapMetric: W1 by default. The Hausdorff distance and GPW do not read it.
    pub metric: u32,
    /// The share of the mass to move, up to 1, for exact and Sinkhorn. For the Hausdorff distance it
    /// is the percentile, over 100.
    pub share: f32,
    /// The interval's width over its upper end: 0.01 for Sinkhorn, or 0.001 with a threshold, and
    /// otherwise the optimum. For the divergence it is the mass that a plan may misplace: 0.001.
    pub tolerance: f32,
    /// The most pivots or sweeps. The bounds hold wherever it stops.
    pub max_iterations: u32,
    /// Stop as soon as the bounds put the distance on one side of this. The divergence and GPW do
    /// not stop early.
    pub threshold: f32,
    /// Sinkhorn's regularisation: a distance for W1, its square for W2. It follows the data.
    pub epsilon: f32,
}

/// A distance, in the points' unit.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CloudgapSolution {
    /// The best estimate.
    pub distance: f32,
    /// The true distance is proven to be at least this.
    pub lower: f32,
    /// The true distance is proven to be at most this.
    pub upper: f32,
    /// Whether it met its tolerance. If not, as when a threshold stopped it, read the bounds alone.
    pub converged: bool,
    /// Pivots or sweeps.
    pub iterations: u32,
}

/// The debiased Sinkhorn divergence. It is smooth and tends to the distance, but does not bound it.
#[repr(C)]
pub struct CloudgapDivergence {
    /// In the points' unit.
    pub distance: f32,
    /// In the unit of the cost: a distance for W1, its square for W2.
    pub value: f32,
    /// The epsilon that was used.
    pub epsilon: f32,
    pub converged: bool,
    pub iterations: u32,
}

impl From<Solution> for CloudgapSolution {
    fn from(solution: Solution) -> Self {
        Self {
            distance: solution.distance,
            lower: solution.bounds.lower,
            upper: solution.bounds.upper,
            converged: solution.converged,
            iterations: solution.iterations,
        }
    }
}

impl From<Metric> for CloudgapMetric {
    fn from(metric: Metric) -> Self {
        // In the order of `Metric::ALL`, whose length the type checks.
        const CODES: [CloudgapMetric; Metric::ALL.len()] = [
            CloudgapMetric::W1,
            CloudgapMetric::W2,
            CloudgapMetric::Hausdorff,
        ];
        CODES.get(metric as usize).copied().unwrap_or(Self::W1)
    }
}

pub(crate) fn metric(code: u32) -> Outcome<Metric> {
    (Metric::ALL.get(code as usize).copied()).ok_or(CloudgapStatus::Metric)
}

impl CloudgapOptions {
    pub(crate) fn stop(&self, tolerance: f32) -> Stop {
        match self.threshold {
            0.0 => self.stop_at(tolerance),
            threshold => Stop {
                threshold: Some(threshold),
                ..self.stop_at(tolerance.min(THRESHOLD_TOLERANCE))
            },
        }
    }

    /// For a method whose solve does not bound the distance, and so cannot decide a threshold.
    pub(crate) fn stop_at(&self, tolerance: f32) -> Stop {
        Stop {
            tolerance: or(self.tolerance, tolerance),
            max_iterations: or(self.max_iterations, u32::MAX),
            threshold: None,
        }
    }

    /// For a method that always moves all the mass: refuses any other share.
    pub(crate) fn whole(options: Option<&Self>) -> Outcome<Self> {
        let options = options.copied().unwrap_or_default();
        let whole = Some(options).filter(|options| options.share() == 1.0);
        whole.ok_or(CloudgapStatus::Setting)
    }

    fn share(&self) -> f32 {
        or(self.share, 1.0)
    }

    fn sinkhorn(&self) -> Outcome<sinkhorn::Options> {
        Ok(sinkhorn::Options {
            epsilon: Some(self.epsilon).filter(|&epsilon| epsilon != 0.0),
            share: self.share(),
            ..sinkhorn::Options::new(metric(self.metric)?)
        })
    }
}

/// Solves with the options that `solver` gives. Writes a distance for each row of `a` at
/// `residuals`, unless that is NULL.
#[inline(always)]
unsafe fn solve<D: Distance>(
    [a, b]: [Option<&CloudgapCloud>; 2],
    options: Option<&CloudgapOptions>,
    solver: impl FnOnce(&CloudgapOptions) -> Outcome<D>,
    (memory, words): (*mut u64, usize),
    residuals: *mut f32,
) -> Outcome<CloudgapSolution> {
    let (a, b) = (CloudgapCloud::view(a)?, CloudgapCloud::view(b)?);
    let options = options.copied().unwrap_or_default();
    let solver = solver(&options)?;
    let buffers = Residuals {
        distances: optional(residuals, a.rows())?,
        displacements: &mut [],
    };
    let wanted = (!residuals.is_null()).then_some((Side::A, buffers));
    let stop = options.stop(solver.stop().tolerance);
    let solution = solver.solve([a, b], stop, wanted, slice_mut(memory, words)?)?;
    Ok(solution.into())
}

/// The least memory for `cloudgap_exact`, for clouds of up to `a` and `b` points.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_exact_words(a: usize, b: usize, dims: usize) -> usize {
    exact::words(a, b, dims)
}

/// The memory with which `cloudgap_exact` is fastest.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_exact_fast_words(a: usize, b: usize, dims: usize) -> usize {
    exact::fast_words(a, b, dims)
}

/// The exact W1 or W2, for up to 32,000 points in all. Unless it is NULL, `residuals` gets how far
/// each point of `a` travels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_exact(
    a: Option<&CloudgapCloud>,
    b: Option<&CloudgapCloud>,
    options: Option<&CloudgapOptions>,
    memory: *mut u64,
    words: usize,
    solution: Option<&mut MaybeUninit<CloudgapSolution>>,
    residuals: *mut f32,
) -> CloudgapStatus {
    let exact = |own: &CloudgapOptions| Ok(exact::Options::of(metric(own.metric)?, own.share()));
    answer(solution, || {
        solve([a, b], options, exact, (memory, words), residuals)
    })
}

/// The least memory for `cloudgap_sinkhorn`. Any more is used to cache its kernel.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_sinkhorn_words(a: usize, b: usize, dims: usize) -> usize {
    sinkhorn::words(a, b, dims)
}

/// The memory with which `cloudgap_sinkhorn` is fastest.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_sinkhorn_fast_words(a: usize, b: usize, dims: usize) -> usize {
    sinkhorn::fast_words(a, b, dims)
}

/// A proven interval around W1 or W2, which narrows as it runs. Unless it is NULL, `residuals` gets
/// how far each point of `a` travels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_sinkhorn(
    a: Option<&CloudgapCloud>,
    b: Option<&CloudgapCloud>,
    options: Option<&CloudgapOptions>,
    memory: *mut u64,
    words: usize,
    solution: Option<&mut MaybeUninit<CloudgapSolution>>,
    residuals: *mut f32,
) -> CloudgapStatus {
    let sinkhorn = CloudgapOptions::sinkhorn;
    answer(solution, || {
        solve([a, b], options, sinkhorn, (memory, words), residuals)
    })
}

/// The least memory for `cloudgap_divergence`. Any more is used to cache its kernel.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_divergence_words(a: usize, b: usize, dims: usize) -> usize {
    sinkhorn::divergence_words(a, b, dims)
}

/// The Sinkhorn divergence. Unless it is NULL, `gradient` gets that of its `value` with respect to
/// each coordinate of `a`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_divergence(
    a: Option<&CloudgapCloud>,
    b: Option<&CloudgapCloud>,
    options: Option<&CloudgapOptions>,
    memory: *mut u64,
    words: usize,
    divergence: Option<&mut MaybeUninit<CloudgapDivergence>>,
    gradient: *mut f32,
) -> CloudgapStatus {
    answer(divergence, || {
        let (a, b) = (CloudgapCloud::view(a)?, CloudgapCloud::view(b)?);
        let options = CloudgapOptions::whole(options)?;
        let gradients = sinkhorn::Gradients {
            a: optional(gradient, a.rows() * a.dims())?,
            b: &mut [],
        };
        let stop = options.stop_at(sinkhorn::DIVERGENCE_STOP.tolerance);
        let memory = slice_mut(memory, words)?;
        let found = sinkhorn::divergence(a, b, options.sinkhorn()?, stop, gradients, memory)?;
        Ok(CloudgapDivergence {
            distance: found.distance,
            value: found.value,
            epsilon: found.epsilon,
            converged: found.converged,
            iterations: found.iterations,
        })
    })
}

/// The memory for `cloudgap_hausdorff`.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_hausdorff_words(a: usize, b: usize, dims: usize) -> usize {
    hausdorff::words(a, b, dims)
}

/// The Hausdorff distance. Unless it is NULL, `residuals` gets each point of `a`'s distance from
/// the nearest of `b`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_hausdorff(
    a: Option<&CloudgapCloud>,
    b: Option<&CloudgapCloud>,
    options: Option<&CloudgapOptions>,
    memory: *mut u64,
    words: usize,
    solution: Option<&mut MaybeUninit<CloudgapSolution>>,
    residuals: *mut f32,
) -> CloudgapStatus {
    let solver = |own: &CloudgapOptions| Ok(hausdorff::Options::of(Metric::Hausdorff, own.share()));
    answer(solution, || {
        solve([a, b], options, solver, (memory, words), residuals)
    })
}
