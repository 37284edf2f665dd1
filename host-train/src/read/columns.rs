//! Which columns are coordinates, weights and frames, and how rows group into clouds.

use super::{Options, limits};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{HashMap, HashSet};

const AXES: [&str; 3] = ["x", "y", "z"];
const LENGTH_UNITS: [&str; 6] = ["mm", "cm", "m", "km", "in", "ft"];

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
}

impl Selection {
    pub fn new(columns: &[Column], convention: Convention, options: &Options) -> Result<Self> {
        limits::check_columns(columns.len())?;
        let mut chosen = Vec::new();
        for wanted in &options.columns {
            chosen.extend(find_run(columns, wanted.trim())?);
        }
        let role = |given: &Option<String>, name| match given {
            Some(given) => find(columns, given).map(Some),
            None if convention == Convention::Named => Ok(None),
            None => Ok(named(columns, name)?.filter(|place| !chosen.contains(place))),
        };
        let weight = role(&options.weight_column, "weight")?;
        let frame = role(&options.frame_column, "frame")?;
        if chosen.is_empty() {
            chosen = default_coordinates(columns, convention, [weight, frame])?;
        }
        limits::check_cloud(0, chosen.len())?;
        ensure!(
            frame.is_none() || options.window.is_none(),
            "its frame column already cuts it into clouds: leave --window off"
        );
        Ok(Self {
            coordinates: chosen,
            weight,
            frame,
        })
    }

    /// For each of `width` columns, whether it is read.
    pub fn wanted(&self, width: usize) -> Vec<bool> {
        let mut wanted = vec![false; width];
        for &place in self
            .coordinates
            .iter()
            .chain(&self.weight)
            .chain(&self.frame)
        {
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

fn default_coordinates(
    columns: &[Column],
    convention: Convention,
    aside: [Option<usize>; 2],
) -> Result<Vec<usize>> {
    let [x, y, z] = AXES.map(|axis| named(columns, axis));
    let axes: Vec<usize> = [x?, y?, z?].into_iter().flatten().collect();
    if axes.len() >= 2 {
        return Ok(axes);
    }
    ensure!(
        convention != Convention::Named,
        "there are no fields x and y: choose from {} with --columns",
        listing(columns)
    );
    let is_free = |place: &usize| columns[*place].numeric && !aside.contains(&Some(*place));
    let most = if convention == Convention::FirstThree {
        3
    } else {
        usize::MAX
    };
    let numeric: Vec<usize> = (0..columns.len()).filter(is_free).take(most).collect();
    ensure!(
        !numeric.is_empty(),
        "no column holds coordinates: there are only {}",
        listing(columns)
    );
    Ok(numeric)
}

/// Whether a heading is `name`, in any letter case, with or without a unit such as `(m)`.
pub fn is_called(heading: &str, name: &str) -> bool {
    heading.eq_ignore_ascii_case(name) || without_unit(heading).eq_ignore_ascii_case(name)
}

/// A heading less any unit at its end: `x` for `x (m)`.
fn without_unit(heading: &str) -> &str {
    match heading.ends_with([')', ']']) {
        true => heading
            .split(['(', '['])
            .next()
            .unwrap_or(heading)
            .trim_end(),
        false => heading,
    }
}

fn named(columns: &[Column], name: &str) -> Result<Option<usize>> {
    let mut places = (0..columns.len()).filter(|&place| is_called(&columns[place].name, name));
    match (places.next(), places.next()) {
        (Some(a), Some(b)) => {
            bail!("columns {a} and {b} are both called {name}: choose by number with --columns")
        }
        (only, _) => Ok(only),
    }
}

fn find(columns: &[Column], wanted: &str) -> Result<usize> {
    let mut exact = (0..columns.len()).filter(|&place| columns[place].name == wanted);
    let by_name = match (exact.next(), exact.next()) {
        (Some(only), None) => Some(only),
        _ => named(columns, wanted)?,
    };
    let unnamed = columns.iter().all(|column| column.name.is_empty());
    let by_axis = || {
        AXES.iter()
            .position(|axis| unnamed && is_called(wanted, axis))
    };
    let place = by_name.or_else(|| wanted.parse().ok()).or_else(by_axis);
    place
        .filter(|&place| place < columns.len())
        .with_context(|| {
            format!(
                "there is no column {wanted:?}: there are {}",
                listing(columns)
            )
        })
}

fn find_run(columns: &[Column], wanted: &str) -> Result<std::ops::Range<usize>> {
    let bound = |text: &str, open| {
        if text.is_empty() {
            Some(open)
        } else {
            text.parse().ok()
        }
    };
    let run = wanted.split_once("..");
    let Some(run) = run.and_then(|(a, b)| Some(bound(a, 0)?..bound(b, columns.len())?)) else {
        return find(columns, wanted).map(|place| place..place + 1);
    };
    ensure!(
        !run.is_empty() && run.end <= columns.len(),
        "columns {wanted} are not within the {} that there are: count from 0, and exclude the end",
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
                 coordinates in order with --columns",
                a[place]
            );
        }
    }
    let axis = |name: &String| AXES.iter().position(|axis| is_called(name, axis));
    for (a, b) in in_a.iter().zip(&in_b) {
        for (what, found) in [
            ("axes", [a, b].map(axis)),
            ("units", [a, b].map(|name| length_unit(name))),
        ] {
            ensure!(
                found.contains(&None) || found[0] == found[1],
                "columns {a:?} and {b:?} are in one place, but have different {what}: give both \
                 files the same, or rename the columns if that is meant"
            );
        }
    }
    Ok(())
}

/// Which unit of length a lower-case heading ends with, as `x (mm)` does.
fn length_unit(heading: &str) -> Option<usize> {
    let (_, unit) = heading.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    LENGTH_UNITS.iter().position(|known| *known == unit.trim())
}

pub fn is_length_unit(word: &str) -> bool {
    LENGTH_UNITS.contains(&word)
}

fn listing(columns: &[Column]) -> String {
    const SHOWN: usize = 20;
    if columns.iter().all(|column| column.name.is_empty()) {
        return format!("{} unnamed columns, numbered from 0", columns.len());
    }
    let names: Vec<_> = columns
        .iter()
        .take(SHOWN)
        .map(|c| format!("{:?}", c.name))
        .collect();
    names.join(", ") + if columns.len() > SHOWN { ", ..." } else { "" }
}

/// Finds where a frame column starts a new cloud.
#[derive(Default)]
pub struct Frames {
    current: Option<u64>,
    seen: HashSet<u64>,
}

impl Frames {
    /// Whether a row in `frame` ends the cloud before it.
    pub fn turns(&mut self, frame: f64) -> Result<bool> {
        ensure!(
            !frame.is_nan(),
            "the frame is missing: give one in every row"
        );
        // Adding 0 makes -0 the same frame as 0.
        let frame = (frame + 0.0).to_bits();
        if self.current == Some(frame) {
            return Ok(false);
        }
        ensure!(
            self.seen.insert(frame),
            "this row's frame came earlier, before other frames: sort the rows by frame, and \
             give each cloud a number of its own"
        );
        Ok(self.current.replace(frame).is_some())
    }
}

/// The error for a table that is too short for `--window`.
pub fn check_window(rows: usize, window: usize) -> Result<()> {
    ensure!(
        rows >= window,
        "its {rows} rows do not fill a window of {window}: lower --window"
    );
    Ok(())
}
