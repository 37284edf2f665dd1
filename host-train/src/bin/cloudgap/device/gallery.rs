//! `device list` and `device remove`: the references that a device holds.

use crate::gallery_report::shown;
use crate::output::Output;
use cloudgap::device::{Device, Reference};
use cloudgap::error::{Context, Result, ensure};
use cloudgap_core::link::GalleryInfo;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt;
use std::process::ExitCode;

/// Remove references from the device's gallery
#[derive(clap::Args)]
pub struct Remove {
    /// Their indices
    #[arg(value_delimiter = ',', required_unless_present = "label")]
    indices: Vec<u32>,
    /// Remove those with this label
    #[arg(long)]
    label: Vec<String>,
}

pub fn held(device: &Device) -> Result<GalleryInfo> {
    let gallery = device.description().gallery;
    gallery.context("the device holds no gallery: make one with `device enrol`, or upload one")
}

impl Remove {
    /// Prints the references that went.
    pub fn run(self, device: &mut Device, output: Output) -> Result<ExitCode> {
        held(device)?;
        let (references, indices) = (device.references()?, BTreeSet::from_iter(self.indices));
        for index in &indices {
            let is_held = references.iter().any(|held| held.index == *index);
            ensure!(
                is_held,
                "the gallery has no reference {index}, so nothing was changed"
            );
        }
        for label in &self.label {
            let is_held = references.iter().any(|held| held.label == *label);
            ensure!(
                is_held,
                "no reference has the label {label:?}, so nothing was changed"
            );
        }
        let mut unwanted = references;
        unwanted.retain(|held| indices.contains(&held.index) || self.label.contains(&held.label));
        (unwanted.iter()).try_for_each(|held| device.remove(held.index))?;
        print_all(&unwanted, output)
    }
}

pub fn list(device: &mut Device, output: Output) -> Result<ExitCode> {
    held(device)?;
    print_all(&device.references()?, output)
}

fn print_all(references: &[Reference], output: Output) -> Result<ExitCode> {
    for reference in references {
        output.print(&Row(reference))?;
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct Row<'a>(&'a Reference);

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (index, points, label) = (self.0.index, self.0.points, shown(&self.0.label));
        write!(f, "{index:>7}  {points:>5} points  {label}")
    }
}
