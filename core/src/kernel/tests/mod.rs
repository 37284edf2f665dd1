//! Each kernel on each instruction set, at every tail length and alignment, between guard values.
//!
//! These are unit tests so that `tests/run neon` runs them.

mod guarded;
mod lanes;
mod layers;
mod methods;
mod rows;

use super::Isa;

#[test]
fn layers_match_plain_loops() {
    for isa in Isa::all() {
        let checked = layers::sweep(isa, &mut vec![0; layers::WORDS]);
        assert_eq!(checked, Ok(layers::CASES), "{}", isa.name());
    }
}

#[test]
fn a_write_beside_a_slice_is_seen() {
    for offset in 0..guarded::OFFSETS {
        let memory = &mut [0_i32; 200];
        let mut values = guarded::Guarded::new(memory, offset, 5);
        assert_eq!(values.as_ptr().addr() % 64, 4 * offset);
        values.fill(7);
        assert!(values.is_intact());
        // One that is a value shorter has that value for a guard.
        values.len -= 1;
        assert!(!values.is_intact());
    }
}
