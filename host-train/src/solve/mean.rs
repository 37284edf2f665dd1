//! The gap between two clouds' means, in double precision. W1 and W2 are never less.

use cloudgap_core::Cloud;

/// Values that are summed side by side, so that the loop is long enough for SIMD.
const LANES: usize = 48;

/// A cloud's weighted mean.
#[derive(Clone, Debug)]
pub struct Mean {
    point: Vec<f64>,
    /// A bound on its distance from the true mean.
    error: f64,
}

impl Mean {
    pub fn of(cloud: Cloud) -> Self {
        let dims = cloud.dims();
        let mut sums = vec![0.0; LANES.next_multiple_of(dims)];
        let (mut mass, mut largest) = (0.0, 0);
        let mut add = |values: &[f32], weight: f64| {
            for (sum, x) in sums.iter_mut().zip(values) {
                *sum += weight * f64::from(*x);
                largest = x.abs().to_bits().max(largest);
            }
            mass += weight * (values.len() / dims) as f64;
        };
        match cloud.plain() {
            Some(values) => (values.chunks(LANES.next_multiple_of(dims))).for_each(|x| add(x, 1.0)),
            None => (cloud.points()).for_each(|point| add(point.coordinates, point.weight.into())),
        }
        for lane in (dims..sums.len()).rev() {
            sums[lane - dims] += sums[lane];
        }
        sums.truncate(dims);
        let roundings = 2.0 * (cloud.count() + dims + LANES) as f64 * f64::EPSILON;
        Self {
            point: sums.into_iter().map(|sum| sum / mass).collect(),
            error: roundings * f64::from(f32::from_bits(largest)) * (dims as f64).sqrt(),
        }
    }

    /// A proven lower bound on the distance between the true means.
    pub fn gap(&self, other: &Self) -> f32 {
        let steps = self.point.iter().zip(&other.point).map(|(a, b)| a - b);
        let gap = steps.map(|step| step * step).sum::<f64>().sqrt();
        let least = (gap - self.error - other.error) as f32;
        least.next_down().max(0.0)
    }
}
