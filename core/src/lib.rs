//! How far apart are two point clouds? This crate answers on a microcontroller or on a host, with
//! no allocator and no panics. The caller lends all working memory, as a [`Workspace`].
//!
//! # From a sensor's buffer to a decision
//!
//! ```
//! use cloudgap_core::method::{Distance, Method};
//! use cloudgap_core::prepare::{Points, Recipe};
//! use cloudgap_core::{Metric, Workspace};
//!
//! // Two scans of eight beams, in metres. A range of 0 is a missing return.
//! let empty_room = [2.0, 2.1, 2.3, 2.6, 0.0, 2.6, 2.3, 2.1];
//! let now = [2.0, 2.1, 1.0, 1.0, 0.0, 2.6, 2.3, 2.1];
//!
//! // Convert the ranges to points, and keep those within the sensor's working range.
//! let (mut first, mut second) = ([0.0; 16], [0.0; 16]);
//! let mut reference = Points::from_scan(&mut first, empty_room, 0.0, 0.1)?;
//! let mut frame = Points::from_scan(&mut second, now, 0.0, 0.1)?;
//! let recipe = Recipe { range: Some([0.1, 8.0]), ..Recipe::NONE };
//! recipe.apply(&mut reference)?;
//! recipe.apply(&mut frame)?;
//!
//! // Find the earth mover's distance, over all of the mass.
//! let mut workspace = Workspace::<1024>::new();
//! let method = Method::of(Metric::W1, 1.0);
//! let pair = [reference.cloud()?, frame.cloud()?];
//! let solution = method.solve(pair, method.stop(), None, &mut workspace)?;
//!
//! // The bounds are proven, so the points have certainly moved by over 10 cm on average.
//! let has_changed = solution.bounds.lower > 0.1;
//! assert!(has_changed);
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```
//!
//! # Which module to use
//!
//! Run an example with `cargo run -p cloudgap-core --example NAME`.
//!
//! | Job | Module | Example |
//! | --- | --- | --- |
//! | Convert a sensor's buffer to points, and clean them | [`prepare`] | `compare` |
//! | Compare two clouds, with proven bounds | [`method`] | `compare` |
//! | Get a transport plan or a gradient | [`transport`] | |
//! | Estimate a distance quickly, with a network | [`productnet`] | `estimate` |
//! | Compare clouds that have many dimensions | [`gpw`] | |
//! | Find the rotation between two clouds | [`align`] | `compare` |
//! | Raise an alarm when a scene changes | [`monitor`] | `watch` |
//! | Find the nearest of many stored clouds | [`gallery`] | `search` |
//! | Keep a gallery and a model in flash | [`storage`] | |
//! | Serve a host over a serial port | `link`, behind the feature of that name | |
//!
//! # Layers
//!
//! Each module imports only from the lines above it.
//!
//! 1. [`memory`]: working memory. [`model`]: the file format, read in place.
//! 2. [`kernel`]: the inner loops for each instruction set. All `unsafe` code is here.
//! 3. [`cloud`]: checked views of weighted points, and their moments.
//! 4. [`prepare`]. [`distance`]: metrics and bounds. `neighbours`: a k-d tree.
//! 5. [`transport`], [`productnet`], and `lower_bound`: cheap bounds for searches.
//! 6. [`hausdorff`] and [`gpw`].
//! 7. [`method`]: one interface to every solver.
//! 8. [`align`] and [`monitor`].
//! 9. [`gallery`].
//! 10. [`storage`].
//! 11. `link`.

#![cfg_attr(not(test), no_std)]

pub mod align;
pub mod cloud;
pub mod distance;
pub mod gallery;
pub mod gpw;
pub mod hausdorff;
pub mod kernel;
#[cfg(feature = "link")]
pub mod link;
mod lower_bound;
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
