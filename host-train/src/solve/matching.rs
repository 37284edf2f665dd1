//! A plan for clouds that share most of their points, give or take some noise.
//!
//! Clusters would separate such a point from its match in the other cloud. Here they are paired first, and only the rest are clustered.

use super::coarse::Coarse;
use super::multiscale::Problem;
use super::plan::{Link, Plan};
use super::transform::nearest;
use super::tree::Tree;
use cloudgap_core::Cloud;
use cloudgap_core::transport::Error;
use cloudgap_core::transport::exact::Totals;

/// Matched points must carry this fraction of the mass that moves. Two unrelated samples of one surface have
/// about half, by chance.
const LEAST_SHARE: f64 = 0.6;

/// The plan and its pivots, or `None` if too few points match. The rest get `clusters` clusters.
pub fn plan(problem: &Problem, clusters: usize, budget: u32) -> Result<Option<(Plan, u32)>, Error> {
    let [a, b] = &problem.trees;
    let (forward, backward) = (nearest(b, a), nearest(a, b));
    let pairs = (0..).zip(forward).map(|(from, to)| [from, to]);
    let mutual = pairs.filter(|&[from, to]| backward[to as usize] == from);
    let mut links = Vec::from_iter(mutual.map(|ends| Link { ends, flow: 0 }));
    // Partial transport takes the closest.
    links.sort_by_cached_key(|link| problem.cost(link).to_bits());

    let (mut spare, mut left) = ([a.masses.clone(), b.masses.clone()], problem.totals.moved);
    for link in &mut links {
        let [from, to] = link.ends.map(|end| end as usize);
        link.flow = left.min(spare[0][from]).min(spare[1][to]);
        spare[0][from] -= link.flow;
        spare[1][to] -= link.flow;
        left -= link.flow;
    }
    links.retain(|link| link.flow > 0);
    if left as f64 > (1.0 - LEAST_SHARE) * problem.totals.moved as f64 {
        return Ok(None);
    }
    let mut pivots = 0;
    if left > 0 {
        let rest = Problem {
            trees: [0, 1].map(|side| remainder(&problem.trees[side], &spare[side], clusters)),
            totals: Totals {
                moved: left,
                ..problem.totals
            },
            ..*problem
        };
        let coarse = Coarse::solve(&rest, clusters, budget)?;
        pivots = coarse.pivots;
        links.extend(coarse.plan.links.iter().map(|link| Link {
            ends: [0, 1].map(|side| rest.trees[side].rows[link.ends[side] as usize] as u32),
            flow: link.flow,
        }));
    }
    Ok(Some((Plan::new(problem, links), pivots)))
}

/// The points that have mass to spare. Its rows are places in `tree`.
fn remainder(tree: &Tree, spare: &[u64], clusters: usize) -> Tree {
    let weights: Vec<f32> = spare.iter().map(|&mass| mass as f32).collect();
    let cloud =
        Cloud::from_flat(&tree.coordinates, tree.dims).and_then(|c| c.with_weights(&weights));
    let masses = spare.iter().copied().filter(|&mass| mass > 0).collect();
    Tree::new(cloud.expect("some mass is left"), masses, 1.0, clusters)
}
