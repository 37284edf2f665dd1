//! What commands cost as whole processes, beside the core's calls alone.

use super::inputs::Kind::{Clustered, NearCopy, Plain, Weighted};
use super::inputs::Shape;
use super::process::Desk;
use super::{OVERHEAD, Table, Unit};
use crate::bench::best_seconds;
use anyhow::Result;
use cloudgap::cloud::Narrowed;
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap::pairs::pairs_among;
use cloudgap_core::gallery::Match;
use cloudgap_core::monitor::State;
use cloudgap_core::prepare::Points;
use cloudgap_core::transport::{Stop, exact, sinkhorn};
use cloudgap_core::{Metric, hausdorff};
use std::hint::black_box;

pub const INTERFACE: &str = "command line";
pub const MATRIX: &str = "matrix set.npy -o out.npy";
pub const PAIRS: &str = "compare --pairs list.csv";
pub const SEARCH: &str = "search known.cgg set.npy --top 1";
pub const WATCH: &str = "watch guard.cgm set.npy";

#[derive(Clone, Copy)]
pub enum Method {
    Exact,
    Sinkhorn,
    Hausdorff,
    ProductNet,
    Gpw,
}

impl Method {
    /// A feature's name, and its `command` with this method.
    pub fn apply(self, feature: &str, command: &str) -> [String; 2] {
        let (name, flags) = match self {
            Self::Exact => ("exact", "--method auto"),
            Self::Sinkhorn => ("Sinkhorn", "--method sinkhorn"),
            Self::Hausdorff => ("Hausdorff", "--metric hausdorff"),
            Self::ProductNet => ("ProductNet", "--model net.cgm"),
            Self::Gpw => ("GPW", "--model map.cgm"),
        };
        [format!("{feature}, {name}"), format!("{command} {flags}")]
    }
}

/// The clouds of a list and of a matrix are enough to take about a tenth of a second.
const CASES: [(Method, Shape, usize, usize); 8] = [
    (Method::Exact, Plain.of(61, 2), 4001, 89),
    (Method::Exact, Weighted.of(251, 3), 151, 17),
    (Method::Sinkhorn, Clustered.of(199, 3), 101, 13),
    (Method::Hausdorff, Plain.of(1021, 3), 2003, 67),
    (Method::ProductNet, Plain.of(359, 2), 9001, 701),
    (Method::ProductNet, Plain.of(4999, 3), 907, 503),
    (Method::ProductNet, Plain.of(97, 2000), 151, 151),
    (Method::Gpw, Plain.of(61, 127), 1511, 67),
];

pub fn rows(table: &mut Table) -> Result<()> {
    for (method, shape, listed, crossed) in CASES {
        let chain = Vec::from_iter((1..listed).map(|b| (b - 1, b)));
        let all = Vec::from_iter(pairs_among(crossed));
        for (feature, command, count, pairs) in [
            ("--pairs", PAIRS, listed, chain),
            ("matrix", MATRIX, crossed, all),
        ] {
            let [feature, command] = method.apply(feature, command);
            row(table, [&feature, &command], shape, count, |desk| {
                compare_seconds(desk, method, &pairs)
            })?;
        }
    }
    row(
        table,
        ["search", SEARCH],
        Plain.of(89, 2),
        211,
        search_seconds,
    )?;
    for (shape, count) in [(NearCopy.of(359, 2), 9001), (Plain.of(61, 127), 1511)] {
        row(table, ["monitor", WATCH], shape, count, watch_seconds)?;
    }
    Ok(())
}

fn row(
    table: &mut Table,
    [feature, command]: [&str; 2],
    shape: Shape,
    count: usize,
    kernels: impl Fn(&Desk) -> Result<f64>,
) -> Result<()> {
    let input = format!("{count} clouds of {shape}");
    let case = [feature, INTERFACE, &input, "the core's calls"];
    table.row(case, (Unit::Seconds, OVERHEAD), || {
        let desk = Desk::new(command, shape, count)?;
        Ok([desk.usage(command)?.seconds, kernels(&desk)?])
    })
}

/// As [`best_seconds`], for work that can fail.
fn seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    Ok(best_seconds(work))
}

/// Each cloud is checked once, and sketched or projected once.
fn compare_seconds(desk: &Desk, method: Method, pairs: &[(usize, usize)]) -> Result<f64> {
    let (memory, metric) = (&mut vec![0; 1 << 22], Metric::W1);
    let views = || Result::<Vec<_>, _>::from_iter(desk.clouds.iter().map(Narrowed::view));
    match method {
        Method::ProductNet => {
            let file = ModelFile::load(&desk.path("net.cgm"))?;
            let net = file.productnet()?;
            let mut storage = vec![vec![0.0; net.shape().sketch_len]; desk.clouds.len()];
            seconds(|| {
                let sketches = desk.clouds.iter().zip(&mut storage);
                let sketches = sketches.map(|(cloud, to)| net.sketch_in(to, cloud.view()?, memory));
                let sketches = sketches.collect::<Result<Vec<_>, _>>()?;
                for &(a, b) in pairs {
                    black_box(net.distance(&sketches[a], &sketches[b])?);
                }
                Ok(())
            })
        }
        Method::Gpw => {
            let file = ModelFile::load(&desk.path("map.cgm"))?;
            let map = file.gpw()?;
            let len = map.shape().storage_len(desk.clouds[0].view()?.count());
            let mut storage = vec![vec![0.0; len]; desk.clouds.len()];
            seconds(|| {
                let projected = desk.clouds.iter().zip(&mut storage);
                let projected = projected.map(|(cloud, to)| map.project(cloud.view()?, to, memory));
                let projected = projected.collect::<Result<Vec<_>, _>>()?;
                for &(a, b) in pairs {
                    black_box(map.exact(&projected[a], &projected[b], exact::OPTIMUM, memory)?);
                }
                Ok(())
            })
        }
        _ => seconds(|| {
            let views = views()?;
            for (a, b) in pairs.iter().map(|&(a, b)| (views[a], views[b])) {
                black_box(match method {
                    Method::Sinkhorn => sinkhorn::solve(a, b, metric, Stop::at(0.01), memory),
                    Method::Hausdorff => hausdorff::solve(a, b, hausdorff::Options::new(), memory),
                    _ => exact::solve(a, b, metric, memory),
                }?);
            }
            Ok(())
        }),
    }
}

fn search_seconds(desk: &Desk) -> Result<f64> {
    let file = GalleryFile::load(&desk.path("known.cgg"))?;
    let (gallery, memory) = (file.gallery(), &mut vec![0; 1 << 20]);
    let (options, matches) = (gallery.options(), &mut [Match::EMPTY]);
    seconds(|| {
        for cloud in &desk.clouds {
            black_box(gallery.search(cloud.view()?, &options, matches, memory)?);
        }
        Ok(())
    })
}

fn watch_seconds(desk: &Desk) -> Result<f64> {
    let file = ModelFile::load(&desk.path("guard.cgm"))?;
    let (monitor, memory) = (file.monitor()?, &mut vec![0; 1 << 20]);
    // With no recipe, watching leaves them as they are.
    let mut frames = desk.clouds.clone();
    seconds(|| {
        let mut state = State::new();
        for frame in &mut frames {
            let mut points = Points::from_flat(&mut frame.coordinates, frame.dims)?;
            let verdict = monitor.watch(&mut state, &mut points, memory)?;
            if verdict.alarm.is_some() {
                black_box(monitor.locate(points.cloud()?, memory)?);
            }
        }
        Ok(())
    })
}
