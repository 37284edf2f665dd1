//! Enrolling, searching and exporting, as a program calls them.

use cloudgap::error::Kind;
use cloudgap::export::{self, Stored};
use cloudgap::gallery::{Labelled, Note, Options, SearchOptions, Searcher, enrol};
use cloudgap::{Cloud, Result, progress};
use cloudgap_core::Metric;
use std::ops::ControlFlow;

/// Ten points from `start`, with the last one `stray` farther on.
fn line(start: f64, stray: f64) -> Cloud {
    let point = |step| start + f64::from(step) + if step == 9 { stray } else { 0.0 };
    Cloud::new(1, (0..10).map(point).collect(), None).unwrap()
}

fn lines<const N: usize>(all: [(&str, f64); N]) -> [Result<Labelled>; N] {
    all.map(|(label, start)| Ok(Labelled::new(label, line(start, 0.0))))
}

#[test]
fn changes_and_notes_come_back_as_data() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, mut options) = (folder.path().join("g.cgg"), Options::default());
    let first = enrol(
        &path,
        lines([("a", 0.0), ("a", 0.0), ("b", 50.0)]),
        &options,
    )?;
    assert_eq!((first.changes.added, first.changes.repeated), (2, 1));
    assert!(matches!(
        first.notes[..],
        [Note::Repeated {
            is_copy: true,
            earlier: 0,
            ..
        }]
    ));

    options.remove.labels.push("a".into());
    let second = enrol(&path, lines([("c", 90.0)]), &options)?;
    assert_eq!((second.changes.added, second.changes.removed), (1, 1));
    let gallery = second.file.gallery();
    assert!(gallery.references().map(|held| held.index()).eq([2, 3]));
    assert_eq!(
        enrol(&path, [], &options).unwrap_err().kind(),
        Kind::Options
    );

    let options = export::Options {
        rust: Some(folder.path().into()),
        ..Default::default()
    };
    let exported = export::export(&Stored::load(&path)?, &path, &options)?;
    assert_eq!(exported.paths, [folder.path().join("g.rs")]);
    Ok(())
}

#[test]
fn cancelled_work_saves_nothing() -> Result<()> {
    use cloudgap::monitor::{self, Watcher, calibrate};
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("g.cgg");
    let stop = |_: progress::Report| ControlFlow::Break(());
    let work = || enrol(&path, lines([("a", 0.0)]), &Options::default());
    assert_eq!(
        progress::follow(stop, work).unwrap_err().kind(),
        Kind::Cancelled
    );
    assert!(!path.exists());

    let normal = (0..50).map(|frame| Ok(line(0.01 * f64::from(frame).sin(), 0.0)));
    let work = || calibrate(normal.clone(), &monitor::Options::default());
    assert_eq!(
        progress::follow(stop, work).unwrap_err().kind(),
        Kind::Cancelled
    );
    let file = work()?.file;
    let mut watcher = Watcher::new(file.monitor()?)?;
    let readings = progress::follow(stop, || watcher.watch(&[line(0.0, 0.0)]));
    assert!(matches!(&readings[..], [Err(error)] if error.kind() == Kind::Cancelled));
    Ok(())
}

#[test]
fn a_percentile_is_for_hausdorff_and_equals_a_share() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let distance = |metric, share, percentile| -> Result<f32> {
        let options = Options {
            metric: Some(metric),
            replace: true,
            ..Options::default()
        };
        let file = enrol(&folder.path().join("g.cgg"), lines([("a", 0.0)]), &options)?.file;
        let options = SearchOptions {
            share,
            percentile,
            ..SearchOptions::default()
        };
        let answer = Searcher::with_options(&file, &options)?.search(&line(0.0, 20.0))?;
        Ok(answer.matches[0].distance)
    };
    assert!((distance(Metric::Hausdorff, None, None)? - 20.0).abs() < 0.01);
    let trimmed = distance(Metric::Hausdorff, None, Some(75.0))?;
    assert!(trimmed < 0.01);
    assert_eq!(trimmed, distance(Metric::Hausdorff, Some(0.75), None)?);
    for (metric, share, percentile) in [
        (Metric::W1, None, 75.0),
        (Metric::Hausdorff, Some(0.75), 75.0),
        (Metric::Hausdorff, None, 101.0),
    ] {
        let error = distance(metric, share, Some(percentile)).unwrap_err();
        assert_eq!(error.kind(), Kind::Options);
    }
    Ok(())
}
