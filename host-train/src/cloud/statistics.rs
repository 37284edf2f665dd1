//! A cloud's mass, mean and extent.

use super::{Cloud, Coordinates};
use crate::buffer::Float;

impl Cloud {
    /// The sum of the weights, which is the number of points if there are none.
    pub fn mass(&self) -> f64 {
        let sum = |weights: &[f32]| weights.iter().copied().map(f64::from).sum();
        self.weights().map_or(self.len() as f64, sum)
    }

    /// The weighted mean, or `None` if the cloud has no mass.
    pub fn centroid(&self) -> Option<Vec<f64>> {
        let sum = self.fold_axes(0.0, |x, weight| weight * x, |a, b| a + b);
        let mass = self.mass();
        (mass > 0.0).then(|| sum.iter().map(|sum| sum / mass).collect())
    }

    /// The least and greatest value of each coordinate, or `None` if the cloud has no mass.
    /// Points of zero weight are left out.
    pub fn extent(&self) -> Option<Vec<(f64, f64)>> {
        // Plain comparisons, since no coordinate is NaN and `f64::min` is slower for allowing it.
        let join = |a: (f64, f64), b: (f64, f64)| {
            let least = if a.0 < b.0 { a.0 } else { b.0 };
            (least, if a.1 > b.1 { a.1 } else { b.1 })
        };
        let extent = self.fold_axes((f64::INFINITY, f64::NEG_INFINITY), |x, _| (x, x), join);
        extent[0].0.is_finite().then_some(extent)
    }

    /// For each axis, joins `term(coordinate, weight)` over the points that have weight.
    fn fold_axes<A: Copy>(
        &self,
        start: A,
        term: impl Fn(f64, f64) -> A,
        join: impl Fn(A, A) -> A,
    ) -> Vec<A> {
        // Points of equal weight go many at a time, which makes a loop long enough for SIMD.
        let together = match self.weights {
            Some(_) => 1,
            None => (192 / self.dims).clamp(1, self.len().max(1)),
        };
        let mut lanes = vec![start; together * self.dims];
        with_values!(self, |values| {
            for (index, block) in values.chunks(lanes.len()).enumerate() {
                let weight = f64::from(self.weight(index));
                if weight > 0.0 {
                    for (lane, x) in lanes.iter_mut().zip(block) {
                        *lane = join(*lane, term(x.widen(), weight));
                    }
                }
            }
        });
        let of_axis = |axis: usize| lanes[axis..].iter().copied().step_by(self.dims);
        Vec::from_iter((0..self.dims).map(|axis| of_axis(axis).fold(start, &join)))
    }
}
