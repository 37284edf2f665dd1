//! `cloudgap demo`: the whole job on simulated scans.

use super::output::Output;
use crate::report::model::ModelReport;
use crate::status::Status;
use cloudgap::error::{Context, Result};
use cloudgap::eval;
use cloudgap::network::Preset;
use cloudgap::pairs::{Corpus, Kind, Sampler};
use cloudgap::progress::Task;
use cloudgap::save::{Contents, Targets, own};
use cloudgap::simulate::{Building, Lidar};
use cloudgap::train::productnet::{Options, train};
use cloudgap::{Cloud, save};
use cloudgap_core::Metric;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::Serialize;
use std::fmt;
use std::fmt::Write;
use std::path::{Path, PathBuf};

const BUILDINGS: usize = 20;
const SCANS_PER_BUILDING: usize = 150;

/// The first line of the scans, by which a later demo knows that it may replace the files.
const BANNER: &str = "# Simulated by `cloudgap demo`.";

const HEADING: &str = "\
W1 distance in metres, between scans of a building that the model never saw:

  scans          exact  estimate     likely range     proven range
";

const EXAMPLES: &str = "\
Examples:
  cloudgap demo
  cloudgap demo --out /tmp/demo --effort 1    train as long as `train` does";

/// Simulate a lidar, train a model on its scans, and compare the estimates with exact values
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the model and the scans
    #[arg(long, value_name = "DIR", default_value = "cloudgap-demo")]
    out: PathBuf,
    /// Scales the training's labels and steps, and so its time
    #[arg(long, value_name = "FACTOR", default_value_t = 0.25, value_parser = super::values::effort)]
    effort: f64,
    /// The same seed gives the same files
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Serialize)]
struct Report {
    model: ModelReport,
    scans: String,
    /// On random pairs from a building that training never saw.
    error: f32,
    pairs: Vec<Pair>,
}

#[derive(Serialize)]
struct Pair {
    kind: Kind,
    exact: f32,
    distance: f32,
    likely_low: f32,
    likely_high: f32,
    lower: f32,
    upper: f32,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let (model_path, scans_path) = (args.out.join("rooms.cgm"), args.out.join("scans.csv"));
    // Users' own files are likely to have these names.
    let is_demo = own::is_text(&scans_path, BANNER);
    for path in [&model_path, &scans_path] {
        save::check_kind(path, "from an earlier demo", |_| is_demo)
            .context("choose another --out")?;
    }
    save::create_folder(&args.out)?;
    let outputs = [("--out", Some(&*model_path), Contents::Model)];
    Targets::new(&outputs, None::<&Path>)?;
    let rng = &mut ChaCha8Rng::seed_from_u64(args.seed);
    let mut drive = || Lidar::default().drive(&Building::random(rng), SCANS_PER_BUILDING, rng);

    eprintln!(
        "Driving a simulated lidar through {BUILDINGS} buildings, and training on its scans."
    );
    let scans = Corpus::unnamed((0..BUILDINGS).flat_map(|_| drive()), args.seed)?;
    let options = Options {
        widths: Preset::Small.widths(),
        effort: args.effort,
        seed: args.seed,
        ..Options::default()
    };
    let trained = train(&scans, &options)?;

    // The scans go first, since they mark the model as a demo's.
    let unseen = drive();
    save_scans(&scans_path, &unseen)?;
    trained.file.save(&model_path)?;
    let unseen = Corpus::unnamed(unseen, args.seed)?;
    let net = trained.file.productnet()?;
    let sampler = Sampler::new(&unseen, Metric::W1);
    let mut pairs = Vec::new();
    for (kind, count) in [(Kind::Random, 6), (Kind::Consecutive, 3)] {
        let groups = sampler.label(kind, count, rng, &Task::default())?;
        pairs.extend(eval::trials(&net, &groups)?.iter().map(|trial| Pair {
            kind,
            exact: trial.truth,
            distance: trial.estimate.value,
            likely_low: trial.estimate.likely_low,
            likely_high: trial.estimate.likely_high,
            lower: trial.estimate.bounds.lower,
            upper: trial.estimate.bounds.upper,
        }));
    }
    output.print(&Report {
        model: ModelReport::new(&model_path, &trained.file)?,
        scans: scans_path.display().to_string(),
        error: eval::evaluate(&net, &unseen, 1000, args.seed)?.scores[0].error,
        pairs,
    })?;
    Ok(Status::Success)
}

fn save_scans(path: &Path, scans: &[Cloud]) -> Result<()> {
    let mut text = format!("{BANNER} {}\nframe,x,y\n", own::SEAL);
    for (frame, scan) in scans.iter().enumerate() {
        for point in scan.points() {
            writeln!(text, "{frame},{:.4},{:.4}", point[0], point[1])?;
        }
    }
    save::replace(path, |file| Ok(file.write_all(&own::seal(text.into()))?))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n{}", self.model)?;
        f.write_str(HEADING)?;
        for pair in &self.pairs {
            let kind = match pair.kind {
                Kind::Random => "any two",
                _ => "consecutive",
            };
            writeln!(
                f,
                "  {kind:<12}{:>8.3}{:>10.3}{:>9.3} ..{:>6.3}{:>9.3} ..{:>6.3}",
                pair.exact,
                pair.distance,
                pair.likely_low,
                pair.likely_high,
                pair.lower,
                pair.upper
            )?;
        }
        writeln!(
            f,
            "\nOver 1000 random pairs there, the estimate is {:.1}% off on average.",
            100.0 * self.error
        )?;
        let (scans, model) = (&self.scans, &self.model.file);
        writeln!(f, "Those scans are in {scans}. Next, try:\n")?;
        let [a, b] = [0, 40].map(|frame| shell_word(&format!("{scans}#{frame}")));
        let model = shell_word(model);
        writeln!(f, "  cloudgap compare {a} {b} --model {model}")
    }
}

/// Quoted, so that a path in a suggested command stays one word.
fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
