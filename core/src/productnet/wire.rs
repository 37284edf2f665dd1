//! A sketch's compact form, for a radio link or a gallery. `docs/formats.md` specifies it.
//!
//! The moments keep every bit, so the proven bounds do too. The features take a byte each.

use super::sketch::{Header, Values};
use super::{Error, INLINE_SKETCH, ProductNet, Shape, Sketch};
use crate::kernel::{Pairs, Scalar, math};

/// The model's id; the radius, rounding, effective count and novelty; and two steps.
const HEAD_WORDS: usize = 7;

impl Shape {
    /// The length of a packed sketch: 85 bytes for the small preset in 3-D.
    pub const fn packed_bytes(&self) -> usize {
        let floats = self.floats().saturating_mul(3);
        floats
            .saturating_add(4 * HEAD_WORDS)
            .saturating_add(self.sketch_len)
    }

    /// The values that are packed whole: the centre, any half sides, and the scale.
    const fn floats(&self) -> usize {
        self.dims.saturating_add(self.sides).saturating_add(1)
    }
}

impl ProductNet<'_> {
    /// Writes a sketch to the first [`packed_bytes`](Shape::packed_bytes) of `buffer`.
    pub fn pack<'b>(
        &self,
        sketch: &Sketch<impl AsRef<[f32]>>,
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        self.pack_view(&sketch.view(), buffer)
    }

    /// The sketch that [`pack`](Self::pack) wrote. One from another model is refused.
    pub fn unpack(&self, bytes: &[u8]) -> Result<Sketch, Error> {
        self.unpack_in([0.0; INLINE_SKETCH], bytes)
    }

    /// As [`unpack`](Self::unpack), into storage of at least [`sketch_len`](Shape::sketch_len)
    /// values.
    pub fn unpack_in<S: AsMut<[f32]>>(
        &self,
        mut values: S,
        bytes: &[u8],
    ) -> Result<Sketch<S>, Error> {
        let header = self.unpack_slice(values.as_mut(), bytes)?;
        Ok(Sketch { header, values })
    }

    #[inline(never)]
    fn pack_view<'b>(
        &self,
        sketch: &Sketch<&[f32]>,
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        let parts = self.parts(sketch)?;
        let (needed, given) = (self.shape.packed_bytes(), buffer.len());
        let buffer = buffer
            .get_mut(..needed)
            .ok_or(Error::PackRoom { needed, given })?;
        let features = [parts.embedding, parts.context];
        let steps =
            features.map(|part| part.iter().fold(0.0, |all, x| math::max(x.abs(), all)) / 127.0);

        let (words, bytes) = buffer
            .split_at_mut_checked(4 * (HEAD_WORDS + self.shape.floats()))
            .unwrap_or_default();
        let (statistics, summary) = (sketch.statistics(), parts.summary);
        let exact = summary.moments.mean.iter().chain(summary.half_sides);
        let floats = (statistics.iter().chain(&steps)).chain(exact.chain([&parts.scale]));
        let bits = floats.map(|value| value.to_bits());
        let head = [sketch.header.model].into_iter().chain(bits);
        for (to, word) in words.as_chunks_mut().0.iter_mut().zip(head) {
            *to = word.to_le_bytes();
        }
        let mut bytes = bytes.iter_mut();
        for (part, step) in features.into_iter().zip(steps) {
            let gain = if step.is_normal() { 1.0 / step } else { 0.0 };
            for (value, to) in part.iter().zip(&mut bytes) {
                *to = Scalar.round(value * gain, 0.0) as u8;
            }
        }
        Ok(buffer)
    }

    #[inline(never)]
    fn unpack_slice(&self, values: &mut [f32], bytes: &[u8]) -> Result<Header, Error> {
        let Values {
            centre,
            features,
            half_sides,
            scale,
        } = self.split_values(values)?;
        let model = u32::from_le_bytes(*bytes.first_chunk().ok_or(Error::BadSketch)?);
        if model != self.model.id() {
            return Err(Error::OtherModel);
        }
        let (words, levels) = (bytes.split_at_checked(4 * (HEAD_WORDS + self.shape.floats())))
            .filter(|(_, levels)| levels.len() == features.len())
            .ok_or(Error::BadSketch)?;
        let (head, axes) =
            (words.as_chunks().0.split_first_chunk::<HEAD_WORDS>()).ok_or(Error::BadSketch)?;
        let [_, statistics @ ..] = head.map(f32::from_le_bytes);
        let [radius, rounding, effective_count, novelty, steps @ ..] = statistics;
        // Comparing the bits also refuses NaN and negative numbers.
        let is_size = |value: f32| value.to_bits() <= 1e18_f32.to_bits();
        let mut sane = statistics.into_iter().all(is_size);
        for (to, from) in centre.iter_mut().chain(half_sides).chain([scale]).zip(axes) {
            *to = f32::from_le_bytes(*from);
            sane &= is_size(to.abs());
        }
        if !sane || effective_count < 0.5 {
            return Err(Error::BadSketch);
        }
        let mut levels = levels.iter();
        let parts = features.split_at_mut_checked(self.settings.embedding.into());
        let (embedding, context) = parts.unwrap_or_default();
        for (part, step) in [embedding, context].into_iter().zip(steps) {
            for (to, &level) in part.iter_mut().zip(&mut levels) {
                *to = f32::from(level as i8) * step;
            }
        }
        Ok(Header::new(
            model,
            [radius, rounding, effective_count, novelty],
        ))
    }

    /// Where screening finds what it reads in a packed sketch.
    pub(crate) fn packing(&self) -> Packing {
        Packing {
            dims: self.shape.dims,
            floats: self.shape.floats(),
            embedding: self.settings.embedding.into(),
        }
    }
}

/// The sizes of a packed sketch's parts. It is small, so that a loop can keep it in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    dims: usize,
    floats: usize,
    embedding: usize,
}

impl Packing {
    /// Reads an aligned sketch in place.
    #[inline(always)]
    pub fn read(self, packed: &[u32]) -> Option<Packed<'_>> {
        let (&[.., step, _], rest) = packed.split_first_chunk::<HEAD_WORDS>()?;
        Some(Packed {
            mean: bytemuck::must_cast_slice(rest.get(..self.dims)?),
            step: f32::from_bits(step),
            levels: bytemuck::must_cast_slice(rest.get(self.floats..)?).get(..self.embedding)?,
        })
    }

    /// An aligned sketch's mean, which is all that moving its cloud changes.
    pub fn mean_mut(self, packed: &mut [u32]) -> &mut [f32] {
        let mean = packed.get_mut(HEAD_WORDS..HEAD_WORDS.saturating_add(self.dims));
        bytemuck::must_cast_slice_mut(mean.unwrap_or_default())
    }

    /// The squared length of an aligned sketch's embedding.
    #[inline(never)]
    pub fn squares(self, packed: &[u32]) -> f32 {
        self.read(packed).map_or(0.0, |packed| packed.dot(&packed))
    }
}

/// A packed sketch's mean and embedding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packed<'a> {
    pub mean: &'a [f32],
    step: f32,
    levels: &'a [i8],
}

impl Packed<'_> {
    /// The embeddings' dot product, with integer work for each value.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32 {
        let add = |sum: i32, (a, b): (&i8, &i8)| sum.wrapping_add(i32::from(*a) * i32::from(*b));
        let (ours, our_rest) = self.levels.as_chunks::<16>();
        let (theirs, their_rest) = other.levels.as_chunks::<16>();
        let blocks = ours.iter().zip(theirs);
        let mut sum = blocks.fold(0, |sum, (a, b)| a.iter().zip(b).fold(sum, add));
        // Every preset's embedding is whole blocks.
        if !our_rest.is_empty() {
            sum = our_rest.iter().zip(their_rest).fold(sum, add);
        }
        sum as f32 * (self.step * other.step)
    }
}
