//! `f32` vector layers on several vectors at once, with the bits of one at a time.
//!
//! A lone vector's multiply-adds each wait for the one before. Those of a batch overlap.

#![allow(
    clippy::needless_range_loop,
    reason = "counted loops unroll into registers"
)]

use super::Stack;
use super::layout::VECTOR_GROUP;
use super::vector::order_pairs;
use crate::kernel::Lanes;

/// Vectors in a batch. Their sums fill AVX2's registers.
pub const BATCH: usize = 6;

/// `values` and `spare` each have [`BATCH`] rows of at least the stack's room. Gives the one whose
/// rows start with the outputs.
#[inline(always)]
pub fn forward<'v, L: Lanes>(
    lanes: L,
    stack: &Stack,
    mut values: &'v mut [f32],
    mut spare: &'v mut [f32],
) -> &'v [f32] {
    let room = values.len() / BATCH;
    for layer in stack.layers() {
        let slope = lanes.splat(layer.form.activation.negative_slope());
        let groups = layer.floats().chunks_exact(layer.form.block_words());
        for (index, group) in groups.enumerate() {
            let sums = sum_group(lanes, group, values);
            for row in 0..BATCH {
                let output = &mut spare[row * room + index * VECTOR_GROUP..];
                for part in 0..VECTOR_GROUP / L::WIDTH {
                    let sum = sums[row][part];
                    lanes.store(lanes.max(sum, sum * slope), &mut output[part * L::WIDTH..]);
                }
            }
        }
        spare
            .chunks_exact_mut(room)
            .for_each(|row| order_pairs(&layer, row));
        (values, spare) = (spare, values);
    }
    values
}

/// Only the first `VECTOR_GROUP / WIDTH` sums of a row are used, and the rest compile away.
#[inline(always)]
fn sum_group<L: Lanes>(
    lanes: L,
    group: &[f32],
    values: &[f32],
) -> [[L::Floats; VECTOR_GROUP]; BATCH] {
    let (biases, weights) = group.split_at(VECTOR_GROUP);
    let weights = weights.as_chunks::<VECTOR_GROUP>().0;
    let mut sums = [[lanes.splat(0.0); VECTOR_GROUP]; BATCH];
    // Slices of one known length need no checks in the loop.
    let mut inputs = [values; BATCH];
    for row in 0..BATCH {
        inputs[row] = &values[row * (values.len() / BATCH)..][..weights.len()];
        for part in 0..VECTOR_GROUP / L::WIDTH {
            sums[row][part] = lanes.load(&biases[part * L::WIDTH..]);
        }
    }
    for at in 0..weights.len() {
        for part in 0..VECTOR_GROUP / L::WIDTH {
            let weights = lanes.load(&weights[at][part * L::WIDTH..]);
            for row in 0..BATCH {
                let input = lanes.splat(inputs[row][at]);
                sums[row][part] = lanes.mul_add(weights, input, sums[row][part]);
            }
        }
    }
    sums
}
