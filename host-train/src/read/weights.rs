//! Weights in single precision, whatever their scale in the file.

/// Sums of weights up to this stay well within an `f32`.
const MAX_WEIGHT: f64 = 1e25;

/// Only the ratios of weights count, so extreme ones are divided by the heaviest. A positive
/// weight stays positive, since Hausdorff's distance counts its point in full, and one that is
/// not valid stays so. `is_kept` tells the rows whose points are finite.
pub fn to_f32(weights: &[f64], is_kept: impl Fn(usize) -> bool) -> Vec<f32> {
    let rows = weights.iter().enumerate();
    let kept = rows.filter(|(row, weight)| weight.is_finite() && is_kept(*row));
    let positive = kept.map(|(_, &weight)| weight).filter(|&it| it > 0.0);
    let heaviest = positive.clone().fold(0.0, f64::max);
    let lightest = positive.fold(f64::INFINITY, f64::min);
    let unit = match heaviest <= MAX_WEIGHT && lightest >= MAX_WEIGHT.recip() {
        true => 1.0,
        false => heaviest,
    };
    let convert = |&weight: &f64| match weight.abs() > 0.0 {
        true => (((weight / unit).abs() as f32).max(f32::MIN_POSITIVE)).copysign(weight as f32),
        false => weight as f32,
    };
    weights.iter().map(convert).collect()
}
