//! Measuring points from a stored origin. The difference is taken in `f64`, as on a host.

use super::{Points, is_zero, zeros_are_missing};

impl Points<'_> {
    /// Subtracts `origin` from the leading axes.
    #[inline(never)]
    pub(crate) fn translate(&mut self, origin: &[f64]) {
        self.mark_missing();
        for point in self.coordinates.chunks_exact_mut(self.dims.get()) {
            for (value, origin) in point.iter_mut().zip(origin) {
                *value = offset((*value).into(), *origin);
            }
        }
    }

    /// Overwrites the points with `coordinates`, less `origin` on the leading axes.
    pub(crate) fn convert_from(&mut self, coordinates: &[f64], origin: &[f64]) {
        let dims = self.dims.get();
        let drops_zeros = !self.keeps_zeros && zeros_are_missing(coordinates, dims, self.weights);
        self.keeps_zeros = true;
        let points = self.coordinates.chunks_exact_mut(dims);
        for (to, from) in points.zip(coordinates.chunks_exact(dims)) {
            if drops_zeros && is_zero(from) {
                to.fill(f32::NAN);
                continue;
            }
            for (axis, (to, from)) in to.iter_mut().zip(from).enumerate() {
                *to = offset(*from, origin.get(axis).copied().unwrap_or_default());
            }
        }
    }
}

/// A finite value stays finite, since an infinite one would be mistaken for a missing return.
fn offset(value: f64, origin: f64) -> f32 {
    let offset = (value - origin) as f32;
    match offset.is_infinite() && value.is_finite() {
        true => f32::MAX.copysign(offset),
        false => offset,
    }
}
