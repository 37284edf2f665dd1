//! How long a log must be to learn from.

use super::Options;
use crate::Cloud;
use cloudgap_core::monitor::MIN_FRAMES;

/// The frames of a log so far.
pub struct Length {
    frames: usize,
    /// Those that can add nothing to a window.
    blank: usize,
    /// The fewest points in the others.
    fewest: usize,
    /// The points in a sliding window, or 1.
    window: usize,
    /// Whether the reference is taken from the log.
    gives_reference: bool,
}

impl Length {
    /// After so many `blank` frames.
    pub fn new(options: &Options, blank: usize) -> Self {
        Self {
            frames: blank,
            blank,
            fewest: usize::MAX,
            window: options.slide.map_or(1, |points| points.get() as usize),
            gives_reference: options.reference.is_none(),
        }
    }

    pub fn add(&mut self, cloud: &Cloud) {
        self.frames += 1;
        match cloud.len() {
            0 => self.blank += 1,
            points => self.fewest = self.fewest.min(points),
        }
    }

    /// The refusal of a log that gave only `found` distances, and had `empty` frames with no point.
    /// The number that it asks for is enough if the frames to come have points, as these do.
    pub fn too_short(&self, found: usize, empty: usize) -> String {
        let frames = self.frames;
        let mut needed = frames + MIN_FRAMES - found;
        if found == 0 {
            let windows = 1 + usize::from(self.gives_reference);
            let filling = windows * self.window.div_ceil(self.fewest);
            needed = needed.max(self.blank + filling + MIN_FRAMES - 1);
        }
        let empty = match empty {
            0 => String::new(),
            _ => format!(", with {empty} of them empty"),
        };
        format!("{frames} frames are too few to learn from{empty}: give at least {needed}")
    }
}
