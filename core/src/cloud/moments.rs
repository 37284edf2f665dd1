//! A cloud's mean and radius, with a proven bound on their rounding error.
//!
//! Sums run in one fixed order with no fused operation, so every processor gets the same bits.

use super::Cloud;
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::rolled;
use core::slice::ChunksExact;

/// Points summed in `f32` before the sum moves to `f64`, which is slow on a microcontroller.
const BLOCK: u32 = 64;

/// Bounds a normalised sum's error, relative to the sum of its terms' sizes: a block's additions
/// and a few roundings in each term, once for the sum and once for the total weight.
const SUM_ERROR: f32 = 2.0 * (BLOCK + 8) as f32 * ROUNDOFF;

/// Covers squares that underflow, in up to `MAX_DIMS` axes.
const UNDERFLOW: f32 = 1e-18;

/// A cloud's weighted mean, and its spread around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments<'a> {
    /// The weighted mean.
    pub mean: &'a [f32],
    /// The rest.
    pub spread: Spread,
}

/// The part of [`Moments`] whose size does not depend on the dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// The root mean square distance from the mean.
    pub radius: f32,
    /// Neither the mean nor the radius is further than this from its true value.
    pub rounding: f32,
    /// How many equally weighted points would sample as well: `(sum w)^2 / sum w^2`.
    pub effective_count: f32,
}

impl Spread {
    /// From the computed variance, a bound on its error, and a bound on the mean's error before
    /// it was stored as `mean`.
    pub(crate) fn new(
        mean: &[f32],
        mean_error: f32,
        variance: f32,
        variance_error: f32,
        effective_count: f32,
    ) -> Self {
        let radius = math::sqrt(math::max(variance, 0.0));
        // |sqrt a - sqrt b| is at most |a - b| / sqrt a, and at most sqrt |a - b|.
        let radius_error = math::min(variance_error / radius, math::sqrt(variance_error));
        let stored = math::sqrt(rolled(mean).map(|value| value * value).sum()) * 2.0 * ROUNDOFF;
        let rounding = math::max(mean_error + stored, radius_error + 4.0 * ROUNDOFF * radius);
        Self {
            radius,
            rounding: rounding + UNDERFLOW,
            effective_count,
        }
    }
}

impl Cloud<'_> {
    /// The moments of the first `mean.len()` axes, with the mean written to `mean`. Costs one pass over the points,
    /// or two where the first point is far from the rest.
    pub fn moments<'m>(&self, mean: &'m mut [f32]) -> Moments<'m> {
        let axes = mean.len().min(self.dims());
        let mean = mean.get_mut(..axes).unwrap_or_default();
        let first = self.points().next().map_or(&[][..], |p| p.coordinates);
        rolled(mean.iter_mut().zip(first)).for_each(|(to, from)| *to = *from);

        let mut sums = self.recentre(mean);
        // Around a distant pivot, the variance is a small difference of large numbers.
        if sums.square > 8.0 * sums.variance {
            sums = self.recentre(mean);
        }
        let mean_error = SUM_ERROR * math::sqrt(sums.square);
        let variance_error = 3.0 * SUM_ERROR * sums.square;
        let spread = Spread::new(mean, mean_error, sums.variance, variance_error, sums.count);
        Moments { mean, spread }
    }

    /// Moves `pivot` to the mean. Takes three axes at a time, so that sums stay in registers.
    fn recentre(&self, pivot: &mut [f32]) -> AroundPivot {
        let (mut square, mut variance, mut count) = (0.0, 0.0, 0.0);
        let mut add = |part: AroundPivot| {
            square += f64::from(part.square);
            variance += f64::from(part.variance);
            count = part.count;
        };
        match pivot.len() {
            #[cfg(simd)]
            LONG.. => crate::kernel::widest(
                #[inline(always)]
                || self.recentre_long(pivot, &mut add),
            ),
            _ => {
                for (index, axes) in pivot.chunks_mut(AXES).enumerate() {
                    add(self.recentre_axes(AXES * index, axes));
                }
            }
        }
        AroundPivot {
            square: square as f32,
            variance: variance as f32,
            count,
        }
    }

    /// The bits of [`recentre_axes`](Self::recentre_axes) on every three axes, with an axis in each lane.
    #[cfg(simd)]
    #[inline(always)]
    fn recentre_long(&self, pivot: &mut [f32], add: &mut dyn FnMut(AroundPivot)) {
        for (index, pivot) in pivot.chunks_mut(PANEL).enumerate() {
            let (mut totals, mut points) = (Sums::<f64, PANEL>::zero(), self.points());
            for _ in 0..self.count().div_ceil(BLOCK as usize) {
                let mut block = Sums::<f32, PANEL>::zero();
                for point in points.by_ref().take(BLOCK as usize) {
                    let weight = point.weight / self.heaviest();
                    block.weight += weight;
                    block.weight_squared += weight * weight;
                    let values = point.coordinates[index * PANEL..].iter().zip(&*pivot);
                    let sums = block.first.iter_mut().zip(&mut block.second);
                    for ((value, pivot), (first, second)) in values.zip(sums) {
                        let offset = value - pivot;
                        *first += weight * offset;
                        *second += weight * offset * offset;
                    }
                }
                totals.add(&block);
            }
            for (at, pivot) in (0..).step_by(AXES).zip(pivot.chunks_mut(AXES)) {
                let part = Sums {
                    weight: totals.weight,
                    weight_squared: totals.weight_squared,
                    first: core::array::from_fn(|axis| totals.first[at + axis]),
                    second: core::array::from_fn(|axis| totals.second[at + axis]),
                };
                add(part.recentre(pivot));
            }
        }
    }

    fn recentre_axes(&self, axis: usize, pivot: &mut [f32]) -> AroundPivot {
        let padded = pad(pivot);
        let mut totals = Sums::<f64>::zero();
        if let Some(coordinates) = self.plain() {
            let dims = self.dims();
            for block in coordinates.chunks(dims.saturating_mul(BLOCK as usize)) {
                let rows = block.chunks_exact(dims);
                totals.add(&match pivot.len() {
                    #[cfg(simd)]
                    3 if dims == 3 => Sums::of_triples(&padded, block),
                    1 => Sums::of_rows::<1>(&padded, rows, axis),
                    2 => Sums::of_rows::<2>(&padded, rows, axis),
                    _ => Sums::of_rows::<3>(&padded, rows, axis),
                });
            }
        } else {
            let mut points = self.points().map_while(|point| {
                let axes = point.coordinates.get(axis..)?;
                Some((pad(axes), point.weight / self.heaviest()))
            });
            for _ in 0..self.count().div_ceil(BLOCK as usize) {
                totals.add(&Sums::of(
                    &padded,
                    rolled(points.by_ref().take(BLOCK as usize)),
                ));
            }
        }
        totals.recentre(pivot)
    }
}

#[cfg_attr(test, derive(Debug, PartialEq))]
struct AroundPivot {
    /// The mean squared distance from the pivot.
    square: f32,
    variance: f32,
    count: f32,
}

/// The axes that are summed in one pass.
const AXES: usize = 3;

/// From this many axes on, a host sums a [`PANEL`] of them in one pass.
#[cfg(simd)]
const LONG: usize = 16;
#[cfg(simd)]
const PANEL: usize = 128 * AXES;

/// The first [`AXES`] values, with zeros for any that are missing.
#[inline(always)]
fn pad(values: &[f32]) -> [f32; AXES] {
    core::array::from_fn(|axis| values.get(axis).copied().unwrap_or_default())
}

/// Weighted sums of the offsets from a pivot, and of their squares.
struct Sums<T, const N: usize = AXES> {
    weight: T,
    weight_squared: T,
    first: [T; N],
    second: [T; N],
}

impl<T: Copy + Default, const N: usize> Sums<T, N> {
    #[inline(always)]
    fn zero() -> Self {
        Self {
            weight: T::default(),
            weight_squared: T::default(),
            first: [T::default(); N],
            second: [T::default(); N],
        }
    }
}

impl Sums<f32> {
    #[inline(always)]
    fn of<const N: usize>(
        pivot: &[f32; AXES],
        points: impl Iterator<Item = ([f32; N], f32)>,
    ) -> Self {
        let mut block = Self::zero();
        for (point, weight) in points {
            block.weight += weight;
            block.weight_squared += weight * weight;
            for axis in 0..N {
                let offset = point[axis] - pivot[axis];
                block.first[axis] += weight * offset;
                block.second[axis] += weight * offset * offset;
            }
        }
        block
    }

    /// The bits of [`of_rows`](Self::of_rows) for 3-D points, with each in one vector. The fourth
    /// lane reads on into the next point, and is left out.
    #[cfg(simd)]
    #[inline(never)]
    fn of_triples(pivot: &[f32; AXES], block: &[f32]) -> Self {
        let widen = |[x, y, z]: [f32; AXES]| [x, y, z, 0.0];
        let (pivot, mut first, mut second) = (widen(*pivot), [0.0; 4], [0.0; 4]);
        let mut add = |point: &[f32; 4]| {
            for lane in 0..4 {
                let offset = point[lane] - pivot[lane];
                first[lane] += offset;
                second[lane] += offset * offset;
            }
        };
        let mut rest = block;
        while let Some(point) = rest.first_chunk() {
            add(point);
            rest = &rest[AXES..];
        }
        add(&widen(pad(rest)));
        // Without this, the optimiser drops the fourth lane and then the vectors.
        let [first, second] = core::hint::black_box([first, second]).map(|sums| pad(&sums));
        let weight = (block.len() / AXES) as f32;
        Self {
            weight,
            weight_squared: weight,
            first,
            second,
        }
    }

    /// Of `N` axes of unweighted points, from `axis` on.
    #[inline(always)]
    fn of_rows<const N: usize>(pivot: &[f32; AXES], rows: ChunksExact<f32>, axis: usize) -> Self {
        let points = rows.map_while(|row| row.get(axis..)?.first_chunk::<N>());
        let points = points.map(|point| (*point, 1.0));
        match N {
            1 => Self::of(pivot, rolled(points)),
            _ => Self::of(pivot, points),
        }
    }
}

impl<const N: usize> Sums<f64, N> {
    // Where `f64` is software, each copy of this is large.
    #[cfg_attr(not(simd), inline(never))]
    #[cfg_attr(simd, inline(always))]
    fn add(&mut self, block: &Sums<f32, N>) {
        self.weight += f64::from(block.weight);
        self.weight_squared += f64::from(block.weight_squared);
        for axis in 0..N {
            self.first[axis] += f64::from(block.first[axis]);
            self.second[axis] += f64::from(block.second[axis]);
        }
    }
}

impl Sums<f64> {
    /// Moves the `pivot` that they were summed around to the mean.
    #[inline(always)]
    fn recentre(self, pivot: &mut [f32]) -> AroundPivot {
        let per_weight = 1.0 / self.weight;
        let (mut square, mut shift_squared) = (0.0, 0.0);
        for ((pivot, first), second) in rolled(pivot.iter_mut().zip(self.first).zip(self.second)) {
            let shift = first * per_weight;
            *pivot = (f64::from(*pivot) + shift) as f32;
            square += second * per_weight;
            shift_squared += shift * shift;
        }
        AroundPivot {
            square: square as f32,
            variance: (square - shift_squared) as f32,
            count: (self.weight * self.weight) as f32 / self.weight_squared as f32,
        }
    }
}

#[cfg(all(test, simd))]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn long_points_get_the_bits_of_three_axes_at_a_time() {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        for case in 0..60 {
            let (dims, count) = (rng.random_range(LONG..900), rng.random_range(2..200));
            let mut draw = |len| (0..len).map(|_| rng.random()).collect::<Vec<f32>>();
            let (mut values, weights, mut long) = (draw(dims * count), draw(count), draw(dims));
            if case % 3 == 0 {
                values[case] = f32::NAN;
            }
            let mut cloud = Cloud::from_flat(&values, dims).unwrap();
            if case % 2 == 0 {
                cloud = cloud.with_weights(&weights).unwrap();
            }
            let (mut short, mut parts) = (long.clone(), Vec::new());
            cloud.recentre_long(&mut long, &mut |part| parts.push(part));
            let axes = short.chunks_mut(AXES).enumerate();
            let each = axes.map(|(index, axes)| cloud.recentre_axes(AXES * index, axes));
            assert_eq!(parts, each.collect::<Vec<_>>(), "case {case}");
            assert_eq!(long, short, "case {case}");
        }
    }
}
