//! A slice at a chosen misalignment, between guard values. Emulated cores use it too.

use bytemuck::Pod;
use core::ops::{Deref, DerefMut};

/// Places in the widest vector, for 32-bit values.
pub const OFFSETS: usize = 16;

/// Guard values on each side: more than a row of the widest tile.
const GUARDS: usize = 64;

/// Every byte of a guard. As a float it is huge and as an integer large, so a read of one shows too.
const GUARD: u8 = 0x7e;

/// The values that it takes besides its own.
pub const SPARE: usize = 2 * (GUARDS + OFFSETS);

/// Its own values start as guards too.
pub struct Guarded<'m, T> {
    /// From the first guard to the last.
    memory: &'m mut [T],
    pub len: usize,
}

impl<'m, T: Pod> Guarded<'m, T> {
    /// `len` values that start `offset` values past a multiple of 64 bytes.
    pub fn new(memory: &'m mut [T], offset: usize, len: usize) -> Self {
        let start = memory.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>() + offset;
        let memory = &mut memory[start..][..len + 2 * GUARDS];
        bytemuck::cast_slice_mut::<T, u8>(memory).fill(GUARD);
        Self { memory, len }
    }

    pub fn is_intact(&self) -> bool {
        let sides = [&self.memory[..GUARDS], &self.memory[GUARDS + self.len..]];
        let mut bytes = sides.into_iter().flat_map(bytemuck::cast_slice::<T, u8>);
        bytes.all(|&byte| byte == GUARD)
    }
}

impl<T> Deref for Guarded<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.memory[GUARDS..][..self.len]
    }
}

impl<T> DerefMut for Guarded<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.memory[GUARDS..][..self.len]
    }
}
