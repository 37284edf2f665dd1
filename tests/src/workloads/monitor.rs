//! One frame of 180 beams through a monitor, from Rust and from C.

use super::Workload;
use crate::c::Machine;
use crate::cycles::{self, Estimate};
use crate::emulator::{Core, Input};
use crate::scenes::{self, Scene};
use anyhow::{Result, ensure};
use cloudgap::compare::Method;
use cloudgap::monitor::{Options, calibrate};
use cloudgap_core::Metric;

pub const WATCH_180: Workload = Workload {
    name: "watch-180",
    max_cycles: 1_000_000,
    instructions: 782_544,
    run: || run(Options::default(), in_rust),
};

pub const WATCH_180_EXACT: Workload = Workload {
    name: "watch-180-exact",
    max_cycles: 18_000_000,
    instructions: 9_295_177,
    run: || run(solver(Metric::W1), in_rust),
};

pub const WATCH_180_HAUSDORFF: Workload = Workload {
    name: "watch-180-hausdorff",
    max_cycles: 900_000,
    instructions: 559_174,
    run: || {
        run(
            Options {
                percentile: Some(98.0),
                ..solver(Metric::Hausdorff)
            },
            in_rust,
        )
    },
};

/// Also holds the C call to within 1% of the Rust one.
pub const WATCH_180_C: Workload = Workload {
    name: "watch-180-c",
    max_cycles: WATCH_180.max_cycles,
    instructions: 782_653,
    run: || {
        run(Options::default(), |input| {
            let in_c = cycles::trace(
                Core::M4F,
                &Machine::M4F.build("tests/c", "monitor", None)?,
                input,
            )?;
            let (c, rust) = (in_c.mean.cycles, in_rust(input)?.mean.cycles);
            ensure!(100 * c <= 101 * rust, "C takes {c} cycles, and Rust {rust}");
            Ok(in_c)
        })
    },
};

fn solver(metric: Metric) -> Options {
    Options {
        method: Some(Method::Exact),
        metric: Some(metric),
        ..Options::default()
    }
}

fn in_rust(input: &Input) -> Result<Estimate> {
    cycles::estimate("monitor", input)
}

/// Two normal frames and two with an object, in the least memory.
fn run(options: Options, estimate: fn(&Input) -> Result<Estimate>) -> Result<Option<Estimate>> {
    let mut scene = Scene::simulated(180);
    let file = calibrate(scene.frames(100, &(0..0)).into_iter().map(Ok), &options)?.file;
    let object = scene.place_object();
    let frames = [scene.frames(2, &(0..0)), scene.frames(2, &object)].concat();
    let monitor = file.monitor()?;
    let mut estimate = estimate(&scenes::input(&monitor, false, &[], &frames))?;
    scenes::check(
        &mut estimate.output,
        &scenes::readings(monitor, &frames)?,
        1e-4,
    )?;
    Ok(Some(estimate))
}
