//! The papers' experiments.

pub mod gpw;
pub mod productnet;
