//! Windows that fill a reading at a time, and the memory that they are given.

use crate::{random_cloud, random_map};
use cloudgap_core::gpw::Error;
use cloudgap_core::kernel::Isa;
use cloudgap_core::transport::exact;
use cloudgap_core::{Cloud, Gpw};
use rand::{SeedableRng, rngs::ChaCha8Rng};

fn with_map(seed: u64, check: impl Fn(Gpw, &[f32])) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let file = random_map(21, 1.0, rng).export().unwrap();
    check(
        file.gpw().unwrap(),
        &random_cloud(9, 21, 1.0, rng).coordinates,
    );
}

#[test]
fn every_way_to_project_gives_the_same_points() {
    for seed in 0..40 {
        with_map(seed, |map, readings| {
            let (shape, memory) = (map.shape(), &mut [0; 4000]);
            let [whole, streamed] = &mut [(); 2].map(|()| vec![f32::NAN; shape.storage_len(9)]);
            let cloud = Cloud::from_flat(readings, 21).unwrap();
            let whole = map.on(Isa::PORTABLE).project(cloud, whole, memory).unwrap();

            let mut window = map.window(streamed).unwrap();
            window.push(&[5.0; 21], memory).unwrap();
            window.clear();
            window.push(&[f32::NAN; 21], memory).unwrap();
            let (mut single, mut reach) = (vec![0.0; 9 * shape.latent], 0.0_f32);
            for (reading, to) in readings.chunks(21).zip(single.chunks_mut(shape.latent)) {
                assert!(!window.is_full());
                window.push(reading, memory).unwrap();
                reach = reach.max(map.project_point(reading, to, memory).unwrap());
            }
            assert_eq!(
                (window.is_full(), window.count(), window.dropped()),
                (true, 9, 1)
            );
            let single = map.projection(Cloud::from_flat(&single, shape.latent).unwrap(), reach);
            for other in [window.projection().unwrap(), single] {
                let found = map.exact(&whole, &other, exact::OPTIMUM, memory).unwrap();
                assert!(found.bounds.lower == 0.0 && found.distance < 1e-5 * reach);
            }
        });
    }
}

#[test]
fn the_fast_workspace_gives_the_same_bits() {
    for (seed, isa) in (0..40).flat_map(|seed| Isa::all().map(move |isa| (seed, isa))) {
        with_map(seed, |map, readings| {
            let (shape, points) = (map.shape(), 1 + seed as usize % 9);
            let cloud = Cloud::from_flat(&readings[..21 * points], 21).unwrap();
            let cloud = cloud
                .with_weights(&[3.0, 0.0, 1.0, 2.0, 1.0, 5.0, 1.0, 2.0, 4.0][..points])
                .unwrap();
            let [lean, fast] =
                [shape.workspace_words(), shape.fast_workspace_words()].map(|words| {
                    let mut storage = vec![0.0; shape.storage_len(points) + points];
                    let memory = &mut vec![u64::MAX; words];
                    let summary = map
                        .on(isa)
                        .project(cloud, &mut storage, memory)
                        .unwrap()
                        .summary;
                    (storage, summary)
                });
            assert_eq!(lean, fast, "seed {seed} on {}", isa.name());
        });
    }
}

#[test]
fn the_stated_memory_is_enough_and_less_is_refused() {
    with_map(3, |map, readings| {
        let (shape, cloud) = (map.shape(), Cloud::from_flat(readings, 21).unwrap());
        let (needed, words) = (shape.storage_len(9), shape.workspace_words());
        let project = |values: usize, words: usize| {
            map.project(cloud, &mut vec![0.0; values], &mut vec![0; words])
                .err()
        };
        let given = needed - 1;
        assert_eq!(project(needed, words), None);
        assert_eq!(
            project(given, words),
            Some(Error::Storage { needed, given })
        );
        assert!(matches!(
            project(needed, words - 1),
            Some(Error::Workspace(_))
        ));
    });
}

#[test]
fn wrong_readings_and_other_models_projections_are_refused() {
    with_map(1, |map, readings| {
        let (memory, storage) = (&mut [0; 4000], &mut vec![0.0; map.shape().storage_len(1)]);
        let mut window = map.window(storage).unwrap();
        assert!(
            window.projection().is_err(),
            "an empty window is not at distance 0"
        );
        let mut push = |reading: &[f32]| window.push(reading, memory).err();
        assert_eq!(
            push(&[0.0; 3]),
            Some(Error::Dims {
                cloud: 3,
                model: 21
            })
        );
        assert_eq!(push(&[1e30; 21]), Some(Error::TooFar));
        assert_eq!(push(&readings[..21]), None);
        assert!(matches!(push(&readings[..21]), Some(Error::Storage { .. })));
        let projection = window.projection().unwrap();
        with_map(2, |other, _| {
            let found = other.exact(&projection, &projection, exact::OPTIMUM, &mut [0; 4000]);
            assert_eq!(found, Err(Error::OtherModel));
        });
    });
}
