//! Dense layers, run on their weights where they lie.
//!
//! A *point* layer takes a [`tile`] of many points at once, a point in each lane. A *vector* layer
//! takes one vector, an output in each lane. Each comes in `f32` and in 16-bit integers.

#[cfg(simd)]
pub(crate) mod batch;
#[cfg(dsp)]
mod dsp;
#[cfg(dsp_fpu)]
mod fpu;
mod layout;
#[cfg(test)]
mod tests;
pub mod tile;
pub mod vector;

pub use layout::{Activation, Form, Layout};

/// One layer: its form, and weights that are known to be of that form's length.
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a> {
    form: Form,
    words: &'a [i32],
}

impl<'a> Dense<'a> {
    /// The layer that `words` starts with, and the words after it.
    #[inline]
    fn split(words: &'a [i32]) -> Option<(Self, &'a [i32])> {
        let (header, words) = words.split_first_chunk()?;
        let form = Form::from_header(*header)?;
        let (words, rest) = words.split_at_checked(form.words()?)?;
        Some((Self { form, words }, rest))
    }

    /// Its sizes, layout and activation.
    #[inline]
    pub fn form(&self) -> Form {
        self.form
    }

    /// The weight from an input to an output, or with no input the output's bias. For
    /// [`Layout::PointInts`] it is in the units of the layer's quantised inputs and outputs.
    pub fn value(&self, output: usize, input: Option<usize>) -> Option<f32> {
        self.form.unpack(self.words, output, input)
    }

    #[inline]
    fn floats(&self) -> &'a [f32] {
        as_floats(self.words)
    }
}

/// Layers of one layout, each feeding the next.
#[derive(Clone, Copy, Debug)]
pub struct Stack<'a> {
    words: &'a [i32],
    layout: Layout,
    inputs: u16,
    outputs: u16,
}

impl<'a> Stack<'a> {
    /// Checks that `words` is one or more whole layers whose sizes follow on from each other.
    pub fn new(words: &'a [i32]) -> Option<Self> {
        let (first, mut rest) = Dense::split(words)?;
        let mut last = first.form;
        while !rest.is_empty() {
            let (next, after) = Dense::split(rest)?;
            if next.form.inputs != last.outputs || next.form.layout != last.layout {
                return None;
            }
            (last, rest) = (next.form, after);
        }
        Some(Self {
            words,
            layout: last.layout,
            inputs: first.form.inputs,
            outputs: last.outputs,
        })
    }

    /// The layers, first to last.
    #[inline]
    pub fn layers(&self) -> impl Iterator<Item = Dense<'a>> + use<'a> {
        let mut rest = self.words;
        core::iter::from_fn(
            #[inline(always)]
            move || {
                let layer;
                (layer, rest) = Dense::split(rest)?;
                Some(layer)
            },
        )
    }

    /// The layout of every layer.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The first layer's inputs.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.inputs.into()
    }

    /// The last layer's outputs.
    #[inline]
    pub fn outputs(&self) -> usize {
        self.outputs.into()
    }

    /// The room that running it takes: rows of a tile for point layers, or values of a vector.
    pub fn room(&self) -> usize {
        self.layers()
            .map(|layer| layer.form.room())
            .fold(0, usize::max)
    }
}

#[inline(always)]
pub(crate) fn as_floats(words: &[i32]) -> &[f32] {
    bytemuck::must_cast_slice(words)
}

#[inline(always)]
pub(crate) fn as_floats_mut(words: &mut [i32]) -> &mut [f32] {
    bytemuck::must_cast_slice_mut(words)
}
