//! The two clouds, and the cost between their points.
//!
//! For partial transport each side gains a spare point that holds the mass left behind, and costs
//! nothing to reach. Mass sent between the two spare points only makes more of the rest move, so
//! the optimum is still that of the share.

use super::Options;
use super::points::Points;
use crate::Cloud;
use crate::distance::GroundCost;
use crate::kernel::cost::{self, MAX_WIDTH, padded};
use crate::kernel::{Isa, Job, Lanes};
use crate::memory::{Arena, copy, words_for};
use core::ops::Range;

/// From this many dimensions, the costs are worth keeping.
const MANY_DIMS: usize = 8;

/// Clustering a few points of more axes than this takes longer than the sweeps that it shortens.
const LONG_POINT: usize = 128;
const FEW_POINTS: usize = 512;

/// Rows of the cost matrix that are computed together.
const BLOCK: usize = if cfg!(simd) { 8 } else { 1 };

pub struct Problem<'a, 'w> {
    pub isa: Isa,
    pub ground: GroundCost,
    /// The rows.
    pub a: Points<'a, 'w>,
    /// The columns.
    pub b: Points<'a, 'w>,
    /// The columns' coordinates.
    pub tiles: &'w [f32],
    /// The costs from each real row, or nothing if they are computed on each use.
    matrix: &'w [f32],
    /// The number of the spare column, if there is one.
    spare_column: Option<usize>,
}

impl<'a, 'w> Problem<'a, 'w> {
    pub const fn words(rows: usize, columns: usize, dims: usize) -> usize {
        Points::words(rows)
            .saturating_add(Points::words(columns))
            .saturating_add(words_for::<f32>(padded(columns).saturating_mul(dims)))
    }

    /// The further memory that keeps the costs, where that pays.
    pub const fn matrix_words(rows: usize, columns: usize, dims: usize) -> usize {
        if dims < MANY_DIMS {
            return 0;
        }
        let whole_blocks = rows.div_ceil(BLOCK).saturating_mul(BLOCK);
        let matrix = words_for::<f32>(whole_blocks.saturating_mul(padded(columns)));
        matrix.saturating_add(words_for::<f32>(dims.saturating_mul(BLOCK)))
    }

    /// The problem from `a` to `b`, or from `a` to itself.
    pub fn new(
        a: Cloud<'a>,
        b: Option<Cloud<'a>>,
        options: Options,
        ground: GroundCost,
        arena: &mut Arena<'w>,
    ) -> Self {
        let spare = 1.0 - f64::from(options.share);
        let columns = b.unwrap_or(a);
        let clustered = columns.dims() <= LONG_POINT || columns.count() > FEW_POINTS;
        let columns = Points::new(columns, clustered, spare, arena);
        let tiles = arena.take(padded(columns.len()) * a.dims());
        options.isa.run(FillTiles(&columns, tiles));
        Self {
            isa: options.isa,
            ground,
            a: match b {
                Some(_) => Points::new(a, false, spare, arena),
                None => columns,
            },
            b: columns,
            tiles,
            matrix: &[],
            spare_column: (spare > 0.0).then_some(columns.cloud.count()),
        }
    }

    /// Computes every cost once, if that pays and `arena` has room beyond `reserved` words.
    pub fn keep_costs(&mut self, arena: &mut Arena<'w>, reserved: usize) {
        let (rows, dims) = (self.a.cloud.count(), self.a.cloud.dims());
        let needed = Self::matrix_words(rows, self.b.len(), dims);
        if needed > 0 && needed <= arena.left().saturating_sub(reserved) {
            let padded_columns = padded(self.b.len());
            let matrix = arena.take(rows.div_ceil(BLOCK) * BLOCK * padded_columns);
            self.isa.run(FillMatrix {
                problem: self,
                points: arena.take(BLOCK * dims),
                matrix,
            });
            self.matrix = matrix.get(..rows * padded_columns).unwrap_or_default();
        }
    }

    /// Writes the cost from row `index` to every column.
    #[inline(never)]
    pub fn costs(&self, index: usize, costs: &mut [f32]) {
        self.isa.run(Costs(self, index, costs));
        self.free_spare_column(0, costs);
    }

    /// One tile of [`Problem::costs`], to the bit. `point` is the row's coordinates.
    #[inline(always)]
    pub fn tile_costs<L: Lanes>(
        &self,
        lanes: L,
        (index, point): (usize, &[f32]),
        columns: &Range<usize>,
    ) -> [f32; MAX_WIDTH] {
        let costs = match self.kept(index).and_then(|row| row.get(columns.clone())) {
            Some(kept) => lanes.load(kept),
            None => {
                let values = columns.start * point.len()..columns.end * point.len();
                let tile = self.tiles.get(values).unwrap_or_default();
                let squared = cost::squared_to_tile(lanes, point, tile);
                self.ground.of_squares(lanes, squared)
            }
        };
        let mut tile = [0.0; MAX_WIDTH];
        lanes.store(costs, &mut tile);
        self.free_spare_column(columns.start, &mut tile);
        tile
    }

    #[inline(always)]
    fn kept(&self, index: usize) -> Option<&[f32]> {
        if self.matrix.is_empty() {
            return None;
        }
        let padded_columns = padded(self.b.len());
        self.matrix
            .get(index * padded_columns..)?
            .get(..padded_columns)
    }

    /// `costs` start at column `first`. The spare row needs no such care: it has no coordinates,
    /// so its costs come out as 0.
    #[inline(always)]
    fn free_spare_column(&self, first: usize, costs: &mut [f32]) {
        if let Some(column) = self.spare_column
            && let Some(cost) = costs.get_mut(column.wrapping_sub(first))
        {
            *cost = 0.0;
        }
    }
}

struct FillTiles<'p, 'a, 'w>(&'p Points<'a, 'w>, &'p mut [f32]);

impl Job for FillTiles<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        let Self(points, tiles) = self;
        let coordinates = (0..points.cloud.count()).map(|index| points.coordinates(index));
        cost::fill_tiles::<L>(coordinates, points.cloud.dims(), tiles);
    }
}

struct FillMatrix<'p, 'a, 'w> {
    problem: &'p Problem<'a, 'w>,
    /// Scratch for a block's coordinates.
    points: &'p mut [f32],
    matrix: &'p mut [f32],
}

impl Job for FillMatrix<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Problem { a, b, tiles, .. } = self.problem;
        let blocks = self.matrix.chunks_mut((BLOCK * padded(b.len())).max(1));
        for (block, costs) in blocks.enumerate() {
            let rows = self.points.chunks_mut(a.cloud.dims());
            for (index, to) in (block * BLOCK..).zip(rows) {
                let from = a.coordinates(index);
                copy(from, to);
            }
            cost::rows::<L, BLOCK>(lanes, self.problem.ground, self.points, tiles, costs);
        }
    }
}

struct Costs<'p, 'a, 'w>(&'p Problem<'a, 'w>, usize, &'p mut [f32]);

impl Job for Costs<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(problem, index, costs) = self;
        if let Some(kept) = problem.kept(index) {
            copy(kept, costs);
        } else {
            let point = problem.a.coordinates(index);
            cost::row(lanes, problem.ground, point, problem.tiles, costs);
        }
    }
}
