//! Pairs of clouds whose points go through a map together, and the transport between them.

use super::linalg::{Matrix, from_flat, normalised};
use crate::cloud::Narrowed;
use crate::error::{Result, ensure};
use crate::network::DIVERGED;
use crate::train::ops::matmul::dot;
use cloudgap_core::memory::Word;
use cloudgap_core::transport::exact::{self, Arc, Solver};
use cloudgap_core::{Cloud, Metric};
use rayon::prelude::*;
use std::ops::Range;

/// The least cost that a pair is divided by, as a fraction of the batch's mean. Logs hold pairs at
/// distance 0.
const COST_FLOOR: f32 = 0.01;

/// One cloud of a batch.
pub struct Member {
    /// Its columns in the batch's points.
    pub columns: Range<usize>,
    pub weights: Option<Vec<f32>>,
}

/// Clouds and their pairs. Their points are passed separately, as they may be projected or not.
pub struct Batch {
    pub metric: Metric,
    pub members: Vec<Member>,
    pub pairs: Vec<[usize; 2]>,
    /// Each pair's cost is multiplied by this. The sum is then the mean fraction of the full cost
    /// that the map keeps.
    pub pair_weights: Vec<f32>,
}

/// A pair's optimal plan. Its arcs join columns of the batch's points.
pub struct Plan {
    /// The distance for W1, and its square for W2.
    pub cost: f32,
    pub arcs: Vec<Arc>,
}

/// Solves one pair repeatedly as its points move, with a warm start from the last plan.
pub struct WarmSolver<'w> {
    memory: &'w mut [Word],
    solver: Option<Solver<'w>>,
}

impl<'w> WarmSolver<'w> {
    pub fn new(memory: &'w mut [Word]) -> Self {
        Self {
            memory,
            solver: None,
        }
    }

    fn plan(&mut self, batch: &Batch, pair: [usize; 2], points: &Matrix) -> Result<Plan> {
        let [a, b] = batch.clouds(pair, points)?;
        let solver = match self.solver.take() {
            Some(mut solver) => solver.move_points(a, b).map(|()| solver)?,
            None => {
                let memory = std::mem::take(&mut self.memory);
                Solver::new(a, b, exact::Options::new(batch.metric), memory)?
            }
        };
        let solver = self.solver.insert(solver);
        let distance = solver.run(exact::OPTIMUM)?.distance;
        let [from, to] = pair.map(|member| batch.members[member].columns.start);
        let placed = |arc: Arc| Arc {
            from: from + arc.from,
            to: to + arc.to,
            ..arc
        };
        Ok(Plan {
            cost: crate::gpw::cost(batch.metric, distance),
            arcs: solver.arcs().map(placed).collect(),
        })
    }
}

impl Batch {
    /// These `pairs` of `clouds`, all of weight 1. The clouds' points follow each other.
    pub fn new(metric: Metric, clouds: &[Narrowed], pairs: Vec<[usize; 2]>) -> Self {
        let mut end = 0;
        let member = |cloud: &Narrowed| {
            end += cloud.len();
            let (columns, weights) = (end - cloud.len()..end, cloud.weights.clone());
            Member { columns, weights }
        };
        Self {
            metric,
            members: clouds.iter().map(member).collect(),
            pair_weights: vec![1.0; pairs.len()],
            pairs,
        }
    }

    /// Sets each pair's weight from its cost between `points`, and returns the optimal plans.
    pub fn set_pair_weights(&mut self, points: &Matrix) -> Result<Vec<Plan>> {
        let plans = self.plans(points)?;
        let count = plans.len() as f32;
        let floor = COST_FLOOR * plans.iter().map(|plan| plan.cost).sum::<f32>() / count;
        let weight = |plan: &Plan| (count * plan.cost.max(floor).max(1e-20)).recip();
        self.pair_weights = plans.iter().map(weight).collect();
        Ok(plans)
    }

    pub fn clouds<'a>(&'a self, pair: [usize; 2], points: &'a Matrix) -> Result<[Cloud<'a>; 2]> {
        let [a, b] = pair.map(|member| {
            let Member { columns, weights } = &self.members[member];
            let cloud =
                Cloud::from_flat(&points.as_slice()[span(points, columns)], points.nrows())?;
            weights
                .as_ref()
                .map_or(Ok(cloud), |w| cloud.with_weights(w))
        });
        Ok([a?, b?])
    }

    /// The most points in a cloud.
    pub fn longest(&self) -> usize {
        let lengths = self.members.iter().map(|member| member.columns.len());
        lengths.max().unwrap_or(0)
    }

    /// Memory for a [`WarmSolver`].
    pub fn memory(&self, dims: usize) -> Vec<Word> {
        vec![0; exact::fast_words(self.longest(), self.longest(), dims)]
    }

    pub fn plans(&self, points: &Matrix) -> Result<Vec<Plan>> {
        check_finite(points)?;
        let plan = |memory: &mut Vec<Word>, &pair: &[usize; 2]| {
            WarmSolver::new(memory).plan(self, pair, points)
        };
        let memory = || self.memory(points.nrows());
        self.pairs.par_iter().map_init(memory, plan).collect()
    }

    /// As [`plans`](Self::plans), for a batch of one pair.
    pub fn warm_plans(&self, points: &Matrix, solver: &mut WarmSolver) -> Result<Vec<Plan>> {
        check_finite(points)?;
        Ok(vec![solver.plan(self, self.pairs[0], points)?])
    }

    /// The mean fraction of the pairs' full costs that these plans have.
    pub fn kept(&self, plans: &[Plan]) -> f32 {
        let both = plans.iter().zip(&self.pair_weights);
        both.map(|(plan, weight)| plan.cost * weight).sum()
    }

    /// Each arc, with its mass times its pair's weight.
    fn arcs<'a>(&'a self, plans: &'a [Plan]) -> impl Iterator<Item = (&'a Arc, f32)> {
        let weighted = |(plan, weight): (&'a Plan, &'a f32)| {
            plan.arcs.iter().map(move |arc| (arc, arc.mass * weight))
        };
        plans.iter().zip(&self.pair_weights).flat_map(weighted)
    }

    /// The gradient of the kept fraction with respect to each point. The plans are optimal, so they
    /// count as constants (the envelope theorem).
    pub fn gradients(&self, plans: &[Plan], points: &Matrix) -> Matrix {
        let mut gradients = points * 0.0;
        let mut step = Vec::new();
        for (arc, weight) in self.arcs(plans) {
            step.clear();
            step.extend(displacement(points, arc));
            let factor = weight * cost_gradient(self.metric, &step);
            for (at, factor) in [(arc.from, factor), (arc.to, -factor)] {
                let column = &mut gradients.as_mut_slice()[span(points, &(at..at + 1))];
                let both = column.iter_mut().zip(&step);
                both.for_each(|(gradient, step)| *gradient += factor * step);
            }
        }
        gradients
    }

    /// A column for each arc, so that `S S'` is the covariance of the displacements, up to a
    /// factor.
    pub fn displacements(&self, plans: &[Plan], points: &Matrix) -> Matrix {
        let mut steps = Vec::new();
        for (arc, weight) in self.arcs(plans) {
            let size = weight.sqrt();
            steps.extend(displacement(points, arc).map(|step| size * step));
        }
        normalised(from_flat(steps, points.nrows()))
    }
}

/// The displacement from an arc's end to its start.
pub fn displacement<'a>(points: &'a Matrix, arc: &Arc) -> impl Iterator<Item = f32> + use<'a> {
    let [from, to] = [arc.from, arc.to].map(|at| &points.as_slice()[span(points, &(at..at + 1))]);
    from.iter().zip(to).map(|(from, to)| from - to)
}

/// Where some columns lie in the matrix's slice.
pub fn span(points: &Matrix, columns: &Range<usize>) -> Range<usize> {
    columns.start * points.nrows()..columns.end * points.nrows()
}

/// The gradient of a displacement's cost is the displacement times this factor.
pub fn cost_gradient(metric: Metric, step: &[f32]) -> f32 {
    match metric {
        Metric::W1 => (dot(step, step) + 1e-24).sqrt().recip(),
        _ => 2.0,
    }
}

pub fn check_finite(points: &Matrix) -> Result<()> {
    let values = points.as_slice().iter();
    let is_finite = values.fold(true, |all, x| all & x.is_finite());
    ensure!(is_finite, "{DIVERGED}");
    Ok(())
}
