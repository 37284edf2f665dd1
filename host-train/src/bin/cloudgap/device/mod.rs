//! `cloudgap device`: the other commands' jobs, done by a device over a serial port.

mod compare;
mod gallery;
mod info;
mod replay;

use super::output::{Output, is_closed_pipe, spelled};
use super::status::Status;
use cloudgap::device::Device;
use cloudgap::error::{Context, Result};
use cloudgap::export::Stored;
use cloudgap::gallery::device::{Searcher, upload};
use cloudgap_core::link::Usage;
use cloudgap_core::storage::Kind;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  cloudgap device --port /dev/ttyUSB0 info
  cloudgap device --port /dev/ttyUSB0 upload rooms.cgg
  cloudgap device --port /dev/ttyUSB0 compare before.ply after.ply
  cloudgap device --port /dev/ttyUSB0 enrol hall.pcd --label hall
  cloudgap device --port /dev/ttyUSB0 search here.pcd --top 3
  cloudgap device --port /dev/ttyUSB0 replay log.mcap

Status: as for the same job on the host, and 2 if the device falls silent.";

/// Talk to the firmware: upload, compare, enrol, search, replay a log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The serial port, such as /dev/ttyUSB0, COM3, or the /dev/pts/N that QEMU names
    #[arg(long, global = true, help_heading = "Link")]
    port: Option<String>,
    /// The port's speed, which must be the firmware's
    #[arg(long, global = true, default_value_t = 115_200, help_heading = "Link", value_parser = clap::value_parser!(u32).range(1..))]
    baud: u32,
    /// How long the device has for each answer
    #[arg(long, global = true, value_name = "SECONDS", default_value = "15", help_heading = "Link", value_parser = seconds)]
    timeout: Duration,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say what the device holds, after running its self-tests
    Info,
    /// Send a model, a monitor or a gallery. The device keeps one gallery, and one model or monitor
    Upload {
        /// What `train`, `calibrate` or `enrol` wrote
        file: PathBuf,
        /// Replace a gallery that has references
        #[arg(long)]
        replace: bool,
    },
    Download(gallery::Download),
    Compare(compare::Args),
    Enrol(gallery::Enrol),
    Remove(gallery::Remove),
    /// List the references in the device's gallery
    List,
    Search(gallery::Search),
    #[command(visible_alias = "watch")]
    Replay(replay::Args),
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let missing = "name the device's serial port with --port";
    let port = args.port.context(missing)?;
    if let Command::Search(args) = &args.command {
        Searcher::check(&args.search.options())?;
    }
    let mut device = Device::open(&port, args.baud, args.timeout)?;
    match args.command {
        Command::Info => info::run(&device, output),
        Command::Upload { file, replace } => {
            match Stored::load(&file)? {
                Stored::Gallery(file) => upload(&mut device, &file.gallery(), replace)?,
                Stored::Model(file) => device.upload(Kind::Model, file.bytes())?,
            }
            info::run(&device, output)
        }
        Command::Download(args) => args.run(&mut device, output),
        Command::Compare(args) => args.run(device, output),
        Command::Enrol(args) => args.run(&mut device, output),
        Command::Remove(args) => args.run(&mut device, output),
        Command::List => gallery::list(&mut device, output),
        Command::Search(args) => args.run(&mut device, output),
        Command::Replay(args) => args.run(&mut device, output),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("give a positive number of seconds")
}

/// Gives each cloud of a set to `work`, which says how it ended. A cloud that fails is reported and
/// skipped, unless the link itself has failed.
fn for_each<T>(
    device: &mut Device,
    set: impl Iterator<Item = Result<T>>,
    name: fn(&T) -> &String,
    output: Output,
    mut work: impl FnMut(&mut Device, &T) -> Result<Status>,
) -> Result<Status> {
    let mut status = Status::Success;
    for entry in set {
        let done = entry.and_then(|entry| work(device, &entry).context(name(&entry)));
        match done {
            Ok(ended) => status = status.max(ended),
            Err(error) if is_closed_pipe(&error) => break,
            Err(error) if device.has_failed() => return Err(error),
            Err(error) => {
                status = Status::Trouble;
                eprintln!("error: {}", spelled(&error));
                if output.json {
                    output.mention(&serde_json::json!({"error": spelled(&error)}))?;
                }
            }
        }
    }
    if !output.json {
        eprintln!("at most: {}", Spent::new(device, device.peak()));
    }
    Ok(status)
}

/// What some work took on the device.
#[derive(Clone, Copy, Serialize)]
pub struct Spent {
    #[serde(flatten)]
    usage: Usage,
    emulated: bool,
}

impl Spent {
    fn new(device: &Device, usage: Usage) -> Self {
        let emulated = device.description().emulated;
        Self { usage, emulated }
    }
}

impl fmt::Display for Spent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = match self.emulated {
            true => "in the emulator",
            false => "on the device",
        };
        let time = f64::from(self.usage.microseconds) / 1e3;
        let stack = self.usage.peak_stack_bytes;
        write!(f, "{time:.2} ms {place}, and {stack} bytes of stack")
    }
}

/// A host command's report. As JSON, it also says what the work took.
#[derive(Serialize)]
struct Timed<R> {
    #[serde(flatten)]
    report: R,
    #[serde(flatten)]
    spent: Spent,
}

impl<R: fmt::Display> fmt::Display for Timed<R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.report.fmt(f)
    }
}
