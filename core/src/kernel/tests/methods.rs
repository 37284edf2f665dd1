//! The methods' own vector loops, through their public calls, against the portable ones.

use super::guarded::{Guarded, OFFSETS, SPARE};
use crate::kernel::Isa;
use crate::memory::Word;
use crate::productnet::builtin;
use crate::transport::{Stop, exact, sinkhorn};
use crate::{Cloud, Metric, ProductNet, hausdorff};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// Past the widest tile of points.
const MOST: usize = 49;

/// The sizes of two clouds, their dimension, and a number that varies the other choices.
#[derive(Clone, Copy, Debug)]
struct Case {
    points: [usize; 2],
    dims: usize,
    turn: usize,
}

impl Case {
    fn metric(self) -> Metric {
        [Metric::W1, Metric::W2][self.turn / 2 % 2]
    }

    /// The least memory or the fastest, by turns.
    fn words(self, sizes: [fn(usize, usize, usize) -> usize; 2]) -> usize {
        sizes[self.turn / 4 % 2](self.points[0], self.points[1], self.dims)
    }
}

/// Runs `method` with each size for each cloud, and with its points and its memory at each offset.
/// Its results must be within `tolerance` of the portable ones.
fn assert_agrees(
    dims: &[usize],
    tolerance: f64,
    words: impl Fn(Case) -> usize,
    method: impl Fn(Case, Isa, [Cloud; 2], &mut [Word]) -> Vec<f64>,
) {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for (size, offset) in (1..=MOST).flat_map(|size| (0..OFFSETS).map(move |offset| (size, offset)))
    {
        let (turn, other) = (size + offset, rng.random_range(1..8));
        let case = Case {
            points: if turn % 2 == 0 {
                [size, other]
            } else {
                [other, size]
            },
            dims: dims[rng.random_range(0..dims.len())],
            turn,
        };
        let mut backing = case
            .points
            .map(|points| vec![0.0; points * case.dims + SPARE]);
        let values = backing.each_mut().map(|memory| {
            let len = memory.len() - SPARE;
            let mut values = Guarded::new(memory, offset, len);
            values.fill_with(|| rng.random());
            values
        });
        let weights: Vec<f32> = (0..case.points[0])
            .map(|_| rng.random_range(0.1..1.0))
            .collect();
        let mut clouds = values
            .each_ref()
            .map(|values| Cloud::from_flat(values, case.dims).unwrap());
        if rng.random() {
            clouds[0] = clouds[0].with_weights(&weights).unwrap();
        }
        let run = |isa| {
            let backing = &mut vec![0; words(case) + SPARE];
            let mut memory = Guarded::new(backing, offset / 2, words(case));
            let found = method(case, isa, clouds, &mut memory);
            assert!(memory.is_intact(), "{}, {case:?}", isa.name());
            found
        };
        let portable = run(Isa::PORTABLE);
        for isa in Isa::all() {
            let found = run(isa);
            let is_near = found
                .iter()
                .zip(&portable)
                .all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(
                is_near,
                "{}, {case:?}: {found:?} for {portable:?}",
                isa.name()
            );
        }
    }
}

/// Those that unroll, and some that end part way through a vector.
const DIMS: &[usize] = &[1, 2, 3, 5, 37];

#[test]
fn the_exact_solver_agrees() {
    let words = |case: Case| case.words([exact::words, exact::fast_words]);
    assert_agrees(DIMS, 2e-5, words, |case, isa, [a, b], memory| {
        let options = exact::Options {
            isa,
            share: if case.turn % 3 == 0 { 0.8 } else { 1.0 },
            ..exact::Options::new(case.metric())
        };
        let mut solver = exact::Solver::new(a, b, options, memory).unwrap();
        let found = solver.run(exact::OPTIMUM).unwrap();
        assert!(found.converged);
        vec![found.distance.into()]
    });
}

#[test]
fn sinkhorn_agrees() {
    let words = |case: Case| case.words([sinkhorn::words, sinkhorn::fast_words]);
    assert_agrees(DIMS, 0.03, words, |case, isa, [a, b], memory| {
        let options = sinkhorn::Options {
            isa,
            ..sinkhorn::Options::new(case.metric())
        };
        let mut solver = sinkhorn::Solver::new(a, b, options, memory).unwrap();
        let found = solver.run(Stop::at(0.01)).unwrap();
        let memory = &mut vec![0; case.words([exact::words; 2])];
        let truth = exact::solve(a, b, case.metric(), memory).unwrap().bounds;
        let (lower, upper) = (found.bounds.lower, found.bounds.upper);
        assert!(found.converged && lower <= truth.upper && truth.lower <= upper);
        vec![found.distance.into()]
    });
}

#[test]
fn the_divergence_and_its_gradients_agree() {
    let words =
        |case: Case| case.words([sinkhorn::divergence_words, sinkhorn::fast_divergence_words]);
    assert_agrees(DIMS, 2e-4, words, |case, isa, [a, b], memory| {
        let options = sinkhorn::Options {
            isa,
            epsilon: Some(0.5),
            ..sinkhorn::Options::new(case.metric())
        };
        let [mut to_a, mut to_b] = case.points.map(|points| vec![f32::NAN; points * case.dims]);
        let gradients = sinkhorn::Gradients {
            a: &mut to_a,
            b: &mut to_b,
        };
        let found = sinkhorn::divergence(a, b, options, Stop::at(1e-4), gradients, memory);
        let all = [vec![found.unwrap().value], to_a, to_b].concat();
        all.into_iter().map(f64::from).collect()
    });
}

#[test]
fn hausdorff_agrees() {
    let words = |case: Case| case.words([hausdorff::words; 2]);
    assert_agrees(DIMS, 2e-6, words, |case, isa, [a, b], memory| {
        let options = hausdorff::Options {
            isa,
            percentile: [100.0, 70.0][case.turn / 2 % 2],
            threshold: None,
        };
        vec![
            hausdorff::solve(a, b, options, memory)
                .unwrap()
                .distance
                .into(),
        ]
    });
}

#[test]
fn productnet_gives_the_same_bits() {
    let nets = [builtin::W1_2D, builtin::W1_3D].map(|file| ProductNet::from_bytes(file).unwrap());
    let words = |case: Case| nets[case.dims - 2].shape().workspace_words();
    assert_agrees(&[2, 3], 0.0, words, |case, isa, clouds, memory| {
        let net = nets[case.dims - 2].on(isa);
        let [a, b] = clouds.map(|cloud| net.sketch(cloud, memory).unwrap());
        let totals = net.pooled(clouds[0], memory).unwrap().iter();
        let distance = net.distance(&a, &b).unwrap().value.into();
        totals
            .map(|&total| total as f64)
            .chain([distance])
            .collect()
    });
}
