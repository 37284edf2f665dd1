//! Searches, against an independent solver.

use crate::common::{Sample, reference};
use crate::{File, clouds, find, golden, memory};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Error, Match, Options, Settings, Solve, write, yaw};
use cloudgap_core::memory::TooSmall;
use std::f32::consts::TAU;

fn truth(a: &Sample, b: &Sample, metric: Metric, share: f32) -> f32 {
    if metric != Metric::Hausdorff {
        return reference::distance(a.view(), b.view(), metric, share) as f32;
    }
    let gap = |x: &[f32], y: &[f32]| {
        x.iter()
            .zip(y)
            .map(|(x, y)| (x - y).powi(2))
            .sum::<f32>()
            .sqrt()
    };
    let directed = |a: &Sample, b: &Sample| {
        let nearest = |x| {
            b.coordinates
                .chunks(b.dims)
                .map(|y| gap(x, y))
                .fold(f32::MAX, f32::min)
        };
        a.coordinates
            .chunks(a.dims)
            .map(nearest)
            .fold(0.0, f32::max)
    };
    directed(a, b).max(directed(b, a))
}

fn turned(cloud: &Sample, angle: f32) -> Sample {
    let (mut cloud, (sin, cos)) = (cloud.clone(), angle.sin_cos());
    for point in cloud.coordinates.chunks_mut(cloud.dims) {
        let (x, y) = (point[0], point[1]);
        (point[0], point[1]) = (cos * x - sin * y, sin * x + cos * y);
    }
    cloud
}

#[test]
fn an_exhaustive_search_gives_the_true_nearest() {
    let kinds = [
        (Metric::W1, 1.0),
        (Metric::W2, 1.0),
        (Metric::W1, 0.8),
        (Metric::Hausdorff, 1.0),
    ];
    for (seed, (metric, share)) in (0..12).zip(kinds.into_iter().cycle()) {
        let dims = 1 + seed as usize % 5;
        let stored = clouds(seed, 150, dims);
        let file = File::of(Settings::new(dims as u16, metric), None, &stored);
        let solve = Solve {
            share,
            ..Solve::EXACT
        };
        let options = Options {
            solve,
            ..Options::EXHAUSTIVE
        };
        for query in clouds(100 + seed, 3, dims) {
            let truths: Vec<f32> = stored
                .iter()
                .map(|cloud| truth(&query, cloud, metric, share))
                .collect();
            let mut sorted = truths.clone();
            sorted.sort_by(f32::total_cmp);
            let answer = find(&file.gallery(), &query, &options, 4);
            assert!(answer.proven && answer.matches.len() == 4);
            for (found, wanted) in answer.matches.iter().zip(sorted) {
                let own = truths[found.index as usize];
                assert!(
                    (own - wanted).abs() < 2e-4 && (found.distance - own).abs() < 1e-4,
                    "{found:?}"
                );
                assert!(
                    (found.bounds.lower..=found.bounds.upper).contains(&own),
                    "{found:?} {own}"
                );
                assert!(found.converged && found.label == found.index.to_string());
            }
        }
    }
}

#[test]
fn even_an_untrained_network_screens_out_most_solves() {
    let (stored, net) = (clouds(8, 400, 2), golden::net());
    let file = File::of(Settings::new(2, Metric::W1), Some(&net), &stored);
    let gallery = file.gallery();
    for (index, cloud) in (0..).zip(&stored).step_by(20) {
        let answer = find(&gallery, cloud, &gallery.options(), 3);
        assert!(answer.solves <= 16 && answer.matches[0].index == index);
        // A model changes the order of an exhaustive search, and not its answer.
        let proven = find(&gallery, cloud, &Options::EXHAUSTIVE, 2);
        let others = (0..).zip(&stored).filter(|(other, _)| *other != index);
        let second = others
            .map(|(_, other)| truth(cloud, other, Metric::W1, 1.0))
            .fold(f32::MAX, f32::min);
        assert!(proven.proven && (proven.matches[1].distance - second).abs() < 1e-4);
    }
}

/// A bound that is too high would lose a reference that is just within the threshold.
#[test]
fn no_bound_rules_out_a_reference_within_the_threshold() {
    let kinds = [
        (Metric::W1, 1.0),
        (Metric::W2, 1.0),
        (Metric::W1, 0.7),
        (Metric::W2, 0.9),
    ];
    for (seed, (metric, share)) in (0..2000).zip(kinds.into_iter().cycle()) {
        let (dims, unit) = (1 + seed as usize % 7, [1e-6, 1.0, 1e9][seed as usize % 3]);
        let mut pair = clouds(seed, 2, dims);
        if seed % 5 == 0 {
            pair[seed as usize % 2].coordinates[0] = 3e4;
        }
        let distance = unit * truth(&pair[0], &pair[1], metric, share);
        (pair.iter_mut().flat_map(|cloud| &mut cloud.coordinates)).for_each(|x| *x *= unit);
        let file = File::of(Settings::new(dims as u16, metric), None, &pair[1..]);
        let options = Options {
            threshold: Some(1.000_01 * distance + 1e-6 * unit),
            solve: Solve {
                share,
                ..Solve::EXACT
            },
            ..Options::EXHAUSTIVE
        };
        let answer = find(&file.gallery(), &pair[0], &options, 1);
        assert!(!(answer.matches.is_empty() && answer.proven), "seed {seed}");
    }
}

#[test]
fn none_of_these_is_proven_for_every_yaw() {
    for metric in [Metric::W1, Metric::W2, Metric::Hausdorff] {
        let (stored, query) = (clouds(10, 8, 2), &clouds(11, 1, 2)[0]);
        let at = |step: u16| turned(query, f32::from(step) * TAU / 360.0);
        let truths = (stored.iter())
            .flat_map(|cloud| (0..360).map(move |step| truth(&at(step), cloud, metric, 1.0)));
        let nearest = truths.fold(f32::MAX, f32::min);
        let file = File::of(Settings::new(2, metric), None, &stored);
        for (factor, is_none) in [(0.8, true), (1.01, false)] {
            let options = Options {
                turns: 8,
                threshold: Some(factor * nearest),
                ..Options::EXHAUSTIVE
            };
            let answer = find(&file.gallery(), query, &options, 1);
            assert_eq!(
                answer.matches.is_empty() && answer.proven,
                is_none,
                "{metric:?}"
            );
        }
    }
}

#[test]
fn a_screened_yaw_search_undoes_a_turn() {
    let (stored, net) = (clouds(9, 30, 2), golden::net());
    let file = File::of(Settings::new(2, Metric::W1), Some(&net), &stored);
    let options = Options {
        turns: yaw::TURNS,
        ..Options::SCREENED
    };
    for (index, cloud) in (0..).zip(&stored) {
        let found = find(&file.gallery(), &turned(cloud, 2.0), &options, 1).matches[0];
        assert!(
            found.index == index && (found.yaw + 2.0).abs() < 2e-3,
            "{found:?}"
        );
    }
}

#[test]
fn a_stored_cloud_is_at_zero_from_itself_in_any_unit() {
    for unit in [1e-6, 1.0, 1e9] {
        let mut stored = clouds(1, 20, 3);
        stored[7].coordinates.fill(3.0);
        stored
            .iter_mut()
            .flat_map(|cloud| &mut cloud.coordinates)
            .for_each(|x| *x *= unit);
        let file = File::of(Settings::new(3, Metric::W1), None, &stored);
        for (index, cloud) in (0..).zip(&stored) {
            let options = Options {
                threshold: Some(0.0),
                ..Options::EXHAUSTIVE
            };
            let matches = find(&file.gallery(), cloud, &options, 2).matches;
            let found: Vec<_> = matches
                .iter()
                .map(|found| (found.index, found.distance))
                .collect();
            assert_eq!(found, [(index, 0.0)], "in units of {unit}");
        }
    }
}

#[test]
fn beyond_the_threshold_the_answer_is_none_of_these() {
    let (stored, query) = (clouds(2, 30, 2), &clouds(3, 1, 2)[0]);
    let truths = stored
        .iter()
        .map(|cloud| truth(query, cloud, Metric::W1, 1.0));
    let nearest = truths.fold(f32::MAX, f32::min);
    for (factor, count) in [(0.999, 0), (1.001, 1)] {
        let threshold = Some(factor * nearest);
        let file = File::of(
            Settings {
                threshold,
                ..Settings::new(2, Metric::W1)
            },
            None,
            &stored,
        );
        let answer = find(&file.gallery(), query, &file.gallery().options(), 5);
        assert_eq!((answer.matches.len(), answer.proven), (count, true));
        let hasty = Options {
            threshold,
            ..Options::screened(1)
        };
        assert!(find(&file.gallery(), query, &hasty, 5).matches.len() <= count);
    }
}

#[test]
fn a_spent_budget_is_reported_beside_bounds_that_hold() {
    let (stored, query) = (clouds(4, 40, 3), &clouds(5, 1, 3)[0]);
    let file = File::of(Settings::new(3, Metric::W2), None, &stored);
    let answer = find(&file.gallery(), query, &Options::screened(2), 6);
    assert_eq!(
        (answer.solves, answer.proven, answer.matches.len()),
        (2, false, 6)
    );
    assert_eq!(
        answer
            .matches
            .iter()
            .filter(|found| found.converged)
            .count(),
        2
    );
    for found in answer.matches {
        let own = truth(query, &stored[found.index as usize], Metric::W2, 1.0);
        assert!((found.bounds.lower..=found.bounds.upper).contains(&own));
    }
}

#[test]
fn a_yaw_search_undoes_a_turn() {
    for (metric, dims) in [(Metric::W1, 2), (Metric::W2, 3), (Metric::Hausdorff, 2)] {
        let stored = clouds(6, 12, dims);
        let file = File::of(Settings::new(dims as u16, metric), None, &stored);
        let options = Options {
            turns: yaw::TURNS,
            ..Options::EXHAUSTIVE
        };
        for (index, cloud) in (0..).zip(&stored) {
            let angle = 0.53 * index as f32;
            let query = turned(cloud, -angle);
            let found = find(&file.gallery(), &query, &options, 1).matches[0];
            let pair = yaw::align(
                query.view(),
                cloud.view(),
                metric,
                yaw::TURNS,
                &Solve::EXACT,
                &mut memory(),
            )
            .unwrap();
            assert_eq!(found.index, index);
            for (yaw, distance) in [
                (found.yaw, found.distance),
                (pair.yaw, pair.solution.distance),
            ] {
                let miss = (yaw - angle + 0.5).rem_euclid(TAU) - 0.5;
                assert!(
                    miss.abs() < 2e-3 && distance < 5e-3,
                    "{metric:?}: {yaw} {distance}"
                );
            }
        }
    }
}

#[test]
fn calls_that_make_no_sense_are_refused() {
    let (stored, settings) = (clouds(7, 5, 1), Settings::new(1, Metric::W1));
    let file = File::of(settings, None, &stored);
    let (gallery, query, options) = (file.gallery(), stored[0].view(), Options::EXHAUSTIVE);
    let search = |query, options, words| {
        let matches = &mut [Match::EMPTY];
        gallery
            .search(query, &options, matches, &mut vec![0; words])
            .map(drop)
    };
    let needed = gallery.sizes(query.count(), &options, 1).local_words();
    let given = needed - 1;
    assert_eq!(
        search(query, options, given),
        Err(TooSmall { needed, given }.into())
    );
    assert_eq!(
        search(
            query,
            Options {
                turns: 8,
                ..options
            },
            9999
        ),
        Err(Error::Yaw)
    );
    let flat = &clouds(7, 1, 2)[0];
    assert_eq!(
        search(flat.view(), options, 9999),
        Err(Error::Dims {
            cloud: 2,
            gallery: 1
        })
    );
    let label = "x".repeat(256);
    let record = write::reference(&settings, None, (0, &label), query, &mut memory()).map(drop);
    assert_eq!(record, Err(Error::Label { bytes: 256 }));
}
