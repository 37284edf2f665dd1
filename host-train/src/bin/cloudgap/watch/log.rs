//! Printing a log: each frame's line, and the counts and status at its end.

use super::line::{Line, Place, cause_name};
use crate::device::Spent;
use crate::output::{Output, Stdout, is_closed_pipe, spelled};
use crate::status::Status;
use cloudgap::error::Result;
use cloudgap::monitor::{self, Frame, steps, steps_within_limit};
use cloudgap::plot::{Figure, Timeline};
use cloudgap::text::number;
use cloudgap_core::monitor::{Cause, Settings};
use std::io::Write;

/// Prints frames, and counts them.
pub struct Log {
    /// What the next frame took, if a device judged it.
    pub spent: Option<Spent>,
    settings: Settings,
    output: Output,
    events: bool,
    threshold: f32,
    metric: &'static str,
    method: &'static str,
    /// For a frame that is taken whole, and for one over the limit on points.
    steps: [Vec<String>; 2],
    has_reduced: bool,
    timeline: Timeline,
    alarm: Option<Cause>,
    frames: usize,
    over: usize,
    empty: usize,
    alarms: usize,
    troubled: bool,
    /// Lines that are yet to be printed.
    pending: String,
    /// Whether the reader of stdout has gone.
    pub closed: bool,
}

impl Log {
    pub fn new(settings: &Settings, threshold: f32, output: Output, events: bool) -> Self {
        let steps = [steps_within_limit(settings), steps(settings)];
        output.note_steps(&steps[0]);
        Self {
            spent: None,
            settings: *settings,
            output,
            events,
            threshold,
            metric: settings.metric.name(),
            method: monitor::method_name(settings.method),
            steps,
            has_reduced: false,
            timeline: Timeline::default(),
            alarm: None,
            frames: 0,
            over: 0,
            empty: 0,
            alarms: 0,
            troubled: false,
            pending: String::new(),
            closed: false,
        }
    }

    /// Prints frames, and the errors of files that could not be read.
    pub fn print(&mut self, frames: impl IntoIterator<Item = Result<Frame>>) -> Result<()> {
        for frame in frames {
            match frame {
                Ok(frame) => self.add(frame)?,
                Err(error) => self.trouble(&error)?,
            }
        }
        self.flush()
    }

    /// The distance over time, with its threshold and alarms.
    pub fn figure(&self, title: &str) -> Figure {
        let axis = format!("{} by {}", self.metric, self.method);
        (self.timeline).draw(title, &self.summary(), &axis, self.threshold)
    }

    /// Prints the summary, and gives the status.
    pub fn finish(self) -> Status {
        if !self.output.json && !self.closed {
            eprintln!("{}", self.summary());
        }
        let raise = self.settings.rule.raise;
        if self.frames < raise.into() && !self.closed {
            eprintln!("note: an alarm takes {raise} frames in a row, so none was possible");
        }
        match (self.troubled, self.alarms) {
            (true, _) => Status::Trouble,
            (false, 0) => Status::Success,
            (false, _) => Status::Changed,
        }
    }

    fn trouble(&mut self, error: &cloudgap::Error) -> Result<()> {
        self.flush()?;
        self.troubled = true;
        eprintln!("error: {}", spelled(error));
        Ok(())
    }

    /// Prints the lines of the frames that were added. One write for a batch saves a call for each.
    fn flush(&mut self) -> Result<()> {
        let lines = std::mem::take(&mut self.pending);
        match Stdout.write_all(lines.as_bytes()).map_err(Into::into) {
            Err(error) if is_closed_pipe(&error) => self.closed = true,
            printed => printed?,
        }
        Ok(())
    }

    fn add(&mut self, Frame { entry, reading, .. }: Frame) -> Result<()> {
        let before = self.alarm;
        let points = (self.settings.window).map_or(entry.cloud.len(), |all| all.get() as usize);
        let is_reduced = self.settings.recipe.most_left(points) < points;
        if is_reduced && !std::mem::replace(&mut self.has_reduced, true) {
            self.output.note_steps(&self.steps[1]);
        }
        let (reading, error) = match reading {
            Ok(reading) => (Some(reading), None),
            Err(error) => {
                let message = spelled(&error);
                self.trouble(&error.context(entry.name.clone()))?;
                (None, Some(message))
            }
        };
        let verdict = reading.map(|reading| reading.verdict);
        let gap = verdict.and_then(|verdict| verdict.gap);
        self.alarm = verdict.map_or(before, |verdict| verdict.alarm);
        let change = reading.and_then(|reading| reading.difference());
        let line = Line {
            frame: self.frames,
            name: &entry.name,
            distance: gap.map(|gap| gap.distance),
            alarm: self.alarm.is_some(),
            cause: self.alarm.map(cause_name),
            over: verdict.is_some_and(|verdict| verdict.over),
            threshold: self.threshold,
            drift: verdict.map(|verdict| verdict.drift),
            lower: gap.map(|gap| gap.bounds.lower),
            upper: gap.map(|gap| gap.bounds.upper),
            converged: gap.map(|gap| gap.converged),
            method: self.method,
            metric: self.metric,
            steps: &self.steps[usize::from(is_reduced)],
            dropped: entry.cloud.dropped(),
            empty: reading.is_some_and(|reading| !reading.filling) && gap.is_none(),
            filling: reading.is_some_and(|reading| reading.filling),
            change: change.map(|change| Place {
                position: monitor::position(&self.settings, &change),
                missing: change.missing,
                points: change.points,
                distance: change.distance,
                axis: change.axis,
                shift: change.shift,
            }),
            error,
            spent: self.spent,
        };
        self.timeline
            .push(line.distance, line.drift.unwrap_or_default(), self.alarm);
        self.frames += 1;
        self.over += usize::from(line.over);
        self.empty += usize::from(line.empty);
        self.alarms += usize::from(before.is_none() && line.alarm);
        if self.closed || (self.events && before == self.alarm) {
            return Ok(());
        }
        self.pending += &self.output.render(&line)?;
        Ok(())
    }

    fn summary(&self) -> String {
        let (frames, over, empty, alarms) = (self.frames, self.over, self.empty, self.alarms);
        let threshold = number(self.threshold);
        format!(
            "frames: {frames}; over the threshold of {threshold}: {over}; empty: {empty}; alarms: {alarms}"
        )
    }
}
