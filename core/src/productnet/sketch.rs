//! From a cloud to its sketch.

use super::pool::Pool;
use super::shape::Scratch;
use super::{Error, Frame, ProductNet, Settings, Summary};
use crate::Cloud;
use crate::cloud::Spread;
use crate::kernel::dense::{tile::Scaling, vector};
use crate::kernel::{math, rolled};
use crate::memory::Word;

/// The values that a plain [`Sketch`] has room for: enough for the default network in up to 7
/// dimensions.
pub const INLINE_SKETCH: usize = 100;

/// All that a [`ProductNet`] keeps of a cloud. Its size does not depend on the number of points.
///
/// `S` holds its values: an array, or anything else that lends a `[f32]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sketch<S = [f32; INLINE_SKETCH]> {
    pub(crate) header: Header,
    /// The parts of [`Values`], in that order.
    pub(crate) values: S,
}

/// A sketch's values, while it is made.
pub(super) struct Values<'v> {
    pub centre: &'v mut [f32],
    /// The embedding, in the points' unit, and then the context.
    pub features: &'v mut [f32],
    pub half_sides: &'v mut [f32],
    /// The length that the points were divided by, and the embedding multiplied by.
    pub scale: &'v mut f32,
}

/// What a sketch holds besides its values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Header {
    pub model: u32,
    pub spread: Spread,
    pub novelty: f32,
}

impl Header {
    pub fn new(model: u32, [radius, rounding, effective_count, novelty]: [f32; 4]) -> Self {
        let spread = Spread {
            radius,
            rounding,
            effective_count,
        };
        Self {
            model,
            spread,
            novelty,
        }
    }
}

impl<S> Sketch<S> {
    /// All that it holds besides its values and its model's id, bit for bit.
    pub fn statistics(&self) -> [f32; 4] {
        let (spread, novelty) = (self.header.spread, self.header.novelty);
        [
            spread.radius,
            spread.rounding,
            spread.effective_count,
            novelty,
        ]
    }

    /// The sketch that gave these [`statistics`](Self::statistics), made by the model with this id.
    pub fn from_statistics(model: u32, statistics: [f32; 4], values: S) -> Self {
        let header = Header::new(model, statistics);
        Self { header, values }
    }
}

impl<S: AsRef<[f32]>> Sketch<S> {
    /// The cloud's radius and effective size.
    pub fn spread(&self) -> Spread {
        self.header.spread
    }

    /// The root mean square of the pooled features, in deviations of the training clouds'. It is
    /// about 1 for clouds like those.
    pub fn novelty(&self) -> f32 {
        self.header.novelty
    }

    /// The same sketch, borrowed.
    pub fn view(&self) -> Sketch<&[f32]> {
        Sketch {
            header: self.header,
            values: self.values.as_ref(),
        }
    }
}

impl ProductNet<'_> {
    /// Sketches a cloud in O(n), in a workspace of [`workspace_words`](super::Shape::workspace_words).
    pub fn sketch(&self, cloud: Cloud, workspace: &mut [Word]) -> Result<Sketch, Error> {
        self.sketch_in([0.0; INLINE_SKETCH], cloud, workspace)
    }

    /// As [`sketch`](Self::sketch), into storage of at least
    /// [`sketch_len`](super::Shape::sketch_len) values.
    pub fn sketch_in<S: AsMut<[f32]>>(
        &self,
        mut values: S,
        cloud: Cloud,
        workspace: &mut [Word],
    ) -> Result<Sketch<S>, Error> {
        let (mut scratch, _) = self.shape.split_workspace(workspace)?;
        let header = self.sketch_slice(values.as_mut(), &cloud, &mut scratch)?;
        Ok(Sketch { header, values })
    }

    /// The weighted total of each of the encoder's features over a cloud, before any scaling.
    /// On the quantised path, every processor gives the same integers.
    pub fn pooled<'w>(&self, cloud: Cloud, workspace: &'w mut [Word]) -> Result<&'w [i64], Error> {
        let (mut scratch, spare) = self.shape.split_workspace(workspace)?;
        self.sketch_slice(bytemuck::must_cast_slice_mut(spare), &cloud, &mut scratch)?;
        Ok(scratch.totals.get(..self.shape.pooled).unwrap_or_default())
    }

    #[inline(never)]
    pub(super) fn sketch_slice(
        &self,
        values: &mut [f32],
        cloud: &Cloud,
        scratch: &mut Scratch,
    ) -> Result<Header, Error> {
        self.check_dims(cloud.dims())?;
        let values = self.split_values(values)?;
        let summary = Summary::new(cloud, values.centre, values.half_sides);
        *values.scale = self.fixed_scale().unwrap_or_else(|| summary.scale(cloud));
        let centre = self.centre().unwrap_or(summary.moments.mean);
        let mass = self.pool(cloud, centre, *values.scale, scratch);
        let vectors = (&mut *scratch.values, &mut *scratch.inputs);
        let spread = summary.moments.spread;
        Ok(self.finish(spread, scratch.totals, mass, vectors, values))
    }

    pub(super) fn split_values<'v>(&self, values: &'v mut [f32]) -> Result<Values<'v>, Error> {
        let (needed, given) = (self.shape.sketch_len, values.len());
        let split = |values: &'v mut [f32]| {
            let (scale, rest) = values.get_mut(..needed)?.split_last_mut()?;
            let (centre, rest) = rest.split_at_mut_checked(self.shape.dims)?;
            let (features, half_sides) = rest.split_at_mut_checked(self.features())?;
            Some(Values {
                centre,
                features,
                half_sides,
                scale,
            })
        };
        split(values).ok_or(Error::SketchRoom { needed, given })
    }

    /// Every cloud's scale, where the frame is fixed.
    pub(super) fn fixed_scale(&self) -> Option<f32> {
        match self.settings.frame {
            Frame::Own => None,
            Frame::Fixed { scale } => Some(scale),
        }
    }

    #[inline(never)]
    pub(super) fn pool(
        &self,
        cloud: &Cloud,
        centre: &[f32],
        scale: f32,
        scratch: &mut Scratch,
    ) -> i64 {
        let Settings { gain, limit, .. } = self.settings;
        let scaling = Scaling {
            centre,
            gain: if scale > 0.0 { gain / scale } else { 0.0 },
            limit,
        };
        self.isa.run(Pool {
            encoder: &self.encoder,
            scaling,
            by_max: super::pools_by_max(self.settings.metric),
            cloud,
            scratch,
        })
    }

    /// From the pooled totals u to the features: `skip(u) + trunk(u)`, with u standardised.
    #[inline(never)]
    pub(super) fn finish(
        &self,
        spread: Spread,
        totals: &[i64],
        mass: i64,
        (values, inputs): (&mut [f32], &mut [i32]),
        parts: Values,
    ) -> Header {
        let (features, scale) = (parts.features, parts.scale);
        let is_summed = self.settings.design.is_summed(self.settings.metric);
        let count = spread.effective_count;
        let per_mass = if is_summed { count } else { 1.0 } / mass as f32;
        let mut squares = 0.0;
        features.fill(0.0);
        for stack in [&self.trunk].into_iter().chain(&self.skip) {
            squares = 0.0;
            for ((value, &total), [shift, scale]) in
                rolled(values.iter_mut().zip(totals).zip(self.standardise))
            {
                *value = (total as f32 * per_mass - shift) * scale;
                squares += *value * *value;
            }
            vector::forward(self.isa, stack, values, inputs);
            rolled(features.iter_mut().zip(&*values)).for_each(|(sum, value)| *sum += value);
        }
        let embedding = features.iter_mut().take(self.settings.embedding.into());
        rolled(embedding).for_each(|value| *value *= *scale);
        Header {
            model: self.model.id(),
            spread,
            novelty: math::sqrt(squares / self.shape.pooled as f32),
        }
    }
}
