//! What a model file remembers of its training.

use crate::error::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// How a model was trained and how it scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The seed of every random choice.
    pub seed: u64,
    /// Clouds that it learned from.
    pub training_clouds: usize,
    /// Clouds that it was validated on, and did not learn from.
    pub validation_clouds: usize,
    /// Exact distances that it learned from.
    pub labels: usize,
    /// Optimiser steps.
    pub steps: usize,
    /// The sizes that the clouds were subsampled to, if they were.
    pub subsampled: Option<Sizes>,
    /// The mean relative error of this very file on random pairs of validation clouds.
    pub error: f32,
    /// The same before quantising.
    pub float_error: f32,
    /// How the error fell. It has a section of its own.
    #[serde(skip)]
    pub history: Vec<Checkpoint>,
    /// Hashes of the columns' names, which also have their own.
    #[serde(skip)]
    pub columns: [u32; 2],
}

/// How training stood after some steps. Both errors are mean relative errors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The steps taken.
    pub step: usize,
    /// On the training pairs since the last checkpoint, close ones included.
    pub training_error: f32,
    /// On random pairs of held-out clouds.
    pub validation_error: f32,
}

/// A range of cloud sizes, both ends included. It is written `N` or `MIN..MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// The fewest points.
    pub min: usize,
    /// The most points.
    pub max: usize,
}

impl FromStr for Sizes {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (min, max) = text.split_once("..").unwrap_or((text, text));
        let advice = "write N or MIN..MAX, such as 20..200";
        let count = |text: &str| text.trim().parse().ok().context(advice);
        let (min, max) = (count(min)?, count(max)?);
        ensure!(min >= 1, Options: "a cloud needs at least 1 point");
        ensure!(min <= max, Options: "put the smaller size first: {max}..{min}");
        Ok(Self { min, max })
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.min == self.max {
            true => write!(f, "{}", self.min),
            false => write!(f, "{}..{}", self.min, self.max),
        }
    }
}
