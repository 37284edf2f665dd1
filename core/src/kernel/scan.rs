//! Searches along a row of costs, each with its column's dual value added.
//!
//! Rows are whole tiles long. A dual value of infinity takes a column out of the search.

use super::Lanes;

/// The column with the least `cost + dual`, and that sum, if it is under `limit`.
#[inline(always)]
pub fn cheapest<L: Lanes>(
    lanes: L,
    costs: &[f32],
    duals: &[f32],
    limit: f32,
) -> Option<(usize, f32)> {
    if L::WIDTH == 1 {
        let (mut column, mut least) = (0, limit);
        for (index, (cost, dual)) in costs.iter().zip(duals).enumerate() {
            if cost + dual < least {
                (column, least) = (index, cost + dual);
            }
        }
        return (least < limit).then_some((column, least));
    }
    // Finding the value and then its place beats tracking both, since most rows have none.
    let least = least(lanes, costs, duals);
    if least >= limit {
        return None;
    }
    for (tile, (costs, duals)) in tiles::<L>(costs, duals).enumerate() {
        let above = lanes.below(lanes.splat(least), lanes.load(costs) + lanes.load(duals));
        let lane = above.trailing_ones() as usize;
        if lane < L::WIDTH {
            return Some((tile * L::WIDTH + lane, least));
        }
    }
    None
}

/// The least `cost + dual`.
#[inline(always)]
pub(crate) fn least<L: Lanes>(lanes: L, costs: &[f32], duals: &[f32]) -> f32 {
    let mut least = lanes.splat(f32::INFINITY);
    for (costs, duals) in tiles::<L>(costs, duals) {
        least = lanes.min(lanes.load(costs) + lanes.load(duals), least);
    }
    lanes.least(least)
}

/// Visits each column whose `cost + dual` is under `limit`.
#[inline(always)]
pub(crate) fn each_under<L: Lanes>(
    lanes: L,
    costs: &[f32],
    duals: &[f32],
    limit: f32,
    mut visit: impl FnMut(usize),
) {
    for (tile, (costs, duals)) in tiles::<L>(costs, duals).enumerate() {
        let mut under = lanes.below(lanes.load(costs) + lanes.load(duals), lanes.splat(limit));
        while under != 0 {
            visit(tile * L::WIDTH + under.trailing_zeros() as usize);
            under &= under - 1;
        }
    }
}

/// Lowers each of `floors` to its column's `cost - level`.
#[inline(always)]
pub(crate) fn lower_floors<L: Lanes>(lanes: L, costs: &[f32], level: f32, floors: &mut [f32]) {
    let floors = floors.chunks_exact_mut(L::WIDTH);
    for (costs, floors) in costs.chunks_exact(L::WIDTH).zip(floors) {
        let room = lanes.load(costs) - lanes.splat(level);
        lanes.store(lanes.min(room, lanes.load(floors)), floors);
    }
}

#[inline(always)]
fn tiles<'a, L: Lanes>(
    costs: &'a [f32],
    duals: &'a [f32],
) -> impl Iterator<Item = (&'a [f32], &'a [f32])> {
    let duals = duals.chunks_exact(L::WIDTH);
    costs.chunks_exact(L::WIDTH).zip(duals)
}
