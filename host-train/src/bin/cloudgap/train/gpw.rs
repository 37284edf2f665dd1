//! `cloudgap train gpw`.

use crate::input::InputArgs;
use crate::output::Output;
use crate::report::gpw::MapReport;
use cloudgap::error::Result;
use cloudgap::gpw::Arch;
use cloudgap::model::Sizes;
use cloudgap::train::Hardware;
use cloudgap::train::gpw::{Options, has_unequal_scales, train};
use cloudgap_core::Metric;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap train gpw sensors.csv --window 64 --standardise -o drift.cgm
  cloudgap train gpw 'spectra.npy#0..500' --latent 4 --arch linear -o spectra.cgm";

/// A map to a few dimensions that keeps most of the distance, and never adds to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The clouds, in the order they were recorded: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// The model file to write [default: model.cgm, if there is none yet]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The dimensions to project to [default: 8, or all if there are fewer]
    #[arg(long, value_name = "K")]
    latent: Option<usize>,
    /// Divide each feature by its standard deviation; the model carries that step
    #[arg(long, alias = "standardize")]
    standardise: bool,
    /// The family of maps
    #[arg(long, default_value = "default", ignore_case = true)]
    arch: Arch,
    /// The distance to bound: w1 or w2
    #[arg(long, default_value = "w2", ignore_case = true, hide_possible_values = true, value_parser = crate::method::metric_parser())]
    metric: Metric,
    /// Subsample each cloud to N or MIN..MAX points [default: whole clouds, up to 400 points]
    #[arg(long, value_name = "N")]
    points: Option<Sizes>,
    /// Scales the steps, and so the time
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = crate::values::effort)]
    effort: f64,
    /// Where to train
    #[arg(long, default_value = "cpu", ignore_case = true)]
    device: Hardware,
    /// The same seed gives the same file
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let options = Options {
        metric: args.metric,
        arch: args.arch,
        latent: args.latent,
        standardise: args.standardise,
        effort: args.effort,
        hardware: args.device,
        seed: args.seed,
        ..Options::default()
    };
    options.check()?;
    let path = super::destination(args.output.as_deref(), None, &args.set)?;
    let corpus = crate::corpus::read(&args.set, &args.input, None, args.points, args.seed)?;
    let trained = train(&corpus, &options)?;
    trained.file.save(&path)?;
    if !args.standardise && has_unequal_scales(&corpus) {
        eprintln!(
            "note: some features spread over 100 times as far as others, and so decide the \
             distance; --standardise gives each the same weight"
        );
    }
    let mut report = MapReport::new(&path, &trained.file.gpw()?);
    report.scores = trained.scores;
    output.print(&report)
}
