//! Searches along a row of costs, each with its column's price added.
//!
//! Rows are whole tiles long. A price of infinity takes a column out of the search.

use super::Lanes;

/// The column with the least `cost + price`, and that sum, if it is under `limit`.
#[inline(always)]
pub fn cheapest<L: Lanes>(
    lanes: L,
    costs: &[f32],
    prices: &[f32],
    limit: f32,
) -> Option<(usize, f32)> {
    if L::WIDTH == 1 {
        let (mut column, mut least) = (0, limit);
        for (index, (cost, price)) in costs.iter().zip(prices).enumerate() {
            if cost + price < least {
                (column, least) = (index, cost + price);
            }
        }
        return (least < limit).then_some((column, least));
    }
    // Finding the value and then its place beats tracking both, since most rows have none.
    let least = least(lanes, costs, prices);
    if least >= limit {
        return None;
    }
    for (tile, (costs, prices)) in tiles::<L>(costs, prices).enumerate() {
        let above = lanes.below(lanes.splat(least), lanes.load(costs) + lanes.load(prices));
        let lane = above.trailing_ones() as usize;
        if lane < L::WIDTH {
            return Some((tile * L::WIDTH + lane, least));
        }
    }
    None
}

/// The least `cost + price`.
#[inline(always)]
pub(crate) fn least<L: Lanes>(lanes: L, costs: &[f32], prices: &[f32]) -> f32 {
    let mut least = lanes.splat(f32::INFINITY);
    for (costs, prices) in tiles::<L>(costs, prices) {
        least = lanes.min(lanes.load(costs) + lanes.load(prices), least);
    }
    lanes.least(least)
}

/// Visits each column whose `cost + price` is under `limit`.
#[inline(always)]
pub(crate) fn each_under<L: Lanes>(
    lanes: L,
    costs: &[f32],
    prices: &[f32],
    limit: f32,
    mut visit: impl FnMut(usize),
) {
    for (tile, (costs, prices)) in tiles::<L>(costs, prices).enumerate() {
        let mut under = lanes.below(lanes.load(costs) + lanes.load(prices), lanes.splat(limit));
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
    prices: &'a [f32],
) -> impl Iterator<Item = (&'a [f32], &'a [f32])> {
    let prices = prices.chunks_exact(L::WIDTH);
    costs.chunks_exact(L::WIDTH).zip(prices)
}
