//! The cost of moving one point to each of many.
//!
//! The many are stored in tiles: `L::WIDTH` points at a time, axis by axis, so that one load
//! fetches an axis of a whole tile. With one lane, that is plain points one after another.
//! Costs come from differences, never from `|x|^2 + |y|^2 - 2 x.y`, which cancels.

use super::math::{self, ROUNDOFF};
use super::{Lanes, Scalar};
use core::ops::Mul;

/// The most lanes that any instruction set of this target has.
pub const MAX_WIDTH: usize = if cfg!(simd) { 16 } else { 1 };

/// What moving a unit of mass costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundCost {
    /// The square of the distance, for W2.
    Squared,
    /// The distance, for W1.
    Euclidean,
}

impl GroundCost {
    /// The cost of a move with this squared length.
    #[inline(always)]
    pub fn of_square(self, squared: f32) -> f32 {
        self.of_squares(Scalar, squared)
    }

    /// The same in each lane.
    #[inline(always)]
    pub fn of_squares<L: Lanes>(self, lanes: L, squared: L::Floats) -> L::Floats {
        match self {
            Self::Squared => squared,
            Self::Euclidean => lanes.sqrt(squared),
        }
    }

    /// The cost of a move with this length.
    #[inline(always)]
    pub fn of_length<T: Copy + Mul<Output = T>>(self, length: T) -> T {
        match self {
            Self::Squared => length * length,
            Self::Euclidean => length,
        }
    }

    /// The length of a move that costs this much.
    #[inline(always)]
    pub fn length(self, cost: f32) -> f32 {
        match self {
            Self::Squared => math::sqrt(cost),
            Self::Euclidean => cost,
        }
    }
}

/// `points` rounded up to whole tiles of any instruction set.
pub const fn padded(points: usize) -> usize {
    points.div_ceil(MAX_WIDTH).saturating_mul(MAX_WIDTH)
}

/// Bounds the relative error of a squared distance, or of its root, in `dims` dimensions. Squares
/// that underflow add at most `dims * f32::MIN_POSITIVE` to a squared distance.
#[inline(always)]
pub const fn relative_error(dims: usize) -> f32 {
    1.01 * (dims + 3) as f32 * ROUNDOFF
}

/// Fills all of `tiles`, whose length is `padded(count) * dims`. The last point fills the spare
/// lanes, so that their costs are finite.
#[inline(always)]
pub fn fill_tiles<'p, L: Lanes>(
    mut points: impl Iterator<Item = &'p [f32]>,
    dims: usize,
    tiles: &mut [f32],
) {
    let mut point: &[f32] = &[];
    for tile in tiles.chunks_exact_mut(dims.saturating_mul(L::WIDTH).max(1)) {
        let mut lanes = [point; MAX_WIDTH];
        for lane in lanes.iter_mut().take(L::WIDTH) {
            point = points.next().unwrap_or(point);
            *lane = point;
        }
        for (axis, values) in tile.chunks_exact_mut(L::WIDTH).enumerate() {
            for (value, point) in values.iter_mut().zip(&lanes) {
                *value = point.get(axis).copied().unwrap_or_default();
            }
        }
    }
}

/// The squared distances from `point` to the points of one tile.
#[inline(always)]
pub fn squared_to_tile<L: Lanes>(lanes: L, point: &[f32], tile: &[f32]) -> L::Floats {
    let mut axes = point.iter().zip(tile.chunks_exact(L::WIDTH));
    let Some((first, axis)) = axes.next() else {
        return lanes.splat(0.0);
    };
    let step = lanes.load(axis) - lanes.splat(*first);
    let mut sum = step * step;
    for (value, axis) in axes {
        let step = lanes.load(axis) - lanes.splat(*value);
        sum = lanes.mul_add(step, step, sum);
    }
    sum
}

/// Writes the cost from `point` to every point of `tiles`, spare lanes included.
#[inline(always)]
pub fn row<L: Lanes>(
    lanes: L,
    ground: GroundCost,
    point: &[f32],
    tiles: &[f32],
    costs: &mut [f32],
) {
    // The arms are alike, but the first two know their length, and so unroll.
    match *point {
        [x, y] => row_of(lanes, ground, &[x, y], tiles, costs),
        [x, y, z] => row_of(lanes, ground, &[x, y, z], tiles, costs),
        _ => row_of(lanes, ground, point, tiles, costs),
    }
}

#[inline(always)]
fn row_of<L: Lanes>(lanes: L, ground: GroundCost, point: &[f32], tiles: &[f32], costs: &mut [f32]) {
    let tiles = tiles.chunks_exact(point.len().saturating_mul(L::WIDTH).max(1));
    for (tile, costs) in tiles.zip(costs.chunks_exact_mut(L::WIDTH)) {
        let squared = squared_to_tile(lanes, point, tile);
        lanes.store(ground.of_squares(lanes, squared), costs);
    }
}

/// Like [`row`], for `ROWS` points that lie one after another, into as many rows. In many
/// dimensions it is several times faster: each load serves them all, and their sums overlap.
#[inline(always)]
pub fn rows<L: Lanes, const ROWS: usize>(
    lanes: L,
    ground: GroundCost,
    points: &[f32],
    tiles: &[f32],
    costs: &mut [f32],
) {
    let (dims, columns) = (points.len() / ROWS, costs.len() / ROWS);
    // Slices of one known length need no checks in the loop.
    let mut own = [points; ROWS];
    for (row, own) in own.iter_mut().enumerate() {
        let Some(point) = points.get(row * dims..).and_then(|rest| rest.get(..dims)) else {
            return;
        };
        *own = point;
    }
    for (index, tile) in tiles
        .chunks_exact(dims.saturating_mul(L::WIDTH).max(1))
        .enumerate()
    {
        let mut sums = [lanes.splat(0.0); ROWS];
        for (axis, values) in (0..dims).zip(tile.chunks_exact(L::WIDTH)) {
            let values = lanes.load(values);
            for (sum, point) in sums.iter_mut().zip(own) {
                let step = values - lanes.splat(point.get(axis).copied().unwrap_or_default());
                *sum = lanes.mul_add(step, step, *sum);
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            let to = costs
                .get_mut(row * columns + index * L::WIDTH..)
                .unwrap_or_default();
            lanes.store(ground.of_squares(lanes, sum), to);
        }
    }
}

/// The cost between two points.
#[inline(always)]
pub fn between(ground: GroundCost, a: &[f32], b: &[f32]) -> f32 {
    let squared = squared_to_tile(super::Scalar, a, b);
    ground.of_square(squared)
}

/// The squared distance between two long points.
#[inline(always)]
pub(crate) fn squared_along<L: Lanes>(lanes: L, a: &[f32], b: &[f32]) -> f32 {
    // Two sums, since each addition waits for the one before.
    let mut sums = [lanes.splat(0.0); 2];
    let (a, b) = (a.chunks_exact(2 * L::WIDTH), b.chunks_exact(2 * L::WIDTH));
    let rest = between(GroundCost::Squared, a.remainder(), b.remainder());
    for (a, b) in a.zip(b) {
        let halves = a.chunks_exact(L::WIDTH).zip(b.chunks_exact(L::WIDTH));
        for (sum, (a, b)) in sums.iter_mut().zip(halves) {
            let step = lanes.load(a) - lanes.load(b);
            *sum = lanes.mul_add(step, step, *sum);
        }
    }
    lanes.sum(sums[0] + sums[1]) + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Isa, Job};

    struct Row<'a>(GroundCost, &'a [f32], &'a [f32]);

    impl Job for Row<'_> {
        type Output = Vec<f32>;
        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Vec<f32> {
            let Self(ground, point, many) = self;
            let len = padded(many.len() / point.len());
            let (mut tiles, mut costs) = (vec![f32::NAN; len * point.len()], vec![f32::NAN; len]);
            fill_tiles::<L>(many.chunks(point.len()), point.len(), &mut tiles);
            row(lanes, ground, point, &tiles, &mut costs);
            costs
        }
    }

    /// Three points' costs, together and a row at a time.
    struct Rows<'a>(GroundCost, &'a [f32], &'a [f32]);

    impl Job for Rows<'_> {
        type Output = [Vec<f32>; 2];
        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Self::Output {
            let Self(ground, points, many) = self;
            let dims = points.len() / 3;
            let len = padded(many.len() / dims);
            let (mut tiles, mut costs) = (vec![0.0; len * dims], vec![f32::NAN; 3 * len]);
            fill_tiles::<L>(many.chunks(dims), dims, &mut tiles);
            rows::<L, 3>(lanes, ground, points, &tiles, &mut costs);
            let singly = |point| Row(ground, point, many).run(lanes);
            [costs, points.chunks(dims).flat_map(singly).collect()]
        }
    }

    #[test]
    fn rows_together_equal_rows_alone_at_every_tail_length() {
        for count in 1..=33 {
            let dims = 4 + count % 5;
            let values: Vec<f32> = (0..(3 + count) * dims).map(|i| (i as f32).sin()).collect();
            let (points, many) = values.split_at(3 * dims);
            for isa in Isa::all() {
                let [together, alone] = isa.run(Rows(
                    [GroundCost::Euclidean, GroundCost::Squared][count % 2],
                    points,
                    many,
                ));
                assert_eq!(together, alone, "{}, {count} points", isa.name());
            }
        }
    }

    #[test]
    fn every_instruction_set_is_within_the_stated_error() {
        for (dims, ground) in [
            (1, GroundCost::Euclidean),
            (2, GroundCost::Squared),
            (3, GroundCost::Euclidean),
            (3, GroundCost::Squared),
            (50, GroundCost::Euclidean),
        ] {
            let values: Vec<f32> = (0..38 * dims).map(|i| 100.0 + (i as f32).sin()).collect();
            let (point, many) = values.split_at(dims);
            for isa in Isa::all() {
                let costs = isa.run(Row(ground, point, many));
                assert!(costs.iter().all(|cost| cost.is_finite()));
                for (other, cost) in many.chunks(dims).zip(costs) {
                    let steps = point.iter().zip(other).map(|(a, b)| f64::from(a - b));
                    let squared: f64 = steps.map(|step| step * step).sum();
                    let truth = match ground {
                        GroundCost::Euclidean => squared.sqrt(),
                        GroundCost::Squared => squared,
                    };
                    for cost in [cost, between(ground, point, other)] {
                        let error = (f64::from(cost) - truth).abs();
                        assert!(error <= truth * f64::from(relative_error(dims)));
                    }
                }
            }
        }
    }
}
