//! The most that a reader takes. Each is checked before memory is set aside for it.

use crate::error::{Result, ensure};

pub use cloudgap_core::cloud::MAX_DIMS;

/// Points in one cloud.
pub const MAX_POINTS: usize = 500_000_000;

/// Coordinates in one cloud: its points times its dimensions.
pub const MAX_VALUES: usize = 1_500_000_000;

/// Columns in a table, whether they are read or not.
pub const MAX_COLUMNS: usize = 100_000;

/// Bytes that are decompressed into memory, or held from a pipe, at one time.
pub const MAX_UNPACKED_BYTES: u64 = 8 << 30;

/// Bytes in one line of text, or in a file's header.
pub const MAX_LINE_BYTES: usize = 16 << 20;

pub(super) fn check_cloud(points: usize, dims: usize) -> Result<()> {
    ensure!(
        dims <= MAX_DIMS,
        Limit: "points have {dims} coordinates, and the limit is {MAX_DIMS}: choose some with `columns`"
    );
    ensure!(
        points <= MAX_POINTS && points.saturating_mul(dims) <= MAX_VALUES,
        Limit: "{points} points of {dims} coordinates are over the limit for one cloud, which is \
         {MAX_POINTS} points and {MAX_VALUES} coordinates: split or thin it"
    );
    Ok(())
}

pub(super) fn check_columns(columns: usize) -> Result<()> {
    ensure!(
        columns <= MAX_COLUMNS,
        Limit: "there are {columns} columns, and the limit is {MAX_COLUMNS}: each row must be one point"
    );
    Ok(())
}

pub(super) fn check_unpacked(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_UNPACKED_BYTES,
        Limit: "it unpacks to {bytes} bytes or more, and the limit is {} GiB: give an uncompressed file",
        MAX_UNPACKED_BYTES >> 30
    );
    Ok(())
}
