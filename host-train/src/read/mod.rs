//! Reads clouds from the files that sensors, ROS, PCL, CloudCompare and spreadsheets write.
//!
//! A cloud is a file, `-` for standard input, or `FILE#N` for cloud N (from 0) of a file that
//! holds many. A set is any mix of those, folders, and runs such as `FILE#10..20`.
//!
//! ```
//! use cloudgap::read::{self, Options};
//!
//! let folder = tempfile::tempdir()?;
//! let log = folder.path().join("log.csv");
//! std::fs::write(&log, "frame;x;y\n0;0,5;1\n0;1,5;1\n1;4;2\n")?;
//!
//! let first = read::cloud(&folder.path().join("log.csv#0"), &Options::default())?;
//! assert_eq!(first.centroid(), Some(vec![1.0, 1.0]));
//!
//! for entry in read::set(&[log], &Options::default())? {
//!     let entry = entry?;
//!     println!("{} has {} points", entry.name, entry.cloud.len());
//! }
//! # Ok::<(), cloudgap::Error>(())
//! ```

mod bag;
mod bare;
mod cache;
mod columns;
mod coordinates;
mod file;
mod folder;
mod foreign;
mod format;
mod frames;
mod heading;
mod las;
pub mod limits;
mod lines;
mod mesh;
mod models;
mod numpy;
mod options;
mod pcd;
mod ply;
mod records;
mod ros;
mod sample;
mod scalar;
mod set;
mod source;
mod spec;
mod summary;
mod surface;
mod text;
mod unnamed;
mod weights;
mod written;

pub use cache::Cache;
pub use file::About;
pub use format::Format;
pub use options::{Decimal, Delimiter, Options, SURFACE_POINTS};
pub use set::{Entry, Set};
pub use summary::Summary;

pub(crate) use columns::check_order;
pub(crate) use spec::open;
pub(crate) use written::is_matrix;

use crate::Cloud;
use crate::error::{Context, Result};
use std::path::{Path, PathBuf};

/// Reads one cloud: `FILE`, or `FILE#N` where the file holds many. It may be empty.
pub fn cloud(spec: &Path, options: &Options) -> Result<Cloud> {
    let spec = spec::Spec::parse(spec)?;
    let read = || spec.one(&mut file::CloudFile::open(&spec.path, options)?);
    read().with_context(|| spec.file_name())
}

/// Opens a set of clouds, which are then read one at a time. A path that does not exist is
/// refused here, before any is read.
pub fn set(specs: &[PathBuf], options: &Options) -> Result<Set> {
    Set::new(specs, options)
}
