//! Reading a file of clouds, and what must hold of the result.

use crate::scratch;
use cloudgap::Cloud;
use cloudgap::read::{self, Cache, Decimal, Delimiter, Options, Summary, limits};
use std::path::Path;

/// A file may hold a cloud in every few bytes, and the later ones show nothing new.
const MOST_CLOUDS: usize = 20;

/// The flags that a byte chooses. Half of its values choose none.
pub fn options(choice: u8) -> Options {
    let mut options = Options {
        surface_points: 8.try_into().ok(),
        ..Options::default()
    };
    let names = |list: &str| list.split(',').map(str::to_owned).collect();
    match choice % 24 {
        12 => options.columns = names(".."),
        13 => options.columns = names("2,x"),
        14 => options.weight_column = Some("3".into()),
        15 => options.frame_column = Some("2".into()),
        16 => options.window = 2.try_into().ok(),
        17 => options.surface_points = None,
        18 => options.topic = Some("scan".into()),
        19 => options.array = Some("weights".into()),
        20 => options.decimal = Some(Decimal::Comma),
        21 => options.decimal = Some(Decimal::Point),
        22 => options.delimiter = Some(Delimiter::Space),
        23 => options.delimiter = Some(Delimiter::Semicolon),
        _ => {}
    }
    options
}

/// The file gives sound clouds, or an error that names it.
pub fn read(name: &str, bytes: &[u8], options: &Options) {
    let path = scratch(name, bytes);
    let (mut summary, mut last) = (Summary::default(), None);
    for entry in read::set(&[path], options).unwrap().take(MOST_CLOUDS) {
        match entry {
            Ok(entry) => {
                check(&entry.cloud);
                _ = summary.add(&entry.cloud);
                last = Some(entry);
            }
            Err(error) => assert!(error.to_string().contains(name), "{error:#}"),
        }
    }
    if let Some(entry) = last.filter(|entry| entry.index > 0) {
        let name = Path::new(&entry.name);
        assert_eq!(
            Cache::new(options, [name]).cloud(name).unwrap(),
            entry.cloud
        );
    }
}

fn check(cloud: &Cloud) {
    assert!((1..=limits::MAX_DIMS).contains(&cloud.dims()));
    assert!([0, cloud.dims()].contains(&cloud.columns().len()));
    assert!(cloud.points().flatten().all(|value| value.is_finite()));
    if let Some(weights) = cloud.weights() {
        assert_eq!(weights.len(), cloud.len());
        assert!(weights.iter().all(|w| (0.0..=f32::MAX).contains(w)));
    }
}
