//! The Hausdorff distance, beside SciPy's `directed_hausdorff` both ways, or its k-d tree for a
//! percentile.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::generated::{self, near_copy};
use crate::peer::Peer;
use crate::real::{self, Kind};
use anyhow::{Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap_core::hausdorff::{self, Options};
use serde::Deserialize;
use serde_json::json;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "hausdorff",
    run,
};

#[derive(Deserialize)]
struct Timing {
    seconds: f64,
    distance: f32,
}

fn run() -> Result<()> {
    let peer = &mut Peer::start("hausdorff_peer")?;
    for points in [64, 256, 2048, 8192, 100_000] {
        let pairs = [Kind::Shapes, Kind::Lidar].map(|kind| real::pair(kind, 0, points));
        let [shapes, lidar] = pairs;
        let (Some([a, b]), Some([scan, next])) = (shapes?, lidar?) else {
            break;
        };
        for percentile in [100.0, 95.0] {
            for (name, pair) in [
                ("two objects", [&a, &b]),
                ("near copy", [&a, &near_copy(&a, 0)]),
                ("lidar", [&scan, &next]),
            ] {
                compare(peer, &format!("{name}, {points}"), pair, percentile)?;
            }
        }
    }
    for (name, [a, b]) in generated::awkward_pairs(5000) {
        compare(peer, &name, [&a, &b], 100.0)?;
    }
    for (points, dims) in [(256, 16), (2048, 60), (256, 2000)] {
        let [a, mut b] = [1, 2].map(|seed| generated::cloud(seed, points, dims, false));
        let name = format!("{dims}-D near copy, {points}");
        compare(peer, &name, [&a, &near_copy(&a, 0)], 100.0)?;
        // The best case for SciPy: once it meets the ghost, any point is near enough.
        b.coordinates[0] = 1000.0;
        compare(peer, &format!("{dims}-D ghost, {points}"), [&b, &a], 100.0)?;
    }
    Ok(())
}

/// Our seconds and SciPy's.
pub(super) fn race(peer: &mut Peer, [a, b]: [&Narrowed; 2], percentile: f32) -> Result<[f64; 2]> {
    let options = Options {
        percentile,
        ..Options::new()
    };
    let solve = || -> Result<_> {
        let (a, b) = (a.view()?, b.view()?);
        let mut memory = vec![0; hausdorff::words(a.count(), b.count(), a.dims())];
        Ok(hausdorff::solve(a, b, options, &mut memory)?)
    };
    let found = solve()?;
    let Timing { seconds, distance } = peer
        .ask(&json!({ "a": real::to_json(a), "b": real::to_json(b), "percentile": percentile }))?;
    ensure!(
        found.bounds.clamp(distance) == distance,
        "{found:?} against {distance}"
    );
    Ok([best_seconds(solve), seconds])
}

fn compare(peer: &mut Peer, name: &str, pair: [&Narrowed; 2], percentile: f32) -> Result<()> {
    let [ours, seconds] = race(peer, pair, percentile)?;
    Row {
        case: &format!("hausdorff {percentile}%, {name}"),
        seconds: ours,
        peer: Some(Rival {
            name: "SciPy",
            seconds,
            target: 2.0,
        }),
        note: "",
    }
    .print();
    Ok(())
}
