//! Masses as integers, so that a plan meets them exactly however many pivots it takes.

use super::shape::Table;
use crate::Cloud;
use crate::transport::Error;

/// The most that a cloud's integer masses may add up to.
const MAX_TOTAL: u64 = 1 << 62;

/// What two clouds' integer masses add up to, and how true they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// The mass of cloud A.
    pub cloud: u64,
    /// The mass that has to move.
    pub moved: u64,
    /// Rounding misplaced at most this much.
    pub misplaced: u64,
}

impl Totals {
    /// Turns weights into integer masses, each at least 1, with the same sum for both clouds. Each
    /// buffer needs an entry for every point that takes part.
    pub fn assign(
        [a, b]: [Cloud; 2],
        share: f32,
        [a_masses, b_masses]: [&mut [u64]; 2],
    ) -> Result<Self, Error> {
        if !(share > 0.0 && share <= 1.0) {
            return Err(Error::Share);
        }
        // A multiple of both counts, so that equal weights have no error.
        let product = (a.count() as u64).saturating_mul(b.count() as u64);
        if product > MAX_TOTAL || a_masses.len() < a.count() || b_masses.len() < b.count() {
            return Err(Error::Masses);
        }
        let cloud = product << product.leading_zeros().saturating_sub(2);
        let mut misplaced = divide(cloud, a, a_masses) + divide(cloud, b, b_masses);
        let mut moved = cloud;
        if share < 1.0 {
            moved = ((cloud as f64 * f64::from(share)) as u64).max(1);
            misplaced += 1 + (moved >> 51);
        }
        Ok(Self {
            cloud,
            moved,
            misplaced,
        })
    }
}

/// The sum of a cloud's masses, if they are usable.
pub(crate) fn checked_total(cloud: Cloud, masses: &[u64]) -> Result<u64, Error> {
    let total = masses.iter().fold(0, |sum, mass| mass.saturating_add(sum));
    let usable = masses.len() == cloud.count() && total <= MAX_TOTAL && !masses.contains(&0);
    usable.then_some(total).ok_or(Error::Masses)
}

/// Divides `total` among a cloud's points, and bounds the mass that this misplaces.
fn divide(total: u64, cloud: Cloud, masses: &mut [u64]) -> u64 {
    let count = cloud.count() as u64;
    if !cloud.is_weighted() {
        let each = total.checked_div(count).unwrap_or_default();
        masses
            .iter_mut()
            .take(cloud.count())
            .for_each(|mass| *mass = each);
        return 0;
    }
    let weight: f64 = cloud.points().map(|point| f64::from(point.weight)).sum();
    let per_weight = total as f64 / weight;
    let (mut given, mut heaviest) = (0, 0);
    for (index, (point, mass)) in cloud.points().zip(&mut *masses).enumerate() {
        *mass = ((f64::from(point.weight) * per_weight) as u64).max(1);
        given += *mass;
        if point.weight == cloud.heaviest() {
            heaviest = index;
        }
    }
    masses.put(heaviest, masses.at(heaviest) + total - given);
    // The products and their truncation are off by `rounding` in all. The error of `per_weight`
    // is common to them, so the remainder shows it.
    let rounding = count + (total >> 53) + 1;
    total.abs_diff(given) + rounding
}
