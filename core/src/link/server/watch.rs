//! Showing frames to the monitor.

use super::refusal::{Refusal, need};
use super::{Application, Meter, timed};
use crate::link::Reply;
use crate::memory::{Word, words_for};
use crate::monitor::{Monitor, ORIGIN_AXES, Settings, Sizes, State, Window};
use crate::storage::MappedFlash;

/// The values that a monitor's sliding window keeps between frames.
pub fn window_values(settings: &Settings) -> usize {
    let points = settings.window.map_or(0, |points| points.get() as usize);
    Window::storage_len(points, settings.dims.into())
}

/// Refuses a monitor whose largest frame `memory` could not hold and judge.
pub fn check_room(monitor: &Monitor, memory: &[Word]) -> Result<(), Refusal> {
    let (settings, reference) = (monitor.settings(), monitor.reference().rows());
    let limit = settings.window.or(settings.recipe.points);
    let sizes = monitor.sizes(limit.map_or(reference, |points| points.get() as usize))?;
    let words = |points: usize| {
        let reduced = Sizes {
            frame_points: points,
            reference_points: points.min(reference),
            ..sizes
        };
        // A frame arrives whole, and a window's has its own storage.
        let arriving = settings.window.map_or(points.max(reference), |_| 1);
        let frame = words_for::<f32>(arriving.saturating_mul(sizes.dims));
        reduced.words().saturating_add(frame)
    };
    let points = sizes.frame_points;
    let fitting = (1..points.min(memory.len()) + 1).rfind(|&room| words(room) <= memory.len());
    match fitting {
        Some(room) if room < points => Err(Refusal::LargeFrames { points, room }),
        _ => need(words(points), memory),
    }
}

impl<F: MappedFlash, M: Meter> Application<'_, F, M> {
    #[inline(never)]
    pub(super) fn restart_watch(&mut self) {
        let settings = self.files.monitor().ok().map(|monitor| *monitor.settings());
        let points = settings.and_then(|settings| settings.window);
        self.alarm = State::new();
        self.window = points.map(|points| Window::new(points.get() as usize));
        (self.memory).set_window(settings.as_ref().map_or(0, window_values));
    }

    #[inline(never)]
    pub(super) fn watch(
        &mut self,
        origin: Option<&[f64; ORIGIN_AXES]>,
    ) -> Result<Reply<'_>, Refusal> {
        let (storage, mut points, workspace) = self.memory.take()?;
        let mut monitor = self.files.monitor()?;
        points.keep_zeros_if(monitor.settings().recipe.keep_zeros);
        if let Some(origin) = origin {
            monitor = monitor.with_origin(*origin);
        }
        let ((verdict, change), usage) = timed(&self.meter, || {
            let frame = match &mut self.window {
                Some(window) => window.slide(&points, storage)?,
                None => Some(points),
            };
            let Some(mut frame) = frame else {
                return Ok((None, None));
            };
            need(monitor.sizes(frame.rows())?.words(), workspace)?;
            let verdict = monitor.watch(&mut self.alarm, &mut frame, workspace)?;
            let change = match verdict.alarm.and(verdict.gap) {
                Some(_) => Some(monitor.locate(frame.cloud()?, workspace)?),
                None => None,
            };
            Ok((Some(verdict), change))
        })?;
        Ok(Reply::Watched {
            verdict,
            change,
            usage,
        })
    }
}
