//! Dense layers against plain loops, to the bit. It needs no allocator, so that the emulated cores
//! run it too, on their assembly.

use super::guarded::{Guarded, OFFSETS, SPARE};
use crate::kernel::dense::{Activation, Form, Layout, Stack, tile, vector};
use crate::kernel::{Isa, Job, Lanes, SHIFT};

/// Past two laps of the longest unrolled loop, and past two of the largest groups of outputs.
const MOST_INPUTS: u16 = 66;
const MOST_OUTPUTS: u16 = 34;

const LAYOUTS: [Layout; 4] = [
    Layout::PointFloats,
    Layout::PointInts,
    Layout::VectorFloats,
    Layout::VectorInts,
];

/// The memory that [`sweep`] needs.
pub const WORDS: usize = 3 * (3400 + SPARE);

/// The cases that it checks.
pub const CASES: u32 = (LAYOUTS.len() * OFFSETS) as u32 * (MOST_INPUTS + MOST_OUTPUTS) as u32;

/// Counts the cases, or gives the first wrong one's layout, inputs, outputs and offset.
pub fn sweep(isa: Isa, memory: &mut [i32]) -> Result<u32, [u32; 4]> {
    let by_inputs = (1..=MOST_INPUTS).map(|inputs| (inputs, 1 + inputs % 19));
    let by_outputs = (1..=MOST_OUTPUTS).map(|outputs| (1 + outputs % 9, outputs));
    let mut cases = 0;
    for (inputs, outputs) in by_inputs.chain(by_outputs) {
        for (layout, offset) in LAYOUTS
            .into_iter()
            .flat_map(|layout| (0..OFFSETS).map(move |offset| (layout, offset)))
        {
            let activation = match (layout, offset % 4) {
                (Layout::PointInts, _) | (_, 0) => Activation::Relu,
                (_, 1) => Activation::Identity,
                (Layout::PointFloats, _) | (_, 2) => Activation::LeakyRelu,
                _ => Activation::MaxMin,
            };
            let form = Form {
                inputs,
                outputs,
                layout,
                activation,
            };
            if !(Case { form, offset }).holds(isa, memory) {
                return Err([layout as u32, inputs.into(), outputs.into(), offset as u32]);
            }
            cases += 1;
        }
    }
    Ok(cases)
}

#[derive(Clone, Copy)]
struct Case {
    form: Form,
    offset: usize,
}

impl Case {
    /// A whole number for a place. Float sums of them are exact in any order. Half the quantised
    /// cases have all 16 bits, so that sums wrap and saturate.
    fn value(self, row: usize, column: usize) -> i32 {
        let place = ((self.offset * 131 + row) * 257 + column) as u32;
        let mixed = place.wrapping_mul(0x9e37_79b9);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) as i32;
        match (self.form.layout.is_quantised(), self.offset < OFFSETS / 2) {
            (false, _) => mixed >> 24,
            (true, false) => mixed >> 19,
            (true, true) if mixed & 0x700 == 0 => i16::MIN.into(),
            (true, true) => mixed >> 16,
        }
    }

    fn bias(self, output: usize) -> i32 {
        self.value(output, 100) * 64
    }

    fn scale(self, output: usize) -> f32 {
        1.0 / (3 + output) as f32
    }

    fn input(self, point: usize, axis: usize) -> i32 {
        self.value(50 + point, axis)
    }

    fn dot(self, output: usize, input: impl Fn(usize) -> i32) -> i32 {
        let terms = (0..self.form.inputs.into()).map(|i| self.value(output, i) * input(i));
        terms.fold(0, i32::wrapping_add)
    }

    fn activate(self, sum: f32) -> f32 {
        sum.max(sum * self.form.activation.negative_slope())
    }

    fn holds(self, isa: Isa, memory: &mut [i32]) -> bool {
        let (weights, rest) = memory.split_at_mut(WORDS / 3);
        let (first, second) = rest.split_at_mut(WORDS / 3);
        let packed = || {
            let output = move |o| (self.bias(o).into(), self.scale(o).into());
            self.form.pack(output, move |o, i| self.value(o, i) as f32)
        };
        let mut words = Guarded::new(weights, self.offset, packed().count());
        words
            .iter_mut()
            .zip(packed())
            .for_each(|(to, word)| *to = word);
        let stack = Stack::new(&words).expect("it is one whole layer");
        // Each buffer meets every offset, and they differ from each other.
        let offsets = [5 * self.offset + 3, 11 * self.offset + 6].map(|offset| offset % OFFSETS);
        let buffers = [(first, offsets[0]), (second, offsets[1])];
        match self.form.layout {
            Layout::PointFloats | Layout::PointInts => isa.run(Tile(self, stack, buffers)),
            Layout::VectorFloats | Layout::VectorInts => self.vector_holds(isa, stack, buffers),
        }
    }

    fn vector_holds(self, isa: Isa, stack: Stack, buffers: [(&mut [i32], usize); 2]) -> bool {
        let [mut words, mut scratch] =
            buffers.map(|(memory, at)| Guarded::new(memory, at, stack.room()));
        let values: &mut [f32] = bytemuck::cast_slice_mut(&mut words);
        let (inputs, outputs) = (stack.inputs(), stack.outputs());
        (0..inputs).for_each(|i| values[i] = self.input(0, i) as f32);
        vector::forward(isa, &stack, values, &mut scratch);

        let largest = (0..inputs).fold(1e-30, |most, i| (self.input(0, i).abs() as f32).max(most));
        let limit = f32::from(vector::INPUT_LIMIT);
        // Adding 1.5 * 2^23 rounds to the nearest whole number, ties to even.
        let level =
            |i| (self.input(0, i) as f32 * (limit / largest) + 12_582_912.0) as i32 - 12_582_912;
        let unsorted = |o| {
            let (bias, step) = (self.bias(o) as f32, largest * (1.0 / limit));
            self.activate(match self.form.layout {
                Layout::VectorInts => self.dot(o, level) as f32 * step * self.scale(o) + bias,
                _ => self.dot(o, |i| self.input(0, i)) as f32 + bias,
            })
        };
        let expected =
            |o: usize| match self.form.activation == Activation::MaxMin && o ^ 1 < outputs {
                true if o.is_multiple_of(2) => unsorted(o).max(unsorted(o ^ 1)),
                true => unsorted(o).min(unsorted(o ^ 1)),
                false => unsorted(o),
            };
        (0..outputs).all(|o| values[o] == expected(o)) && words.is_intact() && scratch.is_intact()
    }
}

struct Tile<'a>(Case, Stack<'a>, [(&'a mut [i32], usize); 2]);

impl Job for Tile<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> bool {
        let (Self(case, stack, buffers), points) = (self, tile::points::<L>());
        let len = stack.room() * points;
        let [mut input, mut output] = buffers.map(|(memory, at)| Guarded::new(memory, at, len));
        let is_quantised = stack.layout().is_quantised();
        for (axis, point) in
            (0..stack.inputs()).flat_map(|axis| (0..points).map(move |point| (axis, point)))
        {
            let value = case.input(point, axis);
            match is_quantised {
                true => {
                    bytemuck::cast_slice_mut(&mut input)[half(axis, point, points)] = value as i16
                }
                false => input[axis * points + point] = (value as f32).to_bits() as i32,
            }
        }
        tile::forward(
            lanes,
            &stack.layers().next().expect("there is a layer"),
            &input,
            &mut output,
        );

        let halves: &[i16] = bytemuck::cast_slice(&output);
        let is_right = |o: usize, point: usize| {
            let sum = case
                .dot(o, |i| case.input(point, i))
                .wrapping_add(case.bias(o));
            match is_quantised {
                true => {
                    i32::from(halves[half(o, point, points)]) == (sum >> SHIFT).clamp(0, 32_767)
                }
                false => {
                    f32::from_bits(output[o * points + point] as u32) == case.activate(sum as f32)
                }
            }
        };
        let are_right = (0..stack.outputs()).all(|o| (0..points).all(|point| is_right(o, point)));
        are_right && input.is_intact() && output.is_intact()
    }
}

/// Where a point's feature is among the 16-bit halves of a quantised tile.
fn half(feature: usize, point: usize, points: usize) -> usize {
    2 * (feature / 2 * points + point) + feature % 2
}
