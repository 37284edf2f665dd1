//! How a layer's weights are ordered, so that every kernel reads them straight through.

use crate::kernel::SHIFT;

/// Outputs that a point kernel computes together.
pub(super) const POINT_GROUP: usize = 4;
/// Outputs that a vector kernel computes together.
pub(super) const VECTOR_GROUP: usize = 16;
/// A quantised vector layer's inputs are padded to a multiple of this.
pub(super) const VECTOR_STEP: usize = 8;

/// The order and type of a layer's 32-bit words. Padding outputs and inputs have zero weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// For every 4 outputs: their biases, then their weights for each input.
    PointFloats = 0,
    /// For every 2 outputs, padded to 4: their `i32` biases, then their `i16` pairs for each pair
    /// of inputs. The sums are shifted and rectified.
    PointInts = 1,
    /// For every 16 outputs: their biases, then their weights for each input.
    VectorFloats = 2,
    /// For every 16 outputs: their `f32` biases, their `f32` scales, then their `i16` pairs for
    /// each pair of inputs, padded to 8 inputs.
    VectorInts = 3,
}

impl Layout {
    /// Whether it takes tiles of points, and not one vector.
    pub(crate) const fn is_for_points(self) -> bool {
        matches!(self, Self::PointFloats | Self::PointInts)
    }

    /// Whether its weights are 16-bit integers.
    pub const fn is_quantised(self) -> bool {
        matches!(self, Self::PointInts | Self::VectorInts)
    }
}

/// What follows a layer's sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// Nothing.
    Identity = 0,
    /// `max(x, 0)`.
    Relu = 1,
    /// `max(x, x / 100)`.
    LeakyRelu = 2,
    /// Each pair of outputs, the larger first, which keeps a vector's length. For vector layers.
    MaxMin = 3,
}

impl Activation {
    /// The slope below 0, so that the activation is `max(x, slope * x)`.
    #[inline]
    pub const fn negative_slope(self) -> f32 {
        match self {
            Self::Identity | Self::MaxMin => 1.0,
            Self::Relu => 0.0,
            Self::LeakyRelu => 0.01,
        }
    }
}

/// All that describes a layer but its weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// Values in.
    pub inputs: u16,
    /// Values out.
    pub outputs: u16,
    /// The order and type of the weights.
    pub layout: Layout,
    /// What follows the sums. Always `Relu` for [`Layout::PointInts`].
    pub activation: Activation,
}

impl Form {
    #[inline]
    pub(super) fn from_header([sizes, kinds]: [i32; 2]) -> Option<Self> {
        let activation = match kinds >> 16 {
            0 => Activation::Identity,
            1 => Activation::Relu,
            2 => Activation::LeakyRelu,
            3 => Activation::MaxMin,
            _ => return None,
        };
        let layout = match kinds & 0xffff {
            0 if activation != Activation::MaxMin => Layout::PointFloats,
            1 if activation == Activation::Relu => Layout::PointInts,
            2 => Layout::VectorFloats,
            3 => Layout::VectorInts,
            _ => return None,
        };
        let (inputs, outputs) = (sizes as u16, (sizes >> 16) as u16);
        (inputs > 0 && outputs > 0).then_some(Self {
            inputs,
            outputs,
            layout,
            activation,
        })
    }

    /// Outputs that are stored together, words of biases and scales for each, and words of
    /// weights for each.
    #[inline]
    const fn block(&self) -> (usize, usize, usize) {
        let inputs = self.inputs as usize;
        match self.layout {
            Layout::PointFloats => (POINT_GROUP, 1, inputs),
            Layout::PointInts => (2, 1, inputs.div_ceil(2)),
            Layout::VectorFloats => (VECTOR_GROUP, 1, inputs),
            Layout::VectorInts => (VECTOR_GROUP, 2, inputs.next_multiple_of(VECTOR_STEP) / 2),
        }
    }

    /// Words in each stored block of outputs. At least 4.
    #[inline]
    pub(super) const fn block_words(&self) -> usize {
        let (outputs, leading, weights) = self.block();
        outputs * (leading + weights)
    }

    #[inline]
    const fn padded_outputs(&self) -> usize {
        match self.layout.is_for_points() {
            true => (self.outputs as usize).next_multiple_of(POINT_GROUP),
            false => (self.outputs as usize).next_multiple_of(VECTOR_GROUP),
        }
    }

    /// Words after the header, unless they overflow.
    #[inline]
    pub(super) const fn words(&self) -> Option<usize> {
        let (_, leading, weights) = self.block();
        self.padded_outputs().checked_mul(leading + weights)
    }

    pub(super) fn room(&self) -> usize {
        let inputs = usize::from(self.inputs);
        match self.layout {
            Layout::PointFloats => inputs.max(self.padded_outputs()),
            Layout::PointInts => inputs.max(self.padded_outputs()).div_ceil(2),
            _ => inputs
                .next_multiple_of(VECTOR_STEP)
                .max(self.padded_outputs()),
        }
    }

    /// A layer of this form as it is stored, header first.
    ///
    /// `output(o)` gives an output's bias and scale, and `weight(o, i)` its weight for an input.
    /// Values that the layout stores as integers must be whole and in range. Only
    /// [`Layout::VectorInts`] stores the scale.
    pub fn pack(
        self,
        output: impl Fn(usize) -> (f64, f64),
        weight: impl Fn(usize, usize) -> f32,
    ) -> impl Iterator<Item = i32> {
        let (inputs, outputs) = (usize::from(self.inputs), usize::from(self.outputs));
        let (group, leading, weights) = self.block();
        let bits = |value: f32| value.to_bits() as i32;
        let word = move |o: usize, row: usize| {
            let half = |i: usize| {
                if i < inputs {
                    weight(o, i) as i16 as i32
                } else {
                    0
                }
            };
            match (row.checked_sub(leading), self.layout) {
                _ if o >= outputs => 0,
                (None, Layout::PointInts) => output(o).0 as i32,
                (None, _) if row == 0 => bits(output(o).0 as f32),
                (None, _) => bits(output(o).1 as f32),
                (Some(i), Layout::PointFloats | Layout::VectorFloats) => bits(weight(o, i)),
                (Some(pair), _) => half(2 * pair) & 0xffff | half(2 * pair + 1) << 16,
            }
        };
        let places = (0..self.padded_outputs())
            .step_by(group)
            .flat_map(move |first| {
                (0..leading + weights)
                    .flat_map(move |row| (first..first + group).map(move |o| (o, row)))
            });
        let header = [
            i32::from(self.inputs) | i32::from(self.outputs) << 16,
            self.layout as i32 | (self.activation as i32) << 16,
        ];
        header
            .into_iter()
            .chain(places.map(move |(o, row)| word(o, row)))
    }

    /// Reads back a bias or a weight that [`Form::pack`] stored.
    pub(super) fn unpack(&self, words: &[i32], output: usize, input: Option<usize>) -> Option<f32> {
        let (group, leading, _) = self.block();
        let block = words
            .chunks(self.block_words().max(1))
            .nth(output.checked_div(group)?)?;
        let word = |row: usize| {
            block
                .get(
                    row.checked_mul(group)?
                        .checked_add(output.checked_rem(group)?)?,
                )
                .copied()
        };
        let float = |row| word(row).map(|bits| f32::from_bits(bits as u32));
        let half = |input: usize| {
            word(leading + input / 2).map(|pair| f32::from((pair >> (input % 2 * 16)) as i16))
        };
        let per_unit = 1.0 / (1 << SHIFT) as f32;
        match (self.layout, input) {
            // The stored bias includes the half that makes the shift round.
            (Layout::PointInts, None) => Some(word(0)? as f32 * per_unit - 0.5),
            (Layout::PointInts, Some(input)) => Some(half(input)? * per_unit),
            (Layout::VectorInts, Some(input)) => Some(half(input)? * float(1)?),
            (_, None) => float(0),
            (_, Some(input)) => float(input.checked_add(leading)?),
        }
    }
}
