//! The core's solvers, and `auto`, which also takes clouds that are too large for them.

use super::{Answer, Residuals, Solve, Task, with_memory};
use crate::error::{Result, ensure};
use crate::solve::{self, Request, limits};
use cloudgap_core::method::{Distance, Method};
use cloudgap_core::transport::exact::MAX_POINTS;

impl Solve for Method {
    fn tolerance(&self) -> Option<f32> {
        Some(match self {
            Self::Sinkhorn(options) => options.stop().tolerance,
            _ => solve::TOLERANCE,
        })
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let pair = task.views()?;
        let [a, b] = pair.map(|cloud| cloud.count());
        let stop = task.stop(self.stop().tolerance);
        match self {
            Self::Exact(_) => ensure!(
                a + b <= MAX_POINTS,
                Limit: "the clouds have {} points together, and `method` exact takes {MAX_POINTS}: \
                 use `method` auto, or reduce them with `points`",
                a + b
            ),
            Self::Sinkhorn(_) => limits::check_sweeps(a.saturating_mul(b), stop)?,
            _ => {}
        }
        let residuals = residuals.map(|residuals| residuals.buffers(pair));
        let solution = with_memory(self.words(a, b, pair[0].dims()), |memory| {
            Distance::solve(self, pair, stop, residuals, memory)
        })?;
        Ok(Answer::solved(name(self), solution))
    }
}

/// What results call a solver.
pub fn name(method: &Method) -> &'static str {
    match method {
        Method::Sinkhorn(_) => "sinkhorn",
        _ => "exact",
    }
}

/// The network simplex method, on the points or on clusters of them.
pub struct Auto;

impl Solve for Auto {
    fn tolerance(&self) -> Option<f32> {
        Some(solve::TOLERANCE)
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let request = Request {
            share: task.options.share.unwrap_or(1.0),
            stop: task.stop(solve::TOLERANCE),
            residuals: residuals.as_ref().map(|residuals| residuals.side),
            ..Request::new(task.metric)
        };
        let found = solve::auto(a, b, request)?;
        if let Some(residuals) = residuals {
            (residuals.distances, residuals.displacements) = (found.distances, found.displacements);
        }
        let method = match found.method {
            solve::Method::Exact => "exact",
            solve::Method::Multiscale => "multiscale",
        };
        Ok(Answer::solved(method, found.solution))
    }
}
