//! Projected clouds, made at once or a reading at a time.

use super::forward::Scratch;
use super::{Error, Gpw};
use crate::Cloud;
use crate::kernel::math;
use crate::memory::Word;
#[cfg(simd)]
use crate::{
    kernel::{
        Job, Lanes,
        dense::batch::{self, BATCH},
    },
    memory::Arena,
};
use serde::{Deserialize, Serialize};

/// A projected cloud, with what the bounds need to know of the cloud that it came from.
///
/// To keep one, store its three parts. To build one from [`Gpw::project_point`], as a sliding
/// window does, use [`Gpw::projection`].
#[derive(Clone, Copy, Debug)]
pub struct Projection<'a> {
    /// The projected points.
    pub points: Cloud<'a>,
    /// The standardised points' mean. It may be left empty, which loosens the upper bound.
    pub mean: &'a [f32],
    /// The rest.
    pub summary: Summary,
}

/// The part of a [`Projection`] whose size is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Summary {
    /// The [`id`](crate::model::Model::id) of the model that made it.
    pub model: u32,
    /// The longest standardised point.
    pub max_norm: f32,
    /// The standardised points' mean squared length.
    pub square: f32,
}

/// Readings that are projected as they arrive, so that only their projections are kept.
#[derive(Debug)]
pub struct Window<'a, 's> {
    map: Gpw<'a>,
    mean: &'s mut [f32],
    points: &'s mut [f32],
    len: usize,
    dropped: usize,
    totals: Totals,
}

impl<'a> Gpw<'a> {
    /// An empty window. It holds as many readings as fit in `storage`: see
    /// [`Shape::storage_len`](super::Shape::storage_len).
    pub fn window<'s>(&self, storage: &'s mut [f32]) -> Result<Window<'a, 's>, Error> {
        let (needed, given) = (self.shape.storage_len(1), storage.len());
        let (mean, points) = storage
            .split_at_mut_checked(self.shape.dims)
            .filter(|_| given >= needed)
            .ok_or(Error::Storage { needed, given })?;
        mean.fill(0.0);
        Ok(Window {
            map: *self,
            mean,
            points,
            len: 0,
            dropped: 0,
            totals: Totals::default(),
        })
    }

    /// Projects the points of `cloud` that take part, in order, into `storage`. Costs O(n dims).
    pub fn project<'s>(
        &self,
        cloud: Cloud,
        storage: &'s mut [f32],
        workspace: &mut [Word],
    ) -> Result<Projection<'s>, Error> {
        self.check_dims(cloud.dims())?;
        let weights_len = cloud.count() * usize::from(cloud.is_weighted());
        let points_len = self.shape.storage_len(cloud.count());
        let (needed, given) = (points_len.saturating_add(weights_len), storage.len());
        let (storage, weights) = storage
            .get_mut(..needed)
            .and_then(|storage| storage.split_at_mut_checked(points_len))
            .ok_or(Error::Storage { needed, given })?;
        let mut window = self.window(storage)?;
        window.fill(cloud, workspace)?;
        let summary = window.summary();
        (weights.iter_mut().zip(cloud.points())).for_each(|(to, point)| *to = point.weight);
        Ok(Projection {
            points: Cloud::from_parts(window.points, weights, self.shape.latent)?,
            mean: window.mean,
            summary,
        })
    }

    /// The projection that is made of `points` from [`Gpw::project_point`], where `max_norm` is the
    /// largest length that it gave for them. Its upper bound is looser than a [`Window`]'s.
    pub fn projection<'s>(&self, points: Cloud<'s>, max_norm: f32) -> Projection<'s> {
        Projection {
            points,
            mean: &[],
            summary: Summary {
                model: self.model.id(),
                max_norm,
                square: max_norm * max_norm,
            },
        }
    }
}

impl Window<'_, '_> {
    /// Projects a reading and keeps the result. One that is not finite is dropped and counted.
    pub fn push(&mut self, reading: &[f32], workspace: &mut [Word]) -> Result<(), Error> {
        match self.add(reading, 1.0, &mut self.map.scratch(workspace)?) {
            Err(Error::NotFinite) => self.dropped = self.dropped.saturating_add(1),
            added => added?,
        }
        Ok(())
    }

    /// The readings that it holds.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The readings that were left out for not being finite.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Whether it has no room for another reading.
    pub fn is_full(&self) -> bool {
        (self.len + 1) * self.map.shape.latent > self.points.len()
    }

    /// Forgets every reading.
    pub fn clear(&mut self) {
        self.mean.fill(0.0);
        (self.len, self.dropped) = (0, 0);
        self.totals = Totals::default();
    }

    /// The readings so far, ready to compare.
    pub fn projection(&self) -> Result<Projection<'_>, Error> {
        let latent = self.map.shape.latent;
        let points = self.points.get(..self.len * latent).unwrap_or_default();
        Ok(Projection {
            points: Cloud::from_flat(points, latent)?,
            mean: self.mean,
            summary: self.summary(),
        })
    }

    fn summary(&self) -> Summary {
        Summary {
            model: self.map.model.id(),
            max_norm: math::sqrt(self.totals.longest_squared),
            square: self.totals.square,
        }
    }

    /// Adds a cloud to an empty window that has just the room for it.
    #[inline(always)]
    fn fill(&mut self, cloud: Cloud, workspace: &mut [Word]) -> Result<(), Error> {
        #[cfg(simd)]
        if let Ok(arena) = Arena::new(workspace, self.map.shape.fast_workspace_words()) {
            return self.map.isa.run(InBatches {
                window: self,
                cloud,
                arena,
            });
        }
        let mut scratch = self.map.scratch(workspace)?;
        for point in cloud.points() {
            let weight = point.weight / cloud.heaviest();
            self.add(point.coordinates, weight, &mut scratch)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn add(&mut self, point: &[f32], weight: f32, scratch: &mut Scratch) -> Result<(), Error> {
        let shape = self.map.shape;
        let squared = self.map.standardise(point, scratch.values)?;
        let full = Error::Storage {
            needed: shape.storage_len(self.len + 1),
            given: shape.dims + self.points.len(),
        };
        let place = self.len * shape.latent..(self.len + 1) * shape.latent;
        let projected = self.points.get_mut(place).ok_or(full)?;
        self.totals.add(self.mean, scratch.values, weight, squared);
        self.len += 1;
        self.map.forward(scratch, projected);
        Ok(())
    }
}

/// Running statistics of the standardised points.
#[derive(Debug, Default)]
struct Totals {
    weight: f32,
    square: f32,
    longest_squared: f32,
}

impl Totals {
    #[inline(always)]
    fn add(&mut self, mean: &mut [f32], point: &[f32], weight: f32, squared: f32) {
        self.weight += weight;
        let share = weight / math::max(self.weight, f32::MIN_POSITIVE);
        for (mean, value) in mean.iter_mut().zip(point) {
            *mean += share * (value - *mean);
        }
        self.square += share * (squared - self.square);
        self.longest_squared = math::max(self.longest_squared, squared);
    }
}

#[cfg(simd)]
struct InBatches<'j, 'a, 's> {
    window: &'j mut Window<'a, 's>,
    cloud: Cloud<'j>,
    arena: Arena<'j>,
}

#[cfg(simd)]
impl Job for InBatches<'_, '_, '_> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) -> Self::Output {
        let (window, cloud) = (self.window, self.cloud);
        let (map, mean, totals) = (&window.map, &mut window.mean, &mut window.totals);
        let (latent, batch_len) = (map.shape.latent, map.shape.batch_len());
        let (values, spare) = (self.arena.take(batch_len), self.arena.take(batch_len));
        let (room, mut coming) = (batch_len / BATCH, cloud.points());
        for projected in window.points.chunks_mut(BATCH * latent) {
            for (row, point) in values.chunks_exact_mut(room).zip(&mut coming) {
                let squared = map.standardise(point.coordinates, row)?;
                totals.add(mean, row, point.weight / cloud.heaviest(), squared);
            }
            let outputs = batch::forward(lanes, &map.layers, values, spare).chunks_exact(room);
            for (projected, row) in projected.chunks_exact_mut(latent).zip(outputs) {
                projected.copy_from_slice(&row[..latent]);
            }
        }
        window.len = cloud.count();
        Ok(())
    }
}
