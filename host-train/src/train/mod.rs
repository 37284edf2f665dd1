//! Training, on dfdx. No other module sees it.

#[cfg(any(test, feature = "bench"))]
pub mod bench;
pub mod gpw;
mod hardware;
mod ops;
mod optimiser;
pub mod productnet;

pub use hardware::Hardware;

/// Refuses a factor on the amount of training that is out of range.
pub fn check_effort(effort: f64) -> crate::error::Result<()> {
    crate::error::ensure!(
        (1e-3..=1e3).contains(&effort),
        Options: "`effort` must be from 0.001 to 1000"
    );
    Ok(())
}
