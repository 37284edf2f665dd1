//! The host side of cloudgap: read clouds, compare them, and train models for a device.
//!
//! Every distance comes from [`cloudgap_core`], so the host reports what a device computes.
//!
//! | To | Start at |
//! | --- | --- |
//! | read a cloud, or a set one cloud at a time | [`read::cloud`], [`read::set`] |
//! | make a cloud from your own numbers | [`Cloud::new`] |
//! | compare a pair, a list or a whole set, and see where clouds differ | [`compare::Comparer`] |
//! | learn what is normal, and watch a log | [`monitor`] |
//! | draw the result | [`plot`] |
//! | train a model, measure it, and write it as source | [`train`], [`eval`], [`export`] |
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
//! # anyhow::Ok(())
//! ```

// Unlike the standard ones, these do not panic when the reader of stderr has gone.
#[macro_use(eprint, eprintln)]
extern crate anstream;

mod buffer;
pub mod cli;
pub mod cloud;
mod colour;
pub mod compare;
pub mod device;
pub mod eval;
pub mod export;
mod frame;
pub mod gallery;
pub mod gpw;
pub mod model;
pub mod monitor;
pub mod network;
pub mod npy;
pub mod pairs;
pub mod plot;
pub mod prepare;
pub mod progress;
pub mod read;
pub mod reproduce;
mod sampling;
pub mod save;
pub mod simulate;
pub mod solve;
mod table;
mod text;
pub mod train;

pub use cloud::Cloud;
