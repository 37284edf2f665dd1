//! `enrol` and `search`, and the core's parts that need many models to test.

mod commands;
#[allow(dead_code, reason = "comparisons use the rest")]
#[path = "../compare/desk.rs"]
mod desk;
mod golden;
mod integers;
mod labels;
mod library;
