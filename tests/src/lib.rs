//! The test harness: emulated cores, the cycle estimator, and benchmarks beside peers.
//!
//! It expects the tools that `tests/run` puts on `PATH`.

pub mod bench;
pub mod board;
pub mod c;
pub mod cycles;
pub mod emulator;
#[allow(missing_docs, reason = "it is a module of the core's tests")]
#[path = "../../core/tests/gallery/flash.rs"]
pub mod flash;
pub mod gas;
pub mod generated;
pub mod peer;
pub mod real;
pub mod retrieval;
pub mod scenes;
pub mod search;
pub mod workloads;

use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    root.expect("this crate is in a folder").join(path)
}

/// A path in `../shared`, beside the repository. If it is absent, says that the test is skipped.
///
/// # Panics
/// If it is absent and `CI` is set.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = repository("../shared").join(path);
    if found.exists() {
        return Some(found);
    }
    let in_ci = std::env::var_os("CI").is_some();
    assert!(!in_ci, "../shared/{path} is absent, and CI needs it");
    // Not `eprintln!`, which the test runner hides.
    writeln!(std::io::stderr(), "skipped: ../shared/{path} is absent").ok();
    None
}

/// Runs a command to its end and gives its stdout. If it fails, the error has all its output.
pub fn stdout_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .with_context(|| format!("cannot start {command:?}: use tests/run"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr),
    );
    Ok(output.stdout)
}

/// The command line, as `tests/run` built it.
pub fn cloudgap<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(repository("target/release/cloudgap"));
    command.args(arguments);
    command
}

/// What a command printed with `--json`.
pub fn json_lines(stdout: &[u8]) -> Result<Vec<serde_json::Value>> {
    let lines = serde_json::Deserializer::from_slice(stdout).into_iter();
    Ok(lines.collect::<Result<_, _>>()?)
}

/// `cargo build --release` for another target, in the workspace at `folder`.
pub fn cross_build(folder: &str, target: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(repository(folder))
        .args(["build", "--release", "--quiet", "--target", target])
        .env("CARGO_TARGET_DIR", repository("target/device"))
        // Incremental builds optimise differently, which would move the instruction counts.
        .env("CARGO_INCREMENTAL", "0");
    cargo
}

/// Where [`cross_build`] leaves a program.
pub fn cross_built(target: &str, program: &str) -> PathBuf {
    repository(&format!("target/device/{target}/release/{program}"))
}
