//! The methods. Each has a file, and an arm in [`choose`].

#[cfg(feature = "device")]
mod device;
mod divergence;
mod gpw;
mod productnet;
mod solver;
mod yaw;

#[cfg(feature = "device")]
pub use device::{Remote, kind_name};

use super::prepared::Placed;
use super::{Choice, Explanation, Likely, Options, Step};
use crate::error::Result;
use crate::solve::limits;
use cloudgap_core::memory::Word;
use cloudgap_core::productnet::Estimate;
use cloudgap_core::transport::{self, Side, Solution, Stop};
use cloudgap_core::{Bounds, Cloud, Metric};
use std::cell::Cell;

/// A method that is ready to run.
pub trait Solve: Send + Sync {
    /// Finds the distance, and fills in the `residuals` if they are asked for and it can.
    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer>;

    /// The same, with what a projection shows of the pair, if the method makes one.
    fn explain(&self, task: &Task) -> Result<(Answer, Option<Explanation>)> {
        Ok((self.solve(task, None)?, None))
    }

    /// If it narrows an interval around the distance, the tolerance that a result must meet by default.
    fn tolerance(&self) -> Option<f32> {
        None
    }

    /// The step by which it transforms the clouds, if it takes one.
    fn step(&self) -> Option<Step> {
        None
    }

    /// How far its bounds must widen to hold for the clouds before they were converted to `f32`.
    fn rounding(&self, placed: [&Placed; 2]) -> f64 {
        super::prepared::rounding(placed)
    }

    /// Whether it works from a sketch of each cloud, and says how likely its estimate is.
    fn is_learned(&self) -> bool {
        false
    }

    /// Stores the cloud's sketch in `placed`. Returns whether its points are then no longer needed.
    fn sketch(&self, _placed: &Placed) -> bool {
        false
    }
}

/// The method that `options` ask for, and the metric that it measures.
pub fn choose(options: &Options) -> Result<(Box<dyn Solve + '_>, Metric)> {
    let mut metric = options.metric.unwrap_or(Metric::W1);
    let solver: Box<dyn Solve> = match options.choice()? {
        _ if options.yaw => Box::new(yaw::Yaw),
        Choice::Auto => Box::new(solver::Auto),
        Choice::Exact | Choice::Sinkhorn | Choice::Nearest => Box::new(options.solver()),
        Choice::Divergence => Box::new(divergence::Divergence(options.sinkhorn())),
        Choice::TrainedMap | Choice::FittedMap => {
            Box::new(gpw::Projection::new(options, &mut metric)?)
        }
        Choice::ProductNet => Box::new(productnet::Net::new(options, &mut metric)?),
    };
    Ok((solver, metric))
}

/// One pair for a method to solve.
pub struct Task<'a> {
    pub placed: [&'a Placed; 2],
    pub metric: Metric,
    pub options: &'a Options,
    /// The method may stop once its bounds are on one side of this.
    pub threshold: Option<f32>,
    /// In place of the method's own.
    pub tolerance: Option<f32>,
}

impl Task<'_> {
    pub fn views(&self) -> Result<[Cloud<'_>; 2]> {
        Ok([self.placed[0].view()?, self.placed[1].view()?])
    }

    /// When to stop, where `tolerance` is the method's own default.
    fn stop(&self, tolerance: f32) -> Stop {
        Stop {
            tolerance: self.tolerance.unwrap_or(tolerance),
            max_iterations: self.options.max_iterations.unwrap_or(u32::MAX),
            threshold: self.threshold,
        }
    }
}

/// Where the cloud on one side differs, as in [`transport::Residuals`]. Empty until it is filled in.
pub struct Residuals {
    pub side: Side,
    pub distances: Vec<f32>,
    pub displacements: Vec<f32>,
}

impl Residuals {
    pub fn new(side: Side) -> Self {
        Self {
            side,
            distances: Vec::new(),
            displacements: Vec::new(),
        }
    }

    fn buffers(&mut self, clouds: [Cloud; 2]) -> (Side, transport::Residuals<'_>) {
        let cloud = clouds[self.side as usize];
        self.distances.resize(cloud.rows(), 0.0);
        self.displacements.resize(cloud.rows() * cloud.dims(), 0.0);
        let buffers = transport::Residuals {
            distances: &mut self.distances,
            displacements: &mut self.displacements,
        };
        (self.side, buffers)
    }
}

/// What a method finds.
#[derive(Clone, Copy)]
pub struct Answer {
    pub method: &'static str,
    pub distance: f32,
    pub bounds: Bounds,
    pub converged: bool,
    pub iterations: Option<u32>,
    pub epsilon: Option<f32>,
    pub latent: Option<usize>,
    pub yaw: Option<f32>,
    pub likely: Option<Likely>,
}

impl Answer {
    fn solved(method: &'static str, solution: Solution) -> Self {
        Self {
            method,
            distance: solution.distance,
            bounds: solution.bounds,
            converged: solution.converged,
            iterations: Some(solution.iterations),
            epsilon: None,
            latent: None,
            yaw: None,
            likely: None,
        }
    }

    fn estimated(estimate: Estimate) -> Self {
        let solution = Solution {
            distance: estimate.value,
            bounds: estimate.bounds,
            converged: true,
            iterations: 0,
        };
        Self {
            iterations: None,
            likely: Some(Likely {
                low: estimate.likely_low,
                high: estimate.likely_high,
                unfamiliar: estimate.unfamiliar,
            }),
            ..Self::solved("productnet", solution)
        }
    }

    /// With bounds that hold if the clouds' points have moved by `rounding` in all.
    pub fn widened(mut self, rounding: f64) -> Self {
        self.bounds = self.bounds.widened(rounding as f32);
        self
    }

    /// With a lower bound that is at least `lower`, and estimates that keep to it.
    pub fn at_least(mut self, lower: f32) -> Self {
        self.bounds.lower = self.bounds.lower.max(lower);
        // A divergence is another quantity, which the bounds do not hold.
        if self.epsilon.is_none() {
            self.distance = self.distance.max(lower);
        }
        if let Some(likely) = &mut self.likely {
            (likely.low, likely.high) = (likely.low.max(lower), likely.high.max(lower));
        }
        self
    }

    /// For two identical clouds, whose distance is 0 whatever the rounding.
    pub fn for_same(mut self) -> Self {
        (self.bounds.lower, self.distance, self.bounds.upper) = (0.0, 0.0, 0.0);
        self.converged = true;
        if let Some(likely) = &mut self.likely {
            (likely.low, likely.high) = (0.0, 0.0);
        }
        self
    }

    /// Whether the true distance is above `threshold`, if the bounds decide it.
    pub fn exceeds(&self, threshold: f64) -> Option<bool> {
        if f64::from(self.bounds.lower) > threshold {
            Some(true)
        } else {
            (f64::from(self.bounds.upper) <= threshold).then_some(false)
        }
    }
}

/// Lends this thread's working memory: at least `least` words, and `fast` if that is not too many.
fn with_memory<T>([least, fast]: [usize; 2], work: impl FnOnce(&mut [Word]) -> T) -> T {
    thread_local!(static MEMORY: Cell<Vec<Word>> = const { Cell::new(Vec::new()) });
    let words = limits::words(least, fast);
    let mut memory = MEMORY.take();
    if memory.len() < words {
        memory = vec![0; words];
    }
    let result = work(&mut memory[..words]);
    MEMORY.set(memory);
    result
}
