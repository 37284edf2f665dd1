//! From normal frames' distances to a threshold and a limit on drift.

use super::{Error, Rule};
use crate::kernel::math;
use crate::prepare::select;

/// The fewest normal frames that a monitor learns from.
pub const MIN_FRAMES: usize = 20;

/// With this many frames expected over the threshold, it is read off the frames themselves.
const ENOUGH_OVER: f32 = 8.0;

/// With fewer, a tail is fitted to at most this many of the farthest frames.
const TAIL: usize = 32;

/// Distances within this share of each other are equal but for rounding.
const TIE: f32 = 1e-5;

/// Normal frames raise the drift alarm about once in e to this power: a million.
const DRIFT_RARITY: f32 = 13.8;

/// What a monitor learned from normal frames. Lengths are in the unit of the distance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Noise {
    /// The frames that it learned from, less the empty ones. 0 until it has learned.
    pub frames: u32,
    /// Empty frames in a row that raise the alarm.
    pub blind_frames: u32,
    /// A frame is over the threshold if its distance is above this.
    pub threshold: f32,
    /// The noise floor: the mean distance, with each counted as at most the threshold.
    pub mean: f32,
    /// Their standard deviation.
    pub deviation: f32,
    /// What a distance has above this adds to the drift, and what it lacks is taken off.
    pub drift_level: f32,
    /// The drift that raises the alarm.
    pub drift_limit: f32,
}

impl Noise {
    /// Learns from `distances`, in the order of time, with NaN for an empty frame. Differences
    /// under `resolution` are rounding.
    #[inline(never)]
    pub(super) fn fit(distances: &[f32], rule: &Rule, resolution: f32) -> Result<Self, Error> {
        let values = distances.iter().copied().filter(|value| !value.is_nan());
        let found = values.clone().count();
        if found < MIN_FRAMES {
            return Err(Error::TooFewFrames { found });
        }
        if !values.clone().all(|x| (0.0..=f32::MAX).contains(&x)) {
            return Err(Error::BadDistance);
        }
        // The margins keep rounding from putting ties, or noiseless frames, over the threshold.
        let threshold = math::max(
            quantile(values.clone(), found, rule.false_alarms) * (1.0 + TIE),
            select(values.clone(), found / 2) + resolution,
        );

        // Relative to the threshold, so that squares neither overflow nor underflow.
        let shares = values.map(move |value| math::min(value / threshold, 1.0));
        let mean = average(shares.clone());
        let offsets = shares.map(move |share| share - mean);
        let variance = average(offsets.clone().map(|offset| offset * offset));
        let neighbours = offsets.clone().zip(offsets.clone().skip(1));
        let correlation = average(neighbours.map(|(a, b)| a * b)) / variance;
        let correlation = math::min(math::max(correlation, 0.0), 0.95);
        // Frames that resemble their neighbours count for less than a frame each.
        let inflation = (1.0 + correlation) / (1.0 - correlation);

        let deviation = math::sqrt(variance);
        let unit = math::max(deviation, resolution / threshold / 4.0);
        // The mean is only known to within its standard error.
        let slack = rule.slack.unwrap_or(1.0) + 2.0 * math::sqrt(inflation / found as f32);
        let steps = offsets.map(move |offset| offset / unit - slack);
        let limit = math::max(
            inflation * DRIFT_RARITY / lundberg(steps.clone(), slack),
            2.0 * peak(steps),
        );

        let gaps = distances.split(|value| !value.is_nan());
        let longest_gap = gaps.map(<[f32]>::len).max().unwrap_or(0) as u32;
        Ok(Self {
            frames: found as u32,
            blind_frames: longest_gap
                .saturating_mul(2)
                .saturating_add(rule.raise.into()),
            threshold,
            mean: mean * threshold,
            deviation: deviation * threshold,
            drift_level: (mean + slack * unit) * threshold,
            drift_limit: limit * unit * threshold,
        })
    }

    /// What a frame adds to the drift. One wild frame adds no more than one at the threshold.
    pub(super) fn excess(&self, distance: f32) -> f32 {
        math::min(distance, self.threshold) - self.drift_level
    }

    pub(super) fn to_words(self) -> [u32; 7] {
        let [a, b, c, d, e] = self.lengths().map(f32::to_bits);
        [self.frames, self.blind_frames, a, b, c, d, e]
    }

    pub(super) fn from_words(words: &[u32]) -> Option<Self> {
        let [frames, blind_frames, lengths @ ..] = *words.first_chunk::<7>()?;
        let [threshold, mean, deviation, drift_level, drift_limit] = lengths.map(f32::from_bits);
        let noise = Self {
            frames,
            blind_frames,
            threshold,
            mean,
            deviation,
            drift_level,
            drift_limit,
        };
        let sizes = noise.lengths().iter().all(|x| (0.0..=f32::MAX).contains(x));
        (sizes && (frames == 0 || drift_limit > 0.0)).then_some(noise)
    }

    fn lengths(&self) -> [f32; 5] {
        [
            self.threshold,
            self.mean,
            self.deviation,
            self.drift_level,
            self.drift_limit,
        ]
    }
}

/// The value that a further one passes with probability `rate`.
fn quantile(values: impl Iterator<Item = f32> + Clone, count: usize, rate: f32) -> f32 {
    let largest = |rank: usize| select(values.clone(), count.saturating_sub(rank));
    // Whatever the distribution, a further value passes the r-th largest r times in count + 1.
    let rank = rate * (count + 1) as f32;
    let whole = rank as usize;
    let (above, below) = (largest(whole.max(1)), largest(whole + 1));
    let seen = above + (rank - whole as f32) * (below - above);
    if rank >= ENOUGH_OVER {
        return seen;
    }
    // Peaks over a threshold, with an exponential tail. From k peaks of mean height h, a further
    // peak passes c h with probability (1 + c / k)^-k.
    let peaks = TAIL.min(count / 4);
    let base = largest(peaks + 1);
    let heights = values.clone().map(|value| math::max(value - base, 0.0));
    let total = average(heights) * count as f32;
    let rarity = libm::logf((peaks + 1) as f32) - libm::logf(rank);
    let fitted = base + total * (libm::expf(rarity / peaks as f32) - 1.0);
    // The fit has less variance, and the empirical quantile assumes no distribution.
    match whole {
        0 => math::max(fitted, seen),
        _ => 0.5 * fitted + 0.5 * seen,
    }
}

/// Lundberg's exponent t, at which the mean of `exp(t step)` is 1: a sum of such steps reaches h
/// with probability under `exp(-t h)`. It is taken as at most normal noise's, `2 slack`.
fn lundberg(steps: impl Iterator<Item = f32> + Clone, slack: f32) -> f32 {
    let mut exponent = 2.0 * slack;
    for _ in 0..24 {
        let growth = |step: f32| libm::expf(math::min(exponent * step, 40.0));
        if average(steps.clone().map(growth)) <= 1.0 {
            break;
        }
        exponent *= 0.85;
    }
    exponent
}

/// The most that the drift would have reached.
fn peak(steps: impl Iterator<Item = f32>) -> f32 {
    let add = |(sum, peak): (f32, f32), step| {
        let sum = math::max(sum + step, 0.0);
        (sum, math::max(sum, peak))
    };
    steps.fold((0.0, 0.0), add).1
}

fn average(values: impl Iterator<Item = f32>) -> f32 {
    let add = |(sum, count): (f64, u32), value| (sum + f64::from(value), count.wrapping_add(1));
    let (sum, count) = values.fold((0.0, 0), add);
    sum as f32 / count as f32
}
