//! SOAP (Vyas et al., 2024): AdamW in the eigenbasis of each layer's gradients, with a one-cycle
//! rate.
//!
//! These networks are small and must be precise, which suits it: it needs several times fewer
//! steps than AdamW for the same error. It runs on the host whatever the device, since all the
//! weights together are smaller than one batch.

use super::ops::matmul::{View, dot, multiply, product, transpose};
use crate::error::{Result, ensure};
use crate::network::{DIVERGED, Layer};
use rayon::prelude::*;
use std::iter::zip;

/// The fraction of the steps over which the learning rate rises to its peak. It then falls linearly
/// to 0.
const WARM_UP: f32 = 0.03;
/// The bases and the features' statistics need this many steps to converge. A faster warm-up can
/// leave the head permanently saturated.
const MIN_WARM_UP_STEPS: f32 = 100.0;
/// SOAP clips a gradient to this many times the running mean norm, so that one outlying batch does
/// not inflate the second moments and stall later steps.
const CLIP: f32 = 3.0;
/// The decay rates of Adam's first and second moments.
const BETAS: [f32; 2] = [0.95, 0.99];
/// Steps between updates of the eigenbases.
const BASIS_UPDATE_INTERVAL: i32 = 20;
/// A side of a layer that is wider than this is not preconditioned, since its basis would be
/// costly.
const MAX_BASIS: usize = 300;

/// A training step's loss and gradients, from before it updated the weights.
#[derive(Clone, Debug)]
pub struct Step {
    /// The objective. The default GPW map maximises it, and the others minimise it.
    pub loss: f32,
    /// Its gradient for each layer.
    pub gradients: Vec<Layer>,
}

pub struct Optimiser {
    peak_rate: f32,
    weight_decay: f32,
    steps: usize,
    max_basis: usize,
    betas: [f32; 2],
    /// Each step's rate, in place of the one cycle.
    schedule: Option<fn(i32) -> f32>,
    /// The running mean of the gradient norm.
    mean_norm: Option<f32>,
    taken: i32,
    layers: Vec<State>,
}

impl Optimiser {
    pub fn soap(peak_rate: f32, weight_decay: f32, steps: usize) -> Self {
        Self {
            peak_rate,
            weight_decay,
            steps,
            max_basis: MAX_BASIS,
            betas: BETAS,
            schedule: None,
            mean_norm: None,
            taken: 0,
            layers: Vec::new(),
        }
    }

    /// Plain Adam, which is SOAP with no bases.
    pub fn adam(peak_rate: f32, steps: usize) -> Self {
        Self {
            max_basis: 0,
            ..Self::soap(peak_rate, 0.0, steps)
        }
    }

    /// Adam with its authors' betas, and a rate for each step from 0 on.
    pub fn scheduled_adam(schedule: fn(i32) -> f32) -> Self {
        Self {
            betas: [0.9, 0.999],
            schedule: Some(schedule),
            ..Self::adam(0.0, 0)
        }
    }

    /// Takes one descent step.
    pub fn step(&mut self, layers: Vec<&mut Layer>, gradients: Vec<Layer>) -> Result<()> {
        let squares = |layer: &Layer| [&layer.weights, &layer.biases].map(|x| dot(x, x));
        let norm = gradients.iter().flat_map(squares).sum::<f32>().sqrt();
        ensure!(norm.is_finite(), "{DIVERGED}");
        let gain = match self.max_basis {
            0 => 1.0,
            _ => self.clipping(norm),
        };
        if self.layers.is_empty() {
            let state = |gradient| State::new(gradient, self.max_basis, self.betas);
            self.layers = gradients.iter().map(state).collect();
        }
        self.taken += 1;
        let done = self.taken as f32 / (self.steps + 1) as f32;
        let warm_up = (MIN_WARM_UP_STEPS / self.steps as f32).clamp(WARM_UP, 1.0);
        let rate = self.peak_rate * (done / warm_up).min((1.0 - done) / (1.0 - WARM_UP));
        let rate = rate * (self.steps as f32 / MIN_WARM_UP_STEPS).min(1.0);
        let rate = self.schedule.map_or(rate, |rate| rate(self.taken - 1));
        let (kept, taken) = (1.0 - rate * self.weight_decay, self.taken);

        let work = layers.into_par_iter().zip(gradients).zip(&mut self.layers);
        work.for_each(|((layer, gradient), state)| {
            // The biases are the weights of one more input, so the basis also centres the inputs.
            let mut gradient = [gradient.weights, gradient.biases].concat();
            gradient.iter_mut().for_each(|value| *value *= gain);
            let direction = state.direction(&gradient, taken);
            let (weights, biases) = direction.split_at(layer.weights.len());
            for (weight, step) in layer.weights.iter_mut().zip(weights) {
                *weight = kept * *weight - rate * step;
            }
            for (bias, step) in layer.biases.iter_mut().zip(biases) {
                *bias -= rate * step;
            }
        });
        Ok(())
    }

    /// The factor that clips a gradient of this norm.
    fn clipping(&mut self, norm: f32) -> f32 {
        let mean = self.mean_norm.filter(|&mean| mean > 0.0).unwrap_or(norm);
        let clipped = norm.min(CLIP * mean);
        self.mean_norm = Some(0.9 * mean + 0.1 * clipped);
        if clipped < norm { clipped / norm } else { 1.0 }
    }
}

/// One layer's statistics. Its matrices have a row for each input and one for the biases.
struct State {
    betas: [f32; 2],
    columns: usize,
    inputs: Option<Basis>,
    outputs: Option<Basis>,
    /// Adam's running means of the gradient and of its square, in the eigenbases.
    mean: Vec<f32>,
    mean_square: Vec<f32>,
}

impl State {
    fn new(layer: &Layer, max_basis: usize, betas: [f32; 2]) -> Self {
        let (rows, columns) = (layer.inputs() + 1, layer.outputs());
        Self {
            betas,
            columns,
            inputs: (rows <= max_basis).then(|| Basis::new(rows)),
            outputs: (columns <= max_basis).then(|| Basis::new(columns)),
            mean: vec![0.0; rows * columns],
            mean_square: vec![0.0; rows * columns],
        }
    }

    fn direction(&mut self, gradient: &[f32], taken: i32) -> Vec<f32> {
        let betas = self.betas;
        if let Some(basis) = &mut self.inputs {
            basis.observe(&transpose(gradient, self.columns), betas[1]);
        }
        if let Some(basis) = &mut self.outputs {
            basis.observe(gradient, betas[1]);
        }
        if taken <= BASIS_UPDATE_INTERVAL || taken % BASIS_UPDATE_INTERVAL == 0 {
            self.update_bases();
        }

        let mut rotated = self.to_eigenbases(gradient.to_vec());
        let bias_correction = (1.0 - betas[1].powi(taken)).sqrt() / (1.0 - betas[0].powi(taken));
        let moments = zip(&mut self.mean, &mut self.mean_square);
        for (gradient, (mean, square)) in zip(&mut rotated, moments) {
            // The constants keep a dead unit's statistics from decaying into slow subnormals.
            *mean = betas[0] * *mean + (1.0 - betas[0]) * *gradient + 1e-25;
            *square = betas[1] * *square + (1.0 - betas[1]) * *gradient * *gradient + 1e-20;
            *gradient = bias_correction * *mean / square.sqrt();
        }
        self.to_axes(rotated)
    }

    fn update_bases(&mut self) {
        let mean = self.to_axes(self.mean.clone());
        let rows = mean.len() / self.columns;
        let [row_order, column_order] =
            [(&mut self.inputs, rows), (&mut self.outputs, self.columns)]
                .map(|(basis, len)| basis.as_mut().map_or((0..len).collect(), Basis::refine));
        let moved = |row: &usize| {
            let row = &self.mean_square[row * self.columns..][..self.columns];
            column_order.iter().map(|&column| row[column])
        };
        self.mean_square = row_order.iter().flat_map(moved).collect();
        self.mean = self.to_eigenbases(mean);
    }

    fn to_eigenbases(&self, matrix: Vec<f32>) -> Vec<f32> {
        self.rotate(matrix, |basis| &basis.as_rows, |basis| &basis.as_columns)
    }

    fn to_axes(&self, matrix: Vec<f32>) -> Vec<f32> {
        self.rotate(matrix, |basis| &basis.as_columns, |basis| &basis.as_rows)
    }

    fn rotate(
        &self,
        mut matrix: Vec<f32>,
        left: fn(&Basis) -> &[f32],
        right: fn(&Basis) -> &[f32],
    ) -> Vec<f32> {
        if let Some(basis) = &self.inputs {
            matrix = product(View::new(left(basis), basis.len), &matrix, self.columns);
        }
        if let Some(basis) = &self.outputs {
            matrix = product(View::new(&matrix, self.columns), right(basis), self.columns);
        }
        matrix
    }
}

/// The running covariance of one side of a layer's gradients, and its approximate eigenvectors.
struct Basis {
    len: usize,
    covariance: Vec<f32>,
    as_rows: Vec<f32>,
    as_columns: Vec<f32>,
}

impl Basis {
    fn new(len: usize) -> Self {
        let identity: Vec<f32> = nalgebra::DMatrix::identity(len, len).data.into();
        Self {
            len,
            covariance: vec![0.0; len * len],
            as_rows: identity.clone(),
            as_columns: identity,
        }
    }

    /// Adds rows of `len` gradients.
    fn observe(&mut self, rows: &[f32], kept: f32) {
        self.covariance
            .iter_mut()
            .for_each(|x| *x = *x * kept + 1e-25);
        let columns = View::transposed(rows, self.len);
        multiply(columns, rows, &mut self.covariance, self.len);
    }

    /// One step of orthogonal iteration. Returns the old index of each vector, by falling
    /// eigenvalue.
    fn refine(&mut self) -> Vec<usize> {
        let len = self.len;
        let trace = self.covariance.iter().step_by(len + 1).sum::<f32>();
        let images = product(View::new(&self.as_rows, len), &self.covariance, len);
        let (images, olds): (Vec<_>, Vec<_>) =
            images.chunks(len).zip(self.as_rows.chunks(len)).unzip();
        let values: Vec<f32> = zip(&images, &olds).map(|(a, b)| dot(a, b)).collect();
        let mut order: Vec<usize> = (0..len).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));

        let mut rows: Vec<f32> = Vec::with_capacity(len * len);
        self.as_columns.fill(0.0);
        for (index, &at) in order.iter().enumerate() {
            // A little of the old vector keeps the basis of full rank where the covariance is
            // singular.
            let mut vector: Vec<f32> = zip(images[at], olds[at])
                .map(|(image, old)| image / trace + 1e-6 * old)
                .collect();
            // Gram-Schmidt needs a second pass to be orthogonal in f32.
            for _ in 0..if index > 0 { 2 } else { 0 } {
                let mut overlaps = product(View::new(&vector, len), &self.as_columns, len);
                overlaps.iter_mut().for_each(|overlap| *overlap = -*overlap);
                let overlaps = View::new(&overlaps[..index], index);
                multiply(overlaps, &rows, &mut vector, len);
            }
            let gain = (dot(&vector, &vector) + 1e-36).sqrt().recip();
            rows.extend(vector.iter().map(|x| x * gain));
            let column = self.as_columns[index..].iter_mut().step_by(len);
            zip(column, &rows[index * len..]).for_each(|(to, from)| *to = *from);
        }
        self.as_rows = rows;
        order
    }
}
