//! Sketching `i16` points with integer work alone for each point, for cores with no FPU.

use super::pool::Pooling;
use super::shape::Scratch;
use super::{Error, INLINE_SKETCH, ProductNet, Sketch, Summary};
use crate::cloud::{self, MAX_COORDINATE, Spread};
use crate::kernel::dense::tile;
use crate::kernel::{Job, Lanes};
use crate::memory::Word;
use core::num::NonZeroUsize;

/// The binary places of the gain and the offsets.
const PLACES: u32 = 24;

/// Keeps an `i16` times the gain, less an offset, within an `i64`.
const MAX_GAIN: f64 = (1_u64 << 46) as f64;
const MAX_OFFSET: f64 = (1_u64 << 62) as f64;

impl ProductNet<'_> {
    /// Sketches equally weighted points, one after another in `values`, where 1 stands for `unit`.
    /// Floats are used once a cloud, never once a point. It needs a quantised model, and every
    /// processor gives the same bits.
    pub fn sketch_i16(
        &self,
        values: &[i16],
        unit: f32,
        workspace: &mut [Word],
    ) -> Result<Sketch, Error> {
        self.sketch_i16_in([0.0; INLINE_SKETCH], values, unit, workspace)
    }

    /// As [`sketch_i16`](Self::sketch_i16), into storage of at least
    /// [`sketch_len`](super::Shape::sketch_len) values.
    pub fn sketch_i16_in<S: AsMut<[f32]>>(
        &self,
        mut storage: S,
        values: &[i16],
        unit: f32,
        workspace: &mut [Word],
    ) -> Result<Sketch<S>, Error> {
        if !self.is_quantised() {
            return Err(Error::NotQuantised);
        }
        if !(1e-15..=MAX_COORDINATE / 32_768.0).contains(&unit) {
            return Err(Error::Unit);
        }
        let dims = NonZeroUsize::new(self.shape.dims).unwrap_or(NonZeroUsize::MIN);
        if values.len() % dims != 0 {
            let (values, dims) = (values.len(), dims.get());
            return Err(cloud::Error::Ragged { values, dims }.into());
        }
        if values.is_empty() {
            return Err(cloud::Error::Empty.into());
        }
        let (mut scratch, spare) = self.shape.split_workspace(workspace)?;
        let offsets: &mut [i64] =
            bytemuck::must_cast_slice_mut(spare.get_mut(..dims.get()).unwrap_or_default());
        let parts = self.split_values(storage.as_mut())?;
        let by_max = !parts.half_sides.is_empty();
        let (spread, own_scale) = match by_max {
            true => bounding_box(values, dims, unit, parts.centre, parts.half_sides),
            false => moments(values, dims, unit, parts.centre),
        };
        *parts.scale = self.fixed_scale().unwrap_or(own_scale);

        let per_length = match *parts.scale {
            0.0 => 0.0,
            scale => f64::from(self.settings.gain / scale) * f64::from(1_u32 << PLACES),
        };
        let gain = (per_length * f64::from(unit)).min(MAX_GAIN) as i64;
        for (offset, &centre) in offsets
            .iter_mut()
            .zip(self.centre().unwrap_or(parts.centre))
        {
            let scaled = f64::from(centre) / f64::from(unit) * gain as f64;
            *offset = scaled.clamp(-MAX_OFFSET, MAX_OFFSET) as i64 - (1 << (PLACES - 1));
        }
        let mass = self.isa.run(Pool {
            pooling: Pooling {
                encoder: &self.encoder,
                count: values.len() / dims,
                by_max,
                is_weighted: false,
            },
            values,
            dims,
            gain,
            offsets,
            limit: self.settings.limit as i64,
            scratch: &mut scratch,
        });
        let vectors = (scratch.values, scratch.inputs);
        let header = self.finish(spread, scratch.totals, mass, vectors, parts);
        Ok(Sketch {
            header,
            values: storage,
        })
    }
}

/// The spread and [`Summary::scale`], from exact sums, so only the last few operations round.
#[inline(never)]
fn moments(values: &[i16], dims: NonZeroUsize, unit: f32, mean: &mut [f32]) -> (Spread, f32) {
    let (count, unit) = ((values.len() / dims) as i64, f64::from(unit));
    let (mut scatter, mut deviations) = (0_i128, 0.0);
    for (axis, mean) in mean.iter_mut().enumerate() {
        let (mut sum, mut squares) = (0_i64, 0_i64);
        for value in along(values, dims, axis) {
            sum += i64::from(value);
            squares += i64::from(i32::from(value) * i32::from(value));
        }
        *mean = (sum as f64 / count as f64 * unit) as f32;
        scatter += i128::from(count) * i128::from(squares) - i128::from(sum) * i128::from(sum);
        // The values above the mean exceed it by as much as the others fall short.
        let level = sum.div_euclid(count.max(1)) as i16;
        let above = along(values, dims, axis).filter(|&value| value > level);
        let (many, total) = above.fold((0, 0), |(many, total), x| (many + 1, total + i64::from(x)));
        deviations += 2.0 * (total as f64 - f64::from(many) * sum as f64 / count as f64);
    }
    let step = unit / count as f64;
    let variance = (scatter as f64 * step * step) as f32;
    let spread = Spread::new(mean, 0.0, variance, variance * f32::EPSILON, count as f32);
    (
        spread,
        Summary::scale_from(dims.get(), spread.radius, || (deviations * step) as f32),
    )
}

/// The bounding box, as [`Summary::new`] measures it for the Hausdorff distance.
#[inline(never)]
fn bounding_box(
    values: &[i16],
    dims: NonZeroUsize,
    unit: f32,
    centre: &mut [f32],
    half_sides: &mut [f32],
) -> (Spread, f32) {
    for (axis, (low, high)) in centre.iter_mut().zip(&mut *half_sides).enumerate() {
        let (least, most) = along(values, dims, axis)
            .fold((i16::MAX, i16::MIN), |(least, most), x| {
                (x.min(least), x.max(most))
            });
        (*low, *high) = (f32::from(least) * unit, f32::from(most) * unit);
    }
    let summary = Summary::from_corners(centre, half_sides, values.len() / dims);
    (summary.moments.spread, summary.moments.spread.radius)
}

#[inline(always)]
fn along(values: &[i16], dims: NonZeroUsize, axis: usize) -> impl Iterator<Item = i16> {
    let points = values.chunks_exact(dims.get());
    points.filter_map(move |point| point.get(axis).copied())
}

/// Writes the points' totals to `scratch.totals`, and gives their total weight.
struct Pool<'a, 'w> {
    pooling: Pooling<'a>,
    values: &'a [i16],
    dims: NonZeroUsize,
    gain: i64,
    offsets: &'a [i64],
    limit: i64,
    scratch: &'a mut Scratch<'w>,
}

impl Job for Pool<'_, '_> {
    type Output = i64;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> i64 {
        let (dims, width) = (self.dims.get(), tile::points::<L>());
        let mut points = self.values.chunks_exact(dims);
        self.pooling.run(
            lanes,
            self.scratch,
            #[inline(always)]
            |load| {
                let pairs = load
                    .input
                    .get_mut(..dims.div_ceil(2) * width)
                    .unwrap_or_default();
                pairs.fill(0);
                for ((lane, weight), point) in load.weights.iter_mut().enumerate().zip(&mut points)
                {
                    *weight = load.unit;
                    for (axis, (&value, offset)) in point.iter().zip(self.offsets).enumerate() {
                        let level = (i64::from(value) * self.gain - offset) >> PLACES;
                        let level = level.max(-self.limit).min(self.limit) as u16;
                        if let Some(pair) = pairs.get_mut(axis / 2 * width + lane) {
                            *pair |= i32::from(level) << (axis % 2 * 16);
                        }
                    }
                }
                load.filled as i64
            },
        )
    }
}
