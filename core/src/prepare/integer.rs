//! Running a recipe on `i16` points, with integer work alone for each point.

use super::steps::{last_kept, select_key};
use super::{Error, Points, Recipe, Report, Scale, Trim, is_zero};
use crate::kernel::math;

/// The binary places of an axis's factor.
const PLACES: u32 = 24;

/// Keeps a point that is right on a limit, though the unit is rounded.
const SLACK: f32 = 4.0 * f32::EPSILON;

impl Recipe {
    /// As [`apply`](Self::apply), for a core with no FPU, where 1 stands for `unit`. Centring and
    /// scaling round to whole units. The result is for
    /// [`ProductNet::sketch_i16`](crate::ProductNet::sketch_i16).
    #[inline(never)]
    pub fn apply_i16(&self, points: &mut Points<i16>, unit: f32) -> Result<Report, Error> {
        self.check(points.dims())?;
        if !(unit > 0.0 && unit.is_normal()) {
            return Err(Error::Unit);
        }
        let (axes, mut report) = (self.position_axes.into(), Report::default());
        let squared = |length: f32| (length / unit) * (length / unit);
        points.keep_zeros_if(self.keep_zeros);
        if points.resolve_zeros() {
            report.invalid = points.retain(|point, weight| (!is_zero(point)).then_some(weight));
        }
        let mut keep = |centre, least: u32, most: u32| {
            points.retain(|point, weight| {
                let within = (least..=most).contains(&distance_squared(point, axes, centre));
                within.then_some(weight)
            })
        };
        if self.drop_zeros {
            report.invalid += keep([0; 3], 1, u32::MAX);
        }
        if let Some([near, far]) = self.range {
            let least = libm::ceilf(squared(near) * (1.0 - SLACK)) as u32;
            report.cropped = keep([0; 3], least, (squared(far) * (1.0 + SLACK)) as u32);
        }
        if let Some(trim) = self.trim {
            let (rows, all) = (
                points.rows(),
                points.coordinates.chunks_exact(points.dims.get()),
            );
            let mut median = [0; 3];
            for (axis, median) in median.iter_mut().enumerate().take(axes.min(points.dims())) {
                let keys = points.along(axis).map(|x| x.abs_diff(i16::MIN).into());
                *median = i16::MIN.wrapping_add_unsigned(select_key(keys, rows / 2) as u16);
            }
            let distance = |point: &[i16]| distance_squared(point, axes, median);
            let most = match trim {
                Trim::Beyond(length) => (squared(length) * (1.0 + SLACK)) as u32,
                Trim::Share(share) => select_key(all.map(distance), last_kept(rows, share)),
            };
            report.trimmed =
                points.retain(|point, weight| (distance(point) <= most).then_some(weight));
        }
        if points.rows() == 0 {
            return Err(Error::NothingLeft);
        }
        for (axis, scale) in self.changed_axes(points.dims()) {
            points.normalise(axis, self.centre, scale, unit)?;
        }
        report.reduced = self.reduce(points);
        Ok(report)
    }
}

impl Points<'_, i16> {
    fn along(&self, axis: usize) -> impl Iterator<Item = i16> + Clone {
        let points = self.coordinates.chunks_exact(self.dims.get());
        points.filter_map(move |point| point.get(axis).copied())
    }

    fn normalise(
        &mut self,
        axis: usize,
        centre: bool,
        scale: Scale,
        unit: f32,
    ) -> Result<(), Error> {
        let add = |(sum, squares): (i64, i64), x: i16| {
            (sum + i64::from(x), squares + i64::from(i32::from(x).pow(2)))
        };
        let ((sum, squares), count) = (self.along(axis).fold((0, 0), add), self.rows() as f64);
        let mean = sum as f64 / count;
        let (shift, factor) = match scale {
            Scale::Keep => (mean, 1.0),
            Scale::Times(factor) => (if centre { mean } else { 0.0 }, factor),
            Scale::Deviation(wanted) => match (squares as f64 / count - mean * mean) as f32 {
                ..=0.0 => (mean, 0.0),
                variance => (mean, wanted / unit / math::sqrt(variance)),
            },
        };
        // A factor this large leaves no two levels in range.
        let gain = (math::min(factor, 1e6) * (1 << PLACES) as f32) as i64;
        let offset = (shift * gain as f64) as i64 - (1 << (PLACES - 1));
        let points = self.coordinates.chunks_exact_mut(self.dims.get());
        for value in points.filter_map(|point| point.get_mut(axis)) {
            let level = (i64::from(*value) * gain - offset) >> PLACES;
            *value = level.try_into().map_err(|_| Error::Overflow { axis })?;
        }
        Ok(())
    }
}

/// It saturates at 65,536 units.
#[inline(always)]
fn distance_squared(point: &[i16], axes: usize, from: [i16; 3]) -> u32 {
    let gaps = point
        .iter()
        .zip(from)
        .take(axes)
        .map(|(x, from)| u32::from(x.abs_diff(from)));
    gaps.fold(0, |sum, gap| sum.saturating_add(gap * gap))
}
