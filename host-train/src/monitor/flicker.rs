//! Telling when a sensor's returns come and go.
//!
//! W1 counts a lost return as mass that crosses the scene, which hides a small object. A Hausdorff
//! percentile ignores it.

/// The Hausdorff percentile for such frames.
pub const PERCENTILE: f32 = 98.0;

/// With fewer points, that percentile ignores none.
const LEAST_POINTS: f64 = 50.0;

/// Frames whose sizes deviate by more than this fraction, as a radar's do, do not repeat their returns.
const MOST_DEVIATION: f64 = 0.1;

/// Flicker that so many frames have not shown is too rare to raise a threshold.
const ENOUGH_FRAMES: u64 = 256;

/// A shift of the whole scene must pass either method's threshold. So the percentile, though it is
/// far more sensitive to small objects, is taken only if its threshold is at most this many times W1's.
pub const MOST_THRESHOLD: f32 = 2.0;

/// The sizes of a log's frames.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    /// The fewest and the most points.
    pub range: [usize; 2],
    frames: u64,
    sum: f64,
    squares: f64,
}

impl Counts {
    pub const NONE: Self = Self {
        range: [usize::MAX, 0],
        frames: 0,
        sum: 0.0,
        squares: 0.0,
    };

    pub fn add(&mut self, points: usize) {
        self.range = [self.range[0].min(points), self.range[1].max(points)];
        self.frames += 1;
        self.sum += points as f64;
        self.squares += (points as f64).powi(2);
    }

    /// Whether the frames are scans that each lose or gain a few returns.
    pub fn flicker(&self) -> bool {
        let mean = self.sum / self.frames as f64;
        let variance = self.squares / self.frames as f64 - mean * mean;
        self.range[0] < self.range[1]
            && mean >= LEAST_POINTS
            && variance <= (MOST_DEVIATION * mean).powi(2)
    }

    /// Whether enough frames have had one size to rule flicker out.
    pub fn are_steady(&self) -> bool {
        self.frames >= ENOUGH_FRAMES && self.range[0] == self.range[1]
    }
}
