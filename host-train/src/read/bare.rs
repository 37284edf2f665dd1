//! A `.bin` with no header: nothing but some `f32`s for each point.

use super::Options;
use super::file::Contents;
use super::records::Records;
use super::sample::{self, MIN_EVIDENCE, finite};
use super::scalar::Kind;
use super::source::Source;
use crate::error::{Result, ensure};

const LAYOUTS: &str = "give `format` xyz32, kitti or nuscenes for 3, 4 or 5 float32 values \
    a point, or save x, y and z as .npy";

/// Pairs of points that the layout is judged by.
const PAIRS: usize = 64;

/// Many data sets use this ending, so unless the user names the layout, the values must fit it.
pub fn read(source: Source, names: &str, options: &Options) -> Result<Contents> {
    let (bytes, names) = (source.into_bytes()?, Vec::from_iter(names.split(' ')));
    let layout = format!("{} as float32", names.join(", "));
    ensure!(
        (bytes.len()).is_multiple_of(Kind::F32.size() * names.len() as u64),
        "it ends at byte {}, inside a point ({layout}): it is cut short, or in another layout: \
         {LAYOUTS}",
        bytes.len()
    );
    let records = Records::packed(bytes, Kind::F32, &names);
    ensure!(
        options.format.is_some() || fits(&records)?,
        "its values do not look like {layout}, and it has no header to tell its layout: {LAYOUTS}"
    );
    Ok(records.named(options)?.into_contents())
}

/// With the wrong number of values a point, coordinates turn up in the columns after z. With
/// twice too few, every other point is made of attributes.
fn fits(records: &Records) -> Result<bool> {
    let places = Vec::from_iter(0..records.fields.len());
    let step = 2 * records.rows.div_ceil(2 * PAIRS).max(1);
    let rows = |first: usize| records.values(&places, (first..records.rows).step_by(step));
    let (even, odd) = (rows(0)?, rows(1)?);
    let all = Vec::from_iter(even.iter().zip(&odd).map(|(a, b)| [&a[..], b].concat()));
    let (position, attributes) = all.split_at(3);
    // Integers, text and the halves of an `f64` make absurd numbers.
    let is_length = |value: f64| value == 0.0 || (1e-30..1e9).contains(&value.abs());
    let is_attribute = |values: &Vec<f64>| {
        let is_fraction = finite(values).all(|value| (0.0..=1.0).contains(&value));
        let is_constant = finite(values).all(|value| Some(value) == finite(values).next());
        // With an even number of values a point, the fourth column holds some of the y.
        sample::is_attribute(values, &position[1])
            || is_constant
            || is_fraction && finite(values).count() < MIN_EVIDENCE
    };
    let unlike = (0..3).filter(|&axis| {
        odd[axis].len() >= MIN_EVIDENCE && sample::is_attribute(&odd[axis], &even[axis])
    });
    Ok(position.iter().flat_map(|axis| finite(axis)).all(is_length)
        && attributes.iter().all(is_attribute)
        && unlike.count() < 2)
}
