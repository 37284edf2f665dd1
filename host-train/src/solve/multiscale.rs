//! Narrows an interval around the distance between large clouds, with ever smaller clusters.
//!
//! The clusters only guide. The upper bound is the cost of a plan between all the points, and the
//! lower bound comes from potentials that are feasible for every pair of them.

use super::coarse::Coarse;
use super::plan::{Link, Plan};
use super::tree::Tree;
use super::{Answer, Mean, Method, PASS_WORK, Request, dual, matching};
use crate::error::Result;
use crate::progress::Task;
use cloudgap_core::distance::GroundCost;
use cloudgap_core::transport::exact::Totals;
use cloudgap_core::transport::{Residuals, Solution, Stop, check_request};
use cloudgap_core::{Bounds, Cloud, Metric};

/// Clusters of each cloud, level by level.
pub const LEVELS: &[usize] = &[512, 2048, 8192];

/// The levels that are worth trying before the exact solver.
pub const QUICK_LEVELS: &[usize] = &[512, 2048];

/// Up to this many axes, clusters and patches are compact, and the solver keeps no costs.
const FEW_DIMS: usize = 4;

/// In few axes, a polished plan is about this fraction too long, however wide the interval is. It is
/// the lower bound that lags, since potentials from clusters miss the detail within them.
const USUAL_EXCESS: f32 = 0.025;

/// The most clusters in more axes, where the solver keeps every cost.
const CACHED_CLUSTERS: usize = 4096;

/// The most times in a row that a plan is polished.
const ROUNDS: u64 = 12;

/// A level is costly if it has this many pairs of clusters for each link of the plan. Polishing is
/// tried first then.
const COSTLY_LEVEL: usize = 128;

/// Polishing ends once a round narrows the interval by less than this fraction: sooner where another
/// level is still to come.
const LEAST_GAIN: f32 = 0.03;
const LEAST_GAIN_BEFORE_LEVEL: f32 = 0.15;

/// An interval wider than this after the first level means that the clouds nearly coincide.
const CLOSE_WIDTH: f32 = 0.25;

/// Covers squares that underflow, in scaled units.
const UNDERFLOW: f64 = 1e-14;

/// Two clouds, ready to solve. Totals are scaled costs times integer masses.
pub struct Problem {
    pub trees: [Tree; 2],
    pub metric: Metric,
    pub ground: GroundCost,
    pub totals: Totals,
    /// The power of two that brings the largest coordinate near 2^30, clear of overflow and
    /// underflow.
    pub scale: f32,
}

impl Problem {
    fn new(clouds: [Cloud; 2], request: Request, clusters: usize) -> Result<Self> {
        let [a, b] = clouds;
        // Links hold a point's place in 32 bits.
        let ground = check_request(clouds, request.metric, u32::MAX as usize)?;
        let [mut a_masses, mut b_masses] = clouds.map(|cloud| vec![0; cloud.count()]);
        let totals = Totals::assign(clouds, request.share, [&mut a_masses, &mut b_masses])?;
        let points = a.points().chain(b.points());
        let values = points.flat_map(|point| point.coordinates);
        let largest = values.fold(1e-25_f32, |most, value| most.max(value.abs()));
        let scale = 2_f32.powi(30 - largest.log2() as i32);
        let trees = rayon::join(
            || Tree::new(a, a_masses, scale, clusters),
            || Tree::new(b, b_masses, scale, clusters),
        );
        Ok(Self {
            trees: trees.into(),
            metric: request.metric,
            ground,
            totals,
            scale,
        })
    }

    pub fn ends(&self, link: &Link) -> [&[f32]; 2] {
        [0, 1].map(|side| self.trees[side].point(link.ends[side] as usize))
    }

    pub fn cost(&self, link: &Link) -> f64 {
        let [a, b] = self.ends(link);
        let steps = a.iter().zip(b).map(|(a, b)| f64::from(*a) - f64::from(*b));
        let squared: f64 = steps.map(|step| step * step).sum();
        match self.ground {
            GroundCost::Euclidean => squared.sqrt(),
            GroundCost::Squared => squared,
        }
    }

    /// How much of a total may be due to rounded masses and to underflow.
    fn allowance(&self) -> f64 {
        let [a, b] = &self.trees;
        let gap =
            cloudgap_core::kernel::cost::between(GroundCost::Euclidean, a.centre(0), b.centre(0));
        let longest = 1.01 * f64::from(gap + a.nodes[0].radius + b.nodes[0].radius);
        let largest = self.ground.of_length(longest);
        2.0 * self.totals.misplaced as f64 * largest + UNDERFLOW * self.totals.moved as f64
    }

    /// The distance that a total stands for, in the caller's unit.
    fn length(&self, total: f64) -> f32 {
        let cost = total.max(0.0) / self.totals.moved as f64;
        (match self.ground {
            GroundCost::Euclidean => cost,
            GroundCost::Squared => cost.sqrt(),
        } / f64::from(self.scale)) as f32
    }
}

/// The best that is known so far.
struct Search<'p> {
    problem: &'p Problem,
    stop: Stop,
    /// Counts levels. It can be cancelled at each of them, and at each round of polishing.
    task: Task,
    /// The lower bound from the clouds' moments.
    moment_bound: f32,
    dual_bound: f64,
    plan: Plan,
    pivots: u32,
    rounds: u64,
    /// Whether all levels and rounds ran, and still left the interval wide.
    is_polished: bool,
}

impl Search<'_> {
    fn solution(&self) -> Solution {
        let (problem, total) = (self.problem, self.plan.total);
        let allowance = problem.allowance();
        let terms = 2 * (problem.trees[0].len() + problem.trees[1].len() + problem.trees[0].dims);
        let sum_error = terms as f64 * f64::EPSILON;
        let lower = problem.length(self.dual_bound - allowance).next_down();
        let upper = problem.length(total * (1.0 + sum_error) + allowance);
        let bounds = Bounds {
            lower: lower.max(self.moment_bound),
            upper: upper.next_up(),
        };
        let planned = problem.length(total);
        let mut estimate = bounds.lower.midpoint(planned);
        if self.is_polished && problem.trees[0].dims <= FEW_DIMS {
            estimate = estimate.max((1.0 - USUAL_EXCESS) * planned);
        }
        Solution {
            distance: bounds.clamp(estimate),
            bounds,
            converged: total == 0.0 || self.stop.is_converged(bounds, 0.0),
            iterations: self.pivots,
        }
    }

    fn budget(&self) -> u32 {
        self.stop.max_iterations - self.pivots
    }

    fn is_met(&self) -> bool {
        let solution = self.solution();
        solution.converged || self.stop.is_met(solution.bounds, 0.0)
    }

    fn is_done(&self) -> bool {
        self.is_met() || self.budget() == 0
    }

    /// The interval's width over its upper end.
    fn width(&self) -> f32 {
        let Bounds { lower, upper } = self.solution().bounds;
        1.0 - lower / upper
    }

    fn offer(&mut self, plan: &Plan) {
        if plan.total < self.plan.total {
            self.plan.clone_from(plan);
        }
    }

    /// Tightens both bounds with `clusters` clusters of each cloud, and gives their plan.
    fn level(&mut self, clusters: usize) -> Result<Plan> {
        let problem = self.problem;
        self.task.advance(0)?;
        let coarse = Coarse::solve(problem, clusters, self.budget())?;
        self.pivots += coarse.pivots;
        self.offer(&coarse.plan);
        let cost = self.plan.total / problem.totals.moved as f64;
        let slack = cost as f32 * self.stop.tolerance.min(0.02) / 32.0;
        if !self.is_met() {
            let bound = dual::from_clusters(problem, &coarse, slack);
            self.dual_bound = self.dual_bound.max(bound);
        }
        self.task.advance(1)?;
        Ok(coarse.plan)
    }

    /// Tightens both bounds where the clouds are closer than their clusters are wide.
    fn match_near_points(&mut self, clusters: usize) -> Result<()> {
        let problem = self.problem;
        self.dual_bound = self.dual_bound.max(dual::from_neighbours(problem));
        if !self.is_done()
            && let Some((mut plan, pivots)) = matching::plan(problem, clusters, self.budget())?
        {
            self.pivots += pivots;
            if plan.total < self.plan.total {
                self.polish(&mut plan, LEAST_GAIN)?;
            }
        }
        Ok(())
    }

    /// Polishes `plan` for as long as a round narrows its interval by `least_gain` of its width.
    fn polish(&mut self, plan: &mut Plan, least_gain: f32) -> Result<()> {
        self.offer(plan);
        for _ in 0..ROUNDS {
            if self.is_done() {
                break;
            }
            self.task.advance(0)?;
            let before = self.problem.length(plan.total);
            self.pivots += plan.polish(self.problem, self.rounds, self.budget())?;
            self.rounds += 1;
            self.offer(plan);
            let gain = before - self.problem.length(plan.total);
            if gain <= least_gain * (before - self.solution().bounds.lower) {
                break;
            }
        }
        Ok(())
    }
}

/// Works through `levels` until the request's stop.
pub fn solve(clouds: [Cloud; 2], request: Request, levels: &[usize]) -> Result<Answer> {
    let stop = request.stop;
    stop.check()?;
    let levels = affordable(clouds, levels);
    let problem = &Problem::new(clouds, request, levels[levels.len() - 1])?;
    let mut search = Search {
        problem,
        stop,
        task: Task::start("solving", levels.len()),
        moment_bound: moment_bound(clouds, request),
        dual_bound: 0.0,
        plan: Plan::none(),
        pivots: 0,
        rounds: 0,
        is_polished: false,
    };
    let mut plan = search.level(levels[0])?;
    if !search.is_done() && search.width() > CLOSE_WIDTH {
        search.match_near_points(levels[levels.len() / 2])?;
    }
    for &clusters in &levels[1..] {
        if clusters * clusters > COSTLY_LEVEL * plan.links.len() {
            search.polish(&mut plan, LEAST_GAIN_BEFORE_LEVEL)?;
        }
        if !search.is_done() {
            plan = search.level(clusters)?;
        }
    }
    search.polish(&mut plan, LEAST_GAIN)?;
    search.is_polished = !search.is_done();
    if request.residuals.is_some() && search.rounds == 0 {
        // Until then, the points within a cluster are paired by chance.
        search.pivots += search.plan.polish(problem, 0, search.budget())?;
    }
    let fill = |side, residuals: Residuals| {
        search.plan.residuals(problem, side, residuals);
        Ok(())
    };
    let (solution, side) = (search.solution(), request.residuals);
    Answer::new(solution, Method::Multiscale, clouds, side, fill)
}

/// `levels`, cut to what the clouds' sizes and dimension allow.
fn affordable([a, b]: [Cloud; 2], levels: &[usize]) -> Vec<usize> {
    let points = a.count().max(b.count());
    let mut most = (2 * PASS_WORK / (points * a.dims())).max(256).min(points);
    if a.dims() > FEW_DIMS {
        most = most.min(CACHED_CLUSTERS);
    }
    let mut levels: Vec<usize> = levels.iter().map(|&count| count.min(most)).collect();
    levels.dedup();
    levels
}

fn moment_bound([a, b]: [Cloud; 2], request: Request) -> f32 {
    if request.share < 1.0 {
        return 0.0;
    }
    let [mut a_mean, mut b_mean] = [(); 2].map(|()| vec![0.0; a.dims()]);
    let moments = (a.moments(&mut a_mean), b.moments(&mut b_mean));
    let bounds = Bounds::from_moments(request.metric, moments.0, moments.1);
    bounds.lower.max(Mean::of(a).gap(&Mean::of(b)))
}
