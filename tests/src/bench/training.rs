//! A training step beside PyTorch's on the same network and batch, and a whole GPW fit beside the
//! paper's algorithm on GeomLoss. With a GPU, also its steps against the CPU's.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::generated;
use crate::peer::Peer;
use anyhow::{Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap::pairs::{GROUP, Group, pairs_among};
use cloudgap::simulate::Synthetic;
use cloudgap::solve::{self, Request};
use cloudgap::train::bench::{self, Step, Trial};
use cloudgap::train::{self, Hardware};
use cloudgap::{gpw, network};
use cloudgap_core::Metric;
use serde::Deserialize;
use serde_json::json;
use std::time::Instant;

pub const STEPS: Benchmark = Benchmark {
    name: "training",
    run: || on_one_core(|| steps(Hardware::Cpu, 128)),
};

pub const FITS: Benchmark = Benchmark {
    name: "gpw",
    run: || on_one_core(fits),
};

const POINTS: usize = 200;
const LATENT: usize = 5;

// As in tests/peers/training_peer.py.
const WARM_UP_STEPS: usize = 5;
const GPU_STEPS: u32 = 50;

/// How far a GPU's loss and gradients may be from the CPU's. Rounding can flip a ReLU or a match.
const TOLERANCES: [f32; 2] = [1e-3, 2e-2];

/// The paper's epsilon scaling, and GeomLoss's default, which is quicker and rougher.
const SCALINGS: [f64; 2] = [0.95, 0.5];

/// Checks a GPU's losses and gradients against the CPU's, and times both on a GPU's wide batches.
pub fn cuda() -> Result<()> {
    Hardware::Cuda.check()?;
    Row::print_head();
    on_one_core(|| steps(Hardware::Cuda, 512).and_then(|()| steps(Hardware::Cpu, 512)))
}

/// So that one thread's clock sees all the work.
fn on_one_core(work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    pool.install(work)
}

#[derive(Deserialize)]
struct TheirStep {
    loss: f32,
    #[serde(rename = "slopes")]
    gradients: Vec<f32>,
    seconds: f64,
}

fn steps(hardware: Hardware, clouds: usize) -> Result<()> {
    let peer = &mut Peer::start("training_peer")?;
    let groups = (0..clouds / GROUP).map(group).collect::<Result<Vec<_>>>()?;
    for (name, arch) in [
        ("default", network::Arch::Default),
        ("paper", network::Arch::Paper),
    ] {
        let trial = |hardware| bench::productnet(arch, groups.clone(), hardware);
        let case = format!("{name} ProductNet, {clouds} clouds");
        step(peer, hardware, [&case, "productnet", "PyTorch"], 0.0, trial)?;
    }
    let pair = Synthetic::Gaussians.pair(POINTS, 500, 0);
    let trial = |arch, hardware| bench::gpw(pair.each_ref(), &options(arch, hardware));
    let names = ["default GPW, 500-D", "max/min", "PyTorch, POT"];
    step(peer, hardware, names, 0.0, |on| {
        trial(gpw::Arch::Default, on)
    })?;
    for scaling in SCALINGS {
        let rival = format!("GeomLoss, scaling {scaling}");
        let names = ["Algorithm 1, 500-D", "algorithm 1", &rival];
        step(peer, hardware, names, scaling, |on| {
            trial(gpw::Arch::Paper, on)
        })?;
    }
    Ok(())
}

fn step(
    peer: &mut Peer,
    hardware: Hardware,
    [case, network, rival]: [&str; 3],
    scaling: f64,
    trial: impl Fn(Hardware) -> cloudgap::Result<Trial>,
) -> Result<()> {
    let (mut ours, on_gpu) = (trial(hardware)?, hardware == Hardware::Cuda);
    let device = if on_gpu { "cuda" } else { "cpu" };
    let first = ours.step()?;
    ours.description["scaling"] = scaling.into();
    let theirs: TheirStep =
        peer.ask(&json!({ "network": network, "device": device, "trial": ours.description }))?;
    let mut note = agreement(
        "PyTorch's",
        first.differences(theirs.loss, &theirs.gradients),
    );
    if on_gpu {
        note += &format!("; {}", against_cpu(&first, trial(Hardware::Cpu)?, case)?);
    }

    (1..WARM_UP_STEPS).try_for_each(|_| ours.step().map(drop))?;
    let seconds = if on_gpu {
        let start = Instant::now();
        (0..GPU_STEPS).try_for_each(|_| ours.step().map(drop))?;
        (start.elapsed() / GPU_STEPS).as_secs_f64()
    } else {
        best_seconds(|| ours.step().expect("the earlier steps worked"))
    };
    Row {
        case: &format!("step, {case}, {device}"),
        seconds,
        peer: Some(Rival {
            name: rival,
            seconds: theirs.seconds,
            target: if on_gpu { 1.0 } else { 1.5 },
        }),
        note: &note,
    }
    .print();
    Ok(())
}

fn against_cpu(gpu: &Step, mut cpu: Trial, case: &str) -> Result<String> {
    let differences = cpu.step()?.differences(gpu.loss, &gpu.flat());
    let note = agreement("the CPU's", differences);
    let within = |(difference, tolerance): (&f32, f32)| *difference <= tolerance;
    ensure!(
        differences.iter().zip(TOLERANCES).all(within),
        "{case}: {note}"
    );
    Ok(note)
}

fn agreement(whose: &str, [loss, gradients]: [f32; 2]) -> String {
    format!("loss {loss:.0e} and gradients {gradients:.0e} from {whose}")
}

fn group(index: usize) -> Result<Group> {
    let cloud = |member| generated::cloud((index * GROUP + member) as u64, POINTS, 3, false);
    let clouds: Vec<_> = (0..GROUP).map(cloud).collect();
    let label = |(a, b): (usize, usize)| distance([&clouds[a], &clouds[b]], Metric::W1);
    Ok(Group {
        distances: pairs_among(GROUP).map(label).collect::<Result<_>>()?,
        sources: Vec::new(),
        clouds,
    })
}

fn distance([a, b]: [&Narrowed; 2], metric: Metric) -> Result<f32> {
    let found = solve::auto(a.view()?, b.view()?, Request::new(metric))?;
    Ok(found.solution.distance)
}

fn options(arch: gpw::Arch, hardware: Hardware) -> train::gpw::Options {
    train::gpw::Options {
        arch,
        hardware,
        latent: Some(LATENT),
        ..Default::default()
    }
}

#[derive(Deserialize)]
struct TheirFit {
    seconds: f64,
    share: f64,
}

fn fits() -> Result<()> {
    for dims in [10, 100, 500, 1000, 2000] {
        let pair = Synthetic::Gaussians.pair(POINTS, dims, 0);
        let [a, b] = pair.each_ref();
        let truth = distance([a, b], Metric::W2)?;
        let mut rivals = Vec::new();
        for scaling in SCALINGS.into_iter().filter(|_| dims == 500) {
            let mut trial = bench::gpw([a, b], &options(gpw::Arch::Paper, Hardware::Cpu))?;
            trial.description["scaling"] = scaling.into();
            let request = json!({ "steps": 500, "trial": trial.description });
            let theirs: TheirFit = Peer::start("training_peer")?.ask(&request)?;
            rivals.push((format!("GeomLoss, scaling {scaling}"), theirs));
        }
        let arches = [
            ("default", gpw::Arch::Default),
            ("Algorithm 1", gpw::Arch::Paper),
        ];
        for &(name, arch) in &arches[..if rivals.is_empty() { 1 } else { 2 }] {
            let fit = || train::gpw::fit_pair([a, b], &options(arch, Hardware::Cpu));
            let share = fit()?.squared_distance([a, b])? / f64::from(truth).powi(2);
            let row = Row {
                case: &format!("gpw fit, {name}, {dims}-D"),
                seconds: best_seconds(fit),
                peer: None,
                note: &format!("keeps {share:.3}"),
            };
            if rivals.is_empty() {
                row.print();
            }
            for (name, TheirFit { seconds, share }) in &rivals {
                let (seconds, target) = (*seconds, 5.0);
                Row {
                    peer: Some(Rival {
                        name,
                        seconds,
                        target,
                    }),
                    note: &format!("{}, and the peer {share:.3}", row.note),
                    ..row
                }
                .print();
            }
        }
    }
    Ok(())
}
