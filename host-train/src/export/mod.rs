//! Stored files as source code for firmware to include, with their buffer sizes.

mod c;
mod gallery;
mod monitor;
mod rust;
mod stored;

pub use c::CSource;
pub use gallery::gallery_rust;
pub use monitor::monitor_rust;
pub use rust::rust;
pub use stored::{Exported, Options, Stored, check, export};

use crate::error::{Context, Result};
use crate::save::{self, own};
use cloudgap_core::{Gpw, ProductNet};
use std::path::{Path, PathBuf};

/// The first line of every exported file, after its comment mark.
const BANNER: &str = "Written by `cloudgap export`. Export again rather than edit it.";

/// A name for a file's module and symbols: lower-case ASCII that is an identifier in Rust and C.
pub fn identifier(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words = stem.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join("_").to_ascii_lowercase();
    let is_special =
        ["build", "crate", "lib", "main", "mod", "self", "super"].contains(&name.as_str());
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_special {
        true => name,
        false => format!("model_{name}").trim_end_matches('_').to_owned(),
    }
}

fn tested_net(net: ProductNet) -> Result<ProductNet> {
    net.self_test(&mut vec![0; net.shape().workspace_words()])?;
    Ok(net)
}

fn tested_map(map: Gpw) -> Result<Gpw> {
    map.self_test(&mut vec![0; map.shape().workspace_words()])?;
    Ok(map)
}

/// Writes `folder/name.rs`, unless a file that was not exported is there.
fn write_module(folder: &Path, name: &str, body: &str) -> Result<PathBuf> {
    let name = format!("{name}.rs");
    stage_source(folder, &name, body)?.commit()?;
    Ok(folder.join(name))
}

fn stage_source(folder: &Path, name: &str, body: &str) -> Result<save::Staged> {
    let (path, banner) = (folder.join(name), format!("// {BANNER}"));
    let is_ours = |path: &Path| own::is_text(path, &banner);
    save::check_kind(&path, "an export", is_ours).context("choose another `name`")?;
    save::create_folder(folder)?;
    let text = own::seal_text(format!("{banner}\n// {}\n{body}", own::SEAL));
    save::stage(&path, |file| Ok(file.write_all(text.as_bytes())?))
}
