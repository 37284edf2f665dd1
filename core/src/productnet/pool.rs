//! Running every point through the encoder, a tile at a time, and totalling the features.
//!
//! Totals are integers, so on the quantised path neither the points' order nor the tile's width
//! can change them.

use super::shape::Scratch;
use crate::cloud::{Cloud, Point};
#[cfg(simd)]
use crate::kernel::cost::MAX_WIDTH;
use crate::kernel::dense::tile::{self, Scaling};
use crate::kernel::dense::{Layout, Stack, as_floats, as_floats_mut};
use crate::kernel::{Job, Lanes, rolled};

/// Tiles between moves of the running sums to the totals. It keeps integer sums from overflowing,
/// and float sums from losing digits.
const FLUSH_TILES: usize = 256;

/// The weight of each point of an unweighted cloud on the `f32` path: its totals' fixed point.
const FLOAT_UNIT: u32 = 1 << 24;

/// Writes a cloud's weighted totals to `scratch.totals`, and gives their total weight.
pub(super) struct Pool<'a, 'w> {
    pub encoder: &'a Stack<'a>,
    pub scaling: Scaling<'a>,
    /// Takes each feature's largest value for its total, as if one point held all the weight.
    pub by_max: bool,
    pub cloud: &'a Cloud<'a>,
    pub scratch: &'a mut Scratch<'w>,
}

impl Job for Pool<'_, '_> {
    type Output = i64;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> i64 {
        let Self {
            encoder,
            scaling,
            by_max,
            cloud,
            scratch,
        } = self;
        let (layout, width) = (encoder.layout(), tile::points::<L>());
        let is_weighted = cloud.is_weighted() && !by_max;
        let mut points = cloud.points();
        let mut plain = cloud
            .plain()
            .map(|all| all.chunks(width * cloud.dims().max(1)));
        let pooling = Pooling {
            encoder,
            count: cloud.count(),
            by_max,
            is_weighted,
        };
        pooling.run(
            lanes,
            scratch,
            #[inline(always)]
            |Load {
                 filled,
                 unit,
                 weights,
                 input,
                 spare,
             }| {
                let raw = as_floats_mut(spare)
                    .get_mut(..width * cloud.dims())
                    .unwrap_or_default();
                let weigh = |point: &Point| match is_weighted {
                    true => (point.weight / cloud.heaviest() * unit as f32) as u32,
                    false => unit,
                };
                let mut mass = 0;
                #[cfg(simd)]
                if L::WIDTH > 1 && cloud.dims() >= MAX_WIDTH {
                    let mut tile = [&[][..]; tile::VECTORS * MAX_WIDTH];
                    for ((weight, row), point) in weights.iter_mut().zip(&mut tile).zip(&mut points)
                    {
                        (*row, *weight) = (point.coordinates, weigh(&point));
                        mass += i64::from(*weight);
                    }
                    scaling.apply_long(lanes, layout, &tile, raw, input);
                    return mass;
                }
                if filled < width {
                    raw.fill(0.0);
                }
                if let Some(block) = plain.as_mut().and_then(Iterator::next) {
                    transpose::<L>(block, cloud.dims(), raw);
                    weights
                        .iter_mut()
                        .take(filled)
                        .for_each(|weight| *weight = unit);
                    mass += filled as i64 * i64::from(unit);
                } else {
                    for ((lane, weight), point) in weights.iter_mut().enumerate().zip(&mut points) {
                        for (row, &value) in
                            rolled(raw.chunks_exact_mut(width).zip(point.coordinates))
                        {
                            row.get_mut(lane).into_iter().for_each(|to| *to = value);
                        }
                        *weight = weigh(&point);
                        mass += i64::from(*weight);
                    }
                }
                scaling.apply(lanes, layout, raw, input);
                mass
            },
        )
    }
}

/// The loop over tiles, for points of any type.
pub(super) struct Pooling<'a> {
    pub encoder: &'a Stack<'a>,
    pub count: usize,
    pub by_max: bool,
    pub is_weighted: bool,
}

/// Where the next `filled` points go.
pub(super) struct Load<'t> {
    pub filled: usize,
    /// The heaviest point's weight.
    pub unit: u32,
    pub weights: &'t mut [u32],
    /// The encoder's input.
    pub input: &'t mut [i32],
    /// A tile of scratch.
    pub spare: &'t mut [i32],
}

impl Pooling<'_> {
    /// Totals the tiles that `load` fills, and adds up the weights that it gives.
    #[inline(always)]
    pub fn run<L: Lanes>(
        self,
        lanes: L,
        scratch: &mut Scratch,
        mut load: impl FnMut(Load) -> i64,
    ) -> i64 {
        let Self {
            encoder,
            count,
            by_max,
            is_weighted,
        } = self;
        let (layout, width) = (encoder.layout(), tile::points::<L>());
        let unit = match (is_weighted, layout.is_quantised()) {
            // As fine as 64-bit totals of 15-bit features allow.
            (true, _) => (1 << 31) >> (count | 1).ilog2().saturating_sub(15).min(31),
            (false, true) => 1,
            (false, false) => FLOAT_UNIT,
        };
        let [front, back] = &mut scratch.tiles;
        let weights = scratch.weights.get_mut(..width).unwrap_or_default();
        let sums = scratch
            .sums
            .get_mut(..scratch.totals.len() * L::WIDTH)
            .unwrap_or_default();
        let rows = if layout.is_quantised() {
            encoder.outputs().div_ceil(2)
        } else {
            encoder.outputs()
        };
        scratch.totals.fill(0);
        sums.fill(0);

        let (mut left, mut mass) = (count, 0_i64);
        let mut until_flush = FLUSH_TILES;
        while left > 0 {
            let filled = left.min(width);
            left -= filled;
            let (mut input, mut output) = (&mut **front, &mut **back);
            if filled < width {
                weights.fill(0);
            }
            mass += load(Load {
                filled,
                unit,
                weights,
                input,
                spare: output,
            });
            for layer in encoder.layers() {
                tile::forward(lanes, &layer, input, output);
                (input, output) = (output, input);
            }

            let features = input.get_mut(..rows * width).unwrap_or_default();
            if filled < width && (by_max || unit == 1) {
                clear_spare_lanes::<L>(features, weights);
            }
            if by_max {
                tile::keep_largest::<L>(layout, features, sums);
                continue;
            }
            if !layout.is_quantised() {
                let floats = as_floats_mut(output.get_mut(..width).unwrap_or_default());
                floats
                    .iter_mut()
                    .zip(&*weights)
                    .for_each(|(to, &weight)| *to = weight as f32);
                tile::add_floats(lanes, as_floats(features), floats, as_floats_mut(sums));
            } else if is_weighted {
                tile::add_weighted_ints::<L>(features, weights, scratch.totals);
            } else {
                tile::add_ints(lanes, features, sums);
            }

            until_flush -= 1;
            if until_flush == 0 || left == 0 {
                until_flush = FLUSH_TILES;
                let vectors = sums.chunks_exact_mut(L::WIDTH);
                for (total, sums) in rolled(scratch.totals.iter_mut().zip(vectors)) {
                    *total = total.wrapping_add(match layout.is_quantised() {
                        true => sums
                            .iter()
                            .fold(0, |all: i32, sum| all.wrapping_add(*sum))
                            .into(),
                        false => lanes.sum(lanes.load(as_floats(sums))) as i64,
                    });
                    lanes.store_ints(lanes.splat_ints(0), sums);
                }
            }
        }
        if by_max {
            store_largest::<L>(layout, sums, scratch.totals);
            return unit.into();
        }
        mass
    }
}

/// Reduces what [`tile::keep_largest`] kept to a total for each feature.
#[inline(always)]
fn store_largest<L: Lanes>(layout: Layout, largest: &[i32], totals: &mut [i64]) {
    let vectors = largest.chunks_exact(L::WIDTH);
    if layout.is_quantised() {
        for (totals, pairs) in rolled(totals.as_chunks_mut().0.iter_mut().zip(vectors)) {
            *totals = [0, 16].map(|shift| {
                let halves = pairs.iter().map(|pair| pair >> shift & 0xffff);
                halves.fold(0, i32::max).into()
            });
        }
    } else {
        for (total, bits) in rolled(totals.iter_mut().zip(vectors)) {
            let largest = f32::from_bits(bits.iter().copied().fold(0, i32::max) as u32);
            *total = (largest * FLOAT_UNIT as f32) as i64;
        }
    }
}

/// Turns points that follow each other into a row for each axis.
#[inline(always)]
fn transpose<L: Lanes>(points: &[f32], dims: usize, tile: &mut [f32]) {
    // With the stride and the length known, the compiler uses shuffles or unrolls.
    let is_full = points.len() == dims * tile::points::<L>();
    match dims {
        2 if is_full => transpose_known::<L, 2>(points, tile),
        3 if is_full => transpose_known::<L, 3>(points, tile),
        _ => {
            for (axis, row) in rolled(tile.chunks_exact_mut(tile::points::<L>()).enumerate()) {
                for (to, point) in row.iter_mut().zip(points.chunks_exact(dims.max(1))) {
                    *to = point.get(axis).copied().unwrap_or_default();
                }
            }
        }
    }
}

#[inline(always)]
fn transpose_known<L: Lanes, const DIMS: usize>(points: &[f32], tile: &mut [f32]) {
    let width = tile::points::<L>();
    let (Some(points), Some(tile)) = (points.get(..DIMS * width), tile.get_mut(..DIMS * width))
    else {
        return;
    };
    for lane in 0..width {
        for axis in 0..DIMS {
            tile[axis * width + lane] = points[lane * DIMS + axis];
        }
    }
}

/// Zeroes the lanes that hold no point. Their weights are 0.
#[inline(always)]
fn clear_spare_lanes<L: Lanes>(tile: &mut [i32], weights: &[u32]) {
    for row in rolled(tile.chunks_exact_mut(tile::points::<L>())) {
        for (pair, weight) in row.iter_mut().zip(weights) {
            *pair &= -i32::from(*weight > 0);
        }
    }
}
