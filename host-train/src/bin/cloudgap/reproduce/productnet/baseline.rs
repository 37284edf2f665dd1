//! Estimates that need no network: the least that a network must beat.

use super::Set;
use cloudgap::eval::best_constant;
use cloudgap::pairs::{Group, Labelled};
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;
use std::collections::BTreeMap;

const TERMS: usize = 8;

type Vector = SVector<f64, TERMS>;

/// A table by radius for the spheres and a constant for other sets, or else a linear regression on
/// the clouds' moments and sizes: whichever fits the training pairs better.
pub enum Baseline {
    Table(Set, BTreeMap<[u32; 2], f32>),
    Linear(Vector),
}

/// A pair's cheap statistics.
struct Features {
    radii: [f32; 2],
    terms: Vector,
}

impl Baseline {
    pub fn fit(set: Set, pairs: &Labelled) -> Self {
        let labelled = |pair: Group| (Features::new(&pair), pair.distances[0]);
        let known = pairs.groups().map(labelled);
        let known: Vec<(Features, f32)> = known.filter(|(_, truth)| *truth > 0.0).collect();
        let mut cells: BTreeMap<_, Vec<f32>> = BTreeMap::new();
        for (features, truth) in &known {
            cells.entry(features.cell(set)).or_default().push(*truth);
        }
        let constant = |(cell, truths)| Some((cell, best_constant(truths)?));
        let table = Self::Table(set, cells.into_iter().filter_map(constant).collect());
        let line = Self::Linear(least_squares(&known));
        let error = |guess: &Self| {
            let error =
                |(features, truth): &(Features, f32)| (guess.of(features) / truth - 1.0).abs();
            known.iter().map(error).sum::<f32>()
        };
        let is_linear = error(&line) < error(&table);
        if is_linear { line } else { table }
    }

    pub fn estimate(&self, pair: &Group) -> f32 {
        self.of(&Features::new(pair))
    }

    fn of(&self, features: &Features) -> f32 {
        match self {
            Self::Table(set, table) => *table
                .get(&features.cell(*set))
                .unwrap_or(&features.radii[0]),
            Self::Linear(factors) => factors.dot(&features.terms) as f32,
        }
    }
}

impl Features {
    fn new(pair: &Group) -> Self {
        let [(a_mean, a), (b_mean, b)] = [&pair.clouds[0], &pair.clouds[1]].map(|cloud| {
            let mut mean = vec![0.0; cloud.dims];
            let spread = cloud.view().map(|cloud| cloud.moments(&mut mean).spread);
            (mean, spread.unwrap_or_default())
        });
        let squares = a_mean.iter().zip(b_mean).map(|(a, b)| (a - b).powi(2));
        let (gap, radii) = (squares.sum::<f32>().sqrt(), [a.radius, b.radius]);
        let (sum, difference) = (radii[0] + radii[1], (radii[0] - radii[1]).abs());
        let noise = [a, b].map(|spread| spread.effective_count.sqrt().recip());
        let (both, imbalance) = (noise[0] + noise[1], (noise[0] - noise[1]).abs());
        let lower = gap.hypot(difference);
        let terms = [
            1.0,
            gap,
            difference,
            lower,
            sum,
            sum * both,
            sum * imbalance,
            sum * both.ln(),
        ];
        Self {
            radii,
            terms: terms.map(f64::from).into(),
        }
    }

    fn cell(&self, set: Set) -> [u32; 2] {
        let is_sphere = matches!(set, Set::NoisySphere3 | Set::NoisySphere6);
        let quarters = |radius: f32| (4.0 * radius).round() as u32 * u32::from(is_sphere);
        let [a, b] = self.radii.map(quarters);
        [a.min(b), a.max(b)]
    }
}

/// The coefficients with the least squared relative error, from the normal equations.
fn least_squares(known: &[(Features, f32)]) -> Vector {
    let (mut gram, mut target) = (SMatrix::<f64, TERMS, TERMS>::zeros(), Vector::zeros());
    for (features, truth) in known {
        let terms = features.terms / f64::from(*truth);
        gram += terms * terms.transpose();
        target += terms;
    }
    // A ridge, since some terms are proportional where every cloud has the same size.
    gram.set_diagonal(&gram.diagonal().map(|x| x * (1.0 + 1e-9) + 1e-12));
    gram.lu().solve(&target).unwrap_or_else(Vector::zeros)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn a_line_is_found_again_from_its_values() {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        let factors = Vector::from(rng.random::<[f64; TERMS]>());
        let case = |_| {
            let (radii, terms) = ([0.0; 2], Vector::from(rng.random::<[f64; TERMS]>()));
            (Features { radii, terms }, factors.dot(&terms) as f32)
        };
        let found = least_squares(&(0..100).map(case).collect::<Vec<_>>());
        assert!((found - factors).amax() < 1e-5, "{found:?}");
    }
}
