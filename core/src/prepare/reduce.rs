//! Reducing a cloud to a budget of points.

use super::cells::MAX_DEPTH;
use super::{Points, Recipe, Reduction};
use crate::kernel::rolled;

/// 2^32 over the golden ratio. Its multiples spread evenly and share no period with a sensor.
pub(super) const GOLDEN: u32 = 0x9E37_79B9;

/// In more axes, a cell is nearly as wide as the cloud, and its mean is like none of its points.
pub(super) const MAX_CELL_AXES: usize = 8;

/// A cut along the middle axis of these leans toward the others by so many 256ths. Otherwise noise
/// would decide the sides of a wall, or of a grid's column, that lies along it.
const LEAN: [i16; 2 * MAX_CELL_AXES - 1] =
    [-1, -2, -3, -5, -7, -13, -23, 256, 23, 13, 7, 5, 3, 2, 1];

/// A point, how many times it counts, and its weight.
pub(super) type Member<'a, T> = (&'a [T], u32, f32);

/// What cutting needs of a number. `i16` takes integer work alone.
pub trait Reducible: Copy + Default + PartialOrd + 'static {
    /// A point's place in the order along `axis`.
    fn key(point: &[Self], axis: usize) -> i32;

    /// How far it is up to `greatest`.
    fn length(self, greatest: Self) -> impl PartialOrd;

    /// The mean point and the mean weight.
    fn mean<'a>(members: impl Iterator<Item = Member<'a, Self>>) -> ([Self; MAX_CELL_AXES], f32);
}

#[inline(always)]
fn lean(axis: usize) -> &'static [i16] {
    &LEAN[MAX_CELL_AXES - 1 - axis % MAX_CELL_AXES..]
}

impl Reducible for f32 {
    #[inline(always)]
    fn key(point: &[f32], axis: usize) -> i32 {
        let terms = rolled(point.iter().zip(lean(axis)));
        let sum = terms.fold(0.0, |sum, (x, &lean)| sum + x * f32::from(lean));
        // Negative floats sort backward as integers.
        let bits = sum.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    }

    fn length(self, greatest: f32) -> impl PartialOrd {
        greatest - self
    }

    fn mean<'a>(members: impl Iterator<Item = Member<'a, f32>>) -> ([f32; MAX_CELL_AXES], f32) {
        let (mut sums, mut mass, mut total) = ([0.0; MAX_CELL_AXES], 0.0, 0.0);
        for (point, count, weight) in members {
            let weight = f64::from(count) * f64::from(weight);
            for (sum, &x) in rolled(sums.iter_mut().zip(point)) {
                *sum += weight * f64::from(x);
            }
            (mass, total) = (mass + weight, total + f64::from(count));
        }
        (sums.map(|sum| (sum / mass) as f32), (mass / total) as f32)
    }
}

impl Reducible for i16 {
    #[inline(always)]
    fn key(point: &[i16], axis: usize) -> i32 {
        let terms = rolled(point.iter().zip(lean(axis)));
        terms
            .map(|(&x, &lean)| i32::from(x) * i32::from(lean))
            .sum()
    }

    fn length(self, greatest: i16) -> impl PartialOrd {
        self.abs_diff(greatest)
    }

    fn mean<'a>(members: impl Iterator<Item = Member<'a, i16>>) -> ([i16; MAX_CELL_AXES], f32) {
        let (mut sums, mut total) = ([0; MAX_CELL_AXES], 0);
        for (point, count, _) in members {
            for (sum, x) in rolled(sums.iter_mut().zip(point)) {
                *sum += u64::from(count) * u64::from(x.abs_diff(i16::MIN));
            }
            total += u64::from(count);
        }
        let level = |sum: u64| (sum + total / 2).checked_div(total).unwrap_or_default() as u16;
        (
            sums.map(|sum| i16::MIN.wrapping_add_unsigned(level(sum))),
            1.0,
        )
    }
}

impl Recipe {
    /// Takes the last step, and returns how many points fewer there are.
    pub(super) fn reduce<T: Reducible>(&self, points: &mut Points<T>) -> usize {
        let (rows, budget) = (points.rows(), self.most_left(points.rows()));
        if budget == rows || budget == 0 {
            return 0;
        }
        let has_cells = points.dims() <= MAX_CELL_AXES && budget <= 1 << MAX_DEPTH;
        match self.reduction {
            Reduction::Cells if has_cells => points.keep_cell_means(budget as u32),
            _ => points.pick_from_runs(budget),
        }
        points.truncate(budget);
        rows - budget
    }
}

impl<T: Copy> Points<'_, T> {
    /// Moves a point from each of `budget` equal runs to the front. Its place in the run varies,
    /// since a fixed stride would pick one ring of a lidar or one column of a grid. Among weighted
    /// points it is drawn by weight, and carries the whole run's share.
    #[inline(always)]
    fn pick_from_runs(&mut self, budget: usize) {
        let (rows, dims) = (self.rows(), self.dims());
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
    }
}
