//! Four or more columns with no names. They are that many coordinates, unless their shape or
//! their values suggest something else.

use super::columns::Convention;
use super::sample::{self, MIN_EVIDENCE, Sample, finite};
use crate::error::{Result, ensure};
use std::ops::Range;

/// The most columns that scanners write for a point, and the fewest in a row of zones.
const WIDE: usize = 16;

/// `flag` spells the option that chooses some of the sample's columns.
pub fn check(
    sample: &Sample,
    convention: Convention,
    flag: impl Fn(Range<usize>) -> String,
) -> Result<()> {
    let (columns, width) = (&sample.columns[..], sample.columns.len());
    let all = flag(0..width);
    if let Some(rows) = sample.rows {
        ensure!(
            !(2..=4).contains(&rows) || width <= 8,
            "it has {rows} rows of {width} numbers, and each row must be one point: transpose it \
             if it holds {width} points, or give {all} if it holds {rows}"
        );
    }
    ensure!(
        convention == Convention::Points || !is_grid(sample, convention),
        "its rows of {width} numbers look like a grid of depths or ranges, whose field of view is \
         unknown: save its points as x, y and z, or give {all} if each row is one point"
    );
    let kept = match convention {
        Convention::FirstThree => 3,
        _ => width,
    };
    ensure!(
        !starts_with_counter(columns, convention),
        "its columns have no names, and the first looks like a time or a serial number: give {} \
         to leave it out, or {} to keep it",
        flag(1..width.min(kept + 1)),
        flag(0..kept)
    );
    ensure!(
        convention == Convention::FirstThree || !has_attributes(sample, convention),
        "its {width} columns have no names, and those after the third may be colour, intensity \
         or normals: give {} for the position alone, or {all} if all are coordinates",
        flag(0..3)
    );
    Ok(())
}

/// Depths are mostly positive, and negative only as -1 for no return. They come in the shape of a
/// sensor, or in long rows that are in millimetres or change little from one cell to the next.
fn is_grid(sample: &Sample, convention: Convention) -> bool {
    let (columns, width) = (&sample.columns, sample.columns.len());
    let values = || columns.iter().flat_map(|column| finite(column));
    let positive = values().filter(|&value| value > 0.0).count();
    if values().any(|value| value < 0.0 && value != -1.0) || 4 * positive <= values().count() {
        return false;
    }
    let change = |step: usize| {
        let pairs = columns.iter().zip(&columns[step..]);
        let cells = pairs.flat_map(|(a, b)| a.iter().zip(b));
        let returns = cells.filter(|(a, b)| **a > 0.0 && **b > 0.0 && (*a + *b).is_finite());
        returns.clone().map(|(a, b)| (a - b).abs()).sum::<f64>() / returns.count() as f64
    };
    // Cameras and zone sensors are square or lie on their side, and spinning lidars are far wider.
    let is_image = |rows: usize| {
        let is_camera = (rows..2 * rows).contains(&width) || 4 * width == 3 * rows;
        rows >= 4 && is_camera || rows >= 16 && rows.is_power_of_two() && width >= 8 * rows
    };
    let in_millimetres = || values().all(|v| v.fract() == 0.0) && values().any(|v| v > 255.0);
    convention != Convention::FirstThree && sample.rows.is_some_and(is_image)
        || width >= WIDE && in_millimetres()
        || width >= 2 * WIDE && 2.0 * change(1) < change(width / 3)
}

fn starts_with_counter(columns: &[Vec<f64>], convention: Convention) -> bool {
    let (first, second) = (&columns[0], &columns[1]);
    if finite(first).count() < MIN_EVIDENCE || !sample::never_falls(first) {
        return false;
    }
    let numbers_rows = sample::is_whole(first) && !sample::is_whole(second);
    match convention {
        // A scan line or a raster rises in x too, but then y is in order as well.
        Convention::FirstThree => {
            numbers_rows && sample::rises(first) && !sample::never_falls(second)
        }
        _ => numbers_rows || sample::rises_strictly(first),
    }
}

/// Whether at least half of the columns after the third are unlike a position.
fn has_attributes(sample: &Sample, convention: Convention) -> bool {
    let columns = &sample.columns;
    // Scanners write four columns of text far more often than anyone writes 4-D points.
    if sample.is_text && columns.len() == 4 {
        return true;
    }
    let (position, rest) = columns.split_at(3);
    let is_signed = |axis: &Vec<f64>| 4 * finite(axis).filter(|&x| x < 0.0).count() > axis.len();
    let is_attribute = |values: &&Vec<f64>| {
        // Frames that are pooled into one cloud, as a gesture's are, have time as an axis.
        if convention == Convention::Points && rest.len() == 1 && sample::rises(values) {
            return false;
        }
        // One feature on a larger scale than the others does not make a position.
        let mut axes = position
            .iter()
            .filter(|axis| sample::is_attribute(values, axis));
        axes.clone().count() >= 2
            || axes.any(is_signed)
            || values.len() >= MIN_EVIDENCE && sample::rises_strictly(values)
    };
    columns.len() <= WIDE
        && (2 * rest.iter().filter(is_attribute).count() >= rest.len()
            || rest.windows(3).any(is_normal))
}

/// Unit vectors, with zeros or gaps where there is none.
fn is_normal(columns: &[Vec<f64>]) -> bool {
    let squared = |row: usize| columns.iter().map(|axis| axis[row].powi(2)).sum::<f64>();
    let lengths = (0..columns[0].len()).map(squared).filter(|&sum| sum > 0.0);
    lengths.clone().count() >= 2 && lengths.into_iter().all(|sum| (sum - 1.0).abs() < 0.03)
}
