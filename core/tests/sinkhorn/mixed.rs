//! Seeded cases of mixed sizes, weights, dimensions, scales, shares, epsilons, memories and budgets.

use crate::common::{pair, reference, seeds};
use crate::{METRICS, holds};
use cloudgap_core::kernel::Isa;
use cloudgap_core::transport::Stop;
use cloudgap_core::transport::sinkhorn::{self, Gradients, Options, Solver};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// A solve must end by itself before this many iterations.
const ENDLESS: u32 = 200_000;

fn options(rng: &mut ChaCha8Rng) -> Options {
    Options {
        metric: *METRICS.choose(rng).unwrap(),
        epsilon: rng
            .random_bool(0.2)
            .then(|| 10_f32.powf(rng.random_range(-44.0..38.0))),
        share: 1.0,
        isa: *Isa::all().collect::<Vec<_>>().choose(rng).unwrap(),
    }
}

#[test]
fn bounds_hold_at_every_stop_and_close_to_the_tolerance() {
    for seed in seeds() {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (a, b) = pair(rng);
        let (a, b, options) = (a.view(), b.view(), options(rng));
        let share = *[1.0, 1.0, 1.0, 1.0, 1.0, 0.999_999, 0.9, 0.5, 0.05, 1e-9]
            .choose(rng)
            .unwrap();
        let options = Options { share, ..options };
        let truth = reference::distance(a, b, options.metric, share);
        let [least, most] = [sinkhorn::words, sinkhorn::fast_words]
            .map(|words| words(a.count(), b.count(), a.dims()));
        let mut memory = vec![rng.random(); rng.random_range(least..=most)];
        let mut solver = Solver::new(a, b, options, &mut memory).unwrap();
        let is_misled = rng.random_bool(0.1);
        if is_misled {
            let nonsense: Vec<f32> = (0..b.rows())
                .map(|_| f32::from_bits(rng.random()))
                .collect();
            solver.warm_start(&nonsense).unwrap();
        }

        let early = Stop {
            tolerance: *[1e-7, 0.01, 0.3].choose(rng).unwrap(),
            max_iterations: rng.random_range(0..60),
            threshold: rng.random_bool(0.3).then_some(truth as f32 * 0.9),
        };
        let late = Stop {
            max_iterations: ENDLESS,
            ..Stop::at(0.01)
        };
        for stop in [early, late] {
            let solution = solver.run(stop).unwrap();
            let case = format_args!("seed {seed}: {options:?} {solution:?} against {truth:e}");
            assert!(holds(solution.bounds, truth), "{case}");
            assert!(holds(solution.bounds, solution.distance.into()), "{case}");
            assert!(solution.iterations <= stop.max_iterations, "{case}");
            assert!(solution.iterations < ENDLESS, "{case}");
            if stop == late && options.epsilon.is_none() && !is_misled && share > 0.01 {
                let values = a.points().chain(b.points()).flat_map(|p| p.coordinates);
                let max_norm = f64::from(values.fold(0.0, |most, x| x.abs().max(most)));
                // Only a far outlier beside a tiny distance is beyond an f32's precision.
                assert!(solution.converged || truth < 1e-3 * max_norm, "{case}");
            }
        }
    }
}

#[test]
fn the_divergence_and_its_gradient_are_always_finite() {
    for seed in seeds().step_by(4) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (a, b) = pair(rng);
        let (mut of_a, mut of_b) = (a.coordinates.clone(), b.coordinates.clone());
        let (a, b, options) = (a.view(), b.view(), options(rng));
        let stop = Stop {
            max_iterations: *[0, 1, 5, 50, 300].choose(rng).unwrap(),
            ..Stop::at(1e-3)
        };
        let mut memory =
            vec![rng.random(); sinkhorn::divergence_words(a.count(), b.count(), a.dims())];
        let gradients = Gradients {
            a: &mut of_a,
            b: &mut of_b,
        };
        let found = sinkhorn::divergence(a, b, options, stop, gradients, &mut memory).unwrap();
        let parts = [
            found.distance,
            found.value,
            found.entropic_cost,
            found.transport_cost,
        ];
        assert!(
            parts.iter().all(|part| (0.0..=f32::MAX).contains(part)),
            "seed {seed}: {found:?}"
        );
        assert!(
            of_a.iter()
                .chain(&of_b)
                .all(|derivative| derivative.is_finite()),
            "seed {seed}"
        );
        assert!(found.iterations <= stop.max_iterations, "seed {seed}");
    }
}
