//! The core's loaders. Each loads what it is given, and then uses it.

#![no_main]

mod gallery;
mod link;
mod model;
mod monitor;

use cloudgap_core::Bounds;

cloudgap_fuzz::fuzz_targets!(&[
    model::TARGET,
    gallery::TARGET,
    monitor::TARGET,
    link::TARGET
]);

#[track_caller]
fn assert_within(bounds: Bounds, value: f32) {
    let Bounds { lower, upper } = bounds;
    let holds = 0.0 <= lower && lower <= value && value <= upper;
    assert!(holds, "{value} against {bounds:?}");
}
