//! `cloudgap compare`: the distance between two clouds, or between each pair of a list.

mod features;
pub mod pairs;
pub mod report;

use super::input::InputArgs;
use super::method::MethodArgs;
use super::output::Output;
use crate::status::Status;
use cloudgap::compare::{Comparer, Comparison, Options, PairList, Side};
use cloudgap::error::{Context, Result, bail, ensure};
use cloudgap::save::{Contents, Targets, file_of};
use cloudgap::{Cloud, plot, read, save};
use report::Report;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  cloudgap compare before.ply after.ply
  cloudgap compare 'log.npz#0' 'log.npz#40' --model rooms.cgm --json
  cloudgap compare home.pcd here.pcd --threshold 0.25      status 1 for a change
  cloudgap compare old.las new.las --residuals change.ply --plot change.svg
  cloudgap compare a.csv b.csv --metric w2 --method sinkhorn --tolerance 0.05
  cloudgap compare a.pcd b.pcd --share 0.95                ignore outliers
  cloudgap compare a.pcd b.pcd --metric hausdorff --percentile 95
  cloudgap compare a.csv b.csv --method gpw --latent 4 --standardise --plot why.svg
  cloudgap compare --pairs list.csv > distances.csv

Status: 0 for success, 1 where --threshold found a change, 2 for trouble, and 3 where
--threshold is undecided.";

/// Find the distance between two clouds, with proven bounds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    clouds: CloudArgs,
    /// Ask whether the distance is above this; on large clouds, stop once the bounds decide
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Rotate the first cloud about the z axis until it is nearest the second, and give the angle
    #[arg(long, conflicts_with_all = ["pairs", "threshold", "residuals", "plot", "noise_floor"])]
    yaw: bool,
    /// Also estimate how far each cloud would be from another random sample of the same scene
    #[arg(long, conflicts_with = "pairs")]
    noise_floor: bool,
    /// Write the second cloud coloured by change, for CloudCompare or MeshLab
    #[arg(long, value_name = "OUT.ply", conflicts_with = "pairs")]
    residuals: Option<PathBuf>,
    /// The cloud that --residuals writes: a shows what has gone, and b what has come [default: b]
    #[arg(long, requires = "residuals", value_parser = ["a", "b"])]
    side: Option<String>,
    /// Draw both clouds, and where they differ; for gpw, their projections and the leading features
    #[arg(long, value_name = "OUT.svg", conflicts_with = "pairs")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    input: InputArgs,
}

/// The clouds to compare, on the host or on a device.
#[derive(clap::Args)]
pub struct CloudArgs {
    /// The first cloud: a file, FILE#N, or - for standard input
    #[arg(required_unless_present = "pairs")]
    pub a: Option<PathBuf>,
    /// The second cloud
    #[arg(required_unless_present = "pairs")]
    pub b: Option<PathBuf>,
    /// Compare each row of a table with the columns a and b, whose paths are relative to it
    #[arg(long, value_name = "LIST.csv", conflicts_with_all = ["a", "b"])]
    pub pairs: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let options = Options {
        threshold: args.threshold,
        yaw: args.yaw,
        ..args.method.options()?
    };
    let comparer = Comparer::new(&options)?;
    let reading = args.input.options();
    match (&args.clouds.pairs, &args.clouds.a, &args.clouds.b) {
        (Some(path), ..) => {
            let list = PairList::read(path)?;
            pairs::run(&comparer, &options, (path, &list), &reading, output)
        }
        (None, Some(a), Some(b)) => compare_two(&comparer, [a, b], &args, output),
        _ => bail!("name two clouds, or a list with --pairs"),
    }
}

fn compare_two(
    comparer: &Comparer,
    specs: [&Path; 2],
    args: &Args,
    output: Output,
) -> Result<Status> {
    let residuals = args.residuals.as_deref();
    let outputs = [
        ("--residuals", residuals, Contents::Residuals),
        ("--plot", args.plot.as_deref(), Contents::Figure),
    ];
    let inputs = specs.into_iter().chain(args.method.model.as_deref());
    Targets::new(&outputs, inputs)?;
    let [a, b] = read_both(specs, &args.input.options())?;
    let names = specs.map(|spec| spec.to_string_lossy());
    let names = [&*names[0], &*names[1]];
    let (result, features) = match comparer.is_projected() {
        true => explain_and_draw(comparer, [&a, &b], names, args)?,
        false => (compare_and_draw(comparer, [&a, &b], names, args)?, None),
    };
    let status = report::status(&result);
    let mut report = Report::new(names[0], names[1], &result);
    (report.columns, report.features) = (a.columns(), features);
    if args.noise_floor {
        let floor = |cloud, name: &str| comparer.noise_floor(cloud).context(name.to_owned());
        report.noise_floor = Some([floor(&a, names[0])?, floor(&b, names[1])?]);
    }
    let printed = output.print(&report);
    report::keep_status(printed, status)
}

pub fn read_both(specs: [&Path; 2], reading: &read::Options) -> Result<[Cloud; 2]> {
    ensure!(
        specs != [Path::new("-"); 2],
        "standard input can be only one of the clouds: name a file for the other"
    );
    if file_of(specs[0]) == file_of(specs[1]) {
        let mut file = read::Cache::new(reading, specs);
        return Ok([file.cloud(specs[0])?, file.cloud(specs[1])?]);
    }
    let [a, b] = specs.map(|spec| move || read::cloud(spec, reading));
    let (a, b) = rayon::join(a, b);
    Ok([a?, b?])
}

fn compare_and_draw(
    comparer: &Comparer,
    [a, b]: [&Cloud; 2],
    names: [&str; 2],
    args: &Args,
) -> Result<Comparison> {
    let failure = || format!("cannot compare {} with {}", names[0], names[1]);
    let locate = |side| comparer.locate(a, b, side).with_context(failure);
    let side = match args.side.as_deref() {
        Some("a") => Side::A,
        _ => Side::B,
    };
    let (result, changes) = match (&args.plot, &args.residuals) {
        (None, None) => return comparer.compare(a, b).with_context(failure),
        (None, Some(_)) => locate(side)?,
        (Some(path), _) => {
            let (a, b) = rayon::join(|| locate(Side::A), || locate(Side::B));
            let ((_, a), (result, b)) = (a?, b?);
            plot::changes(names, &result, [&a, &b]).save(path)?;
            (result, if side == Side::A { a } else { b })
        }
    };
    if let Some(path) = &args.residuals {
        save::replace(path, |file| changes.write_ply(file))?;
        if a.dims() > 3 {
            let (path, dims) = (path.display(), a.dims());
            eprintln!("warning: {path} shows the first 3 of {dims} coordinates");
        }
    }
    Ok(result)
}

fn explain_and_draw(
    comparer: &Comparer,
    [a, b]: [&Cloud; 2],
    names: [&str; 2],
    args: &Args,
) -> Result<(Comparison, Option<Vec<features::Feature>>)> {
    ensure!(
        args.residuals.is_none(),
        "--residuals does not apply to gpw: use --plot, or --method auto"
    );
    let failure = || format!("cannot compare {} with {}", names[0], names[1]);
    let (result, explanation) = comparer.explain(a, b).with_context(failure)?;
    if let Some((path, explanation)) = args.plot.as_ref().zip(explanation.as_ref()) {
        plot::projection(names, &result, explanation, a.columns())?.save(path)?;
    }
    let features = explanation.map(|explanation| features::leading(&explanation, a.columns()));
    Ok((result, features))
}
