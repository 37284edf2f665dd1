//! `device replay`: as `watch`, with the device's monitor.

use super::Spent;
use crate::input::InputArgs;
use crate::output::Output;
use crate::watch::{Log, frames};
use cloudgap::device::Device;
use cloudgap::error::{Context, Result};
use cloudgap::monitor::{self, Reading};
use std::path::PathBuf;
use std::process::ExitCode;

/// Show a log's frames to the device's monitor, from a state with no alarm
#[derive(clap::Args)]
pub struct Args {
    /// The frames, in the order of time: files, folders, FILE#A..B, or - for standard input
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// Print only the frames at which the alarm changes
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let held = device.description().monitor;
        let held =
            held.context("the device holds no monitor: upload one that `calibrate` wrote")?;
        let set = frames(&self.set, self.input.options(), &held.settings)?;
        let mut log = Log::new(&held.settings, held.threshold, output, self.events);
        device.acknowledge()?;
        for entry in set {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    log.trouble(&error)?;
                    continue;
                }
            };
            let frame = monitor::narrow(&held.settings, &entry.cloud);
            let watched =
                match frame.and_then(|frame| device.watch_from(&frame, held.settings.origin)) {
                    Err(error) if device.has_failed() => return Err(error.context(entry.name)),
                    watched => watched,
                };
            log.spent = (watched.as_ref().ok()).map(|(_, usage)| Spent::new(device, *usage));
            let reading = watched.map(|(watched, _)| match watched.verdict {
                Some(verdict) => Reading {
                    verdict,
                    filling: false,
                    change: watched.change,
                },
                None => Reading::FILLING,
            });
            log.add(&entry, reading)?;
            log.flush()?;
            if log.closed {
                break;
            }
        }
        if !output.json {
            eprintln!("at most: {}", Spent::new(device, device.peak()));
        }
        Ok(log.finish())
    }
}
