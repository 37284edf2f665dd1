//! Making a gallery's records in the caller's memory. A file is a [`header`], then a [`model`] if
//! it carries one, then each [`reference()`]. On a device, [`Store`](crate::storage::Store) does this.

use super::log::{self, FRAME_WORDS, START};
use super::reference::{FLOATS, field, is_negligible, restore, restore_all};
use super::{Error, Header, MAX_LABEL, Reference, Settings};
use crate::cloud::{self, Cloud};
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{Pairs, Scalar, cost, rolled};
use crate::memory::{Arena, TooSmall, Word, arena_words, copy, words_for};
use crate::model::Model;
use crate::productnet::{ProductNet, Shape};

/// The memory in which any [`header`] can be made.
pub const HEADER_WORDS: usize = 20;

/// The most rounding, over a cloud's size, with which its points are stored as `i16`.
const I16_ROUNDING: f32 = 0.002;

/// The memory in which [`reference()`] and [`resketch`] make the record of a cloud of up to `points`.
/// It also serves [`Store::enrol`](crate::storage::Store::enrol), which may copy the cloud.
pub const fn words(points: usize, dims: usize, net: Option<Shape>) -> usize {
    arena_words(&[cloud::copy_words(points, dims)]).saturating_add(record_memory(points, dims, net))
}

const fn record_memory(points: usize, dims: usize, net: Option<Shape>) -> usize {
    let values = points.saturating_mul(dims);
    let record = record_words(points, dims, true, MAX_LABEL, sketch_words(net));
    let (sketch, workspace) = match net {
        Some(shape) => (shape.sketch_len, shape.workspace_words()),
        None => (0, 0),
    };
    let floats = words_for::<f32>(values.saturating_add(sketch));
    arena_words(&[words_for::<u32>(record), floats]).saturating_add(workspace)
}

/// The start of a file. `memory` needs [`HEADER_WORDS`].
pub fn header<'m>(header: &Header, memory: &'m mut [Word]) -> Result<&'m [u8], Error> {
    header.settings.check(None)?;
    let (needed, given) = (HEADER_WORDS, memory.len());
    let short = TooSmall { needed, given };
    let words: &mut [u32] = bytemuck::must_cast_slice_mut(memory.get_mut(..needed).ok_or(short)?);
    words.fill(0);
    let (start, record) = words.split_first_chunk_mut().ok_or(short)?;
    *start = START;
    let room = bytemuck::must_cast_slice_mut(record.get_mut(2..).unwrap_or_default());
    let payload = postcard::to_slice(header, room).map_err(|_| short)?.len();
    let len = FRAME_WORDS + payload.div_ceil(4);
    log::seal(log::HEADER, record.get_mut(..len).ok_or(short)?);
    let written = words.get(..START.len() + len).ok_or(short)?;
    Ok(bytemuck::must_cast_slice(written))
}

/// The record that carries a model. `memory` needs two words more than the model's bytes fill.
pub fn model<'m>(model: &Model, memory: &'m mut [Word]) -> Result<&'m [u8], Error> {
    let file = model.file();
    let len = FRAME_WORDS + file.len().div_ceil(4);
    if len > log::MAX_WORDS {
        return Err(Error::UnfitModel);
    }
    let (needed, given) = (len.div_ceil(2), memory.len());
    let words: &mut [u32] = bytemuck::must_cast_slice_mut(memory);
    let record = words.get_mut(..len).ok_or(TooSmall { needed, given })?;
    record.fill(0);
    let payload = record.get_mut(2..).unwrap_or_default();
    copy(file, bytemuck::must_cast_slice_mut(payload));
    log::seal(log::MODEL, record);
    Ok(bytemuck::must_cast_slice(record))
}

/// The record of a cloud that has been through the recipe, and is measured from the gallery's origin.
/// Its points are rounded to `i16` steps around their mean, unless that would lose its shape, as it
/// does beside a far point. `memory` needs [`words`].
pub fn reference<'m>(
    settings: &Settings,
    net: Option<&ProductNet>,
    (index, label): (u32, &str),
    cloud: Cloud,
    memory: &'m mut [Word],
) -> Result<&'m [u8], Error> {
    settings.check(net)?;
    settings.check_cloud(&cloud)?;
    if label.len() > MAX_LABEL {
        return Err(Error::Label { bytes: label.len() });
    }
    if index == u32::MAX {
        return Err(Error::OutOfIndices);
    }
    let (count, dims, weighted) = (cloud.count(), cloud.dims(), cloud.is_weighted());
    let len = record_words(count, dims, weighted, label.len(), 0);
    let mut draft = Draft::new(len, count, dims, net, memory)?;

    let points = core::mem::take(&mut draft.points);
    let (fields, body) = draft.fields_and_body()?;
    let (mean, rest) = body.split_at_mut_checked(dims).unwrap_or_default();
    let weight_count = count * usize::from(weighted);
    let (weights, rest) = rest.split_at_mut_checked(weight_count).unwrap_or_default();
    let moments = cloud.moments(bytemuck::must_cast_slice_mut(mean));
    let levels = bytemuck::must_cast_slice_mut(rest);
    let (mut step, mut moved) = quantise(&cloud, moments.mean, levels);
    restore_all(levels, step, moments.mean, points);
    let mut used = (count * dims).div_ceil(2);
    if !is_negligible(moved, &Cloud::from_flat(points, dims)?, true, I16_ROUNDING) {
        let values = cloud.points().flat_map(|point| point.coordinates);
        rolled(rest.iter_mut().zip(values)).for_each(|(to, from)| *to = from.to_bits());
        (step, moved, used) = (FLOATS, 0.0, count * dims);
    }
    let text = rest.get_mut(used..).unwrap_or_default();
    (weights.iter_mut().zip(cloud.points())).for_each(|(to, point)| *to = point.weight.to_bits());
    copy(label.as_bytes(), bytemuck::must_cast_slice_mut(text));
    fields[field::INDEX] = index;
    fields[field::SIZES] = count as u32 | (label.len() as u32) << 16 | u32::from(weighted) << 24;
    fields[field::DIMS] = dims as u32;
    fields[field::RADIUS] = moments.spread.radius.to_bits();
    fields[field::ROUNDING] = moments.spread.rounding.to_bits();
    fields[field::STEP] = step.to_bits();
    fields[field::MOVED] = moved.to_bits();
    let len = draft.record.len().saturating_sub(count * dims - used);
    draft.record = draft.record.get_mut(..len).unwrap_or_default();
    draft.finish(cloud)
}

/// The same reference with `net`'s sketch of its stored points, or with no sketch. `memory` needs
/// [`words`].
pub fn resketch<'m>(
    reference: &Reference,
    net: Option<&ProductNet>,
    memory: &'m mut [Word],
) -> Result<&'m [u8], Error> {
    let (count, dims) = (reference.count(), reference.moments().mean.len());
    let len = FRAME_WORDS + field::COUNT + reference.body.len();
    let mut draft = Draft::new(len, count, dims, net, memory)?;
    let (fields, body) = draft.fields_and_body()?;
    *fields = *reference.fields;
    copy(reference.body, body);
    let cloud = reference.cloud(core::mem::take(&mut draft.points))?;
    draft.finish(cloud)
}

/// The record that removes the reference with this index.
pub(crate) fn removal(index: u32) -> [u32; FRAME_WORDS + 1] {
    let mut record = [0, 0, index, 0];
    log::seal(log::REMOVAL, &mut record);
    record
}

/// A reference's record, and the memory that sketching it takes.
struct Draft<'m, 'n> {
    record: &'m mut [u32],
    points: &'m mut [f32],
    values: &'m mut [f32],
    workspace: &'m mut [Word],
    net: Option<&'n ProductNet<'n>>,
}

impl<'m, 'n> Draft<'m, 'n> {
    /// `len` is the record's length without its sketch.
    fn new(
        len: usize,
        count: usize,
        dims: usize,
        net: Option<&'n ProductNet<'n>>,
        memory: &'m mut [Word],
    ) -> Result<Self, Error> {
        let shape = net.map(ProductNet::shape);
        let len = len.saturating_add(sketch_words(shape));
        if len > log::MAX_WORDS {
            let (points, limit) = (count, log::MAX_WORDS / dims.saturating_add(2));
            return Err(Error::TooMany { points, limit });
        }
        let mut arena = Arena::new(memory, record_memory(count, dims, shape))?;
        let record = arena.take(len);
        record.fill(0);
        let floats = arena.take(count * dims + shape.map_or(0, |shape| shape.sketch_len));
        let (points, values) = floats
            .split_at_mut_checked(count * dims)
            .unwrap_or_default();
        Ok(Self {
            record,
            points,
            values,
            workspace: arena.into_rest(),
            net,
        })
    }

    fn fields_and_body(&mut self) -> Result<(&mut [u32; field::COUNT], &mut [u32]), Error> {
        let (fields, _, body) = split(self.record, self.net).ok_or(Error::Corrupt)?;
        Ok((fields, body))
    }

    #[inline(never)]
    fn finish(self, cloud: Cloud) -> Result<&'m [u8], Error> {
        let (fields, packed, _) = split(self.record, self.net).ok_or(Error::Corrupt)?;
        (fields[field::SKETCH_WORDS], fields[field::SQUARES]) = (packed.len() as u32, 0);
        if let Some(net) = self.net {
            let sketch = net.sketch_in(self.values, cloud, self.workspace)?;
            net.pack(&sketch, bytemuck::must_cast_slice_mut(packed))?;
            fields[field::SQUARES] = net.packing().squares(packed).to_bits();
        }
        log::seal(log::REFERENCE, self.record);
        // One record that a reader refuses would make the whole gallery unreadable.
        match Reference::new(self.record).filter(|reference| reference.is_valid(cloud.dims())) {
            Some(reference) => Ok(reference.bytes()),
            None => Err(cloud::Error::TooFar { index: 0 }.into()),
        }
    }
}

type Split<'r> = (&'r mut [u32; field::COUNT], &'r mut [u32], &'r mut [u32]);

/// A record's fields, sketch and body.
fn split<'r>(record: &'r mut [u32], net: Option<&ProductNet>) -> Option<Split<'r>> {
    let [_, _, payload @ .., _] = record else {
        return None;
    };
    let (fields, rest) = payload.split_first_chunk_mut()?;
    let (sketch, body) = rest.split_at_mut_checked(sketch_words(net.map(ProductNet::shape)))?;
    Some((fields, sketch, body))
}

/// Writes each coordinate's level. Gives the step, and a bound on how far any point moved.
fn quantise(cloud: &Cloud, mean: &[f32], levels: &mut [i16]) -> (f32, f32) {
    let mut max_offset = 0.0;
    for point in cloud.points() {
        let offsets = (point.coordinates.iter().zip(mean)).map(|(x, mean)| (x - mean).abs());
        max_offset = offsets.fold(max_offset, math::max);
    }
    let step = math::max(max_offset / f32::from(i16::MAX), f32::MIN_POSITIVE);
    let (gain, mut worst) = (1.0 / step, 0.0);
    let rows = levels.chunks_exact_mut(mean.len().max(1));
    for (point, levels) in cloud.points().zip(rows) {
        let mut squared = 0.0;
        for ((&x, &mean), level) in point.coordinates.iter().zip(mean).zip(levels) {
            *level = Scalar.round((x - mean) * gain, 0.0) as i16;
            // In steps, so that the square cannot underflow.
            let moved = (x - restore(*level, step, mean)) * gain;
            squared += moved * moved;
        }
        worst = math::max(worst, squared);
    }
    let slack = 1.0 + cost::relative_error(mean.len()) + 8.0 * ROUNDOFF;
    (step, math::sqrt(worst) * step * slack)
}

pub(crate) const fn sketch_words(net: Option<Shape>) -> usize {
    match net {
        Some(shape) => shape.packed_bytes().div_ceil(4),
        None => 0,
    }
}

/// A record's length if its points are stored as floats, which is the most that it takes.
const fn record_words(
    points: usize,
    dims: usize,
    weighted: bool,
    label: usize,
    sketch: usize,
) -> usize {
    let weights = if weighted { points } else { 0 };
    let small = FRAME_WORDS + field::COUNT + label.div_ceil(4);
    let values = points.saturating_mul(dims).saturating_add(weights);
    (values.saturating_add(dims)).saturating_add(sketch.saturating_add(small))
}
