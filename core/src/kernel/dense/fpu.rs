//! The float steps around a quantised vector layer, for a Cortex-M with an FPU.
//!
//! They give the portable code's values in half its time, since the compiler never loads or stores
//! several float registers at once.

#![allow(unsafe_code)]

use super::Activation;
use super::layout::{VECTOR_GROUP, VECTOR_STEP};
use crate::kernel::pairs::ROUNDING_MAGIC;
use crate::kernel::{math, rolled};
use core::arch::asm;

/// An operation on each of `s0` to `s7`. With `.irp`, the compiler would take the code for shorter
/// than it is, and could put a constant out of its load's reach.
#[rustfmt::skip]
macro_rules! each {
    ($op:literal, $rest:literal) => {
        concat!(
            $op, " s0, s0", $rest, "\n", $op, " s1, s1", $rest, "\n", $op, " s2, s2", $rest, "\n",
            $op, " s3, s3", $rest, "\n", $op, " s4, s4", $rest, "\n", $op, " s5, s5", $rest, "\n",
            $op, " s6, s6", $rest, "\n", $op, " s7, s7", $rest,
        )
    };
}

/// An operation on each of `s0` to `s7`, with its partner among `s8` to `s15`.
#[rustfmt::skip]
macro_rules! each_with_other {
    ($op:literal) => {
        concat!(
            $op, " s0, s0, s8\n", $op, " s1, s1, s9\n", $op, " s2, s2, s10\n", $op, " s3, s3, s11\n",
            $op, " s4, s4, s12\n", $op, " s5, s5, s13\n", $op, " s6, s6, s14\n", $op, " s7, s7, s15",
        )
    };
}

/// Rounds each of `values` times `gain`, and pairs them up.
#[inline(always)]
pub fn round(values: &[f32], gain: f32, pairs: &mut [i32]) {
    let steps = values.as_chunks::<VECTOR_STEP>().0.iter();
    for (values, [a, b, c, d]) in steps.zip(pairs.as_chunks_mut().0) {
        // SAFETY: it reads the eight values, and only the named registers change.
        unsafe {
            asm!(
                "vldm {values}, {{s0-s7}}",
                "vmov s8, s9, {gain}, {magic}",
                each!("vmul.f32", ", s8"),
                each!("vadd.f32", ", s9"),
                "vmov {a}, {second}, s0, s1",
                "bfi {a}, {second}, #16, #16",
                "vmov {b}, {second}, s2, s3",
                "bfi {b}, {second}, #16, #16",
                "vmov {c}, {second}, s4, s5",
                "bfi {c}, {second}, #16, #16",
                "vmov {d}, {second}, s6, s7",
                "bfi {d}, {second}, #16, #16",
                values = in(reg) values,
                gain = in(reg) gain.to_bits(),
                magic = in(reg) ROUNDING_MAGIC.to_bits(),
                a = lateout(reg) *a,
                b = lateout(reg) *b,
                c = lateout(reg) *c,
                d = lateout(reg) *d,
                second = lateout(reg) _,
                out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _,
                options(readonly, nostack, preserves_flags),
            );
        }
    }
}

/// Writes `sum * step * scale + bias` for at least the first `wanted` outputs of a group.
#[inline(always)]
pub fn rescale(
    [sums, scales, biases]: [&[i32; VECTOR_GROUP]; 3],
    step: f32,
    output: &mut [f32; VECTOR_GROUP],
    wanted: usize,
) {
    // SAFETY: two laps take eight values each from each array, and only the named registers change.
    unsafe {
        asm!(
            "vmov s16, {step}",
            "2:",
            "vldm {sums}!, {{s0-s7}}",
            each!("vcvt.f32.s32", ""),
            each!("vmul.f32", ", s16"),
            "vldm {scales}!, {{s8-s15}}",
            each_with_other!("vmul.f32"),
            "vldm {biases}!, {{s8-s15}}",
            each_with_other!("vadd.f32"),
            "vstm {output}!, {{s0-s7}}",
            "subs {left}, #8",
            "bhi 2b",
            step = in(reg) step.to_bits(),
            sums = inout(reg) sums.as_ptr() => _,
            scales = inout(reg) scales.as_ptr() => _,
            biases = inout(reg) biases.as_ptr() => _,
            output = inout(reg) output.as_mut_ptr() => _,
            left = inout(reg) wanted.min(VECTOR_GROUP) => _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _,
            out("d5") _, out("d6") _, out("d7") _, out("d8") _,
            options(nostack),
        );
    }
}

/// Applies an activation's slope to a group.
#[inline(always)]
pub fn activate(activation: Activation, values: &mut [f32; VECTOR_GROUP]) {
    match activation {
        Activation::Identity | Activation::MaxMin => {}
        Activation::Relu => {
            let bits: &mut [i32; VECTOR_GROUP] = bytemuck::must_cast_mut(values);
            bits.iter_mut().for_each(|bits| *bits = (*bits).max(0));
        }
        Activation::LeakyRelu => {
            let slope = activation.negative_slope();
            rolled(values).for_each(|value| *value = math::max(*value, *value * slope));
        }
    }
}
