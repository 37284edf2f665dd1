//! The model file: what was written stays readable, and what is damaged is refused.

use crate::cases::{Points, assert_near, estimate, network};
use crate::desk::Desk;
use cloudgap::model::ModelFile;
use cloudgap::network::Precision;
use cloudgap_core::model::{Error, Model, Tag, Writer};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// Models that `train` wrote in format 1, with their estimates for a ring against a spiral.
const GOLDEN: [(&[u8], [f32; 3]); 2] = [
    (
        include_bytes!("golden/v1-w1-i16-own.cgm"),
        [0.72331, 0.85611, 1.01331],
    ),
    (
        include_bytes!("golden/v1-hausdorff-f32-fixed.cgm"),
        [2.17597, 2.49682, 2.86499],
    ),
];

fn spiral(growth: f32) -> Points {
    let point = |at: u8| {
        let (angle, radius) = (f32::from(at) / 16.0, 2.0 + growth * f32::from(at));
        vec![radius * angle.cos(), radius * angle.sin()]
    };
    Points {
        rows: (0..100).map(point).collect(),
        weights: None,
    }
}

fn with_new_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let (covered, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(covered).to_le_bytes();
    bytes
}

#[test]
fn models_of_format_1_give_the_answers_that_they_gave() {
    for (bytes, expected) in GOLDEN {
        let file = ModelFile::from_bytes(bytes).unwrap();
        let net = file.productnet().unwrap();
        net.self_test(&mut vec![0; net.shape().workspace_words()])
            .unwrap();
        let record = file.record().unwrap();
        assert_eq!((record.seed, record.history.len()), (1, 25));
        let found = estimate(&net, &spiral(0.0), &spiral(0.02));
        let found = [found.likely_low, found.value, found.likely_high];
        for (found, expected) in found.into_iter().zip(expected) {
            assert_near(found, expected, 1e-3);
        }
    }
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let bytes = GOLDEN[0].0;
    for at in 0..bytes.len() {
        assert!(ModelFile::from_bytes(&bytes[..at]).is_err(), "cut at {at}");
        let mut changed = bytes.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(ModelFile::from_bytes(&changed).is_err(), "changed at {at}");
    }
}

#[test]
fn the_message_names_the_file_the_cause_and_the_remedy() {
    let (desk, bytes) = (Desk::new(), GOLDEN[0].0);
    let changed = |at: usize| [&bytes[..at], &[bytes[at] ^ 2], &bytes[at + 1..]].concat();
    for (contents, cause, remedy) in [
        (
            bytes[..900].to_vec(),
            "cut short, at 900",
            "copy or flash it again",
        ),
        (changed(900), "corrupt", "copy or flash it again"),
        (changed(4), "format 3, newer", "update cloudgap"),
        (
            b"x,y\n1,2\n".to_vec(),
            "not a cloudgap model",
            "`cloudgap train`",
        ),
        (Vec::new(), "empty", "train the model again"),
    ] {
        desk.write("bad.cgm", contents);
        for words in ["bad.cgm", cause, remedy] {
            desk.refuses("info bad.cgm", words);
        }
    }
}

#[test]
fn an_unknown_section_is_skipped_unless_it_is_required() {
    for required in [false, true] {
        let mut words = [0_u32; 16];
        let bytes = bytemuck::cast_slice_mut(&mut words);
        let mut writer = Writer::new(bytes);
        writer.section(Tag(900), required, b"later").unwrap();
        writer.section(Tag::RECORD, false, &[7]).unwrap();
        writer.finish().unwrap();
        let found = Model::from_bytes(bytes).and_then(|model| model.value(Tag::RECORD));
        let refusal = Err(Error::UnknownSection { tag: 900 });
        assert_eq!(found, if required { refusal } else { Ok(7_u8) });
    }
}

#[test]
fn absurd_contents_with_a_valid_checksum_are_refused_or_stay_within_the_bounds() {
    let mut opened = 0;
    for seed in 0..1500 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let network = network(seed % 2 == 0, rng);
        let precision = [Precision::F32, Precision::I16][rng.random_range(0..2)];
        let mut bytes = network.export(precision, None).unwrap().bytes().to_vec();
        for _ in 0..rng.random_range(1..6) {
            // The settings and the first layer's header come first.
            let end = [100, bytes.len() - 4][rng.random_range(0..2)];
            let at = rng.random_range(12..end) & !3;
            let word =
                [f32::NAN, f32::INFINITY, f32::MIN, 0.0].map(f32::to_bits)[rng.random_range(0..4)];
            match rng.random() {
                true => bytes[at..at + 4].copy_from_slice(&word.to_le_bytes()),
                false => bytes[at + rng.random_range(0..4)] = rng.random(),
            }
        }
        let Ok(file) = ModelFile::from_bytes(&with_new_checksum(bytes)) else {
            continue;
        };
        let Ok(net) = file.productnet() else { continue };
        let [a, b] = [(); 2].map(|()| Points::random(net.shape().dims, rng));
        let found = estimate(&net, &a, &b);
        let (lower, upper) = (found.bounds.lower, found.bounds.upper);
        let ordered = [
            0.0,
            lower,
            found.likely_low,
            found.value,
            found.likely_high,
            upper,
        ];
        assert!(ordered.is_sorted(), "seed {seed}: {found:?}");
        opened += 1;
    }
    assert!(opened > 200, "{opened}");
}
