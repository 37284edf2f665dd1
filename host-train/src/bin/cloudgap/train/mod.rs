//! `cloudgap train`: from clouds to a model file.

use super::output::Output;
use crate::status::Status;
use cloudgap::error::{Result, ensure};
use cloudgap::save::{Contents, Targets};
use std::path::{Path, PathBuf};

mod gpw;
mod productnet;

/// Train a model on your clouds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cloudgap train productnet scans/ -o rooms.cgm")]
pub struct Args {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    Productnet(productnet::Args),
    Gpw(gpw::Args),
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    match args.kind {
        Kind::Productnet(args) => productnet::run(args, output)?,
        Kind::Gpw(args) => gpw::run(args, output)?,
    }
    Ok(Status::Success)
}

/// Where the model goes. An earlier model is replaced only where the user named it.
fn destination<'a>(
    named: Option<&Path>,
    plot: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<PathBuf> {
    let unnamed = Path::new("model.cgm");
    ensure!(
        named.is_some() || !unnamed.exists(),
        "model.cgm exists: name the file to write with -o"
    );
    let path = named.unwrap_or(unnamed);
    let outputs = [
        ("--output", Some(path), Contents::Model),
        ("--plot", plot, Contents::Figure),
    ];
    Targets::new(&outputs, inputs)?;
    Ok(path.to_owned())
}
