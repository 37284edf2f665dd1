//! Vector layers. Quantised, the input is scaled afresh for each call to fill [`INPUT_LIMIT`],
//! and the result has the same bits on every processor.

use super::layout::{VECTOR_GROUP, VECTOR_STEP};
use super::{Activation, Dense, Layout, Stack, as_floats_mut};
use crate::kernel::{Isa, Job, Lanes, math, rolled};

/// The largest input of a quantised vector layer. Its weights must not overflow an `i32` at that.
pub const INPUT_LIMIT: i16 = 16_383;

/// Runs vector layers in place: `values` starts with the inputs, and ends with the outputs.
/// `values` and `scratch` each need the stack's [`room`](Stack::room).
pub fn forward(isa: Isa, stack: &Stack, values: &mut [f32], scratch: &mut [i32]) {
    isa.run(Forward {
        stack,
        values,
        scratch,
    });
}

struct Forward<'a> {
    stack: &'a Stack<'a>,
    values: &'a mut [f32],
    scratch: &'a mut [i32],
}

impl Job for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for layer in self.stack.layers() {
            let slope = lanes.splat(layer.form.activation.negative_slope());
            match layer.form.layout {
                Layout::VectorFloats => floats(lanes, &layer, slope, self.values, self.scratch),
                Layout::VectorInts => ints(lanes, &layer, self.values, self.scratch),
                Layout::PointFloats | Layout::PointInts => {}
            }
            order_pairs(&layer, self.values);
        }
    }
}

/// The max/min activation, if the layer has it.
#[inline(always)]
pub(super) fn order_pairs(layer: &Dense, values: &mut [f32]) {
    if layer.form.activation == Activation::MaxMin {
        let pairs = values.as_chunks_mut().0.iter_mut();
        for [a, b] in rolled(pairs.take(usize::from(layer.form.outputs / 2))) {
            (*a, *b) = (math::max(*a, *b), math::min(*a, *b));
        }
    }
}

#[inline(always)]
fn floats<L: Lanes>(
    lanes: L,
    layer: &Dense,
    slope: L::Floats,
    values: &mut [f32],
    scratch: &mut [i32],
) {
    let inputs = as_floats_mut(scratch);
    for (to, from) in inputs
        .iter_mut()
        .zip(&*values)
        .take(layer.form.inputs.into())
    {
        *to = *from;
    }
    let mut wanted = usize::from(layer.form.outputs);
    let groups = layer.floats().chunks_exact(layer.form.block_words().max(1));
    for (group, output) in groups.zip(values.as_chunks_mut::<VECTOR_GROUP>().0) {
        let group = group.as_chunks().0;
        // One lane pays for each output, so it leaves out a half that is padding.
        const HALF: usize = VECTOR_GROUP / 2;
        match L::WIDTH == 1 && wanted <= HALF {
            true => float_group::<L, HALF>(lanes, group, inputs, slope, output),
            false => float_group::<L, VECTOR_GROUP>(lanes, group, inputs, slope, output),
        }
        wanted = wanted.saturating_sub(VECTOR_GROUP);
    }
}

/// The first `OUTPUTS` of a group.
#[inline(always)]
fn float_group<L: Lanes, const OUTPUTS: usize>(
    lanes: L,
    group: &[[f32; VECTOR_GROUP]],
    inputs: &[f32],
    slope: L::Floats,
    output: &mut [f32; VECTOR_GROUP],
) {
    let [biases, weights @ ..] = group else {
        return;
    };
    // Only the first `OUTPUTS / WIDTH` sums are used, and the rest compile away.
    let mut sums = [lanes.splat(0.0); OUTPUTS];
    for (sum, biases) in sums.iter_mut().zip(biases.chunks_exact(L::WIDTH)) {
        *sum = lanes.load(biases);
    }
    for (weights, &input) in rolled(weights.iter().zip(inputs)) {
        for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(L::WIDTH)) {
            *sum = lanes.mul_add(lanes.load(weights), lanes.splat(input), *sum);
        }
    }
    for (sum, to) in sums.into_iter().zip(output.chunks_exact_mut(L::WIDTH)) {
        lanes.store(lanes.max(sum, sum * slope), to);
    }
}

#[inline(always)]
fn ints<L: Lanes>(lanes: L, layer: &Dense, values: &mut [f32], scratch: &mut [i32]) {
    let step = quantise(values, layer.form.inputs.into(), scratch);
    let groups = layer.words.chunks_exact(layer.form.block_words().max(1));
    let mut wanted = usize::from(layer.form.outputs);
    for (group, output) in groups.zip(values.as_chunks_mut::<VECTOR_GROUP>().0) {
        let group = group.as_chunks().0;
        run_group(
            lanes,
            layer.form.activation,
            group,
            (scratch, step),
            output,
            wanted,
        );
        wanted = wanted.saturating_sub(VECTOR_GROUP);
    }
}

/// One group of outputs, from the inputs' pairs and their step. Outputs past the first `wanted` may
/// be left out.
#[cfg(not(dsp_fpu))]
#[inline(always)]
fn run_group<L: Lanes>(
    lanes: L,
    activation: Activation,
    group: &[[i32; VECTOR_GROUP]],
    (pairs, step): (&[i32], f32),
    output: &mut [f32; VECTOR_GROUP],
    wanted: usize,
) {
    let [biases, scales, weights @ ..] = group else {
        return;
    };
    let (step, slope) = (lanes.splat(step), lanes.splat(activation.negative_slope()));
    let sums = dot_group(lanes, weights, pairs, wanted);
    let biases = super::as_floats(biases).chunks_exact(L::WIDTH);
    let scales = super::as_floats(scales).chunks_exact(L::WIDTH);
    let outputs = output.chunks_exact_mut(L::WIDTH);
    for ((&sum, to), (biases, scales)) in sums.iter().zip(outputs).zip(biases.zip(scales)) {
        let value = lanes.to_floats(sum) * step * lanes.load(scales) + lanes.load(biases);
        lanes.store(lanes.max(value, value * slope), to);
    }
}

#[cfg(dsp_fpu)]
#[inline(always)]
fn run_group<L: Lanes>(
    _: L,
    activation: Activation,
    group: &[[i32; VECTOR_GROUP]],
    (pairs, step): (&[i32], f32),
    output: &mut [f32; VECTOR_GROUP],
    wanted: usize,
) {
    if let [biases, scales, weights @ ..] = group {
        let room = &mut core::mem::MaybeUninit::uninit();
        let sums = super::dsp::vector(weights, pairs, wanted, room);
        super::fpu::rescale([sums, scales, biases], step, output, wanted);
        super::fpu::activate(activation, output);
    }
}

/// Writes the first `inputs` values to `pairs` as multiples of the step that it returns.
#[inline(always)]
fn quantise(values: &mut [f32], inputs: usize, pairs: &mut [i32]) -> f32 {
    let values = values
        .get_mut(..inputs.next_multiple_of(VECTOR_STEP))
        .unwrap_or_default();
    values
        .iter_mut()
        .skip(inputs)
        .for_each(|padding| *padding = 0.0);
    // Sizes order as their bits without the sign do, and comparing integers is quicker without SIMD.
    let sizes = rolled(values.as_chunks::<VECTOR_STEP>().0);
    let largest = sizes.fold(1e-30_f32.to_bits() << 1, |largest, step| {
        step.iter()
            .fold(largest, |largest, value| largest.max(value.to_bits() << 1))
    });
    let largest = f32::from_bits(largest >> 1);
    let gain = f32::from(INPUT_LIMIT) / largest;
    #[cfg(dsp_fpu)]
    super::fpu::round(values, gain, pairs);
    #[cfg(not(dsp_fpu))]
    for ([first, second], pair) in values.as_chunks().0.iter().zip(pairs) {
        use crate::kernel::{Pairs, Scalar};
        *pair = Scalar.round(first * gain, second * gain);
    }
    largest * (1.0 / f32::from(INPUT_LIMIT))
}

/// The sums of a group's outputs. Those past the first `wanted` may be left out.
#[cfg(not(dsp_fpu))]
#[inline(always)]
fn dot_group<L: Lanes>(
    lanes: L,
    weights: &[[i32; VECTOR_GROUP]],
    pairs: &[i32],
    #[cfg_attr(not(dsp), allow(unused_variables))] wanted: usize,
) -> [L::Ints; VECTOR_GROUP] {
    #[cfg(dsp)]
    return super::dsp::vector(
        weights,
        pairs,
        wanted,
        &mut core::mem::MaybeUninit::uninit(),
    )
    .map(|sum| lanes.splat_ints(sum));
    #[cfg(not(dsp))]
    {
        let mut sums = [lanes.splat_ints(0); VECTOR_GROUP];
        for (weights, &pair) in weights.iter().zip(pairs) {
            for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(L::WIDTH)) {
                *sum = lanes.dot(*sum, lanes.load_ints(weights), pair);
            }
        }
        sums
    }
}
