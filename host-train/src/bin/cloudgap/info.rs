//! `cloudgap info`: what a file holds.

use super::input::InputArgs;
use super::output::Output;
use crate::report::Rows;
use crate::report::gallery::GalleryReport;
use crate::report::gpw::MapReport;
use crate::report::model::ModelReport;
use crate::report::monitor::MonitorReport;
use crate::status::Status;
use cloudgap::error::{Context, Result};
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap::read::{self, Format, Summary};
use cloudgap::text::{abridged, column_names};
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  cloudgap info scan.pcd                      a cloud's points, centroid and box
  cloudgap info scans/ --json                 a folder of clouds, pooled
  cloudgap info 'run.mcap#12' --topic /scan   one frame of a bag
  cloudgap info imu.csv --columns ax,ay,az --window 100
  zcat scan.xyz.gz | cloudgap info - --input-format xyz";

/// Describe a cloud, a set of clouds, a model, a gallery or a monitor
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, folders, FILE#N, FILE#A..B, or - for standard input; each gets its own report
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let options = read::Options {
        surface_points: None,
        ignore_frame: true,
        ..args.input.options()
    };
    for file in &args.files {
        if ModelFile::is_at(file) {
            match ModelFile::load(file)? {
                model if model.is_monitor() => {
                    output.print(&MonitorReport::new(file, &model.monitor()?))?
                }
                model if model.is_gpw() => output.print(&MapReport::new(file, &model.gpw()?))?,
                model => output.print(&ModelReport::new(file, &model)?)?,
            }
        } else if GalleryFile::is_at(file) {
            let stored = GalleryFile::load(file)?;
            output.print(&GalleryReport::new(file, &stored.gallery()))?;
        } else {
            output.print(&describe_clouds(file, &options)?)?;
        }
    }
    Ok(Status::Success)
}

#[derive(Serialize)]
struct Report {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    triangles: Option<usize>,
    files: usize,
    skipped: usize,
    #[serde(flatten)]
    summary: Summary,
}

fn describe_clouds(spec: &Path, options: &read::Options) -> Result<Report> {
    let mut set = read::set(&[spec.to_owned()], options)?;
    let mut summary = Summary::default();
    for entry in &mut set {
        let entry = entry?;
        summary.add(&entry.cloud).context(entry.name)?;
    }
    let about = set.about().filter(|_| set.files() == 1);
    Ok(Report {
        file: spec.display().to_string(),
        format: about.map(|about| about.format),
        columns: about.map_or(Vec::new(), |about| about.columns.clone()),
        triangles: about.map(|about| about.triangles).filter(|&n| n > 0),
        files: set.files(),
        skipped: set.skipped(),
        summary,
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let summary = &self.summary;
        let mut rows = Rows::under(&self.file);
        rows.each("format", self.format);
        if self.files > 1 || self.skipped > 0 {
            let files = format!("{} read, {} skipped", self.files, self.skipped);
            rows.add("files", files);
        }
        if summary.clouds > 1 {
            let (count, empty) = (summary.clouds, summary.empty);
            let sizes = format!("{} to {}", summary.fewest_points, summary.most_points);
            let clouds = format!("{count}, of {sizes} points; {empty} empty");
            rows.add("clouds", clouds);
        }
        rows.add("points", summary.points);
        rows.add("dropped", summary.dropped);
        let triangles = |count| format!("{count}; other commands sample their surface");
        rows.each("triangles", self.triangles.map(triangles));
        rows.add("dims", summary.dims);
        if !self.columns.is_empty() {
            rows.add("columns", column_names(&self.columns));
        }
        rows.each("weighted", summary.weighted.then_some("yes"));
        let point = |point: &Vec<f64>| abridged(point.iter().map(|&value| coordinate(value)));
        rows.each("centroid", summary.centroid.as_ref().map(point));
        rows.each("min", summary.min.as_ref().map(point));
        rows.each("max", summary.max.as_ref().map(point));
        f.write_str(&rows.text)
    }
}

/// Seven digits, as an `f32` has, and more where map coordinates need them for millimetres.
fn coordinate(value: f64) -> String {
    let digits = if value.abs() < 1e4 { 6 } else { 9 };
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}
