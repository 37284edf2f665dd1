//! What a map costs on a Cortex-M4F. A test holds these figures to the emulator's.

use crate::model::stack_cycles;
use cloudgap_core::Gpw;
use cloudgap_core::memory::Word;
use cloudgap_core::transport::exact;
use serde::Serialize;

/// A map's needs on a Cortex-M4F, for windows of one length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The model's bytes, without the code that runs it.
    pub flash_bytes: usize,
    /// The readings in a window.
    pub readings: usize,
    /// One window's storage.
    pub window_bytes: usize,
    /// About the workspace that projects readings and compares two windows exactly.
    pub workspace_bytes: usize,
    /// Estimated cycles to add a reading to a window.
    pub reading_cycles: usize,
}

impl Cost {
    /// The cost of a map.
    pub fn of(map: &Gpw, readings: usize) -> Self {
        let shape = map.shape();
        // The host pads the solver's rows to whole vectors, and a device does not. With its spare
        // node, a cloud of 255 points needs no padding.
        let solver = exact::words(255, 255, shape.latent) * (readings + 1) / 256;
        let words = solver.max(shape.workspace_words());
        let per_feature = if map.gains().is_some() { 30 } else { 23 };
        Self {
            flash_bytes: map.model().bytes(),
            readings,
            window_bytes: shape.storage_len(readings) * size_of::<f32>(),
            workspace_bytes: words * size_of::<Word>(),
            reading_cycles: 400 + per_feature * shape.dims + stack_cycles(map.layers()),
        }
    }
}
