//! `cloudgap train productnet`.

use crate::input::InputArgs;
use crate::output::Output;
use crate::report::model::ModelReport;
use cloudgap::error::{Context, Result};
use cloudgap::model::{ModelFile, Sizes};
use cloudgap::network::{Arch, DeviceBudget, Precision, Preset};
use cloudgap::plot;
use cloudgap::train::Hardware;
use cloudgap::train::productnet::{Choices, Frame, Options, train};
use cloudgap_core::Metric;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap train productnet scans/ -o rooms.cgm
  cloudgap train productnet shapes.npy --points 20..200 --preset small -o shapes.cgm
  cloudgap train productnet 'log.npz#0..2000' --metric w2 --frame fixed -o stream.cgm
  cloudgap train productnet scans/ --flash 64K --cycles 500000 -o fitted.cgm
  cloudgap train productnet new-site/ --from rooms.cgm --effort 0.2 -o tuned.cgm";

/// A network that estimates the distance between two clouds from a sketch of each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The clouds, in the order they were recorded: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// The model file to write [default: model.cgm, if there is none yet]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The distance to estimate
    #[arg(long, default_value = "w1", ignore_case = true, value_parser = crate::method::metric_parser())]
    metric: Metric,
    /// Subsample each cloud to N or MIN..MAX points [default: whole clouds, up to 400 points]
    #[arg(long, value_name = "N")]
    points: Option<Sizes>,
    /// The network's size [default: default]
    #[arg(long)]
    preset: Option<Preset>,
    /// Pick the largest network whose model and code fit this many bytes, such as 65536 or 64K
    #[arg(long, value_name = "BYTES", value_parser = bytes, conflicts_with = "preset")]
    flash: Option<usize>,
    /// Pick the largest network that sketches a cloud and compares it in this many Cortex-M4 cycles
    #[arg(long, value_name = "N", conflicts_with = "preset")]
    cycles: Option<usize>,
    /// The network; those of the paper have its sizes, a fixed frame and f32 weights
    #[arg(long, default_value = "default")]
    arch: Arch,
    /// Fine-tune this model, and keep its metric, network, frame, precision and --points
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["metric", "preset", "flash", "cycles", "arch", "frame"])]
    from: Option<PathBuf>,
    /// Where points are measured from [default: own]
    #[arg(long)]
    frame: Option<Frame>,
    /// How the weights are stored [default: i16]
    #[arg(long)]
    precision: Option<Precision>,
    /// Scales the labels and the steps, and so the time: 0.1 for a first look, 4 for less error
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = crate::values::effort)]
    effort: f64,
    /// Draw the loss curve, the errors and the worst pairs on one sheet
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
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
    args.device.check()?;
    let inputs = args.set.iter().chain(&args.from);
    let path = super::destination(args.output.as_deref(), args.plot.as_deref(), inputs)?;
    let choices = Choices {
        preset: args.preset,
        budget: DeviceBudget {
            flash_bytes: args.flash,
            cycles: args.cycles,
        },
        frame: args.frame,
        precision: args.precision,
        ..Choices::default()
    };
    choices.check(args.arch)?;
    let mut options = Options {
        metric: args.metric,
        arch: args.arch,
        from: args.from.as_deref().map(ModelFile::load).transpose()?,
        effort: args.effort,
        hardware: args.device,
        seed: args.seed,
        ..Options::default()
    };
    let net = options.from.as_ref().map(ModelFile::productnet);
    let dims = net.transpose()?.map(|net| net.shape().dims);
    let sizes = args.points.or(options.sizes());
    let corpus = crate::corpus::read(&args.set, &args.input, dims, sizes, args.seed)?;
    choices.apply(&mut options, &corpus)?;
    let trained = train(&corpus, &options)?;
    trained.file.save(&path)?;
    if let Some(plot) = &args.plot {
        let name = path.to_string_lossy();
        plot::sheet(&name, &trained.record.history, &trained.evaluation).save(plot)?;
    }
    let mut report = ModelReport::new(&path, &trained.file)?;
    report.scores = trained.evaluation.scores;
    output.print(&report)
}

fn bytes(text: &str) -> Result<usize> {
    let text = text.trim().to_ascii_uppercase();
    let digits = text.find(|c: char| !c.is_ascii_digit());
    let (number, unit) = text.split_at(digits.unwrap_or(text.len()));
    let unit = match unit.trim().trim_end_matches("IB").trim_end_matches('B') {
        "" => Some(1),
        "K" => Some(1 << 10),
        "M" => Some(1 << 20),
        _ => None,
    };
    let bytes = unit.and_then(|unit| number.parse::<usize>().ok()?.checked_mul(unit));
    bytes.context("write a whole number of bytes, such as 65536 or 64K")
}
