//! The numbers that binary formats store.

use crate::buffer::Float;

/// A number's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// A number's type and byte order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub kind: Kind,
    pub big_endian: bool,
}

impl Kind {
    /// From a letter (`i`, `u` or `f`) and a size in bytes, as NumPy and PCD spell it.
    pub fn from_letter(letter: char, size: u64) -> Option<Self> {
        Some(match (letter.to_ascii_lowercase(), size) {
            ('i', 1) => Self::I8,
            ('u', 1) => Self::U8,
            ('i', 2) => Self::I16,
            ('u', 2) => Self::U16,
            ('i', 4) => Self::I32,
            ('u', 4) => Self::U32,
            ('i', 8) => Self::I64,
            ('u', 8) => Self::U64,
            ('f', 2) => Self::F16,
            ('f', 4) => Self::F32,
            ('f', 8) => Self::F64,
            _ => return None,
        })
    }

    pub fn size(self) -> u64 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether an `f32` holds every value exactly.
    pub fn fits_single(self) -> bool {
        self.size() <= 2 || self == Self::F32
    }

    pub fn little_endian(self) -> Scalar {
        Scalar {
            kind: self,
            big_endian: false,
        }
    }
}

impl Scalar {
    /// Decodes the number that `bytes` start with.
    pub fn value(self, bytes: &[u8]) -> f64 {
        let mut value = [0.0];
        self.gather(bytes, bytes.len(), &mut value, 1);
        value[0]
    }

    /// Decodes the number at each `stride` of `bytes` into each `step` of `out`.
    pub fn gather<T: Float>(self, bytes: &[u8], stride: usize, out: &mut [T], step: usize) {
        macro_rules! each {
            ($type:ty) => {
                each!($type, |value| value as f64)
            };
            ($type:ty, $widen:expr) => {
                if self.big_endian {
                    strided(bytes, stride, out, step, <$type>::from_be_bytes, $widen)
                } else {
                    strided(bytes, stride, out, step, <$type>::from_le_bytes, $widen)
                }
            };
        }
        match self.kind {
            Kind::I8 => each!(i8),
            Kind::U8 => each!(u8),
            Kind::I16 => each!(i16),
            Kind::U16 => each!(u16),
            Kind::I32 => each!(i32),
            Kind::U32 => each!(u32),
            Kind::I64 => each!(i64),
            Kind::U64 => each!(u64),
            Kind::F16 => each!(half::f16, half::f16::to_f64),
            Kind::F32 => each!(f32),
            Kind::F64 => each!(f64, std::convert::identity),
        }
    }
}

fn strided<T: Float, N, const SIZE: usize>(
    bytes: &[u8],
    stride: usize,
    out: &mut [T],
    step: usize,
    decode: impl Fn([u8; SIZE]) -> N,
    widen: impl Fn(N) -> f64,
) {
    for (out, record) in out.chunks_mut(step).zip(bytes.chunks(stride)) {
        let number = record
            .first_chunk()
            .expect("fields lie within their records");
        out[0] = T::round_from(widen(decode(*number)));
    }
}
