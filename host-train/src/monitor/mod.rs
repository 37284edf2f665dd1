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
mod length;
mod options;
mod watch;

pub use calibrate::{Calibrated, calibrate};
pub use feed::narrow;
pub use options::Options;
pub use watch::{Reading, Watcher, position};

use crate::error::{Context, Result};
use crate::model::ModelFile;
use cloudgap_core::model;
use cloudgap_core::monitor::{Error, Method, Monitor};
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

/// The frames that firmware's buffers are sized for, unless it says: the window or the recipe's
/// limit. A monitor that has neither gets twice its reference.
pub fn usual_points(monitor: &Monitor) -> usize {
    let settings = monitor.settings();
    let limit = settings.window.or(settings.recipe.points);
    limit.map_or(2 * monitor.reference().rows(), |points| {
        points.get() as usize
    })
}
