//! Rounding Sinkhorn's plan to one that meets both marginals, whose cost is an upper bound.
//!
//! Masses are integers, so the marginals hold whatever the floats did. Each entry of the plan
//! moves what both its ends still have. What is left then goes greedily to the open column of
//! least reduced cost, which is far cheaper than the usual rank-one patch.

use super::gibbs::{CLOSED, least_difference};
use super::points::Points;
use super::scaling::Scaling;
use crate::kernel::cost::MAX_WIDTH;
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{Job, Lanes, Scalar, exp2};
use crate::memory::{Arena, words_for};

/// The integer mass of a whole cloud.
const WHOLE: f32 = (1u64 << 60) as f32;

/// A row's mass is dealt out in 2 to this power parts.
const PART_BITS: u32 = 24;

/// Terms summed in `f32` before the sum moves to `f64`, which is slow on a microcontroller.
const BLOCK: u32 = 32;

/// A repairing row fills, in one pass, the columns that are up to this much farther than the
/// nearest open one, measured from its first. So a row that owes many columns takes few passes.
const REPAIR_RANGE: f32 = 0.25;

/// A share of the whole mass that goes from a row to a column.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub row: usize,
    pub column: usize,
    pub share: f32,
}

/// A rounded plan.
#[derive(Clone, Copy, Debug)]
pub struct Primal {
    /// At least its value for the costs as they are computed, but for `unplaced` mass.
    pub value: f32,
    /// Bounds the share of the mass that the plan leaves out.
    pub unplaced: f32,
    /// The part of the duality gap that comes from the marginals' error, and not from epsilon.
    pub repair: f32,
    /// The share of the mass that the repair moved.
    pub misplaced: f32,
}

/// The mass that each row and each column has yet to place.
pub struct Rounding<'w> {
    supplies: &'w mut [u64],
    demands: &'w mut [u64],
}

impl<'w> Rounding<'w> {
    pub const fn words(rows: usize, columns: usize) -> usize {
        words_for::<u64>(rows).saturating_add(words_for::<u64>(columns))
    }

    pub fn new(rows: usize, columns: usize, arena: &mut Arena<'w>) -> Self {
        Self {
            supplies: arena.take(rows),
            demands: arena.take(columns),
        }
    }

    /// Rounds the current plan, and shows each flow to `visit`. Costs O(n m dims).
    pub fn round(&mut self, scaling: &mut Scaling, visit: Option<&mut dyn FnMut(Flow)>) -> Primal {
        fill_masses(&scaling.problem.a, self.supplies);
        fill_masses(&scaling.problem.b, self.demands);
        let ledger = Ledger {
            demands: self.demands,
            visit,
            block: 0.0,
            terms: 0,
            total: 0.0,
        };
        scaling.problem.isa.run(Round {
            scaling,
            supplies: self.supplies,
            ledger,
        })
    }
}

fn fill_masses(points: &Points, masses: &mut [u64]) {
    if points.cloud.is_weighted() || points.spare > 0.0 {
        for (mass, share) in masses.iter_mut().zip(points.exact_shares()) {
            *mass = (share * f64::from(WHOLE)) as u64;
        }
    } else {
        masses.fill((points.per_weight * f64::from(WHOLE)) as u64);
    }
}

/// By halves, since a 32-bit processor converts 64 bits in software.
#[inline(always)]
fn share_of(mass: u64) -> f32 {
    (mass >> 32) as u32 as f32 * (4_294_967_296.0 / WHOLE) + mass as u32 as f32 / WHOLE
}

struct Ledger<'r, 'v> {
    demands: &'r mut [u64],
    visit: Option<&'v mut dyn FnMut(Flow)>,
    block: f32,
    terms: u32,
    total: f64,
}

impl Ledger<'_, '_> {
    /// Moves up to `wanted` from `supply` to `column`. Returns the share of the whole that moved.
    #[inline(always)]
    fn send(&mut self, row: usize, supply: &mut u64, column: usize, wanted: u64, cost: f32) -> f32 {
        let Some(demand) = self.demands.get_mut(column) else {
            return 0.0;
        };
        let mass = wanted.min(*supply).min(*demand);
        *supply -= mass;
        *demand -= mass;
        let share = share_of(mass);
        self.block += share * cost;
        self.terms += 1;
        if self.terms == BLOCK {
            self.total += f64::from(core::mem::take(&mut self.block));
            self.terms = 0;
        }
        if let Some(visit) = &mut self.visit {
            visit(Flow { row, column, share });
        }
        share
    }

    fn is_open(&self, column: usize) -> bool {
        self.demands.get(column).is_some_and(|&demand| demand > 0)
    }
}

struct Round<'r, 'a, 'w, 'v> {
    scaling: &'r mut Scaling<'a, 'w>,
    supplies: &'r mut [u64],
    ledger: Ledger<'r, 'v>,
}

impl Job for Round<'_, '_, '_, '_> {
    type Output = Primal;

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) -> Primal {
        self.follow_plan(lanes);
        let (repair, misplaced) = self.repair(lanes);
        let value = (self.ledger.total + f64::from(self.ledger.block)) as f32;
        // One side is all placed by now, but the bound does not rest on that.
        let sides = [&*self.supplies, &*self.ledger.demands];
        let [supply, demand] = sides.map(|masses| masses.iter().sum::<u64>());
        let truncated = (sides[0].len() + sides[1].len() + 8) as f32 * (2.0 * f64::EPSILON) as f32;
        Primal {
            unplaced: truncated + 2.0 * share_of(supply.min(demand)),
            value: value * (1.0 + (BLOCK + 8) as f32 * ROUNDOFF),
            repair,
            misplaced,
        }
    }
}

impl Round<'_, '_, '_, '_> {
    #[inline(always)]
    fn follow_plan<L: Lanes>(&mut self, lanes: L) {
        let Scaling {
            problem, gibbs, v, ..
        } = self.scaling;
        let mut parts = [0.0; MAX_WIDTH];
        // A tile that is kept for one entry holds many that are negligible, beside their row and
        // beside a typical column. Their mass is left to the repair.
        let negligible = exp2(Scalar, PART_BITS as f32 - gibbs.cut);
        let rows = self.supplies.iter_mut().zip(problem.a.shares);
        for (index, (supply, share)) in rows.enumerate() {
            let columns_filled = math::max(share * problem.b.len() as f32, 1.0);
            let fewest = lanes.splat(math::max(negligible / columns_filled, 1.0));
            let (row, point) = (gibbs.row::<L>(problem, index), problem.a.coordinates(index));
            let to_parts = lanes.splat((1 << PART_BITS) as f32 / row.dot(lanes, v));
            let part = *supply >> PART_BITS;
            for (columns, entries) in row.tiles::<L>() {
                let Some(v) = v.get(columns.clone()) else {
                    break;
                };
                let counts = lanes.load(entries) * lanes.load(v) * to_parts;
                let costs = problem.tile_costs(lanes, (index, point), &columns);
                lanes.store(counts, &mut parts);
                let mut pending = lanes.below(fewest, counts);
                while pending != 0 {
                    #[allow(clippy::modulo_one, reason = "with no SIMD there is one lane")]
                    let lane = pending.trailing_zeros() as usize % MAX_WIDTH;
                    pending &= pending - 1;
                    let wanted = part * u64::from(parts[lane] as u32);
                    self.ledger
                        .send(index, supply, columns.start + lane, wanted, costs[lane]);
                }
            }
        }
    }

    /// Places what is left. Returns its reduced cost, and its share of the mass.
    #[inline(always)]
    fn repair<L: Lanes>(&mut self, lanes: L) -> (f32, f32) {
        let Scaling {
            problem,
            gibbs,
            sums: open,
            ..
        } = self.scaling;
        for (column, (open, g)) in open.iter_mut().zip(&*gibbs.g).enumerate() {
            *open = if self.ledger.is_open(column) {
                *g
            } else {
                CLOSED
            };
        }
        let (mut repair, mut misplaced) = (0.0, 0.0);
        for (index, (supply, f)) in self.supplies.iter_mut().zip(&*gibbs.f).enumerate() {
            if *supply > 0 {
                problem.costs(index, gibbs.costs);
            }
            let mut first = None;
            while *supply > 0 {
                let least = least_difference(lanes, gibbs.costs, open);
                let limit = least + REPAIR_RANGE * (least - *first.get_or_insert(least));
                let (before, mut from) = (*supply, 0);
                while *supply > 0
                    && let Some(column) = next_at_most(lanes, gibbs.costs, open, from, limit)
                    && let Some((cost, open)) = gibbs.costs.get(column).zip(open.get_mut(column))
                    && self.ledger.is_open(column)
                {
                    let share = self.ledger.send(index, supply, column, u64::MAX, *cost);
                    repair += (cost - *open - f) * share;
                    misplaced += share;
                    if !self.ledger.is_open(column) {
                        *open = CLOSED;
                    }
                    from = column / L::WIDTH;
                }
                if *supply == before {
                    // Every column is full, and only the integers' rounding is left.
                    return (repair, misplaced);
                }
            }
        }
        (repair, misplaced)
    }
}

/// The first `j` from tile number `from` on where `costs[j] - potentials[j] <= limit`.
#[inline(always)]
fn next_at_most<L: Lanes>(
    lanes: L,
    costs: &[f32],
    potentials: &[f32],
    from: usize,
    limit: f32,
) -> Option<usize> {
    let tiles = costs
        .chunks_exact(L::WIDTH)
        .zip(potentials.chunks_exact(L::WIDTH));
    for (tile, (costs, potentials)) in tiles.enumerate().skip(from) {
        let reduced = lanes.load(costs) - lanes.load(potentials);
        let above = lanes.below(lanes.splat(limit), reduced);
        if above != (1 << L::WIDTH) - 1 {
            return Some(tile * L::WIDTH + above.trailing_ones() as usize);
        }
    }
    None
}
