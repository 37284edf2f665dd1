//! Which columns are coordinates, weights and frames.

use super::frames::Runs;
use super::heading::{self, AXES, Meaning, is_spelled};
use super::lines::quoted;
use super::sample::Sample;
use super::{Options, coordinates, limits};
use crate::error::{Result, bail, ensure};
use std::collections::HashMap;

pub use super::heading::is_called;

/// A column of a file. Its name may be empty.
#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub numeric: bool,
}

/// What a format's columns mean where the user does not say.
#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    /// x, y and z, or else every numeric column; `weight` and `frame` have their meanings.
    Table,
    /// The same, in an array whose name says that its rows are points.
    Points,
    /// The same, but without names the first three: the rest are colours.
    FirstThree,
    /// x, y and z, and nothing else has a meaning.
    Named,
}

/// The columns to read, by their places.
#[derive(Clone, Debug)]
pub struct Selection {
    pub coordinates: Vec<usize>,
    pub weight: Option<usize>,
    pub frame: Option<usize>,
    /// Columns whose runs of equal values would suggest that the rows are several clouds.
    pub runs: Option<Runs>,
}

impl Selection {
    /// `sample` gives some values of the columns at some places, if their names do not suffice.
    pub fn new(
        columns: &[Column],
        convention: Convention,
        options: &Options,
        sample: impl FnOnce(&[usize]) -> Result<Sample>,
    ) -> Result<Self> {
        limits::check_columns(columns.len())?;
        let mut chosen = Vec::new();
        for wanted in &options.columns {
            chosen.extend(find_run(columns, wanted.trim())?);
        }
        let role = |given: &Option<String>, name| match given {
            Some(given) => find(columns, given).map(Some),
            None if convention == Convention::Named => Ok(None),
            None => Ok(spelled(columns, name)?.filter(|place| !chosen.contains(place))),
        };
        let weight = role(&options.weight_column, "weight")?;
        let mut frame = role(&options.frame_column, "frame")?;
        let meanings = Vec::from_iter(columns.iter().map(|c| heading::meaning(&c.name)));
        let is_uncut = options.window.is_none();
        if frame.is_none() && is_uncut && convention != Convention::Named {
            // Beside a frame's number, ROS's `frame_id` names a coordinate system.
            let frames = (0..columns.len()).filter(|&place| meanings[place] == Meaning::Frame);
            let free = frames.filter(|place| !chosen.contains(place) && weight != Some(*place));
            frame = free.min_by_key(|&place| !columns[place].numeric);
        }
        let mut runs = None;
        if chosen.is_empty() {
            chosen = coordinates::choose(columns, &meanings, [weight, frame], convention, sample)?;
            if frame.is_none() && is_uncut {
                runs = possible_frames(columns, &meanings, &chosen, convention);
            }
        }
        limits::check_cloud(0, chosen.len())?;
        ensure!(
            frame.is_none() || options.window.is_none(),
            Options: "its frame column already cuts it into clouds: leave `window` off"
        );
        Ok(Self {
            coordinates: chosen,
            weight,
            frame,
            runs,
        })
    }

    /// For each of `width` columns, whether it is read.
    pub fn wanted(&self, width: usize) -> Vec<bool> {
        let mut wanted = vec![false; width];
        let others = self.weight.iter().chain(&self.frame);
        for &place in others.chain(&self.coordinates) {
            wanted[place] = true;
        }
        wanted
    }

    /// The names of the coordinates, if all have one.
    pub fn names(&self, columns: &[Column]) -> Vec<String> {
        let name = |&place: &usize| Some(columns[place].name.clone()).filter(|n| !n.is_empty());
        let names: Option<_> = self.coordinates.iter().map(name).collect();
        names.unwrap_or_default()
    }
}

/// A point-cloud format holds one cloud, so there only a column named as a frame is suspect.
fn possible_frames(
    columns: &[Column],
    meanings: &[Meaning],
    coordinates: &[usize],
    convention: Convention,
) -> Option<Runs> {
    let with = |is_wanted: &dyn Fn(usize) -> bool| {
        let free = (0..columns.len()).filter(|place| !coordinates.contains(place));
        Vec::from_iter(free.filter(|&place| is_wanted(place)))
    };
    let is_step = |name: &str| is_spelled(name, "t") || is_spelled(name, "step");
    let groups = with(&|place| meanings[place] == Meaning::Group);
    let places = match convention {
        Convention::Named => with(&|place| meanings[place] == Meaning::Frame),
        _ if !groups.is_empty() => groups,
        _ => with(&|place| meanings[place] == Meaning::Time || is_step(&columns[place].name)),
    };
    let &last = places.last()?;
    let refusal = format!(
        "runs of rows share a value of {}, so it may hold several clouds: cut it with \
         `frame_column` {} if it does, or give {} to read it as one",
        quoted(&columns[last].name),
        typed(&columns[last]).map_or(last.to_string(), str::to_owned),
        flag(columns, coordinates)
    );
    let has_beams = columns.iter().any(|it| heading::numbers_beams(&it.name));
    let may_be_firings = has_beams && meanings[last] == Meaning::Time;
    Some(Runs::new(places, refusal, may_be_firings))
}

/// A column's name, if it can be typed in a shell as it is.
fn typed(column: &Column) -> Option<&str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_:".contains(c);
    let name = &column.name[..];
    (name.starts_with(char::is_alphabetic) && name.len() <= 24 && name.chars().all(is_plain))
        .then_some(name)
}

/// The option that chooses the columns at `places`, for a message.
pub fn flag(columns: &[Column], places: &[usize]) -> String {
    let names: Option<Vec<&str>> = places.iter().map(|&at| typed(&columns[at])).collect();
    if let Some(names) = names.filter(|names| names.len() <= 8) {
        return format!("`columns` {}", names.join(","));
    }
    let runs = places.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [only] => only.to_string(),
        _ => format!("{}..{}", run[0], run[0] + run.len()),
    });
    format!("`columns` {}", Vec::from_iter(runs).join(","))
}

/// The column that is spelled `name`.
pub fn spelled(columns: &[Column], name: &str) -> Result<Option<usize>> {
    only(columns, name, is_spelled)
}

fn only(columns: &[Column], name: &str, test: fn(&str, &str) -> bool) -> Result<Option<usize>> {
    let mut places = (0..columns.len()).filter(|&place| test(&columns[place].name, name));
    match (places.next(), places.next()) {
        (Some(a), Some(b)) => {
            bail!("columns {a} and {b} are both called {name}: choose by number with `columns`")
        }
        (only, _) => Ok(only),
    }
}

fn find(columns: &[Column], wanted: &str) -> Result<usize> {
    let mut exact = (0..columns.len()).filter(|&place| columns[place].name == wanted);
    let by_name = match (exact.next(), exact.next()) {
        (Some(only), None) => Some(only),
        _ => match spelled(columns, wanted)? {
            None => only(columns, wanted, is_called)?,
            found => found,
        },
    };
    let unnamed = columns.iter().all(|column| column.name.is_empty());
    let by_axis = AXES.iter().position(|axis| is_spelled(wanted, axis));
    let place = by_name.or_else(|| wanted.parse().ok());
    match place.or(by_axis.filter(|_| unnamed)) {
        Some(place) if place < columns.len() => Ok(place),
        _ => bail!(Options: "there is no column {wanted:?}: there are {}", listing(columns)),
    }
}

fn find_run(columns: &[Column], wanted: &str) -> Result<std::ops::Range<usize>> {
    let bound = |text: &str, open| text.parse().ok().or(text.is_empty().then_some(open));
    let run = wanted.split_once("..");
    let Some(run) = run.and_then(|(a, b)| Some(bound(a, 0)?..bound(b, columns.len())?)) else {
        return find(columns, wanted).map(|place| place..place + 1);
    };
    ensure!(
        !run.is_empty() && run.end <= columns.len(),
        Options: "columns {wanted} are not within the {} that there are: count from 0, and exclude the end",
        columns.len()
    );
    Ok(run)
}

/// Refuses two files that hold one coordinate in different places, as `u,v` and `v,u` do, or
/// that have another axis or another unit of length in one place.
pub fn check_order(a: &[String], b: &[String]) -> Result<()> {
    if a == b {
        return Ok(());
    }
    let lower = |names: &[String]| -> Vec<_> { names.iter().map(|n| n.to_lowercase()).collect() };
    let (in_a, in_b) = (lower(a), lower(b));
    let places: HashMap<&String, usize> = in_b.iter().zip(0..).collect();
    for (place, name) in in_a.iter().enumerate() {
        if let Some(other) = places.get(name).filter(|_| in_b.get(place) != Some(name)) {
            bail!(
                "column {:?} is coordinate {place} in one and {other} in the other: name the \
                 coordinates in order with `columns`",
                a[place]
            );
        }
    }
    for (a, b) in a.iter().zip(b) {
        for (what, found) in [
            ("axes", [a, b].map(|name| heading::axis(name))),
            ("units", [a, b].map(|name| heading::length_unit(name))),
        ] {
            ensure!(
                found.contains(&None) || found[0] == found[1],
                "columns {a:?} and {b:?} are in one place, but have different {what}: give both \
                 files the same, or add `ignore_names` if that is meant"
            );
        }
    }
    Ok(())
}

pub fn listing(columns: &[Column]) -> String {
    const SHOWN: usize = 20;
    if columns.iter().all(|column| column.name.is_empty()) {
        return format!("{} unnamed columns, numbered from 0", columns.len());
    }
    let names = Vec::from_iter(columns.iter().take(SHOWN).map(|c| format!("{:?}", c.name)));
    names.join(", ") + if columns.len() > SHOWN { ", ..." } else { "" }
}
