//! `device enrol`, `remove`, `list` and `search`.

use super::{Spent, Timed, for_each};
use crate::Cloud;
use crate::cli::gallery_report::shown;
use crate::cli::input::InputArgs;
use crate::cli::labels::LabelArgs;
use crate::cli::method::metric_parser;
use crate::cli::output::Output;
use crate::cli::prepare::PrepareArgs;
use crate::cli::search::{About, Report, SearchArgs};
use crate::device::{Device, Reference};
use crate::gallery::{self, Answer, Draft, GalleryFile};
use anyhow::{Context, Result, ensure};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Match, Settings};
use cloudgap_core::link::{GalleryInfo, MAX_MATCHES, ModelKind};
use cloudgap_core::prepare::Recipe;
use cloudgap_core::storage::Kind;
use indicatif::ProgressBar;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

/// Add references to the device's gallery, starting one if it has none
#[derive(clap::Args)]
pub struct Enrol {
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
    #[arg(long, value_name = "N", value_parser = crate::cli::values::gallery_points, help_heading = "Preprocessing")]
    points: Option<NonZeroU32>,
    #[command(flatten)]
    input: InputArgs,
}

/// Remove references from the device's gallery
#[derive(clap::Args)]
pub struct Remove {
    /// Their indices
    #[arg(value_delimiter = ',', required_unless_present = "label")]
    indices: Vec<u32>,
    /// Remove those with this label
    #[arg(long)]
    label: Vec<String>,
}

/// Find each query's nearest references in the device's gallery
#[derive(clap::Args)]
pub struct Search {
    /// The queries: files, folders, FILE#N or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn held(device: &Device) -> Result<GalleryInfo> {
    let gallery = device.description().gallery;
    gallery.context("the device holds no gallery: make one with `device enrol`, or upload one")
}

impl Enrol {
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let recipe = self.prepare.recipe(self.points)?;
        if let Ok(settings) = held(device).map(|held| held.header.settings) {
            ensure!(
                self.metric.is_none_or(|metric| metric == settings.metric)
                    && [Recipe::NONE, settings.recipe].contains(&recipe),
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
        let set = crate::read::set(&self.set, &self.input.options())?.enumerate();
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
            output.mention(&Timed { report, spent }).map(|()| false)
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
    device.upload(Kind::Gallery, file.bytes(), &ProgressBar::hidden())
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

impl Remove {
    /// Prints the references that went.
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        held(device)?;
        let (references, indices) = (device.references()?, BTreeSet::from_iter(self.indices));
        for index in &indices {
            let is_held = references.iter().any(|held| held.index == *index);
            ensure!(
                is_held,
                "the gallery has no reference {index}, so nothing was changed"
            );
        }
        for label in &self.label {
            let is_held = references.iter().any(|held| held.label == *label);
            ensure!(
                is_held,
                "no reference has the label {label:?}, so nothing was changed"
            );
        }
        let mut unwanted = references;
        unwanted.retain(|held| indices.contains(&held.index) || self.label.contains(&held.label));
        (unwanted.iter()).try_for_each(|held| device.remove(held.index))?;
        print_all(&unwanted, output)
    }
}

pub fn list(device: &mut Device, output: Output) -> Result<ExitCode> {
    held(device)?;
    print_all(&device.references()?, output)
}

fn print_all(references: &[Reference], output: Output) -> Result<ExitCode> {
    for reference in references {
        output.print(&Row(reference))?;
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct Row<'a>(&'a Reference);

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (index, points, label) = (self.0.index, self.0.points, shown(&self.0.label));
        write!(f, "{index:>7}  {points:>5} points  {label}")
    }
}

impl Search {
    /// Refuses what no device could do.
    pub fn check(&self) -> Result<()> {
        ensure!(
            (1..=MAX_MATCHES).contains(&self.search.top),
            "a device gives 1 to {MAX_MATCHES} matches"
        );
        Ok(())
    }

    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let GalleryInfo {
            header,
            screened,
            options,
            ..
        } = held(device)?;
        let (top, settings) = (self.search.top, &header.settings);
        ensure!(
            header.references > 0,
            "the device's gallery has no references: enrol some"
        );
        let options = self.search.options(options);
        let about = About::new(settings, screened, output);

        let set = (&self.set[..], &self.input);
        for_each(device, set, output, |device, _, entry| {
            let query = gallery::narrowed(&header, &entry.cloud)?;
            let (found, usage) = device.search(&query, options, top)?;
            let matches = found.matches.iter().map(|(found, label)| Match {
                index: found.index,
                label,
                distance: found.distance,
                bounds: found.bounds,
                converged: found.converged,
                yaw: found.yaw,
            });
            let answer = Answer {
                matches: matches.collect(),
                solves: found.solves,
                proven: found.proven,
                unfamiliar: found.unfamiliar,
            };
            let answer = answer.widened(query.rounding);
            let report = Report::new(entry, &answer, options.turns > 0, &about);
            let spent = Spent::new(device, usage);
            output.print(&Timed { report, spent })?;
            Ok(answer.matches.is_empty())
        })
    }
}
