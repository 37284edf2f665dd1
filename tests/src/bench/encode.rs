//! Sketching one cloud, beside ONNX Runtime on the same point layers.
//!
//! cloudgap's time is from raw points to a whole sketch. The peer gets normalised points, stops at
//! their mean features, and is credited with the fastest of its graphs.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::generated;
use crate::peer::Peer;
use anyhow::{Context, Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap::model::ModelFile;
use cloudgap::network::{Layer, Network, Precision, Preset, Widths};
use cloudgap_core::productnet::Summary;
use serde::Deserialize;
use serde_json::json;

pub const ENCODE: Benchmark = Benchmark {
    name: "encode",
    run,
};

#[derive(Deserialize)]
struct Reply {
    runs: Vec<Run>,
}

#[derive(Deserialize)]
pub(super) struct Run {
    form: String,
    pub seconds: f64,
    mean: Vec<f64>,
}

fn run() -> Result<()> {
    let mut peer = Peer::start("onnx_peer")?;
    let default = Preset::Default.widths();
    for encoder in [vec![32, 64], default.encoder.clone(), vec![100, 60]] {
        let widths = Widths {
            encoder,
            ..default.clone()
        };
        let network = generated::network(3, &widths);
        for points in [256, 2048] {
            compare(&mut peer, &network, &generated::cloud(1, points, 3, false))?;
        }
    }
    Ok(())
}

/// The peer's time for the mean of `layers` over `points`, in each form of its graph.
pub(super) fn ask(peer: &mut Peer, layers: &[Layer], points: &[f32]) -> Result<Vec<Run>> {
    let dims = layers[0].inputs();
    let plain = |layer: &Layer| json!({"weights": layer.weights, "biases": layer.biases});
    let layers = Vec::from_iter(layers.iter().map(plain));
    let reply: Reply = peer.ask(&json!({"layers": layers, "dims": dims, "points": points}))?;
    Ok(reply.runs)
}

pub(super) fn fastest<'r>(runs: &'r [Run], precision: &str) -> Result<&'r Run> {
    let rivals = runs.iter().filter(|run| run.form.starts_with(precision));
    let rival = rivals.min_by(|a, b| a.seconds.total_cmp(&b.seconds));
    rival.context("the peer ran nothing")
}

/// Our time from raw points to a sketch.
pub(super) fn seconds(model: &ModelFile, cloud: &Narrowed) -> Result<f64> {
    let net = model.productnet()?;
    let workspace = &mut vec![0; net.shape().workspace_words()];
    let values = &mut vec![0.0; net.shape().sketch_len];
    let mut sketch = || {
        net.sketch_in(&mut *values, cloud.view()?, workspace)
            .map(drop)
    };
    sketch()?;
    Ok(best_seconds(sketch))
}

fn compare(peer: &mut Peer, network: &Network, cloud: &Narrowed) -> Result<()> {
    let runs = ask(peer, &network.encoder, &normalised(cloud)?)?;

    // The peer has no 16-bit integers, so the default precision meets both of its own.
    for (precision, name, theirs) in [
        (Precision::I16, "i16", "f32"),
        (Precision::I16, "i16", "int8"),
        (Precision::F32, "f32", "f32"),
    ] {
        let model = network.export(precision, None)?;
        let net = model.productnet()?;
        let mut workspace = vec![0; net.shape().workspace_words()];
        let rival = fastest(&runs, theirs)?;
        if precision == Precision::F32 {
            check(net.pooled(cloud.view()?, &mut workspace)?, &rival.mean)?;
        }
        let seconds = seconds(&model, cloud)?;
        let widths: Vec<_> = network
            .encoder
            .iter()
            .map(|l| l.outputs().to_string())
            .collect();
        let (dims, points) = (cloud.dims, cloud.view()?.count());
        Row {
            case: &format!(
                "encode {dims}-{}, {points} points, {name}",
                widths.join("-")
            ),
            seconds,
            peer: Some(Rival {
                name: "ONNX Runtime",
                seconds: rival.seconds,
                target: 2.0,
            }),
            note: &format!("the peer's best: {}", rival.form),
        }
        .print();
    }
    Ok(())
}

pub(super) fn normalised(cloud: &Narrowed) -> Result<Vec<f32>> {
    let mut mean = vec![0.0; cloud.dims];
    let outline = Summary::new(&cloud.view()?, &mut mean, &mut []);
    let (moments, scale) = (outline.moments, outline.scale(&cloud.view()?));
    let values = cloud.coordinates.iter().zip(moments.mean.iter().cycle());
    Ok(values.map(|(x, mean)| (x - mean) / scale).collect())
}

/// Checks that both sides computed the same features. The totals are in a unit of their own.
fn check(totals: &[i64], theirs: &[f64]) -> Result<()> {
    let unit = theirs.iter().sum::<f64>() / totals.iter().sum::<i64>() as f64;
    for (&total, theirs) in totals.iter().zip(theirs) {
        let ours = total as f64 * unit;
        ensure!(
            (ours - theirs).abs() < 1e-4,
            "a feature is {ours} here, and {theirs} in the peer"
        );
    }
    Ok(())
}
