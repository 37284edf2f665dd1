//! Reading large files from the page cache, beside NumPy and Open3D.

use super::{Benchmark, Rival, Row, best_seconds};
use crate::peer::Peer;
use anyhow::{Context, Result, ensure};
use cloudgap::read::{self, Options};
use serde::Deserialize;
use serde_json::json;

pub const BENCHMARK: Benchmark = Benchmark { name: "read", run };

/// The extension, the stored type, the peer, and how many times as fast to be.
pub(super) const FILES: [(&str, &str, &str, f64); 6] = [
    ("npy", "float32", "numpy.load", 1.0),
    ("npy", "float64", "numpy.load", 1.0),
    ("ply", "float32", "Open3D", 1.0),
    ("pcd", "float32", "Open3D", 1.0),
    ("csv", "float64", "numpy.loadtxt", 2.0),
    ("xyz", "float64", "numpy.loadtxt", 2.0),
];

#[derive(Deserialize)]
struct Reply {
    seconds: f64,
    centroid: Vec<f64>,
}

fn run() -> Result<()> {
    let mut peer = Peer::start("read_peer")?;
    for points in [100_000, 10_000_000] {
        for (extension, stored, name, target) in FILES {
            let [ours, seconds] = race(&mut peer, points, extension, stored)?;
            Row {
                case: &format!("read {points} points, {extension}, {stored}"),
                seconds: ours,
                peer: Some(Rival {
                    name,
                    seconds,
                    target,
                }),
                note: "",
            }
            .print();
        }
    }
    Ok(())
}

/// The peer writes a file. Gives our seconds to read it, and the peer's.
pub(super) fn race(
    peer: &mut Peer,
    points: usize,
    extension: &str,
    stored: &str,
) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("cloud").with_extension(extension);
    let reply: Reply = peer.ask(&json!({"path": path, "points": points, "type": stored}))?;
    let read = || read::cloud(&path, &Options::default());
    let centroid = read()?.centroid().context("the cloud is empty")?;
    let agrees = (centroid.iter().zip(reply.centroid)).all(|(a, b)| (a - b).abs() < 1e-6);
    ensure!(agrees, "the {extension} file was misread");
    // Work that is sent to this pool stays on its one thread, whose time is measured.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    Ok([one_thread.install(|| best_seconds(read)), reply.seconds])
}
