//! The graph against the core, gradients against finite differences, and a GPU's operations against
//! the CPU's.

use super::ascent::Ascent;
use super::linalg::{Matrix, normal, normalised, polar, product_transposed, tangent_projection};
use super::problem::Problem;
use super::*;
use crate::simulate::Synthetic;
use crate::train::bench;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A weighted pair of unlike sizes, and a random network for it.
fn case(options: &Options) -> ([Narrowed; 2], Space, Problem, Vec<Layer>) {
    let rng = &mut rng(options.seed);
    let [a, mut b] = Synthetic::NoisyGaussians.pair(12, 11, options.seed);
    b.weights = Some((1..=12).map(|weight| weight as f32).collect());
    let clouds = [a.select(&[0, 1, 2, 3, 4, 5, 6]), b];
    let space = Space::new(&clouds.each_ref(), &[0.0; 11], options);
    let problem = Problem::of_pair(clouds.each_ref(), &space, options.hardware, rng).unwrap();
    let layer = |(inputs, outputs)| Layer {
        weights: polar(&normal(outputs, inputs, rng), 0.0).data.into(),
        biases: (normal(outputs, 1, rng) * 0.2).data.into(),
    };
    let layers = [(11, 16), (16, 16), (16, 3)].map(layer).into();
    (clouds, space, problem, layers)
}

fn every_option() -> impl Iterator<Item = Options> {
    (0..8).map(|seed| Options {
        metric: [Metric::W1, Metric::W2][seed as usize % 2],
        hardware: [Hardware::Cpu, Hardware::Unfused][seed as usize / 2 % 2],
        standardise: seed >= 4,
        seed,
        ..Options::default()
    })
}

#[test]
fn the_graph_computes_what_the_core_does() {
    for options in every_option() {
        for activation in [Activation::MaxMin, Activation::Relu] {
            let (clouds, space, problem, layers) = case(&options);
            let mut graph = Vec::new();
            let keep = &mut |projected: &Matrix| {
                graph = projected.as_slice().to_vec();
                Ok(projected.clone())
            };
            problem.training[0]
                .graph
                .pass(&layers, activation, keep)
                .unwrap();
            let map = space.map(layers, activation);
            let file = map.export().unwrap();
            let core = Projector::new(file.gpw().unwrap(), &[0.0; 11]).unwrap();
            let core = clouds.map(|cloud| core.project(&cloud).unwrap().points.coordinates);
            for (core, graph) in core.concat().iter().zip(graph) {
                assert!((core / map.radius - graph).abs() < 1e-4, "{options:?}");
            }
        }
    }
}

#[test]
fn every_layers_gradient_matches_a_finite_difference() {
    for options in every_option() {
        let (_, _, problem, layers) = case(&options);
        let measure = |layers| {
            Ascent::new(layers)
                .measure(&problem.training[0], None)
                .unwrap()
        };
        for (index, gradient) in measure(layers.clone()).gradients.iter().enumerate() {
            let norm = gradient.parameters().map(|x| x * x).sum::<f32>().sqrt();
            let loss_at = |step: f32| {
                let mut moved = layers.clone();
                let both = moved[index].parameters_mut().zip(gradient.parameters());
                both.for_each(|(value, gradient)| *value += step * gradient / norm);
                measure(moved).loss
            };
            let measured = (loss_at(5e-4) - loss_at(-5e-4)) / 1e-3;
            assert!(
                (measured - norm).abs() < 0.05 * norm,
                "{options:?}: {measured} for {norm}"
            );
        }
    }
}

#[test]
fn a_gpus_operations_give_the_cpus_loss_and_gradients() {
    let clouds = Synthetic::Gaussians.pair(30, 40, 0);
    for arch in [Arch::Default, Arch::Paper] {
        let [cpu, gpu] = [Hardware::Cpu, Hardware::Unfused].map(|hardware| {
            let options = Options {
                arch,
                hardware,
                ..Options::default()
            };
            let mut trial = bench::gpw(clouds.each_ref(), &options).unwrap();
            trial.step().unwrap()
        });
        let [loss, gradients] = cpu.differences(gpu.loss, &gpu.flat());
        assert!(
            loss < 1e-4 && gradients < 1e-2,
            "{arch:?}: {loss}, {gradients}"
        );
    }
}

#[test]
fn a_gpus_wide_batches_train_a_map() {
    let cloud = |seed| {
        let [cloud, _] = Synthetic::Hypercube.pair(5, 12, seed);
        let stretched =
            |(at, &x): (usize, &f32)| f64::from(x) * if at % 12 == 7 { 30.0 } else { 1.0 };
        let values = cloud.coordinates.iter().enumerate().map(stretched);
        crate::Cloud::new(12, values.collect(), None).unwrap()
    };
    let corpus = Corpus::unnamed((0..20).map(cloud), 0).unwrap();
    let options = Options {
        latent: Some(1),
        hardware: Hardware::Unfused,
        effort: 0.2,
        ..Options::default()
    };
    assert!(train(&corpus, &options).unwrap().scores[0].kept > 0.8);
}

#[test]
fn the_polar_factor_is_orthonormal_and_stays_so_along_a_tangent() {
    for (seed, (rows, columns)) in [(1, 1), (40, 5), (5, 32), (32, 32), (700, 48)]
        .into_iter()
        .enumerate()
    {
        let rng = &mut rng(seed as u64);
        let error = |matrix: &Matrix| {
            let wide = match rows < columns {
                true => matrix.transpose(),
                false => matrix.clone(),
            };
            let identity = Matrix::identity(wide.nrows(), wide.nrows());
            (product_transposed(&wide, &wide) - identity).amax()
        };
        let start = normalised(normal(columns, rows, rng));
        let weights = polar(&(Matrix::identity(columns, rows) + start * 0.9), 0.0);
        assert!(error(&weights) < 1e-5);
        let tangent = tangent_projection(normalised(normal(columns, rows, rng)), &weights);
        assert!(error(&(weights + tangent * 3e-3)) < 2e-5);
    }
}

#[test]
fn a_loss_that_is_not_finite_stops_the_fit() {
    let (_, _, problem, mut layers) = case(&Options::default());
    layers[1].weights[0] = f32::NAN;
    let schedule = ascent::Schedule::new(1, 0.1);
    let mut algorithm = paper::Algorithm::new(11, 2, &mut rng(0));
    algorithm.layers[1].weights[0] = f32::INFINITY;
    for outcome in [
        ascent::ascend(&problem, layers, schedule, &Task::default()).map(drop),
        algorithm.step(&problem.training[0]).map(drop),
    ] {
        assert_eq!(outcome.unwrap_err().to_string(), crate::network::DIVERGED);
    }
}
