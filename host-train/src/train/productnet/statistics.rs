//! Running statistics that standardise the pooled features.

const RATE: f32 = 0.02;

/// The running mean and mean square of each feature, after the reference's is subtracted.
pub struct Statistics {
    moments: Vec<[f32; 2]>,
    updates: usize,
}

impl Statistics {
    pub fn new(features: usize) -> Self {
        Self {
            moments: vec![[0.0, 1.0]; features],
            updates: 0,
        }
    }

    /// Updates them from rows of features. The update rate falls with the fraction of training that
    /// is `done`, so that they converge as the weights do.
    pub fn update<'r>(&mut self, shards: impl Iterator<Item = &'r [f32]>, done: f32) {
        let (features, mut rows) = (self.moments.len(), 0.0);
        let mut sums = vec![[0.0; 2]; features];
        for row in shards.flat_map(|shard| shard.chunks_exact(features)) {
            sums.iter_mut()
                .zip(row)
                .for_each(|(sum, x)| *sum = [sum[0] + x, sum[1] + x * x]);
            rows += 1.0;
        }
        self.updates += 1;
        let rate = (self.updates as f32).recip().max(RATE) * (1.0 - done).powi(2);
        let moments = self.moments.as_flattened_mut();
        for (moment, sum) in moments.iter_mut().zip(sums.as_flattened()) {
            *moment += rate * (sum / rows - *moment);
        }
    }

    /// Each feature's shift and scale.
    pub fn standardise(&self) -> Vec<[f32; 2]> {
        let variance = |&[mean, square]: &[f32; 2]| (square - mean * mean).max(0.0);
        // A nearly constant feature is mostly rounding error, so the floor keeps it from being
        // amplified.
        let total: f32 = self.moments.iter().map(variance).sum();
        let floor = 1e-3 * total / self.moments.len() as f32 + 1e-8;
        let scale = |moments| (variance(moments) + floor).sqrt().recip();
        self.moments.iter().map(|m| [m[0], scale(m)]).collect()
    }
}
