//! The flags that say how hard to search, which `device search` shares.

use cloudgap::gallery::SearchOptions;
use cloudgap_core::gallery::yaw;

/// How hard to search, on the host or on a device.
#[derive(clap::Args)]
pub struct SearchArgs {
    /// How many matches to give
    #[arg(long, value_name = "K", default_value_t = 5)]
    top: usize,
    /// Answer "none of these" beyond this distance; inf for no limit [default: the gallery's]
    #[arg(long, value_name = "DISTANCE", value_parser = crate::values::gallery_threshold, allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// The most references to solve for; a search that needs more is undecided [default: no limit]
    #[arg(long, value_name = "N")]
    solves: Option<u32>,
    /// With --yaw, try every yaw step of every reference, and not only those that the model picks
    #[arg(long)]
    exhaustive: bool,
    /// Search over the query's rotation about the z axis too, and give the angle
    #[arg(long)]
    yaw: bool,
    /// How many evenly spaced yaw steps --yaw starts from
    #[arg(long, value_name = "N", requires = "yaw", default_value_t = yaw::TURNS, value_parser = clap::value_parser!(u16).range(1..=720))]
    turns: u16,
    /// Match only the cheapest fraction of the mass, such as 0.95, to ignore outliers and occlusion [default: 1]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    share: Option<f32>,
    /// For hausdorff: take this percentile, such as 95, in place of the farthest point
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    percentile: Option<f32>,
    /// Stop a solve when its proven interval's width over its upper end is this small
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    tolerance: Option<f32>,
    /// Stop a solve after this many pivots; the bounds still hold
    #[arg(long, value_name = "N")]
    max_iterations: Option<u32>,
}

impl SearchArgs {
    pub fn options(&self) -> SearchOptions {
        SearchOptions {
            top: self.top,
            threshold: self.threshold,
            solves: self.solves,
            exhaustive: self.exhaustive,
            yaw: self.yaw,
            turns: self.turns,
            share: self.share,
            percentile: self.percentile,
            tolerance: self.tolerance,
            max_iterations: self.max_iterations,
            ..SearchOptions::default()
        }
    }
}
