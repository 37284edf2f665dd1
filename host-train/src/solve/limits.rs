//! What one thread's solve may take, whichever command asks for it.

use crate::error::{Result, ensure};
use cloudgap_core::transport::Stop;

/// Working memory goes past a solver's least need only up to this: 256 MiB.
const SPARE_WORDS: usize = 32 << 20;

/// The most pairs of points that Sinkhorn takes on with no cap on its iterations.
const SINKHORN_PAIRS: usize = 32_768 * 32_768;

/// The words to give a solver that needs `least`, and is fastest with `fast`.
pub fn words(least: usize, fast: usize) -> usize {
    fast.min(SPARE_WORDS).max(least)
}

/// Refuses Sinkhorn on too many `pairs` of points, unless `stop` caps their number.
pub fn check_sweeps(pairs: usize, stop: Stop) -> Result<()> {
    ensure!(
        pairs <= SINKHORN_PAIRS || stop.max_iterations < u32::MAX,
        Limit: "each sweep would visit {pairs} pairs of points, and the limit is {SINKHORN_PAIRS}: use \
         `method` auto, reduce the clouds with `points`, or cap the work with `max_iterations`"
    );
    Ok(())
}
