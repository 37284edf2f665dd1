//! Stepping over the GPS times of LAZ's version 2 items, which share a stream with the positions.
//!
//! The `laz` crate's decoder calls itself at each switch between sequences of times, so a run of
//! 0xFF bytes overflows the stack. This takes the same symbols in a loop.

use laz::decoders::ArithmeticDecoder;
use laz::decompressors::{IntegerDecompressor, IntegerDecompressorBuilder};
use laz::models::{ArithmeticModel, ArithmeticModelBuilder};
use laz::record::FieldDecompressor;
use std::io::{self, Read};

const SEQUENCES: usize = 4;

/// The symbols after a step that is not 0. Those below these are multiples of that step.
const UNCHANGED: u32 = 511;
const NEW_SEQUENCE: u32 = 512;

pub struct Times {
    /// The symbols after a step of 0, and after any other.
    at_rest: ArithmeticModel,
    moving: ArithmeticModel,
    integers: IntegerDecompressor,
    sequences: [Sequence; SEQUENCES],
    current: usize,
    newest: usize,
}

#[derive(Clone, Copy, Default)]
struct Sequence {
    step: i32,
    /// Steps that were far from it. The fourth takes its place.
    extremes: u8,
}

impl Times {
    pub fn new() -> Self {
        Self {
            at_rest: ArithmeticModelBuilder::new(6).build(),
            moving: ArithmeticModelBuilder::new(516).build(),
            integers: (IntegerDecompressorBuilder::new().bits(32).contexts(9)).build_initialized(),
            sequences: Default::default(),
            current: 0,
            newest: 0,
        }
    }

    /// Whether it took a time, and did not just switch to another sequence.
    fn take(&mut self, decoder: &mut ArithmeticDecoder<impl Read>) -> io::Result<bool> {
        let sequence = &mut self.sequences[self.current];
        let symbol = match sequence.step {
            0 => match decoder.decode_symbol(&mut self.at_rest)? {
                0 => UNCHANGED,
                1 => {
                    let step = self.integers.decompress(decoder, 0, 0)?;
                    *sequence = Sequence { step, extremes: 0 };
                    UNCHANGED
                }
                symbol => NEW_SEQUENCE + symbol - 2,
            },
            _ => decoder.decode_symbol(&mut self.moving)?,
        };
        let (multiple, context) = match symbol {
            0 => (0, 7),
            1 => (1, 1),
            2..10 => (symbol as i32, 2),
            10..500 => (symbol as i32, 3),
            500 => (500, 4),
            501..510 => (500 - symbol as i32, 5),
            510 => (-10, 6),
            UNCHANGED => return Ok(true),
            NEW_SEQUENCE => {
                self.integers.decompress(decoder, 0, 8)?;
                decoder.read_int()?;
                self.newest = (self.newest + 1) % SEQUENCES;
                self.current = self.newest;
                self.sequences[self.current] = Sequence::default();
                return Ok(true);
            }
            _ => {
                self.current = (self.current + (symbol - NEW_SEQUENCE) as usize) % SEQUENCES;
                return Ok(false);
            }
        };
        let expected = sequence.step.wrapping_mul(multiple);
        let step = self.integers.decompress(decoder, expected, context)?;
        match (multiple, sequence.extremes) {
            (1, _) => sequence.extremes = 0,
            (0 | 500 | -10, 3) => *sequence = Sequence { step, extremes: 0 },
            (0 | 500 | -10, _) => sequence.extremes += 1,
            _ => {}
        }
        Ok(true)
    }
}

impl<R: Read> FieldDecompressor<R> for Times {
    fn size_of_field(&self) -> usize {
        size_of::<f64>()
    }

    fn decompress_first(&mut self, source: &mut R, time: &mut [u8]) -> io::Result<()> {
        source.read_exact(time)
    }

    fn decompress_with(
        &mut self,
        decoder: &mut ArithmeticDecoder<R>,
        _: &mut [u8],
    ) -> io::Result<()> {
        for _ in 0..SEQUENCES {
            if self.take(decoder)? {
                return Ok(());
            }
        }
        Err(io::Error::other("a point's time never comes"))
    }
}
