//! `cloudgap search`: each query's nearest references in a gallery.

mod flags;
mod report;

pub use flags::SearchArgs;
pub use report::{About, Report};

use super::input::{InputArgs, open_set};
use super::output::{Output, is_closed_pipe};
use super::status::Status;
use crate::output::spelled;
use cloudgap::error::{Context, Result, ensure};
use cloudgap::gallery::{GalleryFile, Searcher};
use cloudgap::model::ModelFile;
use cloudgap::read;
use cloudgap_core::gallery::Gallery;
use cloudgap_core::productnet::{ProductNet, builtin};
use rayon::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;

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

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    let file = GalleryFile::load(&args.gallery)?;
    let model = args.model.as_deref().map(ModelFile::load).transpose()?;
    let mut gallery = file.gallery();
    if let Some(model) = &model {
        let refused = "`cloudgap enrol -o GALLERY --model FILE` changes a gallery's model";
        gallery = gallery.with_model(model.productnet()?).context(refused)?;
    } else if gallery.net().is_none() && gallery.header().model.is_some() {
        let settings = gallery.settings();
        let built_in =
            builtin::find(settings.metric, settings.dims.into()).map(ProductNet::from_bytes);
        match built_in
            .transpose()?
            .and_then(|net| gallery.with_model(net).ok())
        {
            Some(screened) => gallery = screened,
            None => eprintln!(
                "note: the gallery does not carry its model, so a solver searches alone; --model is faster"
            ),
        }
    }
    ensure!(
        !gallery.is_empty(),
        "{} has no references: enrol some",
        args.gallery.display()
    );
    let searcher = Searcher::new(
        gallery,
        args.search.options(gallery.options()),
        args.search.top,
    )?;
    let about = About::new(gallery.settings(), gallery.net().is_some(), output);

    let (mut set, mut status) = (open_set(&args.set, &args.input.options())?, Status::Success);
    let mut is_undecided = false;
    loop {
        let entries = set.batch();
        if entries.is_empty() {
            if is_undecided {
                note_coarse(&gallery)?;
            }
            return Ok(ExitCode::from(status));
        }
        let search =
            |entry: Result<read::Entry>| entry.map(|entry| (searcher.search(&entry.cloud), entry));
        for searched in entries.into_par_iter().map(search).collect::<Vec<_>>() {
            let printed = match searched {
                Ok((Ok(answer), entry)) => {
                    let report = Report::new(&entry, &answer, args.search.yaw, &about);
                    status = status.max(report.status());
                    is_undecided |= !answer.decided;
                    output.print(&report)
                }
                Ok((Err(error), entry)) => {
                    status = Status::Trouble;
                    eprintln!("error: {}: {}", entry.name, spelled(&error));
                    let line = serde_json::json!({"query": entry.name, "matches": null, "error": spelled(&error)});
                    if output.json {
                        output.print(&line)
                    } else {
                        Ok(())
                    }
                }
                Err(error) => {
                    status = Status::Trouble;
                    eprintln!("error: {}", spelled(&error));
                    Ok(())
                }
            };
            match printed {
                Err(error) if is_closed_pipe(&error) => return Ok(ExitCode::from(status)),
                printed => printed?,
            }
        }
    }
}

/// Names the references that leave searches undecided whatever the budget.
fn note_coarse(gallery: &Gallery) -> Result<()> {
    let mut points = vec![0.0; gallery.most_points() * usize::from(gallery.settings().dims)];
    let mut coarse = Vec::new();
    for reference in gallery.references() {
        if reference.is_coarse(&mut points)? {
            coarse.push(reference.index());
        }
    }
    if let Some(first) = coarse.first() {
        eprintln!(
            "note: references that lost their shape when they were rounded for storage: {}; the first \
             is {first}; enrol the clouds again with --replace",
            coarse.len()
        );
    }
    Ok(())
}
