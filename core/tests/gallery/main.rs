//! Galleries: their search against brute force, their bytes, and their store in a mock flash.

#[path = "../common/mod.rs"]
mod common;
mod damage;
mod flash;
mod frames;
mod golden;
mod search;
mod sketches;
mod storage;

use cloudgap_core::ProductNet;
use cloudgap_core::gallery::{Found, Gallery, Header, Match, Options, Settings, write};
use common::Sample;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// A file's bytes, aligned.
#[derive(Clone)]
struct File(Vec<u32>);

impl File {
    fn new(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter();
        Self(words.map(|word| u32::from_le_bytes(*word)).collect())
    }

    /// A gallery that carries `net`. Each reference's label is its index.
    fn of(settings: Settings, net: Option<&ProductNet>, clouds: &[Sample]) -> Self {
        let header = Header {
            settings,
            model: net.map(|net| net.model().id()),
            references: clouds.len() as u32,
            next_index: 0,
            origin: [0.0; 4],
            columns: [0; 2],
        };
        let memory = &mut memory();
        let mut bytes = write::header(&header, memory).unwrap().to_vec();
        if let Some(net) = net {
            bytes.extend(write::model(&net.model(), memory).unwrap());
        }
        for (index, cloud) in (0_u32..).zip(clouds) {
            let name = (index, &*index.to_string());
            bytes.extend(write::reference(&settings, net, name, cloud.view(), memory).unwrap());
        }
        Self::new(&bytes)
    }

    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    fn gallery(&self) -> Gallery<'_> {
        Gallery::from_bytes(self.bytes()).unwrap()
    }
}

/// Enough for any of these tests, and not zeroed.
fn memory() -> Vec<u64> {
    vec![u64::MAX; 1 << 13]
}

/// Boxes of random proportions and places, with 3 to 12 points each. Some have weights.
fn clouds(seed: u64, count: usize, dims: usize) -> Vec<Sample> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let cloud = |_| {
        let points = rng.random_range(3..=12);
        let mut sample = Sample::uniform(rng, points, dims);
        let axes: Vec<[f32; 2]> = (0..dims).map(|_| rng.random()).collect();
        for (x, [side, start]) in sample.coordinates.iter_mut().zip(axes.iter().cycle()) {
            *x = *x * 2.0 * side + start;
        }
        let weights = (0..points).map(|_| rng.random_range(0.1..1.0)).collect();
        sample.weights = rng.random_bool(0.25).then_some(weights);
        sample
    };
    (0..count).map(cloud).collect()
}

struct Answer<'a> {
    matches: Vec<Match<'a>>,
    solves: u32,
    proven: bool,
}

/// Searches in exactly the stated memory.
fn find<'a>(gallery: &Gallery<'a>, query: &Sample, options: &Options, top: usize) -> Answer<'a> {
    let words = gallery.sizes(query.view().count(), options, top).words();
    let (mut matches, mut memory) = (vec![Match::EMPTY; top], vec![u64::MAX; words]);
    let Found {
        matches,
        solves,
        proven,
        ..
    } = gallery
        .search(query.view(), options, &mut matches, &mut memory)
        .unwrap();
    Answer {
        matches: matches.to_vec(),
        solves,
        proven,
    }
}
