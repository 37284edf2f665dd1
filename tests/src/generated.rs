//! Seeded inputs, for tests that need no real data.

use cloudgap::cloud::Narrowed;
use cloudgap::network::{Network, Widths};
use cloudgap_core::Metric;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use std::path::Path;

/// Points in a box of random place and proportions, with random weights if asked.
pub fn cloud(seed: u64, points: usize, dims: usize, weighted: bool) -> Narrowed {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let sides: Vec<_> = (0..dims)
        .map(|_| rng.random_range(-1.0..-0.1_f32)..rng.random_range(0.1..1.0))
        .collect();
    let sides = sides.iter().cycle().take(points * dims);
    Narrowed {
        dims,
        coordinates: sides.map(|side| rng.random_range(side.clone())).collect(),
        weights: weighted.then(|| (0..points).map(|_| rng.random_range(0.01..1.0)).collect()),
        rounding: 0.0,
    }
}

/// An unweighted [`cloud`] for each seed, as the host holds them.
pub fn clouds(seeds: std::ops::Range<u64>, points: usize, dims: usize) -> Vec<cloudgap::Cloud> {
    let wide = |seed| {
        let values = cloud(seed, points, dims, false).coordinates;
        cloudgap::Cloud::new(dims, values.into_iter().map(f64::from).collect(), None)
    };
    seeds
        .map(|seed| wide(seed).expect("they are whole points"))
        .collect()
}

/// The same points, shuffled, and moved by up to 0.001 along each axis.
pub fn near_copy(cloud: &Narrowed, seed: u64) -> Narrowed {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut points: Vec<&[f32]> = cloud.coordinates.chunks(cloud.dims).collect();
    points.shuffle(&mut rng);
    let moved = points
        .concat()
        .into_iter()
        .map(|x| x + rng.random_range(-1e-3..1e-3));
    Narrowed {
        coordinates: moved.collect(),
        weights: None,
        ..*cloud
    }
}

/// Each point moved to one of eight places far apart, which `seed` decides.
pub fn clustered(mut small: Narrowed, seed: u64) -> Narrowed {
    let (dims, centres) = (small.dims, cloud(seed, 8, small.dims, false));
    let mut rng = ChaCha8Rng::seed_from_u64(small.coordinates[0].to_bits().into());
    for point in small.coordinates.chunks_mut(dims) {
        let centre = &centres.coordinates[dims * rng.random_range(0..8)..];
        (point.iter_mut().zip(centre)).for_each(|(x, centre)| *x += 50.0 * centre);
    }
    small
}

/// Named pairs of about `points` points, of kinds that are hard for one method or another.
pub fn awkward_pairs(points: usize) -> Vec<(String, [Narrowed; 2])> {
    let boxes = |a, b, dims| [cloud(1, a, dims, false), cloud(2, b, dims, false)];
    let clustered = boxes(points, points, 3).map(|small| clustered(small, 3));
    let original = cloud(4, points, 3, false);
    let copy = near_copy(&original, 0);
    let pairs = [
        ("odd sizes", boxes(points * 2 / 3, points + 17, 3)),
        ("lopsided", boxes(13, 4 * points, 3)),
        ("lopsided", boxes(4 * points, 13, 3)),
        ("clustered", clustered),
        ("near copy", [original, copy]),
        ("2-D", boxes(points, points, 2)),
        ("64-D", boxes(points, points, 64)),
        ("2000-D", boxes(200, 170, 2000)),
    ];
    let named = pairs.map(|(kind, pair)| {
        let [a, b] = pair
            .each_ref()
            .map(|cloud| cloud.coordinates.len() / cloud.dims);
        (format!("{kind}, {a} by {b}"), pair)
    });
    named.into()
}

/// Writes clouds as one table with a `frame` column, and makes its folder.
pub fn save_table(path: &Path, clouds: &[Narrowed]) -> anyhow::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut table = csv::Writer::from_path(path)?;
    let (dims, weighted) = (clouds[0].dims, clouds[0].weights.is_some());
    let axes = (0..dims).map(|axis| match dims {
        ..=3 => ["x", "y", "z"][axis].to_owned(),
        _ => format!("sensor{axis}"),
    });
    let names = ["frame".to_owned()].into_iter().chain(axes);
    table.write_record(names.chain(weighted.then(|| "weight".to_owned())))?;
    for (frame, cloud) in clouds.iter().enumerate() {
        for (row, point) in cloud.coordinates.chunks(dims).enumerate() {
            let weight = cloud.weights.as_ref().map(|weights| &weights[row]);
            let values = point
                .iter()
                .chain(weight)
                .map(|&x| f64::from(x).to_string());
            table.write_record([frame.to_string()].into_iter().chain(values))?;
        }
    }
    Ok(table.flush()?)
}

/// An untrained ProductNet for W1.
pub fn network(dims: usize, widths: &Widths) -> Network {
    Network::random(Metric::W1, dims, widths, &mut ChaCha8Rng::seed_from_u64(1))
}
