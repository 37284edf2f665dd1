//! Estimates Cortex-M4F cycles from an emulator's trace.
//!
//! It has no flash wait states and no stalls between float instructions, so it compares kernels
//! and does not replace a measurement on a chip.

mod image;
mod timing;
mod trace;

use crate::emulator::{Core, Input, Output};
use anyhow::{Context, Result, ensure};
use image::Image;
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::Path;
use tempfile::NamedTempFile;

/// What some code took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Estimated cycles.
    pub cycles: u64,
    /// Instructions, exactly.
    pub instructions: u64,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.instructions += other.instructions;
    }
}

/// What a program took on a Cortex-M4F.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The mean over the measured regions: the workload's figure.
    pub mean: Cost,
    /// Each measured region.
    pub regions: Vec<Cost>,
    /// The run from reset to exit, set-up included.
    pub whole: Cost,
    /// Each function's part of `mean`, the dearest first.
    pub profile: Vec<(String, Cost)>,
    /// Bytes of flash, the harness's own included. Add a model that was sent as input.
    pub flash: usize,
    /// Bytes of RAM: statics, workspace and peak stack.
    pub ram: usize,
    /// What the program sent.
    pub output: Output,
}

/// Builds a program of tests/device/programs, and traces its run.
pub fn estimate(program: &str, input: &Input) -> Result<Estimate> {
    trace(Core::M4F, &Core::M4F.build(program)?, input)
}

/// Traces the run of a program that is built already. The cycles mean something only on the M4F.
pub fn trace(core: Core, path: &Path, input: &Input) -> Result<Estimate> {
    let (elf, program) = (std::fs::read(path)?, path.display());
    let image = Image::parse(&elf)?;
    let (input, sent) = (input.save()?, NamedTempFile::new()?);
    // The log is too large for a file. Its pipe takes the place of stdin, the one stream left.
    let (log, log_writer) = std::io::pipe()?;
    let mut emulator = core
        .emulator(path, input.path())
        .args(["-d", trace::LOG_ITEMS, "-D", "/dev/fd/0"])
        .stdin(log_writer)
        .stdout(sent.reopen()?)
        .spawn()
        .context("cannot start QEMU: use tests/run")?;
    let trace = trace::read(BufReader::with_capacity(1 << 16, log), &image);
    let status = emulator.wait()?;
    let trace = trace?;
    ensure!(status.success(), "{program} failed ({status})");
    ensure!(!trace.regions.is_empty(), "{program} measured nothing");

    let mut total = Cost::default();
    let mut functions = BTreeMap::<String, Cost>::new();
    for (&address, &cost) in &trace.blocks {
        *functions.entry(image.function_at(address)).or_default() += cost;
        total += cost;
    }
    let mean = |cost: Cost| Cost {
        cycles: cost.cycles / trace.regions.len() as u64,
        instructions: cost.instructions / trace.regions.len() as u64,
    };
    let mut profile: Vec<_> = functions.into_iter().map(|(f, c)| (f, mean(c))).collect();
    profile.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.cycles));
    let output = Output::parse(&std::fs::read(sent)?)?;
    Ok(Estimate {
        mean: mean(total),
        regions: trace.regions,
        whole: trace.whole,
        profile,
        flash: image.flash(),
        ram: image.statics() + output.workspace + output.stack,
        output,
    })
}
