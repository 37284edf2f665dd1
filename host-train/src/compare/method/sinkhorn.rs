//! `sinkhorn` and `divergence`.

use super::{Answer, Options, Residuals, Solve, Task, with_memory};
use crate::solve::limits;
use anyhow::Result;
use cloudgap_core::transport::Stop;
use cloudgap_core::transport::sinkhorn::{self, Gradients, Solver};
use cloudgap_core::{Bounds, Cloud};

/// The interval's width over its upper end.
pub const TOLERANCE: f32 = 0.01;

/// The mass by which the divergence's plans may miss their marginals.
const MARGINAL_TOLERANCE: f32 = 1e-3;

pub struct Sinkhorn;

impl Sinkhorn {
    pub fn new(options: &Options) -> Result<Self> {
        let taken = &["--tolerance", "--max-iterations", "--epsilon", "--share"];
        (options.allow_only("--method sinkhorn", taken)).map(|()| Self)
    }
}

impl Solve for Sinkhorn {
    fn tolerance(&self) -> Option<f32> {
        Some(TOLERANCE)
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let (n, m, dims) = (a.count(), b.count(), a.dims());
        let options = settings(task, n.saturating_mul(m))?;
        let (least, fast) = (sinkhorn::words, sinkhorn::fast_words);
        with_memory(least(n, m, dims), fast(n, m, dims), |memory| {
            let mut solver = Solver::new(a, b, options, memory)?;
            let solution = solver.run(task.stop(TOLERANCE))?;
            if let Some(residuals) = residuals {
                solver.residuals(residuals.side, residuals.buffers([a, b]))?;
            }
            Ok(Answer::solved("sinkhorn", solution))
        })
    }
}

pub struct Divergence;

impl Divergence {
    pub fn new(options: &Options) -> Result<Self> {
        let taken = &["--tolerance", "--max-iterations", "--epsilon"];
        (options.allow_only("--method divergence", taken)).map(|()| Self)
    }
}

impl Solve for Divergence {
    fn has_residuals(&self) -> bool {
        false
    }

    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let (n, m, dims) = (a.count(), b.count(), a.dims());
        // Each cloud is also solved against itself.
        let options = settings(task, n.max(m).saturating_pow(2))?;
        let stop = Stop {
            threshold: None,
            ..task.stop(MARGINAL_TOLERANCE)
        };
        let (least, fast) = (sinkhorn::divergence_words, sinkhorn::fast_divergence_words);
        let found = with_memory(least(n, m, dims), fast(n, m, dims), |memory| {
            sinkhorn::divergence(a, b, options, stop, Gradients::default(), memory)
        })?;
        Ok(Answer {
            method: "divergence",
            distance: found.distance,
            bounds: free_bounds(task, a, b),
            converged: found.converged,
            iterations: Some(found.iterations),
            epsilon: Some(found.epsilon),
            latent: None,
            yaw: None,
            likely: None,
        })
    }
}

fn settings(task: &Task, pairs: usize) -> Result<sinkhorn::Options> {
    limits::check_sweeps(pairs, task.options.max_iterations.is_some())?;
    Ok(sinkhorn::Options {
        epsilon: task.options.epsilon,
        share: task.options.share.unwrap_or(1.0),
        ..sinkhorn::Options::new(task.metric)
    })
}

fn free_bounds(task: &Task, a: Cloud, b: Cloud) -> Bounds {
    let [mut a_mean, mut b_mean] = [a, b].map(|cloud| vec![0.0; cloud.dims()]);
    Bounds::from_moments(task.metric, a.moments(&mut a_mean), b.moments(&mut b_mean))
}
