//! The exact solver beside POT's `emd2`, cost matrix included.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::generated;
use crate::peer::Peer;
use crate::real::{self, Kind};
use anyhow::{Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap_core::Metric;
use cloudgap_core::transport::exact;
use serde::Deserialize;
use serde_json::json;

pub const BENCHMARK: Benchmark = Benchmark {
    name: "exact-real",
    run,
};

pub const UNUSUAL: Benchmark = Benchmark {
    name: "exact-unusual",
    run: run_unusual,
};

#[derive(Deserialize)]
struct Reply {
    distance: f64,
    seconds: f64,
}

fn run() -> Result<()> {
    let mut peer = Peer::start("exact_peer")?;
    for points in [64, 256, 1024, 2048] {
        for kind in [Kind::Shapes, Kind::Weighted, Kind::Lidar] {
            let count = if points <= 256 { 3 } else { 1 };
            let pairs = (0..count).map(|index| real::pair(kind, index, points));
            if let Some(pairs) = pairs.collect::<Result<Option<Vec<_>>>>()? {
                compare(&mut peer, &format!("{kind:?}, {points}"), &pairs)?;
            }
        }
    }
    Ok(())
}

/// Generated inputs that are unlike the real ones.
fn run_unusual() -> Result<()> {
    let mut peer = Peer::start("exact_peer")?;
    let boxes = |sizes: [usize; 2], dims| {
        [0, 1].map(|side| generated::cloud(side as u64 + 1, sizes[side], dims, false))
    };
    let bend = |mut pair: [Narrowed; 2], map: fn(f32) -> f32| {
        let values = pair.iter_mut().flat_map(|cloud| &mut cloud.coordinates);
        values.for_each(|value| *value = map(*value));
        pair
    };
    let [original, mut copy] = boxes([701, 701], 3);
    for (noise, value) in copy.coordinates.iter_mut().zip(&original.coordinates) {
        *noise = value + 0.01 * *noise;
    }
    let cluster = |x: f32| (2.0 * x).round() + 0.01 * x;
    for (name, pair) in [
        ("odd, 37 by 211", boxes([37, 211], 3)),
        ("lopsided, 3001 by 19", boxes([3001, 19], 3)),
        ("clustered, 500 by 433", bend(boxes([500, 433], 3), cluster)),
        (
            "ties, 600",
            bend(boxes([600, 600], 2), |x| (6.0 * x).round()),
        ),
        ("near copy, 701", [original, copy]),
        ("1-D, 999 by 1000", boxes([999, 1000], 1)),
        ("2-D, 359 by 360", boxes([359, 360], 2)),
        ("30-D, 333", boxes([333, 333], 30)),
        ("2000-D, 200", boxes([200, 200], 2000)),
    ] {
        compare(&mut peer, name, &[pair])?;
    }
    Ok(())
}

/// Our seconds and POT's, and how far apart the answers are.
pub(super) fn race(
    peer: &mut Peer,
    [first, second]: &[Narrowed; 2],
    metric: Metric,
) -> Result<([f64; 2], f64)> {
    let solve = || -> Result<_> {
        let (a, b) = (first.view()?, second.view()?);
        let mut memory = vec![0; exact::fast_words(a.count(), b.count(), a.dims())];
        Ok(exact::solve(a, b, metric, &mut memory)?)
    };
    let (a, b) = (real::to_json(first), real::to_json(second));
    let power = if metric == Metric::W1 { 1 } else { 2 };
    let Reply { distance, seconds } =
        peer.ask(&json!({ "a": a, "b": b, "power": power, "timed": true }))?;
    let found = solve()?;
    let gap = (f64::from(found.distance) / distance - 1.0).abs();
    ensure!(
        found.converged && gap <= 1e-5,
        "{found:?} against {distance}"
    );
    Ok(([best_seconds(solve), seconds], gap))
}

fn compare(peer: &mut Peer, name: &str, pairs: &[[Narrowed; 2]]) -> Result<()> {
    for metric in [Metric::W1, Metric::W2] {
        let (mut ours, mut theirs, mut worst) = (0.0, 0.0, 0.0_f64);
        for pair in pairs {
            let (seconds, gap) = race(peer, pair, metric)?;
            (ours, theirs, worst) = (ours + seconds[0], theirs + seconds[1], worst.max(gap));
        }
        let count = pairs.len() as f64;
        Row {
            case: &format!("exact {metric:?}, {name}"),
            seconds: ours / count,
            peer: Some(Rival {
                name: "POT emd2",
                seconds: theirs / count,
                target: 3.0,
            }),
            note: &format!("within {worst:.0e}"),
        }
        .print();
    }
    Ok(())
}
