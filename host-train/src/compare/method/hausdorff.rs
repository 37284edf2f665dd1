//! The exact Hausdorff distance, and each point's way to its nearest neighbour.

use super::{Answer, Options, Residuals, Solve, Task, with_memory};
use anyhow::Result;
use cloudgap_core::transport::Side;
use cloudgap_core::{Cloud, hausdorff};

pub struct Hausdorff;

impl Hausdorff {
    pub fn new(options: &Options) -> Result<Self> {
        (options.allow_only("--metric hausdorff", &["--percentile"])).map(|()| Self)
    }
}

impl Solve for Hausdorff {
    fn tolerance(&self) -> Option<f32> {
        Some(crate::solve::TOLERANCE)
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let options = hausdorff::Options {
            percentile: task.options.percentile.unwrap_or(100.0),
            threshold: task.threshold,
            ..hausdorff::Options::new()
        };
        let words = hausdorff::words(a.count(), b.count(), a.dims());
        let solution = with_memory(words, words, |memory| {
            hausdorff::solve(a, b, options, memory)
        })?;
        if let Some(residuals) = residuals {
            to_nearest([a, b], residuals)?;
        }
        Ok(Answer::solved("exact", solution))
    }
}

/// Fills `residuals` with the way from each point to the nearest one of the other cloud.
pub fn to_nearest([a, b]: [Cloud; 2], residuals: &mut Residuals) -> Result<()> {
    let (from, to) = match residuals.side {
        Side::A => (a, b),
        Side::B => (b, a),
    };
    let words = hausdorff::words(a.count(), b.count(), a.dims());
    with_memory(words, words, |memory| {
        hausdorff::residuals(from, to, residuals.buffers([a, b]), memory)
    })?;
    Ok(())
}
