//! Monitors on the host. The core learns every threshold and makes every decision.
//!
//! ```
//! use cloudgap::Cloud;
//! use cloudgap::monitor::{Options, Watcher, calibrate};
//!
//! let line = |end: f64| Cloud::new(1, vec![0.0, end], None);
//! let normal = (0..50).map(|frame| line(1.0 + 0.01 * f64::from(frame).sin()));
//! let file = calibrate(normal, &Options::default())?.file;
//! let mut watcher = Watcher::new(file.monitor()?)?;
//! let readings = watcher.watch(&[line(1.5)?, line(1.5)?, line(1.5)?]);
//! assert!(readings[2].as_ref().is_ok_and(|last| last.verdict.alarm.is_some()));
//! # Ok::<(), cloudgap::Error>(())
//! ```

mod calibrate;
mod feed;
mod flicker;
mod frames;
mod length;
mod note;
mod options;
#[cfg(feature = "device")]
mod replay;
mod watch;

pub use calibrate::{Calibrated, calibrate};
pub use frames::{Frame, Frames};
pub use note::Note;
pub use options::Options;
#[cfg(feature = "device")]
pub use replay::Replay;
pub use watch::{Reading, Watcher, position};

use crate::compare::Step;
use crate::error::{Context, Result};
use crate::model::ModelFile;
use cloudgap_core::monitor::{Error, Method, Monitor, Settings};
use cloudgap_core::{Metric, model};
use std::path::Path;

/// The most values in a sliding window, or in a reference: 128 MiB.
pub const MAX_VALUES: usize = 1 << 25;

/// Reads and checks a monitor's file.
pub fn load(path: &Path) -> Result<ModelFile> {
    let read = || -> Result<ModelFile> {
        let file = ModelFile::read(path).map_err(|error| match error.cause() {
            Some(model::Error::NotAModel) => Error::NotAMonitor.into(),
            Some(model::Error::Truncated { .. } | model::Error::Corrupt) => Error::Corrupt.into(),
            _ if path.metadata().is_ok_and(|file| file.len() == 0) => Error::NotAMonitor.into(),
            _ => error,
        })?;
        file.monitor()?;
        Ok(file)
    };
    read().with_context(|| format!("cannot use {} as a monitor", path.display()))
}

/// A method's name, as `method` takes it.
pub fn method_name(method: Method) -> &'static str {
    match method {
        Method::Exact => "exact",
        Method::Sinkhorn => "sinkhorn",
        Method::ProductNet => "productnet",
        Method::Gpw => "gpw",
    }
}

/// The frame size that firmware's buffers have by default: the sliding window, or the preprocessing's
/// limit on points. A monitor that has neither gets twice its reference.
pub fn usual_points(monitor: &Monitor) -> usize {
    let settings = monitor.settings();
    let limit = settings.window.or(settings.recipe.points);
    let twice = 2 * monitor.reference().rows();
    limit.map_or(twice, |points| points.get() as usize)
}

/// The names of the preprocessing steps and the trimming that a monitor's distances come after.
pub fn steps(settings: &Settings) -> Vec<String> {
    let part = match settings.metric {
        Metric::Hausdorff => Step::Percentile((1e4 * settings.share).round() / 100.0),
        _ => Step::Share(settings.share),
    };
    let mut steps = crate::prepare::step_names(&settings.recipe);
    steps.extend((settings.share < 1.0).then(|| part.to_string()));
    steps
}

/// The [`steps`] of a frame that has too few points to be reduced.
pub fn steps_within_limit(settings: &Settings) -> Vec<String> {
    let mut unlimited = *settings;
    unlimited.recipe.points = None;
    steps(&unlimited)
}
