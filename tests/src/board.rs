//! The firmware example on an emulated STM32F405, with its UART on a pseudo-terminal.

use crate::emulator::Core;
use crate::{cloudgap, cross_build, cross_built, repository, stdout_of};
use anyhow::{Context, Result};
use cloudgap::device::Device;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use tempfile::TempDir;

/// Long enough for a machine that is busy compiling.
pub const TIMEOUT_SECONDS: u64 = 120;

/// The firmware with its default models. Holding the lock is also the turn to build, since every
/// build leaves its ELF in the same place.
static DEFAULT: Mutex<Option<Vec<u8>>> = Mutex::new(None);

/// A running board, with a flash of its own. Dropping it stops the emulator.
pub struct Board {
    emulator: Emulator,
    folder: TempDir,
}

struct Emulator {
    process: Child,
    port: String,
    /// QEMU takes up to a second to notice that a closed terminal has been opened.
    _held_open: Option<File>,
}

impl Board {
    /// Starts the firmware as it builds by default.
    pub fn start() -> Result<Self> {
        let mut default = DEFAULT.lock().unwrap_or_else(|poison| poison.into_inner());
        match &*default {
            Some(elf) => Self::run(elf),
            None => Self::run(default.insert(build(None)?)),
        }
    }

    /// Builds the firmware with `model` in it, and starts it.
    pub fn with_model(model: &Path) -> Result<Self> {
        let _turn = DEFAULT.lock();
        Self::run(&build(Some(model))?)
    }

    fn run(elf: &[u8]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("firmware.elf"), elf)?;
        let emulator = Emulator::start(folder.path())?;
        Ok(Self { emulator, folder })
    }

    /// Kills the emulator, and starts it again on the same flash. The port changes.
    pub fn cut_power(&mut self) -> Result<()> {
        self.emulator.stop();
        self.emulator = Emulator::start(self.folder.path())?;
        Ok(())
    }

    /// The serial port's path.
    pub fn port(&self) -> &str {
        &self.emulator.port
    }

    /// The host's client, on that port.
    pub fn device(&self) -> cloudgap::Result<Device> {
        Device::open(self.port(), 115_200, Duration::from_secs(TIMEOUT_SECONDS))
    }

    /// `cloudgap device`, on that port.
    pub fn cloudgap(&self) -> Command {
        let timeout = TIMEOUT_SECONDS.to_string();
        cloudgap(["device", "--port", self.port(), "--timeout", &timeout])
    }
}

fn build(model: Option<&Path>) -> Result<Vec<u8>> {
    let target = Core::M4F.target;
    let mut cargo = cross_build("firmware-example", target);
    match model {
        Some(model) => cargo.env("CLOUDGAP_MODEL", model),
        None => cargo.env_remove("CLOUDGAP_MODEL"),
    };
    stdout_of(&mut cargo)?;
    Ok(std::fs::read(cross_built(target, "cloudgap-firmware"))?)
}

impl Emulator {
    /// As `cargo run` starts it.
    fn start(folder: &Path) -> Result<Self> {
        let config = std::fs::read_to_string(repository("firmware-example/.cargo/config.toml"))?;
        let runner = config.lines().find_map(|l| l.strip_prefix("runner = "));
        let mut words = (runner.unwrap_or_default().trim_matches('"')).split_whitespace();
        let process = Command::new(words.next().context("the firmware has no runner")?)
            .args(words)
            .arg("firmware.elf")
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn();
        let mut emulator = Self {
            process: process.context("cannot start QEMU: use tests/run")?,
            port: String::new(),
            _held_open: None,
        };

        let mut line = String::new();
        BufReader::new(emulator.process.stdout.as_mut().context("no output")?)
            .read_line(&mut line)?;
        let port = line
            .split_whitespace()
            .find(|word| word.starts_with("/dev/"));
        emulator.port = port.context("QEMU named no terminal")?.into();
        emulator._held_open = Some(File::open(&emulator.port)?);
        Ok(emulator)
    }

    fn stop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.stop();
    }
}
