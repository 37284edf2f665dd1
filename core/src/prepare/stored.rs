//! A recipe as files and the link hold it.

use super::{Recipe, Reduction, SCALED_AXES, Scale, Trim};
use core::num::NonZeroU32;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Stored {
    position_axes: u8,
    zeros: Zeros,
    range: Option<[f32; 2]>,
    trim: Option<Trim>,
    centre: bool,
    scales: [Scale; SCALED_AXES],
    budget: Budget,
}

/// The first two have the bytes of a `bool`, which release 0.1.0 wrote here.
#[derive(PartialEq, Serialize, Deserialize)]
enum Zeros {
    Keep,
    Drop,
    DropMissing,
}

/// The first two have the bytes of an `Option`, which release 0.1.0 wrote here.
#[derive(Serialize, Deserialize)]
enum Budget {
    None,
    Runs(NonZeroU32),
    Cells(NonZeroU32),
}

impl From<Recipe> for Stored {
    fn from(recipe: Recipe) -> Self {
        Self {
            position_axes: recipe.position_axes,
            zeros: match (recipe.drop_zeros, recipe.keep_zeros) {
                (true, _) => Zeros::Drop,
                (false, true) => Zeros::Keep,
                (false, false) => Zeros::DropMissing,
            },
            range: recipe.range,
            trim: recipe.trim,
            centre: recipe.centre,
            scales: recipe.scales,
            budget: match (recipe.points, recipe.reduction) {
                (None, _) => Budget::None,
                (Some(points), Reduction::Runs) => Budget::Runs(points),
                (Some(points), Reduction::Cells) => Budget::Cells(points),
            },
        }
    }
}

impl From<Stored> for Recipe {
    fn from(stored: Stored) -> Self {
        let (points, reduction) = match stored.budget {
            Budget::None => (None, Reduction::Cells),
            Budget::Runs(points) => (Some(points), Reduction::Runs),
            Budget::Cells(points) => (Some(points), Reduction::Cells),
        };
        Self {
            position_axes: stored.position_axes,
            drop_zeros: stored.zeros == Zeros::Drop,
            keep_zeros: stored.zeros == Zeros::Keep,
            range: stored.range,
            trim: stored.trim,
            centre: stored.centre,
            scales: stored.scales,
            points,
            reduction,
        }
    }
}
