//! The command line: a file for each command, which parses flags, calls the library and prints.

// Unlike the standard ones, these do not panic when the reader of stderr has gone.
#[macro_use(eprint, eprintln)]
extern crate anstream;

mod bar;
mod calibrate;
mod compare;
mod completions;
mod corpus;
mod demo;
mod device;
mod enrol;
mod eval;
mod export;
mod info;
mod input;
mod labels;
mod matrix;
mod method;
mod output;
mod prepare;
mod report;
mod reproduce;
mod search;
mod status;
#[cfg(test)]
mod tests;
mod train;
mod values;
mod watch;

use clap::{Parser, Subcommand};
use cloudgap::error::{Context, Result};
use output::{Output, spelled};
use status::Status;
use std::process::ExitCode;

/// Compare point clouds, and train models that compare them on a microcontroller.
#[derive(Parser)]
#[command(name = "cloudgap", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Info(info::Args),
    Compare(compare::Args),
    Matrix(matrix::Args),
    Train(train::Args),
    Eval(eval::Args),
    Enrol(enrol::Args),
    Search(search::Args),
    Calibrate(calibrate::Args),
    Watch(watch::Args),
    Export(export::Args),
    Device(device::Args),
    Reproduce(reproduce::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    // Once glibc has freed a block this large, it keeps as much for reuse. Otherwise it gives each
    // batch of frames back to the kernel, and the next one waits for fresh pages.
    std::hint::black_box(&mut Vec::<u8>::new())
        .try_reserve(30 << 20)
        .ok();
    ExitCode::from(match bar::show(|| run(Cli::parse())) {
        Ok(status) => status,
        Err(error) if output::is_closed_pipe(&error) => Status::Success,
        Err(error) => {
            eprintln!("error: {}", spelled(&error));
            Status::Trouble
        }
    })
}

fn run(cli: Cli) -> Result<Status> {
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global()
            .context("cannot start that many threads: lower --threads")?;
    }
    let output = Output { json: cli.json };
    match cli.command {
        Command::Demo(args) => demo::run(args, output),
        Command::Train(args) => train::run(args, output),
        Command::Eval(args) => eval::run(args, output),
        Command::Enrol(args) => enrol::run(args, output),
        Command::Search(args) => search::run(args, output),
        Command::Calibrate(args) => calibrate::run(args, output),
        Command::Watch(args) => watch::run(args, output),
        Command::Export(args) => export::run(args, output),
        Command::Device(args) => device::run(args, output),
        Command::Info(args) => info::run(args, output),
        Command::Compare(args) => compare::run(args, output),
        Command::Reproduce(args) => reproduce::run(args, output),
        Command::Completions(args) => completions::run(args),
        Command::Matrix(args) => matrix::run(args, output),
    }
}
