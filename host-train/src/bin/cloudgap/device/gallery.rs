//! The commands for a device's gallery.

use super::{Spent, Timed, for_each};
use crate::input::{InputArgs, open_set};
use crate::labels::LabelArgs;
use crate::output::{Output, Worded};
use crate::prepare::PrepareArgs;
use crate::report::gallery::{GalleryReport, shown};
use crate::search::{About, Report, SearchArgs};
use crate::status::Status;
use cloudgap::device::{Device, Reference};
use cloudgap::error::{Result, ensure};
use cloudgap::gallery::{Labelled, Options, Removal, device as gallery};
use cloudgap::read::Entry;
use cloudgap_core::Metric;
use serde_json::json;
use std::num::NonZeroU32;
use std::path::PathBuf;

/// Save the device's gallery, with what was enrolled there
#[derive(clap::Args)]
pub struct Download {
    /// The gallery to write
    #[arg(short, long, value_name = "GALLERY")]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    replace: bool,
}

impl Download {
    pub fn run(self, device: &mut Device, output: Output) -> Result<Status> {
        let file = gallery::download(device, &self.output, self.replace)?;
        output.print(&GalleryReport::new(&self.output, &file.gallery()))?;
        Ok(Status::Success)
    }
}

/// Add references to the device's gallery, starting one if it has none
#[derive(clap::Args)]
pub struct Enrol {
    /// The references: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// What a new gallery measures [default: w1]
    #[arg(long, value_parser = crate::method::metric_parser(), ignore_case = true)]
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

impl Enrol {
    pub fn run(mut self, device: &mut Device, output: Output) -> Result<Status> {
        let held = gallery::held(device);
        self.input.keep_invalid |= held.is_ok_and(|held| held.header.settings.recipe.keep_zeros);
        let options = Options {
            metric: self.metric,
            recipe: self.prepare.recipe(self.points, self.input.keep_invalid)?,
            ..Options::default()
        };
        gallery::check(device, &options)?;
        let has_pipe = self.set.iter().any(|spec| spec.as_os_str() == "-");
        ensure!(!has_pipe, "`device enrol` reads its set twice: name files");
        // A device cannot undo its enrolments, so every label is checked first.
        let labelled = || self.labels.open(&self.set, &self.input);
        labelled()?.try_for_each(|reference| reference.map(drop))?;
        let enrol = |device: &mut Device, reference: &Labelled| {
            let (index, usage) = gallery::enrol(device, reference, &options)?;
            let (cloud, label) = (&reference.name, &reference.label);
            let text = format!("{cloud} is reference {index}: {}", shown(label));
            let line = json!({"cloud": cloud, "index": index, "label": label});
            let (report, spent) = (Worded(line, text), Spent::new(device, usage));
            output.mention(&Timed { report, spent })?;
            Ok(Status::Success)
        };
        for_each(device, labelled()?, |it| &it.name, output, enrol)
    }
}

/// Find each query's nearest references in the device's gallery
#[derive(clap::Args)]
pub struct Search {
    /// The queries: files, folders, FILE#N or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Search {
    pub fn run(mut self, device: &mut Device, output: Output) -> Result<Status> {
        let (held, options) = (gallery::held(device)?, self.search.options());
        self.input.keep_invalid |= held.header.settings.recipe.keep_zeros;
        let searcher = gallery::Searcher::new(device, &options)?;
        let about = About::new(&held.header.settings, held.screened, output);
        let set = open_set(&self.set, &self.input.options())?;
        let search = |device: &mut Device, entry: &Entry| {
            let searched = searcher.search(device, &entry.cloud)?;
            let report = Report::new(entry, &searched.answer(), options.yaw, &about);
            let (status, spent) = (report.status(), Spent::new(device, searched.usage));
            output.print(&Timed { report, spent }).map(|()| status)
        };
        for_each(device, set, |it| &it.name, output, search)
    }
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

impl Remove {
    pub fn run(self, device: &mut Device, output: Output) -> Result<Status> {
        let (indices, labels) = (self.indices.into_iter().collect(), self.label);
        let removed = gallery::remove(device, &Removal { indices, labels })?;
        print_all(&removed, output)
    }
}

pub fn list(device: &mut Device, output: Output) -> Result<Status> {
    gallery::held(device)?;
    print_all(&device.references()?, output)
}

fn print_all(references: &[Reference], output: Output) -> Result<Status> {
    for reference in references {
        let (index, points, label) = (reference.index, reference.points, shown(&reference.label));
        let text = format!("{index:>7}  {points:>5} points  {label}");
        output.print(&Worded(reference, text))?;
    }
    Ok(Status::Success)
}
