//! Compares two clouds, enrols both, and searches for the second. It needs no cargo feature.
//!
//! `cargo run --release --no-default-features --example standalone -- a.ply b.ply`

use cloudgap::compare::{Comparer, Metric, Options};
use cloudgap::error::{Result, bail};
use cloudgap::gallery::{Draft, Searcher};
use cloudgap::read;
use cloudgap_core::gallery::Settings;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [first, second] = arguments.as_slice() else {
        bail!("give two clouds");
    };
    let a = read::cloud(first.as_ref(), &read::Options::default())?;
    let b = read::cloud(second.as_ref(), &read::Options::default())?;

    let result = Comparer::new(&Options::default())?.compare(&a, &b)?;
    println!("W1 is {:.3}", result.distance);

    let mut draft = Draft::new(Settings::new(a.dims().try_into()?, Metric::W1), None, &a)?;
    draft.add("first", &a)?;
    draft.add("second", &b)?;
    let file = draft.finish()?;
    let gallery = file.gallery();
    for found in Searcher::new(gallery, gallery.options(), 2)?
        .search(&b)?
        .matches
    {
        println!("{} is {:.3} away", found.label, found.distance);
    }
    Ok(())
}
