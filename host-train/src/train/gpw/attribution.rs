//! Which input features carry a projected distance.

use super::batch::{Batch, cost_gradient, displacement};
use super::graph::input_gradients;
use super::linalg::{Matrix, from_flat};
use crate::cloud::Narrowed;
use crate::error::Result;
use crate::gpw::Projector;
use crate::network::import_layers;
use crate::pairs::sample;
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// Larger clouds are sampled.
const MAX_POINTS: usize = 1024;
/// The positions along each arc at which a network's gradient is evaluated.
const POSITIONS: usize = 8;

/// Each feature's share of the projected cost. They add up to 1, or are all 0 at distance 0.
///
/// For each arc of the projected plan, a feature's displacement is multiplied by the cost's mean
/// gradient along the arc (integrated gradients: Sundararajan et al., 2017). For a linear map that
/// split is exact. A feature that works against the others gets a small negative share.
pub fn attribution(map: &Projector, clouds: [&Narrowed; 2], seed: u64) -> Result<Vec<f32>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let [a, b] = clouds.map(|cloud| sample(&cloud.without_weightless(), MAX_POINTS, rng));
    let both = |of: &dyn Fn(&Narrowed) -> Result<Narrowed>| -> Result<Matrix> {
        let (a, b) = (of(&a)?, of(&b)?);
        Ok(from_flat([a.coordinates, b.coordinates].concat(), a.dims))
    };
    let points = both(&|cloud| Ok(map.standardised(cloud)))?;
    let projected = both(&|cloud| Ok(map.project(cloud)?.points))?;

    let batch = Batch::new(map.metric(), &[a, b], vec![[0, 1]]);
    let arcs = batch.plans(&projected)?.remove(0).arcs;

    let (mut upstream, mut steps, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for arc in &arcs {
        let step: Vec<f32> = displacement(&projected, arc).collect();
        let factor = arc.mass * cost_gradient(batch.metric, &step);
        upstream.extend(step.iter().map(|step| factor * step));
        steps.extend(displacement(&points, arc));
        ends.extend(&points.column(arc.to));
    }
    let upstream = from_flat(upstream, projected.nrows());
    let [steps, ends] = [steps, ends].map(|values| from_flat(values, points.nrows()));

    let stack = map.core().layers();
    let (layers, first) = (import_layers(stack), stack.layers().next());
    let hidden = first.expect("a map has a layer").form().activation;
    let count = if layers.len() == 1 { 1 } else { POSITIONS };
    let mut shares = vec![0.0; points.nrows()];
    for index in 0..count {
        let positions = &ends + &steps * ((index as f32 + 0.5) / count as f32);
        let gradients = input_gradients(&layers, hidden, positions, &upstream);
        for (gradients, steps) in gradients.column_iter().zip(steps.column_iter()) {
            let terms = gradients.iter().zip(&steps);
            for (share, (&gradient, &step)) in shares.iter_mut().zip(terms) {
                *share += f64::from(gradient) * f64::from(step);
            }
        }
    }
    let total: f64 = shares.iter().sum();
    let share = |part: &f64| if total > 0.0 { part / total } else { 0.0 };
    Ok(shares.iter().map(|part| share(part) as f32).collect())
}
