//! One comparison, in words or as JSON.

use super::features::Feature;
use crate::input::notable_columns;
use crate::output::is_closed_pipe;
use crate::report::Rows;
use crate::status::Status;
use cloudgap::compare::{Comparison, Step, Verdict};
use cloudgap::error::Result;
use cloudgap::text::{interval, number, rounded};
use serde::Serialize;
use std::fmt;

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
pub fn keep_status(printed: Result<()>, status: Status) -> Result<Status> {
    match printed {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(status),
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let result = self.result;
        let mut rows = Rows::new();
        if !result.distance.is_nan() {
            rows.add("distance", number(result.distance));
        }
        rows.add("proven", interval(result.lower, result.upper));
        let unknown =
            "unknown: a cloud is unfamiliar to the model, so trust only the proven bounds";
        match result.likely {
            Some(likely) if likely.unfamiliar => rows.add("likely", unknown),
            Some(likely) => rows.add("likely", interval(likely.low, likely.high)),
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
            rows.add("noise", format!("{a} and {b}{why}"));
        }
        let metric = result.metric.name();
        rows.add("method", format!("{}, {metric}", result.method));
        let latent = |dims| format!("{dims}-D; the distance there is a lower estimate");
        rows.each("latent", result.latent.map(latent));
        if let Some(features) = self.features.as_ref().filter(|all| !all.is_empty()) {
            let few: Vec<String> = features.iter().take(5).map(Feature::to_string).collect();
            rows.add("features", few.join(", "));
        }
        let yaw = |yaw| format!("{yaw:.4} rad, which the first cloud was turned by");
        rows.each("yaw", result.yaw.map(yaw));
        rows.each("epsilon", result.epsilon.map(number));
        if result.distance.is_nan() {
            let when = "once the bounds decided, before the distance was found";
            rows.add("stopped", when);
        } else if !result.converged && matches!(result.steps[..], [Step::Sample { .. }, ..]) {
            rows.add(
                "wide",
                "the bounds allow for the sampling, and more --surface-points narrow them",
            );
        } else if !result.converged {
            let work = result.iterations.map(|n| format!(" at iteration {n}"));
            let work = work.unwrap_or_default();
            let why = format!("not converged{work}, so trust only the proven bounds");
            rows.add("stopped", why);
        }
        let [a, b] = result.points;
        rows.add("points", format!("{a} and {b}"));
        rows.each("columns", notable_columns(self.columns));
        if result.dropped != [0, 0] {
            let [a, b] = result.dropped;
            let dropped = format!("{a} and {b} that were missing or invalid");
            rows.add("dropped", dropped);
        }
        rows.each("step", &result.steps);
        rows.each("changed", result.verdict.map(in_words));
        f.write_str(&rows.text)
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
