//! Running a recipe. Each step is O(n), and needs no memory beyond the points' own.

use super::pose::position;
use super::{Error, Points, Pose, Recipe, Report, Scale, Trim};
use crate::cloud;
use crate::kernel::math;

impl Recipe {
    /// Takes the recipe's steps, in place. At least one point is left, or it is an error.
    pub fn apply(&self, points: &mut Points) -> Result<Report, Error> {
        self.run(points, None)
    }

    /// As [`apply`](Self::apply), for a sensor at `pose`. Zeros and ranges are judged in the
    /// sensor's own frame, and the other steps follow the move.
    pub fn apply_at(&self, points: &mut Points, pose: &Pose) -> Result<Report, Error> {
        self.run(points, Some(pose))
    }

    #[inline(never)]
    fn run(&self, points: &mut Points, pose: Option<&Pose>) -> Result<Report, Error> {
        self.check(points.dims())?;
        points.keep_zeros_if(self.keep_zeros);
        points.mark_missing();
        let given = points.cloud()?;
        let (axes, clean) = (self.position_axes.into(), given.count() == given.rows());
        let mut report = Report::default();
        if self.drop_zeros || !clean {
            report.invalid = points.retain(|point, weight| {
                let missing = self.drop_zeros && position(point, axes) == [0.0; 3];
                let valid = weight > 0.0 && point.iter().all(|value| value.is_finite());
                (valid && !missing).then_some(weight)
            });
        }
        if let Some([near, far]) = self.range {
            report.cropped = points.retain(|point, weight| {
                let range = math::sqrt(distance_squared(point, axes, [0.0; 3]));
                (near..=far).contains(&range).then_some(weight)
            });
        }
        if let Some(pose) = pose {
            points.transform_axes(pose, axes)?;
        }
        if let Some(trim) = self.trim {
            report.trimmed = points.trim(trim, axes);
        }
        if points.rows() == 0 {
            return Err(Error::NothingLeft);
        }
        for (axis, scale) in self.changed_axes(points.dims()) {
            #[cfg(simd)]
            if axis == super::SCALED_AXES {
                crate::kernel::widest(
                    #[inline(always)]
                    || points.centre_from(axis),
                );
                break;
            }
            points.normalise(axis, self.centre, scale)?;
        }
        report.reduced = self.reduce(points);
        Ok(report)
    }

    /// Each axis that is centred or scaled, and its scale.
    pub(super) fn changed_axes(&self, dims: usize) -> impl Iterator<Item = (usize, Scale)> {
        let scales = (self.scales.iter().copied()).chain(core::iter::repeat(Scale::Keep));
        ((0..dims).zip(scales)).filter(|(_, scale)| self.centre || *scale != Scale::Keep)
    }
}

impl Points<'_> {
    fn trim(&mut self, trim: Trim, axes: usize) -> usize {
        let (rows, all) = (self.rows(), self.coordinates.chunks_exact(self.dims.get()));
        let mut median = [0.0; 3];
        for (axis, median) in median.iter_mut().enumerate().take(axes.min(self.dims())) {
            let values = all.clone().filter_map(|point| point.get(axis).copied());
            *median = select(values, rows / 2);
        }
        let limit = match trim {
            Trim::Beyond(distance) => distance * distance,
            Trim::Share(share) => {
                let distances = all.map(|point| distance_squared(point, axes, median));
                select(distances, last_kept(rows, share))
            }
        };
        self.retain(|point, weight| {
            (distance_squared(point, axes, median) <= limit).then_some(weight)
        })
    }

    fn normalise(&mut self, axis: usize, centre: bool, scale: Scale) -> Result<(), Error> {
        let mut shift = 0.0;
        if centre || matches!(scale, Scale::Deviation(_)) {
            let pivot = self.coordinates.get(axis).copied().unwrap_or_default();
            shift = pivot + self.mean(axis, |value| value - pivot);
        }
        let factor = match scale {
            Scale::Keep => 1.0,
            Scale::Times(factor) => factor,
            Scale::Deviation(wanted) => match self.mean(axis, |x| (x - shift) * (x - shift)) {
                0.0 => 0.0,
                variance => wanted / math::sqrt(variance),
            },
        };
        let points = self.coordinates.chunks_exact_mut(self.dims.get());
        for (index, value) in points.filter_map(|point| point.get_mut(axis)).enumerate() {
            *value = (*value - shift) * factor;
            // An infinite value would be mistaken for a missing return.
            if !value.is_finite() {
                return Err(cloud::Error::TooFar { index }.into());
            }
        }
        Ok(())
    }

    /// The bits of [`normalise`](Self::normalise) on every axis from `first` on, which are centred
    /// and not scaled, with an axis in each lane.
    #[cfg(simd)]
    #[inline(always)]
    fn centre_from(&mut self, first: usize) {
        const PANEL: usize = 512;
        let (dims, heaviest) = (
            self.dims(),
            self.weights.iter().copied().fold(0.0, math::max),
        );
        for start in (first..dims).step_by(PANEL) {
            let (axes, mut mass) = (start..dims.min(start + PANEL), Sum::default());
            let [mut shifts, mut values, mut excesses] = [[0.0; PANEL]; 3];
            shifts[..axes.len()].copy_from_slice(&self.coordinates[axes.clone()]);
            for (row, point) in self.coordinates.chunks_exact(dims).enumerate() {
                let weight = self
                    .weights
                    .get(row)
                    .map_or(1.0, |weight| weight / heaviest);
                let sums = values.iter_mut().zip(&mut excesses);
                for ((x, pivot), (value, excess)) in
                    point[axes.clone()].iter().zip(&shifts).zip(sums)
                {
                    let mut sum = Sum {
                        value: *value,
                        excess: *excess,
                    };
                    sum.add(weight * (x - pivot));
                    (*value, *excess) = (sum.value, sum.excess);
                }
                mass.add(weight);
            }
            for (shift, total) in shifts.iter_mut().zip(values).take(axes.len()) {
                *shift += total / mass.value;
            }
            for point in self.coordinates.chunks_exact_mut(dims) {
                for (x, shift) in point[axes.clone()].iter_mut().zip(&shifts) {
                    *x -= shift;
                }
            }
        }
    }

    /// The weighted mean of `term` over an axis.
    fn mean(&self, axis: usize, term: impl Fn(f32) -> f32) -> f32 {
        let heaviest = self.weights.iter().copied().fold(0.0, math::max);
        let (mut total, mut mass) = (Sum::default(), Sum::default());
        for (row, point) in self.coordinates.chunks_exact(self.dims.get()).enumerate() {
            let weight = self
                .weights
                .get(row)
                .map_or(1.0, |weight| weight / heaviest);
            total.add(weight * term(point.get(axis).copied().unwrap_or_default()));
            mass.add(weight);
        }
        total.value / mass.value
    }
}

/// Kahan's compensated sum.
#[derive(Default)]
struct Sum {
    value: f32,
    excess: f32,
}

impl Sum {
    #[inline]
    fn add(&mut self, term: f32) {
        let term = term - self.excess;
        let value = self.value + term;
        (self.value, self.excess) = (value, (value - self.value) - term);
    }
}

#[inline(always)]
fn distance_squared(point: &[f32], axes: usize, from: [f32; 3]) -> f32 {
    let [x, y, z] = position(point, axes);
    let [x, y, z] = [x - from[0], y - from[1], z - from[2]];
    x * x + y * y + z * z
}

/// The rank of the farthest point that stays when a `share` of them is trimmed.
pub(super) fn last_kept(rows: usize, share: f32) -> usize {
    rows.saturating_sub(((share * rows as f32) as usize).saturating_add(1))
}

/// The value that has `rank` smaller ones.
pub(crate) fn select(values: impl Iterator<Item = f32> + Clone, rank: usize) -> f32 {
    // Flipping these bits makes floats sort as unsigned integers, and flipping them again undoes it.
    let flips = |negative: bool| if negative { u32::MAX } else { 1 << 31 };
    let key = select_key(
        values.map(|x| x.to_bits() ^ flips(x.is_sign_negative())),
        rank,
    );
    f32::from_bits(key ^ flips(key >> 31 == 0))
}

/// The key that has `rank` smaller ones. A radix selection, four bits a pass, so it needs no copy.
pub(super) fn select_key(keys: impl Iterator<Item = u32> + Clone, mut rank: usize) -> u32 {
    let mut prefix = 0_u32;
    for shift in [28, 24, 20, 16, 12, 8, 4, 0] {
        let mut counts = [0_usize; 16];
        for digits in keys.clone().map(|key| key >> shift) {
            if digits >> 4 == prefix {
                counts[digits as usize & 15] += 1;
            }
        }
        prefix <<= 4;
        for count in counts.iter().take(15) {
            let Some(rest) = rank.checked_sub(*count) else {
                break;
            };
            (rank, prefix) = (rest, prefix + 1);
        }
    }
    prefix
}

#[cfg(all(test, simd))]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn axes_centred_together_get_the_bits_of_one_at_a_time() {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        for case in 0..20 {
            let (dims, count) = (rng.random_range(1..1200), rng.random_range(1..50));
            let mut draw = |len| (0..len).map(|_| rng.random()).collect::<Vec<f32>>();
            let (values, weights) = (draw(dims * count), draw(count * (case % 2)));
            let centred = |centre: fn(&mut Points)| {
                let (mut values, mut weights) = (values.clone(), weights.clone());
                let mut points = Points::from_flat(&mut values, dims).unwrap();
                points.weights = &mut weights;
                centre(&mut points);
                values
            };
            let singly = centred(|points| {
                (0..points.dims())
                    .for_each(|axis| points.normalise(axis, true, Scale::Keep).unwrap())
            });
            assert_eq!(
                centred(|points| points.centre_from(0)),
                singly,
                "case {case}"
            );
        }
    }
}
