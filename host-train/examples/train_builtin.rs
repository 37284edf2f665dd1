//! Trains the core's built-in models on generated clouds, and replaces their files.
//!
//! ```sh
//! cargo run --release --example train_builtin [NAME...]
//! ```

use cloudgap::Cloud;
use cloudgap::Result;
use cloudgap::model::Sizes;
use cloudgap::pairs::Corpus;
use cloudgap::simulate::{Building, Lidar, Shape};
use cloudgap::train::productnet::{Options, train};
use cloudgap_core::Metric;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;
use std::f64::consts::{PI, TAU};
use std::path::Path;

const CLOUDS: usize = 30_000;

/// No cloud is larger, so none is subsampled.
const SIZES: Sizes = Sizes { min: 900, max: 900 };

type Rng = ChaCha8Rng;

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/src/productnet/builtin");
    for (name, metric, dims, effort) in [
        ("w1-2d", Metric::W1, 2, 1.5),
        ("w1-3d", Metric::W1, 3, 1.5),
        ("w2-2d", Metric::W2, 2, 0.75),
        ("w2-3d", Metric::W2, 3, 0.75),
    ] {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        let rng = &mut Rng::seed_from_u64(0);
        let clouds = std::iter::repeat_with(|| related_clouds(dims, rng)).flatten();
        let named = clouds.take(CLOUDS).map(|cloud| Ok((String::new(), cloud)));
        let options = Options {
            metric,
            effort,
            ..Options::default()
        };
        let trained = train(&Corpus::new(named, Some(SIZES), 0)?, &options)?;
        trained
            .file
            .save(&folder.join(name).with_extension("cgm"))?;
        println!("{name}: error {:.4} when held out", trained.record.error);
    }
    Ok(())
}

/// A stretch of a lidar's log, frames of a radar, or samples of one object. Some face any way.
fn related_clouds(dims: usize, rng: &mut Rng) -> Vec<Cloud> {
    let mut clouds = match (dims, rng.random::<f64>()) {
        (2, ..0.6) => scans(rng),
        (3, ..0.02) => scans(rng)
            .iter()
            .map(|scan| with_height(scan, rng))
            .collect(),
        (3, 0.94..) => clumps(dims, rng),
        _ => samples(dims, rng),
    };
    if rng.random_bool(0.2) {
        for axis in 0..if dims == 2 { 1 } else { 3 } {
            let (next, (sin, cos)) = ((axis + 1) % dims, rng.random_range(0.0..TAU).sin_cos());
            let turn = |point: &mut [f64]| {
                let (x, y) = (point[axis], point[next]);
                (point[axis], point[next]) = (cos * x - sin * y, sin * x + cos * y);
            };
            clouds = clouds
                .iter()
                .map(|cloud| mapped(cloud, dims, turn))
                .collect();
        }
    }
    clouds
}

/// In units of 6 m, so that scans and objects are of one size.
fn scans(rng: &mut Rng) -> Vec<Cloud> {
    let lidar = Lidar {
        beams: log_uniform(50.0, 400.0, rng) as usize,
        field: PI * [1.0, 1.0, 1.0, 1.5, 2.0][rng.random_range(0..5)],
        noise: log_uniform(0.003, 0.03, rng),
    };
    let scans = lidar.drive(&Building::random(rng), 25, rng);
    let shrink = |point: &mut [f64]| point.iter_mut().for_each(|x| *x /= 6.0);
    scans.iter().map(|scan| mapped(scan, 2, shrink)).collect()
}

/// Tilts each beam, as a 3-D lidar does, so that some meet the floor or the ceiling first.
fn with_height(scan: &Cloud, rng: &mut Rng) -> Cloud {
    mapped(scan, 3, |point| {
        let height = point[0].hypot(point[1]) * rng.random_range(-0.4..0.25);
        let share = (height.clamp(-0.15, 0.35) / height).min(1.0);
        point.copy_from_slice(&[point[0], point[1], height].map(|x| x * share));
    })
}

/// Most are centred and have a radius of 1, as sets of objects are. A few are large, and a few are
/// as sparse and noisy as a radar's frames.
fn samples(dims: usize, rng: &mut Rng) -> Vec<Cloud> {
    let shape = Shape::random(rng);
    let whole = mapped(&shape.sample(300, rng), dims, |_| ());
    let mut centre = whole.centroid().expect("it has points");
    let offsets = |point: &[f64]| {
        (0..dims)
            .map(|axis| (point[axis] - centre[axis]).powi(2))
            .sum()
    };
    let reach = whole.points().map(offsets).fold(0.0, f64::max).sqrt();
    if rng.random_bool(0.2) {
        centre
            .iter_mut()
            .for_each(|x| *x += reach * rng.random_range(-0.5..0.5));
    }
    let (sizes, noise) = match rng.random::<f64>() {
        ..0.1 => (200..SIZES.max, 0.0),
        ..0.2 => (8..60, log_uniform(0.03, 0.3, rng)),
        _ => (16..220, 0.0),
    };
    let sample = |_| {
        mapped(
            &shape.sample(rng.random_range(sizes.clone()), rng),
            dims,
            |point| {
                for (x, centre) in point.iter_mut().zip(&centre) {
                    *x = (*x - centre) / reach + noise * rng.sample::<f64, _>(StandardNormal);
                }
            },
        )
    };
    (0..3).map(sample).collect()
}

/// Frames as a radar gives them: a few returns from each of a few targets, which are far apart
/// for their size, and some of which come and go or move.
fn clumps(dims: usize, rng: &mut Rng) -> Vec<Cloud> {
    let normal = |rng: &mut Rng| rng.sample::<f64, _>(StandardNormal);
    let extent: Vec<f64> = (0..dims).map(|_| log_uniform(0.1, 0.8, rng)).collect();
    let place = |rng: &mut Rng| extent.iter().map(|side| side * normal(rng)).collect();
    let (size, count) = (log_uniform(0.01, 0.2, rng), log_uniform(10.0, 120.0, rng));
    let mut targets: Vec<(Vec<f64>, f64)> = (0..rng.random_range(2..12))
        .map(|_| (place(rng), log_uniform(0.02, 1.0, rng)))
        .collect();
    let total: f64 = targets.iter().map(|(_, strength)| strength).sum();
    let frame = |_| {
        let mut values = Vec::new();
        for (centre, strength) in &mut targets {
            if rng.random_bool(0.1) {
                *centre = place(rng);
            }
            let returns =
                count * *strength / total * (0.3 * normal(rng)).exp() + rng.random::<f64>();
            for _ in 0..returns as usize {
                values.extend(
                    centre
                        .iter()
                        .map(|x| x + size * strength.sqrt() * normal(rng)),
                );
            }
        }
        Cloud::new(dims, values, None).expect("points are whole")
    };
    (0..10).map(frame).collect()
}

/// The cloud with its points cut or padded to `dims` axes, and then changed.
fn mapped(cloud: &Cloud, dims: usize, mut change: impl FnMut(&mut [f64])) -> Cloud {
    let changed = |point: &[f64]| {
        let mut point = point.to_vec();
        point.resize(dims, 0.0);
        change(&mut point);
        point
    };
    Cloud::new(dims, cloud.points().flat_map(changed).collect(), None).expect("points are whole")
}

fn log_uniform(low: f64, high: f64, rng: &mut Rng) -> f64 {
    rng.random_range(low.ln()..high.ln()).exp()
}
