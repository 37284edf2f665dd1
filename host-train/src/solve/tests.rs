//! The multiscale solve is held to the exact solver, which has its own independent reference.

use super::*;
use crate::cloud::Narrowed;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn cloud(dims: usize, coordinates: Vec<f32>) -> Narrowed {
    Narrowed {
        dims,
        coordinates,
        weights: None,
        rounding: 0.0,
    }
}

fn cube(rng: &mut ChaCha8Rng, points: usize, dims: usize) -> Narrowed {
    cloud(dims, (0..points * dims).map(|_| rng.random()).collect())
}

/// Evenly spread points on a sphere. Two such spheres are as far apart as their radii.
fn sphere(points: u32, radius: f32) -> Narrowed {
    let point = |index: u32| {
        let height = (2.0 * f64::from(index) + 1.0) / f64::from(points) - 1.0;
        let (sin, cos) = (2.399_963_229_728_653 * f64::from(index)).sin_cos();
        let ring = (1.0 - height * height).sqrt();
        [ring * cos, ring * sin, height].map(|value| value as f32 * radius)
    };
    cloud(3, (0..points).flat_map(point).collect())
}

fn pair(rng: &mut ChaCha8Rng) -> [Narrowed; 2] {
    let dims = *[1, 2, 3, 3, 6, 30].choose(rng).unwrap();
    let [mut a, mut b] = [(); 2].map(|()| {
        let points = *[1, 9, 60, 150, 420].choose(rng).unwrap();
        let mut cloud = cube(rng, points, dims);
        let (power, stretch) = (rng.random_range(0..9), rng.random_range(1.0..2.0));
        let weights = (0..points).map(|_| rng.random_range(0.1..1.0_f32).powi(power));
        cloud.weights = (power % 2 == 1).then(|| weights.collect());
        cloud.coordinates.iter_mut().for_each(|x| *x *= stretch);
        cloud
    });
    let kind = rng.random_range(0..6);
    if kind < 2 {
        b = a.clone();
        let jitter = *[0.0, 1e-5, 1e-2].choose(rng).unwrap();
        b.coordinates
            .iter_mut()
            .for_each(|x| *x += jitter * rng.random::<f32>());
    }
    if kind % 3 == 0 && a.coordinates.len() > 2 * dims {
        (a.coordinates[0], a.coordinates[dims]) = (50.0, f32::NAN);
    }
    let scale = *[1e-28, 1.0, 1e12].choose(rng).unwrap();
    for x in a.coordinates.iter_mut().chain(&mut b.coordinates) {
        *x = scale * if kind == 2 { (*x * 3.0).floor() } else { *x };
    }
    [a, b]
}

/// Set `CLOUDGAP_CASES=100000` for the full run, of which these are a tenth.
#[test]
fn the_interval_holds_the_exact_distance() {
    let cases = std::env::var("CLOUDGAP_CASES").map_or(4000, |cases| cases.parse().unwrap());
    for seed in 0..cases / 10 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let pair = pair(rng);
        let [a, b] = pair.each_ref().map(|cloud| cloud.view().unwrap());
        let mut request = Request {
            metric: *[Metric::W1, Metric::W2].choose(rng).unwrap(),
            share: *[1.0, 1.0, 0.8, 0.1].choose(rng).unwrap(),
            stop: exact::OPTIMUM,
            ..Request::new(Metric::W1)
        };
        let truth = exact(a, b, request).unwrap().solution.bounds;
        request.stop.tolerance = *[1e-4, 0.02, 0.3].choose(rng).unwrap();
        request.stop.max_iterations = *[0, 50, u32::MAX, u32::MAX].choose(rng).unwrap();
        let levels = *[&[3][..], &[4, 12], &[16, 512]].choose(rng).unwrap();
        let found = multiscale::solve([a, b], request, levels).unwrap().solution;
        let (bounds, case) = (
            found.bounds,
            format!("seed {seed}: {found:?} against {truth:?}"),
        );
        assert!(
            bounds.lower <= truth.upper && truth.lower <= bounds.upper,
            "{case}"
        );
        assert!(
            (bounds.lower..=bounds.upper).contains(&found.distance),
            "{case}"
        );
        assert!(bounds.upper.is_finite() && bounds.lower >= 0.0, "{case}");
        assert!(found.iterations <= request.stop.max_iterations, "{case}");
    }
}

#[test]
fn the_estimate_is_close_where_the_interval_stays_wide() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for (metric, dims) in [(Metric::W1, 2), (Metric::W2, 2), (Metric::W2, 3)] {
        let samples = [2000, 1850].map(|points| cube(rng, points, dims));
        let [a, b] = samples.each_ref().map(|cloud| cloud.view().unwrap());
        let request = Request::new(metric);
        let truth = auto(a, b, request).unwrap().solution.distance;
        let found = multiscale::solve([a, b], request, &[16, 64])
            .unwrap()
            .solution;
        assert!(found.bounds.lower < 0.9 * truth, "{found:?}");
        assert!(
            (found.distance / truth - 1.0).abs() < 0.03,
            "{found:?}, {truth}"
        );
    }
}

#[test]
fn large_spheres_are_as_far_apart_as_their_radii() {
    let (inner, outer) = (sphere(20_000, 1.0), sphere(20_000, 1.5));
    let (a, b) = (inner.view().unwrap(), outer.view().unwrap());
    for (metric, side, outward) in [(Metric::W1, Side::A, 0.5), (Metric::W2, Side::B, -0.5)] {
        let request = Request {
            residuals: Some(side),
            ..Request::new(metric)
        };
        let answer = auto(a, b, request).unwrap();
        let Solution {
            bounds, converged, ..
        } = answer.solution;
        assert_eq!((answer.method, converged), (Method::Multiscale, true));
        assert!(bounds.lower <= 0.5 && 0.5 <= bounds.upper && bounds.lower >= 0.98 * bounds.upper);

        let steps = answer.displacements.chunks(3).zip(&answer.distances);
        for (unit, (step, distance)) in inner.coordinates.chunks(3).zip(steps) {
            let along: f32 = unit.iter().zip(step).map(|(unit, step)| unit * step).sum();
            assert!((along - outward).abs() < 0.1 && (distance - 0.5).abs() < 0.15);
        }
    }
}

#[test]
fn a_threshold_stops_the_solve_early() {
    let (inner, outer) = (sphere(3000, 1.0), sphere(3000, 1.5));
    let (a, b) = (inner.view().unwrap(), outer.view().unwrap());
    for threshold in [0.4, 0.6] {
        let stop = Stop {
            threshold: Some(threshold),
            ..Stop::at(1e-6)
        };
        let found = multiscale(
            a,
            b,
            Request {
                stop,
                ..Request::new(Metric::W1)
            },
        )
        .unwrap()
        .solution;
        assert_eq!(found.bounds.exceeds(threshold), Some(threshold < 0.5));
        assert!(
            found.converged == (found.bounds.lower >= 0.98 * found.bounds.upper)
                && found.bounds.lower < 0.999 * found.bounds.upper,
            "{found:?}"
        );
    }
}

#[test]
fn a_small_change_in_a_large_cloud_is_measured_and_located() {
    let before = sphere(20_000, 1.0);
    let mut after = before.clone();
    // The cap at the south pole sinks by 0.5.
    after
        .coordinates
        .iter_mut()
        .skip(2)
        .step_by(3)
        .take(100)
        .for_each(|z| *z -= 0.5);
    let (a, b) = (before.view().unwrap(), after.view().unwrap());
    let request = Request {
        residuals: Some(Side::B),
        ..Request::new(Metric::W1)
    };
    let answer = auto(a, b, request).unwrap();
    assert!(answer.solution.converged && (answer.solution.distance / 0.0025 - 1.0).abs() < 0.01);
    let (cap, rest) = answer.distances.split_at(100);
    assert!(cap.iter().all(|&far| far > 0.4) && rest.iter().all(|&near| near == 0.0));

    let partial = auto(
        a,
        b,
        Request {
            share: 0.99,
            ..request
        },
    )
    .unwrap()
    .solution;
    assert!(partial.converged && partial.distance < 1e-6);
    let same = auto(a, a, request).unwrap().solution;
    assert!(same.converged && same.distance < 1e-12);
}

#[test]
fn small_clouds_are_solved_exactly_whatever_the_tolerance() {
    let (a, b) = (cloud(1, vec![0.0, 2.0]), cloud(1, vec![1.1, 3.1]));
    let request = Request {
        stop: Stop::at(0.9),
        ..Request::new(Metric::W1)
    };
    let answer = auto(a.view().unwrap(), b.view().unwrap(), request).unwrap();
    assert_eq!(answer.method, Method::Exact);
    assert!((answer.solution.distance - 1.1).abs() < 1e-6);
}

#[test]
fn bad_requests_are_refused_by_every_solver() {
    let (line, plane) = (cloud(1, vec![0.0, 2.0]), cloud(2, vec![0.0, 2.0]));
    let (line, plane, good) = (
        line.view().unwrap(),
        plane.view().unwrap(),
        Request::new(Metric::W1),
    );
    for solve in [auto, exact, multiscale] {
        let refusal = |other, request| {
            *solve(line, other, request)
                .unwrap_err()
                .cause::<Error>()
                .unwrap()
        };
        assert_eq!(refusal(plane, good), Error::Dims { a: 1, b: 2 });
        assert_eq!(refusal(line, Request { share: 0.0, ..good }), Error::Share);
        assert_eq!(
            refusal(
                line,
                Request {
                    stop: Stop::at(f32::NAN),
                    ..good
                }
            ),
            Error::Tolerance
        );
        assert_eq!(
            refusal(line, Request::new(Metric::Hausdorff)),
            Error::Metric
        );
    }
}
