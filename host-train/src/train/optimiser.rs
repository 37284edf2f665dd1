//! SOAP (Vyas et al., 2024): AdamW in the eigenbasis of each layer's slopes, with a one-cycle rate.
//!
//! These networks are small and must be precise, which suits it: it needs several times fewer
//! steps than AdamW for the same error. It runs on the host whatever the device, since all the
//! weights together are smaller than one batch.

use super::ops::matmul::{View, dot, multiply, product, transpose};
use crate::network::{DIVERGED, Layer};
use anyhow::{Result, ensure};
use rayon::prelude::*;

/// The share of the steps over which the rate climbs to its peak. It then falls linearly to 0.
const WARM_UP: f32 = 0.03;
/// The bases and the features' statistics need this many steps to settle, so a short run that
/// climbs any faster can leave the head saturated for good.
const LEAST_WARM_UP_STEPS: f32 = 100.0;
/// SOAP cuts a slope to this many times the usual length, so that one wild batch does not fill
/// the running squares and stall what follows.
const CLIP: f32 = 3.0;
/// How much of the running mean slope, and of its running squares, a step keeps.
const BETAS: [f32; 2] = [0.95, 0.99];
/// Steps between updates of the eigenbases.
const REBASE_EVERY: i32 = 20;
/// A side of a layer that is wider than this keeps its own axes, since its basis would be costly.
const MAX_BASIS: usize = 300;

pub struct Optimiser {
    peak_rate: f32,
    weight_decay: f32,
    steps: usize,
    max_basis: usize,
    betas: [f32; 2],
    /// Each step's rate, in place of the one cycle.
    schedule: Option<fn(i32) -> f32>,
    /// The running mean of the slopes' length.
    usual_length: Option<f32>,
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
            usual_length: None,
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

    /// Moves each layer against its slope.
    pub fn step(&mut self, layers: Vec<&mut Layer>, slopes: Vec<Layer>) -> Result<()> {
        let values = slopes
            .iter()
            .flat_map(|slope| [&slope.weights, &slope.biases]);
        let length = values.map(|values| dot(values, values)).sum::<f32>().sqrt();
        ensure!(length.is_finite(), DIVERGED);
        let gain = if self.max_basis > 0 {
            self.clipping(length)
        } else {
            1.0
        };
        if self.layers.is_empty() {
            self.layers = slopes
                .iter()
                .map(|slope| State::new(slope, self.max_basis, self.betas))
                .collect();
        }
        self.taken += 1;
        let done = self.taken as f32 / (self.steps + 1) as f32;
        let warm_up = (LEAST_WARM_UP_STEPS / self.steps as f32).clamp(WARM_UP, 1.0);
        let rate = self.peak_rate * (done / warm_up).min((1.0 - done) / (1.0 - WARM_UP));
        let rate = rate * (self.steps as f32 / LEAST_WARM_UP_STEPS).min(1.0);
        let rate = self.schedule.map_or(rate, |rate| rate(self.taken - 1));
        let (kept, taken) = (1.0 - rate * self.weight_decay, self.taken);

        let work = layers.into_par_iter().zip(slopes).zip(&mut self.layers);
        work.for_each(|((layer, slope), state)| {
            // The biases are the weights of one more input, so the basis also centres the inputs.
            let mut slope = [slope.weights, slope.biases].concat();
            slope.iter_mut().for_each(|value| *value *= gain);
            let direction = state.direction(&slope, taken);
            let (weights, biases) = direction.split_at(layer.weights.len());
            layer
                .weights
                .iter_mut()
                .zip(weights)
                .for_each(|(weight, step)| *weight = kept * *weight - rate * step);
            layer
                .biases
                .iter_mut()
                .zip(biases)
                .for_each(|(bias, step)| *bias -= rate * step);
        });
        Ok(())
    }

    /// What to multiply a slope of this length by.
    fn clipping(&mut self, length: f32) -> f32 {
        let usual = self
            .usual_length
            .filter(|&usual| usual > 0.0)
            .unwrap_or(length);
        let clipped = length.min(CLIP * usual);
        self.usual_length = Some(0.9 * usual + 0.1 * clipped);
        if clipped < length {
            clipped / length
        } else {
            1.0
        }
    }
}

/// One layer's statistics. Its matrices have a row for each input and one for the biases.
struct State {
    betas: [f32; 2],
    columns: usize,
    inputs: Option<Basis>,
    outputs: Option<Basis>,
    /// Adam's running means of the slope and of its square, in the eigenbases.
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

    fn direction(&mut self, slope: &[f32], taken: i32) -> Vec<f32> {
        let betas = self.betas;
        if let Some(basis) = &mut self.inputs {
            basis.observe(&transpose(slope, self.columns), betas[1]);
        }
        if let Some(basis) = &mut self.outputs {
            basis.observe(slope, betas[1]);
        }
        if taken <= REBASE_EVERY || taken % REBASE_EVERY == 0 {
            self.rebase();
        }

        let mut turned = self.to_eigenbases(slope.to_vec());
        let unbias = (1.0 - betas[1].powi(taken)).sqrt() / (1.0 - betas[0].powi(taken));
        for ((slope, mean), square) in turned
            .iter_mut()
            .zip(&mut self.mean)
            .zip(&mut self.mean_square)
        {
            // The constants keep a dead unit's statistics from decaying into slow subnormals.
            *mean = betas[0] * *mean + (1.0 - betas[0]) * *slope + 1e-25;
            *square = betas[1] * *square + (1.0 - betas[1]) * *slope * *slope + 1e-20;
            *slope = unbias * *mean / square.sqrt();
        }
        self.to_axes(turned)
    }

    fn rebase(&mut self) {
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
        self.turn(matrix, |basis| &basis.as_rows, |basis| &basis.as_columns)
    }

    fn to_axes(&self, matrix: Vec<f32>) -> Vec<f32> {
        self.turn(matrix, |basis| &basis.as_columns, |basis| &basis.as_rows)
    }

    fn turn(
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

/// The running covariance of one side of a layer's slopes, and its approximate eigenvectors.
struct Basis {
    len: usize,
    covariance: Vec<f32>,
    as_rows: Vec<f32>,
    as_columns: Vec<f32>,
}

impl Basis {
    fn new(len: usize) -> Self {
        let identity: Vec<f32> = (0..len * len)
            .map(|at| f32::from(at % (len + 1) == 0))
            .collect();
        Self {
            len,
            covariance: vec![0.0; len * len],
            as_rows: identity.clone(),
            as_columns: identity,
        }
    }

    /// Adds rows of `len` slopes.
    fn observe(&mut self, rows: &[f32], kept: f32) {
        self.covariance
            .iter_mut()
            .for_each(|x| *x = *x * kept + 1e-25);
        multiply(
            View::transposed(rows, self.len),
            rows,
            &mut self.covariance,
            self.len,
        );
    }

    /// One step of orthogonal iteration. Gives the old place of each vector, largest first.
    fn refine(&mut self) -> Vec<usize> {
        let len = self.len;
        let trace = self.covariance.iter().step_by(len + 1).sum::<f32>();
        let images = product(View::new(&self.as_rows, len), &self.covariance, len);
        let (images, olds): (Vec<_>, Vec<_>) =
            images.chunks(len).zip(self.as_rows.chunks(len)).unzip();
        let values: Vec<f32> = images
            .iter()
            .zip(&olds)
            .map(|(image, old)| dot(image, old))
            .collect();
        let mut order: Vec<usize> = (0..len).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));

        let mut rows: Vec<f32> = Vec::with_capacity(len * len);
        self.as_columns.fill(0.0);
        for (index, &at) in order.iter().enumerate() {
            // A little of the old vector keeps the basis whole where the covariance is singular.
            let mut vector: Vec<f32> = images[at]
                .iter()
                .zip(olds[at])
                .map(|(image, old)| image / trace + 1e-6 * old)
                .collect();
            // Gram-Schmidt needs a second pass to be orthogonal in f32.
            for _ in 0..if index > 0 { 2 } else { 0 } {
                let mut overlaps = product(View::new(&vector, len), &self.as_columns, len);
                overlaps.iter_mut().for_each(|overlap| *overlap = -*overlap);
                multiply(
                    View::new(&overlaps[..index], index),
                    &rows,
                    &mut vector,
                    len,
                );
            }
            let gain = (dot(&vector, &vector) + 1e-36).sqrt().recip();
            rows.extend(vector.iter().map(|x| x * gain));
            self.as_columns[index..]
                .iter_mut()
                .step_by(len)
                .zip(&rows[index * len..])
                .for_each(|(to, from)| *to = *from);
        }
        self.as_rows = rows;
        order
    }
}
