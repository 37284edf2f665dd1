//! `device enrol`.

use super::gallery::held;
use super::{Spent, Timed, for_each};
use crate::gallery_report::shown;
use crate::input::{InputArgs, open_set};
use crate::labels::LabelArgs;
use crate::method::metric_parser;
use crate::output::Output;
use crate::prepare::PrepareArgs;
use crate::status::Status;
use cloudgap::Cloud;
use cloudgap::device::Device;
use cloudgap::error::{Context, Result, ensure};
use cloudgap::gallery::{self, Draft, GalleryFile};
use cloudgap_core::Metric;
use cloudgap_core::gallery::Settings;
use cloudgap_core::link::ModelKind;
use cloudgap_core::prepare::Recipe;
use cloudgap_core::storage::Kind;
use serde::Serialize;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

/// Add references to the device's gallery, starting one if it has none
#[derive(clap::Args)]
pub struct Args {
    /// The references: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// What a new gallery measures [default: w1]
    #[arg(long, value_parser = metric_parser(), ignore_case = true)]
    metric: Option<Metric>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    prepare: PrepareArgs,
    /// Reduce a new gallery's references and queries to at most N points
    #[arg(long, value_name = "N", value_parser = crate::values::gallery_points, help_heading = "Preprocessing")]
    points: Option<NonZeroU32>,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let recipe = self.prepare.recipe(self.points)?;
        if let Ok(settings) = held(device).map(|held| held.header.settings) {
            ensure!(
                self.metric.is_none_or(|metric| metric == settings.metric)
                    && recipe.agrees_with(&settings.recipe),
                "the device's gallery has another metric or other steps: leave those flags out, or \
                 upload a new one"
            );
        }
        let is_pipe = |spec: &PathBuf| spec.as_os_str() == "-";
        ensure!(
            !self.set.iter().any(is_pipe),
            "`device enrol` reads its set twice: name files"
        );
        // An enrolment cannot be taken back with the rest, so every label is checked first.
        let labels = self.labels.labels(&self.set, &self.input)?;
        let set = open_set(&self.set, &self.input.options())?.enumerate();
        let names = set.map(|(place, entry)| labels.of(place, &entry?));
        let names = names.collect::<Result<Vec<_>>>()?;
        labels.check_count(names.len())?;

        let set = (&self.set[..], &self.input);
        for_each(device, set, output, |device, place, entry| {
            if held(device).is_err() {
                start(
                    device,
                    self.metric.unwrap_or(Metric::W1),
                    recipe,
                    &entry.cloud,
                )?;
            }
            let label = names
                .get(place)
                .context("the set has grown: enrol it again")?;
            let header = held(device)?.header;
            let cloud = gallery::narrowed(&header, &entry.cloud)?;
            gallery::check_precision(&header, &entry.cloud)?;
            let (index, usage) = device.enrol(label, &cloud)?;
            let report = Enrolled {
                cloud: &entry.name,
                index,
                label,
            };
            let spent = Spent::new(device, usage);
            output.mention(&Timed { report, spent })?;
            Ok(Status::Success)
        })
    }
}

/// Gives the device an empty gallery for clouds like `sample`. A model of the firmware's screens it
/// if one fits. An uploaded one would not do, since the next upload takes its place.
fn start(device: &mut Device, metric: Metric, recipe: Recipe, sample: &Cloud) -> Result<()> {
    let settings = Settings {
        recipe,
        ..Settings::new(sample.dims().try_into()?, metric)
    };
    let mut header = Draft::new(settings, None, sample)?
        .finish()?
        .gallery()
        .header();
    let wanted = (ModelKind::ProductNet, metric, settings.dims.into());
    let mut usable = (device.description().models.iter()).filter(|m| m.passed && !m.uploaded);
    let model = usable.find(|model| (model.kind, model.metric, model.dims) == wanted);
    header.model = model.map(|model| model.id);
    let file = GalleryFile::assemble(&header, None, None::<&[u8]>)?;
    device.upload(Kind::Gallery, file.bytes())
}

#[derive(Serialize)]
struct Enrolled<'a> {
    cloud: &'a str,
    index: u32,
    label: &'a str,
}

impl fmt::Display for Enrolled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (cloud, index, label) = (self.cloud, self.index, shown(self.label));
        write!(f, "{cloud} is reference {index}: {label}")
    }
}
