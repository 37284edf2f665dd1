//! Reducing a cloud to a budget of points.

use super::Points;

/// 2^32 over the golden ratio. Its multiples spread evenly and share no period with a sensor.
const GOLDEN: u32 = 0x9E37_79B9;

impl<T: Copy> Points<'_, T> {
    /// Keeps a point from each of `budget` equal runs. Its place in the run varies, since a fixed
    /// stride would pick one ring of a lidar or one column of a grid. Among weighted points it is
    /// drawn by weight, and carries the whole run's share.
    pub(super) fn reduce(&mut self, budget: usize) -> usize {
        let (rows, dims) = (self.rows(), self.dims());
        if rows <= budget || budget == 0 {
            return 0;
        }
        let (short, extra) = (rows / budget, rows % budget);
        let (mut start, mut owed, mut phase) = (0, 0, 1_u32 << 31);
        for kept in 0..budget {
            owed += extra;
            let long = usize::from(owed >= budget);
            owed -= long * budget;
            let len = short + long;
            let mut pick = ((u64::from(phase) * len as u64) >> 32) as usize;
            if let Some(run) = self.weights.get(start..start + len) {
                let shares = run.iter().map(|weight| weight / (short + 1) as f32);
                let mass: f32 = shares.clone().sum();
                let mut left = mass * (phase as f32 / u32::MAX as f32);
                let passed = shares.take(len.saturating_sub(1)).take_while(|share| {
                    left -= share;
                    left >= 0.0
                });
                pick = passed.count();
                (self.weights.get_mut(kept).into_iter()).for_each(|to| *to = mass);
            }
            let split = self.coordinates.split_at_mut_checked((start + pick) * dims);
            let (before, point) = split.unwrap_or_default();
            let hole = before.iter_mut().skip(kept * dims).take(dims);
            hole.zip(&*point).for_each(|(to, from)| *to = *from);
            (start, phase) = (start + len, phase.wrapping_add(GOLDEN));
        }
        self.truncate(budget);
        rows - budget
    }
}
