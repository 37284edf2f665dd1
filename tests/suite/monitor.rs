//! Monitors on real scans, and on emulated cores.

use anyhow::{Context, Result};
use cloudgap::Cloud;
use cloudgap::compare::Method;
use cloudgap::monitor::{Options, calibrate};
use cloudgap_core::Metric;
use cloudgap_core::monitor::Cause;
use cloudgap_core::prepare::Recipe;
use cloudgap_tests::emulator::Core;
use cloudgap_tests::scenes::{self, Scene};
use std::ops::Range;

const NO_OBJECT: Range<usize> = 0..0;
const HELD_OUT: usize = 3000;
const OBJECTS: usize = 25;

/// Shares, over all the scenes.
#[derive(Debug, Default)]
struct Score {
    /// Of each scene's held-out normal frames, those over the threshold. In rising order.
    over: Vec<f64>,
    /// Of held-out normal frames, those with the alarm on.
    alarmed: f64,
    /// Of objects, those that raise the alarm within five frames, and those then pointed at.
    found: f64,
    located: f64,
}

impl Score {
    fn mean_over(&self) -> f64 {
        self.over.iter().sum::<f64>() / self.over.len() as f64
    }
}

/// On `scenes` scans, spread evenly over two buildings' logs, learning from `frames` of each.
fn score(options: &Options, lost: f64, scenes: usize, frames: usize) -> Result<Option<Score>> {
    let mut score = Score::default();
    let trial = 1.0 / (scenes * OBJECTS) as f64;
    for index in 0..scenes {
        let (log, scans) = [("intel", 2672), ("fr079", 1464)][index % 2];
        let Some(mut scene) = Scene::real(log, (2 * index + 1) * scans / (2 * scenes))? else {
            return Ok(None);
        };
        scene.lost = lost;
        let file = calibrate(
            scene.frames(frames, &NO_OBJECT).into_iter().map(Ok),
            options,
        )?
        .file;
        let monitor = file.monitor()?;
        let normal = scenes::readings(monitor, &scene.frames(HELD_OUT, &NO_OBJECT))?;
        score
            .over
            .push(normal.iter().filter(|r| r.verdict.over).count() as f64 / HELD_OUT as f64);
        score.alarmed += normal.iter().filter(|r| r.verdict.alarm.is_some()).count() as f64
            / (HELD_OUT * scenes) as f64;
        for _ in 0..OBJECTS {
            let object = scene.place_object();
            let readings = scenes::readings(monitor, &scene.frames(5, &object))?;
            if let Some(change) = readings.iter().find_map(|reading| reading.change) {
                score.found += trial;
                score.located += trial * f64::from(scene.is_on(&object, change.position));
            }
        }
    }
    score.over.sort_by(f64::total_cmp);
    Ok(Some(score))
}

fn solver(metric: Metric) -> Options {
    Options {
        method: Some(Method::Exact),
        metric: Some(metric),
        ..Options::default()
    }
}

#[test]
fn by_default_it_keeps_its_false_alarm_rate_and_points_at_objects() -> Result<()> {
    let Some(score) = score(&Options::default(), 0.0, 20, 5000)? else {
        return Ok(());
    };
    println!("{score:?}");
    let in_range = |over: f64| (0.005..=0.02).contains(&over);
    let scenes_in_range = score.over.iter().filter(|&&over| in_range(over)).count();
    assert!(
        in_range(score.mean_over()) && scenes_in_range == 20,
        "{score:?}"
    );
    assert!(score.alarmed < 1e-3 && score.located >= 0.95, "{score:?}");
    Ok(())
}

#[test]
fn by_default_it_finds_objects_among_returns_that_come_and_go() -> Result<()> {
    for lost in [0.001, 0.01] {
        let Some(score) = score(&Options::default(), lost, 8, 1000)? else {
            return Ok(());
        };
        let keeps_its_rate = (0.005..=0.02).contains(&score.mean_over());
        assert!(keeps_its_rate && score.located >= 0.95, "{lost}: {score:?}");
    }
    Ok(())
}

#[test]
#[ignore = "it prints the table of docs/benchmarks.md"]
fn table() -> Result<()> {
    let percentile = Options {
        percentile: Some(98.0),
        ..solver(Metric::Hausdorff)
    };
    let network = Options {
        method: Some(Method::ProductNet),
        ..Options::default()
    };
    for lost in [0.0, 0.01, 0.05] {
        for (name, options, scenes) in [
            ("default", &Options::default(), 20),
            ("productnet", &network, 20),
            ("exact", &solver(Metric::W1), 4),
            ("hausdorff", &percentile, 20),
        ] {
            let score = score(options, lost, scenes, 1000)?.context("it needs ../shared")?;
            let shares = [
                score.mean_over(),
                score.over[0],
                score.over[scenes - 1],
                score.alarmed,
                score.found,
                score.located,
            ];
            let [over, least, most, alarmed, found, located] = shares.map(|share| 100.0 * share);
            println!(
                "{name}, {lost} lost, {scenes} scenes: over {over:.2}% ({least:.2} to {most:.2}), alarm on {alarmed:.3}%, found {found:.1}%, located {located:.1}%"
            );
        }
    }
    Ok(())
}

#[test]
fn every_core_learns_the_hosts_threshold_and_gives_its_decisions() -> Result<()> {
    let mut scene = Scene::simulated(40);
    let normal = scene.frames(31, &NO_OBJECT);
    let blind = vec![Cloud::new(2, vec![99.0, 0.0], None)?; 3];
    let object = scene.place_object();
    let frames = [
        scene.frames(10, &NO_OBJECT),
        scene.frames(4, &object),
        blind,
        scene.frames(5, &NO_OBJECT),
    ]
    .concat();
    // A quantised network gives the same bits, and Sinkhorn stops anywhere within its tolerance.
    for (options, tolerance) in [
        (Options::default(), 0.0),
        (solver(Metric::W1), 1e-4),
        (solver(Metric::Hausdorff), 1e-4),
        (
            Options {
                method: Some(Method::Sinkhorn),
                ..Options::default()
            },
            0.01,
        ),
        (
            Options {
                model: Some(scenes::map(2)?),
                ..Options::default()
            },
            1e-3,
        ),
    ] {
        let options = Options {
            reference: Some(normal[0].clone()),
            recipe: Recipe {
                range: Some([0.01, 50.0]),
                ..Recipe::NONE
            },
            ..options
        };
        let file = calibrate(normal[1..].iter().cloned().map(Ok), &options)?.file;
        let monitor = file.monitor()?;
        let (expected, noise) = (scenes::readings(monitor, &frames)?, monitor.noise());
        let alarms = [9, 13, 16, 21].map(|frame| expected[frame].verdict.alarm);
        assert_eq!(
            alarms,
            [None, Some(Cause::Change), Some(Cause::Blind), None]
        );
        for core in Core::ALL {
            let context = || format!("{:?} on {}", monitor.settings().method, core.target);
            let mut output = core.run("monitor", &scenes::input(&monitor, false, &[], &frames))?;
            scenes::check(&mut output, &expected, tolerance).with_context(context)?;

            let mut output =
                core.run("monitor", &scenes::input(&monitor, true, &normal, &frames))?;
            let threshold = output.take::<f32>()?[0];
            assert!(
                (threshold - noise.threshold).abs() <= 2.0 * tolerance * threshold,
                "{}: {threshold}",
                context()
            );
            scenes::check(&mut output, &expected, tolerance).with_context(context)?;
        }
    }
    Ok(())
}
