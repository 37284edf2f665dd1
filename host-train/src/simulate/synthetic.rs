//! Synthetic pairs of clouds in many dimensions, on which GPW is measured.

use crate::cloud::Narrowed;
use nalgebra::{DMatrix, DVector};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::Serialize;
use std::f32::consts::PI;

/// The rank of each Gaussian's covariance.
const RANK: usize = 5;
/// The axes along which the hypercube is pulled apart.
const FRAGMENTED: usize = 2;
/// The dimensions that the spheres fill, and the harmonics of the curve.
const SPHERE_DIMS: usize = 6;
const HARMONICS: usize = 5;
/// The noise on each axis of curved data.
const THICKNESS: f32 = 0.02;

/// A distribution of pairs of clouds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Synthetic {
    /// The paper's: two centred Gaussians, each with a random covariance of rank 5.
    Gaussians,
    /// The same, with standard normal noise on every axis.
    NoisyGaussians,
    /// Paty and Cuturi's fragmented hypercube, whose W2 squared is 8.
    Hypercube,
    /// Concentric spheres of radii 1 and 2, in a random subspace of 6 dimensions.
    Spheres,
    /// The two halves of the closed curve `(cos t, sin t, ..., cos 5t, sin 5t)`, likewise.
    Curve,
}

impl Synthetic {
    /// Draws a pair with at least 10 `dims`. The same seed gives the same one.
    pub fn pair(self, points: usize, dims: usize, seed: u64) -> [Narrowed; 2] {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (shared, noise) = match self {
            Self::Spheres => (orthonormal(SPHERE_DIMS, dims, rng), THICKNESS),
            Self::Curve => (orthonormal(2 * HARMONICS, dims, rng), THICKNESS),
            Self::NoisyGaussians => (DMatrix::zeros(0, 0), 1.0),
            _ => (DMatrix::zeros(0, 0), 0.0),
        };
        [0.0, 1.0].map(|side: f32| {
            let own = normal_matrix(dims, RANK, rng);
            let mut coordinates = Vec::new();
            for _ in 0..points {
                let point = match self {
                    Self::Gaussians | Self::NoisyGaussians => &own * normal(RANK, rng),
                    Self::Hypercube => hypercube(dims, 2.0 * side, rng),
                    Self::Spheres => {
                        &shared * (normal(SPHERE_DIMS, rng).normalize() * (1.0 + side))
                    }
                    Self::Curve => &shared * curve(PI * (side + rng.random::<f32>())),
                };
                coordinates.extend(&(point + normal(dims, rng) * noise));
            }
            Narrowed {
                dims,
                coordinates,
                weights: None,
                rounding: 0.0,
            }
        })
    }
}

fn hypercube(dims: usize, push: f32, rng: &mut impl Rng) -> DVector<f32> {
    let mut point = DVector::<f32>::from_fn(dims, |_, _| rng.random_range(-1.0..1.0));
    (point.rows_mut(0, FRAGMENTED)).apply(|x| *x += push * x.signum());
    point
}

fn curve(angle: f32) -> DVector<f32> {
    let angles = (1..=HARMONICS).map(|harmonic| harmonic as f32 * angle);
    DVector::from_iterator(2 * HARMONICS, angles.flat_map(|t| [t.cos(), t.sin()]))
}

fn normal(len: usize, rng: &mut impl Rng) -> DVector<f32> {
    DVector::from_fn(len, |_, _| rng.sample(StandardNormal))
}

fn normal_matrix(rows: usize, columns: usize, rng: &mut impl Rng) -> DMatrix<f32> {
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

fn orthonormal(count: usize, dims: usize, rng: &mut impl Rng) -> DMatrix<f32> {
    normal_matrix(dims, count, rng).qr().q()
}
