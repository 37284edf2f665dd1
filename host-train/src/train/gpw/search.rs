//! Fitting the linear map, and then a network, which replaces it if it keeps more of the cost.

use super::ascent::{Candidate, Schedule, ascend};
use super::init::{self, CONVERGED, Init};
use super::linalg::{Matrix, linear_layer, weights_of};
use super::problem::Problem;
use crate::error::Result;
use crate::network::Layer;
use crate::progress::Task;
use rand::Rng;
use rayon::prelude::*;

/// The power iterations of each linear initialisation. Projecting changes the optimal plan, so the
/// displacements' leading directions do not always lead to the best optimum.
const LINEAR_STARTS: [usize; 4] = [CONVERGED, 1, 1, 1];
const EXPLORE: Schedule = Schedule::new(30, 0.3);
const POLISH: Schedule = Schedule::new(50, 0.1);

const NETWORKS: [(Init, Schedule); 2] = [
    (Init::Augmented, Schedule::new(150, 0.1)),
    (Init::Folded, Schedule::new(150, 0.2)),
];

/// Beyond this many latent dimensions a network would be slow to fit, and has little left to gain.
const MAX_NETWORK_LATENT: usize = 64;

/// How much more a network must keep than the linear map: when fitted to a whole pair, and when
/// fitted to samples. On samples its lead may be luck, and it costs a device three times as much.
const MARGINS: [f32; 2] = [1.001, 1.02];

pub struct Search<'a> {
    pub problem: &'a Problem,
    pub latent: usize,
    /// Scales the steps.
    pub effort: f64,
    pub progress: &'a Task,
}

impl Search<'_> {
    pub fn run(&self, allow_network: bool, rng: &mut impl Rng) -> Result<Vec<Layer>> {
        let Problem { points, plans, .. } = self.problem;
        if self.latent == points.nrows() {
            let identity = Matrix::identity(self.latent, self.latent);
            return Ok(vec![linear_layer(identity)]);
        }
        let displacements = self.problem.training[0].batch.displacements(plans, points);
        let start = |iterations| {
            let weights =
                init::leading_directions(&displacements, None, self.latent, iterations, rng);
            (vec![linear_layer(weights)], EXPLORE)
        };
        let explored = self.best(LINEAR_STARTS.map(start).into())?;
        let polished = self.best(vec![(explored.layers.clone(), POLISH)])?;
        let linear = better(explored, polished);

        let to_beat = linear.kept * MARGINS[usize::from(!self.problem.is_whole())];
        if !allow_network || self.latent > MAX_NETWORK_LATENT || to_beat >= 1.0 || to_beat == 0.0 {
            return Ok(linear.layers);
        }
        let weights = weights_of(&linear.layers[0]);
        let initialise = |(init, schedule)| {
            let layers = init::network(self.problem, &displacements, &weights, init, rng)?;
            Ok((layers, schedule))
        };
        let starts = NETWORKS.into_iter().map(initialise);
        let network = self.best(starts.collect::<Result<_>>()?)?;
        let is_better = network.kept > to_beat;
        Ok(if is_better { network } else { linear }.layers)
    }

    /// Runs the ascent from each initialisation, and returns the best result.
    fn best(&self, mut starts: Vec<(Vec<Layer>, Schedule)>) -> Result<Candidate> {
        for (_, schedule) in &mut starts {
            schedule.steps = (schedule.steps as f64 * self.effort).ceil() as usize;
            self.progress.extend(schedule.steps);
        }
        let run = |(layers, schedule)| ascend(self.problem, layers, schedule, self.progress);
        let found: Result<Vec<Candidate>> = match self.problem.hardware.is_gpu() {
            true => starts.into_iter().map(run).collect(),
            false => starts.into_par_iter().map(run).collect(),
        };
        Ok(found?.into_iter().reduce(better).expect("there is a start"))
    }
}

fn better(first: Candidate, second: Candidate) -> Candidate {
    match second.kept > first.kept {
        true => second,
        false => first,
    }
}
