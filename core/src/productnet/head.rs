//! From two sketches to a distance.
//!
//! With g the gap between the means and r the gap between the embeddings, the default is
//! `sqrt(g^2 + (r exp f)^2)`, where f is a network of features that ignore the pair's order. So
//! it is symmetric, 0 between a cloud and itself, and exact for a pure shift.

use super::{Design, Error, PairStatistics, ProductNet, Sketch, Summary};
use crate::cloud::Moments;
use crate::distance::Bounds;
use crate::kernel::dense::{Stack, vector};
use crate::kernel::{math, rolled};

/// The widest layer that a head may have. Its values are on the stack: 1 KB, or less quantised.
pub const HEAD_ROOM: usize = 128;

/// The head's inputs that follow the two sketches' own: [`PairStatistics::scalars`], then
/// [`PairStatistics::shape_scalars`].
pub const SCALARS: usize = 7;

/// The expected error of a design that does not predict its own. Calibration scales it.
const PLAIN_SPREAD: f32 = 0.1;

/// What a [`ProductNet`] says about a pair of clouds.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Estimate {
    /// The estimated distance, in the points' unit. It lies within `bounds`.
    pub value: f32,
    /// Proven to hold the true distance, whatever the network has learned.
    pub bounds: Bounds,
    /// For 95% of pairs like the training data, the true distance is at least this...
    pub likely_low: f32,
    /// ...and at most this.
    pub likely_high: f32,
    /// Whether either cloud is unlike the training data. If so, trust only `bounds`.
    pub unfamiliar: bool,
}

/// A sketch, cut into its parts.
pub(crate) struct Parts<'a> {
    pub summary: Summary<'a>,
    pub embedding: &'a [f32],
    pub context: &'a [f32],
    pub scale: f32,
}

impl ProductNet<'_> {
    /// Estimates the distance between two sketched clouds. Its cost does not depend on their
    /// sizes, and it needs no workspace.
    pub fn distance(
        &self,
        a: &Sketch<impl AsRef<[f32]>>,
        b: &Sketch<impl AsRef<[f32]>>,
    ) -> Result<Estimate, Error> {
        self.estimate(&a.view(), &b.view())
    }

    /// Whether a sketched cloud is unlike those that the network was trained on.
    pub fn is_unfamiliar(&self, sketch: &Sketch<impl AsRef<[f32]>>) -> bool {
        sketch.novelty() > self.calibration.novelty_limit
    }

    #[inline(never)]
    fn estimate(&self, a: &Sketch<&[f32]>, b: &Sketch<&[f32]>) -> Result<Estimate, Error> {
        let unfamiliar = self.is_unfamiliar(a) || self.is_unfamiliar(b);
        let (a, b) = (self.parts(a)?, self.parts(b)?);
        let gap = a.summary.gap(&b.summary);
        let possible = a.summary.bounds(&b.summary, self.settings.metric, gap);
        let bounds = possible.with_rounding(a.summary.moments, b.summary.moments);
        let (value, spread) = self.score(&a, &b, gap);
        let value = possible.clamp(value);
        let ratio = libm::expf(math::min(spread * self.calibration.spreads, 20.0));
        Ok(Estimate {
            value,
            bounds,
            likely_low: bounds.clamp(math::min(value / ratio, value)),
            likely_high: bounds.clamp(math::max(value * ratio, value)),
            unfamiliar,
        })
    }

    /// The network's own output, before it is clamped to the bounds. Papers report this.
    pub fn unclamped(&self, a: &Sketch<&[f32]>, b: &Sketch<&[f32]>) -> Result<f32, Error> {
        let (a, b) = (self.parts(a)?, self.parts(b)?);
        Ok(self.score(&a, &b, a.summary.gap(&b.summary)).0)
    }

    pub(crate) fn parts<'s>(&self, sketch: &Sketch<&'s [f32]>) -> Result<Parts<'s>, Error> {
        let split = || {
            let (&scale, rest) = sketch.values.get(..self.shape.sketch_len)?.split_last()?;
            let (mean, rest) = rest.split_at_checked(self.shape.dims)?;
            let (features, half_sides) = rest.split_at_checked(self.features())?;
            let (embedding, context) = features.split_at_checked(self.settings.embedding.into())?;
            let moments = Moments {
                mean,
                spread: sketch.spread(),
            };
            Some(Parts {
                summary: Summary {
                    moments,
                    half_sides,
                },
                embedding,
                context,
                scale,
            })
        };
        split()
            .filter(|_| sketch.header.model == self.model.id())
            .ok_or(Error::OtherModel)
    }

    /// The estimate, and the expected size of its logarithm's error.
    #[inline(never)]
    fn score(&self, a: &Parts, b: &Parts, gap: f32) -> (f32, f32) {
        let scale = 0.5 * (a.scale + b.scale);
        if scale <= 0.0 {
            return (gap, 0.0);
        }
        let per_scale = 1.0 / scale;
        let values = &mut [f32::from_bits(opaque_zero()); HEAD_ROOM];
        let Some(head) = &self.head else {
            return (crate::distance::gap(a.embedding, b.embedding), PLAIN_SPREAD);
        };
        if self.settings.design == Design::Paper {
            for (value, (a, b)) in
                rolled(values.iter_mut().zip(a.embedding.iter().zip(b.embedding)))
            {
                *value = (a + b) * per_scale;
            }
            self.forward(head, values);
            return (scale * values[0], PLAIN_SPREAD);
        }

        let statistics = PairStatistics::with_gap(&a.summary, &b.summary, gap, per_scale);
        if let Some(mix) = &self.mix {
            let shrink = if gap > 0.0 { statistics.gap / gap } else { 0.0 };
            let means = a.summary.moments.mean.iter().zip(b.summary.moments.mean);
            for (value, (a, b)) in rolled(values.iter_mut().zip(means)) {
                *value = (a - b) * shrink;
            }
            self.forward(mix, values);
        }

        let (mixed, rest) = values
            .split_at_mut_checked(a.embedding.len())
            .unwrap_or_default();
        let (mut r_squared, mut mixed_squared) = (0.0, 0.0);
        for (value, (a, b)) in mixed.iter_mut().zip(a.embedding.iter().zip(b.embedding)) {
            let difference = (a - b) * per_scale;
            *value = (*value + difference).abs();
            r_squared += difference * difference;
            mixed_squared += *value * *value;
        }
        let r = math::sqrt(r_squared);
        // To a root mean square of 1.
        let gain = math::sqrt(mixed.len() as f32 / (mixed_squared + 1e-12));
        mixed.iter_mut().for_each(|value| *value *= gain);

        for (value, (a, b)) in rolled(rest.iter_mut().zip(a.context.iter().zip(b.context))) {
            *value = 0.5 * (a + b);
        }
        let rest = rest.get_mut(a.context.len()..).unwrap_or_default();
        if let Some(scalars) = rest.first_chunk_mut::<SCALARS>() {
            let (pair, shape) = scalars.split_at_mut(statistics.scalars.len());
            pair.copy_from_slice(&statistics.scalars);
            shape.copy_from_slice(&statistics.shape_scalars(r));
        }
        self.forward(head, values);

        let shape = scale * r * libm::expf(values[0]);
        (math::sqrt(gap * gap + shape * shape), libm::expf(values[1]))
    }

    fn forward(&self, stack: &Stack, values: &mut [f32; HEAD_ROOM]) {
        match stack.layout().is_quantised() {
            // Two inputs share a word.
            true => self.forward_with::<{ HEAD_ROOM / 2 }>(stack, values),
            false => self.forward_with::<HEAD_ROOM>(stack, values),
        }
    }

    #[inline(never)]
    fn forward_with<const WORDS: usize>(&self, stack: &Stack, values: &mut [f32]) {
        vector::forward(self.isa, stack, values, &mut [opaque_zero() as i32; WORDS]);
    }
}

/// Filling with a zero that the optimiser can see is a library call, twice as slow on a Cortex-M4.
#[inline(always)]
fn opaque_zero() -> u32 {
    core::hint::black_box(0)
}
