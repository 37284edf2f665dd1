//! The preprocessing flags, which every command that compares clouds shares.

use clap::Args;
use cloudgap::error::{Context, Result, ensure};
use cloudgap_core::prepare::{Recipe, SCALED_AXES, Scale, Trim};
use std::num::NonZeroU32;

/// The steps between reading a cloud and comparing it. Each command has its own `--points`.
#[derive(Args, Clone, Debug)]
pub struct PrepareArgs {
    /// Drop every point at position 0: a lone one too, and in any dimension
    #[arg(long, help_heading = "Preprocessing")]
    drop_zeros: bool,
    /// Keep points within this distance of the sensor, such as 0.1..8, 0.1.. or ..8
    #[arg(long, value_name = "NEAR..FAR", value_parser = range, help_heading = "Preprocessing")]
    range: Option<[f32; 2]>,
    /// Drop points farther than this from the median, or a share of the farthest, such as 2%
    #[arg(long, value_name = "DISTANCE|SHARE%", value_parser = trim, help_heading = "Preprocessing")]
    trim: Option<Trim>,
    /// Move each cloud's mean to 0
    #[arg(long, alias = "center", help_heading = "Preprocessing")]
    centre: bool,
    /// A factor for each axis, or sd=D to give that axis mean 0 and deviation D: 1,1,1,sd=0.3
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = scale, help_heading = "Preprocessing")]
    scale: Vec<Scale>,
    /// How many leading axes are a position, for --drop-zeros, --range and --trim
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=3), help_heading = "Preprocessing")]
    position_axes: u8,
}

impl PrepareArgs {
    /// The recipe that the flags ask for, with a budget of `points`.
    pub fn recipe(&self, points: Option<NonZeroU32>, keep_zeros: bool) -> Result<Recipe> {
        ensure!(
            self.scale.len() <= SCALED_AXES,
            "--scale takes at most {SCALED_AXES} axes: put those to scale first with --columns"
        );
        let recipe = Recipe {
            position_axes: self.position_axes,
            drop_zeros: self.drop_zeros,
            range: self.range,
            trim: self.trim,
            centre: self.centre,
            scales: std::array::from_fn(|axis| *self.scale.get(axis).unwrap_or(&Scale::Keep)),
            points,
            keep_zeros,
            ..Recipe::NONE
        };
        recipe.check(SCALED_AXES)?;
        Ok(recipe)
    }
}

fn range(text: &str) -> Result<[f32; 2]> {
    let (near, far) = text.split_once("..").context("write it as NEAR..FAR")?;
    let end = |text: &str, open| match text.trim() {
        "" => Ok(open),
        text => text.parse(),
    };
    Ok([end(near, 0.0)?, end(far, f32::INFINITY)?])
}

fn trim(text: &str) -> Result<Trim> {
    Ok(match text.trim().strip_suffix('%') {
        Some(percent) => Trim::Share((percent.trim().parse::<f64>()? / 100.0) as f32),
        None => Trim::Beyond(text.trim().parse()?),
    })
}

fn scale(text: &str) -> Result<Scale> {
    Ok(match text.trim().strip_prefix("sd=") {
        Some(deviation) => Scale::Deviation(deviation.parse()?),
        None => match text.trim().parse()? {
            1.0 => Scale::Keep,
            factor => Scale::Times(factor),
        },
    })
}
