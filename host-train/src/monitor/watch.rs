//! Watching a log.

use super::feed::{self, Feed};
use crate::cloud::{Cloud, Narrowed};
use crate::error::Result;
use crate::progress::Task;
use cloudgap_core::monitor::{Cause, Change, Monitor, Settings, State, Verdict};
use rayon::prelude::*;
use std::borrow::Borrow;

/// A monitor part of the way through a log.
pub struct Watcher<'m> {
    pub(super) monitor: Monitor<'m>,
    state: State,
    feed: Feed,
}

/// What a monitor makes of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// Its distance, and whether the alarm is on.
    pub verdict: Verdict,
    /// Whether a sliding window is not yet full, so that nothing was judged.
    pub filling: bool,
    /// Where it differs from the reference, while the alarm is on. See [`position`].
    pub change: Option<Change>,
}

impl<'m> Watcher<'m> {
    /// With no alarm, and no history.
    pub fn new(monitor: Monitor<'m>) -> Result<Self> {
        monitor.sizes(1)?;
        monitor.judge(&mut State::new(), None)?;
        Ok(Self {
            // The feed subtracts the origin, before map coordinates are converted to `f32`.
            monitor: monitor.with_origin(monitor.settings().origin),
            state: State::new(),
            feed: Feed::new(monitor.settings())?,
        })
    }

    /// Judges the log's next clouds, on all cores. One that is an error leaves the alarm as it was.
    /// If the work is cancelled, the remaining clouds have that error.
    pub fn watch(&mut self, clouds: &[impl Borrow<Cloud>]) -> Vec<Result<Reading>> {
        let clouds: Vec<&Cloud> = clouds.iter().map(Borrow::borrow).collect();
        let (mut readings, task) = (Vec::new(), Task::start("watching", 0));
        for batch in clouds.chunks(self.feed.batch()) {
            if let Err(cancelled) = task.advance(batch.len()) {
                readings.resize(clouds.len(), Err(cancelled));
                break;
            }
            readings.extend(self.watch_batch(batch));
        }
        readings
    }

    fn watch_batch(&mut self, clouds: &[&Cloud]) -> Vec<Result<Reading>> {
        let monitor = &self.monitor;
        let frames: Vec<_> = clouds.iter().map(|cloud| self.feed.next(cloud)).collect();
        let measure = |memory: &mut Vec<_>, frame: Result<Option<Narrowed>>| {
            let measure = |mut frame| Ok((feed::measure(monitor, &mut frame, memory)?, frame));
            frame?.map(measure).transpose()
        };
        let measured: Vec<Result<_>> = frames.into_par_iter().map_init(Vec::new, measure).collect();
        let judge = |measured: Result<Option<_>>| {
            let judge = |(gap, frame)| Ok((monitor.judge(&mut self.state, gap)?, frame));
            measured?.map(judge).transpose()
        };
        let judged: Vec<Result<_>> = measured.into_iter().map(judge).collect();
        let locate = |memory: &mut Vec<_>, judged: Result<Option<(Verdict, Narrowed)>>| {
            let Some((verdict, frame)) = judged? else {
                return Ok(Reading::new(None, None));
            };
            let mut change = None;
            if verdict.alarm.is_some() && verdict.gap.is_some() {
                change = Some(monitor.locate(frame.view()?, feed::fit(monitor, &frame, memory)?)?);
            }
            Ok(Reading::new(Some(verdict), change))
        };
        let mut readings: Vec<_> = judged.into_par_iter().map_init(Vec::new, locate).collect();
        let settings = monitor.settings();
        for (reading, mesh) in (readings.iter_mut().zip(clouds)).filter(|(_, it)| it.is_sampled()) {
            if let Some(gap) = reading.as_mut().ok().and_then(|it| it.verdict.gap.as_mut()) {
                let error = mesh.sampling_error(&settings.recipe, settings.metric, settings.share);
                gap.bounds = gap.bounds.widened(error as f32);
                gap.converged = false;
            }
        }
        readings
    }
}

impl Reading {
    /// There is no verdict while a sliding window fills.
    pub(super) fn new(verdict: Option<Verdict>, change: Option<Change>) -> Self {
        Self {
            verdict: verdict.unwrap_or(Verdict {
                gap: None,
                over: false,
                alarm: None,
                drift: 0.0,
            }),
            filling: verdict.is_none(),
            change: verdict.and(change),
        }
    }

    /// The `change`, unless this is a normal frame that is only waiting for the alarm to clear.
    pub fn difference(&self) -> Option<Change> {
        let differs = self.verdict.over || self.verdict.alarm == Some(Cause::Drift);
        self.change.filter(|_| differs)
    }
}

/// A [`Reading`]'s position in the log's own coordinates, as the recipe left them.
pub fn position(settings: &Settings, change: &Change) -> Vec<f64> {
    let place = |(axis, offset): (usize, &f32)| {
        // By way of its shortest decimal, so that 0.1 is not shown as 0.10000000149.
        settings.scaled_origin(axis) + offset.to_string().parse().unwrap_or(f64::NAN)
    };
    let offsets = change.position.iter().take(settings.dims.into());
    offsets.enumerate().map(place).collect()
}
