//! Compares two scans, names the point that changed most, and draws the change.
//!
//! `cargo run --release --example inspect -- before.ply after.ply change.svg`

use cloudgap::compare::{Comparer, Options, Side};
use cloudgap::error::{Context, Result, bail};
use cloudgap::{plot, read};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [before, after, figure] = arguments.as_slice() else {
        bail!("give two clouds, then an .svg file to write");
    };
    let a = read::cloud(before.as_ref(), &read::Options::default())?;
    let b = read::cloud(after.as_ref(), &read::Options::default())?;

    let options = Options::default();
    let comparer = Comparer::new(&options)?;
    let (_, gone) = comparer.locate(&a, &b, Side::A)?;
    let (result, come) = comparer.locate(&a, &b, Side::B)?;
    println!("W1 is between {} and {}", result.lower, result.upper);

    let changes = come.cloud.points().zip(&come.distances);
    let most = changes.max_by(|a, b| a.1.total_cmp(b.1));
    let (point, change) = most.context("the cloud is empty")?;
    println!("the point at {point:?} changed most, by {change}");

    plot::changes([before, after], &result, [&gone, &come]).save(figure.as_ref())
}
