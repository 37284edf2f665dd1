//! GPW on the gas sensors, from 128 features to 6, in 16 KB of RAM: one reading into a window, and
//! the exact distance between two windows of 64.

use super::Workload;
use crate::cycles::{self, Estimate};
use crate::gas::{Gas, Job, READINGS};
use anyhow::{Result, ensure};
use cloudgap::gpw::Cost;

/// For both windows, a reading, the workspace, statics and the stack.
const RAM: usize = 16 * 1024;

pub const READING: Workload = Workload {
    name: "gpw-reading",
    max_cycles: 20_000,
    instructions: 6_373,
    run: || run(false, 1),
};

pub const PAIR_64: Workload = Workload {
    name: "gpw-pair-64",
    max_cycles: 16_000_000,
    instructions: 9_100_413,
    run: || run(true, 8),
};

fn run(measures_solve: bool, pairs: u32) -> Result<Option<Estimate>> {
    let Some(Gas { model, late, .. }) = Gas::get() else {
        return Ok(None);
    };
    let job = Job {
        measures_solve,
        ..Job::default()
    };
    let pairs: Vec<_> = (0..pairs).map(|pair| [3 * pair, 6 * pair + 1]).collect();
    let estimate = cycles::estimate("gpw", &job.input(model, late, &pairs))?;
    ensure!(
        estimate.ram <= RAM,
        "it takes {} bytes of RAM",
        estimate.ram
    );

    let (quoted, cycles) = (Cost::of(&model.gpw()?, READINGS), estimate.mean.cycles);
    let miss = quoted.reading_cycles.abs_diff(cycles as usize);
    ensure!(
        measures_solve || 10 * miss <= quoted.reading_cycles,
        "a reading takes {cycles} cycles, but `info` says {}",
        quoted.reading_cycles
    );
    let lent = estimate.output.workspace - 2 * quoted.window_bytes - size_of::<[f32; 128]>();
    ensure!(
        30 * quoted.workspace_bytes.abs_diff(lent) <= lent,
        "the workspace takes {lent} bytes, but `info` says {}",
        quoted.workspace_bytes
    );
    Ok(Some(estimate))
}
