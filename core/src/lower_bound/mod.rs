//! Cheap lower bounds on W1 and W2, which let a search skip most solves.

mod dual;
mod marginals;

pub(crate) use dual::exceeds;
pub(crate) use marginals::Marginals;

/// Covers squares that underflow, as a distance.
const UNDERFLOW: f32 = 1e-18;
