//! The bounded solver's promises, one at a time.

use crate::common::Sample;
use crate::common::known::{self, line};
use crate::{METRICS, cubes, holds, on_every_isa};
use cloudgap_core::Metric;
use cloudgap_core::memory::TooSmall;
use cloudgap_core::transport::sinkhorn::{self, Options, Solver};
use cloudgap_core::transport::{Error, Residuals, Side, Solution, Stop, exact};

const PERCENT: Stop = Stop::at(0.01);

fn memory(a: &Sample, b: &Sample) -> Vec<u64> {
    vec![0; sinkhorn::fast_words(a.view().count(), b.view().count(), a.dims)]
}

fn run(a: &Sample, b: &Sample, options: Options, stop: Stop) -> Result<Solution, Error> {
    Solver::new(a.view(), b.view(), options, &mut memory(a, b))?.run(stop)
}

fn truth(a: &Sample, b: &Sample, metric: Metric) -> f64 {
    let (a, b) = (a.view(), b.view());
    let mut memory = vec![0; exact::fast_words(a.count(), b.count(), a.dims())];
    exact::solve(a, b, metric, &mut memory)
        .unwrap()
        .distance
        .into()
}

#[test]
fn known_answers_are_met_both_ways() {
    for case in known::all() {
        for (metric, truth) in [(Metric::W1, case.w1), (Metric::W2, case.w2)] {
            for (a, b) in [(&case.a, &case.b), (&case.b, &case.a)] {
                let found = run(a, b, Options::new(metric), Stop::at(1e-3)).unwrap();
                let error = (f64::from(found.distance) - truth).abs();
                let is_right =
                    found.converged && holds(found.bounds, truth) && error <= 1e-3 * truth;
                assert!(is_right, "{}, {metric:?}: {found:?}", case.fault);
            }
        }
    }
}

#[test]
fn a_small_epsilon_does_not_underflow() {
    for epsilon in [0.01, 1e-9, 1e-44] {
        let options = Options {
            epsilon: Some(epsilon),
            ..Options::new(Metric::W2)
        };
        let found = run(
            &line(&[0.0, 1.0]),
            &line(&[10.0, 11.0]),
            options,
            Stop::at(1e-5),
        )
        .unwrap();
        assert!(found.converged && (found.distance - 10.0).abs() < 1e-4);
    }
}

#[test]
fn a_large_epsilon_or_an_unreachable_tolerance_ends_unconverged() {
    let (a, b) = cubes(1, 30, 40);
    let options = Options {
        epsilon: Some(0.1),
        ..Options::new(Metric::W1)
    };
    let found = run(&a, &b, options, PERCENT).unwrap();
    assert!(!found.converged && found.iterations < 200);
    assert!(holds(found.bounds, truth(&a, &b, Metric::W1)));

    let found = run(&a, &b, Options::new(Metric::W1), Stop::at(1e-30)).unwrap();
    assert!(found.bounds.upper - found.bounds.lower < 1e-4);
}

#[test]
fn a_cap_is_reported_beside_bounds_that_hold() {
    let (a, b) = cubes(2, 2048, 2048);
    let found = run(
        &a,
        &b,
        Options::new(Metric::W2),
        Stop {
            max_iterations: 3,
            ..PERCENT
        },
    )
    .unwrap();
    assert!(!found.converged && found.iterations == 3);
    assert!(holds(found.bounds, truth(&a, &b, Metric::W2)));
}

#[test]
fn a_scan_less_one_return_converges() {
    let (a, _) = cubes(8, 150, 1);
    let b = known::points(3, &a.coordinates[3..]);
    for metric in METRICS {
        let found = run(&a, &b, Options::new(metric), Stop::at(0.02)).unwrap();
        assert!(
            found.converged && holds(found.bounds, truth(&a, &b, metric)),
            "{found:?}"
        );
    }
}

#[test]
fn the_answer_follows_the_unit() {
    let (mut a, mut b) = cubes(3, 50, 70);
    let metres = METRICS.map(|metric| run(&a, &b, Options::new(metric), PERCENT).unwrap());
    a.coordinates
        .iter_mut()
        .chain(&mut b.coordinates)
        .for_each(|x| *x *= 1024.0);
    for (metric, metres) in METRICS.into_iter().zip(metres) {
        let scaled = run(&a, &b, Options::new(metric), PERCENT).unwrap();
        assert_eq!(scaled.iterations, metres.iterations);
        assert!((scaled.distance / metres.distance - 1024.0).abs() < 0.01);
    }
}

#[test]
fn every_instruction_set_converges_and_memory_changes_nothing() {
    let (a, b) = cubes(4, 150, 130);
    check_memories(&a, &b);
    // In many dimensions, spare memory also keeps the costs.
    let [a, b] = [a, b].map(|cloud| known::points(10, &cloud.coordinates));
    check_memories(&a, &b);
}

fn check_memories(a: &Sample, b: &Sample) {
    let [least, most] = [sinkhorn::words, sinkhorn::fast_words]
        .map(|words| words(a.view().count(), b.view().count(), a.dims));
    for (metric, isa) in on_every_isa() {
        let options = Options {
            isa,
            ..Options::new(metric)
        };
        let solve = |words| {
            Solver::new(a.view(), b.view(), options, &mut vec![u64::MAX; words])?.run(PERCENT)
        };
        let cached = solve(most).unwrap();
        assert!(cached.converged && holds(cached.bounds, truth(a, b, metric)));
        assert!(cached.bounds.lower >= 0.99 * cached.bounds.upper);
        assert_eq!([solve(least), solve(least + 2000)], [Ok(cached); 2]);
        let too_small = TooSmall {
            needed: least,
            given: least - 1,
        };
        assert_eq!(solve(least - 1), Err(too_small.into()));
    }
}

#[test]
fn pauses_only_narrow_the_interval_and_lose_no_work() {
    let (a, b) = cubes(5, 100, 100);
    let options = Options::new(Metric::W2);
    let unbroken = run(&a, &b, options, PERCENT).unwrap();
    let mut memory = memory(&a, &b);
    let mut solver = Solver::new(a.view(), b.view(), options, &mut memory).unwrap();
    let (mut last, mut total) = (
        solver
            .run(Stop {
                max_iterations: 0,
                ..PERCENT
            })
            .unwrap(),
        0,
    );
    while !last.converged {
        let next = solver
            .run(Stop {
                max_iterations: 2,
                ..PERCENT
            })
            .unwrap();
        assert!(next.bounds.lower >= last.bounds.lower && next.bounds.upper <= last.bounds.upper);
        (last, total) = (next, total + next.iterations);
        assert!(total <= unbroken.iterations + 2);
    }
}

#[test]
fn a_warm_start_saves_iterations_on_the_next_frame() {
    for metric in METRICS {
        let (mut cold, mut warm) = (0, 0);
        for seed in 0..8 {
            let (mut scan, reference) = cubes(seed, 200, 200);
            let (options, mut memory) = (Options::new(metric), memory(&scan, &reference));
            let mut potentials = [0.0; 200];
            let mut solver =
                Solver::new(scan.view(), reference.view(), options, &mut memory).unwrap();
            solver.run(PERCENT).unwrap();
            solver.save_potentials(&mut potentials).unwrap();

            scan.coordinates.rotate_left(30);
            scan.coordinates
                .iter_mut()
                .for_each(|x| *x += 0.002 * (*x * 999.0).sin());
            cold += run(&scan, &reference, options, PERCENT).unwrap().iterations;
            let mut solver =
                Solver::new(scan.view(), reference.view(), options, &mut memory).unwrap();
            solver.warm_start(&potentials).unwrap();
            let found = solver.run(PERCENT).unwrap();
            assert!(found.converged && holds(found.bounds, truth(&scan, &reference, metric)));
            warm += found.iterations;
        }
        assert!(4 * warm < 3 * cold, "{warm} iterations against {cold}");
    }
}

#[test]
fn a_threshold_stops_as_soon_as_it_is_decided() {
    let (a, b) = cubes(6, 100, 100);
    let (options, tight) = (Options::new(Metric::W1), Stop::at(1e-3));
    let full = run(&a, &b, options, tight).unwrap();
    for (share, is_above) in [(0.97, true), (1.05, false)] {
        let threshold = share * full.distance;
        let found = run(
            &a,
            &b,
            options,
            Stop {
                threshold: Some(threshold),
                ..tight
            },
        )
        .unwrap();
        assert_eq!(found.bounds.exceeds(threshold), Some(is_above));
        assert!(!found.converged && 2 * found.iterations < full.iterations);
    }
}

#[test]
fn residuals_point_at_what_moved() {
    let a = line(&[0.0, f32::NAN, 10.0, 20.0]);
    let b = line(&[23.0, 0.0, 10.0]);
    for metric in METRICS {
        let mut memory = memory(&a, &b);
        let mut solver =
            Solver::new(a.view(), b.view(), Options::new(metric), &mut memory).unwrap();
        solver.run(Stop::at(1e-4)).unwrap();
        for (side, steps) in [
            (Side::A, &[0.0, 0.0, 0.0, 3.0_f32][..]),
            (Side::B, &[-3.0, 0.0, 0.0]),
        ] {
            let (mut distances, mut displacements) =
                (vec![9.0; steps.len()], vec![9.0; steps.len()]);
            let out = Residuals {
                distances: &mut distances,
                displacements: &mut displacements,
            };
            solver.residuals(side, out).unwrap();
            for ((distance, displacement), step) in distances.iter().zip(displacements).zip(steps) {
                assert!((distance - step.abs()).abs() < 0.01 && (displacement - step).abs() < 0.01);
            }
        }
    }
}

#[test]
fn residuals_add_up_to_the_distance() {
    for seed in 0..40 {
        // Two samples of one cube are near, so a run often ends on its lower bound.
        let (a, b) = (cubes(seed, 90, 1).0, cubes(seed + 100, 60, 1).0);
        let (options, mut memory) = (Options::new(Metric::W2), memory(&a, &b));
        let mut solver = Solver::new(a.view(), b.view(), options, &mut memory).unwrap();
        let found = solver.run(PERCENT).unwrap();
        for (side, distances) in [(Side::A, &mut [0.0; 90][..]), (Side::B, &mut [0.0; 60])] {
            let out = Residuals {
                distances,
                displacements: &mut [],
            };
            solver.residuals(side, out).unwrap();
            let mean_square = distances.iter().map(|d| d * d).sum::<f32>() / distances.len() as f32;
            let ratio = mean_square.sqrt() / found.bounds.upper;
            assert!((ratio - 1.0).abs() < 0.011, "seed {seed}: {ratio}");
        }
    }
}

#[test]
fn bad_input_is_refused() {
    let (a, w1) = (line(&[0.0, 1.0]), Options::new(Metric::W1));
    for bad in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(
            run(
                &a,
                &a,
                Options {
                    epsilon: Some(bad),
                    ..w1
                },
                PERCENT
            ),
            Err(Error::Epsilon)
        );
        assert_eq!(run(&a, &a, w1, Stop::at(bad)), Err(Error::Tolerance));
    }
    assert_eq!(
        run(
            &a,
            &a,
            w1,
            Stop {
                threshold: Some(-1.0),
                ..PERCENT
            }
        ),
        Err(Error::Threshold)
    );
    assert_eq!(
        run(&a, &known::points(2, &[0.0; 2]), w1, PERCENT),
        Err(Error::Dims { a: 1, b: 2 })
    );
    assert_eq!(
        run(&a, &a, Options::new(Metric::Hausdorff), PERCENT),
        Err(Error::Metric)
    );
    let mut memory = memory(&a, &a);
    let mut solver = Solver::new(a.view(), a.view(), w1, &mut memory).unwrap();
    assert_eq!(
        solver.warm_start(&[0.0]),
        Err(Error::Potentials {
            needed: 2,
            given: 1
        })
    );
}
