//! The divergence against closed forms, and its gradient against finite differences.

use crate::common::Sample;
use crate::common::known::{self, line};
use crate::{METRICS, cubes, on_every_isa};
use cloudgap_core::Metric;
use cloudgap_core::memory::TooSmall;
use cloudgap_core::transport::sinkhorn::{self, Divergence, Gradients, Options};
use cloudgap_core::transport::{Error, Stop};

const TIGHT: Stop = Stop::at(1e-5);

fn at(metric: Metric, epsilon: f32) -> Options {
    Options {
        epsilon: Some(epsilon),
        ..Options::new(metric)
    }
}

fn run(
    a: &Sample,
    b: &Sample,
    options: Options,
    stop: Stop,
    gradients: Gradients,
) -> Result<Divergence, Error> {
    let words = sinkhorn::divergence_words(a.view().count(), b.view().count(), a.dims);
    sinkhorn::divergence(
        a.view(),
        b.view(),
        options,
        stop,
        gradients,
        &mut vec![0; words + 20_000],
    )
}

fn value(a: &Sample, b: &Sample, options: Options, stop: Stop) -> Divergence {
    run(a, b, options, stop, Gradients::default()).unwrap()
}

#[test]
fn a_small_epsilon_gives_the_known_answers() {
    // A cloud of 10,000 points against itself takes too long uncached.
    for case in known::all()
        .iter()
        .filter(|case| case.a.view().count() <= 1000)
    {
        for (metric, truth, power) in [(Metric::W1, case.w1, 1), (Metric::W2, case.w2, 2)] {
            let epsilon = 1e-3 * (truth as f32).powi(power) + 1e-12;
            let found = value(&case.a, &case.b, at(metric, epsilon), Stop::at(1e-3));
            let error = (f64::from(found.distance) - truth).abs();
            assert!(
                found.converged && error <= 0.01 * truth,
                "{}, {metric:?}: {found:?}",
                case.fault
            );
        }
    }
}

#[test]
fn two_points_match_the_closed_form() {
    // Between even pairs, OT = -epsilon ln of the mean of exp(-cost / epsilon) over both matchings.
    let entropic =
        |straight: f32, crossed: f32| -(0.5 * ((-straight).exp() + (-crossed).exp())).ln();
    let found = value(
        &line(&[0.0, 1.0]),
        &line(&[0.0, 2.0]),
        at(Metric::W2, 1.0),
        TIGHT,
    );
    let own = 0.5 * (entropic(0.0, 1.0) + entropic(0.0, 4.0));
    assert!((found.entropic_cost - entropic(0.5, 2.5)).abs() < 1e-5);
    assert!((found.value - (entropic(0.5, 2.5) - own)).abs() < 1e-5);
}

#[test]
fn a_shift_gives_its_length_and_a_copy_gives_zero_at_any_epsilon() {
    let (a, _) = cubes(1, 60, 1);
    let mut shifted = a.clone();
    shifted
        .coordinates
        .iter_mut()
        .step_by(3)
        .for_each(|x| *x += 0.5);
    for epsilon in [1e-30, 1e-4, 0.01, 1.0, 1e30] {
        let found = value(&a, &shifted, at(Metric::W2, epsilon), Stop::at(1e-3));
        assert!(
            found.converged && (found.distance - 0.5).abs() < 1e-3,
            "{found:?}"
        );
        for metric in METRICS {
            let found = value(&a, &a, at(metric, epsilon), Stop::at(1e-3));
            assert!(found.converged && found.distance == 0.0, "{found:?}");
        }
    }
}

#[test]
fn a_barely_jittered_copy_is_never_negative_and_a_cap_is_reported() {
    let (a, _) = cubes(2, 100, 1);
    let mut b = a.clone();
    b.coordinates
        .iter_mut()
        .for_each(|x| *x += 1e-4 * (*x * 999.0).sin());
    for (metric, cap) in METRICS
        .into_iter()
        .flat_map(|metric| [1, 5, 50].map(|cap| (metric, cap)))
    {
        let found = value(
            &a,
            &b,
            at(metric, 0.05),
            Stop {
                max_iterations: cap,
                ..TIGHT
            },
        );
        assert!((0.0..1e-3).contains(&found.distance), "{found:?}");
        assert_eq!(found.converged, cap == 50, "{found:?}");
        assert!(found.converged || found.iterations == cap);
    }
}

#[test]
fn a_ghost_point_lighter_than_the_tolerance_still_counts() {
    let (a, _) = cubes(4, 400, 1);
    let mut b = a.clone();
    b.coordinates[0] += 50.0;
    let found = value(&a, &b, Options::new(Metric::W1), Stop::at(0.01));
    assert!(
        found.converged && (found.distance / 0.125 - 1.0).abs() < 0.03,
        "{found:?}"
    );
}

#[test]
fn the_gradient_matches_finite_differences() {
    let (mut a, b) = cubes(3, 19, 37);
    a.weights = Some((0..19).map(|row| (row % 4) as f32).collect());
    check_gradient(&a, &b, 4);
    // Long points take another path.
    let (a, b) = cubes(3, 5 * 11, 18 * 11);
    let [a, b] = [a, b].map(|cloud| {
        let shrunk: Vec<f32> = cloud.coordinates.iter().map(|x| 0.3 * x).collect();
        known::points(33, &shrunk)
    });
    check_gradient(&a, &b, 23);
}

fn check_gradient(a: &Sample, b: &Sample, stride: usize) {
    for (metric, isa) in on_every_isa() {
        let options = Options {
            isa,
            ..at(metric, 0.05)
        };
        let mut gradient = [a.coordinates.clone(), b.coordinates.clone()];
        let [of_a, of_b] = &mut gradient;
        run(a, b, options, TIGHT, Gradients { a: of_a, b: of_b }).unwrap();
        for (side, gradient) in gradient.iter().enumerate() {
            for (place, derivative) in gradient.iter().enumerate().step_by(stride) {
                let moved = |step: f32| {
                    let mut clouds = [a.clone(), b.clone()];
                    clouds[side].coordinates[place] += step;
                    value(&clouds[0], &clouds[1], options, TIGHT).value
                };
                let difference = (moved(0.002) - moved(-0.002)) / 0.004;
                assert!(
                    (derivative - difference).abs() < 1e-4,
                    "{metric:?}: {derivative} against {difference}"
                );
            }
        }
    }
}

#[test]
fn coincident_points_have_a_finite_gradient() {
    let a = known::points(2, &[0.0, 0.0, 1.0, 0.0]);
    let b = known::points(2, &[0.0, 0.0, 2.0, 0.0]);
    let mut gradient = [9.0; 4];
    run(
        &a,
        &b,
        Options::new(Metric::W1),
        Stop::at(1e-3),
        Gradients {
            a: &mut gradient,
            b: &mut [],
        },
    )
    .unwrap();
    for (derivative, expected) in gradient.iter().zip([0.0, 0.0, -0.5, 0.0]) {
        assert!((derivative - expected).abs() < 1e-3, "{gradient:?}");
    }
}

#[test]
fn the_stated_memory_is_enough_and_less_is_refused() {
    let (a, b) = cubes(5, 17, 32);
    let (options, needed) = (
        Options::new(Metric::W2),
        sinkhorn::divergence_words(17, 32, 3),
    );
    let solve = |memory: &mut [u64]| {
        sinkhorn::divergence(
            a.view(),
            b.view(),
            options,
            TIGHT,
            Gradients::default(),
            memory,
        )
    };
    let (mut memory, given) = (vec![u64::MAX; needed + 8], needed - 1);
    for start in 0..8 {
        let found = solve(&mut memory[start..][..needed]);
        assert_eq!(found, Ok(value(&a, &b, options, TIGHT)));
    }
    assert_eq!(
        solve(&mut memory[..given]),
        Err(TooSmall { needed, given }.into())
    );
}

#[test]
fn bad_input_is_refused() {
    let (a, none) = (line(&[0.0, 1.0]), Gradients::default);
    assert_eq!(
        run(&a, &a, at(Metric::W1, 0.0), TIGHT, none()),
        Err(Error::Epsilon)
    );
    assert_eq!(
        run(&a, &a, at(Metric::W1, 1.0), Stop::at(0.0), none()),
        Err(Error::Tolerance)
    );
    let short = Gradients {
        a: &mut [],
        b: &mut [0.0],
    };
    assert_eq!(
        run(&a, &a, at(Metric::W1, 1.0), TIGHT, short),
        Err(Error::Gradient {
            needed: 2,
            given: 1
        })
    );
}
