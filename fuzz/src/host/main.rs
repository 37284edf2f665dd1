//! The host's parsers. Each input goes to a file, since that is what they take.

#![no_main]

mod answers;
mod clouds;
mod formats;
#[allow(dead_code, reason = "the readers' tests use the rest")]
#[path = "../../../host-train/tests/read/write.rs"]
mod write;

use std::path::PathBuf;
use std::{env, fs};

cloudgap_fuzz::fuzz_targets!(&[
    formats::PLY,
    formats::PCD,
    formats::LAS,
    formats::MESH,
    formats::TABLE,
    formats::NUMPY,
    formats::BAG,
    answers::TARGET,
]);

/// Writes a file in the folder `FUZZ_SCRATCH`.
fn scratch(name: &str, bytes: &[u8]) -> PathBuf {
    let path = PathBuf::from(env::var_os("FUZZ_SCRATCH").unwrap()).join(name);
    // Some file systems flush a file that is overwritten.
    _ = fs::remove_file(&path);
    fs::write(&path, bytes).unwrap();
    path
}
