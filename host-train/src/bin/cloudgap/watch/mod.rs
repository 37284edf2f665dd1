//! `cloudgap watch`: a monitor's verdict on each frame of a log.

mod line;
mod log;

pub use log::Log;

use super::input::{InputArgs, note_skipped};
use super::output::Output;
use crate::status::Status;
use cloudgap::error::Result;
use cloudgap::model::ModelFile;
use cloudgap::monitor::{self, Frames, Watcher};
use cloudgap::save::{Contents, Targets};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap watch room.cgm today.mcap --plot today.svg
  cloudgap watch room.cgm scans/ --events          only where the alarm starts or ends
  sensor | cloudgap watch gas.cgm - --input-format csv --json

The status is 0 if the alarm stayed off, 1 if it came on, and 2 for trouble.";

/// Run a monitor over frames, and report changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The monitor, from `cloudgap calibrate`
    monitor: PathBuf,
    /// The frames, in the order of time: files, folders, FILE#A..B, or - for standard input
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// Print only the frames at which the alarm changes
    #[arg(long)]
    events: bool,
    /// Draw the distance over time, with its threshold and alarms
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// The model of a monitor that does not carry it
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let inputs = args.set.iter().chain([&args.monitor]).chain(&args.model);
    let plot = args.plot.as_deref();
    Targets::new(&[("--plot", plot, Contents::Figure)], inputs)?;
    let file = monitor::load(&args.monitor)?;
    let model = args.model.as_deref().map(ModelFile::load).transpose()?;
    let monitor = match &model {
        Some(model) => file.monitor()?.with_model(model.model())?,
        None => file.monitor()?,
    };
    let watcher = Watcher::new(monitor)?;
    let threshold = monitor.noise().threshold;
    let mut log = Log::new(monitor.settings(), threshold, output, args.events);
    let mut frames = Frames::open(watcher, &args.set, args.input.options())?;
    note_skipped(frames.set());
    while !log.closed || plot.is_some() {
        match frames.batch()? {
            batch if batch.is_empty() => break,
            batch => log.print(batch)?,
        }
    }
    if let Some(path) = plot {
        let title = format!("Distance from the reference of {}", args.monitor.display());
        log.figure(&title).save(path)?;
    }
    Ok(log.finish())
}
