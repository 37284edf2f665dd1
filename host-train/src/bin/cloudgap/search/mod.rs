//! `cloudgap search`: each query's nearest references in a gallery.

mod flags;
mod report;

pub use flags::SearchArgs;
pub use report::{About, Report};

use super::input::{InputArgs, open_set};
use super::output::{Output, is_closed_pipe, note, spelled};
use super::status::Status;
use cloudgap::error::{Kind, Result, error};
use cloudgap::gallery::{GalleryFile, Searcher};
use cloudgap::model::ModelFile;
use cloudgap::read;
use rayon::prelude::*;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap search parts.cgg scan.ply --top 3
  cloudgap search rooms.cgg 'log.npz#1700..' --yaw --json
  cloudgap search parts.cgg scans/ --threshold 0.05     status 1 if a query matches nothing

Status: 0 for success, 1 where a query has no match within the threshold, 2 for trouble,
3 where a search is undecided.";

/// Find each query's nearest references in a gallery
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The gallery. Queries go through its preprocessing
    gallery: PathBuf,
    /// The queries: files, folders, FILE#N, FILE#A..B, or - for standard input
    #[arg(required = true)]
    set: Vec<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
    /// The model that sketched a gallery which does not carry it
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(mut args: Args, output: Output) -> Result<Status> {
    let file = GalleryFile::load(&args.gallery)?;
    let mut options = args.search.options();
    options.model = args.model.as_deref().map(ModelFile::load).transpose()?;
    let searcher = Searcher::with_options(&file, &options).map_err(|error| match error.kind() {
        Kind::Empty => error!(Empty: "{} has no references: enrol some", args.gallery.display()),
        _ => error,
    })?;
    searcher.note().inspect(|text| note("note", text));
    let gallery = searcher.gallery();
    args.input.keep_invalid |= gallery.settings().recipe.keep_zeros;
    let about = About::new(gallery.settings(), gallery.net().is_some(), output);

    let (mut set, mut status) = (open_set(&args.set, &args.input.options())?, Status::Success);
    let mut is_undecided = false;
    loop {
        let entries = set.batch();
        if entries.is_empty() {
            if is_undecided {
                let why = searcher.explain_undecided()?;
                why.inspect(|text| note("note", text));
            }
            return Ok(status);
        }
        let search =
            |entry: Result<read::Entry>| entry.map(|entry| (searcher.search(&entry.cloud), entry));
        for searched in entries.into_par_iter().map(search).collect::<Vec<_>>() {
            let printed = match searched {
                Ok((Ok(answer), entry)) => {
                    let report = Report::new(&entry, &answer, options.yaw, &about);
                    status = status.max(report.status());
                    is_undecided |= !answer.decided;
                    output.print(&report)
                }
                Ok((Err(error), entry)) => {
                    status = Status::Trouble;
                    eprintln!("error: {}: {}", entry.name, spelled(&error));
                    let line = serde_json::json!({"query": entry.name, "matches": null, "error": spelled(&error)});
                    match output.json {
                        true => output.print(&line),
                        false => Ok(()),
                    }
                }
                Err(error) => {
                    status = Status::Trouble;
                    eprintln!("error: {}", spelled(&error));
                    Ok(())
                }
            };
            match printed {
                Err(error) if is_closed_pipe(&error) => return Ok(status),
                printed => printed?,
            }
        }
    }
}
