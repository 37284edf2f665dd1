//! The tree's shape, as a walk round it (an Euler tour).
//!
//! A node knows when the walk enters and leaves it. Moving a subtree shifts a few runs of the walk,
//! so a pivot is one pass of vector arithmetic over the nodes, where the usual linked lists would
//! be chased a node at a time.

use crate::kernel::Lanes;

/// The places at which the tour enters and leaves a node, packed.
#[inline(always)]
pub fn span(enter: u16, exit: u16) -> u32 {
    u32::from(enter) | u32::from(exit) << 16
}

/// The two places of a [`span`].
#[inline(always)]
pub fn halves(span: u32) -> (u16, u16) {
    (span as u16, (span >> 16) as u16)
}

/// Cuts a subtree out of the tour, turns it to start at another of its nodes, and puts it back
/// elsewhere. A shift back is a wrapped negative number.
#[derive(Clone, Copy)]
pub struct Graft {
    subtree: Run,
    /// Where the subtree is cut open. Its places up to here shift by `head_by`, the rest by
    /// `tail_by`.
    cut: u16,
    head_by: u32,
    tail_by: u32,
    /// The places that the subtree jumps over, which close the gap that it leaves.
    jumped: Run,
    jumped_by: u32,
}

impl Graft {
    /// From the spans of the subtree's old top, its new top, and its new parent.
    #[inline(always)]
    pub fn new([top, inner, outer]: [u32; 3]) -> Self {
        let ((low, high), cut, after) = (halves(top), halves(inner).0, halves(outer).0);
        let len = high - low + 1;
        let run = |first, len| Run { first, len };
        let (start, jumped, jumped_by) = if after < low {
            (after + 1, run(after + 1, low - after - 1), len.into())
        } else {
            let back = u32::from(len).wrapping_neg();
            (after + 1 - len, run(high + 1, after - high), back)
        };
        let tail_by = u32::from(start).wrapping_sub(cut.into());
        Self {
            subtree: run(low, len),
            cut,
            head_by: tail_by.wrapping_add(u32::from(len - 2)),
            tail_by,
            jumped,
            jumped_by,
        }
    }

    /// The new top's span.
    #[inline(always)]
    pub fn span(self) -> u32 {
        let start = self.cut.wrapping_add(self.tail_by as u16);
        span(start, start + self.subtree.len - 1)
    }

    /// Moves every span, and adds `shift` to the subtree's duals.
    #[inline(always)]
    pub fn apply<L: Lanes>(self, spans: &mut [u32], duals: &mut [f32], shift: f32) {
        if L::WIDTH == 1 {
            return self.apply_singly(spans, duals, shift);
        }
        for (dual, &span) in duals.iter_mut().zip(&*spans) {
            let inside = self.subtree.holds_wide(span & 0xffff);
            *dual += if inside { shift } else { 0.0 };
        }
        let [head_by, tail_by, jumped_by] = [
            self.head_by as u16,
            self.tail_by as u16,
            self.jumped_by as u16,
        ];
        let places: &mut [u16] = bytemuck::try_cast_slice_mut(spans).unwrap_or_default();
        for place in places {
            let (inside, jumped) = (self.subtree.holds(*place), self.jumped.holds(*place));
            let inside_by = if *place > self.cut { tail_by } else { head_by };
            let outside_by = if jumped { jumped_by } else { 0 };
            *place = place.wrapping_add(if inside { inside_by } else { outside_by });
        }
    }

    /// With no vectors, it is several times cheaper to branch, and to shift both halves of a span
    /// in one register. It stays out of line so that its constants get the other registers.
    #[inline(never)]
    fn apply_singly(self, spans: &mut [u32], duals: &mut [f32], shift: f32) {
        let (cut, both_by) = (u32::from(self.cut), self.tail_by.wrapping_mul(0x1_0001));
        let further = self.head_by.wrapping_sub(self.tail_by);
        for (span, dual) in spans.iter_mut().zip(duals) {
            let (enter, exit, mut moved) = (*span & 0xffff, *span >> 16, *span);
            let mut add = |needed: bool, by: u32| {
                if needed {
                    moved = moved.wrapping_add(by);
                }
            };
            if self.subtree.holds_wide(enter) {
                *dual += shift;
                add(true, both_by);
                add(enter <= cut, further);
                add(exit <= cut, further << 16);
            } else {
                add(self.jumped.holds_wide(enter), self.jumped_by);
                add(self.jumped.holds_wide(exit), self.jumped_by << 16);
            }
            *span = moved;
        }
    }
}

/// Consecutive places in the tour.
#[derive(Clone, Copy)]
struct Run {
    first: u16,
    len: u16,
}

impl Run {
    #[inline(always)]
    fn holds(self, place: u16) -> bool {
        place.wrapping_sub(self.first) < self.len
    }

    /// [`Run::holds`] in 32 bits, the width of a register and of a dual value.
    #[inline(always)]
    fn holds_wide(self, place: u32) -> bool {
        place.wrapping_sub(self.first.into()) < self.len.into()
    }
}
