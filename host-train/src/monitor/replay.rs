//! Showing a log to a device's monitor.

use super::{Frame, Reading, feed, frames};
use crate::device::Device;
use crate::error::{Result, error};
use crate::progress::Task;
use crate::read;
use cloudgap_core::link::{MonitorInfo, Usage};
use std::path::PathBuf;

/// A log that a device is watching.
pub struct Replay<'d> {
    device: &'d mut Device,
    monitor: MonitorInfo,
    set: read::Set,
    has_begun: bool,
    usage: Option<Usage>,
    task: Task,
}

impl<'d> Replay<'d> {
    /// Opens files, folders or a pipe, and clears the device's alarm and history.
    pub fn open(device: &'d mut Device, set: &[PathBuf], reading: read::Options) -> Result<Self> {
        let missing = "the device holds no monitor: upload one that `calibrate` wrote";
        let monitor = (device.description().monitor).ok_or_else(|| error!(Device: "{missing}"))?;
        let set = frames::open(set, reading, &monitor.settings)?;
        device.acknowledge()?;
        Ok(Self {
            device,
            monitor,
            set,
            has_begun: false,
            usage: None,
            task: Task::start("replaying", 0),
        })
    }

    /// The device's monitor.
    pub fn monitor(&self) -> &MonitorInfo {
        &self.monitor
    }

    /// The set that is read.
    pub fn set(&self) -> &read::Set {
        &self.set
    }

    /// What the latest frame took, if the device judged it.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// As [`Frames::batch`](super::Frames::batch), for one frame. It also fails if the link does.
    pub fn frame(&mut self) -> Result<Option<Result<Frame>>> {
        self.task.advance(1)?;
        let entry = match self.set.next().transpose() {
            Ok(Some(entry)) => entry,
            Ok(None) => return Ok(None),
            Err(error) => return Ok(Some(Err(error))),
        };
        let settings = &self.monitor.settings;
        let frame = feed::narrow(settings, &entry.cloud);
        let watched = match frame.and_then(|frame| self.device.watch_from(&frame, settings.origin))
        {
            Err(error) if self.device.has_failed() => return Err(error.context(entry.name)),
            watched => watched,
        };
        self.usage = watched.as_ref().ok().map(|(_, usage)| *usage);
        let reading = watched.map(|(watched, _)| Reading::new(watched.verdict, watched.change));
        Ok(Some(Ok(Frame::new(entry, reading, &mut self.has_begun)?)))
    }
}
