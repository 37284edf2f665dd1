//! Lower bounds by duality: if `f(x) + g(y) <= cost(x, y)` for every pair of points, then every
//! plan costs at least the sum of mass times potential.

use super::coarse::Coarse;
use super::multiscale::Problem;
use super::transform::{Potentials, cost_gradient, transform};
use super::tree::Tree;
use cloudgap_core::kernel::{Isa, Job, Lanes, cost, scan};
use rayon::prelude::*;

/// Points in one task.
const CHUNK: usize = 1024;

/// The lower bound on the total that follows from the clusters' potentials. Each transform may give up `slack`.
pub fn from_clusters(problem: &Problem, coarse: &Coarse, slack: f32) -> f64 {
    let tree = &problem.trees[0];
    let mut potentials = Potentials::zero(tree);
    let chunks = potentials.values.par_chunks_mut(CHUNK);
    let chunks = chunks.zip(potentials.gradients.par_chunks_mut(CHUNK * tree.dims));
    let chunks = chunks.zip(tree.coordinates.par_chunks(CHUNK * tree.dims));
    chunks.for_each(|((values, gradients), points)| {
        Isa::best().run(Extend {
            problem,
            coarse,
            points,
            values,
            gradients,
        });
    });
    ascend(problem, 0, potentials, slack)
}

/// The lower bound on the total that follows from nearest neighbours. It is tight where the points of one cloud
/// are those of the other, slightly moved.
pub fn from_neighbours(problem: &Problem) -> f64 {
    // Starting from the smaller cloud, every point of the larger one is charged its distance to it.
    let side = usize::from(problem.trees[1].len() < problem.trees[0].len());
    ascend(problem, side, Potentials::zero(&problem.trees[side]), 0.0)
}

/// Makes any potentials on `side` feasible, and as high as they can be, by two transforms.
fn ascend(problem: &Problem, side: usize, mut own: Potentials, slack: f32) -> f64 {
    let (here, there) = (&problem.trees[side], &problem.trees[1 - side]);
    let first = objective_term(problem, here, &mut own);
    let mut other = transform(here, &own, there, problem.ground, slack);
    let other_term = objective_term(problem, there, &mut other);
    let mut own = transform(there, &other, here, problem.ground, slack);
    other_term + first.max(objective_term(problem, here, &mut own))
}

/// A cloud's term of the dual objective: the sum over its lowest potentials, up to the mass that
/// moves. The rest are capped there, which leaves this term alone and lets the other cloud's rise.
fn objective_term(problem: &Problem, tree: &Tree, potentials: &mut Potentials) -> f64 {
    let staying = problem.totals.cloud - problem.totals.moved;
    let mut cap = 0.0;
    if staying > 0 {
        let values = potentials.values.iter().copied();
        let mut order = Vec::from_iter(values.zip(tree.masses.iter().copied()));
        order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut passed = 0;
        let last = order.iter().find(|(_, mass)| {
            passed += mass;
            passed >= problem.totals.moved
        });
        cap = last.map_or(0.0, |&(value, _)| value);
        let gradients = potentials.gradients.chunks_mut(tree.dims);
        let points = potentials.values.iter_mut().zip(gradients);
        for (value, gradient) in points.filter(|(value, _)| **value > cap) {
            *value = cap;
            gradient.fill(0.0);
        }
    }
    let terms = potentials.values.iter().zip(&tree.masses);
    let terms = terms.map(|(value, &mass)| f64::from(*value) * mass as f64);
    let terms = terms.chain([-f64::from(cap) * staying as f64]);
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| {
        (sum + term, size + term.abs())
    });
    sum - size * (tree.len() + 4) as f64 * f64::EPSILON
}

/// Gives some of A's points the highest potentials that B's clusters allow.
struct Extend<'a> {
    problem: &'a Problem,
    coarse: &'a Coarse,
    points: &'a [f32],
    values: &'a mut [f32],
    gradients: &'a mut [f32],
}

impl Job for Extend<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (dims, ground) = (self.problem.trees[0].dims, self.problem.ground);
        let (centres, potentials) = (&self.coarse.centres, &self.coarse.potentials);
        let columns = cost::padded(potentials.len());
        let (mut tiles, mut costs) = (vec![0.0; columns * dims], vec![0.0; columns]);
        cost::fill_tiles::<L>(centres.chunks(dims), dims, &mut tiles);
        let mut duals: Vec<f32> = potentials.iter().map(|potential| -potential).collect();
        duals.resize(columns, f32::INFINITY);

        let points = self
            .points
            .chunks(dims)
            .zip(self.gradients.chunks_mut(dims));
        for ((point, gradient), value) in points.zip(self.values) {
            cost::row(lanes, ground, point, &tiles, &mut costs);
            if let Some((cluster, least)) = scan::cheapest(lanes, &costs, &duals, f32::INFINITY) {
                *value = least;
                cost_gradient(ground, point, &centres[cluster * dims..][..dims], gradient);
            }
        }
    }
}
