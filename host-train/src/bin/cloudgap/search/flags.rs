//! The flags that say how hard to search, which `device search` shares.

use cloudgap_core::gallery::{Options, Solve, yaw};

/// How hard to search, on the host or on a device.
#[derive(clap::Args)]
pub struct SearchArgs {
    /// How many matches to give
    #[arg(long, value_name = "K", default_value_t = 5)]
    pub top: usize,
    /// Answer "none of these" beyond this distance; inf for no limit [default: the gallery's]
    #[arg(long, value_name = "DISTANCE", value_parser = crate::values::gallery_threshold, allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// The most references to solve for; a search that needs more is undecided [default: no limit]
    #[arg(long, value_name = "N")]
    solves: Option<u32>,
    /// With --yaw, try every turn of every reference, and not only those that the model picks
    #[arg(long)]
    exhaustive: bool,
    /// Search over the query's turn about the z axis too, and give the angle
    #[arg(long)]
    pub yaw: bool,
    /// The evenly spaced turns that --yaw starts from
    #[arg(long, value_name = "N", requires = "yaw", default_value_t = yaw::TURNS, value_parser = clap::value_parser!(u16).range(1..=720))]
    turns: u16,
    /// Match only the cheapest share of the mass, such as 0.95, to pass over ghosts and occlusion
    #[arg(
        long,
        value_name = "S",
        default_value_t = 1.0,
        allow_negative_numbers = true
    )]
    share: f32,
    /// Stop a solve when its proven interval's width over its upper end is this small
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    tolerance: Option<f32>,
    /// Stop a solve after this many pivots; the bounds still hold
    #[arg(long, value_name = "N")]
    max_iterations: Option<u32>,
}

impl SearchArgs {
    /// The gallery's own options, as the flags change them.
    pub fn options(&self, own: Options) -> Options {
        let shortlist = |solves| Options::screened(solves).shortlist;
        let twice_top = u32::try_from(self.top).map_or(u32::MAX, |top| top.saturating_mul(2));
        Options {
            solves: self.solves.unwrap_or(u32::MAX),
            shortlist: (self.solves).map_or(own.shortlist.max(shortlist(twice_top)), shortlist),
            exhaustive: self.exhaustive || own.exhaustive,
            threshold: (self.threshold.or(own.threshold)).filter(|&limit| limit != f32::INFINITY),
            turns: if self.yaw { self.turns } else { 0 },
            solve: Solve {
                share: self.share,
                tolerance: self.tolerance.unwrap_or(Solve::EXACT.tolerance),
                max_iterations: self.max_iterations.unwrap_or(u32::MAX),
            },
        }
    }
}
