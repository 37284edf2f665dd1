//! The Gibbs kernel `K_ij = exp((f_i + g_j - C_ij) / epsilon)`, truncated, and cached as far as
//! memory allows.
//!
//! `f` is the c-transform of `g`, so the largest entry of each row is exactly 1 at any epsilon.
//! Tiles whose entries are all negligible are left out (Schmitzer, arXiv 1610.06519). A row that
//! does not fit in the cache is computed again on each use, to the same bits.

use super::problem::Problem;
use crate::kernel::cost::padded;
use crate::kernel::{Job, Lanes, exp2};
use crate::memory::{Arena, Word, words_for};
use core::f32::consts::LOG2_E;

/// The potential of a spare lane or a full column: no cost can make up for it.
pub const CLOSED: f32 = -1e38;

/// Smaller entries are raised to 2 to this power, so that no product is subnormal, which is slow.
const LEAST_POWER: f32 = -60.0;

/// The tiles of one row that matter.
#[derive(Clone, Copy, Default)]
pub struct Row<'k> {
    /// The first column of each tile.
    columns: &'k [u32],
    entries: &'k [f32],
}

impl<'k> Row<'k> {
    /// Each tile's columns, and its entries.
    #[inline(always)]
    pub fn tiles<L: Lanes>(self) -> impl Iterator<Item = (core::ops::Range<usize>, &'k [f32])> {
        let columns = self
            .columns
            .iter()
            .map(|&first| first as usize..first as usize + L::WIDTH);
        columns.zip(self.entries.chunks_exact(L::WIDTH))
    }

    /// The row's product with `vector`.
    #[inline(always)]
    pub fn dot<L: Lanes>(self, lanes: L, vector: &[f32]) -> f32 {
        let mut sum = lanes.splat(0.0);
        for (columns, entries) in self.tiles::<L>() {
            let Some(values) = vector.get(columns) else {
                break;
            };
            sum = lanes.mul_add(lanes.load(entries), lanes.load(values), sum);
        }
        lanes.sum(sum)
    }
}

pub struct Gibbs<'w> {
    pub epsilon: f32,
    /// Entries under 2 to minus this power are negligible.
    pub cut: f32,
    pub f: &'w mut [f32],
    pub g: &'w mut [f32],
    /// Scratch for one row.
    pub costs: &'w mut [f32],
    /// The count of tiles up to the end of each cached row.
    ends: &'w mut [u32],
    cached_rows: usize,
    /// The cache. There is always room for one more whole row after the cached ones.
    columns: &'w mut [u32],
    entries: &'w mut [f32],
}

impl<'w> Gibbs<'w> {
    /// The least memory, which caches nothing.
    pub const fn words(rows: usize, columns: usize) -> usize {
        let (down, padded_columns) = (words_for::<f32>(rows), words_for::<f32>(padded(columns)));
        // The last term covers alignment, however the cache is shared out.
        down.saturating_mul(2)
            .saturating_add(padded_columns.saturating_mul(4))
            .saturating_add(4 * words_for::<f32>(1))
    }

    /// The further memory that caches every row at any epsilon.
    pub const fn cache_words(rows: usize, columns: usize) -> usize {
        // Each tile has its entries and its first column. NEON's tiles are the narrowest, at four.
        let eighths = if cfg!(simd) { 5 } else { 8 };
        padded(columns)
            .saturating_mul(rows)
            .div_ceil(8)
            .saturating_mul(eighths)
    }

    /// Takes all that is left of `arena`. Potentials start at 0.
    pub fn new(problem: &Problem, mut arena: Arena<'w>) -> Self {
        let (rows, padded_columns) = (problem.a.len(), padded(problem.b.len()));
        let (f, ends, costs) = (
            arena.take(rows),
            arena.take(rows),
            arena.take(padded_columns),
        );
        let g: &mut [f32] = arena.take(padded_columns);
        for (column, g) in g.iter_mut().enumerate() {
            *g = if column < problem.b.len() {
                0.0
            } else {
                CLOSED
            };
        }
        let width = problem.isa.width();
        let spare = arena.left().saturating_sub(2 * words_for::<f32>(1));
        let tiles =
            (spare * (size_of::<Word>() / size_of::<f32>()) / (width + 1)).min(i32::MAX as usize);
        let (columns, entries) = (arena.take(tiles), arena.take(tiles * width));
        Self {
            epsilon: 1.0,
            cut: 0.0,
            f,
            g,
            costs,
            ends,
            cached_rows: 0,
            columns,
            entries,
        }
    }

    /// Sets `f` to the c-transform of `g`, writes the c-transform of that to `transform`, and
    /// fills the cache. Costs O(n m dims).
    pub fn build(&mut self, problem: &Problem, transform: &mut [f32]) {
        transform.fill(f32::MAX);
        self.cached_rows = 0;
        let width = problem.isa.width();
        for index in 0..problem.a.len() {
            let end = self.compute(problem, index, transform);
            let has_room = (self.columns.len() - end) * width >= self.g.len();
            if let Some(to) = self
                .ends
                .get_mut(index)
                .filter(|_| has_room && index == self.cached_rows)
            {
                *to = end as u32;
                self.cached_rows += 1;
            }
        }
    }

    /// Row `index`, from the cache if it is there.
    #[inline(always)]
    pub fn row<L: Lanes>(&mut self, problem: &Problem, index: usize) -> Row<'_> {
        let (start, end) = match index < self.cached_rows {
            true => (self.start(index), self.start(index + 1)),
            false => (
                self.start(self.cached_rows),
                self.compute(problem, index, &mut []),
            ),
        };
        Row {
            columns: self.columns.get(start..end).unwrap_or_default(),
            entries: self
                .entries
                .get(start * L::WIDTH..end * L::WIDTH)
                .unwrap_or_default(),
        }
    }

    #[inline(always)]
    fn start(&self, index: usize) -> usize {
        self.ends
            .get(index.wrapping_sub(1))
            .map_or(0, |&end| end as usize)
    }

    /// Writes row `index` after the cached rows, and returns where it ends.
    #[inline(never)]
    fn compute(&mut self, problem: &Problem, index: usize, transform: &mut [f32]) -> usize {
        problem.costs(index, self.costs);
        problem.isa.run(Compute {
            gibbs: self,
            index,
            transform,
        })
    }
}

struct Compute<'g, 'w> {
    gibbs: &'g mut Gibbs<'w>,
    index: usize,
    transform: &'g mut [f32],
}

impl Job for Compute<'_, '_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> usize {
        let start = self.gibbs.start(self.gibbs.cached_rows);
        let Gibbs {
            epsilon,
            cut,
            f,
            g,
            costs,
            columns,
            entries,
            ..
        } = self.gibbs;
        let least = least_difference(lanes, costs, g);
        if let Some(f) = f.get_mut(self.index) {
            *f = least;
        }
        let least = lanes.splat(least);
        for (to, costs) in self
            .transform
            .chunks_exact_mut(L::WIDTH)
            .zip(costs.chunks_exact(L::WIDTH))
        {
            lanes.store(lanes.min(lanes.load(to), lanes.load(costs) - least), to);
        }

        let (rate, limit) = (
            lanes.splat(-LOG2_E / *epsilon),
            lanes.splat(*cut * *epsilon / LOG2_E),
        );
        let columns = columns.get_mut(start..).unwrap_or_default();
        let entries = entries.get_mut(start * L::WIDTH..).unwrap_or_default();
        let mut free = columns.iter_mut().zip(entries.chunks_exact_mut(L::WIDTH));
        let mut end = start;
        let tiles = costs.chunks_exact(L::WIDTH).zip(g.chunks_exact(L::WIDTH));
        for (tile, (costs, g)) in tiles.enumerate() {
            let slack = lanes.load(costs) - lanes.load(g) - least;
            if lanes.below(slack, limit) != 0
                && let Some((column, entries)) = free.next()
            {
                *column = (tile * L::WIDTH) as u32;
                lanes.store(
                    exp2(lanes, lanes.max(slack * rate, lanes.splat(LEAST_POWER))),
                    entries,
                );
                end += 1;
            }
        }
        end
    }
}

/// The least of `costs[j] - potentials[j]`.
#[inline(always)]
pub fn least_difference<L: Lanes>(lanes: L, costs: &[f32], potentials: &[f32]) -> f32 {
    let mut least = lanes.splat(f32::MAX);
    for (costs, potentials) in costs
        .chunks_exact(L::WIDTH)
        .zip(potentials.chunks_exact(L::WIDTH))
    {
        least = lanes.min(least, lanes.load(costs) - lanes.load(potentials));
    }
    lanes.least(least)
}
