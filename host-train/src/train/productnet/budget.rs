//! How much work a corpus gets. It follows from sizes alone, and never from a clock, so that the
//! same seed gives the same file.

use super::Options;
use crate::pairs::{Corpus, Kind};

/// Low-dimensional clouds of this size get the base numbers of groups and steps. Costlier clouds
/// get fewer.
const BASE_POINTS: f64 = 110.0;
const BASE_GROUPS: f64 = 12_000.0;
const BASE_STEPS: f64 = 10_000.0;
/// The paper's networks learn from about this many independent pairs, for this many steps.
const PAPER_LABELS: f64 = 3000.0;
const PAPER_STEPS: f64 = 2500.0;

pub struct Budget {
    pub kind: Kind,
    pub groups: usize,
    pub validation_pairs: usize,
    pub steps: usize,
}

impl Budget {
    pub fn new(corpus: &Corpus, options: &Options, is_default: bool) -> Self {
        let (points, dims) = (corpus.mean_points(), corpus.dims() as f64);
        let size = points / BASE_POINTS;
        let label_cost = size * size * (1.0 + dims / 200.0);
        let step_cost = (0.4 + 0.6 * size * (1.0 + dims / 200.0)).max(1.0);

        let base_groups = (BASE_GROUPS / label_cost).clamp(150.0, BASE_GROUPS) * options.effort;
        let (kind, groups, steps) = match options.labels {
            None if is_default => (Kind::Mixed, base_groups, BASE_STEPS),
            None => (Kind::Random, PAPER_LABELS * options.effort, PAPER_STEPS),
            Some(labels) => (Kind::Random, labels as f64, PAPER_STEPS),
        };
        let fewest_pairs = 200.0 * (10.0 * options.effort).clamp(0.1, 1.0);
        Self {
            kind,
            groups: groups.max(16.0) as usize,
            validation_pairs: base_groups.clamp(fewest_pairs, 2000.0) as usize,
            steps: (steps / step_cost.min(10.0) * options.effort).max(40.0) as usize,
        }
    }
}
