//! The graph against the core, and the fused operations against dfdx's own.

#[path = "../../../tests/productnet/widths.rs"]
mod widths;

use super::examples::{Batch, Examples, Normaliser};
use super::graph::Parameters;
use super::pass::{Pass, PassOptions};
use super::symmetry::Symmetry;
use crate::cloud::Narrowed;
use crate::network::{Arch, FixedFrame, Layer, Network, Precision, Widths};
use crate::pairs::{Group, pairs_among};
use crate::train::ops::{Fused, Ops, Plain};
use cloudgap_core::Metric;
use cloudgap_core::productnet::Design;
use dfdx::prelude::*;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

struct Case {
    network: Network,
    clouds: Vec<Narrowed>,
    batch: Batch,
}

/// Seeds from 24 to 35 give the paper's networks.
fn case(seed: u64) -> Case {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let dims = [1, 2, 3, 20][seed as usize % 4];
    let widths = widths::random(90, rng);
    let metric = if seed % 5 == 4 {
        Metric::Hausdorff
    } else {
        Metric::W1
    };
    let mut network = match [Arch::Default, Arch::Paper, Arch::Siamese, Arch::Wpce]
        [seed.saturating_sub(20) as usize / 4]
    {
        Arch::Default => Network::random(metric, dims, &widths, rng),
        arch => Network::from_paper(arch, metric, dims, 10, rng),
    };
    let is_default = network.design == Design::Default;
    network
        .standardise
        .fill([0.1, if is_default { 8.0 } else { 0.2 }]);
    network.frame = (seed.is_multiple_of(3) || !is_default).then(|| FixedFrame {
        centre: vec![0.2; dims],
        scale: 1.5,
    });

    let cloud = |index| {
        let (count, extent) = (rng.random_range(2..120), rng.random_range(0.5..2.0));
        let coordinates = (0..count * dims)
            .map(|_| rng.random_range(-extent..extent))
            .collect();
        let weights = (index % 2 == 0).then(|| (0..count).map(|_| rng.random()).collect());
        Narrowed {
            dims,
            coordinates,
            weights,
            rounding: 0.0,
        }
    };
    let mut clouds: Vec<Narrowed> = (0..4).map(cloud).collect();
    // For coincident clouds, the square roots are not differentiable.
    clouds.push(clouds[0].clone());
    let distances = pairs_among(5)
        .map(|pair| if pair == (0, 4) { 0.0 } else { 0.7 })
        .collect();
    let normaliser = Normaliser::new(&network, &vec![0.0; dims]);
    let group: Examples = normaliser.group(Group {
        clouds: clouds.clone(),
        sources: Vec::new(),
        distances,
    });
    let batch = Batch::new(
        [(&group, &Symmetry::IDENTITY)].into_iter(),
        &group.clouds[1].points,
    );
    Case {
        network,
        clouds,
        batch,
    }
}

fn pass<O: Ops<Cpu>>(network: &Network, batch: &Batch, is_head_only: bool) -> Pass {
    let device = &Cpu::default();
    let clouds = O::load(device, &batch.clouds);
    let options = PassOptions {
        standardise: &network.standardise,
        floor: 0.05,
        is_head_only,
    };
    Pass::run::<_, O>(device, network, batch, &clouds, options).unwrap()
}

/// Without dfdx's `cpu` feature its matmul is silently wrong, and so this fails.
#[test]
fn the_graph_computes_what_the_core_does() {
    for seed in 0..36 {
        let Case {
            mut network,
            clouds,
            batch,
        } = case(seed);
        let Pass {
            estimates,
            reference,
            ..
        } = pass::<Plain>(&network, &batch, false);
        network
            .standardise
            .iter_mut()
            .zip(reference)
            .for_each(|([shift, _], reference)| *shift += reference);

        let file = network.export(Precision::F32, None).unwrap();
        let net = file.productnet().unwrap();
        let normaliser = Normaliser::new(&network, &vec![0.0; network.dims()]);
        let scale = |cloud: &Narrowed| normaliser.cloud(cloud.clone()).scale;
        let scales: Vec<f32> = clouds.iter().map(scale).collect();
        let mut workspace = vec![0; net.shape().workspace_words()];
        let mut sketch = |at: usize| {
            net.sketch_in([0.0; 128], clouds[at].view().unwrap(), &mut workspace)
                .unwrap()
        };
        for ((a, b), graph) in pairs_among(clouds.len()).zip(estimates) {
            let scale = 0.5 * (scales[a] + scales[b]);
            let (a, b) = (sketch(a), sketch(b));
            let graph = graph * scale;
            let core = net.unclamped(&a.view(), &b.view()).unwrap();
            assert!(
                (graph - core).abs() < 1e-3 * core.abs() + 1e-4,
                "seed {seed}: {graph} for {core}"
            );
        }
    }
}

#[test]
fn fused_operations_give_the_gradients_of_plain_ones() {
    for seed in 0..36 {
        let Case { network, batch, .. } = case(seed);
        let plain = pass::<Plain>(&network, &batch, false);
        let fused = pass::<Fused>(&network, &batch, false);
        let [plain, fused] =
            [&plain, &fused].map(|pass| pass.gradients.iter().flat_map(Layer::parameters));
        let (mut difference, mut size) = (0.0, 0.0);
        for (plain, fused) in plain.zip(fused) {
            difference += (plain - fused).powi(2);
            size += plain * plain;
        }
        assert!(
            size > 0.0 && difference < 1e-5 * size,
            "seed {seed}: {difference} of {size}"
        );
    }
}

#[test]
fn a_head_that_learns_alone_has_the_same_gradients() {
    for seed in 0..8 {
        let Case { network, batch, .. } = case(seed);
        let [all, head] =
            [false, true].map(|alone| pass::<Fused>(&network, &batch, alone).gradients);
        assert!(
            head.len() == network.head.len() && all.ends_with(&head),
            "seed {seed}"
        );
    }
}

/// An operand that lost its tape would silently drop a gradient in both the fused and the plain
/// operations, so comparing those cannot find it.
#[test]
fn every_layers_gradient_matches_a_finite_difference() {
    for seed in [1, 2, 3, 9] {
        let Case { network, batch, .. } = case(seed);
        let total_and_gradients = |network: &Network| {
            let parameters = Parameters::new(&Cpu::default(), network, false);
            let forward = parameters.forward::<Fused>(&batch, &batch.clouds, &network.standardise);
            let total = (forward.estimates + forward.log_spreads * 0.1).sum::<(), _>();
            (total.array(), parameters.gradients(&total.backward()))
        };
        for (index, gradient) in total_and_gradients(&network).1.into_iter().enumerate() {
            let norm = gradient.weights.iter().map(|x| x * x).sum::<f32>().sqrt();
            let step = (1e-4 / norm).min(0.02);
            let total_at = |step: f32| {
                let mut moved = network.clone();
                let weights = &mut moved.layers_mut().swap_remove(index).weights;
                weights
                    .iter_mut()
                    .zip(&gradient.weights)
                    .for_each(|(w, gradient)| *w += step * gradient / norm);
                total_and_gradients(&moved).0
            };
            let measured = (total_at(step) - total_at(-step)) / (2.0 * step);
            assert!(
                (measured - norm).abs() < 0.1 * norm,
                "seed {seed}, layer {index}: {measured} for {norm}"
            );
        }
    }
}

/// The GPU's whole path, wide resident batches included, on the CPU.
#[test]
fn a_gpus_batches_train_a_network() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let mut cloud = |_| {
        let (count, width) = (rng.random_range(3..8), rng.random_range(0.5..2.0));
        let values = (0..2 * count).map(|_| rng.random_range(-width..width));
        crate::Cloud::new(2, values.collect(), None).unwrap()
    };
    let corpus = crate::pairs::Corpus::unnamed((0..200).map(&mut cloud), 0).unwrap();
    let options = super::Options {
        widths: Widths {
            encoder: vec![16],
            trunk: vec![8],
            embedding: 6,
            context: 1,
            head: vec![4],
        },
        hardware: crate::train::Hardware::Unfused,
        effort: 0.03,
        ..super::Options::default()
    };
    let trained = super::train(&corpus, &options).unwrap();
    let score = trained.evaluation.scores[0];
    assert!(
        trained.record.steps > 256,
        "the batch cache must fill and evict"
    );
    assert!(score.error < 0.6 * score.lower_bound_error, "{score:?}");
}
