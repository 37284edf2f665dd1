//! A Rust module for a model.

use super::{tested_map, tested_net, write_module};
use crate::error::Result;
use crate::model::ModelFile;
use std::path::{Path, PathBuf};

/// Writes a model as the module `folder/name.rs`, and gives its path. A model that fails its
/// self-test is refused. `name` comes from [`identifier`](super::identifier).
pub fn rust(file: &ModelFile, folder: &Path, name: &str) -> Result<PathBuf> {
    match file.is_gpw() {
        true => write_module(folder, name, &map_source(file)?),
        false => write_module(folder, name, &net_source(file)?),
    }
}

/// The source of a ProductNet's module.
fn net_source(file: &ModelFile) -> Result<String> {
    let net = tested_net(file.productnet()?)?;
    let shape = net.shape();
    let (metric, dims) = (net.settings().metric, shape.dims);
    let model = aligned_static("MODEL", file.bytes());
    Ok(format!(
        "
/// Coordinates in a point. The model estimates {metric:?} between clouds of them.
#[allow(dead_code)]
pub const DIMS: usize = {dims};

/// The sizes that decide its memory.
#[rustfmt::skip]
pub const SHAPE: cloudgap_core::productnet::Shape = cloudgap_core::productnet::{shape:?};

/// Working memory of the size that it needs on the target being built for.
#[allow(dead_code)]
pub type Workspace = cloudgap_core::Workspace<{{ SHAPE.workspace_words() }}>;

/// A sketch with just the room that it needs, for `ProductNet::sketch_in`.
#[allow(dead_code)]
pub type Sketch = cloudgap_core::Sketch<[f32; SHAPE.sketch_len]>;

/// The model file, for `ProductNet::from_bytes`.
{model}"
    ))
}

/// The source of a GPW map's module.
fn map_source(file: &ModelFile) -> Result<String> {
    let map = tested_map(file.gpw()?)?;
    let shape = map.shape();
    let (metric, dims) = (map.settings().metric, shape.dims);
    let model = aligned_static("MODEL", file.bytes());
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

/// The model file, for `Gpw::from_bytes`.
{model}"
    ))
}

/// A `static` of bytes that the core can read in place.
pub(super) fn aligned_static(name: &str, bytes: &[u8]) -> String {
    let escaped = |line: &[u8]| line.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    let lines: Vec<String> = bytes.chunks(23).map(escaped).collect();
    format!(
        "#[rustfmt::skip]\npub static {name}: &[u8] = const {{ &cloudgap_core::model::Aligned(*b\"\\\n    {}\") }}.bytes();\n",
        lines.join("\\\n    ")
    )
}
