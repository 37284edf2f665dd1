//! References that have the points of an earlier one.

use crate::error::Result;
use cloudgap_core::gallery::{Gallery, Reference};
use std::collections::HashMap;

/// A reference with exactly the points and weights of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Repeat {
    /// Its index.
    pub index: u32,
    /// The earlier one's.
    pub earlier: u32,
    /// Whether that has the same label too, so that it adds nothing.
    pub is_copy: bool,
}

/// The repeats among the references with an index of `first` or more.
pub(super) fn find(gallery: &Gallery, first: u32) -> Result<Vec<Repeat>> {
    let dims = usize::from(gallery.settings().dims);
    let bits = |reference: &Reference| -> Result<Vec<u32>> {
        let mut values = vec![0.0; reference.count() * dims];
        let weights = reference.cloud(&mut values)?.points();
        let weights: Vec<f32> = weights.map(|point| point.weight).collect();
        values.extend(weights);
        Ok(values.into_iter().map(f32::to_bits).collect())
    };
    let (mut by_points, mut by_label) = (HashMap::new(), HashMap::new());
    let mut repeats = Vec::new();
    for reference in gallery.references() {
        let own = bits(&reference)?;
        let hash = crc32fast::hash(bytemuck::cast_slice(&own));
        let labelled = *(by_label.entry((hash, reference.label()))).or_insert(reference);
        let any = *by_points.entry(hash).or_insert(reference);
        let index = reference.index();
        for (other, is_copy) in [(labelled, true), (any, false)] {
            let earlier = other.index();
            // Different clouds can share a hash.
            if index >= first && earlier != index && bits(&other)? == own {
                repeats.push(Repeat {
                    index,
                    earlier,
                    is_copy,
                });
                break;
            }
        }
    }
    Ok(repeats)
}
