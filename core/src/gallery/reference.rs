//! One stored cloud, read in place.

use super::{Error, MAX_POINTS, log};
use crate::cloud::{Cloud, MAX_COORDINATE, Moments, Spread};
use crate::kernel::{cost, rolled};
use crate::memory::TooSmall;

/// The step that marks a reference whose points are floats.
pub(super) const FLOATS: f32 = -1.0;

/// The most rounding, over a cloud's size, with which a distance counts as converged.
pub(super) const MOST_ROUNDING: f32 = 0.01;

/// A payload's fixed words. The rest is a packed sketch, the mean, weights, points and label.
pub(super) mod field {
    pub const INDEX: usize = 0;
    /// The points, the label's bytes from bit 16, and whether there are weights at bit 24.
    pub const SIZES: usize = 1;
    pub const DIMS: usize = 2;
    pub const SKETCH_WORDS: usize = 3;
    /// The packed embedding's squared length.
    pub const SQUARES: usize = 4;
    pub const RADIUS: usize = 5;
    /// The moments' rounding.
    pub const ROUNDING: usize = 6;
    /// A point is the mean plus its integers times this, unless it is [`FLOATS`](super::FLOATS).
    pub const STEP: usize = 7;
    /// The farthest that storing it moved a point.
    pub const MOVED: usize = 8;
    pub const COUNT: usize = 9;
}

/// A reference in a [`Gallery`](super::Gallery).
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    record: &'a [u32],
    pub(super) fields: &'a [u32; field::COUNT],
    pub(crate) sketch: &'a [u32],
    /// What follows the sketch.
    pub(super) body: &'a [u32],
}

struct Parts<'a> {
    mean: &'a [f32],
    weights: &'a [f32],
    /// The points are in one of these two.
    levels: &'a [i16],
    floats: &'a [f32],
    label: &'a [u8],
}

impl<'a> Reference<'a> {
    #[inline(always)]
    pub(super) fn new(record: &'a [u32]) -> Option<Self> {
        let (fields, rest) = log::payload(record).split_first_chunk()?;
        let (sketch, body) = rest.split_at_checked(fields[field::SKETCH_WORDS] as usize)?;
        (log::kind(record) == log::REFERENCE).then_some(Self {
            record,
            fields,
            sketch,
            body,
        })
    }

    /// Its number: 0 for the first that was enrolled. Removing others does not change it.
    pub fn index(&self) -> u32 {
        self.fields[field::INDEX]
    }

    /// What it was enrolled as.
    pub fn label(&self) -> &'a str {
        let label = self.parts().map(|parts| core::str::from_utf8(parts.label));
        label.and_then(Result::ok).unwrap_or_default()
    }

    /// Its points.
    pub fn count(&self) -> usize {
        usize::from(self.fields[field::SIZES] as u16)
    }

    /// Its whole record, which can be copied to another gallery with the same header.
    pub fn bytes(&self) -> &'a [u8] {
        bytemuck::must_cast_slice(self.record)
    }

    /// Its points as floats, in `buffer`, which needs [`count`](Self::count) times the dimension.
    pub fn cloud<'b>(&self, buffer: &'b mut [f32]) -> Result<Cloud<'b>, Error>
    where
        'a: 'b,
    {
        let parts = self.parts().ok_or(Error::Corrupt)?;
        let values = parts.levels.len() + parts.floats.len();
        let (needed, given) = (values.div_ceil(2), buffer.len() / 2);
        let buffer = buffer.get_mut(..values).ok_or(TooSmall { needed, given })?;
        rolled(buffer.iter_mut().zip(parts.floats)).for_each(|(to, from)| *to = *from);
        let (step, dims) = (self.float(field::STEP), parts.mean.len().max(1));
        restore_all(parts.levels, step, parts.mean, buffer);
        Ok(Cloud::from_parts(buffer, parts.weights, dims)?)
    }

    /// Whether rounding to `i16` lost its shape, so that its distances do not converge. Enrolling it
    /// again mends that. `buffer` is as for [`cloud`](Self::cloud).
    pub fn is_coarse(&self, buffer: &mut [f32]) -> Result<bool, Error> {
        let (moved, cloud) = (self.float(field::MOVED), self.cloud(buffer)?);
        Ok(!is_negligible(moved, &cloud, true, MOST_ROUNDING))
    }

    /// The moments of the cloud as it was given, before its points were rounded.
    #[inline(always)]
    pub(super) fn moments(&self) -> Moments<'a> {
        let mean = self.body.get(..self.fields[field::DIMS] as usize);
        Moments {
            mean: bytemuck::must_cast_slice(mean.unwrap_or_default()),
            spread: Spread {
                radius: self.float(field::RADIUS),
                rounding: self.float(field::ROUNDING),
                effective_count: self.count() as f32,
            },
        }
    }

    #[inline(always)]
    pub(super) fn float(&self, field: usize) -> f32 {
        f32::from_bits(self.fields.get(field).copied().unwrap_or_default())
    }

    /// Whether its sizes add up, and its numbers can make a cloud.
    pub(super) fn is_valid(&self, dims: usize) -> bool {
        let size = |field, limit| (0.0..=limit).contains(&self.float(field));
        let lengths = [field::RADIUS, field::ROUNDING, field::MOVED];
        self.parts().is_some_and(|parts| {
            let step = self.float(field::STEP);
            let max_offset = if step == FLOATS { 0.0 } else { 32_768.0 * step };
            let near = |value: &f32| value.abs() + max_offset <= MAX_COORDINATE;
            parts.mean.len() == dims
                && (1..=MAX_POINTS).contains(&self.count())
                && lengths.into_iter().all(|field| size(field, 1e18))
                && size(field::SQUARES, f32::MAX)
                && max_offset >= 0.0
                && rolled(parts.mean.iter().chain(parts.floats)).all(near)
                && (parts.weights.iter()).all(|&weight| weight > 0.0 && weight.is_finite())
                && core::str::from_utf8(parts.label).is_ok()
        })
    }

    #[inline(never)]
    fn parts(&self) -> Option<Parts<'a>> {
        let [_, _, label_bytes, weighted] = self.fields[field::SIZES].to_le_bytes();
        let (dims, label_bytes) = (self.fields[field::DIMS] as usize, label_bytes.into());
        let values = self.count().checked_mul(dims)?;
        let (mean, rest) = self.body.split_at_checked(dims)?;
        let (weights, rest) = rest.split_at_checked(if weighted > 0 { self.count() } else { 0 })?;
        let floats = values * usize::from(self.float(field::STEP) == FLOATS);
        let ((floats, rest), values) = (rest.split_at_checked(floats)?, values - floats);
        let (levels, label) = rest.split_at_checked(values.div_ceil(2))?;
        (label.len() == usize::div_ceil(label_bytes, 4)).then_some(Parts {
            mean: bytemuck::must_cast_slice(mean),
            weights: bytemuck::must_cast_slice(weights),
            levels: bytemuck::must_cast_slice(levels).get(..values)?,
            floats: bytemuck::must_cast_slice(floats),
            label: bytemuck::must_cast_slice(label).get(..label_bytes)?,
        })
    }
}

/// Whether `moved` is at most `share` of the size of a cloud that has no dropped points.
///
/// The size is the first octile of the distances between pairs of points, so outliers cannot raise
/// it. Pairs of equal points count only if the cloud `is_rounded`, since rounding may merge points.
#[inline(never)]
pub(super) fn is_negligible(moved: f32, cloud: &Cloud, is_rounded: bool, share: f32) -> bool {
    const PAIRS: u32 = 64;
    let count = cloud.rows() as u32;
    // Multiples of two irrational numbers spread evenly over the pairs.
    let pick = |pair: u32, ratio: u32, len: u32| ((pair.wrapping_mul(ratio) >> 16) * len) >> 16;
    let near = rolled(0..PAIRS).filter(|&pair| {
        let one = pick(pair, 0xC13F_A9A9, count);
        let other = pick(pair, 0x91E1_0DA5, count.saturating_sub(1));
        let other = other + u32::from(other >= one);
        let [one, other] = [one, other].map(|row| cloud.row(row as usize));
        let gap = cost::between(cost::GroundCost::Euclidean, one, other);
        share * gap < moved && (is_rounded || gap > 0.0)
    });
    count < 2 || near.count() <= PAIRS as usize / 8
}

/// Stored points as floats.
#[inline(never)]
pub(super) fn restore_all(levels: &[i16], step: f32, mean: &[f32], points: &mut [f32]) {
    // The arms are alike, but the first two know their length, and so unroll.
    match *mean {
        [x, y] => restore_points(levels, step, &[x, y], points),
        [x, y, z] => restore_points(levels, step, &[x, y, z], points),
        _ => restore_points(levels, step, mean, points),
    }
}

#[inline(always)]
fn restore_points(levels: &[i16], step: f32, mean: &[f32], points: &mut [f32]) {
    let dims = mean.len().max(1);
    for (point, levels) in points.chunks_exact_mut(dims).zip(levels.chunks_exact(dims)) {
        for ((value, &level), &mean) in point.iter_mut().zip(levels).zip(mean) {
            *value = restore(level, step, mean);
        }
    }
}

/// A stored coordinate as a float.
#[inline(always)]
pub(super) fn restore(level: i16, step: f32, mean: f32) -> f32 {
    mean + f32::from(level) * step
}
