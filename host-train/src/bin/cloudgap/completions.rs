//! `cloudgap completions`: tab completion for a shell.

use super::output::Stdout;
use crate::status::Status;
use clap::CommandFactory;
use clap_complete::Shell;
use cloudgap::error::Result;
use std::io::Write;

const EXAMPLES: &str = "\
Examples:
  cloudgap completions bash > ~/.local/share/bash-completion/completions/cloudgap
  cloudgap completions zsh > ~/.zfunc/_cloudgap      with ~/.zfunc in fpath
  cloudgap completions fish > ~/.config/fish/completions/cloudgap.fish";

/// Print a shell's script for completing commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> Result<Status> {
    // Gathered first, since the generator panics on a closed pipe.
    let (mut command, mut script) = (super::Cli::command(), Vec::new());
    clap_complete::generate(args.shell, &mut command, "cloudgap", &mut script);
    Stdout.write_all(&script)?;
    Ok(Status::Success)
}
