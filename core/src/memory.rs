//! Working memory. Each method has a `const fn` that gives its need in [`Word`]s.

use bytemuck::Pod;
use core::ops::{Deref, DerefMut};

/// The unit of working memory: eight bytes, aligned for any number.
pub type Word = u64;

/// Working memory that can be a `static`. It derefs to the `[Word]` that methods take, so its
/// size does not multiply their code. On a host, a `Vec<Word>` serves as well.
#[derive(Clone, Debug)]
pub struct Workspace<const WORDS: usize>([Word; WORDS]);

impl<const WORDS: usize> Workspace<WORDS> {
    /// Zeroed memory, which costs no flash as a `static`.
    pub const fn new() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Default for Workspace<WORDS> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const WORDS: usize> Deref for Workspace<WORDS> {
    type Target = [Word];
    fn deref(&self) -> &[Word] {
        &self.0
    }
}

impl<const WORDS: usize> DerefMut for Workspace<WORDS> {
    fn deref_mut(&mut self) -> &mut [Word] {
        &mut self.0
    }
}

/// The caller's working memory is too small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the workspace has {given} words but this call needs {needed}: enlarge it")]
pub struct TooSmall {
    /// The words that the call needs.
    pub needed: usize,
    /// The words that it was given.
    pub given: usize,
}

/// Arrays start on a cache line where there is SIMD, since a load that spans two costs double.
const ALIGN_WORDS: usize = if cfg!(simd) { 8 } else { 1 };

/// The words that [`Arena::take`] uses for `len` values of `T`. Saturates, so that an absurd
/// size is refused and does not wrap.
pub(crate) const fn words_for<T>(len: usize) -> usize {
    let words = len
        .saturating_mul(size_of::<T>())
        .div_ceil(size_of::<Word>());
    words.div_ceil(ALIGN_WORDS).saturating_mul(ALIGN_WORDS)
}

/// The larger of two sizes, for two uses that share the same words.
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// Copies as many values as fit. Unlike `copy_from_slice`, it cannot panic.
#[inline(always)]
pub(crate) fn copy<T: Copy>(from: &[T], to: &mut [T]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

/// The size of a workspace that holds arrays of these [`words_for`] sizes.
pub(crate) const fn arena_words(mut arrays: &[usize]) -> usize {
    let mut total = ALIGN_WORDS - 1;
    while let [words, rest @ ..] = arrays {
        total = total.saturating_add(*words);
        arrays = rest;
    }
    total
}

/// Cuts a workspace into typed arrays.
pub(crate) struct Arena<'w>(&'w mut [Word]);

impl<'w> Arena<'w> {
    /// Checks `memory` against `needed`, which comes from [`arena_words`].
    pub fn new(memory: &'w mut [Word], needed: usize) -> Result<Self, TooSmall> {
        let given = memory.len();
        if given < needed {
            return Err(TooSmall { needed, given });
        }
        let misaligned = memory.as_ptr().addr() / size_of::<Word>();
        let skip = misaligned.wrapping_neg() & (ALIGN_WORDS - 1);
        Ok(Self(memory.get_mut(skip..).unwrap_or_default()))
    }

    /// The words that are left.
    pub fn left(&self) -> usize {
        self.0.len()
    }

    /// Lends all that is left.
    pub fn rest(&mut self) -> Arena<'_> {
        Arena(self.0)
    }

    /// All that is left, as a workspace for another method.
    pub fn into_rest(self) -> &'w mut [Word] {
        self.0
    }

    /// The next `len` values, with whatever the memory last held. Empty if the size given to
    /// [`Arena::new`] did not count them.
    #[cfg_attr(not(simd), inline(never))]
    pub fn take<T: Pod>(&mut self, len: usize) -> &'w mut [T] {
        let (words, rest) = core::mem::take(&mut self.0)
            .split_at_mut_checked(words_for::<T>(len))
            .unwrap_or_default();
        self.0 = rest;
        let bytes: &mut [u8] = bytemuck::try_cast_slice_mut(words).unwrap_or_default();
        let bytes = bytes.get_mut(..len.saturating_mul(size_of::<T>()));
        debug_assert!(bytes.is_some(), "the workspace size left out an array");
        bytemuck::try_cast_slice_mut(bytes.unwrap_or_default()).unwrap_or_default()
    }
}
