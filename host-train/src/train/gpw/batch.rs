//! Pairs of clouds whose points go through a map together, and the transport between them.

use super::grid::Grid;
use crate::network::DIVERGED;
use crate::train::ops::matmul::dot;
use anyhow::{Result, ensure};
use cloudgap_core::memory::Word;
use cloudgap_core::transport::exact::{self, Arc, Solver};
use cloudgap_core::{Cloud, Metric};
use rayon::prelude::*;
use std::ops::Range;

/// The share of a batch's mean cost that is added to each pair's, since logs hold pairs at 0.
const COST_FLOOR: f32 = 0.01;

/// One cloud of a batch.
pub struct Member {
    /// Its rows among the batch's points.
    pub rows: Range<usize>,
    pub weights: Option<Vec<f32>>,
}

/// Clouds and their pairs. The points themselves are a [`Grid`], in whichever space.
pub struct Batch {
    pub metric: Metric,
    pub members: Vec<Member>,
    pub pairs: Vec<[usize; 2]>,
    /// What each pair's cost is multiplied by, so that their sum is the mean share that is kept.
    pub worth: Vec<f32>,
}

/// A pair's optimal plan, between rows of the batch's points.
pub struct Plan {
    /// The distance for W1, and its square for W2.
    pub cost: f32,
    pub arcs: Vec<Arc>,
}

/// Solves one pair again and again as its points move, each time from the last plan.
pub struct Matcher<'w> {
    memory: &'w mut [Word],
    solver: Option<Solver<'w>>,
}

impl<'w> Matcher<'w> {
    pub fn new(memory: &'w mut [Word]) -> Self {
        Self {
            memory,
            solver: None,
        }
    }

    fn plan(&mut self, batch: &Batch, pair: [usize; 2], points: &Grid) -> Result<Plan> {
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
        let [from, to] = pair.map(|member| batch.members[member].rows.start);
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
    /// Weighs each pair by its cost between `points`, and gives the plans for them.
    pub fn weigh(&mut self, points: &Grid) -> Result<Vec<Plan>> {
        let plans = self.plans(points)?;
        let count = plans.len() as f32;
        let floor = COST_FLOOR * plans.iter().map(|plan| plan.cost).sum::<f32>() / count;
        let worth = |plan: &Plan| (count * plan.cost.max(floor).max(1e-20)).recip();
        self.worth = plans.iter().map(worth).collect();
        Ok(plans)
    }

    pub fn clouds<'a>(&'a self, pair: [usize; 2], points: &'a Grid) -> Result<[Cloud<'a>; 2]> {
        let [a, b] = pair.map(|member| {
            let Member { rows, weights } = &self.members[member];
            let values = &points.values[rows.start * points.columns..rows.end * points.columns];
            let cloud = Cloud::from_flat(values, points.columns)?;
            weights
                .as_ref()
                .map_or(Ok(cloud), |w| cloud.with_weights(w))
        });
        Ok([a?, b?])
    }

    /// The most points in a cloud.
    pub fn longest(&self) -> usize {
        let lengths = self.members.iter().map(|member| member.rows.len());
        lengths.max().unwrap_or(0)
    }

    /// Memory for a [`Matcher`].
    pub fn memory(&self, dims: usize) -> Vec<Word> {
        vec![0; exact::fast_words(self.longest(), self.longest(), dims)]
    }

    pub fn plans(&self, points: &Grid) -> Result<Vec<Plan>> {
        check_finite(points)?;
        let plan = |memory: &mut Vec<Word>, &pair: &[usize; 2]| {
            Matcher::new(memory).plan(self, pair, points)
        };
        let memory = || self.memory(points.columns);
        self.pairs.par_iter().map_init(memory, plan).collect()
    }

    /// As [`plans`](Self::plans), for a batch of one pair.
    pub fn warm_plans(&self, points: &Grid, matcher: &mut Matcher) -> Result<Vec<Plan>> {
        check_finite(points)?;
        Ok(vec![matcher.plan(self, self.pairs[0], points)?])
    }

    /// The mean share of the pairs' costs that these plans have.
    pub fn share(&self, plans: &[Plan]) -> f32 {
        let both = plans.iter().zip(&self.worth);
        both.map(|(plan, worth)| plan.cost * worth).sum()
    }

    /// Each arc, with its mass times its pair's worth.
    fn arcs<'a>(&'a self, plans: &'a [Plan]) -> impl Iterator<Item = (&'a Arc, f32)> {
        let weighed = |(plan, worth): (&'a Plan, &'a f32)| {
            plan.arcs.iter().map(move |arc| (arc, arc.mass * worth))
        };
        plans.iter().zip(&self.worth).flat_map(weighed)
    }

    /// The share's slope in each point. The plans are optimal, so they can be held still.
    pub fn slopes(&self, plans: &[Plan], points: &Grid) -> Grid {
        let mut slopes = points.clone().scaled(0.0);
        let mut step = Vec::new();
        for (arc, weight) in self.arcs(plans) {
            step.clear();
            step.extend(difference(points, arc));
            let pull = weight * cost_slope(self.metric, &step);
            for (row, pull) in [(arc.from, pull), (arc.to, -pull)] {
                let both = slopes.row_mut(row).iter_mut().zip(&step);
                both.for_each(|(slope, step)| *slope += pull * step);
            }
        }
        slopes
    }

    /// A row for each arc, so that `S'S` is the covariance of the displacements, up to a factor.
    pub fn steps(&self, plans: &[Plan], points: &Grid) -> Grid {
        let mut steps = Vec::new();
        for (arc, weight) in self.arcs(plans) {
            let size = weight.sqrt();
            steps.extend(difference(points, arc).map(|step| size * step));
        }
        Grid::new(steps, points.columns).unit()
    }
}

/// The step from an arc's end to its start.
pub fn difference<'a>(points: &'a Grid, arc: &Arc) -> impl Iterator<Item = f32> + use<'a> {
    let ends = points.row(arc.from).iter().zip(points.row(arc.to));
    ends.map(|(from, to)| from - to)
}

/// The slope of a step's cost is the step times this. Where points coincide it is 0.
pub fn cost_slope(metric: Metric, step: &[f32]) -> f32 {
    match metric {
        Metric::W1 => (dot(step, step) + 1e-24).sqrt().recip(),
        _ => 2.0,
    }
}

pub fn check_finite(points: &Grid) -> Result<()> {
    let values = points.values.iter();
    ensure!(values.fold(true, |all, x| all & x.is_finite()), DIVERGED);
    Ok(())
}
