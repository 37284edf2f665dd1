//! One query's matches, in words or as JSON.

use crate::output::Output;
use crate::report::gallery::shown;
use crate::status::Status;
use cloudgap::gallery::Answer;
use cloudgap::prepare;
use cloudgap::read::Entry;
use cloudgap::text::number;
use cloudgap_core::gallery::Settings;
use serde::Serialize;
use std::fmt;

/// What is the same for every query.
#[derive(Serialize)]
pub struct About {
    metric: &'static str,
    screened: bool,
    #[serde(skip)]
    steps: Vec<String>,
}

impl About {
    /// Also notes the gallery's steps.
    pub fn new(settings: &Settings, screened: bool, output: Output) -> Self {
        let steps = prepare::step_names(&settings.recipe);
        output.note_steps(&steps);
        let metric = settings.metric.name();
        Self {
            metric,
            screened,
            steps,
        }
    }
}

#[derive(Serialize)]
pub struct Report<'a> {
    query: &'a str,
    matches: Vec<Row<'a>>,
    solves: u32,
    proven: bool,
    decided: bool,
    unfamiliar: bool,
    dropped: usize,
    #[serde(flatten)]
    about: &'a About,
    steps: Vec<&'a str>,
}

#[derive(Serialize)]
struct Row<'a> {
    index: u32,
    label: &'a str,
    distance: f32,
    lower: f32,
    upper: f32,
    converged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    yaw: Option<f32>,
}

impl<'a> Report<'a> {
    pub fn new(entry: &'a Entry, answer: &Answer<'a>, yaw: bool, about: &'a About) -> Self {
        let rows = answer.matches.iter().map(|found| Row {
            index: found.index,
            label: found.label,
            distance: found.distance,
            lower: found.bounds.lower,
            upper: found.bounds.upper,
            converged: found.converged,
            yaw: yaw.then_some(found.yaw),
        });
        let sampled = entry
            .cloud
            .is_sampled()
            .then_some("sampled the query's surface");
        let steps = about.steps.iter().map(String::as_str);
        Self {
            steps: sampled.into_iter().chain(steps).collect(),
            query: &entry.name,
            matches: rows.collect(),
            solves: answer.solves,
            proven: answer.proven,
            decided: answer.decided,
            unfamiliar: answer.unfamiliar,
            dropped: entry.cloud.dropped(),
            about,
        }
    }

    pub fn status(&self) -> Status {
        match (self.decided, self.matches.is_empty()) {
            (false, _) => Status::Undecided,
            (true, true) => Status::Changed,
            (true, false) => Status::Success,
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let proven = if self.proven { ", proven" } else { "" };
        let (query, metric, solves) = (self.query, self.about.metric, self.solves);
        writeln!(f, "{query} ({metric}, solved for {solves}{proven})")?;
        if !self.decided {
            let doubt = match self.matches.is_empty() {
                true => "a reference may be within the threshold",
                false => "another reference may be nearer",
            };
            let cause = "a budget ran out or the bounds are too wide";
            writeln!(f, "  undecided: {cause}, so {doubt}")?;
        } else if self.matches.is_empty() {
            writeln!(f, "  none of these")?;
        }
        if self.matches.is_empty() {
            return Ok(());
        }
        let has_yaw = self.matches.iter().any(|row| row.yaw.is_some());
        let yaw = if has_yaw { "yaw (rad)  " } else { "" };
        writeln!(f, "    index  distance    {yaw}label")?;
        for row in &self.matches {
            let yaw = row.yaw.map_or(String::new(), |yaw| format!("{yaw:<+11.4}"));
            let estimate = if row.converged { "" } else { "  (an estimate)" };
            let (index, distance, label) = (row.index, number(row.distance), shown(row.label));
            writeln!(f, "  {index:>7}  {distance:<12}{yaw}{label}{estimate}")?;
        }
        Ok(())
    }
}
