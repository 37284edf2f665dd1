//! `cloudgap matrix`: the distances between every two clouds of a set.

use super::input::{InputArgs, notable_columns};
use super::method::MethodArgs;
use super::output::{Output, Stdout};
use crate::status::Status;
use cloudgap::compare::{Comparer, Matrix, Summary};
use cloudgap::error::Result;
use cloudgap::save::{Contents, Targets, has_extension};
use cloudgap::text::rounded;
use cloudgap::{plot, read, save};
use serde::Serialize;
use std::fmt;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap matrix parts/                                     CSV on standard output
  cloudgap matrix 'log.npz#0..200' -o loops.npy --plot loops.svg
  cloudgap matrix shapes.npy --model shapes.cgm -o all.npy   each cloud is sketched once
  cloudgap matrix a.ply b.ply c.ply --metric hausdorff --percentile 95";

/// Find the distances between every two clouds of a set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, folders, FILE#N and FILE#A..B
    #[arg(required = true, value_name = "SET")]
    set: Vec<PathBuf>,
    /// Write the matrix to this .csv or .npy file [default: standard output]
    #[arg(short, long, alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the matrix as a heat map
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let options = args.method.options()?;
    let comparer = Comparer::new(&options)?;
    let targets = Targets::new(
        &[
            ("--output", args.output.as_deref(), Contents::Matrix),
            ("--plot", args.plot.as_deref(), Contents::Figure),
        ],
        args.set.iter().chain(&args.method.model),
    )?;
    let (mut set, mut columns) = (read::set(&args.set, &args.input.options())?, None);
    let matrix = comparer.matrix(set.by_ref().map(|entry| {
        let entry = entry?;
        targets.spare(&entry.path)?;
        columns.get_or_insert_with(|| entry.cloud.columns().to_vec());
        Ok((entry.name, entry.cloud))
    }))?;

    // The distances go first, so that a plot that cannot be written does not cost them.
    if let Some(path) = &args.output {
        save::replace(path, |file| match has_extension(path, "npy") {
            true => matrix.write_npy(file),
            false => matrix.write_csv(file),
        })?;
    }
    if let Some(path) = &args.plot {
        plot::heat_map(&matrix).save(path)?;
    }
    let report = Report {
        summary: &matrix.summary,
        skipped: set.skipped(),
        columns: columns.unwrap_or_default(),
    };
    if args.output.is_some() {
        output.print(&report)?;
    } else {
        print_rows(&matrix, output)?;
        eprint!("{report}");
    }
    Ok(Status::Success)
}

fn print_rows(matrix: &Matrix, output: Output) -> Result<()> {
    #[derive(Serialize)]
    struct Row<'a> {
        cloud: &'a str,
        distances: &'a [f32],
    }
    let mut out = BufWriter::new(Stdout);
    if output.json {
        for (cloud, distances) in matrix.names.iter().zip(matrix.rows()) {
            writeln!(out, "{}", serde_json::to_string(&Row { cloud, distances })?)?;
        }
    } else {
        matrix.write_csv(&mut out)?;
    }
    Ok(out.flush()?)
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    skipped: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (summary, tally) = (self.summary, &self.summary.tally);
        let mut row = |name: &str, value: &str| writeln!(f, "{name:<11} {value}");
        row("clouds", &summary.clouds.to_string())?;
        row("pairs", &tally.pairs.to_string())?;
        if let Some(names) = notable_columns(&self.columns) {
            row("columns", &names)?;
        }
        let names: Vec<&str> = (tally.methods.iter().copied().chain([summary.metric])).collect();
        row("method", &names.join(", "))?;
        // With 5% more, two digits never round it down.
        let widest = rounded(1.05 * f64::from(tally.widest_interval), 2);
        row("proven", &format!("no interval is wider than {widest}"))?;
        let invalid = "points that were missing or invalid";
        let far_off = "pairs, which may be far off";
        for (name, count, what) in [
            ("skipped", self.skipped, "files that are not clouds"),
            ("empty", summary.empty, "clouds, which have no distances"),
            ("dropped", summary.dropped, invalid),
            ("unconverged", tally.unconverged, "pairs, which are rough"),
            ("unfamiliar", tally.unfamiliar, far_off),
        ] {
            if count > 0 {
                row(name, &format!("{count} {what}"))?;
            }
        }
        summary.steps.iter().try_for_each(|step| row("step", step))
    }
}
