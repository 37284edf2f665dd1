//! A Rust module for each stored file.

use super::write_source;
use crate::error::Result;
use crate::model::ModelFile;
use std::path::{Path, PathBuf};

/// Writes a model as the module `folder/name.rs`, and gives its path. A model that fails its
/// self-test is refused. `name` comes from [`identifier`](super::identifier).
pub fn rust(file: &ModelFile, folder: &Path, name: &str) -> Result<PathBuf> {
    if file.is_gpw() {
        return write_source(
            folder,
            &format!("{name}.rs"),
            &super::gpw::rust_source(file)?,
        );
    }
    let net = file.productnet()?;
    let shape = net.shape();
    net.self_test(&mut vec![0; shape.workspace_words()])?;
    let (metric, dims) = (net.settings().metric, shape.dims);
    let model = aligned_static(
        "MODEL",
        "The model file, for `ProductNet::from_bytes`.",
        file.bytes(),
    );
    let body = format!(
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

{model}"
    );
    write_source(folder, &format!("{name}.rs"), &body)
}

/// A `static` of bytes that the core can read in place.
pub(super) fn aligned_static(name: &str, doc: &str, bytes: &[u8]) -> String {
    let line = |line: &[u8]| {
        line.iter()
            .map(|byte| format!("\\x{byte:02x}"))
            .collect::<String>()
    };
    let lines: Vec<String> = bytes.chunks(23).map(line).collect();
    format!(
        "/// {doc}\n#[rustfmt::skip]\npub static {name}: &[u8] = const {{ &cloudgap_core::model::Aligned(*b\"\\\n    {}\") }}.bytes();\n",
        lines.join("\\\n    ")
    )
}
