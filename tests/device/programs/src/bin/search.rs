//! For each query: the gallery's recipe and a search, then the matches' indices and distances.

#![no_std]
#![no_main]

use cloudgap_core::gallery::{Gallery, Match, Options};
use cloudgap_core::prepare::Points;
use programs::{Failure, Host, measure, program};

program!(search);

fn search(host: &mut Host) -> Result<(), Failure> {
    let gallery = Gallery::from_bytes(host.slice())?;
    let settings = gallery.settings();
    for _ in 0..host.value::<u32>() {
        let [solves, turns, top] = host.value::<[u32; 3]>();
        let options = Options {
            turns: turns as u16,
            solves,
            ..gallery.options()
        };
        let raw: &[f32] = host.slice();
        let buffer = host.memory(raw.len());
        buffer.copy_from_slice(raw);
        let mut points = Points::from_flat(buffer, settings.dims.into())?;
        let budget = settings.recipe.points.map_or(u32::MAX, u32::from);
        let sizes = gallery.sizes(points.rows().min(budget as usize), &options, top as usize);
        let (memory, matches) = (host.memory(sizes.fast_words()), &mut [Match::EMPTY; 10]);
        let found = measure(|| -> Result<_, Failure> {
            settings.recipe.apply(&mut points)?;
            Ok(gallery.search(
                points.cloud()?,
                &options,
                &mut matches[..top as usize],
                memory,
            )?)
        })?;
        host.send(&[found.matches.len() as u32]);
        for found in found.matches {
            host.send(&[found.index as f32, found.distance, found.yaw]);
        }
    }
    Ok(())
}
