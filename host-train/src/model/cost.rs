//! What a model costs on a Cortex-M4F: a formula for each layer, fitted to emulator traces.
//!
//! Cycles are estimates for memory with no wait states. A test holds them to the estimator's.

use cloudgap_core::kernel::dense::{Form, Layout, Stack, tile::VECTORS};
use cloudgap_core::memory::Word;
use cloudgap_core::productnet::{INLINE_SKETCH, Sketch};
use cloudgap_core::{Metric, ProductNet};
use serde::Serialize;

/// A model's needs on a Cortex-M4F, for unweighted clouds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The model's bytes, without the code that runs it.
    pub flash_bytes: usize,
    /// The workspace, in words.
    pub workspace_words: usize,
    /// The workspace, in bytes.
    pub workspace_bytes: usize,
    /// A sketch in RAM, with just the room that it needs.
    pub sketch_bytes: usize,
    /// Estimated cycles for each point of a cloud.
    pub point_cycles: usize,
    /// Estimated cycles for each cloud, besides its points'.
    pub cloud_cycles: usize,
    /// Estimated cycles from two sketches to their distance.
    pub pair_cycles: usize,
}

impl Cost {
    /// The code that loads a model, runs its self-test, sketches and compares, with start-up code.
    pub const CODE_BYTES: usize = 42_000;

    /// The cost of a network.
    pub fn of(net: &ProductNet) -> Self {
        let shape = net.shape();
        let features = shape.sketch_len - shape.dims;
        let by_max = net.settings().metric == Metric::Hausdorff;
        let is_packed = net.is_quantised() && !by_max;
        let pooling = if is_packed { 9 } else { 27 } * shape.pooled;
        // Moments end in software `f64`, for three axes at a time.
        let moments = if by_max { 100 } else { 1550 } * shape.dims;
        let tile = 150 + 185 * shape.dims + pooling + stack_cycles(net.encoder());
        let stacks =
            |stacks: &mut dyn Iterator<Item = Stack>| stacks.map(stack_cycles).sum::<usize>();
        Self {
            flash_bytes: net.model().bytes(),
            workspace_words: shape.device_workspace_words(),
            workspace_bytes: shape.device_workspace_words() * size_of::<Word>(),
            sketch_bytes: size_of::<Sketch>() - (INLINE_SKETCH * 4) + shape.sketch_len * 4,
            point_cycles: tile.div_ceil(VECTORS),
            cloud_cycles: 5000
                + moments
                + 150 * shape.pooled
                + 30 * features
                + stacks(&mut net.cloud_layers()),
            pair_cycles: 1200 + 30 * shape.dims + 35 * features + stacks(&mut net.pair_layers()),
        }
    }

    /// Estimated cycles from raw points to their sketch.
    pub fn sketch_cycles(&self, points: usize) -> usize {
        self.cloud_cycles + self.point_cycles * points.next_multiple_of(VECTORS)
    }
}

/// For one tile of points, or one vector.
pub(crate) fn stack_cycles(stack: Stack) -> usize {
    stack.layers().map(|layer| layer_cycles(layer.form())).sum()
}

/// For one tile of points, or one vector.
fn layer_cycles(form: Form) -> usize {
    let (inputs, outputs) = (usize::from(form.inputs), usize::from(form.outputs));
    match form.layout {
        Layout::PointInts => {
            let rows = inputs.div_ceil(2);
            100 + outputs.div_ceil(2) * (34 + 12 * rows + 6 * rows.div_ceil(16))
        }
        Layout::PointFloats => 60 + outputs.div_ceil(4) * (130 + 55 * inputs),
        Layout::VectorInts => {
            200 + 12 * inputs + outputs.div_ceil(4) * (100 + 46 * inputs.div_ceil(8))
        }
        Layout::VectorFloats => {
            let halves = outputs.div_ceil(8);
            100 + 5 * inputs + halves / 2 * (170 + 88 * inputs) + halves % 2 * (100 + 52 * inputs)
        }
    }
}
