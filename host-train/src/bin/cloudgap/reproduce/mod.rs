//! `cloudgap reproduce`: the papers' tables and figures.

mod gpw;
mod productnet;

use super::output::Output;
use crate::status::Status;
use cloudgap::error::Result;

const EXAMPLES: &str = "\
Examples:
  cloudgap reproduce productnet --quick
  cloudgap reproduce gpw --out figures";

/// Run a paper's experiments again, and write its tables and figures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    paper: Paper,
}

#[derive(clap::Subcommand)]
enum Paper {
    Productnet(productnet::command::Args),
    Gpw(gpw::command::Args),
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    match args.paper {
        Paper::Productnet(args) => productnet::command::run(args, output)?,
        Paper::Gpw(args) => gpw::command::run(args, output)?,
    }
    Ok(Status::Success)
}
