//! The values by which sensors say that a reading has no return. The host's readers use these too.

use super::Points;

/// A beam's range, or NaN if it has no return: if it is not positive, is under the sensor's `least`
/// range, or reaches its `greatest`. A `greatest` that is not above `least` is no limit.
///
/// ```
/// use cloudgap_core::prepare::{Points, beam_range};
///
/// let ranges = [1.5, 8.0, 0.0, 2.5].map(|range| beam_range(range, [0.0, 8.0]));
/// let mut buffer = [0.0; 8];
/// assert_eq!(Points::from_scan(&mut buffer, ranges, 0.0, 0.1)?.cloud()?.count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[inline]
pub fn beam_range(range: f32, [least, greatest]: [f32; 2]) -> f32 {
    let is_beyond = range < least || (greatest > least && range >= greatest);
    if is_beyond { f32::NAN } else { returned(range) }
}

#[inline]
pub(super) fn returned(range: f32) -> f32 {
    if range > 0.0 { range } else { f32::NAN }
}

/// Fewer points are an example that someone typed, and no sensor's frame.
const MIN_POINTS: usize = 8;

/// A scan has up to this many beams that lie exactly along the other axis.
const BEAMS_ON_AN_AXIS: usize = 2;

/// A type that coordinates come in.
pub trait Coordinate: Copy + PartialEq {
    /// Grows with the distance from 0, and is 0 only there. It needs no FPU.
    fn size(self) -> impl Ord + Copy + Default;
}

impl Coordinate for i16 {
    fn size(self) -> impl Ord + Copy + Default {
        self.unsigned_abs()
    }
}

impl Coordinate for f32 {
    fn size(self) -> impl Ord + Copy + Default {
        self.to_bits() << 1
    }
}

impl Coordinate for f64 {
    fn size(self) -> impl Ord + Copy + Default {
        self.to_bits() << 1
    }
}

/// Whether the points at the origin are missing returns. `weights` is empty if all weigh the same.
///
/// They are where a cloud of 8 or more points in 2-D or 3-D piles up there: where the origin comes
/// more than m² times. m is how often such data repeats by chance: the times that the point
/// nearest to the origin comes, or the other points that are 0 on an axis. So two zeros in a scan
/// are missing returns. One zero is a point, and so are the zeros of counts and of sparse features.
/// Costs one pass, and another if there are two zeros.
#[inline(never)]
pub fn zeros_are_missing<T: Coordinate>(coordinates: &[T], dims: usize, weights: &[f32]) -> bool {
    match dims {
        2 => pile_up::<T, 2>(coordinates.as_chunks().0, weights),
        3 => pile_up::<T, 3>(coordinates.as_chunks().0, weights),
        _ => false,
    }
}

#[inline(always)]
fn pile_up<T: Coordinate, const DIMS: usize>(points: &[[T; DIMS]], weights: &[f32]) -> bool {
    if points.len() < MIN_POINTS || points.iter().filter(|point| is_zero(*point)).count() < 2 {
        return false;
    }
    let (mut zeros, mut nearest, mut least, mut repeats) = (0, &[][..], None, 1_usize);
    let mut zeros_on_axis = [0_usize; DIMS];
    for (row, point) in points.iter().enumerate() {
        let size = point.iter().map(|x| x.size()).max();
        for (count, x) in zeros_on_axis.iter_mut().zip(point) {
            *count += usize::from(is_zero(&[*x]) && !is_zero(point));
        }
        if weights.get(row).is_some_and(|weight| is_zero(&[*weight])) {
            // Padding may lie anywhere.
        } else if size == Some(Default::default()) {
            zeros += 1;
        } else if least.is_none() || size < least {
            (nearest, least, repeats) = (&point[..], size, 1);
        } else if size == least && point.iter().eq(nearest) {
            repeats += 1;
        }
    }
    let sparse = zeros_on_axis.into_iter().min().unwrap_or_default();
    let by_chance = repeats.max(sparse.saturating_sub(BEAMS_ON_AN_AXIS));
    zeros > by_chance.saturating_mul(by_chance)
}

#[inline(always)]
pub(crate) fn is_zero<T: Coordinate>(point: &[T]) -> bool {
    point.iter().all(|x| x.size() == Default::default())
}

impl<T: Coordinate> Points<'_, T> {
    /// The same points, with those at the origin taken as points however many they are. It is for
    /// points that are not in a sensor's frame, or whose missing returns are already gone.
    pub fn keep_zeros(self) -> Self {
        Self {
            keeps_zeros: true,
            ..self
        }
    }

    /// [`keep_zeros`](Self::keep_zeros) in place, if `keep`.
    pub fn keep_zeros_if(&mut self, keep: bool) {
        self.keeps_zeros |= keep;
    }

    pub(crate) fn zeros_are_missing(&self) -> bool {
        !self.keeps_zeros && zeros_are_missing(self.coordinates, self.dims(), self.weights)
    }

    /// Whether a recipe is to drop the zeros. Its steps may move real points there, so only the
    /// first recipe does.
    pub(super) fn resolve_zeros(&mut self) -> bool {
        let missing = self.zeros_are_missing();
        self.keeps_zeros = true;
        missing
    }
}

impl Points<'_> {
    /// Turns the zeros that are missing returns into NaN. It must come before any move of the points.
    pub(super) fn mark_missing(&mut self) {
        if self.resolve_zeros() {
            let points = self.coordinates.chunks_exact_mut(self.dims.get());
            (points.filter(|point| is_zero(point))).for_each(|point| point.fill(f32::NAN));
        }
    }
}
