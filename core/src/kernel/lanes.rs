//! The vector operations that kernels are written in, and their one-lane form.

use super::{Pairs, math};
use core::ops::{Add, Div, Mul, Sub};

/// An instruction set's vectors of 32-bit lanes.
///
/// Functions that are generic over it must be `#[inline(always)]`, or they are compiled without
/// the instruction set that [`Isa::run`](super::Isa::run) enables.
pub trait Lanes: Pairs<<Self as Lanes>::Floats, <Self as Lanes>::Ints> {
    /// Lanes in a vector.
    const WIDTH: usize;
    /// A vector of `f32`.
    type Floats: Copy
        + Add<Output = Self::Floats>
        + Sub<Output = Self::Floats>
        + Mul<Output = Self::Floats>
        + Div<Output = Self::Floats>;
    /// A vector of `i32`.
    type Ints: Copy;

    /// `value` in every lane.
    fn splat(self, value: f32) -> Self::Floats;
    /// The first `WIDTH` values, which must be there.
    fn load(self, from: &[f32]) -> Self::Floats;
    /// Overwrites the first `WIDTH` values, which must be there.
    fn store(self, values: Self::Floats, to: &mut [f32]);
    /// `a * b + c`, fused where that is faster, so its rounding differs between instruction sets.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    /// The larger of each pair. Neither may be NaN.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The smaller of each pair. Neither may be NaN.
    fn min(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// Correctly rounded square roots.
    fn sqrt(self, a: Self::Floats) -> Self::Floats;
    /// The sum of the lanes.
    fn sum(self, a: Self::Floats) -> f32;
    /// The smallest lane. None may be NaN.
    fn least(self, a: Self::Floats) -> f32;
    /// A bit for each lane where `a < b`, with the first lane's lowest.
    fn below(self, a: Self::Floats, b: Self::Floats) -> u32;
    /// Each lane's bits, moved up so that the lowest eight become the exponent.
    fn shift_to_exponent(self, a: Self::Floats) -> Self::Floats;
    /// A lane of `a` and a lane of `b` in turn, filling one vector and then the other.
    fn interleave(self, a: Self::Floats, b: Self::Floats) -> [Self::Floats; 2];

    /// `value` in every lane.
    fn splat_ints(self, value: i32) -> Self::Ints;
    /// The first `WIDTH` values, which must be there.
    fn load_ints(self, from: &[i32]) -> Self::Ints;
    /// Overwrites the first `WIDTH` values, which must be there.
    fn store_ints(self, values: Self::Ints, to: &mut [i32]);
}

/// One lane of plain Rust: the portable twin of every vector kernel, and what microcontrollers run.
#[derive(Clone, Copy, Debug)]
pub struct Scalar;

impl Lanes for Scalar {
    const WIDTH: usize = 1;
    type Floats = f32;
    type Ints = i32;

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }
    #[inline(always)]
    fn load(self, from: &[f32]) -> f32 {
        from.first().copied().unwrap_or_default()
    }
    #[inline(always)]
    fn store(self, value: f32, to: &mut [f32]) {
        if let Some(to) = to.first_mut() {
            *to = value;
        }
    }
    // Fused, this would take three cycles on a Cortex-M4 instead of two.
    #[inline(always)]
    fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        a * b + c
    }
    #[inline(always)]
    fn max(self, a: f32, b: f32) -> f32 {
        math::max(a, b)
    }
    #[inline(always)]
    fn min(self, a: f32, b: f32) -> f32 {
        math::min(a, b)
    }
    #[inline(always)]
    fn sqrt(self, a: f32) -> f32 {
        math::sqrt(a)
    }
    #[inline(always)]
    fn sum(self, a: f32) -> f32 {
        a
    }
    #[inline(always)]
    fn least(self, a: f32) -> f32 {
        a
    }
    #[inline(always)]
    fn below(self, a: f32, b: f32) -> u32 {
        u32::from(a < b)
    }
    #[inline(always)]
    fn shift_to_exponent(self, a: f32) -> f32 {
        f32::from_bits(a.to_bits() << 23)
    }
    #[inline(always)]
    fn interleave(self, a: f32, b: f32) -> [f32; 2] {
        [a, b]
    }

    #[inline(always)]
    fn splat_ints(self, value: i32) -> i32 {
        value
    }
    #[inline(always)]
    fn load_ints(self, from: &[i32]) -> i32 {
        from.first().copied().unwrap_or_default()
    }
    #[inline(always)]
    fn store_ints(self, value: i32, to: &mut [i32]) {
        if let Some(to) = to.first_mut() {
            *to = value;
        }
    }
}
