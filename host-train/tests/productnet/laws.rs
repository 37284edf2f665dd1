//! The laws that every ProductNet obeys, whatever its weights.

use crate::cases::{Points, assert_near, estimate, for_all, for_every_kind, network};
use cloudgap::model::ModelFile;
use cloudgap::network::{Network, Precision};
use cloudgap_core::kernel::Isa;
use cloudgap_core::productnet::{Error, Stream};
use cloudgap_core::transport::exact;
use cloudgap_core::{Cloud, Metric, ProductNet, hausdorff, memory::TooSmall};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};

#[test]
fn a_cloud_is_at_zero_from_itself_and_order_of_a_pair_does_not_matter() {
    for_every_kind(|net, a, b, _| {
        let same = estimate(net, a, a);
        assert_eq!(
            (same.value, same.bounds.lower, same.likely_high),
            (0.0, 0.0, 0.0)
        );
        assert_eq!(estimate(net, a, b).value, estimate(net, b, a).value);
    });
}

#[test]
fn point_order_and_points_that_take_no_part_do_not_matter() {
    for_every_kind(|net, a, b, rng| {
        let weights = a.weights.clone().unwrap_or(vec![1.0; a.rows.len()]);
        let mut points: Vec<_> = a.rows.iter().cloned().zip(weights).collect();
        let dims = net.shape().dims;
        points.extend([
            (vec![1e12; dims], 0.0),
            (vec![f32::NAN; dims], 1.0),
            (vec![f32::INFINITY; dims], f32::NAN),
        ]);
        points.shuffle(rng);
        let (rows, weights): (_, Vec<f32>) = points
            .into_iter()
            .map(|(row, weight)| (row, weight * 1e-20))
            .unzip();
        let padded = Points {
            rows,
            weights: Some(weights),
        };
        let tolerance = if net.is_quantised() { 2e-3 } else { 1e-4 };
        assert_near(
            estimate(net, &padded, b).value,
            estimate(net, a, b).value,
            tolerance,
        );
    });
}

#[test]
fn in_its_own_frame_a_shared_shift_or_unit_does_not_matter() {
    for_all(false, Precision::F32, |net, a, b, _| {
        let expected = estimate(net, a, b).value;
        let shift = |x| x + 10.0;
        assert_near(
            estimate(net, &a.map(shift), &b.map(shift)).value,
            expected,
            1e-3,
        );
        for unit in [1e-9, 1e-3, 1e3, 1e12] {
            let scale = |x| x * unit;
            assert_near(
                estimate(net, &a.map(scale), &b.map(scale)).value,
                expected * unit,
                1e-4,
            );
        }
    });
}

#[test]
fn in_its_own_frame_a_pure_shift_gives_its_length() {
    for precision in [Precision::F32, Precision::I16] {
        for_all(false, precision, |net, a, _, _| {
            let length = 0.5 * (net.shape().dims as f32).sqrt();
            assert_near(estimate(net, a, &a.map(|x| x + 0.5)).value, length, 1e-4);
        });
    }
}

#[test]
fn the_bounds_hold_the_true_distance_the_estimate_and_its_prediction_interval() {
    for_every_kind(|net, a, b, rng| {
        let (shift, unit) = (
            [0.0, 300.0][rng.random_range(0..2)],
            10_f32.powi(rng.random_range(-3..4)),
        );
        let [a, b] = [a, b].map(|points| points.map(|x| (x + shift) * unit));
        let memory = &mut vec![0; 100_000];
        let truth = a.with_view(|a| {
            b.with_view(|b| match net.settings().metric {
                Metric::Hausdorff => hausdorff::solve(a, b, hausdorff::Options::new(), memory),
                metric => exact::solve(a, b, metric, memory),
            })
        });
        let (truth, found) = (truth.unwrap().bounds, estimate(net, &a, &b));
        let [lower, upper] = [found.bounds.lower, found.bounds.upper];
        assert!(
            lower <= truth.upper && truth.lower <= upper,
            "{found:?} for {truth:?}"
        );
        assert!(
            [
                lower,
                found.likely_low,
                found.value,
                found.likely_high,
                upper
            ]
            .is_sorted()
        );
    });
}

#[test]
fn a_model_read_back_for_fine_tuning_computes_the_same() {
    for_every_kind(|net, a, b, _| {
        let again = Network::import(net).export(Precision::F32, None).unwrap();
        let expected = estimate(net, a, b).value;
        assert_near(
            estimate(&again.productnet().unwrap(), a, b).value,
            expected,
            0.01,
        );
    });
}

#[test]
fn every_instruction_set_agrees_and_passes_the_self_test() {
    for_every_kind(|net, a, b, _| {
        // Far outside what any network was trained on.
        let far = a.map(|x| x * x * x * 500.0);
        let portable = net.on(Isa::PORTABLE);
        let mut workspace = vec![0; net.shape().workspace_words()];
        for net in Isa::all().map(|isa| net.on(isa)) {
            assert_eq!(net.self_test(&mut workspace), Ok(()));
            for a in [a, &far] {
                if net.is_quantised() {
                    let mut pooled = |net: &ProductNet| {
                        a.with_view(|cloud| net.pooled(cloud, &mut workspace).unwrap().to_vec())
                    };
                    assert_eq!(pooled(&net), pooled(&portable));
                    assert_eq!(estimate(&net, a, b), estimate(&portable, a, b));
                } else {
                    assert_near(
                        estimate(&net, a, b).value,
                        estimate(&portable, a, b).value,
                        1e-4,
                    );
                }
            }
        }
    });
}

#[test]
fn quantising_barely_changes_an_estimate() {
    let (mut total, mut unclamped) = (0.0, 0);
    for seed in 0..200 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let network = network(seed % 2 == 0, &mut rng);
        let [a, b] = [(); 2].map(|()| Points::random(network.dims(), &mut rng));
        let [float, quantised] = [Precision::F32, Precision::I16].map(|precision| {
            estimate(
                &network
                    .export(precision, None)
                    .unwrap()
                    .productnet()
                    .unwrap(),
                &a,
                &b,
            )
        });
        assert_near(quantised.value, float.value, 0.01);
        total += (quantised.value / float.value - 1.0).abs();
        unclamped += usize::from(
            float.bounds.lower * 1.01 < float.value && float.value < float.bounds.upper,
        );
    }
    assert!(
        total / 200.0 < 1e-3 && unclamped > 70,
        "{total} {unclamped}"
    );
}

#[test]
fn a_large_cloud_sketches_as_its_parts_do() {
    for precision in [Precision::F32, Precision::I16] {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let network = network(false, &mut rng);
        let file = network.export(precision, None).unwrap();
        let net = file.productnet().unwrap();
        let rows = (0..100).map(|_| {
            (0..network.dims())
                .map(|_| rng.random_range(5.0..6.0))
                .collect()
        });
        let small = Points {
            rows: rows.collect(),
            weights: None,
        };
        let rows: Vec<_> = small.rows.iter().cycle().take(300_000).cloned().collect();
        for weights in [None, Some(vec![1e-4; rows.len()])] {
            let large = Points {
                rows: rows.clone(),
                weights,
            };
            let estimate = estimate(&net, &small, &large);
            assert!(
                estimate.value < 1e-3 && estimate.bounds.lower == 0.0,
                "{estimate:?}"
            );
        }
    }
}

#[test]
fn a_sliding_window_gives_the_sketch_of_what_it_holds() {
    for precision in [Precision::F32, Precision::I16] {
        for_all(true, precision, |net, a, b, rng| {
            let shape = net.shape();
            let mut memory = vec![u64::MAX; shape.workspace_words() + Stream::extra_words(&shape)];
            let stream = Stream::new(*net, &mut memory);
            if net.settings().metric == Metric::Hausdorff {
                return assert_eq!(stream.err(), Some(Error::MaxPooled));
            }
            let mut stream = stream.unwrap();
            stream.add(&b.rows.concat()).unwrap();
            for batch in a.rows.chunks(rng.random_range(1..9)) {
                stream.add(&batch.concat()).unwrap();
                stream.add(&vec![f32::NAN; shape.dims]).unwrap();
            }
            assert_eq!(
                stream.add(&vec![1e9; shape.dims]),
                Err(Error::OutOfFrame { index: 0 })
            );
            stream.remove(&b.rows.concat()).unwrap();
            assert_eq!(stream.count(), a.rows.len() as u64);

            let (streamed, whole) = (
                stream.sketch().unwrap(),
                Points {
                    weights: None,
                    ..a.clone()
                },
            );
            let found = net.distance(&streamed, &b.sketch(net)).unwrap();
            assert_near(found.value, estimate(net, &whole, b).value, 1e-3);
            assert_eq!(
                net.distance(&streamed, &whole.sketch(net))
                    .unwrap()
                    .bounds
                    .lower,
                0.0
            );

            stream.remove(&a.rows.concat()).unwrap();
            assert_eq!(stream.remove(&a.rows[0]), Err(Error::NotHeld));
            assert_eq!(
                stream.sketch(),
                Err(cloudgap_core::cloud::Error::Empty.into())
            );
        });
    }
}

#[test]
fn misuse_is_refused_with_its_cause() {
    let file = |seed| -> ModelFile {
        let widths = cloudgap::network::Preset::Small.widths();
        let network = Network::random(Metric::W1, 2, &widths, &mut ChaCha8Rng::seed_from_u64(seed));
        network.export(Precision::I16, None).unwrap()
    };
    let (file, other) = (file(0), file(1));
    let (net, other) = (file.productnet().unwrap(), other.productnet().unwrap());
    let cloud = Cloud::new(&[[0.0, 1.0], [2.0, 3.0]]).unwrap();
    let needed = net.shape().workspace_words();
    let mut workspace = vec![0; needed + 8];

    for start in 0..8 {
        assert!(net.sketch(cloud, &mut workspace[start..][..needed]).is_ok());
    }
    let given = needed - 1;
    assert_eq!(
        net.sketch(cloud, &mut workspace[..given]),
        Err(TooSmall { needed, given }.into())
    );
    let solid = Cloud::new(&[[0.0; 3]]).unwrap();
    assert_eq!(
        net.sketch(solid, &mut workspace),
        Err(Error::Dims { cloud: 3, model: 2 })
    );
    let needed = net.shape().sketch_len;
    assert_eq!(
        net.sketch_in([0.0; 4], cloud, &mut workspace),
        Err(Error::SketchRoom { needed, given: 4 })
    );
    let (ours, theirs) = (
        net.sketch(cloud, &mut workspace).unwrap(),
        other.sketch(cloud, &mut workspace).unwrap(),
    );
    assert_eq!(net.distance(&ours, &theirs), Err(Error::OtherModel));
    assert_eq!(
        Stream::new(net, &mut workspace).err(),
        Some(Error::OwnFrame)
    );
}
