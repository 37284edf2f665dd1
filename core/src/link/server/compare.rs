//! Comparing the two clouds.

use super::memory::values;
use super::refusal::{Refusal, need};
use super::{Application, Meter, timed};
use crate::link::{Method, Reply, checksum};
use crate::memory::Word;
use crate::method::Distance;
use crate::monitor::Network;
use crate::productnet::Estimate;
use crate::storage::MappedFlash;
use crate::transport::{Solution, Stop, exact};
use crate::{Cloud, Gpw, ProductNet};

impl<F: MappedFlash, M: Meter> Application<'_, F, M> {
    #[inline(never)]
    pub(super) fn compare(&mut self, method: Method, stop: Stop) -> Result<Reply<'_>, Refusal> {
        let (clouds @ [a, b], memory) = self.memory.pair()?;
        let meter = &self.meter;
        let (solution, usage) = match method.solver() {
            Ok(solver) => timed(meter, || {
                need(solver.words(a.count(), b.count(), a.dims())[0], memory)?;
                Ok(solver.solve(clouds, stop, None, memory)?)
            }),
            Err(id) => {
                let network = self.files.network(id)?;
                network.self_test(memory)?;
                match &network {
                    Network::Map(map) => timed(meter, || project(map, clouds, stop, memory)),
                    Network::Net(net) => {
                        let (estimate, usage) = timed(meter, || estimate(net, clouds, memory))?;
                        return Ok(Reply::Estimate(estimate, usage));
                    }
                }
            }
        }?;
        Ok(Reply::Solution(solution, usage))
    }

    #[inline(never)]
    pub(super) fn pool(&mut self, id: u32) -> Result<Reply<'_>, Refusal> {
        let Network::Net(net) = self.files.network(id)? else {
            return Err(Refusal::NoModel { id });
        };
        let (_, points, workspace) = self.memory.take()?;
        need(net.shape().workspace_words(), workspace)?;
        let totals = net.pooled(points.cloud()?, workspace)?;
        Ok(Reply::Pooled(checksum(totals)))
    }
}

#[inline(never)]
fn estimate(
    net: &ProductNet,
    [a, b]: [Cloud; 2],
    mut memory: &mut [Word],
) -> Result<Estimate, Refusal> {
    let len = net.shape().sketch_len;
    let (a_values, b_values) = (values(&mut memory, len)?, values(&mut memory, len)?);
    need(net.shape().workspace_words(), memory)?;
    let a = net.sketch_in(a_values, a, memory)?;
    let b = net.sketch_in(b_values, b, memory)?;
    Ok(net.distance(&a, &b)?)
}

#[inline(never)]
fn project(
    map: &Gpw,
    [a, b]: [Cloud; 2],
    stop: Stop,
    mut memory: &mut [Word],
) -> Result<Solution, Refusal> {
    let shape = map.shape();
    let len = |cloud: Cloud| shape.weighted_len(cloud.count());
    let (a_values, b_values) = (values(&mut memory, len(a))?, values(&mut memory, len(b))?);
    let solver = exact::words(a.count(), b.count(), shape.latent);
    need(solver.max(shape.workspace_words()), memory)?;
    let a = map.project(a, a_values, memory)?;
    let b = map.project(b, b_values, memory)?;
    // The projected distance can pass a threshold where the proven bounds do not.
    let stop = Stop {
        threshold: None,
        ..stop
    };
    Ok(map.exact(&a, &b, stop, memory)?)
}
