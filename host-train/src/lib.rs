//! The host side of cloudgap: read clouds, compare them, and train models for a device.
//!
//! Every distance comes from [`cloudgap_core`], so the host reports what a device computes.
//!
//! | To | Start at |
//! | --- | --- |
//! | read a cloud, or a set one cloud at a time | [`read::cloud`], [`read::set`] |
//! | make a cloud from your own numbers | [`Cloud::new`] |
//! | compare a pair, a list or a whole set, and see where clouds differ | [`compare::Comparer`] |
//! | enrol references, and find the nearest | [`gallery`] |
//! | learn what is normal, and watch a log | [`monitor`] |
//! | draw the result | [`plot`] |
//! | train a model, measure it, and write it as source | `train`, [`eval`], [`export`] |
//! | talk to a board | `device` |
//!
//! ```
//! use cloudgap::compare::{Comparer, Options};
//! use cloudgap::{Cloud, read};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("home.xyz");
//! # std::fs::write(&path, "0 0 0\n1 0 0\n")?;
//! let home = read::cloud(&path, &read::Options::default())?;
//! let here = Cloud::new(3, vec![0.0, 0.0, 0.5, 1.0, 0.0, 0.5], None)?;
//! let options = Options {
//!     threshold: Some(0.25),
//!     ..Options::default()
//! };
//! let result = Comparer::new(&options)?.compare(&home, &here)?;
//! assert!(result.lower <= 0.5 && 0.5 <= result.upper);
//! assert!(result.verdict.is_some_and(|verdict| verdict.changed && verdict.decided));
//! # Ok::<(), cloudgap::Error>(())
//! ```
//!
//! # Cargo features
//!
//! With `default-features = false`, the library reads, compares, searches, monitors and exports,
//! and it uses trained models. The features add the rest.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `train` | training, fitting a GPW map to each pair, and explaining a GPW distance |
//! | `device` | the serial link to a board |
//! | `cli` (the default) | the `cloudgap` command, with `train` and `device` |
//! | `cuda` | training on an NVIDIA GPU |
//!
//! # Options, errors and progress
//!
//! End each options literal with `..Options::default()`, because later versions may add fields.
//!
//! Whatever fails returns an [`Error`]. Its [`kind`](Error::kind) is for programs to act on, and
//! its message names the cause and any option that would help.
//!
//! The library never prints. Run long work inside [`progress::follow`] to hear how far it has
//! come, or to cancel it.

mod buffer;
pub mod cloud;
mod colour;
pub mod compare;
#[cfg(feature = "device")]
pub mod device;
pub mod error;
pub mod eval;
pub mod export;
mod frame;
pub mod gallery;
pub mod gpw;
pub mod model;
pub mod monitor;
pub mod network;
pub mod npy;
mod origin;
pub mod pairs;
pub mod plot;
pub mod prepare;
pub mod progress;
pub mod read;
mod sampling;
pub mod save;
pub mod simulate;
pub mod solve;
mod table;
pub mod text;
#[cfg(feature = "train")]
pub mod train;

pub use cloud::Cloud;
pub use error::{Error, Result};

use private::NonExhaustive;

mod private {
    /// The type of an option struct's hidden last field. Callers cannot name it, so they end their
    /// literals with `..Default::default()`, and a new option breaks none of them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct NonExhaustive;
}
