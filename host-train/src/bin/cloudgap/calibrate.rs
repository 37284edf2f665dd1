//! `cloudgap calibrate`: learn what normal frames look like.

use super::input::{InputArgs, note_columns, open_set};
use super::method::metric_parser;
use super::output::{Output, note};
use super::prepare::PrepareArgs;
use super::values;
use crate::report::monitor::MonitorReport;
use crate::status::Status;
use cloudgap::compare::Method;
use cloudgap::error::{Context, Result};
use cloudgap::model::ModelFile;
use cloudgap::monitor::{self, Options};
use cloudgap::read;
use cloudgap::save::{Contents, Targets};
use cloudgap_core::Metric;
use cloudgap_core::monitor::Rule;
use std::num::NonZeroU32;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap calibrate 'night.mcap#0..1000' -o room.cgm --range 0.1..8
  cloudgap calibrate empty-belt/ -o belt.cgm --method exact --false-alarms 0.1%
  cloudgap calibrate gas.csv -o gas.cgm --model gas-map.cgm --window 8 --slide 64";

/// Learn a monitor's reference and threshold from normal frames
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Normal frames, in the order of time: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// The monitor to write, such as room.cgm
    #[arg(short, long, value_name = "MONITOR")]
    output: PathBuf,
    /// The cloud to compare frames with [default: the most typical of the first five]
    #[arg(long, value_name = "CLOUD")]
    reference: Option<PathBuf>,
    /// After each frame, compare the latest N points in place of that frame
    #[arg(long, value_name = "N")]
    slide: Option<NonZeroU32>,
    #[command(flatten)]
    alarm: AlarmArgs,
    #[command(flatten)]
    solver: MethodArgs,
    #[command(flatten)]
    prepare: PrepareArgs,
    /// Reduce frames to at most N points [default: twice the largest; at most 1024 for a w1 or w2 solver]
    #[arg(long, value_name = "N", value_parser = values::points, help_heading = "Preprocessing")]
    points: Option<NonZeroU32>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Alarm")]
struct AlarmArgs {
    /// The fraction of normal frames that lie over the threshold, as 0.01 or 1%
    #[arg(long, value_name = "RATE", default_value = "1%", value_parser = rate, allow_hyphen_values = true)]
    false_alarms: f32,
    /// Frames in a row over the threshold that raise the alarm
    #[arg(long, value_name = "N", default_value_t = Rule::DEFAULT.raise)]
    debounce: u16,
    /// Frames in a row within the threshold that clear it [default: as --debounce]
    #[arg(long, value_name = "N")]
    clear: Option<u16>,
    /// The lasting rise that adds up to drift, in deviations of the noise [default: 0.5]
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    slack: Option<f32>,
    /// Raise no alarm for slow drift
    #[arg(long, conflicts_with = "slack")]
    no_drift: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
struct MethodArgs {
    /// What to measure [default: the model's; or w1, or hausdorff where returns come and go]
    #[arg(long, value_parser = metric_parser(), ignore_case = true)]
    metric: Option<Metric>,
    /// How to find it [default: the model's, or a built-in ProductNet if one fits, or exact]
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    method: Option<Method>,
    /// A ProductNet or a GPW map; the monitor carries it
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Move only the cheapest fraction of the mass, such as 0.98, to ignore outliers and lost returns
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    share: Option<f32>,
    /// For hausdorff: take this percentile, such as 98, in place of the farthest point
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    percentile: Option<f32>,
    /// Stop a frame's solve when its proven interval's width over its upper end is this small
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    tolerance: Option<f32>,
    /// Stop a frame's solve after this many pivots or Sinkhorn iterations
    #[arg(long, value_name = "N")]
    max_iterations: Option<u32>,
}

fn rate(text: &str) -> Result<f32> {
    Ok(match text.trim().strip_suffix('%') {
        Some(percent) => (percent.trim().parse::<f64>()? / 100.0) as f32,
        None => text.trim().parse()?,
    })
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let path = &args.output;
    let inputs = args.set.iter().chain(&args.reference);
    let inputs = inputs.chain(&args.solver.model);
    Targets::new(&[("--output", Some(path), Contents::Monitor)], inputs)?;
    let (reading, options) = (args.input.options(), args.options()?);
    let mut entries = open_set(&args.set, &reading)?.peekable();
    if let Some(Ok(first)) = entries.peek() {
        note_columns(&first.cloud);
    }
    let clouds = entries.map(|entry| Ok(entry?.cloud));
    let calibrated = monitor::calibrate(clouds, &options)?;
    calibrated.file.save(path)?;

    for text in calibrated.notes(&options)? {
        note(if text.is_warning() { "warning" } else { "note" }, text);
    }
    output.print(&MonitorReport::new(path, &calibrated.file.monitor()?))?;
    Ok(Status::Success)
}

impl Args {
    fn options(&self) -> Result<Options> {
        let (alarm, solver, reading) = (&self.alarm, &self.solver, self.input.options());
        let whole = read::Options {
            window: None,
            ..reading.clone()
        };
        let reference =
            |spec: &PathBuf| read::cloud(spec, if spec.exists() { &whole } else { &reading });
        let window = reading.window.map(NonZeroU32::try_from).transpose();
        let too_many = || format!("--window takes at most {} rows", u32::MAX);
        let slack = alarm.slack.or(Rule::DEFAULT.slack);
        Ok(Options {
            method: solver.method,
            metric: solver.metric,
            model: solver.model.as_deref().map(ModelFile::load).transpose()?,
            share: solver.share,
            percentile: solver.percentile,
            tolerance: solver.tolerance,
            max_iterations: solver.max_iterations,
            recipe: self.prepare.recipe(self.points, self.input.keep_invalid)?,
            rule: Rule {
                false_alarms: alarm.false_alarms,
                raise: alarm.debounce,
                clear: alarm.clear.unwrap_or(alarm.debounce),
                slack: slack.filter(|_| !alarm.no_drift),
            },
            slide: self.slide,
            window: window.ok().with_context(too_many)?,
            reference: self.reference.as_ref().map(reference).transpose()?,
            ..Options::default()
        })
    }
}
