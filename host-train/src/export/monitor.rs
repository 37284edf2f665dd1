//! A Rust module for a monitor.

use super::rust::aligned_static;
use super::write_module;
use crate::error::Result;
use cloudgap_core::model::Tag;
use cloudgap_core::monitor::{Monitor, Needs, Sizes, State, Window};
use cloudgap_core::{Gpw, ProductNet};
use std::path::{Path, PathBuf};

/// A monitor's sizes for frames of `points`, and its engine's name. One that cannot watch alone, or
/// whose model fails its self-test, is refused.
pub(super) fn checked(monitor: &Monitor, points: Option<usize>) -> Result<(Sizes, &'static str)> {
    monitor.judge(&mut State::new(), None)?;
    let sizes = monitor.sizes(points.unwrap_or(crate::monitor::usual_points(monitor)))?;
    let memory = &mut vec![0; monitor.sizes(1)?.words()];
    match monitor.model() {
        Some(model) if model.has(Tag::GPW) => Gpw::new(model)?.self_test(memory)?,
        Some(model) => ProductNet::new(model)?.self_test(memory)?,
        None => {}
    }
    let engine = match sizes.needs {
        Needs::Exact => "EXACT",
        Needs::Hausdorff => "HAUSDORFF",
        Needs::Sinkhorn => "SINKHORN",
        Needs::ProductNet(_) => "PRODUCTNET",
        Needs::Gpw(_) => "GPW",
    };
    Ok((sizes, engine))
}

/// The points in its sliding window and the values in that window's storage, if it has one.
pub(super) fn window(monitor: &Monitor) -> Option<(usize, usize)> {
    let settings = monitor.settings();
    let points = settings.window?.get() as usize;
    Some((points, Window::storage_len(points, settings.dims.into())))
}

/// Writes a monitor as the module `folder/name.rs`, sized for frames of up to `points`, and gives its
/// path. `name` comes from [`identifier`](super::identifier).
pub fn monitor_rust(
    monitor: &Monitor,
    points: Option<usize>,
    folder: &Path,
    name: &str,
) -> Result<PathBuf> {
    let (sizes, engine) = checked(monitor, points)?;
    let (frame_points, reference_points) = (sizes.frame_points, sizes.reference_points);
    let dims = sizes.dims;
    let needs = match sizes.needs {
        Needs::ProductNet(shape) => format!("ProductNet(cloudgap_core::productnet::{shape:?})"),
        Needs::Gpw(shape) => format!("Gpw(cloudgap_core::gpw::{shape:?})"),
        solver => format!("{solver:?}"),
    };
    let window = window(monitor).map_or(String::new(), |(points, values)| {
        format!(
            "/// The points for `Window::new`.
pub const WINDOW_POINTS: usize = {points};

/// The storage for `Window::slide`.
pub type WindowStorage = [f32; {values}];

"
        )
    });
    let bytes = aligned_static("MONITOR", monitor.file().file());
    let body = format!(
        "
/// Coordinates in a point.
pub const DIMS: usize = {dims};

/// The code of its method, which is all that firmware needs to link.
#[allow(dead_code)]
pub const ENGINE: cloudgap_core::monitor::Engine = cloudgap_core::monitor::Engine::{engine};

/// The sizes that decide its memory.
#[rustfmt::skip]
pub const SIZES: cloudgap_core::monitor::Sizes = cloudgap_core::monitor::Sizes {{
    dims: DIMS,
    frame_points: {frame_points},
    reference_points: {reference_points},
    needs: cloudgap_core::monitor::Needs::{needs},
}};

/// The least working memory to watch and locate, on the target being built for.
#[allow(dead_code)]
pub type Workspace = cloudgap_core::Workspace<{{ SIZES.words() }}>;

/// The working memory with which it is fastest.
#[allow(dead_code)]
pub type FastWorkspace = cloudgap_core::Workspace<{{ SIZES.fast_words() }}>;

{window}/// The monitor's file, for `Monitor::with_engine`.
{bytes}"
    );
    write_module(folder, name, &body)
}
