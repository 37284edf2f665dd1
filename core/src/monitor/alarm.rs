//! From a run of distances to an alarm.

use super::{Noise, Rule};
use crate::kernel::math;
use crate::transport::Solution;
use serde::{Deserialize, Serialize};

/// The drift sum stops at this share of its limit, so that its alarm ends soon after the drift.
const DRIFT_CEILING: f32 = 1.5;
/// The drift alarm ends once the sum is under this share of its limit.
const DRIFT_CLEARS: f32 = 0.5;

/// Why the alarm is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Cause {
    /// Frames in a row were over the threshold.
    Change,
    /// Frames have been a little farther than normal, for long.
    Drift,
    /// Frames in a row had no point.
    Blind,
}

/// What a monitor makes of a frame.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Verdict {
    /// Its distance from the reference, or `None` if it had no point.
    pub gap: Option<Solution>,
    /// Whether this frame alone is over the threshold.
    pub over: bool,
    /// Why the alarm is on, if it is.
    pub alarm: Option<Cause>,
    /// The drift so far, as a share of what raises the alarm.
    pub drift: f32,
}

/// What a monitor remembers of earlier frames: 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct State {
    /// Page's cumulative sum (CUSUM).
    sum: f32,
    /// Empty frames in a row.
    empty: u32,
    /// Frames in a row that disagree with `changed`.
    against: u16,
    changed: bool,
    drifted: bool,
}

impl State {
    /// No alarm, and no history. Also the way to acknowledge an alarm.
    pub const fn new() -> Self {
        Self {
            sum: 0.0,
            empty: 0,
            against: 0,
            changed: false,
            drifted: false,
        }
    }

    #[inline(never)]
    pub(super) fn step(&mut self, noise: &Noise, rule: &Rule, gap: Option<Solution>) -> Verdict {
        // A distance that is not a number must not pass for a normal one.
        let over = gap.is_some_and(|gap| gap.distance > noise.threshold || gap.distance.is_nan());
        match gap {
            None => self.empty = self.empty.saturating_add(1),
            Some(gap) => {
                self.empty = 0;
                self.debounce(rule, over);
                // Pause during a change, or the drift alarm would stay on after the change ends.
                if rule.slack.is_some() && !self.changed {
                    self.accumulate(noise, gap.distance);
                }
            }
        }
        let causes = [
            (self.empty >= noise.blind_frames, Cause::Blind),
            (self.changed, Cause::Change),
            (self.drifted, Cause::Drift),
        ];
        Verdict {
            gap,
            over,
            alarm: causes.into_iter().find_map(|(on, why)| on.then_some(why)),
            drift: self.sum,
        }
    }

    fn debounce(&mut self, rule: &Rule, over: bool) {
        self.against = match over == self.changed {
            true => 0,
            false => self.against.saturating_add(1),
        };
        if self.against >= if over { rule.raise } else { rule.clear } {
            (self.changed, self.against) = (over, 0);
        }
    }

    fn accumulate(&mut self, noise: &Noise, distance: f32) {
        let sum = self.sum + noise.excess(distance) / noise.drift_limit;
        self.sum = math::min(math::max(sum, 0.0), DRIFT_CEILING);
        self.drifted = self.sum > if self.drifted { DRIFT_CLEARS } else { 1.0 };
    }
}
