//! `device upload` and `device download`.

use crate::gallery_report::GalleryReport;
use crate::output::Output;
use cloudgap::device::Device;
use cloudgap::error::{Result, ensure};
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap::save;
use cloudgap_core::storage::Kind;
use std::path::PathBuf;
use std::process::ExitCode;

/// Send a model, a monitor or a gallery. The device keeps one gallery, and one model or monitor
#[derive(clap::Args)]
pub struct Upload {
    /// What `train`, `calibrate` or `enrol` wrote
    file: PathBuf,
    /// Replace a gallery that has references
    #[arg(long)]
    replace: bool,
}

/// Save the device's gallery, with what was enrolled there
#[derive(clap::Args)]
pub struct Download {
    /// The gallery to write
    #[arg(short, long, value_name = "GALLERY")]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    replace: bool,
}

impl Upload {
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        if GalleryFile::is_at(&self.file) {
            let file = GalleryFile::load(&self.file)?;
            let held = device.description().gallery;
            let held = held.map_or(0, |gallery| gallery.header.references);
            ensure!(
                held == 0 || self.replace,
                "the device's gallery has {held} references, which would be lost: keep them with \
                 `device download`, and then add --replace"
            );
            device.upload_gallery(&file.gallery())?;
        } else {
            device.upload(Kind::Model, ModelFile::load(&self.file)?.bytes())?;
        }
        super::info::run(device, output)
    }
}

impl Download {
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        let path = &self.output;
        ensure!(
            self.replace || !path.exists(),
            "{} exists: choose another name, or add --replace",
            path.display()
        );
        save::check_writable(path)?;
        save::check_kind(path, "a gallery", save::own::is_gallery)?;
        super::gallery::held(device)?;
        let file = device.download()?;
        file.save(path)?;
        output.print(&GalleryReport::new(path, &file.gallery()))?;
        Ok(ExitCode::SUCCESS)
    }
}
