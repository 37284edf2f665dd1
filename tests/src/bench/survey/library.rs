//! Rust on the host, beside Python's libraries or the kernels inside it.

use super::call::Feature;
use super::inputs::Kind::{Clustered, NearCopy, Plain, Weighted};
use super::inputs::{Shape, widen};
use super::job::{self, Job, REFERENCES};
use super::{OVERHEAD, Table, Unit};
use crate::bench::{best_seconds, encode, exact, hausdorff, read, sinkhorn};
use crate::peer::Peer;
use crate::{generated, real};
use anyhow::{Result, ensure};
use cloudgap::compare::Method;
use cloudgap::network::{Layer, Network, Precision, Preset};
use cloudgap::pairs::{self, Corpus, Sampler};
use cloudgap::progress::Task;
use cloudgap_core::Metric;
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde_json::{Value, json};

const RUST: &str = "Rust";

/// No slower than the peer.
const PEER: (Unit, f64) = (Unit::Seconds, 1.0);
const KERNELS: (Unit, f64) = (Unit::Seconds, OVERHEAD);

const PAIRS: [(Shape, Metric); 8] = [
    (Plain.pairs(29, 43, 3), Metric::W1),
    (Plain.pairs(359, 367, 2), Metric::W2),
    (Weighted.pairs(307, 277, 3), Metric::W1),
    (Plain.pairs(17, 2999, 3), Metric::W2),
    (Clustered.pairs(487, 431, 3), Metric::W1),
    (NearCopy.of(613, 3), Metric::W2),
    (Plain.pairs(151, 173, 2000), Metric::W1),
    (Plain.pairs(1499, 1571, 3), Metric::W1),
];

pub fn rows(table: &mut Table) -> Result<()> {
    solvers(table)?;
    networks(table)?;
    scripts(table)?;
    wrappers(table)?;
    files(table)
}

/// A peer that starts when a row first needs it.
struct Idle(&'static str, Option<Peer>);

impl Idle {
    fn get(&mut self) -> Result<&mut Peer> {
        let peer = self.1.take().map_or_else(|| Peer::start(self.0), Ok)?;
        Ok(self.1.insert(peer))
    }
}

fn solvers(table: &mut Table) -> Result<()> {
    let mut peer = Idle("exact_peer", None);
    for (shape, metric) in PAIRS {
        let case = ["exact", RUST, &format!("{shape}, {metric:?}"), "POT"];
        table.row(case, PEER, || {
            Ok(exact::race(peer.get()?, &shape.pair(), metric)?.0)
        })?;
    }
    let mut peer = Idle("sinkhorn_peer", None);
    for (shape, metric) in PAIRS {
        let case = ["Sinkhorn", RUST, &format!("{shape}, {metric:?}"), "POT"];
        table.row(case, PEER, || {
            let (ours, theirs) = sinkhorn::race(peer.get()?, &["POT"], &shape.pair(), metric)?;
            Ok([ours, theirs[0].seconds])
        })?;
    }
    let mut peer = Idle("hausdorff_peer", None);
    for (shape, _) in PAIRS {
        let case = ["Hausdorff", RUST, &shape.to_string(), "SciPy"];
        table.row(case, PEER, || {
            hausdorff::race(peer.get()?, shape.pair().each_ref(), 100.0)
        })?;
    }
    Ok(())
}

fn networks(table: &mut Table) -> Result<()> {
    let mut peer = Idle("onnx_peer", None);
    let network = |shape: Shape| generated::network(shape.dims, &Preset::Default.widths());
    for (shape, precision) in [
        (Plain.of(37, 3), Precision::I16),
        (Plain.of(359, 2), Precision::I16),
        (Weighted.of(1021, 3), Precision::I16),
        (Clustered.of(20_011, 3), Precision::I16),
        (Plain.of(173, 2000), Precision::I16),
        (Weighted.of(173, 2000), Precision::I16),
        (Plain.of(1021, 3), Precision::F32),
        (Plain.of(173, 2000), Precision::F32),
    ] {
        let input = format!("{shape}, {precision:?}");
        let case = ["sketch", RUST, &input, "ONNX Runtime, f32"];
        table.row(case, PEER, || {
            let (network, cloud) = (network(shape), shape.cloud(0));
            let runs = encode::ask(peer.get()?, &network.encoder, &encode::normalised(&cloud)?)?;
            let ours = encode::seconds(&network.export(precision, None)?, &cloud)?;
            Ok([ours, encode::fastest(&runs, "f32")?.seconds])
        })?;
    }
    for shape in [Plain.of(37, 3), Plain.of(37, 2000)] {
        let (name, input) = (Feature::Pair.name(), format!("{}-D", shape.dims));
        table.row([name, RUST, &input, "ONNX Runtime, f32"], PEER, || {
            let head = Network::import(&job::model(shape.dims)?.productnet()?).head;
            let runs = encode::ask(peer.get()?, &head, &vec![0.5; head[0].inputs()])?;
            let (_, ours) = Job::new(Feature::Pair, shape)?.on_host()?;
            Ok([ours, encode::fastest(&runs, "f32")?.seconds])
        })?;
    }
    Ok(())
}

/// Features that a user would otherwise write with NumPy and POT.
fn scripts(table: &mut Table) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Reply {
        answer: f32,
        seconds: f64,
    }

    let mut peer = Idle("survey_peer", None);
    for (feature, shape, name) in [
        (Feature::Project, Plain.of(61, 127), "NumPy"),
        (Feature::Project, Plain.of(173, 2000), "NumPy"),
        (Feature::Gpw, Weighted.pairs(61, 67, 127), "NumPy, POT"),
        (Feature::Gpw, Plain.pairs(151, 173, 2000), "NumPy, POT"),
        (Feature::Prepare, Plain.of(359, 2), "NumPy"),
        (Feature::Prepare, Weighted.of(4999, 3), "NumPy"),
        (Feature::Prepare, Plain.of(100_003, 3), "NumPy"),
        (Feature::Prepare, Plain.of(173, 2000), "NumPy"),
        (Feature::Search, Plain.of(89, 2), "POT on each of 211"),
        (Feature::Search, Clustered.of(61, 3), "POT on each of 211"),
    ] {
        let case = [feature.name(), RUST, &shape.to_string(), name];
        table.row(case, PEER, || {
            let job = Job::new(feature, shape)?;
            let Reply { answer, seconds } = peer.get()?.ask(&request(&job, shape)?)?;
            let (ours, our_seconds) = job.on_host()?;
            // A gallery rounds the points that it stores.
            let agrees = (ours - answer).abs() <= 0.01 * answer;
            ensure!(agrees, "we found {ours}, and the peer {answer}");
            Ok([our_seconds, seconds])
        })?;
    }
    Ok(())
}

fn request(job: &Job, shape: Shape) -> Result<Value> {
    let [a, b] = job.clouds.each_ref().map(real::to_json);
    let mut request = json!({"task": format!("{:?}", job.feature), "a": a});
    match job.feature {
        Feature::Project | Feature::Gpw => {
            let Layer { weights, .. } = &job::map(shape.dims).layers[0];
            let map = cloudgap_core::Gpw::from_bytes(job.file())?;
            // Exporting shrinks the weights.
            let stored = map.layers().layers().find_map(|l| l.value(0, Some(0)));
            let shrunk = stored.unwrap_or_default() / weights[0];
            request["map"] = weights.iter().map(|weight| weight * shrunk).collect();
            (request["centre"], request["b"]) = (map.centre().into(), b);
        }
        Feature::Search => {
            let references = job::references(shape, REFERENCES);
            request["references"] = references.iter().map(real::to_json).collect();
        }
        _ => {}
    }
    Ok(request)
}

/// Features that are built on others.
fn wrappers(table: &mut Table) -> Result<()> {
    for shape in [
        NearCopy.of(359, 2),
        Weighted.of(4999, 3),
        Plain.pairs(61, 67, 127),
    ] {
        let (kernels, name) = match job::method(shape) {
            Method::ProductNet => (&[Feature::Sketch, Feature::Pair][..], "a sketch, a pair"),
            _ => (&[Feature::Exact][..], "an exact solve"),
        };
        table.row(["monitor", RUST, &shape.to_string(), name], KERNELS, || {
            let seconds = |&feature| Ok(Job::new(feature, shape)?.on_host()?.1);
            let kernels: Result<f64> = kernels.iter().map(seconds).sum();
            Ok([seconds(&Feature::Monitor)?, kernels?])
        })?;
    }
    for shape in [Plain.pairs(29, 43, 2), Weighted.pairs(97, 113, 3)] {
        let input = format!("140 pairs, {shape}");
        let case = ["labelling", RUST, &input, "exact solves"];
        table.row(case, KERNELS, || labelling(shape))?;
    }
    Ok(())
}

fn labelling(shape: Shape) -> Result<[f64; 2]> {
    let clouds = shape.clouds(53);
    let named = clouds.iter().map(|c| Ok((String::new(), widen(c)?)));
    let corpus = Corpus::new(named, None, 0)?;
    let (sampler, bar) = (Sampler::new(&corpus, Metric::W1), Task::default());
    let rng = || ChaCha8Rng::seed_from_u64(8);
    let label = || sampler.label(pairs::Kind::Mixed, 5, &mut rng(), &bar);
    let labelled = label()?;
    let groups = Vec::from_iter((0..labelled.count()).map(|index| labelled.group(index)));
    let memory = &mut vec![0; 1 << 20];
    let kernels = best_seconds(|| -> Result<()> {
        for pairs::Group { clouds, .. } in &groups {
            for (a, b) in pairs::pairs_among(clouds.len()) {
                let (a, b) = (clouds[a].view()?, clouds[b].view()?);
                cloudgap_core::transport::exact::solve(a, b, Metric::W1, memory)?;
            }
        }
        Ok(())
    });
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    Ok([one_thread.install(|| best_seconds(label)), kernels])
}

fn files(table: &mut Table) -> Result<()> {
    let mut peer = Idle("read_peer", None);
    for points in [1009, 700_001] {
        for (extension, stored, name, _) in read::FILES {
            let input = format!("{points} points, .{extension}, {stored}");
            table.row(["reading", RUST, &input, name], PEER, || {
                read::race(peer.get()?, points, extension, stored)
            })?;
        }
    }
    Ok(())
}
