//! Seeded networks and clouds.

#[path = "widths.rs"]
mod widths;

use cloudgap::network::{FixedFrame, Network, Precision, Widths};
use cloudgap_core::productnet::Estimate;
use cloudgap_core::{Cloud, Metric, ProductNet, Sketch};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

#[derive(Clone)]
pub struct Points {
    pub rows: Vec<Vec<f32>>,
    pub weights: Option<Vec<f32>>,
}

impl Points {
    pub fn random(dims: usize, rng: &mut ChaCha8Rng) -> Self {
        let count = [1, 2, 5, 47, 48, 49, 130][rng.random_range(0..7)];
        let centre: Vec<f32> = (0..dims).map(|_| rng.random_range(-0.5..0.5)).collect();
        let extent = rng.random_range(0.2..2.0);
        let mut point = |_| {
            centre
                .iter()
                .map(|c| c + rng.random_range(-extent..extent))
                .collect()
        };
        let rows = (0..count).map(&mut point).collect();
        let weighted = rng.random();
        let weights = (0..count).map(|_| rng.random_range(0.01..1.0));
        Self {
            rows,
            weights: Some(weights.collect()).filter(|_| weighted),
        }
    }

    pub fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(|&x| change(x)).collect());
        Self {
            rows: rows.collect(),
            ..self.clone()
        }
    }

    pub fn with_view<T>(&self, then: impl FnOnce(Cloud) -> T) -> T {
        let flat = self.rows.concat();
        let cloud = Cloud::from_flat(&flat, self.rows[0].len()).unwrap();
        then(
            self.weights
                .as_ref()
                .map_or(cloud, |weights| cloud.with_weights(weights).unwrap()),
        )
    }

    pub fn sketch(&self, net: &ProductNet) -> Sketch<Vec<f32>> {
        // Whatever a workspace last held must not matter.
        let mut workspace = vec![u64::MAX; net.shape().workspace_words()];
        let storage = vec![f32::NAN; net.shape().sketch_len];
        self.with_view(|cloud| net.sketch_in(storage, cloud, &mut workspace).unwrap())
    }
}

pub fn estimate(net: &ProductNet, a: &Points, b: &Points) -> Estimate {
    net.distance(&a.sketch(net), &b.sketch(net)).unwrap()
}

pub fn network(fixed: bool, rng: &mut ChaCha8Rng) -> Network {
    let dims = [1, 2, 3, 4, 7, 20, 35][rng.random_range(0..7)];
    let metric = [Metric::W1, Metric::W2, Metric::Hausdorff][rng.random_range(0..3)];
    let widths = widths::random(40, rng);
    let mut network = Network::random(metric, dims, &widths, rng);
    // As large as training leaves them, so that estimates fall between the bounds.
    network.standardise.fill([0.3, 20.0]);
    network
        .head
        .last_mut()
        .unwrap()
        .weights
        .iter_mut()
        .for_each(|w| *w *= 2.0);
    network.frame = fixed.then(|| FixedFrame {
        centre: vec![0.1; dims],
        scale: (dims as f32).sqrt(),
    });
    network
}

/// Runs `check` on many networks, each with two clouds.
pub fn for_all(
    fixed: bool,
    precision: Precision,
    check: impl Fn(&ProductNet, &Points, &Points, &mut ChaCha8Rng),
) {
    for seed in 0..150 {
        println!("seed {seed}");
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let network = network(fixed, &mut rng);
        let file = network.export(precision, None).unwrap();
        let [a, b] = [(); 2].map(|()| Points::random(network.dims(), &mut rng));
        check(&file.productnet().unwrap(), &a, &b, &mut rng);
    }
}

pub fn for_every_kind(check: impl Fn(&ProductNet, &Points, &Points, &mut ChaCha8Rng)) {
    for fixed in [false, true] {
        for_all(fixed, Precision::F32, &check);
        for_all(fixed, Precision::I16, &check);
    }
}

#[track_caller]
pub fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance * expected,
        "{found} is not {expected}"
    );
}
