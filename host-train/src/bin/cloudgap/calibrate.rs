//! `cloudgap calibrate`: learn what normal frames look like.

use super::input::{InputArgs, note_columns, open_set};
use super::method::metric_parser;
use super::monitor_report::MonitorReport;
use super::output::Output;
use super::prepare::PrepareArgs;
use super::targets::{ANY_ENDING, Targets};
use super::values;
use cloudgap::compare::Method;
use cloudgap::error::{Context, Result};
use cloudgap::model::ModelFile;
use cloudgap::monitor::{self, Options};
use cloudgap::{read, save};
use cloudgap_core::Metric;
use cloudgap_core::monitor::Rule;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  cloudgap calibrate 'night.mcap#0..1000' -o room.cgm --range 0.1..8
  cloudgap calibrate empty-belt/ -o belt.cgm --method exact --false-alarms 0.1%
  cloudgap calibrate gas.csv -o gas.cgm --model gas-map.cgm --window 8 --slide 64";

/// With fewer frames expected over the threshold than this, its rate is uncertain by a factor of 2.
const FEW_OVER: f32 = 5.0;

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
    /// The share of normal frames that lie over the threshold, as 0.01 or 1%
    #[arg(long, value_name = "RATE", default_value = "1%", value_parser = rate, allow_hyphen_values = true, help_heading = "Alarm")]
    false_alarms: f32,
    /// Frames in a row over the threshold that raise the alarm
    #[arg(long, value_name = "N", default_value_t = Rule::DEFAULT.raise, help_heading = "Alarm")]
    debounce: u16,
    /// Frames in a row within the threshold that clear it [default: as --debounce]
    #[arg(long, value_name = "N", help_heading = "Alarm")]
    clear: Option<u16>,
    /// The lasting rise that adds up to drift, in deviations of the noise [default: 0.5]
    #[arg(
        long,
        value_name = "K",
        allow_negative_numbers = true,
        help_heading = "Alarm"
    )]
    slack: Option<f32>,
    /// Raise no alarm for slow drift
    #[arg(long, conflicts_with = "slack", help_heading = "Alarm")]
    no_drift: bool,
    /// What to measure [default: the model's; or w1, or hausdorff where returns come and go]
    #[arg(long, value_parser = metric_parser(), ignore_case = true, help_heading = "Method")]
    metric: Option<Metric>,
    /// How to find it [default: the model's, or a built-in ProductNet if one fits, or exact]
    #[arg(
        long,
        ignore_case = true,
        hide_possible_values = true,
        help_heading = "Method"
    )]
    method: Option<Method>,
    /// A ProductNet or a GPW map; the monitor carries it
    #[arg(long, value_name = "FILE", help_heading = "Method")]
    model: Option<PathBuf>,
    /// Move only the cheapest share of the mass, such as 0.98, to pass over ghosts and lost returns
    #[arg(
        long,
        value_name = "S",
        allow_negative_numbers = true,
        help_heading = "Method"
    )]
    share: Option<f32>,
    /// For hausdorff: take this percentile, such as 98, in place of the farthest point
    #[arg(
        long,
        value_name = "P",
        allow_negative_numbers = true,
        help_heading = "Method"
    )]
    percentile: Option<f32>,
    /// Stop a frame's solve when its proven interval's width over its upper end is this small
    #[arg(
        long,
        value_name = "R",
        allow_negative_numbers = true,
        help_heading = "Method"
    )]
    tolerance: Option<f32>,
    /// Stop a frame's solve after this many pivots or sweeps
    #[arg(long, value_name = "N", help_heading = "Method")]
    max_iterations: Option<u32>,
    #[command(flatten)]
    prepare: PrepareArgs,
    /// Reduce frames to at most N points [default: twice the largest; at most 1024 for a w1 or w2 solver]
    #[arg(long, value_name = "N", value_parser = values::points, help_heading = "Preprocessing")]
    points: Option<NonZeroU32>,
    #[command(flatten)]
    input: InputArgs,
}

fn rate(text: &str) -> Result<f32> {
    Ok(match text.trim().strip_suffix('%') {
        Some(percent) => (percent.trim().parse::<f64>()? / 100.0) as f32,
        None => text.trim().parse()?,
    })
}

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    let path = &args.output;
    let inputs = args.set.iter().chain(&args.reference).chain(&args.model);
    Targets::new(&[("--output", Some(path), ANY_ENDING)], inputs)?;
    // A model has the same ending, and takes far longer to make again.
    save::check_kind(path, "a monitor", |path| {
        ModelFile::load(path).is_ok_and(|file| file.is_monitor())
    })?;
    let (reading, options) = (args.input.options(), args.options()?);
    let mut entries = open_set(&args.set, &reading)?.peekable();
    if let Some(Ok(first)) = entries.peek() {
        note_columns(&first.cloud);
    }
    let clouds = entries.map(|entry| Ok(entry?.cloud));
    let calibrated = monitor::calibrate(clouds, &options)?;
    calibrated.file.save(path)?;

    let monitor = calibrated.file.monitor()?;
    let (frames, rate) = (monitor.noise().frames, options.rule.false_alarms);
    if frames as f32 * rate < FEW_OVER - 0.1 {
        eprintln!(
            "note: {frames} frames give only a rough threshold for this false-alarm rate; {:.0} or more give a good one",
            2.0 * FEW_OVER / rate
        );
    }
    if options.rule.slack.is_some() && monitor.noise().drift_level >= monitor.noise().threshold {
        eprintln!(
            "warning: the slack reaches the threshold, so no drift can add up: lower --slack or \
             --false-alarms"
        );
    }
    if calibrated.empty > 0 {
        eprintln!("note: frames with no point: {}", calibrated.empty);
    }
    let ([fewest, most], settings) = (calibrated.points, monitor.settings());
    if calibrated.flicker && settings.metric != Metric::Hausdorff && settings.share == 1.0 {
        eprintln!(
            "note: frames have {fewest} to {most} points. Returns that come and go can hide a small \
             object, which `--metric hausdorff` with a `--percentile` may find"
        );
    } else if settings.metric == Metric::Hausdorff && args.metric.is_none() && args.model.is_none()
    {
        eprintln!(
            "note: frames have {fewest} to {most} points, so this monitor uses a Hausdorff percentile, \
             which passes over returns that come and go; `--metric w1` overrides that"
        );
    }
    if let Some(frame) = calibrated.first_alarm {
        eprintln!(
            "warning: frame {frame} of these would raise the alarm. If the scene changed there, leave \
             that part out; if not, raise --debounce"
        );
    }
    output.print(&MonitorReport::new(path, &monitor))?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn options(&self) -> Result<Options> {
        let reading = self.input.options();
        let whole = read::Options {
            window: None,
            ..reading.clone()
        };
        let reference =
            |spec: &PathBuf| read::cloud(spec, if spec.exists() { &whole } else { &reading });
        let window = reading.window.map(NonZeroU32::try_from).transpose();
        Ok(Options {
            method: self.method,
            metric: self.metric,
            model: self.model.as_deref().map(ModelFile::load).transpose()?,
            share: self.share,
            percentile: self.percentile,
            tolerance: self.tolerance,
            max_iterations: self.max_iterations,
            recipe: self.prepare.recipe(self.points)?,
            rule: Rule {
                false_alarms: self.false_alarms,
                raise: self.debounce,
                clear: self.clear.unwrap_or(self.debounce),
                slack: self
                    .slack
                    .or(Rule::DEFAULT.slack)
                    .filter(|_| !self.no_drift),
            },
            slide: self.slide,
            window: window
                .ok()
                .with_context(|| format!("--window takes at most {} rows", u32::MAX))?,
            reference: self.reference.as_ref().map(reference).transpose()?,
            ..Options::default()
        })
    }
}
