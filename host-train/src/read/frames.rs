//! How rows group into clouds.

use crate::error::{Result, ensure};
use std::collections::HashSet;

/// Finds where a frame column starts a new cloud.
#[derive(Default)]
pub struct Frames {
    current: Option<u64>,
    seen: HashSet<u64>,
}

impl Frames {
    /// Whether a row in `frame` ends the cloud before it.
    pub fn starts_cloud(&mut self, frame: f64) -> Result<bool> {
        ensure!(
            !frame.is_nan(),
            "the frame is missing: give one in every row"
        );
        // Adding 0 makes -0 the same frame as 0.
        let frame = (frame + 0.0).to_bits();
        if self.current == Some(frame) {
            return Ok(false);
        }
        ensure!(
            self.seen.insert(frame),
            "this row's frame came earlier, before other frames: sort the rows by frame, and \
             give each cloud a number of its own"
        );
        Ok(self.current.replace(frame).is_some())
    }
}

/// The error for a table that is too short for `window`.
pub fn check_window(rows: usize, window: usize) -> Result<()> {
    ensure!(
        rows >= window,
        Options: "its {rows} rows do not fill a window of {window}: lower `window`"
    );
    Ok(())
}

/// Watches columns that may mark frames, such as times, in a table that is read as one cloud.
/// Where rows share their values in runs, it may hold a cloud for each run.
#[derive(Clone, Debug)]
pub struct Runs {
    pub columns: Vec<usize>,
    refusal: String,
    /// Shorter runs are no frames.
    least_frame: usize,
    latest: Vec<u64>,
    rows: usize,
    runs: usize,
}

impl Runs {
    /// Rows that show the usual length of a run.
    const ENOUGH: usize = 128;
    /// More than a lidar's sweep has.
    const MOST: usize = 300_000;
    /// Two returns of one pulse share a time, and are no frame.
    const FRAME: usize = 3;
    /// A spinning lidar's lasers fire together, and it has no more than this many.
    const LASERS: usize = 128;

    pub fn new(columns: Vec<usize>, refusal: String, may_be_firings: bool) -> Self {
        Self {
            least_frame: match may_be_firings {
                true => Self::LASERS + 1,
                false => Self::FRAME,
            },
            latest: vec![0; columns.len()],
            columns,
            refusal,
            rows: 0,
            runs: 0,
        }
    }

    /// Takes the next row. Returns whether it has seen enough.
    pub fn add(&mut self, row: &[f64]) -> bool {
        let mut is_new = self.rows == 0;
        for (latest, &place) in self.latest.iter_mut().zip(&self.columns) {
            let value = row[place].to_bits();
            is_new |= std::mem::replace(latest, value) != value;
        }
        self.rows += 1;
        self.runs += usize::from(is_new);
        let is_enough = self.rows >= Self::ENOUGH * self.least_frame / Self::FRAME;
        is_enough && self.runs > 1 || self.rows >= Self::MOST
    }

    pub fn check(&self) -> Result<()> {
        let is_one_cloud = self.runs < 2 || self.rows < self.least_frame * self.runs;
        ensure!(is_one_cloud, "{}", self.refusal);
        Ok(())
    }
}
