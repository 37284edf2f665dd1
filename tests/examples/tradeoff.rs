//! Draws W1's error against Cortex-M4 cycles, for models and the solvers. See docs/choosing.md.
//!
//! ```sh
//! tests/run with cargo run --release -p cloudgap-tests --example tradeoff -- OUT.svg MODEL...
//! ```

use anyhow::{Context, Result};
use cloudgap::cloud::Narrowed;
use cloudgap::model::{Cost, ModelFile};
use cloudgap::pairs::{Corpus, Group, Kind, Sampler};
use cloudgap::plot::{Line, log_log};
use cloudgap::{eval, progress, read};
use cloudgap_core::Metric;
use cloudgap_core::productnet::Design;
use cloudgap_core::transport::{Stop, exact, sinkhorn};
use cloudgap_tests::emulator::Input;
use cloudgap_tests::{cycles, shared, workloads};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;
use std::path::PathBuf;

const POINTS: usize = 200;
const PAIRS: usize = 500;

/// The pairs that the solvers are emulated on.
const EMULATED: usize = 3;

/// With these, Sinkhorn takes about 32 KB of RAM.
const CACHE_WORDS: u32 = 900;

type Point = ([f64; 2], String);

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let (out, models) = paths.split_first().context("name OUT.svg, then models")?;
    let test = shared("data/modelnet40/test.npy").context("this needs ../shared")?;
    let clouds = read::set(&[test], &read::Options::default())?;
    let named = clouds.map(|entry| entry.map(|entry| (entry.name, entry.cloud)));
    let corpus = Corpus::new(named, Some(POINTS.to_string().parse()?), 0)?;
    let (rng, bar) = (
        &mut ChaCha8Rng::seed_from_u64(0),
        progress::Task::start("solving", PAIRS),
    );
    let labelled = Sampler::new(&corpus, Metric::W1).label(Kind::Random, PAIRS, rng, &bar)?;
    let pairs: Vec<Group> = labelled.groups().collect();

    let (mut presets, mut stored, mut papers) = (Vec::new(), Vec::new(), Vec::new());
    for path in models {
        let file = ModelFile::load(path)?;
        let net = file.productnet()?;
        let trials = eval::trials(&net, &labelled)?;
        let error = trials
            .iter()
            .map(|trial| f64::from(trial.error()))
            .sum::<f64>()
            / PAIRS as f64;
        let (cost, name) = (
            Cost::of(&net),
            path.file_stem().unwrap_or_default().display(),
        );
        let whole = 2 * cost.sketch_cycles(POINTS) + cost.pair_cycles;
        if net.settings().design == Design::Default {
            presets.push(([whole as f64, error], name.to_string()));
            stored.push(([cost.pair_cycles as f64, error], String::new()));
        } else {
            papers.push(([whole as f64, error], name.to_string()));
        }
    }
    let exact = [16, 32, 64, 128, 180].map(|points| exact_on(&pairs, points));
    let sinkhorn = [0.5, 0.2, 0.05, 0.01].map(|tolerance| sinkhorn_to(&pairs, tolerance));
    let lines = [
        ("ProductNet", presets),
        ("from two sketches", stored),
        ("The paper's network", papers),
        (
            "Exact, on fewer points",
            exact.into_iter().collect::<Result<_>>()?,
        ),
        (
            "Sinkhorn, to a proven",
            sinkhorn.into_iter().collect::<Result<_>>()?,
        ),
    ];
    let lines = lines.map(|(name, points)| {
        for ([cycles, error], label) in &points {
            println!("{name} {label}: {cycles:.0} cycles, error {error:.4}");
        }
        let name = name.to_owned();
        Line { name, points }
    });
    let whole = exact_on(&pairs, POINTS)?.0[0] / 1e6;
    let notes = format!(
        "Two unseen ModelNet objects of {POINTS} points. The exact solver on all of them has no error, and takes {whole:.0} M cycles."
    );
    println!("{notes}");
    let axis_names = ["estimated Cortex-M4 cycles", "mean relative error"];
    let panels = [(String::new(), lines.into())];
    Ok(log_log("W1: error against cost", &notes, axis_names, &panels).save(out)?)
}

/// The clouds are in random order, so their first points are a sample.
fn exact_on(pairs: &[Group], points: usize) -> Result<Point> {
    let cut = |pair: &Group| {
        [0, 1].map(|side| Narrowed {
            coordinates: pair.clouds[side].coordinates[..3 * points].to_vec(),
            ..pair.clouds[side].clone()
        })
    };
    let error = mean_error(pairs, |pair| {
        let ([a, b], mut memory) = (cut(pair), vec![0; exact::fast_words(points, points, 3)]);
        Ok(exact::solve(a.view()?, b.view()?, Metric::W1, &mut memory)?.distance)
    })?;
    let some: Vec<_> = pairs[..EMULATED].iter().map(cut).collect();
    let input = workloads::exact::input(&some, points <= 64);
    Ok(([w1_cycles("exact", &input)?, error], points.to_string()))
}

fn sinkhorn_to(pairs: &[Group], tolerance: f32) -> Result<Point> {
    let error = mean_error(pairs, |pair| {
        let (a, b) = (pair.clouds[0].view()?, pair.clouds[1].view()?);
        let mut memory = vec![0; sinkhorn::fast_words(POINTS, POINTS, 3)];
        Ok(sinkhorn::solve(a, b, Metric::W1, Stop::at(tolerance), &mut memory)?.distance)
    })?;
    let mut input = Input::default();
    input
        .value(EMULATED as u32)
        .value(CACHE_WORDS)
        .value(tolerance);
    for pair in &pairs[..EMULATED] {
        input.cloud(&pair.clouds[0]).cloud(&pair.clouds[1]);
    }
    let label = format!("{:.0}%", 100.0 * tolerance);
    Ok(([w1_cycles("sinkhorn", &input)?, error], label))
}

fn mean_error(pairs: &[Group], estimate: impl Fn(&Group) -> Result<f32> + Sync) -> Result<f64> {
    let error = |pair: &Group| Ok(f64::from(estimate(pair)? / pair.distances[0] - 1.0).abs());
    Ok(pairs.par_iter().map(error).sum::<Result<f64>>()? / pairs.len() as f64)
}

/// The solvers' programs measure W1 and then W2 for each pair.
fn w1_cycles(program: &str, input: &Input) -> Result<f64> {
    let regions = cycles::estimate(program, input)?.regions;
    let cycles = regions.iter().step_by(2).map(|region| region.cycles);
    Ok(cycles.sum::<u64>() as f64 / EMULATED as f64)
}
