//! `cloudgap reproduce gpw`.

use super::{Case, Outcome, Spread};
use crate::output::Output;
use cloudgap::error::Result;
use cloudgap::save;
use std::fmt;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap reproduce gpw --out figures
  cloudgap reproduce gpw --runs 2 --points 50    a first look
  cloudgap reproduce gpw --points 500            at the paper's size";

/// The GPW paper's four figures, the fragmented hypercube, and curved data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the figures
    #[arg(long, value_name = "DIR", default_value = "reproduced")]
    out: PathBuf,
    /// Pairs of clouds to draw for each setting
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    runs: u16,
    /// Points in each cloud
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(2..=4096))]
    points: u16,
    /// The first run's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let folder = &args.out;
    save::create_folder(folder)?;
    save::check_writable(&folder.join("gpw.svg"))?;
    if !output.json {
        output.mention(&HEAD)?;
    }
    let mut outcomes = Vec::new();
    for case in super::cases(args.points.into()) {
        for outcome in super::run(case, args.runs.into(), args.seed)? {
            output.mention(&outcome)?;
            outcomes.push(outcome);
        }
    }
    for (name, figure) in super::figures(&outcomes) {
        figure.save(&folder.join(name))?;
        eprintln!("wrote {}", folder.join(name).display());
    }
    Ok(())
}

const HEAD: &str = "data            dims   k  arch      true W2^2           estimate              share   CPU seconds";

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Case { dims, latent, .. } = self.case;
        let data = format!("{:?}", self.case.data).to_lowercase();
        let arch = format!("{:?}", self.arch).to_lowercase();
        let spread = |Spread { mean, deviation }| format!("{mean:.3} ± {deviation:.3}");
        let [estimate, share] = [self.estimate, self.share].map(spread);
        let (truth, seconds) = (self.truth.mean, self.seconds.mean);
        write!(
            f,
            "{data:<15}{dims:>5}{latent:>4}  {arch:<8}{truth:>11.3} {estimate:>18} {share:>18}{seconds:>14.3}"
        )
    }
}
