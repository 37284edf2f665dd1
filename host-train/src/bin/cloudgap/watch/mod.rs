//! `cloudgap watch`: a monitor's verdict on each frame of a log.

mod line;
mod log;

pub use log::Log;

use super::input::{InputArgs, open_set};
use super::monitor_report::steps_within_limit;
use super::output::Output;
use super::targets::{Targets, file_of};
use cloudgap::error::{Context, Result, ensure};
use cloudgap::model::ModelFile;
use cloudgap::monitor::{self, Watcher};
use cloudgap::read;
use cloudgap_core::monitor::{Monitor, Settings};
use std::path::PathBuf;
use std::process::ExitCode;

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

/// A first frame of over this many times the reference's points is taken for a whole log.
const POOLED: usize = 5;

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    let inputs = args.set.iter().chain([&args.monitor]).chain(&args.model);
    Targets::new(&[("--plot", args.plot.as_deref(), &["svg"])], inputs)?;
    let file = monitor::load(&args.monitor)?;
    let model = args.model.as_deref().map(ModelFile::load).transpose()?;
    let monitor = match &model {
        Some(model) => file.monitor()?.with_model(model.model())?,
        None => file.monitor()?,
    };
    let mut watcher = Watcher::new(monitor)?;
    let mut log = Log::new(
        monitor.settings(),
        monitor.noise().threshold,
        output,
        args.events,
    );
    // A pipe's frames are judged as they come.
    let is_live = |spec: &PathBuf| !(file_of(spec).is_file() || spec.is_dir());
    let mut reading = args.input.options();
    reading.keep_invalid |= monitor.keeps_zeros();
    let (live, mut set) = (
        args.set.iter().any(is_live),
        frames(&args.set, reading, monitor.settings())?,
    );
    while !log.closed || args.plot.is_some() {
        let batch = if live {
            Vec::from_iter(set.next())
        } else {
            set.batch()
        };
        if batch.is_empty() {
            break;
        }
        if let (false, Some(Ok(first))) = (log.has_begun(), batch.first()) {
            check_first(&monitor, first)?;
        }
        let clouds: Vec<_> = batch
            .iter()
            .flatten()
            .map(|entry| entry.cloud.clone())
            .collect();
        let mut readings = watcher.watch(&clouds).into_iter();
        for entry in batch {
            match entry {
                Ok(entry) => log.add(&entry, readings.next().context("a frame was lost")?)?,
                Err(error) => log.trouble(&error)?,
            }
        }
        log.flush()?;
    }

    if let Some(path) = &args.plot {
        let title = format!("Distance from the reference of {}", args.monitor.display());
        log.figure(&title).save(path)?;
    }
    Ok(log.finish())
}

/// Catches a log that is read otherwise than the normal frames were.
fn check_first(monitor: &Monitor, first: &read::Entry) -> Result<()> {
    let (settings, reference) = (monitor.settings(), monitor.reference());
    let limit = settings.recipe.points.map(|points| points.get() as usize);
    let is_whole = limit.is_none_or(|limit| reference.rows() < limit);
    if is_whole && steps_within_limit(settings).is_empty() && settings.window.is_none() {
        let (points, usual) = (first.cloud.len(), reference.count());
        ensure!(
            points <= (POOLED * usual.max(16)).max(limit.unwrap_or(0)),
            "{} has {points} points, but the reference has {usual}: if it holds several frames, \
             cut it with --frame-column or --window",
            first.name
        );
    }
    ensure!(
        reference.is_weighted() == first.cloud.weights().is_some() || first.cloud.is_empty(),
        "only one of the reference and {} has weights: give the --weight-column that `calibrate` had",
        first.name
    );
    Ok(())
}

/// A set, cut into frames as the monitor's normal ones were.
pub fn frames(
    set: &[PathBuf],
    mut reading: read::Options,
    settings: &Settings,
) -> Result<read::Set> {
    if reading.window.is_none() && reading.frame_column.is_none() {
        reading.window = settings.batch.map(TryInto::try_into).transpose()?;
    }
    open_set(set, &reading)
}
