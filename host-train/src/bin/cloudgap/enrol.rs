//! `cloudgap enrol`: add references to a gallery, or remove some.

use super::input::InputArgs;
use super::labels::LabelArgs;
use super::output::{Output, note};
use super::prepare::PrepareArgs;
use super::values;
use crate::report::gallery::GalleryReport;
use crate::status::Status;
use cloudgap::error::Result;
use cloudgap::gallery::{self, GalleryFile, Options, Removal, Screening};
use cloudgap::model::ModelFile;
use cloudgap::network::Preset;
use cloudgap::save::{Contents, Targets};
use cloudgap_core::Metric;
use std::num::NonZeroU32;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap enrol parts/ -o parts.cgg --centre --points 128     a label for each folder
  cloudgap enrol log.npz -o rooms.cgg --labels rooms.csv --model rooms.cgm
  cloudgap enrol waves.npz -o waves.cgg --scale 1,1,1,sd=0.3 --points 64 --train
  cloudgap enrol hall.pcd -o rooms.cgg --label hall            add to a gallery
  cloudgap enrol -o rooms.cgg --remove 3,17 --remove-label attic";

const WAITING: &str = "waiting for another `enrol` in the same folder to finish";

/// Store labelled references in a gallery, or remove some
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The references: files, folders, or FILE#A..B
    set: Vec<PathBuf>,
    /// The gallery. One that exists is added to, and keeps its metric and preprocessing
    #[arg(short, long, value_name = "GALLERY")]
    output: PathBuf,
    /// Start the gallery afresh
    #[arg(long, requires = "set", conflicts_with_all = ["remove", "remove_label", "salvage"])]
    replace: bool,
    /// Keep the intact references of a gallery that is damaged or cut short
    #[arg(long)]
    salvage: bool,
    /// Remove the references with these indices
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    remove: Vec<u32>,
    /// Remove the references with this label
    #[arg(long, value_name = "LABEL")]
    remove_label: Vec<String>,
    /// The ProductNet that screens; the gallery carries it [default: the built-in one, if it fits]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Search with a solver alone
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
    /// Train the model on the gallery's own references, as they are after preprocessing
    #[arg(long, conflicts_with_all = ["model", "no_model"])]
    train: bool,
    /// The size of the network that --train makes
    #[arg(long, requires = "train", default_value = "small")]
    preset: Preset,
    /// Scales the time that --train takes: 0.1 for a first look, 4 for less error
    #[arg(long, value_name = "FACTOR", requires = "train", default_value_t = 1.0, value_parser = values::effort)]
    effort: f64,
    /// What to measure [default: the model's, or w1]
    #[arg(long, value_parser = super::method::metric_parser(), ignore_case = true)]
    metric: Option<Metric>,
    /// The distance beyond which searches answer "none of these"; inf for no limit
    #[arg(long, value_name = "DISTANCE", value_parser = values::gallery_threshold, allow_negative_numbers = true)]
    threshold: Option<f32>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    prepare: PrepareArgs,
    /// Reduce references and queries to at most N points
    #[arg(long, value_name = "N", value_parser = values::gallery_points, help_heading = "Preprocessing")]
    points: Option<NonZeroU32>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(mut args: Args, output: Output) -> Result<Status> {
    if !args.replace && args.output.is_file() {
        // New references are read as the gallery's others were.
        let keeps_zeros = |file: GalleryFile| file.gallery().settings().recipe.keep_zeros;
        args.input.keep_invalid |= GalleryFile::salvage(&args.output).is_ok_and(keeps_zeros);
    }
    let path = &args.output;
    let inputs = args.set.iter().chain(&args.model);
    let inputs = inputs.chain(&args.labels.labels);
    Targets::new(&[("--output", Some(path), Contents::Gallery)], inputs)?;
    let (preset, effort) = (args.preset, args.effort);
    let options = Options {
        metric: args.metric,
        recipe: args.prepare.recipe(args.points, args.input.keep_invalid)?,
        screening: match &args.model {
            Some(path) => Screening::Model(ModelFile::load(path)?),
            None if args.no_model => Screening::None,
            None if args.train => Screening::Train { preset, effort },
            None => Screening::Auto,
        },
        threshold: args.threshold,
        replace: args.replace,
        salvage: args.salvage,
        remove: Removal {
            indices: args.remove.into_iter().collect(),
            labels: args.remove_label,
        },
        on_wait: Some(|| note("note", WAITING)),
        ..Options::default()
    };
    let clouds = (!args.set.is_empty()).then(|| args.labels.open(&args.set, &args.input));
    let enrolled = gallery::enrol(path, clouds.transpose()?.into_iter().flatten(), &options)?;
    enrolled.notes.iter().for_each(|text| note("note", text));
    let mut report = GalleryReport::new(path, &enrolled.file.gallery());
    report.changes = Some(enrolled.changes);
    output.print(&report).map(|()| Status::Success)
}
