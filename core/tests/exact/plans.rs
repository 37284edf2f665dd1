//! Plans, residuals, thresholds and warm starts.

use crate::common::Sample;
use cloudgap_core::Cloud;
use cloudgap_core::Metric::{W1, W2};
use cloudgap_core::transport::exact::{self, OPTIMUM, Options, Solver};
use cloudgap_core::transport::{Error, Residuals, Side, Stop};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

fn pair() -> (Sample, Sample, Vec<u64>) {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let (a, b) = (Sample::uniform(rng, 150, 3), Sample::uniform(rng, 110, 3));
    (a, b, vec![0; exact::words(150, 110, 3)])
}

fn squared(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)).sum()
}

#[test]
fn the_plan_meets_the_masses_and_the_potentials_prove_its_cost() {
    let (larger, smaller, mut memory) = pair();
    check_plan(&larger, &smaller, &mut memory);
    check_plan(&smaller, &larger, &mut memory);
}

fn check_plan(a: &Sample, b: &Sample, memory: &mut [u64]) {
    let (n, m) = (a.view().count(), b.view().count());
    let mut solver = Solver::new(a.view(), b.view(), Options::new(W2), memory).unwrap();
    let cost = f64::from(solver.run(OPTIMUM).unwrap().distance).powi(2);
    let (mut sent, mut received, mut primal) = (vec![0; n], vec![0; m], 0.0);
    for arc in solver.arcs() {
        sent[arc.from] += arc.flow;
        received[arc.to] += arc.flow;
        let ends = (
            &a.coordinates[3 * arc.from..][..3],
            &b.coordinates[3 * arc.to..],
        );
        primal += f64::from(arc.mass) * squared(ends.0, ends.1);
    }
    assert!(sent == vec![sent[0]; n] && received == vec![received[0]; m]);

    let highest = |x| {
        let sinks = b.coordinates.chunks(3).zip(solver.potentials());
        sinks.fold(f64::MAX, |least, (y, g)| least.min(squared(x, y) - g))
    };
    let dual = a.coordinates.chunks(3).map(highest).sum::<f64>() / n as f64
        + solver.potentials().sum::<f64>() / m as f64;
    assert!((primal / cost - 1.0).abs() < 1e-5 && (dual / cost - 1.0).abs() < 1e-5);
}

#[test]
fn residuals_follow_the_callers_rows() {
    let a = Cloud::new(&[[f32::NAN, 0.0], [0.0, 0.0]]).unwrap();
    let b = Cloud::new(&[[1.0, 0.0], [9.0, 9.0], [0.0, 7.0]]).unwrap();
    let b = b.with_weights(&[1.0, 0.0, 1.0]).unwrap();
    let mut memory = vec![0; exact::words(1, 2, 2)];
    let mut residuals = |metric, share, side, rows| {
        let options = Options {
            share,
            ..Options::new(metric)
        };
        let mut solver = Solver::new(a, b, options, &mut memory)?;
        solver.run(OPTIMUM)?;
        let mut found = (vec![9.0; rows], vec![9.0; 2 * rows]);
        let (distances, displacements) = (&mut *found.0, &mut *found.1);
        solver.residuals(
            side,
            Residuals {
                distances,
                displacements,
            },
        )?;
        Ok(found)
    };
    let split = vec![0.0, 0.0, 0.5, 3.5];
    assert_eq!(
        residuals(W1, 1.0, Side::A, 2),
        Ok((vec![0.0, 4.0], split.clone()))
    );
    assert_eq!(residuals(W2, 1.0, Side::A, 2), Ok((vec![0.0, 5.0], split)));
    let back = vec![-1.0, 0.0, 0.0, 0.0, 0.0, -7.0];
    assert_eq!(
        residuals(W2, 1.0, Side::B, 3),
        Ok((vec![1.0, 0.0, 7.0], back))
    );
    assert_eq!(residuals(W1, 0.25, Side::B, 3).unwrap().0, [1.0, 0.0, 0.0]);
    let (needed, given) = (3, 2);
    assert_eq!(
        residuals(W1, 1.0, Side::B, 2),
        Err(Error::Residuals { needed, given })
    );
}

#[test]
fn a_threshold_is_decided_with_fewer_pivots() {
    let (a, b, mut memory) = pair();
    let truth = exact::solve(a.view(), b.view(), W1, &mut memory).unwrap();
    for factor in [0.7, 1.2] {
        let threshold = factor * truth.distance;
        let mut solver = Solver::new(a.view(), b.view(), Options::new(W1), &mut memory).unwrap();
        let found = solver
            .run(Stop {
                threshold: Some(threshold),
                ..OPTIMUM
            })
            .unwrap();
        assert_eq!(found.bounds.exceeds(threshold), Some(factor < 1.0));
        assert!(!found.converged && found.iterations < truth.iterations / 2);
    }
}

#[test]
fn short_runs_add_up_to_the_optimum() {
    let (a, b, mut memory) = pair();
    let truth = exact::solve(a.view(), b.view(), W2, &mut memory).unwrap();
    let mut solver = Solver::new(a.view(), b.view(), Options::new(W2), &mut memory).unwrap();
    let runs = (0..1000).map(|_| {
        solver
            .run(Stop {
                max_iterations: 10,
                ..OPTIMUM
            })
            .unwrap()
    });
    let mut last = truth;
    let mut spent = 0;
    for found in runs {
        assert!(spent == 0 || found.bounds.lower >= last.bounds.lower);
        (last, spent) = (found, spent + found.iterations);
        if found.converged {
            break;
        }
    }
    assert!(last.converged && (last.distance / truth.distance - 1.0).abs() < 1e-5);
    assert!(spent < 2 * truth.iterations, "{spent} against {truth:?}");
}

#[test]
fn a_warm_start_gives_the_same_answer_sooner() {
    let (a, mut b, mut memory) = pair();
    let mut other = memory.clone();
    let mut solver = Solver::new(a.view(), b.view(), Options::new(W2), &mut memory).unwrap();
    solver.run(OPTIMUM).unwrap();
    for _ in 0..5 {
        b.coordinates
            .iter_mut()
            .for_each(|x| *x += 0.01 * (*x * 9.0).sin());
        solver.move_points(a.view(), b.view()).unwrap();
        let warm = solver.run(OPTIMUM).unwrap();
        let cold = exact::solve(a.view(), b.view(), W2, &mut other).unwrap();
        assert!(warm.converged && (warm.distance / cold.distance - 1.0).abs() < 1e-6);
        assert!(warm.iterations < cold.iterations / 3);
    }
    assert_eq!(solver.move_points(b.view(), a.view()), Err(Error::Resized));
}

#[test]
fn integer_masses_are_kept_or_refused() {
    let clouds = [&[[0.0], [10.0]], &[[1.0], [12.0]]].map(|points| Cloud::new(points).unwrap());
    let mut memory = vec![0; exact::words(2, 2, 1)];
    let mut plan = |supply: &[u64], demand: &[u64], moved| {
        let mut solver = Solver::with_masses(clouds, [supply, demand], moved, W1, &mut memory)?;
        solver.run(OPTIMUM)?;
        let mut arcs: Vec<_> = solver
            .arcs()
            .map(|arc| (arc.from, arc.to, arc.flow))
            .collect();
        arcs.sort_unstable();
        Ok(arcs)
    };
    assert_eq!(
        plan(&[3, 4], &[2, 5], 7),
        Ok(vec![(0, 0, 2), (0, 1, 1), (1, 1, 4)])
    );
    assert_eq!(plan(&[3, 9], &[2, 5], 7), Ok(vec![(0, 0, 2), (1, 1, 5)]));
    assert_eq!(plan(&[3, 4], &[2, 5], 3), Ok(vec![(0, 0, 2), (1, 1, 1)]));
    for (supply, moved) in [
        (&[7][..], 7),
        (&[7, 0], 7),
        (&[3, 4], 8),
        (&[1, 2], 3),
        (&[1, u64::MAX], 1),
    ] {
        assert_eq!(plan(supply, &[2, 5], moved), Err(Error::Masses));
    }
}
