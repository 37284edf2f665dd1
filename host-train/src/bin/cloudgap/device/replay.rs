//! `device replay`: as `watch`, with the device's monitor.

use super::Spent;
use crate::input::{InputArgs, note_skipped};
use crate::output::Output;
use crate::status::Status;
use crate::watch::Log;
use cloudgap::device::Device;
use cloudgap::error::Result;
use cloudgap::monitor::Replay;
use std::path::PathBuf;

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
    pub fn run(self, device: &mut Device, output: Output) -> Result<Status> {
        let emulated = device.description().emulated;
        let mut replay = Replay::open(device, &self.set, self.input.options())?;
        note_skipped(replay.set());
        let held = replay.monitor();
        let mut log = Log::new(&held.settings, held.threshold, output, self.events);
        while !log.closed
            && let Some(frame) = replay.frame()?
        {
            log.spent = replay.usage().map(|usage| Spent { usage, emulated });
            log.print([frame])?;
        }
        drop(replay);
        if !output.json {
            eprintln!("at most: {}", Spent::new(device, device.peak()));
        }
        Ok(log.finish())
    }
}
