//! How far apart are two point clouds? Answers with no allocator and no panics.
//!
//! Each module imports only from those above it:
//!
//! - [`memory`]: working memory, which always comes from the caller.
//! - [`kernel`]: the inner loops, tuned for each instruction set. All `unsafe` code is here.
//! - [`cloud`]: checked views of weighted points, and their moments.
//! - [`prepare`]: sensors' buffers, poses, and the preprocessing that files store.
//! - [`distance`]: the metrics, and the proven bounds that every method returns.
//! - [`model`]: the file format, read in place.
//! - [`productnet`]: a network's estimate, from a sketch of each cloud.
//! - [`transport`]: the solvers, which prove an interval around the distance.
//! - [`gpw`]: a learned map to a few dimensions, where a solver proves a lower bound.
//! - [`hausdorff`]: the farthest that a point is from the other cloud.
//! - [`monitor`]: alarms on a change from a reference, at a chosen false-alarm rate.
//! - [`gallery`]: labelled references, and the search for a query's nearest.
//! - [`storage`]: a gallery and a model in NOR flash, safe from power cuts.
//! - `link`, behind the feature of that name: the serial protocol between a host and a device.

#![cfg_attr(not(test), no_std)]

pub mod cloud;
pub mod distance;
pub mod gallery;
pub mod gpw;
pub mod hausdorff;
pub mod kernel;
#[cfg(feature = "link")]
pub mod link;
pub mod memory;
pub mod method;
pub mod model;
pub mod monitor;
mod neighbours;
pub mod prepare;
pub mod productnet;
pub mod storage;
pub mod transport;

pub use cloud::Cloud;
pub use distance::{Bounds, Metric};
pub use gpw::Gpw;
pub use memory::Workspace;
pub use productnet::{ProductNet, Sketch};
