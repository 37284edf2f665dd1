//! [`Lanes`] for AVX2, AVX-512 and NEON, on `fearless_simd`.

use super::Lanes;
use super::pairs::Native;
use fearless_simd::prelude::*;

/// The native vectors of the instruction set `S`.
#[derive(Clone, Copy, Debug)]
pub struct Wide<S>(pub S);

impl<S: Native> Lanes for Wide<S> {
    const WIDTH: usize = S::f32s::LEN;
    type Floats = S::f32s;
    type Ints = S::i32s;

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        S::f32s::splat(self.0, value)
    }
    #[inline(always)]
    fn load(self, from: &[f32]) -> S::f32s {
        S::f32s::from_slice(self.0, &from[..Self::WIDTH])
    }
    #[inline(always)]
    fn store(self, values: S::f32s, to: &mut [f32]) {
        values.store_slice(&mut to[..Self::WIDTH]);
    }
    #[inline(always)]
    fn mul_add(self, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
        a.mul_add(b, c)
    }
    #[inline(always)]
    fn max(self, a: S::f32s, b: S::f32s) -> S::f32s {
        a.max(b)
    }
    #[inline(always)]
    fn min(self, a: S::f32s, b: S::f32s) -> S::f32s {
        a.min(b)
    }
    #[inline(always)]
    fn sqrt(self, a: S::f32s) -> S::f32s {
        a.sqrt()
    }
    #[inline(always)]
    fn sum(self, a: S::f32s) -> f32 {
        a.reduce_sum()
    }
    #[inline(always)]
    fn least(self, a: S::f32s) -> f32 {
        a.reduce_min()
    }
    #[inline(always)]
    fn below(self, a: S::f32s, b: S::f32s) -> u32 {
        a.simd_lt(b).to_bitmask() as u32
    }
    #[inline(always)]
    fn shift_to_exponent(self, a: S::f32s) -> S::f32s {
        S::f32s::from_bits(a.to_bits() << 23)
    }
    #[inline(always)]
    fn interleave(self, a: S::f32s, b: S::f32s) -> [S::f32s; 2] {
        a.interleave(b).into()
    }

    #[inline(always)]
    fn splat_ints(self, value: i32) -> S::i32s {
        S::i32s::splat(self.0, value)
    }
    #[inline(always)]
    fn load_ints(self, from: &[i32]) -> S::i32s {
        S::i32s::from_slice(self.0, &from[..Self::WIDTH])
    }
    #[inline(always)]
    fn store_ints(self, values: S::i32s, to: &mut [i32]) {
        values.store_slice(&mut to[..Self::WIDTH]);
    }
}
