//! `cloudgap reproduce`: the papers' tables and figures.

mod gpw;
mod productnet;

use super::output::Output;
use cloudgap::error::Result;
use std::process::ExitCode;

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
    Productnet(productnet::Args),
    Gpw(gpw::Args),
}

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    match args.paper {
        Paper::Productnet(args) => productnet::run(args, output)?,
        Paper::Gpw(args) => gpw::run(args, output)?,
    }
    Ok(ExitCode::SUCCESS)
}
