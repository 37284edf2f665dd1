//! What a user should be told about a new monitor.

use super::{Calibrated, Options};
use crate::error::Result;
use cloudgap_core::Metric;
use std::fmt;

/// With fewer frames expected over the threshold than this, its rate is uncertain by a factor of 2.
const FEW_OVER: f32 = 5.0;

/// Something that did not stop a calibration. Its text names options as an error's does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// These frames are too few for a good threshold at this false-alarm rate.
    FewFrames(u32, f32),
    /// The slack reaches the threshold, so no drift can be found.
    NoDrift,
    /// This many frames had no point.
    Empty(usize),
    /// Frames vary between these sizes, which can hide a small object from the chosen metric.
    Flicker([usize; 2]),
    /// Frames vary between these sizes, so a Hausdorff percentile was chosen.
    ChoseHausdorff([usize; 2]),
    /// This frame of the normal log would raise the alarm.
    Alarm(usize),
}

impl Note {
    /// Whether the monitor is likely to miss changes or raise false alarms.
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::NoDrift | Self::Alarm(_))
    }
}

impl Calibrated {
    /// What the user should be told, given the `options` that it was calibrated with.
    pub fn notes(&self, options: &Options) -> Result<Vec<Note>> {
        let monitor = self.file.monitor()?;
        let (settings, noise, rule) = (monitor.settings(), monitor.noise(), options.rule);
        let is_rough = noise.frames as f32 * rule.false_alarms < FEW_OVER - 0.1;
        let is_hausdorff = settings.metric == Metric::Hausdorff;
        let may_miss = self.flicker && !is_hausdorff && settings.share == 1.0;
        let was_open = options.metric.is_none() && options.model.is_none();
        let notes = [
            is_rough.then_some(Note::FewFrames(noise.frames, rule.false_alarms)),
            (rule.slack.is_some() && noise.drift_level >= noise.threshold).then_some(Note::NoDrift),
            (self.empty > 0).then_some(Note::Empty(self.empty)),
            may_miss.then_some(Note::Flicker(self.points)),
            (is_hausdorff && was_open).then_some(Note::ChoseHausdorff(self.points)),
            self.first_alarm.map(Note::Alarm),
        ];
        Ok(notes.into_iter().flatten().collect())
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&match self {
            Self::FewFrames(frames, rate) => format!(
                "{frames} frames give only a rough threshold for this false-alarm rate; {:.0} or more give a good one",
                2.0 * FEW_OVER / rate
            ),
            Self::NoDrift => "the slack reaches the threshold, so no drift can add up: lower `slack` or `false_alarms`".into(),
            Self::Empty(count) => format!("frames with no point: {count}"),
            Self::Flicker([fewest, most]) => format!(
                "frames have {fewest} to {most} points. Returns that come and go can hide a small \
                 object, which `metric` hausdorff with a `percentile` may find"
            ),
            Self::ChoseHausdorff([fewest, most]) => format!(
                "frames have {fewest} to {most} points, so this monitor uses a Hausdorff percentile, \
                 which ignores returns that come and go; `metric` w1 overrides that"
            ),
            Self::Alarm(frame) => format!(
                "frame {frame} of these would raise the alarm. If the scene changed there, leave \
                 that part out; if not, raise `debounce`"
            ),
        })
    }
}
