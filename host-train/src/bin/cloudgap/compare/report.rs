//! One comparison, in words or as JSON.

use super::features::Feature;
use crate::input::notable_columns;
use crate::output::is_closed_pipe;
use crate::status::Status;
use cloudgap::compare::{Comparison, Verdict};
use cloudgap::error::Result;
use cloudgap::text::{interval, number, rounded};
use serde::Serialize;
use std::fmt;
use std::process::ExitCode;

#[derive(Serialize)]
pub struct Report<'a> {
    a: &'a str,
    b: &'a str,
    #[serde(flatten)]
    result: &'a Comparison,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_floor: Option<[Option<f32>; 2]>,
    #[serde(skip)]
    pub columns: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<Feature>>,
}

impl<'a> Report<'a> {
    pub fn new(a: &'a str, b: &'a str, result: &'a Comparison) -> Self {
        Self {
            a,
            b,
            result,
            noise_floor: None,
            columns: &[],
            features: None,
        }
    }
}

pub fn status(result: &Comparison) -> Status {
    match result.verdict {
        Some(verdict) if !verdict.decided => Status::Undecided,
        Some(verdict) if verdict.changed => Status::Changed,
        _ => Status::Success,
    }
}

/// A change that was found stays one, even if nobody reads the output.
pub fn keep_status(printed: Result<()>, status: ExitCode) -> Result<ExitCode> {
    match printed {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(status),
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let result = self.result;
        let mut row = |name: &str, value: &str| writeln!(f, "{name:<9} {value}");
        if !result.distance.is_nan() {
            row("distance", &number(result.distance))?;
        }
        row("proven", &interval(result.lower, result.upper))?;
        match result.likely {
            Some(likely) if likely.unfamiliar => row(
                "likely",
                "unknown: a cloud is unfamiliar to the model, so trust only the proven bounds",
            )?,
            Some(likely) => row("likely", &interval(likely.low, likely.high))?,
            None => {}
        }
        if let Some(floors) = self.noise_floor {
            let words = |floor: f32| format!("about {}", rounded(floor.into(), 2));
            let [a, b] = floors.map(|floor| floor.map_or("unknown".to_owned(), words));
            let why = match floors.contains(&None) {
                true => {
                    ", since points in a pattern are no random sample: compare two quiet frames"
                }
                false => " from sampling alone",
            };
            row("noise", &format!("{a} and {b}{why}"))?;
        }
        let metric = result.metric.name();
        row("method", &format!("{}, {metric}", result.method))?;
        if let Some(latent) = result.latent {
            row(
                "latent",
                &format!("{latent}-D; the distance there is a lower estimate"),
            )?;
        }
        if let Some(features) = self.features.as_ref().filter(|all| !all.is_empty()) {
            let few: Vec<String> = features.iter().take(5).map(Feature::to_string).collect();
            row("features", &few.join(", "))?;
        }
        if let Some(yaw) = result.yaw {
            row(
                "yaw",
                &format!("{yaw:.4} rad, which the first cloud was turned by"),
            )?;
        }
        if let Some(epsilon) = result.epsilon {
            row("epsilon", &number(epsilon))?;
        }
        if result.distance.is_nan() {
            row(
                "stopped",
                "once the bounds decided, before the distance was found",
            )?;
        } else if !result.converged {
            let work = result.iterations.map(|n| format!(" at iteration {n}"));
            let work = work.unwrap_or_default();
            row(
                "stopped",
                &format!("not converged{work}, so trust only the proven bounds"),
            )?;
        }
        let [a, b] = result.points;
        row("points", &format!("{a} and {b}"))?;
        if let Some(names) = notable_columns(self.columns) {
            row("columns", &names)?;
        }
        if result.dropped != [0, 0] {
            let [a, b] = result.dropped;
            row(
                "dropped",
                &format!("{a} and {b} that were missing or invalid"),
            )?;
        }
        for step in &result.steps {
            row("step", &step.to_string())?;
        }
        match result.verdict {
            Some(verdict) => row("changed", &in_words(verdict)),
            None => Ok(()),
        }
    }
}

fn in_words(verdict: Verdict) -> String {
    let (answer, side) = match verdict.changed {
        true => ("yes", "above"),
        false => ("no", "at most"),
    };
    let threshold = verdict.threshold;
    match verdict.decided {
        true => format!("{answer}: proven {side} {threshold}"),
        false => format!(
            "undecided: the estimate is {side} {threshold}, but the bounds lie on both sides"
        ),
    }
}
