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
use crate::save::{self, Contents};
use std::path::Path;

/// A finished figure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figure {
    /// The SVG document. It can also stand inside HTML.
    pub svg: String,
}

impl Figure {
    /// Writes the file, all at once or not at all. It replaces only an earlier figure.
    pub fn save(&self, path: &Path) -> Result<()> {
        Contents::Figure.check_destination(path)?;
        save::replace(path, |file| Ok(file.write_all(self.svg.as_bytes())?))
    }
}
