//! The inputs of the programs `search` and `screen`, and the host's answers to hold them to.

use crate::emulator::{Input, Output};
use anyhow::{Context, Result, ensure};
use cloudgap::Cloud;
use cloudgap::gallery::{GalleryFile, Searcher};
use cloudgap_core::gallery::{Match, Options};
use cloudgap_core::prepare::Points;

/// A query for the program `search`.
#[derive(Clone, Copy, Debug)]
pub struct Query<'c> {
    /// Before the recipe.
    pub cloud: &'c Cloud,
    /// [`Options::solves`].
    pub solves: u32,
    /// [`Options::turns`].
    pub turns: u16,
    /// The matches to give: at most 10.
    pub top: usize,
}

/// The input of the program `search`.
pub fn search_input(file: &GalleryFile, queries: &[Query]) -> Input {
    let mut input = Input::default();
    input.slice(file.bytes()).value(queries.len() as u32);
    for query in queries {
        let raw = query.cloud.narrow(&vec![0.0; query.cloud.dims()]);
        input
            .value([query.solves, query.turns.into(), query.top as u32])
            .slice(&raw.coordinates);
    }
    input
}

/// Fails unless the device found the host's matches. Gives how many each query had.
pub fn check_search(
    file: &GalleryFile,
    queries: &[Query],
    output: &mut Output,
) -> Result<Vec<usize>> {
    let gallery = file.gallery();
    let check = |query: &Query| {
        let options = Options {
            turns: query.turns,
            solves: query.solves,
            ..gallery.options()
        };
        let matches = Searcher::new(gallery, options, query.top)?
            .search(query.cloud)?
            .matches;
        ensure!(
            output.take::<u32>()? == [matches.len() as u32],
            "the device has another number of matches"
        );
        for ours in &matches {
            let theirs = output.take::<f32>()?;
            // Vectors add the solver's costs in another order.
            let is_close = (theirs[1] - ours.distance).abs() <= 1e-4 * ours.distance
                && (theirs[2] - ours.yaw).abs() <= 1e-3;
            ensure!(
                theirs[0] == ours.index as f32 && is_close,
                "the device found {theirs:?}, not {ours:?}"
            );
        }
        Ok(matches.len())
    };
    queries.iter().map(check).collect()
}

/// The input of the program `screen`.
pub fn screen_input(file: &GalleryFile, queries: &[Vec<i16>]) -> Input {
    let mut input = Input::default();
    input.slice(file.bytes()).value(queries.len() as u32);
    for query in queries {
        input.slice(query);
    }
    input
}

/// Fails unless the device's sketches and matches are the host's, bit for bit.
pub fn check_screen(file: &GalleryFile, queries: &[Vec<i16>], output: &mut Output) -> Result<()> {
    let gallery = file.gallery();
    let net = gallery.net().context("the gallery has no model")?;
    let (memory, matches) = (&mut vec![0; 1 << 16], &mut [Match::EMPTY; 10]);
    for query in queries {
        let mut buffer = query.clone();
        let mut points = Points::from_flat(&mut buffer, net.shape().dims)?;
        gallery.settings().recipe.apply_i16(&mut points, 0.001)?;
        let sketch = net.sketch_i16(points.coordinates(), 0.001, memory)?;
        ensure!(
            output.take::<u8>()? == net.pack(&sketch, &mut [0; 256])?,
            "the device's sketch differs"
        );
        for ours in gallery.screen(&sketch, &Options::screened(10), matches, memory)? {
            let theirs = output.take::<f32>()?;
            ensure!(
                theirs == [ours.index as f32, ours.distance],
                "the device found {theirs:?}, not {ours:?}"
            );
        }
    }
    Ok(())
}

/// A cloud in metres, as whole millimetres.
pub fn millimetres(cloud: &Cloud) -> Vec<i16> {
    cloud
        .points()
        .flatten()
        .map(|x| (1000.0 * x).round() as i16)
        .collect()
}
