//! A lower bound on W1, and so on W2, from how two clouds spread along each axis. It costs O(n).
//!
//! Along one axis, W1 is the area between the two distribution functions, and taking that area bin by
//! bin can only lower it. By Minkowski's inequality, W1 is at least the length of the axes' vector.

use super::UNDERFLOW;
use crate::Cloud;
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::rolled;

/// How many leading axes are used.
const AXES: usize = 4;
/// The bins of an axis. The first and the last extend to infinity.
const BINS: usize = 32;
/// The bins span this many mean absolute deviations of the query.
const SPAN: f32 = 5.0;

/// A bound below this has no potential.
pub(super) const LEAST: f32 = 1e-12;

/// For each axis and bin, the mean over the points of how far they lie past its start, in bin widths.
type Areas = [[f32; BINS]; AXES];

/// Equal bins along an axis.
#[derive(Clone, Copy, Default)]
struct Bins {
    start: f32,
    per_width: f32,
}

impl Bins {
    /// A coordinate's bin, and how far into it that lies.
    #[inline(always)]
    fn place(self, x: f32) -> (usize, f32) {
        let along = (x - self.start) * self.per_width;
        let bin = (along as u32).min(BINS as u32 - 1);
        (bin as usize, along - bin as f32)
    }
}

/// A query's distribution along each axis.
pub(crate) struct Marginals {
    grids: [Bins; AXES],
    areas: Areas,
    /// Bounds the relative error of its sums.
    error: f32,
}

/// How a query's marginals differ from another cloud's.
pub(super) struct Difference<'q> {
    grids: &'q [Bins; AXES],
    areas: Areas,
    /// The bound along each axis.
    lengths: [f32; AXES],
    /// W1 is proven to be at least this.
    pub lower: f32,
}

impl Marginals {
    #[inline(never)]
    pub fn new(query: &Cloud) -> Self {
        let (mut mean, mut deviations) = ([0.0; AXES], [0.0; AXES]);
        let mean = query.moments(&mut mean).mean;
        for point in rolled(query.points()) {
            for (sum, (x, mean)) in deviations
                .iter_mut()
                .zip(point.coordinates.iter().zip(mean))
            {
                *sum += (x - mean).abs();
            }
        }
        let mut grids = [Bins::default(); AXES];
        for (grid, (mean, sum)) in rolled(grids.iter_mut().zip(mean.iter().zip(deviations))) {
            // Any width is sound. The least one keeps a flat axis's sums finite.
            let span = math::max(SPAN * sum / query.count() as f32, 1e-12);
            *grid = Bins {
                start: mean - 0.5 * span,
                per_width: BINS as f32 / span,
            };
        }
        let mut areas = [[0.0; BINS]; AXES];
        measure(&grids, query, &mut areas);
        Self {
            grids,
            areas,
            error: sum_error(query),
        }
    }

    #[inline(never)]
    pub(super) fn difference(&self, other: &Cloud) -> Difference<'_> {
        let (mut areas, mut lengths) = ([[0.0; BINS]; AXES], [0.0; AXES]);
        measure(&self.grids, other, &mut areas);
        let error = self.error + sum_error(other);
        let axes = (areas.iter_mut().zip(&self.areas)).zip(lengths.iter_mut().zip(&self.grids));
        for ((theirs, ours), (length, grid)) in rolled(axes.take(other.dims())) {
            // Only the first bin's terms can cancel, and its positive ones add up to at most 1.
            let (mut between, mut size) = (0.0, 4.0);
            for (theirs, ours) in rolled(theirs.iter_mut().zip(ours)) {
                size += ours.abs() + theirs.abs();
                *theirs = ours - *theirs;
                between += theirs.abs();
            }
            *length = math::max(between - error * size, 0.0) / grid.per_width;
        }
        let length = math::sqrt(lengths.iter().map(|length| length * length).sum());
        Difference {
            grids: &self.grids,
            areas,
            lengths,
            lower: length * (1.0 - 16.0 * ROUNDOFF) - UNDERFLOW,
        }
    }
}

impl Difference<'_> {
    /// Bounds the error in potentials whose size is at most `largest`.
    pub fn potential_error(&self, largest: f32) -> f32 {
        let used = self.grids.iter().filter(|grid| grid.per_width > 0.0);
        let spans: f32 = rolled(used).map(|grid| BINS as f32 / grid.per_width).sum();
        4.0 * BINS as f32 * ROUNDOFF * (largest + spans)
    }

    /// Adds to `values` the dual potential that gives the bound, times `factor`, at each of a
    /// cloud's points. The potential's gradient has length 1, but for rounding.
    #[inline(never)]
    pub fn add_potential(&self, cloud: &Cloud, factor: f32, values: &mut [f32]) {
        if self.lower < LEAST {
            return;
        }
        let axes = self.grids.iter().zip(&self.areas).zip(self.lengths);
        for (axis, ((grid, areas), length)) in rolled(axes.take(cloud.dims()).enumerate()) {
            let rise = factor * (length / self.lower) / grid.per_width;
            let (mut lines, mut height) = ([[0.0; 2]; BINS], 0.0);
            for (line, &area) in rolled(lines.iter_mut().zip(areas)) {
                let slope = if area < 0.0 { -rise } else { rise };
                *line = [height, slope];
                height += slope;
            }
            for (value, point) in rolled(values.iter_mut().zip(cloud.points())) {
                let (bin, into) = grid.place(point.coordinates.get(axis).map_or(0.0, |x| *x));
                *value += lines.get(bin).map_or(0.0, |[at, slope]| at + slope * into);
            }
        }
    }
}

/// Fills `areas`, which must hold zeros.
#[inline(never)]
fn measure(grids: &[Bins; AXES], cloud: &Cloud, areas: &mut Areas) {
    let per_weight = 1.0 / cloud.heaviest();
    let axes = grids.iter().zip(areas).take(cloud.dims()).enumerate();
    for (axis, (grid, areas)) in rolled(axes) {
        let mut masses = [0.0; BINS];
        let mut add = |x: f32, weight: f32| {
            let (bin, into) = grid.place(x);
            if let (Some(mass), Some(area)) = (masses.get_mut(bin), areas.get_mut(bin)) {
                *mass += weight;
                *area += weight * into;
            }
        };
        match cloud.plain().and_then(|values| values.get(axis..)) {
            Some(values) => (values.iter().step_by(cloud.dims().max(1))).for_each(|&x| add(x, 1.0)),
            None => rolled(cloud.points()).for_each(|point| {
                let x = point.coordinates.get(axis).map_or(0.0, |x| *x);
                add(x, point.weight * per_weight);
            }),
        }
        let mut beyond = 0.0;
        for (area, mass) in rolled(areas.iter_mut().zip(&masses).rev()) {
            *area += beyond;
            beyond += mass;
        }
        let per_mass = 1.0 / beyond;
        rolled(areas).for_each(|area| *area *= per_mass);
    }
}

/// Covers placing a point, the sums over points and over bins, and the same for the total mass.
fn sum_error(cloud: &Cloud) -> f32 {
    2.0 * (cloud.count() + 2 * BINS + 8) as f32 * ROUNDOFF
}
