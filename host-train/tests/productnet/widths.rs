//! Networks of odd sizes. The trainer's unit tests use this too.

use super::Widths;
use rand::{RngExt, rngs::ChaCha8Rng};

/// A few layers in each part, all narrower than `widest`.
pub fn random(widest: usize, rng: &mut ChaCha8Rng) -> Widths {
    let mut layers = |most| {
        (0..rng.random_range(1..=most))
            .map(|_| rng.random_range(3..widest))
            .collect()
    };
    let (encoder, trunk, head) = (layers(3), layers(2), layers(2));
    Widths {
        encoder,
        trunk,
        head,
        embedding: rng.random_range(1..40),
        context: rng.random_range(1..9),
    }
}
