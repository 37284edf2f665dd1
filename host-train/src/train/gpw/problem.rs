//! What a map is fitted to: batches on their device, for one pair of clouds or for a set.

use super::batch::{Batch, Plan};
use super::graph::{Graph, upload};
use super::linalg::Matrix;
use super::space::Space;
use crate::cloud::Narrowed;
use crate::error::Result;
use crate::network::Layer;
use crate::pairs::{Corpus, sample};
use crate::train::Hardware;
use cloudgap_core::kernel::dense::Activation;
use rand::Rng;
use rand::seq::SliceRandom;

/// A pair is fitted whole up to this many points a cloud. Beyond, each batch is a fresh sample.
const WHOLE_POINTS: usize = 1024;
const SAMPLED_POINTS: usize = 512;

/// The points in a set's batch. A GPU takes [`GPU_BATCH_FACTOR`] times as many, in fewer batches.
const BATCH_POINTS: usize = 2048;
const GPU_BATCH_FACTOR: usize = 8;

/// The most batches for training, and for validation.
const BATCHES: [usize; 2] = [24, 8];
/// There are fewer batches if they would hold more coordinates than this: 256 MB.
const MAX_VALUES: usize = 1 << 26;

/// Some clouds, and pairs among them.
type Draw = (Vec<Narrowed>, Vec<[usize; 2]>);

/// A batch, with its points on the device.
pub struct DeviceBatch {
    pub batch: Batch,
    pub graph: Box<dyn Graph>,
}

pub struct Problem {
    pub hardware: Hardware,
    /// The training batches, which are used in turn.
    pub training: Vec<DeviceBatch>,
    /// The batches that choose between maps. If there are none, the training batches are used.
    pub validation: Vec<DeviceBatch>,
    /// The first batch's points and their plans, from which maps are initialised.
    pub points: Matrix,
    pub plans: Vec<Plan>,
}

impl Problem {
    pub fn of_pair(
        clouds: [&Narrowed; 2],
        space: &Space,
        hardware: Hardware,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let sampled = affordable(2 * SAMPLED_POINTS * clouds[0].dims);
        let (counts, size) = match clouds.iter().all(|cloud| cloud.len() <= WHOLE_POINTS) {
            true => ([1, 0], WHOLE_POINTS),
            false => (sampled, SAMPLED_POINTS),
        };
        let draw = |_| {
            let samples = clouds.map(|cloud| sample(cloud, size, rng));
            (samples.into(), vec![[0, 1]])
        };
        Self::new(counts, draw, space, hardware)
    }

    /// `parts` has the indices of the training clouds, and of the held-out ones.
    pub fn of_set(
        corpus: &Corpus,
        parts: [&[usize]; 2],
        space: &Space,
        hardware: Hardware,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let factor = match hardware.is_gpu() {
            true => GPU_BATCH_FACTOR,
            false => 1,
        };
        let mean_points = corpus.mean_points().ceil() as usize;
        let most = (BATCH_POINTS / mean_points).clamp(4, 64) * factor;
        let counts = affordable(most * mean_points * corpus.dims());
        let mut counts = counts.map(|count| count.div_ceil(factor));
        counts[1] *= usize::from(!parts[1].is_empty());

        // Clouds come in twos, since a device mostly compares a cloud with one just before it.
        let mut queues = [Vec::new(), Vec::new()];
        let draw = |part: usize| {
            let mut places = Vec::new();
            while places.len() < most.min(factor * parts[part].len()) {
                if queues[part].is_empty() {
                    queues[part].extend(parts[part].chunks(2));
                    queues[part].shuffle(rng);
                }
                places.extend(queues[part].pop().unwrap_or_default());
            }
            let pairs = (1..=2).flat_map(|gap| (gap..places.len()).map(move |b| [b - gap, b]));
            let pairs = pairs.filter(|&[a, b]| places[a] != places[b]).collect();
            let clouds = places
                .iter()
                .map(|&place| corpus.sample(place, corpus.sizes(), rng));
            (clouds.collect(), pairs)
        };
        Self::new(counts, draw, space, hardware)
    }

    /// Draws `counts[0]` training batches from part 0, and `counts[1]` validation batches from part
    /// 1.
    fn new(
        counts: [usize; 2],
        mut draw: impl FnMut(usize) -> Draw,
        space: &Space,
        hardware: Hardware,
    ) -> Result<Self> {
        let (mut batches, mut matrices, mut first) = (Vec::new(), Vec::new(), None);
        for index in 0..counts[0] + counts[1] {
            let (clouds, pairs) = draw(usize::from(index >= counts[0]));
            let (mut batch, points) = space.batch(&clouds, pairs);
            let plans = batch.set_pair_weights(&points)?;
            first.get_or_insert_with(|| (points.clone(), plans));
            batches.push(batch);
            matrices.push(points);
        }
        let (points, plans) = first.expect("there is a batch");
        let both = batches.into_iter().zip(upload(hardware, matrices)?);
        let mut training: Vec<_> = both
            .map(|(batch, graph)| DeviceBatch { batch, graph })
            .collect();
        Ok(Self {
            hardware,
            validation: training.split_off(counts[0]),
            training,
            points,
            plans,
        })
    }

    /// Whether every step sees the whole problem, so that no separate validation is needed.
    pub fn is_whole(&self) -> bool {
        self.training.len() == 1
            && self.validation.is_empty()
            && self.training[0].batch.pairs.len() == 1
    }

    /// The mean fraction of the cost that a map keeps on the validation batches.
    pub fn validate(&self, layers: &[Layer]) -> Result<f32> {
        let validation = match self.validation.is_empty() {
            true => &self.training,
            false => &self.validation,
        };
        let mut total = 0.0;
        for DeviceBatch { batch, graph } in validation {
            graph.pass(layers, Activation::MaxMin, &mut |projected| {
                total += batch.kept(&batch.plans(projected)?);
                Ok(projected.clone())
            })?;
        }
        Ok(total / validation.len() as f32)
    }
}

/// How many training and validation batches of this many coordinates fit in memory.
fn affordable(values: usize) -> [usize; 2] {
    let all = BATCHES[0] + BATCHES[1];
    BATCHES.map(|count| (count * MAX_VALUES / (all * values)).clamp(1, count))
}
