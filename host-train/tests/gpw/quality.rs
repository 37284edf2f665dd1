//! How much of the distance each family keeps, against closed forms and each other.

use cloudgap::cloud::Narrowed;
use cloudgap::gpw::{Arch, exact_distance};
use cloudgap::simulate::Synthetic;
use cloudgap::train::gpw::{Options, fit_pair};
use cloudgap_core::Metric;
use std::f32::consts::TAU;

fn fitted(pair: &[Narrowed; 2], arch: Arch, latent: usize, seed: u64) -> f64 {
    let options = Options {
        seed,
        arch,
        latent: Some(latent),
        ..Options::default()
    };
    let map = fit_pair(pair.each_ref(), &options).unwrap();
    map.squared_distance(pair.each_ref()).unwrap()
}

/// The shares of the default, the linear map and Algorithm 1.
fn shares(data: Synthetic, dims: usize, latent: usize) -> [f64; 3] {
    let pair = data.pair(100, dims, 7);
    let truth = f64::from(exact_distance(pair.each_ref(), Metric::W2).unwrap()).powi(2);
    [Arch::Default, Arch::Linear, Arch::Paper].map(|arch| fitted(&pair, arch, latent, 7) / truth)
}

#[test]
fn the_default_beats_both_baselines_and_stays_below_the_truth() {
    let gaussians =
        [(10, 2), (10, 5), (10, 7), (500, 5)].map(|(dims, k)| (Synthetic::Gaussians, dims, k));
    for (data, dims, latent) in gaussians.into_iter().chain([(Synthetic::Hypercube, 30, 2)]) {
        let [default, linear, paper] = shares(data, dims, latent);
        let is_ordered = 0.0 < paper && paper < linear && linear <= default && default <= 1.0;
        assert!(
            is_ordered,
            "{data:?}, {dims} to {latent}: {default}, {linear}, {paper}"
        );
    }
}

#[test]
fn on_curved_data_the_default_keeps_far_more_than_the_linear_map() {
    for data in [Synthetic::Spheres, Synthetic::Curve] {
        let [default, linear, _] = shares(data, 20, 2);
        assert!(
            1.5 * linear < default && default <= 1.0,
            "{data:?}: {default}, {linear}"
        );
    }
}

#[test]
fn the_linear_map_takes_the_noise_out_of_the_hypercube() {
    let fit = |seed| {
        fitted(
            &Synthetic::Hypercube.pair(100, 30, seed),
            Arch::Linear,
            2,
            0,
        )
    };
    let mean = (0..20).map(fit).sum::<f64>() / 20.0;
    assert!((mean - 8.0).abs() < 0.15 * 8.0, "{mean}");
}

/// Between circles of radii 1 and 2, W2 is 1. A line sees half of its square, and the radius all.
#[test]
fn circles_give_their_closed_forms() {
    let circles = [1.0, 2.0].map(|radius| {
        let angles = (0..60).map(|point| TAU * point as f32 / 60.0);
        Narrowed {
            dims: 2,
            coordinates: angles
                .flat_map(|t| [radius * t.cos(), radius * t.sin()])
                .collect(),
            weights: None,
            rounding: 0.0,
        }
    });
    assert!((fitted(&circles, Arch::Linear, 1, 0) - 0.5).abs() < 1e-3);
    assert!((0.8..=1.0).contains(&fitted(&circles, Arch::Default, 1, 0)));
    assert!((fitted(&circles, Arch::Default, 2, 0) - 1.0).abs() < 1e-5);
}

/// Clouds beyond 1024 points are fitted on samples. A shift is the whole distance.
#[test]
fn a_shift_of_a_large_cloud_is_found_among_noise() {
    let [a, _] = Synthetic::Hypercube.pair(1100, 12, 0);
    let mut b = a.clone();
    b.coordinates.iter_mut().step_by(12).for_each(|x| *x += 3.0);
    let found = fitted(&[a, b], Arch::Linear, 1, 0);
    assert!((8.9..9.0001).contains(&found), "{found}");
}
