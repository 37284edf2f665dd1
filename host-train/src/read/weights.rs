//! Weights in single precision, whatever their scale in the file.

/// The heaviest weight may lie here, and sums of weights then stay well within an `f32`.
const ORDINARY: std::ops::RangeInclusive<f64> = 1e-25..=1e25;

/// Only the ratios of weights count, so extreme ones are divided by the heaviest. A positive
/// weight stays positive, since Hausdorff's distance counts its point in full, and one that is
/// not valid stays so. `is_kept` tells the rows whose points are finite.
pub fn narrow(weights: &[f64], is_kept: impl Fn(usize) -> bool) -> Vec<f32> {
    let rows = weights.iter().enumerate();
    let kept = rows.filter(|(row, weight)| weight.is_finite() && is_kept(*row));
    let heaviest = kept.fold(0.0, |heaviest, (_, weight)| weight.max(heaviest));
    let unit = match heaviest == 0.0 || ORDINARY.contains(&heaviest) {
        true => 1.0,
        false => heaviest,
    };
    let narrow = |&weight: &f64| match weight.abs() > 0.0 {
        true => (((weight / unit).abs() as f32).max(f32::MIN_POSITIVE)).copysign(weight as f32),
        false => weight as f32,
    };
    weights.iter().map(narrow).collect()
}
