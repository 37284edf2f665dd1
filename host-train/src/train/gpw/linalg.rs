//! The linear algebra that fitting needs beyond nalgebra's.
//!
//! Points are columns, and a layer's weights have a row for each output. nalgebra stores columns
//! one after another, so both have the same layout as in a cloud and in a [`Layer`].

use crate::network::Layer;
use crate::train::ops::matmul::{self, View, dot};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub type Matrix = nalgebra::DMatrix<f32>;

/// A product is fast only if its result has enough rows to fill a SIMD vector.
pub const LANES: usize = 16;

/// A matrix from its columns, one after another.
pub fn from_flat(values: Vec<f32>, rows: usize) -> Matrix {
    Matrix::from_vec(rows, values.len() / rows, values)
}

pub fn normal(rows: usize, columns: usize, rng: &mut impl Rng) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

pub fn weights_of(layer: &Layer) -> Matrix {
    from_flat(layer.weights.clone(), layer.outputs())
}

/// A layer with no biases.
pub fn linear_layer(weights: Matrix) -> Layer {
    Layer {
        biases: vec![0.0; weights.nrows()],
        weights: weights.data.into(),
    }
}

/// `a * b`, by the training kernel, which is tuned for these shapes.
pub fn product(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(a, View::new(b.as_slice(), b.nrows()))
}

/// `a * b'`.
pub fn product_transposed(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(a, View::transposed(b.as_slice(), b.nrows()))
}

/// The kernel is row-major, so it sees both factors transposed and takes them in reverse order.
fn multiply(a: &Matrix, b: View) -> Matrix {
    match a.nrows() {
        rows @ LANES.. => from_flat(matmul::product(b, a.as_slice(), rows), rows),
        rows => multiply(&a.clone().resize_vertically(LANES, 0.0), b).resize_vertically(rows, 0.0),
    }
}

/// Scaled to a Frobenius norm of 1. A negligible matrix becomes 0.
pub fn normalised(matrix: Matrix) -> Matrix {
    let norm = dot(matrix.as_slice(), matrix.as_slice()).sqrt();
    matrix * if norm > 1e-15 { norm.recip() } else { 0.0 }
}

/// Orthonormal rows, of which the first few always span what the matrix's first few do.
pub fn orthonormal_rows(matrix: &Matrix) -> Matrix {
    matrix.transpose().qr().q().transpose()
}

/// The polar factor `(M M')^(-1/2) M`: the nearest matrix whose shorter side is orthonormal.
/// Directions that hold less than `damping` of the squared norm stay short.
pub fn polar(matrix: &Matrix, damping: f32) -> Matrix {
    if matrix.ncols() < matrix.nrows() {
        return polar(&matrix.transpose(), damping).transpose();
    }
    let gram = product_transposed(matrix, matrix);
    let ridge = Matrix::identity(gram.nrows(), gram.nrows()) * (damping * gram.trace() + 1e-20);
    product(&inverse_root(gram + ridge), matrix)
}

/// By the coupled Newton-Schulz iteration (Higham, Functions of Matrices, 6.35).
fn inverse_root(matrix: Matrix) -> Matrix {
    // No eigenvalue is above the largest column sum.
    let top = matrix.abs().row_sum().max();
    let identity = Matrix::identity(matrix.nrows(), matrix.nrows());
    let (mut root, mut inverse) = (matrix * top.recip(), identity.clone());
    for _ in 0..30 {
        let residual = &identity - product(&root, &inverse);
        let step = &residual * 0.5 + &identity;
        inverse = product(&inverse, &step);
        // Convergence is quadratic, so this step has squared the residual.
        if dot(residual.as_slice(), residual.as_slice()) < 1e-6 {
            break;
        }
        root = product(&step, &root);
    }
    inverse * top.sqrt().recip()
}

/// The part of `gradient` that keeps the orthonormal `weights` orthonormal, to first order.
pub fn tangent_projection(gradient: Matrix, weights: &Matrix) -> Matrix {
    if gradient.ncols() < gradient.nrows() {
        return tangent_projection(gradient.transpose(), &weights.transpose()).transpose();
    }
    let overlap = product_transposed(&gradient, weights);
    gradient - product(&(overlap.transpose() + overlap), weights) * 0.5
}
