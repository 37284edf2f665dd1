//! Reducing a cloud to a budget of points.

use cloudgap_core::prepare::{Points, Recipe, Reduction};
use cloudgap_core::transport::exact;
use cloudgap_core::{Cloud, Metric};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use std::num::NonZeroU32;

fn recipe(budget: usize) -> Recipe {
    Recipe {
        points: NonZeroU32::new(budget as u32),
        ..Recipe::NONE
    }
}

fn reduced(values: &[f32], dims: usize, budget: usize) -> Vec<f32> {
    let mut values = values.to_vec();
    let mut points = Points::from_flat(&mut values, dims).unwrap();
    recipe(budget).apply(&mut points).unwrap();
    points.coordinates().to_vec()
}

fn w1(a: &[f32], b: &[f32], dims: usize) -> f32 {
    let [a, b] = [a, b].map(|values| Cloud::from_flat(values, dims).unwrap());
    let mut memory = vec![0; exact::words(a.count(), b.count(), dims)];
    (exact::solve(a, b, Metric::W1, &mut memory).unwrap()).distance
}

/// On a line, cell j is the mean of the quantile function from j / k to (j + 1) / k.
#[test]
fn on_a_line_the_cells_are_equal_slices_of_the_sorted_mass() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for case in 0..2000 {
        let rows = rng.random_range(2..80);
        let (budget, levels) = (rng.random_range(1..rows), [2, 9, 30_000][case % 3]);
        let mut levels: Vec<i16> = (0..rows).map(|_| rng.random_range(1..=levels)).collect();
        let mut values: Vec<f32> = levels.iter().map(|&x| x.into()).collect();
        let floats = reduced(&values, 1, budget);
        let mut integers = Points::from_flat(&mut levels, 1).unwrap();
        recipe(budget).apply_i16(&mut integers, 1.0).unwrap();

        values.sort_by(f32::total_cmp);
        let units = Vec::from_iter(values.iter().flat_map(|&x| vec![f64::from(x); budget]));
        assert_eq!((floats.len(), integers.rows()), (budget, budget));
        for ((slice, float), level) in units.chunks(rows).zip(floats).zip(integers.coordinates()) {
            let mean = slice.iter().sum::<f64>() / rows as f64;
            assert!((f64::from(float) - mean).abs() < 1e-6 * mean, "case {case}");
            assert!((f64::from(*level) - mean).abs() <= 0.5, "case {case}");
        }
    }
}

#[test]
fn cells_keep_the_weighted_mean_and_ignore_the_order() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for case in 0..500 {
        let (dims, rows) = (rng.random_range(1..=8), rng.random_range(2..300));
        let budget = rng.random_range(1..rows);
        let mut given: Vec<(Vec<f32>, f32)> = (0..rows)
            .map(|_| {
                let point = (0..dims).map(|_| rng.random_range(-1.0..1.0)).collect();
                (point, rng.random_range(0.01..1.0))
            })
            .collect();
        let [first, second] = [(); 2].map(|()| {
            given.shuffle(rng);
            let (points, mut weights): (Vec<_>, Vec<_>) = given.iter().cloned().unzip();
            let mut values = points.concat();
            let points = Points::from_flat(&mut values, dims).unwrap();
            let mut points = points.with_weights(&mut weights).unwrap();
            let [mut before, mut after] = [[0.0; 8]; 2];
            points.cloud().unwrap().moments(&mut before);
            recipe(budget).apply(&mut points).unwrap();
            points.cloud().unwrap().moments(&mut after);
            let is_kept = before.iter().zip(after).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(is_kept && points.rows() == budget, "case {case}");
            points.coordinates().to_vec()
        });
        assert!(w1(&first, &second, dims) < 1e-5, "case {case}");
    }
}

#[test]
fn reduced_clouds_are_about_as_far_apart_as_whole_ones() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let mut errors = Vec::new();
    for _ in 0..20 {
        // A wavy room of radius 3, and the same with noise, less a beam, in another order.
        let (waves, phase) = (rng.random_range(2..9) as f32, rng.random::<f32>());
        let mut scan = |noise: f32| -> Vec<[f32; 2]> {
            let beam = |angle: f32| {
                let range =
                    3.0 + (waves * angle + phase).sin() + noise * rng.random_range(-1.0..1.0);
                [range * angle.cos(), range * angle.sin()]
            };
            (0..180).map(|at| at as f32 * 0.0349).map(beam).collect()
        };
        let (a, mut b) = (scan(0.0), scan(0.02));
        b.shuffle(rng);
        b.pop();
        let [a, b] = [a.as_flattened(), b.as_flattened()];
        errors.push((w1(&reduced(a, 2, 64), &reduced(b, 2, 64), 2) - w1(a, b, 2)).abs());
    }
    // Neighbours among 64 points are 0.4 apart.
    assert!(errors.iter().sum::<f32>() / 20.0 < 0.04, "{errors:?}");
}

#[test]
fn a_stored_recipe_keeps_its_reduction() {
    for (reduction, tag) in [(Reduction::Runs, 1), (Reduction::Cells, 2)] {
        let recipe = Recipe {
            reduction,
            ..recipe(64)
        };
        let mut buffer = [0; 32];
        let bytes = postcard::to_slice(&recipe, &mut buffer).unwrap();
        assert_eq!(bytes, [&[3, 2][..], &[0; 11], &[tag, 64]].concat());
        assert_eq!(postcard::from_bytes(bytes), Ok(recipe));
    }
}
