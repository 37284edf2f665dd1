//! Figures, as SVG that needs no script, font or other file.
//!
//! Each figure has a file, and is built from a canvas and axes that they all share.

mod axes;
mod canvas;
mod changes;
mod curves;
mod heat_map;
mod log_log;
mod projection;
mod sheet;
mod timeline;
mod view;

pub use changes::changes;
pub use curves::{Curve, Panel, curves};
pub use heat_map::heat_map;
pub use log_log::{Line, log_log};
pub use projection::projection;
pub use sheet::sheet;
pub use timeline::Timeline;

use crate::error::Result;
use crate::save::{self, own};
use std::path::Path;

/// A finished figure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure {
    /// The SVG document. It can also stand inside HTML.
    pub svg: String,
}

impl Figure {
    /// Refuses a file that holds anything but an earlier figure.
    pub fn check_destination(path: &Path) -> Result<()> {
        save::check_kind(path, "a figure", own::is_figure)
    }

    /// Writes the file, all at once or not at all. It replaces only an earlier figure.
    pub fn save(&self, path: &Path) -> Result<()> {
        Self::check_destination(path)?;
        save::replace(path, |file| Ok(file.write_all(self.svg.as_bytes())?))
    }
}
