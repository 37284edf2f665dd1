//! A frame's distance from the reference, by each method.

use super::{Baseline, Error, Monitor, Network};
use crate::gpw::Projection;
use crate::memory::{Arena, Word};
use crate::method::Distance;
use crate::prepare::Points;
use crate::transport::Solution;
use crate::{Cloud, Sketch};

type Measured = Result<Solution, Error>;

impl Monitor<'_> {
    /// Takes a frame through the recipe, and measures it unless no point is left.
    #[inline(never)]
    pub(super) fn prepare_then(
        &self,
        measure: fn(&Monitor, Cloud, &mut [Word]) -> Measured,
        frame: &mut Points,
        memory: &mut [Word],
    ) -> Result<Option<Solution>, Error> {
        if !self.settings.prepare(frame)? {
            return Ok(None);
        }
        let frame = frame.cloud()?;
        self.check_memory(&frame, memory)?;
        measure(self, frame, memory).map(Some)
    }

    /// The distance of a frame that was sketched elsewhere, such as by a
    /// [`Stream`](crate::productnet::Stream), for [`judge`](Self::judge). It takes no recipe.
    pub fn measure_sketch(&self, sketch: &Sketch<&[f32]>) -> Result<Solution, Error> {
        let (Some(Network::Net(net)), Baseline::Sketch(baseline)) = (&self.network, &self.baseline)
        else {
            return Err(Error::NoModel);
        };
        let estimate = net.distance(sketch, baseline)?;
        Ok(Solution {
            distance: estimate.value,
            bounds: estimate.bounds,
            converged: true,
            iterations: 0,
        })
    }

    /// The distance of readings that were projected as they arrived, for [`judge`](Self::judge).
    /// It takes no recipe. `memory` needs [`exact::words`](crate::transport::exact::words) in the
    /// latent dimension.
    pub fn measure_projection(
        &self,
        frame: &Projection,
        memory: &mut [Word],
    ) -> Result<Solution, Error> {
        let (Some(Network::Map(map)), Baseline::Projection { mean, summary }) =
            (&self.network, self.baseline)
        else {
            return Err(Error::NoModel);
        };
        let reference = Projection {
            points: self.reference,
            mean,
            summary,
        };
        Ok(map.exact(frame, &reference, self.settings.stop(), memory)?)
    }

    /// A frame's GPW projection, in memory from `arena`.
    pub(super) fn project<'w>(
        &self,
        frame: Cloud,
        arena: &mut Arena<'w>,
    ) -> Result<Projection<'w>, Error> {
        let Some(Network::Map(map)) = &self.network else {
            return Err(Error::NoModel);
        };
        let storage = arena.take(map.shape().weighted_len(frame.rows()));
        Ok(map.project(frame, storage, arena.rest().into_rest())?)
    }
}

pub(super) fn by_solver<D: Distance>(
    monitor: &Monitor,
    frame: Cloud,
    memory: &mut [Word],
) -> Measured {
    let settings = &monitor.settings;
    let solver = D::of(settings.metric, settings.share);
    Ok(solver.solve([frame, monitor.reference], settings.stop(), None, memory)?)
}

pub(super) fn by_network(monitor: &Monitor, frame: Cloud, memory: &mut [Word]) -> Measured {
    let Some(Network::Net(net)) = &monitor.network else {
        return Err(Error::NoModel);
    };
    let mut arena = Arena::new(memory, 0)?;
    let values = arena.take(net.shape().sketch_len);
    monitor.measure_sketch(&net.sketch_in(values, frame, arena.into_rest())?.view())
}

pub(super) fn by_map(monitor: &Monitor, frame: Cloud, memory: &mut [Word]) -> Measured {
    let mut arena = Arena::new(memory, 0)?;
    let projection = monitor.project(frame, &mut arena)?;
    monitor.measure_projection(&projection, arena.into_rest())
}
