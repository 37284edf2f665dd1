//! Training, on dfdx. No other module sees it.

pub mod gpw;
mod hardware;
mod ops;
mod optimiser;
pub mod productnet;
mod trial;

pub use hardware::Hardware;
pub use trial::{Step, Trial};
