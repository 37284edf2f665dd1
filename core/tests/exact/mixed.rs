//! Seeded cases of mixed sizes, weights, dimensions, scales, shares and budgets.

use crate::common::{pair, reference, seeds};
use cloudgap_core::Metric;
use cloudgap_core::kernel::Isa;
use cloudgap_core::transport::Stop;
use cloudgap_core::transport::exact::{self, Options, Solver};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[test]
fn bounds_hold_at_every_stop_and_close_on_the_reference() {
    let isas: Vec<Isa> = Isa::all().collect();
    for seed in seeds() {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (a, b) = pair(rng);
        let (a, b) = (a.view(), b.view());
        let options = Options {
            metric: *[Metric::W1, Metric::W2].choose(rng).unwrap(),
            share: *[1.0, 1.0, 1.0, 0.9, 0.5, 0.01].choose(rng).unwrap(),
            isa: *isas.choose(rng).unwrap(),
        };
        let truth = reference::distance(a, b, options.metric, options.share);
        let words = [exact::words, exact::fast_words].choose(rng).unwrap();
        let mut memory = vec![rng.random(); words(a.count(), b.count(), a.dims())];
        let mut solver = Solver::new(a, b, options, &mut memory).unwrap();

        let early = Stop {
            tolerance: *[1e-5, 0.01, 0.3].choose(rng).unwrap(),
            max_iterations: rng.random_range(0..30),
            threshold: rng.random_bool(0.3).then_some(truth as f32 * 0.9),
        };
        for stop in [early, exact::OPTIMUM] {
            let solution = solver.run(stop).unwrap();
            let case = format_args!("seed {seed}: {solution:?} against {truth:e}");
            let (lower, upper) = (solution.bounds.lower, solution.bounds.upper);
            assert!(
                f64::from(lower) <= truth && truth <= f64::from(upper),
                "{case}"
            );
            assert!((lower..=upper).contains(&solution.distance), "{case}");
            assert!(solution.iterations <= stop.max_iterations, "{case}");
            if stop == exact::OPTIMUM {
                let error = (f64::from(solution.distance) - truth).abs();
                let values = a.points().chain(b.points()).flat_map(|p| p.coordinates);
                let max_norm = f64::from(values.fold(0.0, |most, x| x.abs().max(most)));
                assert!(error <= 1e-5 * truth + 1e-7 * max_norm, "{case}");
                // Only a far outlier beside a tiny distance is beyond the solver's precision.
                assert!(solution.converged || truth < 1e-4 * max_norm, "{case}");
            }
        }
    }
}
