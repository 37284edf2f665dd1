//! The exact plan between two clouds' clusters.

use super::multiscale::Problem;
use super::plan::{Link, Plan};
use super::tree::Tree;
use cloudgap_core::Cloud;
use cloudgap_core::transport::Error;
use cloudgap_core::transport::exact::{Arc, Solver};

/// The clusters' plan and potentials, for use on the points.
pub struct Coarse {
    /// Moves each point the way that its cluster goes.
    pub plan: Plan,
    /// The centres of B's clusters, and their dual potentials.
    pub centres: Vec<f32>,
    pub potentials: Vec<f32>,
    pub pivots: u32,
}

impl Coarse {
    /// Solves on up to `count` clusters of each cloud, in at most `budget` pivots.
    pub fn solve(problem: &Problem, count: usize, budget: u32) -> Result<Self, Error> {
        let [a, b] = [0, 1].map(|side| Clusters::new(&problem.trees[side], count));
        let mut memory = vec![0; super::words(a.masses.len(), b.masses.len(), a.tree.dims)];
        let (clouds, masses) = ([a.cloud(), b.cloud()], [&*a.masses, &*b.masses]);
        let (moved, metric) = (problem.totals.moved, problem.metric);
        let mut solver = Solver::with_masses(clouds, masses, moved, metric, &mut memory)?;
        let pivots = super::optimise(&mut solver, budget)?;
        let mut arcs: Vec<Arc> = solver.arcs().collect();
        arcs.sort_unstable_by_key(|arc| (arc.from, arc.to));
        Ok(Self {
            plan: spread(problem, [&a, &b], &arcs),
            potentials: solver.potentials().map(|value| value as f32).collect(),
            centres: b.centres,
            pivots,
        })
    }
}

struct Clusters<'t> {
    tree: &'t Tree,
    /// Each cluster's first point.
    starts: Vec<usize>,
    centres: Vec<f32>,
    masses: Vec<u64>,
}

impl<'t> Clusters<'t> {
    fn new(tree: &'t Tree, count: usize) -> Self {
        let nodes = tree.clusters(count);
        let runs = nodes.iter().map(|&node| tree.nodes[node].points.clone());
        let centres = nodes.iter().flat_map(|&node| tree.centre(node));
        Self {
            tree,
            starts: runs.clone().map(|run| run.start).collect(),
            centres: centres.copied().collect(),
            masses: runs.map(|run| tree.masses[run].iter().sum()).collect(),
        }
    }

    fn cloud(&self) -> Cloud<'_> {
        Cloud::from_flat(&self.centres, self.tree.dims).expect("centres are finite")
    }
}

/// Assigns each arc's flow to the next points of its two clusters that have mass left.
fn spread(problem: &Problem, clusters: [&Clusters; 2], arcs: &[Arc]) -> Plan {
    let mut spare = clusters.map(|clusters| clusters.tree.masses.clone());
    let mut next = clusters.map(|clusters| clusters.starts.clone());
    let mut links = Vec::with_capacity(spare[0].len() + spare[1].len());
    for arc in arcs {
        let mut left = arc.flow;
        while left > 0 {
            let ends = [next[0][arc.from], next[1][arc.to]];
            let flow = left.min(spare[0][ends[0]]).min(spare[1][ends[1]]);
            links.push(Link {
                ends: ends.map(|end| end as u32),
                flow,
            });
            left -= flow;
            for (side, cluster) in [arc.from, arc.to].into_iter().enumerate() {
                spare[side][ends[side]] -= flow;
                next[side][cluster] += usize::from(spare[side][ends[side]] == 0);
            }
        }
    }
    Plan::new(problem, links)
}
