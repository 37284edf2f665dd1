//! The cost of each arc, computed a row at a time or cached.

use super::shape::{Shape, Table};
use crate::Cloud;
use crate::distance::GroundCost;
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{Lanes, cost};
use crate::memory::{Arena, words_for};
use crate::transport::{MOST_TYPICAL_LENGTHS, lower_quintile};

/// Coordinates are scaled by a power of two, which is exact, until the largest is near 2^40. So no
/// unit is small or large enough for squares to leave the range of `f32`.
const SCALED_EXPONENT: i32 = 40;

/// A length, once scaled, far below the rounding of the largest coordinate.
const NEGLIGIBLE: f32 = power_of_two(-20);

/// Rows of the cache that are computed together, in many dimensions.
const ROW_BLOCK: usize = 8;

/// The scaled points, and the scales of their costs.
pub struct Costs<'w> {
    pub shape: Shape,
    pub ground: GroundCost,
    /// What the caller's coordinates were multiplied by.
    pub scale: f32,
    /// No arc costs more.
    pub largest: f32,
    /// The cost that is 1 in the solver's integer arithmetic.
    pub quantum: f32,
    per_quantum: f32,
    a_points: &'w mut [f32],
    b_tiles: &'w mut [f32],
    tile_width: usize,
    /// Every row if `cached`, otherwise the last one that was asked for.
    rows: &'w mut [f32],
    cached: bool,
}

impl<'w> Costs<'w> {
    pub const fn words(shape: Shape, cached: bool) -> usize {
        words_for::<f32>(shape.a_points.saturating_mul(shape.dims))
            .saturating_add(words_for::<f32>(shape.columns().saturating_mul(shape.dims)))
            .saturating_add(words_for::<f32>(Self::stored(shape, cached)))
    }

    const fn stored(shape: Shape, cached: bool) -> usize {
        let rows = if cached { shape.rows() } else { 1 };
        shape.columns().saturating_mul(rows)
    }

    pub fn new(shape: Shape, ground: GroundCost, cached: bool, arena: &mut Arena<'w>) -> Self {
        Self {
            shape,
            ground,
            scale: 1.0,
            largest: 0.0,
            quantum: 1.0,
            per_quantum: 1.0,
            a_points: arena.take(shape.a_points * shape.dims),
            b_tiles: arena.take(shape.columns() * shape.dims),
            tile_width: 1,
            rows: arena.take(Self::stored(shape, cached)),
            cached,
        }
    }

    /// Copies the points in, and fills the cache.
    #[inline(always)]
    pub fn load<L: Lanes>(&mut self, lanes: L, a: Cloud, b: Cloud) {
        let Shape { dims, .. } = self.shape;
        self.tile_width = L::WIDTH;
        let coordinates = a.points().map(|point| point.coordinates);
        for (own, given) in self.a_points.chunks_exact_mut(dims.max(1)).zip(coordinates) {
            own.iter_mut().zip(given).for_each(|(to, from)| *to = *from);
        }
        let coordinates = b.points().map(|point| point.coordinates);
        cost::fill_tiles::<L>(coordinates, dims, self.b_tiles);

        let magnitude = |values: &[f32]| values.iter().fold(0, |m, v| v.abs().to_bits().max(m));
        let largest = f32::from_bits(magnitude(self.a_points).max(magnitude(self.b_tiles)));
        let scale = power_of_two((SCALED_EXPONENT - exponent(largest)).min(100));
        self.a_points.iter_mut().for_each(|value| *value *= scale);
        self.b_tiles.iter_mut().for_each(|value| *value *= scale);
        self.scale = scale;

        if self.cached {
            self.fill_cache(lanes);
        }
        self.measure(lanes);
    }

    #[inline(always)]
    fn fill_cache<L: Lanes>(&mut self, lanes: L) {
        let (shape, mut done) = (self.shape, 0);
        if L::WIDTH > 1 && shape.dims > 3 {
            let blocks = self.rows.chunks_exact_mut(ROW_BLOCK * shape.columns());
            for (points, costs) in self
                .a_points
                .chunks_exact(ROW_BLOCK * shape.dims)
                .zip(blocks)
            {
                cost::rows::<L, ROW_BLOCK>(lanes, self.ground, points, self.b_tiles, costs);
                done += ROW_BLOCK;
            }
            for row in (0..done).filter(|_| shape.partial) {
                self.rows.put(row * shape.columns() + shape.b_points, 0.0);
            }
        }
        for row in done..shape.rows() {
            self.compute(lanes, row, row * shape.columns());
        }
    }

    #[inline(always)]
    fn measure<L: Lanes>(&mut self, lanes: L) {
        let b_points = self.shape.b_points;
        let costs = self.row(lanes, 0).iter().take(b_points);
        let farthest = costs.fold(0.0, |farthest, &cost| math::max(cost, farthest));

        // Any two points are joined by a path through A's first.
        let first = self.a_point(0);
        let others = self.a_points.chunks_exact(self.shape.dims.max(1));
        let mut a_squared = 0.0;
        for point in others {
            a_squared = math::max(cost::squared_along(lanes, first, point), a_squared);
        }
        let longest = (math::sqrt(a_squared) + self.ground.length(farthest)) * 1.01 + NEGLIGIBLE;
        self.largest = self.ground.of_length(longest);

        // A sum of costs along any path must fit in an i64.
        let path_bits = self.shape.node_count().checked_ilog2().unwrap_or_default() as i32 + 1;
        let shift = 61 - path_bits - exponent(self.largest);
        (self.per_quantum, self.quantum) = (power_of_two(shift), power_of_two(-shift));
    }

    /// The clouds' scale, far points apart, in the caller's unit.
    pub fn robust_scale(&self) -> f32 {
        let length = |row, sink| math::sqrt(self.step(row, sink).map(|step| step * step).sum());
        let counts = [self.shape.a_points, self.shape.b_points];
        let most = MOST_TYPICAL_LENGTHS * lower_quintile(counts, &length);
        math::max(
            math::min(most, self.ground.length(self.largest)),
            NEGLIGIBLE,
        ) / self.scale
    }

    /// The costs from source number `row` to every sink.
    #[inline(always)]
    pub fn row<L: Lanes>(&mut self, lanes: L, row: usize) -> &[f32] {
        let columns = self.shape.columns();
        let start = if self.cached { row * columns } else { 0 };
        if !self.cached {
            self.compute(lanes, row, 0);
        }
        self.rows.get(start..start + columns).unwrap_or_default()
    }

    #[cfg_attr(simd, inline(always))]
    fn compute<L: Lanes>(&mut self, lanes: L, row: usize, start: usize) {
        let Shape { dims, .. } = self.shape;
        let costs = self.rows.get_mut(start..start + self.shape.columns());
        let costs = costs.unwrap_or_default();
        match self.a_points.get(row * dims..(row + 1) * dims) {
            Some(point) => cost::row(lanes, self.ground, point, self.b_tiles, costs),
            None => costs.fill(0.0),
        }
        if self.shape.partial {
            costs.put(self.shape.b_points, 0.0);
        }
    }

    /// One entry of [`Costs::row`], to the bit.
    #[inline(always)]
    pub fn arc<L: Lanes>(&self, lanes: L, row: usize, sink: usize) -> f32 {
        if self.cached {
            return self.rows.at(row * self.shape.columns() + sink);
        }
        if row >= self.shape.a_points || sink >= self.shape.b_points {
            return 0.0;
        }
        let len = self.shape.dims * L::WIDTH;
        let start = sink / L::WIDTH * len;
        let tile = self.b_tiles.get(start..start + len).unwrap_or_default();
        let mut squares = [0.0; cost::MAX_WIDTH];
        let point = self.a_point(row);
        lanes.store(cost::squared_to_tile(lanes, point, tile), &mut squares);
        let squared = squares.at(sink % L::WIDTH);
        self.ground.of_square(squared)
    }

    /// `cost` in whole quanta, rounded down.
    #[inline(always)]
    pub fn quantiser(&self) -> impl Fn(f32) -> i64 + Copy + use<> {
        let per_quantum = self.per_quantum;
        move |cost| (cost * per_quantum) as i64
    }

    /// Bounds a cost's error: relative, and absolute from squares that underflow.
    pub fn error(&self) -> (f32, f32) {
        let underflow = 2.0 * self.shape.dims as f32 * f32::MIN_POSITIVE;
        let relative = cost::relative_error(self.shape.dims) + ROUNDOFF;
        match self.ground {
            GroundCost::Euclidean => (relative, math::sqrt(underflow)),
            GroundCost::Squared => (relative, underflow),
        }
    }

    #[inline(always)]
    fn a_point(&self, row: usize) -> &[f32] {
        let dims = self.shape.dims;
        let point = self.a_points.get(row * dims..(row + 1) * dims);
        point.unwrap_or_default()
    }

    /// The step from source number `row` to `sink`.
    pub fn step(&self, row: usize, sink: usize) -> impl Iterator<Item = f32> {
        (0..self.shape.dims).map(move |axis| self.step_along(row, sink, axis))
    }

    /// One axis of [`Costs::step`].
    pub fn step_along(&self, row: usize, sink: usize, axis: usize) -> f32 {
        let (width, dims) = (self.tile_width.max(1), self.shape.dims);
        let to = (sink / width * dims + axis) * width + sink % width;
        self.b_tiles.at(to) - self.a_points.at(row * dims + axis)
    }
}

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// The floor of a positive number's logarithm to base 2.
const fn exponent(value: f32) -> i32 {
    (value.to_bits() >> 23) as i32 - 127
}
