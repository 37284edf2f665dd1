//! The inner loops. Each is written once over [`Lanes`] and runs on the best [`Isa`] at hand.

pub mod cost;
pub mod dense;
mod exp;
mod isa;
mod lanes;
pub mod math;
mod pairs;
pub mod scan;
#[cfg(simd)]
mod simd;
#[cfg(test)]
mod tests;

pub(crate) use exp::exp2;
pub use isa::{Isa, Job};
pub use lanes::{Lanes, Scalar};
pub use pairs::{Pairs, SHIFT};

/// Compiles `work`, which must be `#[inline(always)]`, for the best instruction set. Its plain loops
/// then get the widest vectors, and the same bits.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    struct Plain<F>(F);
    impl<T, F: FnOnce() -> T> Job for Plain<F> {
        type Output = T;
        #[inline(always)]
        fn run<L: Lanes>(self, _: L) -> T {
            self.0()
        }
    }
    Isa::best().run(Plain(work))
}

/// For a loop that is short or seldom run. Unrolled on a microcontroller, it would take four times
/// the flash, and the optimiser unrolls no loop that holds this barrier.
#[inline(always)]
pub(crate) fn rolled<I: IntoIterator>(items: I) -> impl Iterator<Item = I::Item> {
    items.into_iter().inspect(|_| {
        #[cfg(not(simd))]
        core::hint::black_box(())
    })
}
