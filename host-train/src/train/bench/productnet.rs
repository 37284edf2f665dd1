//! A ProductNet's training step, as a [`Trial`].

use super::{Step, Trial, describe};
use crate::error::Result;
use crate::network::{Arch, Layer, Network, Preset};
use crate::pairs::{GROUP, Group};
use crate::train::Hardware;
use crate::train::hardware::DeviceTask;
use crate::train::ops::Ops;
use crate::train::productnet::examples::{Batch, Examples, Normaliser, Pair};
use crate::train::productnet::loader::CLOUDS_PER_SHARD;
use crate::train::productnet::pass::{Pass, PassOptions};
use crate::train::productnet::symmetry::Symmetry;
use crate::train::productnet::{fit, inputs};
use cloudgap_core::Metric;
use dfdx::prelude::*;
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde_json::{Value, json};

const FLOOR: f32 = 0.05;

/// A step of the default network or the paper's, on `groups` that fill whole shards of 32 clouds.
pub fn productnet(arch: Arch, groups: Vec<Group>, hardware: Hardware) -> Result<Trial> {
    let (rng, first) = (&mut ChaCha8Rng::seed_from_u64(0), &groups[0].clouds[0]);
    let origin = vec![0.0; first.dims];
    let network = match arch {
        Arch::Default => Network::random(Metric::W1, first.dims, &Preset::Default.widths(), rng),
        arch => {
            let mut network = Network::from_paper(arch, Metric::W1, first.dims, first.len(), rng);
            network.frame = Some(inputs::fixed_frame(&[first], &origin)?);
            network
                .standardise
                .fill([0.0, (first.len() as f32).recip()]);
            network
        }
    };
    let normaliser = Normaliser::new(&network, &origin);
    let groups: Vec<Examples> = groups.into_iter().map(|g| normaliser.group(g)).collect();
    let identity = Symmetry::IDENTITY;
    let batch = |some: &[Examples]| {
        let transformed = some.iter().zip(std::iter::repeat(&identity));
        Batch::new(transformed, &groups[0].clouds[0].points)
    };
    let shard = match hardware.is_gpu() {
        true => groups.len(),
        false => CLOUDS_PER_SHARD / GROUP,
    };
    hardware.run(Setup {
        description: description(&network, &batch(&groups)),
        shards: groups.chunks(shard).map(batch).collect(),
        network,
    })
}

struct Setup {
    description: Value,
    shards: Vec<Batch>,
    network: Network,
}

impl DeviceTask for Setup {
    type Output = Trial;

    fn run<D: Device<f32>, O: Ops<D>>(self, device: &D) -> Result<Trial> {
        let (description, mut network, device) = (self.description, self.network, device.clone());
        let load = |batch: Batch| (O::load(&device, &batch.clouds), batch);
        let shards: Vec<_> = self.shards.into_iter().map(load).collect();
        let mut optimiser = fit::optimiser(&network, 1.0, 10_000);
        let step = move || {
            let options = PassOptions {
                standardise: &network.standardise,
                floor: FLOOR,
                is_head_only: false,
            };
            let pass = |(clouds, batch): &(O::Clouds, Batch)| {
                Pass::run::<D, O>(&device, &network, batch, clouds, options)
            };
            let passes: Vec<Pass> = shards.iter().map(pass).collect::<Result<_>>()?;
            let share = (passes.len() as f32).recip();
            let mut gradients = Pass::total(passes.iter());
            let values = gradients.iter_mut().flat_map(Layer::parameters_mut);
            values.for_each(|gradient| *gradient *= share);
            optimiser.step(network.layers_mut(), gradients.clone())?;
            let loss = share * passes.iter().map(|pass| pass.loss).sum::<f32>();
            Ok(Step { loss, gradients })
        };
        let step = Box::new(step);
        Ok(Trial { description, step })
    }
}

fn description(network: &Network, batch: &Batch) -> Value {
    let pairs = |of: fn(&Pair) -> Value| batch.pairs.iter().map(of).collect::<Value>();
    let clouds = || batch.clouds.iter();
    json!({
        "encoder": describe(&network.encoder),
        "trunk": describe(&network.trunk),
        "skip": describe(&network.skip),
        "mix": describe(&network.mix),
        "head": describe(&network.head),
        "embedding": network.embedding,
        "standardise": network.standardise,
        "floor": FLOOR,
        "points": clouds().map(|cloud| &cloud.coordinates).collect::<Vec<_>>(),
        "weights": clouds().map(|cloud| &cloud.weights).collect::<Vec<_>>(),
        "mean_steps": batch.mean_steps,
        "pairs": pairs(|pair| json!(pair.clouds.map(|(cloud, _)| cloud))),
        "scales": pairs(|pair| json!(pair.clouds.map(|(_, scale)| scale))),
        "gaps": pairs(|pair| json!(pair.facts.gap)),
        "facts": pairs(|pair| json!(pair.facts.scalars)),
        "truths": pairs(|pair| json!(pair.truth)),
    })
}
