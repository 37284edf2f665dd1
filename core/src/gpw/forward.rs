//! One point through the map.

use super::{Error, Gpw};
use crate::kernel::dense::vector;
use crate::kernel::math;
use crate::memory::{Arena, Word, copy};

/// The longest standardised point, squared. Its projection is then a coordinate that a cloud takes.
const LONGEST_SQUARED: f32 = 1e28;

/// Separate sums of squares, so that the additions need not wait for each other.
const PARTS: usize = 8;

/// A layer's values, and its copy of its inputs.
pub(super) struct Scratch<'w> {
    pub values: &'w mut [f32],
    inputs: &'w mut [i32],
}

impl Gpw<'_> {
    /// Writes one point's projection to the start of `projected`, and gives the standardised
    /// point's length. The largest such length is a cloud's [`max_norm`](super::Summary::max_norm).
    pub fn project_point(
        &self,
        point: &[f32],
        projected: &mut [f32],
        workspace: &mut [Word],
    ) -> Result<f32, Error> {
        let (needed, given) = (self.shape.latent, projected.len());
        let projected = projected
            .get_mut(..needed)
            .ok_or(Error::Storage { needed, given })?;
        let mut scratch = self.scratch(workspace)?;
        let squared = self.standardise(point, scratch.values)?;
        self.forward(&mut scratch, projected);
        Ok(math::sqrt(squared))
    }

    #[inline(never)]
    pub(super) fn scratch<'w>(&self, workspace: &'w mut [Word]) -> Result<Scratch<'w>, Error> {
        let mut arena = Arena::new(workspace, self.shape.workspace_words())?;
        Ok(Scratch {
            values: arena.take(self.shape.room),
            inputs: arena.take(self.shape.room),
        })
    }

    /// Leaves the standardised point in `values`, and gives its squared length.
    #[cfg_attr(not(simd), inline(never))]
    #[cfg_attr(simd, inline(always))]
    pub(super) fn standardise(&self, point: &[f32], values: &mut [f32]) -> Result<f32, Error> {
        self.check_dims(point.len())?;
        let values = values.get_mut(..point.len()).unwrap_or_default();
        for (value, (coordinate, centre)) in values.iter_mut().zip(point.iter().zip(self.centre)) {
            *value = coordinate - centre;
        }
        for (value, gain) in values.iter_mut().zip(self.gains) {
            *value *= gain;
        }
        let mut sums = [0.0; PARTS];
        let (blocks, rest) = values.as_chunks::<PARTS>();
        let mut add = |block: &[f32]| {
            for (sum, value) in sums.iter_mut().zip(block) {
                *sum += value * value;
            }
        };
        blocks.iter().for_each(|block| add(block));
        add(rest);
        match sums.iter().sum() {
            squared @ ..=LONGEST_SQUARED => Ok(squared),
            _ if point.iter().all(|value| value.is_finite()) => Err(Error::TooFar),
            _ => Err(Error::NotFinite),
        }
    }

    /// Runs the layers on the scratch's values, and copies the result to `projected`.
    #[inline(never)]
    pub(super) fn forward(&self, scratch: &mut Scratch, projected: &mut [f32]) {
        vector::forward(self.isa, &self.layers, scratch.values, scratch.inputs);
        copy(scratch.values, projected);
    }
}
