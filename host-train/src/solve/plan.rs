//! A plan between all the points. Its cost is an upper bound, which solving patches of it lowers.

use super::multiscale::Problem;
use cloudgap_core::Cloud;
use cloudgap_core::distance::GroundCost;
use cloudgap_core::transport::exact::Solver;
use cloudgap_core::transport::{Error, Residuals, Side};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use std::iter::zip;

/// The most links in a patch.
const PATCH: usize = 384;

/// The far end of mass that stays where it is.
const NOWHERE: u32 = u32::MAX;

/// Mass that moves between two points, given by their places in the trees.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub ends: [u32; 2],
    pub flow: u64,
}

/// Links that move the problem's mass, and take no more from a point than it has.
#[derive(Clone)]
pub struct Plan {
    pub links: Vec<Link>,
    /// The sum of flow times cost.
    pub total: f64,
}

impl Plan {
    pub fn new(problem: &Problem, links: Vec<Link>) -> Self {
        let total = total(problem, &links);
        Self { links, total }
    }

    /// An empty plan that costs more than any other.
    pub fn none() -> Self {
        Self {
            links: Vec::new(),
            total: f64::INFINITY,
        }
    }

    /// Cuts the links into patches of neighbours, and solves each exactly (domain decomposition).
    /// Every `round` cuts elsewhere. Gives the pivots made, which are at most `budget`.
    pub fn polish(&mut self, problem: &Problem, round: u64, budget: u32) -> Result<u32, Error> {
        let side = (round % 2) as usize;
        let mut links: Vec<(f32, Link)> = Vec::with_capacity(self.links.len());
        // Mass that stays joins in, so that partial transport can change which points move.
        let masses = &problem.trees[side].masses;
        for (point, (mass, moved)) in masses.iter().zip(self.moved(problem, side)).enumerate() {
            let mut ends = [NOWHERE; 2];
            ends[side] = point as u32;
            let flow = mass.saturating_sub(moved);
            links.extend((flow > 0).then_some((0.0, Link { ends, flow })));
        }
        let moving = std::mem::take(&mut self.links);
        links.extend(moving.into_iter().map(|link| (0.0, link)));

        let patches = cut(problem, side, &mut links, round);
        let budget = budget / patches.len() as u32;
        let solved = patches.into_par_iter().map_init(Vec::new, |memory, patch| {
            let patch: Vec<Link> = patch.iter().map(|&(_, link)| link).collect();
            solve_patch(problem, side, patch, budget, memory)
        });
        let (patches, pivots): (Vec<_>, Vec<u32>) = solved.collect::<Result<_, Error>>()?;
        drop(links);
        *self = Self::new(problem, patches.concat());
        Ok(pivots.iter().sum())
    }

    /// Fills zeroed residuals.
    pub fn residuals(&self, problem: &Problem, side: Side, mut residuals: Residuals) {
        let (own, other) = (side as usize, 1 - side as usize);
        let moved = self.moved(problem, own);
        for link in &self.links {
            let (point, ends) = (link.ends[own] as usize, problem.ends(link));
            let step = zip(ends[other], ends[own]).map(|(to, from)| to - from);
            let fraction = link.flow as f32 / moved[point] as f32;
            let row = problem.trees[own].rows[point];
            residuals.add(problem.ground, row, fraction, step);
        }
        residuals.finish(problem.ground, problem.scale);
    }

    /// The mass that each point of one cloud moves.
    fn moved(&self, problem: &Problem, side: usize) -> Vec<u64> {
        let mut moved = vec![0; problem.trees[side].len()];
        for link in &self.links {
            moved[link.ends[side] as usize] += link.flow;
        }
        moved
    }
}

fn total(problem: &Problem, links: &[Link]) -> f64 {
    let cost = |link: &Link| link.flow as f64 * problem.cost(link);
    links.iter().map(cost).sum()
}

/// Splits links by where their end on `side` lies. The direction of each cut joins two of those
/// ends, so it follows the data's shape. The float beside each link is scratch.
fn cut<'l>(
    problem: &Problem,
    side: usize,
    links: &'l mut [(f32, Link)],
    seed: u64,
) -> Vec<&'l [(f32, Link)]> {
    let len = links.len();
    if len <= PATCH {
        return vec![links];
    }
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let place = |link: &Link| problem.trees[side].point(link.ends[side] as usize);
    let mut pick = || place(&links[rng.random_range(0..len)].1);
    let length = |[from, to]: &[&[f32]; 2]| {
        cloudgap_core::kernel::cost::between(GroundCost::Squared, from, to)
    };
    let pairs = [(); 3].map(|()| [pick(), pick()]).into_iter();
    let longest = pairs.max_by_key(|pair| length(pair).to_bits());
    let [from, to] = longest.unwrap_or_default();
    for (height, link) in links.iter_mut() {
        let axes = place(link).iter().zip(from).zip(to);
        *height = axes.map(|((x, from), to)| (x - from) * (to - from)).sum();
    }
    let middle = rng.random_range(len * 2 / 5..len * 3 / 5);
    links.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    let (low, high) = links.split_at_mut(middle);
    let seeds: [u64; 2] = rng.random();
    let (mut low, high) = rayon::join(
        || cut(problem, side, low, seeds[0]),
        || cut(problem, side, high, seeds[1]),
    );
    low.extend(high);
    low
}

/// The best links between the same masses, and the pivots that they took.
fn solve_patch(
    problem: &Problem,
    side: usize,
    mut links: Vec<Link>,
    budget: u32,
    memory: &mut Vec<u64>,
) -> Result<(Vec<Link>, u32), Error> {
    let sources = Marginal::new(problem, side, &mut links);
    links.retain(|link| link.ends[1 - side] != NOWHERE);
    let before = total(problem, &links);
    if before == 0.0 {
        return Ok((links, 0));
    }
    let sinks = Marginal::new(problem, 1 - side, &mut links);
    let dims = problem.trees[side].dims;
    let words = super::words(sources.points.len(), sinks.points.len(), dims);
    memory.resize(words.max(memory.len()), 0);
    let clouds = [&sources, &sinks]
        .map(|side| Cloud::from_flat(&side.coordinates, dims).expect("the points are finite"));
    let masses = [&*sources.masses, &*sinks.masses];
    let moved = sinks.masses.iter().sum();
    let mut solver = Solver::with_masses(clouds, masses, moved, problem.metric, memory)?;
    let pivots = super::optimise(&mut solver, budget)?;
    let solved = solver.arcs().map(|arc| {
        let mut ends = [sources.points[arc.from], sinks.points[arc.to]];
        ends.rotate_left(side);
        let flow = arc.flow;
        Link { ends, flow }
    });
    let solved: Vec<Link> = solved.collect();
    let better = total(problem, &solved) < before;
    Ok((if better { solved } else { links }, pivots))
}

/// The points of one cloud that some links touch, and the mass that the links take from each.
#[derive(Default)]
struct Marginal {
    points: Vec<u32>,
    coordinates: Vec<f32>,
    masses: Vec<u64>,
}

impl Marginal {
    fn new(problem: &Problem, side: usize, links: &mut [Link]) -> Self {
        links.sort_unstable_by_key(|link| link.ends[side]);
        let (tree, mut marginal) = (&problem.trees[side], Self::default());
        for run in links.chunk_by(|a, b| a.ends[side] == b.ends[side]) {
            let point = run[0].ends[side];
            marginal.points.push(point);
            marginal.coordinates.extend(tree.point(point as usize));
            marginal.masses.push(run.iter().map(|link| link.flow).sum());
        }
        marginal
    }
}
