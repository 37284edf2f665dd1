//! Origins, far points, and queries that outgrow the memory.

use crate::common::{Sample, reference};
use crate::flash::{BLOCK, Flash};
use crate::{File, clouds, find, golden, memory};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Header, Match, Settings, write};
use cloudgap_core::prepare::{Points, Scale};
use cloudgap_core::storage::{Kind, Layout, Store};

/// The same gallery with another origin.
fn with_origin(file: &File, origin: [f64; 4]) -> File {
    let (header, memory) = (file.gallery().header(), &mut memory());
    let header = Header {
        next_index: 0,
        ..header
    };
    let start = write::header(&header, memory).unwrap().len();
    let header = write::header(&Header { origin, ..header }, memory).unwrap();
    File::new(&[header, &file.bytes()[start..]].concat())
}

/// As a sensor gives it, if the stored `cloud` is measured from `origin` and its x is doubled.
fn raw(cloud: &Sample, origin: [f64; 4]) -> Sample {
    let mut cloud = cloud.clone();
    for point in cloud.coordinates.chunks_mut(2) {
        point[0] = 0.5 * point[0] + origin[0] as f32;
        point[1] += origin[1] as f32;
    }
    cloud
}

#[test]
fn searching_screening_and_enrolling_subtract_the_origin() {
    let (stored, net) = (clouds(1, 9, 2), golden::net());
    let mut settings = Settings::new(2, Metric::W1);
    settings.recipe.scales[0] = Scale::Times(2.0);
    for origin in [
        [0.0, 3.0, 0.0, 0.0],
        [1.5, -0.7, 0.0, 0.0],
        [900.0, 500.0, 0.0, 0.0],
    ] {
        let file = with_origin(&File::of(settings, Some(&net), &stored[..8]), origin);
        let prepared = |cloud| {
            let mut cloud = raw(cloud, origin);
            let mut points = Points::from_flat(&mut cloud.coordinates, 2).unwrap();
            settings.recipe.apply(&mut points).unwrap();
            cloud
        };
        let layout = Layout {
            start: 0,
            model_bytes: BLOCK as u32,
            gallery_bytes: (file.bytes().len() + 1024).next_multiple_of(BLOCK) as u32,
        };
        let flash = Flash::<4>::new(2 * (layout.model_bytes + layout.gallery_bytes) as usize);
        let mut store = Store::open(flash, layout).unwrap();
        store
            .begin_upload(Kind::Gallery, file.bytes().len())
            .unwrap();
        store.upload(file.bytes()).unwrap();
        store.finish_upload().unwrap();
        let (last, words) = (prepared(&stored[8]), write::words(12, 2, Some(net.shape())));
        assert_eq!(
            store.enrol("", last.view(), None, &mut vec![0; words]),
            Ok(8)
        );

        let (gallery, memory) = (store.gallery().unwrap(), &mut memory());
        for (index, cloud) in (0..).zip(&stored) {
            let (query, options, matches) =
                (prepared(cloud), gallery.options(), &mut [Match::EMPTY]);
            let sketch = net.sketch(query.view(), memory).unwrap();
            let mut local = raw(cloud, origin);
            let points = Points::from_flat(&mut local.coordinates, 2);
            gallery.localise(&mut points.unwrap()).unwrap();
            for found in [
                find(&gallery, &query, &options, 1).matches[0],
                find(&gallery.local(), &local, &options, 1).matches[0],
                find(&gallery.with_origin(origin), cloud, &options, 1).matches[0],
                gallery.screen(&sketch, &options, matches, memory).unwrap()[0],
            ] {
                assert!(found.index == index && found.distance < 0.05, "{found:?}");
            }
        }
    }
}

/// A file of format 1 in which far points ruined the `i16` steps. It holds the clouds of [`marked`].
static COARSE: &[u8] = cloudgap_core::include_model!("coarse.cgg");

/// Rectangle N is 1 wide and (N + 1) / 10 high, and has a point at 65535.
fn marked(index: u32) -> Sample {
    let top = (index + 1) as f32 / 10.0;
    Sample {
        dims: 2,
        coordinates: vec![0.0, 0.0, 1.0, 0.0, 1.0, top, 0.0, top, 65535.0, 0.0],
        weights: None,
    }
}

#[test]
fn a_reference_that_lost_its_shape_is_undecided_until_it_is_enrolled_again() {
    let stored = Vec::from_iter((0..4).map(marked));
    let again = File::of(Settings::new(2, Metric::W1), None, &stored);
    for (file, is_whole) in [(File::new(COARSE), false), (again, true)] {
        let gallery = file.gallery();
        for (reference, cloud) in gallery.references().zip(&stored) {
            assert_eq!(reference.is_coarse(&mut [0.0; 10]), Ok(!is_whole));
            let answer = find(&gallery, cloud, &gallery.options(), 1);
            let found = answer.matches[0];
            assert_eq!((answer.proven, found.converged), (is_whole, is_whole));
            assert!(!is_whole || (found.index, found.distance) == (reference.index(), 0.0));
        }
    }
}

#[test]
fn a_query_that_outgrows_the_memory_gets_bounds_that_hold() {
    for (seed, metric) in (0..6).zip([Metric::W1, Metric::W2].into_iter().cycle()) {
        let stored = clouds(seed, 20, 3);
        let file = File::of(Settings::new(3, metric), None, &stored);
        let (gallery, own) = (
            file.gallery(),
            stored.iter().find(|cloud| cloud.weights.is_none()),
        );
        let mut query = own.unwrap().clone();
        let jitter = |(at, x): (usize, &f32)| x + 0.001 * (at % 7) as f32;
        query.coordinates = query
            .coordinates
            .repeat(31)
            .iter()
            .enumerate()
            .map(jitter)
            .collect();
        let (options, matches) = (gallery.options(), &mut [Match::EMPTY; 3]);
        let memory = &mut vec![0; gallery.sizes(40, &options, 3).words()];
        let found = gallery
            .search(query.view(), &options, matches, memory)
            .unwrap();
        assert_eq!(found.matches.len(), 3);
        assert_eq!(
            &stored[found.matches[0].index as usize].coordinates,
            &own.unwrap().coordinates
        );
        for found in found.matches {
            let other = stored[found.index as usize].view();
            let truth = reference::distance(query.view(), other, metric, 1.0) as f32;
            assert!((found.bounds.lower..=found.bounds.upper).contains(&truth));
        }
    }
}
