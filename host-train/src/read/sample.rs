//! Some of a table's values, for judging columns whose names do not tell what they are.

/// The number of values that makes an order or a sign unlikely to be chance.
pub const MIN_EVIDENCE: usize = 8;

/// The greatest intensity or colour on the usual scales.
const FULL_SCALES: [f64; 3] = [1.0, 255.0, 65535.0];

pub struct Sample {
    /// The values of each column, in the order of their rows. A gap is NaN.
    pub columns: Vec<Vec<f64>>,
    /// The rows of the first cloud, if they are known.
    pub rows: Option<usize>,
    pub is_text: bool,
}

pub fn finite(values: &[f64]) -> impl Iterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| value.is_finite())
}

pub fn is_whole(values: &[f64]) -> bool {
    finite(values).all(|value| value.fract() == 0.0)
}

pub fn never_falls(values: &[f64]) -> bool {
    finite(values).is_sorted()
}

pub fn rises(values: &[f64]) -> bool {
    never_falls(values) && finite(values).next() < finite(values).last()
}

pub fn rises_strictly(values: &[f64]) -> bool {
    rises(values) && finite(values).is_sorted_by(|a, b| a < b)
}

/// Whether `values` look like an intensity, a colour or a label beside `axis`: they are whole
/// numbers where it has fractions, or keep to a scale from 0 that it often leaves.
pub fn is_attribute(values: &[f64], axis: &[f64]) -> bool {
    let count = finite(values).count();
    let outside = |values: &[f64], full: f64| {
        let is_outside = |value: &f64| !(0.0..=full).contains(value);
        finite(values).filter(is_outside).count()
    };
    let keeps_to = |&full: &f64| outside(values, full) == 0 && 4 * outside(axis, full) > count;
    count >= 2 && is_whole(values) && !is_whole(axis)
        || count >= MIN_EVIDENCE && FULL_SCALES.iter().any(keeps_to)
}
