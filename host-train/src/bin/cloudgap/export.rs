//! `cloudgap export`: a stored file as source for firmware.

use super::output::{Output, Worded};
use crate::status::Status;
use cloudgap::error::Result;
use cloudgap::export::{Options, Stored, export};
use serde_json::json;
use std::num::NonZeroU32;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap export rooms.cgm --rust src    writes src/rooms.rs; add `mod rooms;` to the firmware
  cloudgap export door.cgm --c main       writes main/door.h and main/door.c";

/// Write a model, a gallery or a monitor as source code, with its buffer sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model, gallery or monitor
    file: PathBuf,
    /// The folder to write a Rust module to
    #[arg(long, value_name = "DIR", required_unless_present = "c")]
    rust: Option<PathBuf>,
    /// The folder to write a C header and source to
    #[arg(long, value_name = "DIR")]
    c: Option<PathBuf>,
    /// The most points in a cloud, which buffers are sized for [default: from the file]
    #[arg(long, value_name = "N", value_parser = super::values::points)]
    points: Option<NonZeroU32>,
    /// The name of the files and their symbols [default: from the file's]
    #[arg(long)]
    name: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let options = Options {
        rust: args.rust,
        c: args.c,
        points: args.points.map(|points| points.get() as usize),
        ..Options::default()
    };
    let name = args.name.as_ref().unwrap_or(&args.file);
    let exported = export(&Stored::load(&args.file)?, name, &options)?;
    if let Some(points) = exported.assumed_points {
        eprintln!(
            "note: this monitor does not know how large its frames are, so the workspace is for \
             {points} points and a larger frame is an error: give --points, or calibrate again"
        );
    }
    for path in exported.paths {
        let file = path.display().to_string();
        output.print(&Worded(json!({ "file": file }), format!("wrote {file}")))?;
    }
    Ok(Status::Success)
}
