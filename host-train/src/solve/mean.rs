//! The gap between two clouds' means, in double precision. W1 and W2 are never less.

use cloudgap_core::{Cloud, kernel};

/// Values that are summed side by side, so that the loop is long enough for SIMD.
const LANES: usize = 96;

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
            largest = largest.max(kernel::widest(
                #[inline(always)]
                || add_in_lanes(&mut sums, values, weight),
            ));
            mass += weight * (values.len() / dims) as f64;
        };
        match cloud.plain() {
            Some(values) => add(values, 1.0),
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
        let gap = kernel::widest(
            #[inline(always)]
            || squared_distance(&self.point, &other.point),
        )
        .sqrt();
        let least = (gap - self.error - other.error) as f32;
        least.next_down().max(0.0)
    }
}

/// Adds each run of `values` to `sums`. Returns the bits of the largest magnitude.
#[inline(always)]
fn add_in_lanes(sums: &mut [f64], values: &[f32], weight: f64) -> u32 {
    for run in values.chunks(sums.len()) {
        for (sum, x) in sums.iter_mut().zip(run) {
            *sum += weight * f64::from(*x);
        }
    }
    values.iter().fold(0, |most, x| x.abs().to_bits().max(most))
}

#[inline(always)]
fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + (a[lane] - b[lane]).powi(2));
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| (a - b).powi(2));
    rest.chain(sums).sum()
}
