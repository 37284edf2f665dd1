//! GPW's training steps, as [`Trial`]s.

use super::{Trial, describe};
use crate::cloud::Narrowed;
use crate::error::Result;
use crate::gpw::Arch;
use crate::train::gpw::Options;
use crate::train::gpw::ascent::Ascent;
use crate::train::gpw::init::{self, CONVERGED, Init};
use crate::train::gpw::paper::Algorithm;
use crate::train::gpw::problem::Problem;
use crate::train::gpw::space::Space;
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde_json::json;

/// A step of Algorithm 1, or of the default's network with a cold solve, on one pair of at most
/// 1024 points each.
pub fn gpw(clouds: [&Narrowed; 2], options: &Options) -> Result<Trial> {
    let (dims, rng) = (clouds[0].dims, &mut ChaCha8Rng::seed_from_u64(options.seed));
    let latent = options.latent_for(dims)?;
    let space = Space::new(&clouds, &vec![0.0; dims], options);
    let problem = Problem::of_pair(clouds, &space, options.hardware, rng)?;
    let (batch, points) = (&problem.training[0].batch, &problem.points);
    let mut description = json!({ "points": points.as_slice(), "worth": batch.pair_weights[0] });

    if options.arch == Arch::Paper {
        let mut algorithm = Algorithm::new(dims, latent, rng);
        description["layers"] = describe(&algorithm.layers);
        let step = Box::new(move || algorithm.step(&problem.training[0]));
        return Ok(Trial { description, step });
    }
    let displacements = batch.displacements(&problem.plans, points);
    let linear = init::leading_directions(&displacements, None, latent, CONVERGED, rng);
    let layers = init::network(&problem, &displacements, &linear, Init::Folded, rng)?;
    let mut ascent = Ascent::new(layers);
    description["layers"] = describe(&ascent.layers);
    let step = Box::new(move || {
        let step = ascent.measure(&problem.training[0], None)?;
        ascent.advance(&step.gradients, 0.05);
        Ok(step)
    });
    Ok(Trial { description, step })
}
