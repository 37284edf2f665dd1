//! A network's working memory.

use crate::kernel::dense::tile::VECTORS;
use crate::memory::{Arena, TooSmall, Word, arena_words, words_for};

/// The widest vector that this target may run on.
const LANES: usize = if cfg!(x86_simd) {
    16
} else if cfg!(neon) {
    4
} else {
    1
};

/// Points in each of the self-test's clouds.
pub(super) const CHECK_POINTS: usize = 4;

/// The sizes that decide a network's memory. `cloudgap export` writes a model's as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Coordinates in a point.
    pub dims: usize,
    /// Words for each point in the encoder's widest layer.
    pub tile_rows: usize,
    /// Features that are pooled over the points.
    pub pooled: usize,
    /// Values in the widest layer between the pool and the sketch.
    pub trunk_room: usize,
    /// Values in a sketch.
    pub sketch_len: usize,
    /// How many of those are half sides of a box: [`Summary::sides`](super::Summary::sides).
    pub sides: usize,
}

impl Shape {
    /// The workspace that sketches, streams and the self-test need on this target. It does not
    /// depend on the number of points.
    pub const fn workspace_words(&self) -> usize {
        let [tile, weights, sums, totals, trunk, spare] = self.arrays(LANES);
        let (tile, trunk) = (words_for::<i32>(tile), words_for::<i32>(trunk));
        let [weights, sums] = [words_for::<i32>(weights), words_for::<i32>(sums)];
        let [totals, spare] = [words_for::<i32>(totals), words_for::<i32>(spare)];
        arena_words(&[tile, tile, weights, sums, totals, trunk, trunk, spare])
    }

    /// What [`Shape::workspace_words`] gives on a microcontroller, whatever this target is.
    pub fn device_workspace_words(&self) -> usize {
        let [tile, weights, sums, totals, trunk, spare] = self.arrays(1).map(|len| len.div_ceil(2));
        2 * tile + weights + sums + totals + 2 * trunk + spare
    }

    /// The 32-bit values in each kind of array of [`Scratch`].
    const fn arrays(&self, lanes: usize) -> [usize; 6] {
        let pooled = self.pooled.saturating_add(self.pooled % 2);
        [
            self.tile_rows.saturating_mul(VECTORS * lanes),
            VECTORS * lanes,
            pooled.saturating_mul(lanes),
            pooled.saturating_mul(2),
            self.trunk_room,
            self.dims
                .saturating_mul(CHECK_POINTS)
                .saturating_add(self.sketch_len.saturating_mul(2)),
        ]
    }

    /// Cuts up a workspace. The second part is spare, for the self-test or a stream's state.
    #[inline(never)]
    pub(super) fn split_workspace<'w>(
        &self,
        memory: &'w mut [Word],
    ) -> Result<(Scratch<'w>, &'w mut [Word]), TooSmall> {
        let mut arena = Arena::new(memory, self.workspace_words())?;
        let [tile, weights, sums, totals, trunk, spare] = self.arrays(LANES);
        let scratch = Scratch {
            tiles: [arena.take(tile), arena.take(tile)],
            weights: arena.take(weights),
            sums: arena.take(sums),
            totals: arena.take(totals / 2),
            values: arena.take(trunk),
            inputs: arena.take(trunk),
        };
        Ok((scratch, arena.take(spare.div_ceil(2))))
    }
}

#[derive(Debug)]
pub(super) struct Scratch<'w> {
    /// Each point layer reads one and writes the other.
    pub tiles: [&'w mut [i32]; 2],
    /// A weight for each point of a tile.
    pub weights: &'w mut [u32],
    /// A vector of running sums for each pooled feature.
    pub sums: &'w mut [i32],
    /// Each pooled feature's weighted total.
    pub totals: &'w mut [i64],
    /// A vector layer's values, and its copy of its inputs.
    pub values: &'w mut [f32],
    pub inputs: &'w mut [i32],
}
