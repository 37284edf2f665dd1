//! Training, on dfdx. No other module sees it.

pub mod bench;
pub mod gpw;
mod hardware;
mod ops;
mod optimiser;
pub mod productnet;

pub use hardware::Hardware;

/// Refuses a factor on the amount of training that is out of range.
pub(crate) fn check_effort(effort: f64) -> anyhow::Result<()> {
    anyhow::ensure!(
        (1e-3..=1e3).contains(&effort),
        "--effort must be from 0.001 to 1000"
    );
    Ok(())
}
