//! A frame's distance from the reference, by each method.

use super::{Error, Method, Monitor, Network, Settings};
use crate::gpw::{Projection, Summary};
use crate::memory::{Arena, Word};
use crate::method::Distance;
use crate::transport::{Solution, exact, sinkhorn};
use crate::{Cloud, Metric, Sketch, hausdorff};

/// The code that measures frames. Firmware that names one for [`Monitor::with_engine`] leaves the
/// others out of its flash.
#[derive(Clone, Copy, Debug)]
pub struct Engine {
    /// A bit for each kind of method that it serves.
    kinds: u8,
    measure: fn(&Monitor, Cloud, &mut [Word]) -> Result<Solution, Error>,
}

impl Engine {
    /// The exact solver.
    pub const EXACT: Self = Self {
        kinds: 1,
        measure: by_solver::<exact::Options>,
    };
    /// The Hausdorff distance.
    pub const HAUSDORFF: Self = Self {
        kinds: 2,
        measure: by_solver::<hausdorff::Options>,
    };
    /// Sinkhorn's iteration.
    pub const SINKHORN: Self = Self {
        kinds: 4,
        measure: by_solver::<sinkhorn::Options>,
    };
    /// A ProductNet.
    pub const PRODUCTNET: Self = Self {
        kinds: 8,
        measure: by_network,
    };
    /// A GPW map, and the exact solver.
    pub const GPW: Self = Self {
        kinds: 16,
        measure: by_map,
    };
    /// Whichever the file asks for.
    pub const ANY: Self = Self {
        kinds: u8::MAX,
        measure: |monitor, frame, memory| {
            Self::of(&monitor.settings).measure(monitor, frame, memory)
        },
    };
    /// Opens any file, and measures nothing.
    pub(super) const NONE: Self = Self {
        kinds: u8::MAX,
        measure: |_, _, _| Err(Error::Engine),
    };

    #[inline(always)]
    fn of(settings: &Settings) -> Self {
        match settings.method {
            Method::Exact if settings.metric == Metric::Hausdorff => Self::HAUSDORFF,
            Method::Exact => Self::EXACT,
            Method::Sinkhorn => Self::SINKHORN,
            Method::ProductNet => Self::PRODUCTNET,
            Method::Gpw => Self::GPW,
        }
    }

    pub(super) fn serves(&self, settings: &Settings) -> bool {
        self.kinds & Self::of(settings).kinds != 0
    }

    pub(super) fn measure(
        &self,
        monitor: &Monitor,
        frame: Cloud,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        (self.measure)(monitor, frame, memory)
    }
}

impl Monitor<'_> {
    /// The distance of a frame that was sketched elsewhere, such as by a
    /// [`Stream`](crate::productnet::Stream), for [`judge`](Self::judge). It takes no recipe.
    pub fn measure_sketch(&self, sketch: &Sketch<&[f32]>) -> Result<Solution, Error> {
        let Some(Network::Net(net)) = &self.network else {
            return Err(Error::NoModel);
        };
        let [_, facts @ ..] = self.digest.facts;
        let reference = Sketch::from_facts(self.digest.model, facts, self.digest.values);
        let estimate = net.distance(sketch, &reference)?;
        Ok(Solution {
            distance: estimate.value,
            bounds: estimate.bounds,
            converged: true,
            iterations: 0,
        })
    }

    /// The distance of readings that were projected as they arrived, for [`judge`](Self::judge).
    /// It takes no recipe. `memory` needs [`exact::words`] in the latent dimension.
    pub fn measure_projection(
        &self,
        frame: &Projection,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        let Some(Network::Map(map)) = &self.network else {
            return Err(Error::NoModel);
        };
        let [_, reach, square, ..] = self.digest.facts;
        let reference = Projection {
            points: self.reference,
            mean: self.digest.values,
            summary: Summary {
                model: self.digest.model,
                reach,
                square,
            },
        };
        Ok(map.exact(frame, &reference, self.settings.stop(), memory)?)
    }

    /// A frame's projection, in memory from `arena`, if the method is GPW.
    pub(super) fn project<'w>(
        &self,
        frame: Cloud,
        arena: &mut Arena<'w>,
    ) -> Result<Option<Projection<'w>>, Error> {
        let Some(Network::Map(map)) = &self.network else {
            return Ok(None);
        };
        let storage = arena.take(map.shape().weighted_len(frame.rows()));
        Ok(Some(map.project(
            frame,
            storage,
            arena.rest().into_rest(),
        )?))
    }
}

fn by_solver<D: Distance>(
    monitor: &Monitor,
    frame: Cloud,
    memory: &mut [Word],
) -> Result<Solution, Error> {
    let settings = &monitor.settings;
    let solver = D::of(settings.metric, settings.share);
    Ok(solver.solve([frame, monitor.reference], settings.stop(), None, memory)?)
}

fn by_network(monitor: &Monitor, frame: Cloud, memory: &mut [Word]) -> Result<Solution, Error> {
    let Some(Network::Net(net)) = &monitor.network else {
        return Err(Error::NoModel);
    };
    let mut arena = Arena::new(memory, 0)?;
    let values = arena.take(net.shape().sketch_len);
    monitor.measure_sketch(&net.sketch_in(values, frame, arena.into_rest())?.view())
}

fn by_map(monitor: &Monitor, frame: Cloud, memory: &mut [Word]) -> Result<Solution, Error> {
    let mut arena = Arena::new(memory, 0)?;
    let projection = monitor.project(frame, &mut arena)?.ok_or(Error::NoModel)?;
    monitor.measure_projection(&projection, arena.into_rest())
}
