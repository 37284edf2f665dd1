//! Parsers for flags that several commands have, so that a bad value is refused before any work.

use cloudgap::error::{Context, Result, ensure};
use cloudgap::train;
use cloudgap_core::gallery::MAX_POINTS;
use std::num::NonZeroU32;

/// Parses `--effort`.
pub fn effort(text: &str) -> Result<f64, String> {
    let check = |effort| train::check_effort(effort).map(|()| effort);
    let effort = text.trim().parse().map_err(Into::into).and_then(check);
    effort.map_err(|error| crate::output::spelled(&error))
}

/// Parses a `--points` that is one size, where other commands also take a range.
pub fn points(text: &str) -> Result<NonZeroU32> {
    ensure!(
        !text.contains(".."),
        "give one size here, such as 50: ranges are for `train`, `eval`, `compare` and `matrix`"
    );
    let points = text.trim().parse().ok();
    points.with_context(|| format!("give a whole number from 1 to {}", u32::MAX))
}

/// Parses `--points` for a gallery.
pub fn gallery_points(text: &str) -> Result<NonZeroU32> {
    let points = points(text)?;
    ensure!(
        points.get() as usize <= MAX_POINTS,
        "a reference or a query has at most {MAX_POINTS} points"
    );
    Ok(points)
}

/// Parses a gallery's `--threshold`, which is `inf` for none.
pub fn gallery_threshold(text: &str) -> Result<f32> {
    let threshold = text.trim().parse()?;
    ensure!(
        threshold >= 0.0,
        "the threshold must be a distance of 0 or more, or inf for no limit"
    );
    Ok(threshold)
}
