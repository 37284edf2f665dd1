//! `exact` and `auto`: the network simplex, on the points or on clusters of them.

use super::{Answer, Options, Residuals, Solve, Task};
use crate::solve::{self, Request};
use anyhow::{Result, ensure};
use cloudgap_core::transport::exact::{MAX_POINTS, OPTIMUM};

const TAKEN: &[&str] = &["--tolerance", "--max-iterations", "--share"];

pub struct Exact;

impl Exact {
    pub fn new(options: &Options) -> Result<Self> {
        options.allow_only("--method exact", TAKEN).map(|()| Self)
    }
}

impl Solve for Exact {
    fn tolerance(&self) -> Option<f32> {
        Some(solve::TOLERANCE)
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let points = a.count() + b.count();
        ensure!(
            points <= MAX_POINTS,
            "the clouds have {points} points together, and --method exact takes {MAX_POINTS}: \
             use --method auto, or reduce them with --points"
        );
        let request = request(task, OPTIMUM.tolerance, residuals.as_deref());
        Ok(unpack(solve::exact(a, b, request)?, residuals))
    }
}

pub struct Auto;

impl Auto {
    pub fn new(options: &Options) -> Result<Self> {
        options.allow_only("--method auto", TAKEN).map(|()| Self)
    }
}

impl Solve for Auto {
    fn tolerance(&self) -> Option<f32> {
        Some(solve::TOLERANCE)
    }

    fn solve(&self, task: &Task, residuals: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let request = request(task, solve::TOLERANCE, residuals.as_deref());
        Ok(unpack(solve::auto(a, b, request)?, residuals))
    }
}

fn request(task: &Task, tolerance: f32, residuals: Option<&Residuals>) -> Request {
    Request {
        metric: task.metric,
        share: task.options.share.unwrap_or(1.0),
        stop: task.stop(tolerance),
        residuals: residuals.map(|residuals| residuals.side),
    }
}

fn unpack(found: solve::Answer, residuals: Option<&mut Residuals>) -> Answer {
    if let Some(residuals) = residuals {
        (residuals.distances, residuals.displacements) = (found.distances, found.displacements);
    }
    let method = match found.method {
        solve::Method::Exact => "exact",
        solve::Method::Multiscale => "multiscale",
    };
    Answer::solved(method, found.solution)
}
