//! The exact distance at the best rotation about the z axis.

use super::{Answer, Residuals, Solve, Task, with_memory};
use crate::error::{Result, ensure};
use cloudgap_core::align::{self, yaw};
use cloudgap_core::gallery;
use cloudgap_core::transport::exact;

/// Each angle is a solve, so larger clouds would take minutes.
const MAX_POINTS: usize = 4096;

pub struct Yaw;

impl Solve for Yaw {
    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        // The axis goes through the input's origin, and not the one that keeps the most digits.
        let [a, b] = task.placed.map(|placed| {
            let mut origin = placed.origin.clone();
            origin.iter_mut().take(2).for_each(|axis| *axis = 0.0);
            placed.points().widen(&placed.origin).narrow(&origin)
        });
        let (rounding, a, b) = (a.rounding + b.rounding, a.view()?, b.view()?);
        ensure!(
            a.count().max(b.count()) <= MAX_POINTS,
            Limit: "`yaw` takes clouds of up to {MAX_POINTS} points: add `points` 512"
        );
        let (stop, options) = (task.stop(exact::OPTIMUM.tolerance), task.options);
        let solve = align::Solve {
            share: (options.share.or(options.percentile.map(|all| all / 100.0))).unwrap_or(1.0),
            tolerance: stop.tolerance,
            max_iterations: stop.max_iterations,
        };
        let words = yaw::words(a.count(), b.count(), a.dims());
        let fast = words + exact::fast_words(a.count(), b.count(), a.dims());
        let found = with_memory([words, fast], |memory| {
            yaw::align(a, b, task.metric, yaw::TURNS, &solve, memory).map_err(gallery::Error::from)
        })?;
        let answer = Answer {
            yaw: Some(found.yaw),
            ..Answer::solved("exact", found.solution)
        };
        Ok(answer.widened(rounding))
    }
}
