//! Sinkhorn to a proven 1%, beside POT and GeomLoss merely landing within 1%.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::generated;
use crate::peer::Peer;
use crate::real::{self, Kind};
use anyhow::{Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap_core::Metric;
use cloudgap_core::transport::sinkhorn::{self, Gradients, Options};
use cloudgap_core::transport::{Stop, exact};
use serde::Deserialize;
use serde_json::{Value, json};

pub const REAL: Benchmark = Benchmark {
    name: "sinkhorn-real",
    run: real_clouds,
};

pub const AWKWARD: Benchmark = Benchmark {
    name: "sinkhorn-awkward",
    run: awkward_clouds,
};

pub const DIVERGENCE: Benchmark = Benchmark {
    name: "sinkhorn-divergence",
    run: divergence,
};

const METRICS: [Metric; 2] = [Metric::W1, Metric::W2];

#[derive(Deserialize)]
pub(super) struct Timing {
    pub seconds: f64,
    /// If false, no setting came within 1%, and `seconds` is that of the closest.
    landed: bool,
}

fn real_clouds() -> Result<()> {
    let peer = &mut Peer::start("sinkhorn_peer")?;
    for points in [64, 256, 1024, 2048] {
        for kind in [Kind::Shapes, Kind::Weighted, Kind::Lidar] {
            // Finding the peers' best settings takes long on large clouds.
            let indices = 0..if points <= 256 { 3 } else { 1 };
            let pairs = indices.map(|index| real::pair(kind, index, points));
            let Some(pairs) = pairs.collect::<Result<Option<Vec<_>>>>()? else {
                return Ok(());
            };
            let (case, rivals) = (
                format!("{kind:?}, {points}"),
                [("POT", 3.0), ("GeomLoss", 20.0)],
            );
            for metric in METRICS {
                compare(peer, &rivals, &case, metric, &pairs)?;
            }
        }
    }
    Ok(())
}

fn awkward_clouds() -> Result<()> {
    let peer = &mut Peer::start("sinkhorn_peer")?;
    for (case, pair) in generated::awkward_pairs(500) {
        for metric in METRICS {
            compare(
                peer,
                &[("POT", 2.0)],
                &case,
                metric,
                std::slice::from_ref(&pair),
            )?;
        }
    }
    Ok(())
}

fn request(task: &str, metric: Metric, [a, b]: &[Narrowed; 2]) -> Value {
    let power = if metric == Metric::W1 { 1 } else { 2 };
    json!({ "task": task, "a": real::to_json(a), "b": real::to_json(b), "power": power })
}

/// Our seconds, and each rival's.
pub(super) fn race(
    peer: &mut Peer,
    rivals: &[&str],
    pair: &[Narrowed; 2],
    metric: Metric,
) -> Result<(f64, Vec<Timing>)> {
    let solve = || -> Result<_> {
        let (a, b) = (pair[0].view()?, pair[1].view()?);
        let mut memory = vec![0; sinkhorn::fast_words(a.count(), b.count(), a.dims())];
        Ok(sinkhorn::solve(a, b, metric, Stop::at(0.01), &mut memory)?)
    };
    let (a, b) = (pair[0].view()?, pair[1].view()?);
    let mut memory = vec![0; exact::fast_words(a.count(), b.count(), a.dims())];
    let (truth, found) = (exact::solve(a, b, metric, &mut memory)?.distance, solve()?);
    ensure!(
        found.converged && found.bounds.clamp(truth) == truth,
        "{found:?} against {truth}"
    );
    let ask = |name: &&str| {
        let mut request = request(name, metric, pair);
        request["truth"] = truth.into();
        peer.ask(&request)
    };
    Ok((
        best_seconds(solve),
        rivals.iter().map(ask).collect::<Result<_>>()?,
    ))
}

/// `rivals` has each peer's name, and how many times as fast cloudgap aims to be.
fn compare(
    peer: &mut Peer,
    rivals: &[(&str, f64)],
    case: &str,
    metric: Metric,
    pairs: &[[Narrowed; 2]],
) -> Result<()> {
    let (mut ours, mut theirs) = (0.0, vec![(0.0, 0); rivals.len()]);
    let names = Vec::from_iter(rivals.iter().map(|(name, _)| *name));
    for pair in pairs {
        let (seconds, timings) = race(peer, &names, pair, metric)?;
        ours += seconds;
        for (timing, (seconds, misses)) in timings.iter().zip(&mut theirs) {
            *seconds += timing.seconds;
            *misses += usize::from(!timing.landed);
        }
    }
    let count = pairs.len();
    for (&(name, target), (seconds, misses)) in rivals.iter().zip(theirs) {
        let note = format!("the peer missed 1% on {misses} of {count}");
        Row {
            case: &format!("sinkhorn {metric:?}, {case}"),
            seconds: ours / count as f64,
            peer: Some(Rival {
                name,
                seconds: seconds / count as f64,
                target,
            }),
            note: if misses > 0 { &note } else { "" },
        }
        .print();
    }
    Ok(())
}

/// The value and the first cloud's gradient, at the default epsilon.
fn divergence() -> Result<()> {
    #[derive(Deserialize)]
    struct Loss {
        seconds: f64,
        value: f32,
    }

    let peer = &mut Peer::start("sinkhorn_peer")?;
    for points in [64, 256, 1024] {
        let Some(pair @ [first, second]) = &real::pair(Kind::Shapes, 0, points)? else {
            return Ok(());
        };
        for metric in METRICS {
            let solve = || -> Result<_> {
                let mut memory = vec![0; sinkhorn::fast_divergence_words(points, points, 3)];
                let gradients = Gradients {
                    a: &mut vec![0.0; 3 * points],
                    b: &mut [],
                };
                let (a, b) = (first.view()?, second.view()?);
                let (options, stop) = (Options::new(metric), Stop::at(1e-3));
                Ok(sinkhorn::divergence(
                    a,
                    b,
                    options,
                    stop,
                    gradients,
                    &mut memory,
                )?)
            };
            let (found, mut request) = (solve()?, request("gradient", metric, pair));
            request["epsilon"] = found.epsilon.into();
            let Loss { seconds, value } = peer.ask(&request)?;
            Row {
                case: &format!("divergence and gradient {metric:?}, {points}"),
                seconds: best_seconds(solve),
                peer: Some(Rival {
                    name: "GeomLoss",
                    seconds,
                    target: 2.0,
                }),
                note: &format!(
                    "the values differ by {:+.1}%",
                    100.0 * (value / found.value - 1.0)
                ),
            }
            .print();
        }
    }
    Ok(())
}
