//! One frame's verdict, in words or as JSON.

use crate::device::Spent;
use cloudgap::text::{number, rounded};
use cloudgap_core::monitor::Cause;
use serde::Serialize;
use std::fmt;

pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Change => "change",
        Cause::Drift => "drift",
        Cause::Blind => "blind",
    }
}

#[derive(Serialize)]
pub struct Line<'a> {
    pub frame: usize,
    pub name: &'a str,
    pub distance: Option<f32>,
    pub alarm: bool,
    pub cause: Option<&'static str>,
    pub over: bool,
    pub threshold: f32,
    pub drift: Option<f32>,
    pub change: Option<Place>,
    pub lower: Option<f32>,
    pub upper: Option<f32>,
    pub converged: Option<bool>,
    pub method: &'static str,
    pub metric: &'static str,
    pub steps: &'a [String],
    pub dropped: usize,
    pub empty: bool,
    pub filling: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub spent: Option<Spent>,
}

#[derive(Serialize)]
pub struct Place {
    pub position: Vec<f64>,
    pub missing: bool,
    pub points: u32,
    pub distance: f32,
    pub axis: u16,
    pub shift: f32,
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let distance = match self.distance {
            Some(distance) => number(distance),
            None if self.empty => "empty".to_owned(),
            None if self.filling => "filling".to_owned(),
            None => "error".to_owned(),
        };
        let over = if self.over { "over" } else { "" };
        write!(f, "{}  {distance:<11} {over:<4}", self.name)?;
        if let Some(cause) = self.cause {
            write!(f, "  ALARM {cause}")?;
        }
        let Some(place) = &self.change else {
            return Ok(());
        };
        let short = |value: f32| rounded(value.into(), 3);
        // Map coordinates keep their millimetres.
        let coordinate = |&x: &f64| rounded(x, if x.abs() < 1e4 { 4 } else { 10 });
        let position = Vec::from_iter(place.position.iter().map(coordinate)).join(", ");
        let what = match place.missing {
            true => "missing",
            false => "out of place",
        };
        let (points, by) = (place.points, short(place.distance));
        match (self.method, self.cause) {
            // Nothing stands out in a drift, and many features have no position.
            ("gpw", _) | (_, Some("drift")) => {
                write!(f, ": axis {} moved by {}", place.axis, short(place.shift))
            }
            _ => write!(f, ": {points} points {what} by {by} at ({position})"),
        }
    }
}
