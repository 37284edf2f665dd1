//! `cloudgap info`: what a file holds.

use super::gallery_report::GalleryReport;
use super::gpw_report::MapReport;
use super::input::InputArgs;
use super::model_report::ModelReport;
use super::monitor_report::MonitorReport;
use super::output::Output;
use cloudgap::error::{Context, Result};
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap::read::{self, Format, Summary};
use cloudgap::text::{abridged, column_names};
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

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

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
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
            output.print(&GalleryReport::new(
                file,
                &GalleryFile::load(file)?.gallery(),
            ))?;
        } else {
            output.print(&describe_clouds(file, &options)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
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
        triangles: about
            .map(|about| about.triangles)
            .filter(|&count| count > 0),
        files: set.files(),
        skipped: set.skipped(),
        summary,
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let summary = &self.summary;
        writeln!(f, "{}", self.file)?;
        let mut row = |name: &str, value: String| writeln!(f, "  {name:<9} {value}");
        if let Some(format) = self.format {
            row("format", format.to_string())?;
        }
        if self.files > 1 || self.skipped > 0 {
            row(
                "files",
                format!("{} read, {} skipped", self.files, self.skipped),
            )?;
        }
        if summary.clouds > 1 {
            let Summary {
                clouds,
                fewest_points,
                most_points,
                empty,
                ..
            } = summary;
            row(
                "clouds",
                format!("{clouds}, of {fewest_points} to {most_points} points; {empty} empty"),
            )?;
        }
        row("points", summary.points.to_string())?;
        row("dropped", summary.dropped.to_string())?;
        if let Some(triangles) = self.triangles {
            row(
                "triangles",
                format!("{triangles}; other commands sample their surface"),
            )?;
        }
        row("dims", summary.dims.to_string())?;
        if !self.columns.is_empty() {
            row("columns", column_names(&self.columns))?;
        }
        if summary.weighted {
            row("weighted", "yes".to_owned())?;
        }
        for (name, point) in [
            ("centroid", &summary.centroid),
            ("min", &summary.min),
            ("max", &summary.max),
        ] {
            if let Some(point) = point {
                row(name, abridged(point.iter().map(|&value| coordinate(value))))?;
            }
        }
        Ok(())
    }
}

/// Seven digits, as an `f32` has, and more where map coordinates need them for millimetres.
fn coordinate(value: f64) -> String {
    let digits = if value.abs() < 1e4 { 6 } else { 9 };
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}
