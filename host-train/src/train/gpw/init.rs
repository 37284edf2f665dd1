//! Initialisations for the ascent: subspaces for a linear map, and networks built from one.
//!
//! A max/min pair `(u, v)` keeps its sum `(u + v) / sqrt 2`, and takes the absolute value of its
//! difference `(u - v) / sqrt 2`. So in those coordinates a layer folds half of its axes at their
//! offsets, and an axis whose offset clears the data passes unchanged.

use super::linalg::{
    Matrix, linear_layer, normal, normalised, orthonormal_rows, polar, product, product_transposed,
};
use super::problem::Problem;
use crate::error::Result;
use crate::network::Layer;
use rand::Rng;
use std::f32::consts::FRAC_1_SQRT_2;

/// Power iterations that find a subspace well enough to start from.
pub const CONVERGED: usize = 6;

/// How a network is initialised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Init {
    /// As the linear map itself, plus folded features that the last layer can learn to use.
    Augmented,
    /// With every leading direction folded at its mean, which suits shells and other even shapes.
    Folded,
}

/// `count` orthonormal rows: those of `fixed`, and then the leading directions of the
/// displacements, by orthogonal iteration from random ones.
pub fn leading_directions(
    displacements: &Matrix,
    fixed: Option<&Matrix>,
    count: usize,
    iterations: usize,
    rng: &mut impl Rng,
) -> Matrix {
    let orthonormalise = |mut basis: Matrix| {
        if let Some(fixed) = fixed {
            basis.rows_mut(0, fixed.nrows()).copy_from(fixed);
        }
        orthonormal_rows(&basis)
    };
    let random = orthonormalise(normal(count, displacements.nrows(), rng));
    // A little of the old basis keeps its rank full where the displacements span too few directions.
    (0..iterations).fold(random, |basis, _| {
        let image = product_transposed(&product(&basis, displacements), displacements);
        orthonormalise(normalised(image) + basis * 1e-5)
    })
}

/// Three orthonormal layers, from the `linear` map's weights and the full plans' `displacements`.
pub fn network(
    problem: &Problem,
    displacements: &Matrix,
    linear: &Matrix,
    init: Init,
    rng: &mut impl Rng,
) -> Result<Vec<Layer>> {
    let (dims, latent) = (linear.ncols(), linear.nrows());
    let width = (2 * latent + 16).next_multiple_of(16);
    let folds = dims.min(width / 2);
    let basis = leading_directions(displacements, Some(linear), dims.min(width), 2, rng)
        .resize_vertically(width, 0.0);

    // The number of axes that each layer leaves unfolded, and a rotation of the rest between them.
    let mut mix = Matrix::identity(width, width);
    let passing = match init {
        Init::Augmented => {
            let size = folds - latent;
            let rotation = orthonormal_rows(&normal(size, size, rng));
            mix.view_mut((latent, latent), (size, size))
                .copy_from(&rotation);
            [latent, latent]
        }
        Init::Folded => [0, folds],
    };
    let (features, first_offsets) = fold(product(&basis, &problem.points), passing[0]);
    let (features, second_offsets) = fold(product(&mix, &features), passing[1]);
    let last = match init {
        Init::Augmented => Matrix::identity(latent, width),
        Init::Folded => {
            let batch = &problem.training[0].batch;
            let displacements = batch.displacements(&batch.plans(&features)?, &features);
            leading_directions(&displacements, None, latent, CONVERGED, rng)
        }
    };

    let to_pairs = to_pairs(width);
    let mut hidden = |weights: Matrix, offsets: Matrix| {
        // Axes that the data does not fill would have no gradient, and so would never be used.
        let noise = normalised(normal(width, weights.ncols(), rng));
        let weights = product(&to_pairs, &weights) + noise * 0.03;
        Layer {
            weights: polar(&weights, 0.0).data.into(),
            biases: product(&to_pairs, &offsets).data.into(),
        }
    };
    Ok(vec![
        hidden(basis, first_offsets),
        hidden(product_transposed(&mix, &to_pairs), second_offsets),
        linear_layer(product_transposed(&last, &to_pairs)),
    ])
}

/// Folds the first half of the axes at their means, except for the first `passing`, which are only
/// shifted. Returns the folded points, and the offsets that were added.
fn fold(mut points: Matrix, passing: usize) -> (Matrix, Matrix) {
    let mut offsets = Matrix::zeros(points.nrows(), 1);
    for axis in 0..points.nrows() / 2 {
        let mut values = points.row_mut(axis);
        offsets[axis] = if axis < passing {
            -values.min()
        } else {
            -values.mean()
        };
        values.apply(|value| *value = (*value + offsets[axis]).abs());
    }
    (points, offsets)
}

/// The rotation that takes the pairs' differences, and then their sums, to the pairs.
fn to_pairs(width: usize) -> Matrix {
    Matrix::from_fn(width, width, |output, input| {
        let is_negative = input < width / 2 && output % 2 == 1;
        let sign = if is_negative { -1.0 } else { 1.0 };
        sign * FRAC_1_SQRT_2 * f32::from(input % (width / 2) == output / 2)
    })
}
