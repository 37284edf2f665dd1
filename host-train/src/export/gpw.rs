//! A Rust module for a GPW map.

use super::rust::aligned_static;
use crate::error::Result;
use crate::model::ModelFile;

/// The module's source. A map that fails its self-test is refused.
pub(super) fn rust_source(file: &ModelFile) -> Result<String> {
    let map = file.gpw()?;
    let shape = map.shape();
    map.self_test(&mut vec![0; shape.workspace_words()])?;
    let (metric, dims) = (map.settings().metric, shape.dims);
    let model = aligned_static(
        "MODEL",
        "The model file, for `Gpw::from_bytes`.",
        file.bytes(),
    );
    Ok(format!(
        "
/// Features in a reading. The map bounds {metric:?} between windows of them.
#[allow(dead_code)]
pub const DIMS: usize = {dims};

/// The sizes that decide its memory. A window of N readings takes `[f32; SHAPE.storage_len(N)]`.
#[rustfmt::skip]
pub const SHAPE: cloudgap_core::gpw::Shape = cloudgap_core::gpw::{shape:?};

/// The words of a `cloudgap_core::Workspace` that projects readings, and compares two windows of
/// up to `readings` with `Gpw::exact`.
#[allow(dead_code)]
pub const fn words(readings: usize) -> usize {{
    let solver = cloudgap_core::transport::exact::words(readings, readings, SHAPE.latent);
    let map = SHAPE.workspace_words();
    if solver > map {{ solver }} else {{ map }}
}}

{model}"
    ))
}
