//! `cloudgap enrol`: add references to a gallery, or remove some.

mod change;
mod open;

use super::gallery_report::{Changes, GalleryReport};
use super::input::InputArgs;
use super::labels::LabelArgs;
use super::output::Output;
use super::prepare::PrepareArgs;
use super::targets::{ANY_ENDING, Targets};
use super::values;
use change::Added;
use cloudgap::error::{Context, Result, ensure};
use cloudgap::gallery::{self, Draft};
use cloudgap::network::Preset;
use cloudgap_core::Metric;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  cloudgap enrol parts/ -o parts.cgg --centre --points 128     a label for each folder
  cloudgap enrol log.npz -o rooms.cgg --labels rooms.csv --model rooms.cgm
  cloudgap enrol waves.npz -o waves.cgg --scale 1,1,1,sd=0.3 --points 64 --train
  cloudgap enrol hall.pcd -o rooms.cgg --label hall            add to a gallery
  cloudgap enrol -o rooms.cgg --remove 3,17 --remove-label attic";

/// Above this many points a solve takes a good part of a second.
const SLOW_POINTS: usize = 2048;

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

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    let path = &args.output;
    let inputs = args
        .set
        .iter()
        .chain(&args.model)
        .chain(&args.labels.labels);
    Targets::new(&[("--output", Some(path), ANY_ENDING)], inputs)?;
    let _lock = open::lock(path);
    let mut draft = args.existing()?;
    let mut removed = 0;
    if let Some(draft) = &mut draft {
        removed = args.remove_from(draft)?;
    } else {
        let removes = !(args.remove.is_empty() && args.remove_label.is_empty());
        ensure!(
            !removes,
            "there is no gallery {} to remove from",
            path.display()
        );
    }
    let added = match args.set.is_empty() {
        true => Added::default(),
        false => args.add_to(&mut draft)?,
    };
    let mut draft = draft.context("name the clouds to enrol")?;
    if let Some(threshold) = args.threshold {
        draft.set_threshold(Some(threshold).filter(|&limit| limit != f32::INFINITY));
    }
    let mut file = draft.finish()?;
    if args.train {
        let gallery = file.gallery();
        let model = gallery::train(&gallery, args.preset, args.effort)?;
        file = Draft::edit(&gallery, Some(model))?.finish()?;
    }
    file.save(path)?;

    let gallery = file.gallery();
    if added.references > 0 && gallery.most_points() > SLOW_POINTS {
        eprintln!(
            "note: searches are slow with references of {} points; --points 256 is usually enough",
            gallery.most_points()
        );
    }
    if let Some([a, b]) = gallery::look_alikes(gallery.references().map(|held| held.label())) {
        eprintln!(
            "note: {a:?} and {b:?} are two labels, though they differ only in case or punctuation"
        );
    }
    let changes = Changes {
        added: added.references,
        removed,
        repeated: added.repeated,
        columns: added.columns,
    };
    output.print(&GalleryReport::new(path, &gallery).with_changes(changes))?;
    Ok(ExitCode::SUCCESS)
}
