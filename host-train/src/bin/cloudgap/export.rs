//! `cloudgap export`: a stored file as source for firmware.

use super::output::Output;
use cloudgap::error::{Result, ensure};
use cloudgap::export::{self, CSource};
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap_core::gallery::Gallery;
use cloudgap_core::monitor::{Monitor, Needs};
use cloudgap_core::transport::exact;
use serde::Serialize;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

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

enum Stored<'a> {
    Model(&'a ModelFile),
    Gallery(Box<Gallery<'a>>),
    Monitor(Box<Monitor<'a>>),
}

impl Stored<'_> {
    /// Refuses to size buffers for clouds that the exact solver would then turn down, or for less
    /// than a monitor's own frames.
    fn check_points(&self, points: usize) -> Result<()> {
        let half = exact::MAX_POINTS / 2;
        let (left, most) = match self {
            Self::Model(model) if model.is_gpw() => (points, half),
            Self::Model(_) => return Ok(()),
            Self::Gallery(gallery) => (gallery.settings().recipe.most_left(points), half),
            Self::Monitor(monitor) => {
                let sizes = monitor.sizes(points)?;
                let least = (monitor.settings().window)
                    .map_or(sizes.reference_points, |window| window.get() as usize);
                ensure!(
                    sizes.frame_points >= monitor.sizes(least)?.frame_points,
                    "its own frames have {least} points: leave --points out, or calibrate with it"
                );
                if !matches!(sizes.needs, Needs::Exact | Needs::Gpw(_)) {
                    return Ok(());
                }
                let room = exact::MAX_POINTS.saturating_sub(sizes.reference_points);
                (sizes.frame_points, room)
            }
        };
        ensure!(
            left <= most,
            "its solver takes clouds of at most {most} points: lower --points"
        );
        Ok(())
    }
}

#[derive(Serialize)]
struct Written {
    file: String,
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "wrote {}", self.file)
    }
}

pub fn run(args: Args, output: Output) -> Result<ExitCode> {
    let name = export::identifier(args.name.as_ref().unwrap_or(&args.file));
    let points = args.points.map(|points| points.get() as usize);
    let (gallery, model);
    let stored = if GalleryFile::is_at(&args.file) {
        gallery = GalleryFile::load(&args.file)?;
        Stored::Gallery(Box::new(gallery.gallery()))
    } else {
        model = ModelFile::load(&args.file)?;
        match model.is_monitor() {
            true => Stored::Monitor(Box::new(model.monitor()?)),
            false => Stored::Model(&model),
        }
    };
    ensure!(
        points.is_none() || args.c.is_some() || !matches!(stored, Stored::Model(_)),
        "this Rust module gives its sizes for any number of points: leave --points out"
    );
    if let Some(points) = points {
        stored.check_points(points)?;
    }
    if let (Stored::Monitor(monitor), None) = (&stored, points)
        && let settings = monitor.settings()
        && settings.window.or(settings.recipe.points).is_none()
    {
        eprintln!(
            "note: this monitor does not know how large its frames are, so the workspace is for {} \
             points and a larger frame is an error: give --points, or calibrate again",
            cloudgap::monitor::usual_points(monitor)
        );
    }
    let mut paths = Vec::new();
    if let Some(folder) = &args.rust {
        paths.push(match &stored {
            Stored::Model(model) => export::rust(model, folder, &name),
            Stored::Gallery(gallery) => export::gallery_rust(gallery, points, folder, &name),
            Stored::Monitor(monitor) => export::monitor_rust(monitor, points, folder, &name),
        }?);
    }
    if let Some(folder) = &args.c {
        let source = match &stored {
            Stored::Model(model) => CSource::model(model, points),
            Stored::Gallery(gallery) => CSource::gallery(gallery, points),
            Stored::Monitor(monitor) => CSource::monitor(monitor, points),
        };
        paths.extend(source?.write(folder, &name)?);
    }
    for path in paths {
        let file = path.display().to_string();
        output.print(&Written { file })?;
    }
    Ok(ExitCode::SUCCESS)
}
