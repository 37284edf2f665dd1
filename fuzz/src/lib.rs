//! What the two fuzzing programs share.

pub mod networks;
pub mod stored;

use libfuzzer_sys::arbitrary::{Arbitrary, Unstructured};
use serde::ser::{Serialize, SerializeTuple, Serializer};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

/// One thing to fuzz.
pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub run: fn(&[u8]),
}

/// Runs the target that `FUZZ_TARGET` names.
#[macro_export]
macro_rules! fuzz_targets {
    ($targets:expr) => {
        libfuzzer_sys::fuzz_target!(init: { $crate::chosen($targets); }, |bytes: &[u8]| {
            ($crate::chosen($targets).run)(bytes)
        });
    };
}

/// The first call writes the target's seeds to the folder `FUZZ_CORPUS`.
pub fn chosen(targets: &'static [Target]) -> &'static Target {
    static CHOSEN: OnceLock<&Target> = OnceLock::new();
    CHOSEN.get_or_init(|| {
        let name = env::var("FUZZ_TARGET").unwrap();
        let target = targets.iter().find(|target| target.name == name);
        let target = target.expect("no such target: docs/testing.md lists them");
        let corpus = PathBuf::from(env::var_os("FUZZ_CORPUS").unwrap());
        for (index, seed) in (target.seeds)().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
        }
        target
    })
}

/// A file of the repository.
pub fn golden(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap()
}

/// Bytes on the heap, aligned as flash is.
pub struct Aligned(Vec<u32>, usize);

impl Aligned {
    pub fn new(bytes: &[u8]) -> Self {
        let mut words = vec![0; bytes.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self(words, bytes.len())
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.0)[..self.1]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..self.1]
    }
}

/// Gives a `.cgm` file its true length and checksum, so that a mutation gets past them.
pub fn reseal(file: &mut [u8]) {
    let len = file.len();
    if len >= 16 {
        file[8..12].copy_from_slice(&(len as u32).to_le_bytes());
        let checksum = crc32fast::hash(&file[..len - 4]);
        file[len - 4..].copy_from_slice(&checksum.to_le_bytes());
    }
}

/// An input read as a series of choices. Past its end, each is the first on offer.
pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any<T: Arbitrary<'a>>(&mut self) -> T {
        self.0.arbitrary().unwrap()
    }

    pub fn size(&mut self, range: std::ops::RangeInclusive<usize>) -> usize {
        self.0.int_in_range(range).unwrap()
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.size(0..=options.len() - 1)]
    }

    /// Mostly `usual`, and otherwise a float on an edge or any float at all.
    pub fn float(&mut self, usual: f32) -> f32 {
        const EDGES: [f32; 6] = [0.0, 1e-42, 1e-20, 1e15, f32::MAX, f32::INFINITY];
        match self.any::<u8>() {
            ..224 => usual,
            224..240 => self.pick(&EDGES) * self.pick(&[1.0, -1.0, f32::NAN]),
            240.. => self.any(),
        }
    }

    /// The coordinates of 1 to 12 points, on a grid or not. One value may be anything.
    pub fn points(&mut self, dims: usize) -> Vec<f32> {
        let (len, size, grid) = (self.size(1..=12) * dims, self.float(1.0), self.any());
        let values = noise(self.any::<u8>().into()).take(len);
        let mut values: Vec<_> = values
            .map(|x| size * if grid { x.round() } else { x })
            .collect();
        values[self.size(0..=len - 1)] = self.float(0.5);
        values
    }

    /// Overwrites a few 32-bit values, wherever they lie.
    pub fn damage(&mut self, file: &mut [u8]) {
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 4]) {
            let Some(last) = file.len().checked_sub(4) else {
                return;
            };
            let at = self.size(0..=last) & self.pick(&[!3, !3, !0]);
            let small = f32::from_bits(self.any::<u8>().into());
            file[at..at + 4].copy_from_slice(&self.float(small).to_le_bytes());
        }
    }

    /// Up to `len` bytes as they are.
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.0.bytes(len.min(self.0.len())).unwrap()
    }
}

/// A frame's body, byte for byte.
pub struct Body<'a>(pub &'a [u8]);

impl Serialize for Body<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        (self.0.iter()).try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

/// Repeatable values in -1..1.
pub fn noise(seed: u32) -> impl Iterator<Item = f32> {
    let mut state = seed;
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state as i32 >> 16) as f32 / 32_768.0
    })
}

/// Repeatable inputs for a target that reads them as [`Choices`].
pub fn random_seeds(len: usize) -> impl Iterator<Item = Vec<u8>> {
    let byte = |value: f32| ((value + 1.0) * 110.0) as u8;
    (0..32).map(move |seed| noise(seed * 7919).map(byte).take(len).collect())
}
