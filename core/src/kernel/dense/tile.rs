//! Point layers. A tile has a row for each feature and a lane for each point, so any layer size
//! fills the lanes. Quantised, a row holds two features, as 16-bit pairs.

use super::layout::POINT_GROUP;
use super::{Dense, Layout, as_floats, as_floats_mut};
#[cfg(simd)]
use crate::kernel::cost::MAX_WIDTH;
use crate::kernel::{Lanes, rolled};
use core::array::from_fn;

/// Vectors in a row. Three vectors by four outputs fill AVX2's registers, and three points by
/// two outputs fill a Cortex-M4's.
pub const VECTORS: usize = 3;

/// Points in a tile, and so words in each of its rows.
pub const fn points<L: Lanes>() -> usize {
    VECTORS * L::WIDTH
}

/// Runs a point layer from the tile `input` to the tile `output`, which need the layer's room.
#[inline(always)]
pub fn forward<L: Lanes>(lanes: L, layer: &Dense, input: &[i32], output: &mut [i32]) {
    match layer.form.layout {
        Layout::PointFloats => floats(lanes, layer, as_floats(input), as_floats_mut(output)),
        #[cfg(dsp)]
        Layout::PointInts => super::dsp::tile(layer, input, output),
        #[cfg(not(dsp))]
        Layout::PointInts => ints(lanes, layer, input, output),
        Layout::VectorFloats | Layout::VectorInts => {}
    }
}

#[inline(always)]
fn floats<L: Lanes>(lanes: L, layer: &Dense, input: &[f32], output: &mut [f32]) {
    let slope = lanes.splat(layer.form.activation.negative_slope());
    let groups = layer.floats().chunks_exact(layer.form.block_words().max(1));
    for (group, output) in groups.zip(output.chunks_exact_mut(POINT_GROUP * points::<L>())) {
        let [biases, weights @ ..] = group.as_chunks::<POINT_GROUP>().0 else {
            return;
        };
        let mut sums = [[lanes.splat(0.0); VECTORS]; POINT_GROUP];
        for (sums, &bias) in sums.iter_mut().zip(biases) {
            *sums = [lanes.splat(bias); VECTORS];
        }
        for (weights, row) in weights.iter().zip(input.chunks_exact(points::<L>())) {
            let row = load_row(lanes, row);
            for (sums, &weight) in sums.iter_mut().zip(weights) {
                for (sum, values) in sums.iter_mut().zip(row) {
                    *sum = lanes.mul_add(values, lanes.splat(weight), *sum);
                }
            }
        }
        for (sum, to) in sums
            .as_flattened()
            .iter()
            .zip(output.chunks_exact_mut(L::WIDTH))
        {
            lanes.store(lanes.max(*sum, *sum * slope), to);
        }
    }
}

#[cfg(not(dsp))]
#[inline(always)]
fn ints<L: Lanes>(lanes: L, layer: &Dense, input: &[i32], output: &mut [i32]) {
    let block = layer.form.block_words();
    let groups = layer.words.chunks_exact((2 * block).max(1));
    for (group, output) in groups.zip(output.chunks_exact_mut(2 * points::<L>())) {
        let (first, second) = group.split_at_checked(block).unwrap_or_default();
        let ([[a, b], first @ ..], [[c, d], second @ ..]) =
            (first.as_chunks().0, second.as_chunks().0)
        else {
            return;
        };
        let mut sums = [[lanes.splat_ints(0); VECTORS]; POINT_GROUP];
        for (sums, &bias) in sums.iter_mut().zip([a, b, c, d]) {
            *sums = [lanes.splat_ints(bias); VECTORS];
        }
        let weights = first.iter().zip(second);
        for (([a, b], [c, d]), row) in weights.zip(input.chunks_exact(points::<L>())) {
            let row = load_int_row(lanes, row);
            for (sums, &pair) in sums.iter_mut().zip([a, b, c, d]) {
                for (sum, pairs) in sums.iter_mut().zip(row) {
                    *sum = lanes.dot(*sum, pairs, pair);
                }
            }
        }
        let rows = output.chunks_exact_mut(points::<L>());
        for ([first, second], row) in sums.as_chunks().0.iter().zip(rows) {
            for ((first, second), to) in
                first.iter().zip(second).zip(row.chunks_exact_mut(L::WIDTH))
            {
                lanes.store_ints(lanes.rectify(*first, *second), to);
            }
        }
    }
}

/// How coordinates become a network's inputs: `(x - centre) * gain`, clamped to `limit` either way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scaling<'a> {
    /// A value for each axis.
    pub centre: &'a [f32],
    /// Inputs for each unit of length.
    pub gain: f32,
    /// The largest input. At most `i16::MAX` for a quantised layer.
    pub limit: f32,
}

impl Scaling<'_> {
    /// Scales a tile of coordinates into the tile that a layer of `layout` takes.
    #[inline(always)]
    pub fn apply<L: Lanes>(&self, lanes: L, layout: Layout, raw: &[f32], output: &mut [i32]) {
        let mut axes = raw.chunks_exact(points::<L>()).zip(self.centre);
        for row in output.chunks_exact_mut(points::<L>()) {
            let Some((coordinates, &centre)) = axes.next() else {
                return;
            };
            let first = self.scale_row(lanes, coordinates, centre);
            if layout.is_quantised() {
                let second = match axes.next() {
                    Some((coordinates, &centre)) => self.scale_row(lanes, coordinates, centre),
                    None => [lanes.splat(0.0); VECTORS],
                };
                for ((first, second), to) in first
                    .into_iter()
                    .zip(second)
                    .zip(row.chunks_exact_mut(L::WIDTH))
                {
                    lanes.store_ints(lanes.round(first, second), to);
                }
            } else {
                for (values, to) in first
                    .into_iter()
                    .zip(as_floats_mut(row).chunks_exact_mut(L::WIDTH))
                {
                    lanes.store(values, to);
                }
            }
        }
    }

    /// As [`apply`](Self::apply), straight from a tile's points, of which the spare ones are empty.
    /// It takes a vector of axes at a time through `raw`, which so stays in the nearest cache.
    #[cfg(simd)]
    #[inline(always)]
    pub fn apply_long<L: Lanes>(
        &self,
        lanes: L,
        layout: Layout,
        tile: &[&[f32]],
        raw: &mut [f32],
        output: &mut [i32],
    ) {
        let rows = L::WIDTH >> usize::from(layout.is_quantised());
        let parts = self
            .centre
            .chunks(L::WIDTH)
            .zip(output.chunks_mut(rows * points::<L>()));
        for (part, (centre, output)) in parts.enumerate() {
            for (vector, some) in tile.chunks_exact(L::WIDTH).take(VECTORS).enumerate() {
                let square = transposed(lanes, some, part * L::WIDTH);
                for axis in 0..L::WIDTH {
                    lanes.store(
                        square[axis],
                        &mut raw[axis * points::<L>() + vector * L::WIDTH..],
                    );
                }
            }
            Scaling { centre, ..*self }.apply(lanes, layout, raw, output);
        }
    }

    #[inline(always)]
    fn scale_row<L: Lanes>(&self, lanes: L, row: &[f32], centre: f32) -> [L::Floats; VECTORS] {
        let mut row = load_row(lanes, row);
        for values in &mut row {
            let scaled = (*values - lanes.splat(centre)) * lanes.splat(self.gain);
            *values = lanes.min(
                lanes.max(scaled, lanes.splat(-self.limit)),
                lanes.splat(self.limit),
            );
        }
        row
    }
}

/// A vector for each axis from `first` on, with a lane for each point. Missing values are 0.
#[cfg(simd)]
#[inline(always)]
fn transposed<L: Lanes>(lanes: L, points: &[&[f32]], first: usize) -> [L::Floats; MAX_WIDTH] {
    let mut square = [lanes.splat(0.0); MAX_WIDTH];
    for lane in 0..L::WIDTH {
        let rest = points[lane].get(first..).unwrap_or_default();
        if rest.len() >= L::WIDTH {
            square[lane] = lanes.load(rest);
        } else if !rest.is_empty() {
            square[lane] = lanes.load(&padded(rest));
        }
    }
    // Each perfect shuffle turns a value's row and column, as one number, by a bit.
    for _ in 0..L::WIDTH.ilog2() {
        let before = square;
        for row in 0..L::WIDTH / 2 {
            [square[2 * row], square[2 * row + 1]] =
                lanes.interleave(before[row], before[row + L::WIDTH / 2]);
        }
    }
    square
}

#[cfg(simd)]
#[inline(always)]
fn padded(values: &[f32]) -> [f32; MAX_WIDTH] {
    from_fn(|at| values.get(at).copied().unwrap_or_default())
}

/// Adds each row of `tile`, times `weights`, to that feature's vector in `sums`.
#[inline(always)]
pub(crate) fn add_floats<L: Lanes>(lanes: L, tile: &[f32], weights: &[f32], sums: &mut [f32]) {
    let weights = load_row(lanes, weights);
    for (row, to) in rolled(
        tile.chunks_exact(points::<L>())
            .zip(sums.chunks_exact_mut(L::WIDTH)),
    ) {
        let mut sum = lanes.load(to);
        for (values, weights) in load_row(lanes, row).into_iter().zip(weights) {
            sum = lanes.mul_add(values, weights, sum);
        }
        lanes.store(sum, to);
    }
}

/// Adds each row of a quantised `tile` to its two features' vectors in `sums`.
#[inline(always)]
pub(crate) fn add_ints<L: Lanes>(lanes: L, tile: &[i32], sums: &mut [i32]) {
    for (row, to) in tile
        .chunks_exact(points::<L>())
        .zip(sums.chunks_exact_mut(2 * L::WIDTH))
    {
        let (first, second) = to.split_at_mut_checked(L::WIDTH).unwrap_or_default();
        let sums = [lanes.load_ints(first), lanes.load_ints(second)];
        let sums = lanes.add_halves(sums, load_int_row(lanes, row));
        lanes.store_ints(sums[0], first);
        lanes.store_ints(sums[1], second);
    }
}

/// Adds each row of a quantised `tile`, times `weights`, to its two features' totals.
#[inline(always)]
pub(crate) fn add_weighted_ints<L: Lanes>(tile: &[i32], weights: &[u32], totals: &mut [i64]) {
    for (row, totals) in rolled(
        tile.chunks_exact(points::<L>())
            .zip(totals.as_chunks_mut::<2>().0),
    ) {
        let mut sums = [0, 0];
        for (&pair, &weight) in row.iter().zip(weights) {
            sums[0] += u64::from(pair as u32 & 0xffff) * u64::from(weight);
            sums[1] += u64::from(pair as u32 >> 16) * u64::from(weight);
        }
        *totals = from_fn(|half| totals[half].wrapping_add_unsigned(sums[half]));
    }
}

/// Raises each row's vector in `largest`, which starts at 0, to the row's values in `tile`.
#[inline(always)]
pub(crate) fn keep_largest<L: Lanes>(layout: Layout, tile: &[i32], largest: &mut [i32]) {
    #[inline(always)]
    fn raise<T: Copy + Ord>(tile: &[T], largest: &mut [T], width: usize) {
        for (row, largest) in rolled(
            tile.chunks_exact(VECTORS * width)
                .zip(largest.chunks_exact_mut(width)),
        ) {
            for values in row.chunks_exact(width) {
                largest
                    .iter_mut()
                    .zip(values)
                    .for_each(|(largest, &value)| *largest = value.max(*largest));
            }
        }
    }
    match layout.is_quantised() {
        true => raise::<i16>(
            bytemuck::must_cast_slice(tile),
            bytemuck::must_cast_slice_mut(largest),
            2 * L::WIDTH,
        ),
        // Floats that are not negative order as their bits do.
        false => raise(tile, largest, L::WIDTH),
    }
}

#[inline(always)]
fn load_row<L: Lanes>(lanes: L, row: &[f32]) -> [L::Floats; VECTORS] {
    let mut vectors = [lanes.splat(0.0); VECTORS];
    for (vector, from) in vectors.iter_mut().zip(row.chunks_exact(L::WIDTH)) {
        *vector = lanes.load(from);
    }
    vectors
}

#[inline(always)]
fn load_int_row<L: Lanes>(lanes: L, row: &[i32]) -> [L::Ints; VECTORS] {
    let mut vectors = [lanes.splat_ints(0); VECTORS];
    for (vector, from) in vectors.iter_mut().zip(row.chunks_exact(L::WIDTH)) {
        *vector = lanes.load_ints(from);
    }
    vectors
}
