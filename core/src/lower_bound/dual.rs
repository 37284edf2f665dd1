//! Proving a transport distance to be above a limit, in a few passes over the costs.
//!
//! By weak duality, any potential f on the query's points gives a lower bound: the mean of f, plus
//! the mean over the other cloud of `min(cost(x, y) - f(x))`. It starts from the marginals' potential,
//! and climbs by Polyak's subgradient steps, with momentum.

use super::UNDERFLOW;
use super::marginals::{Difference, LEAST, Marginals};
use crate::distance::GroundCost;
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{Isa, Job, Lanes, cost, rolled, scan};
use crate::memory::{Arena, Word, arena_words, words_for};
use crate::{Cloud, Metric};

/// After this many passes a solver is the quicker way.
const PASSES: usize = 24;
/// Steps aim this far past the limit.
const OVERSHOOT: f32 = 1.05;
/// The share of its last direction that a step keeps.
const MOMENTUM: f32 = 0.5;
/// In partial transport, leaving mass unmatched costs as much as moving it this many limits.
const UNMATCHED_COST: f32 = 2.5;

/// Whether the distance is proven to be above `limit`. `marginals` are the query's. It uses the memory
/// that a solver needs, and is faster with that in which a solver keeps its costs.
#[inline(never)]
pub(crate) fn exceeds(
    (metric, share): (Metric, f32),
    (query, marginals): (Cloud, &Marginals),
    other: Cloud,
    limit: f32,
    memory: &mut [Word],
) -> bool {
    let Some(ground) = metric.ground_cost() else {
        return false;
    };
    let start = (share == 1.0).then(|| marginals.difference(&other));
    if start.as_ref().is_some_and(|start| start.lower > limit) {
        return true;
    }
    Isa::best().run(Ascent {
        clouds: [query, other],
        ground,
        share,
        start: start.as_ref(),
        limit: limit + UNDERFLOW,
        memory,
    })
}

struct Ascent<'a> {
    clouds: [Cloud<'a>; 2],
    ground: GroundCost,
    share: f32,
    /// None in partial transport.
    start: Option<&'a Difference<'a>>,
    limit: f32,
    memory: &'a mut [Word],
}

impl Job for Ascent<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> bool {
        let ([query, other], ground, limit) = (self.clouds, self.ground, self.limit);
        let (columns, dims) = (cost::padded(query.count()).max(1), query.dims());
        let [row, tiles] = [columns, columns.saturating_mul(dims)].map(words_for::<f32>);
        let levels = words_for::<f32>(other.count());
        let needed = arena_words(&[tiles, levels, row, row, row, row, row, row]);
        let Ok(mut arena) = Arena::new(self.memory, needed) else {
            return false;
        };
        let tiles = arena.take(columns * dims);
        cost::fill_tiles::<L>(query.points().map(|point| point.coordinates), dims, tiles);
        // `duals` holds the negated potentials.
        let [masses, duals, floors, residual, direction] = [(); 5].map(|()| arena.take(columns));
        let levels: &mut [f32] = arena.take(other.count());
        let all = columns.saturating_mul(other.count());
        let cached = arena.left() >= words_for::<f32>(all);
        let costs: &mut [f32] = arena.take(if cached { all } else { columns });

        let cost_of = |length: f32| ground.of_length(length);
        let target = self.share * cost_of(limit);
        // Partial transport caps each cloud's potential, and pays for the unmatched mass.
        let (cap, other_cap, unmatched) = match self.start {
            Some(_) => (f32::INFINITY, f32::INFINITY, 0.0),
            None => (cost_of(UNMATCHED_COST * limit), 0.0, 1.0 - self.share),
        };
        let penalty = if unmatched > 0.0 {
            unmatched * cap
        } else {
            0.0
        };
        let masses = masses.get_mut(..query.count()).unwrap_or_default();
        let per_weight = 1.0 / total_weight(&query);
        duals.fill(f32::INFINITY);
        floors.fill(cap);
        direction.fill(0.0);
        let nodes = masses.iter_mut().zip(&mut *duals).zip(query.points());
        for ((mass, dual), point) in rolled(nodes) {
            *mass = point.weight * per_weight;
            *dual = if unmatched > 0.0 { -cap } else { 0.0 };
        }
        if let Some(start) = self.start {
            // A squared length is at least its tangent at the limit.
            let factor = match ground {
                GroundCost::Euclidean => -1.0,
                GroundCost::Squared => -2.0 * limit,
            };
            start.add_potential(&query, factor, duals);
        }
        let per_weight = 1.0 / total_weight(&other);
        let sums = 2.0 * (query.count() + other.count() + 16) as f32 * ROUNDOFF;
        let error = cost::relative_error(dims) + sums;

        // For W1, each row's level is at least minus the marginals' potential, which gives their bound.
        // So the first pass can stop once its rows have added enough to that.
        let mut shortfall = f32::INFINITY;
        levels.fill(0.0);
        if let Some(start) = self.start
            && ground == GroundCost::Euclidean
            && start.lower >= LEAST
        {
            start.add_potential(&other, -1.0, levels);
            let values = rolled(duals.iter().take(masses.len()).chain(&*levels));
            let largest = values.fold(0.0, |all, value| math::max(value.abs(), all));
            let slack = 2.0 * start.potential_error(largest) + 4.0 * error * (largest + limit);
            shortfall = 1.001 * limit + slack - start.lower;
        }

        for pass in rolled(0..PASSES) {
            rolled(residual.iter_mut().zip(&*masses)).for_each(|(to, from)| *to = *from);
            let (mut bound, mut size) = (-penalty, penalty + target);
            for ((index, point), least) in other.points().enumerate().zip(&mut *levels) {
                let start = if cached { index * columns } else { 0 };
                let Some(costs) = costs.get_mut(start..start + columns) else {
                    return false;
                };
                if pass == 0 || !cached {
                    cost::row(lanes, ground, point.coordinates, tiles, costs);
                }
                let (column, level) =
                    scan::cheapest(lanes, costs, duals, other_cap).unwrap_or((columns, other_cap));
                let mass = point.weight * per_weight;
                if pass == 0 {
                    shortfall -= mass * (level - core::mem::replace(least, level));
                    if shortfall < 0.0 {
                        return true;
                    }
                    if !cached {
                        scan::lower_floors(lanes, costs, level, floors);
                    }
                }
                (residual.get_mut(column).into_iter()).for_each(|residual| *residual -= mass);
                bound += mass * level;
                size += mass * level.abs();
            }
            if pass == 0 && cached {
                for (costs, &level) in costs.chunks_exact(columns).zip(&*levels) {
                    scan::lower_floors(lanes, costs, level, floors);
                }
            }
            let mut squares = 0.0;
            let nodes = (masses.iter().zip(&mut *duals).zip(&*floors))
                .zip(residual.iter().zip(&mut *direction));
            for (((mass, dual), floor), (residual, direction)) in rolled(nodes) {
                if pass == 0 {
                    *dual = -floor;
                }
                bound -= mass * *dual;
                size += mass * dual.abs();
                *direction = residual + MOMENTUM * *direction;
                if *dual <= -cap {
                    *direction = math::min(*direction, 0.0);
                }
                squares += *direction * *direction;
            }
            if bound - error * size > target {
                return true;
            }
            let step = (OVERSHOOT * target - bound) / squares;
            // With no direction left, the bound is the distance.
            if !(step > 0.0 && step < 1e30) {
                break;
            }
            let nodes = duals.iter_mut().zip(&*direction).take(masses.len());
            for (dual, direction) in rolled(nodes) {
                *dual = math::max(*dual - step * direction, -cap);
            }
        }
        false
    }
}

/// NaN, from which nothing is proven, if the weights are too large or too small to divide by.
#[inline(never)]
fn total_weight(cloud: &Cloud) -> f32 {
    let total: f32 = rolled(cloud.points()).map(|point| point.weight).sum();
    match (1e-30..1e30).contains(&total) {
        true => total,
        false => f32::NAN,
    }
}
