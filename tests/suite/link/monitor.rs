//! A monitor's origin and its limit on points, over the link and through the core's own calls.

use super::bench::Chip;
use super::{refusal, upload};
use crate::exported::logs::wall;
use anyhow::{Context, Result};
use cloudgap::Cloud;
use cloudgap::compare::Method;
use cloudgap::monitor::{Options, calibrate};
use cloudgap_core::monitor::State;
use cloudgap_core::prepare::Points;
use cloudgap_core::storage::Kind;
use cloudgap_tests::{generated, scenes};
use std::num::NonZeroU32;

fn exact() -> Options {
    Options {
        method: Some(Method::Exact),
        ..Options::default()
    }
}

#[test]
fn map_coordinates_keep_their_millimetres_and_lose_their_origin_once() -> Result<()> {
    let site = |east: f64| wall(&[500_000.0 + east, 5_527_515.0], 0.3, &[0.001; 2], 0);
    let file = calibrate(site(0.0).into_iter().take(50).map(Ok), &exact())?.file;
    let (monitor, device) = (file.monitor()?, &mut Chip::new().connect()?);
    upload(device, Kind::Model, file.bytes())?;

    let frames = [&site(0.0)[50..54], &site(0.004)[54..58]].concat();
    let readings = scenes::readings(monitor, &frames)?;
    assert!(readings[3].verdict.alarm.is_none() && readings[7].verdict.alarm.is_some());
    let (origin, state) = (monitor.settings().origin, &mut State::new());
    let memory = &mut vec![0; monitor.sizes(64)?.fast_words()];
    for (frame, host) in frames.iter().zip(readings) {
        let (watched, _) = device.watch_from(&frame.narrow(&origin[..2]), origin)?;
        assert_eq!(
            (watched.verdict, watched.change),
            (Some(host.verdict), host.change)
        );

        let (doubles, mut buffer) = (frame.points().collect::<Vec<_>>().concat(), [[0.0; 2]; 64]);
        let points = &mut Points::new(&mut buffer)?;
        assert_eq!(
            monitor.watch_f64(state, &doubles, points, memory)?,
            host.verdict
        );
        let [_, north, _] = monitor.locate(points.cloud()?, memory)?.position;
        assert!((north - 5_527_515.0).abs() < 2.0, "{north}");
    }

    // A sensor's own `f32` loses half a metre, and no more.
    let (watched, _) = device.watch(&frames[0].narrow(&[0.0; 2]))?;
    let gap = watched.verdict.and_then(|verdict| verdict.gap);
    assert!(gap.context("no distance")?.distance < 0.25);
    Ok(())
}

#[test]
fn a_monitor_whose_frames_would_not_fit_is_refused_with_points_that_do() -> Result<()> {
    let frame = |seed, points| {
        let values = generated::cloud(seed, points, 2, false).coordinates;
        Cloud::new(2, values.into_iter().map(f64::from).collect(), None)
    };
    let learn = |points| {
        let mut options = Options {
            metric: Some(cloudgap_core::Metric::Hausdorff),
            ..exact()
        };
        options.recipe.points = NonZeroU32::new(points);
        let sizes = (0..30).map(|seed| frame(seed, if seed < 5 { 50 } else { 1500 }));
        anyhow::Ok(calibrate(sizes, &options)?.file)
    };
    let device = &mut Chip::new().connect()?;
    let refusal = refusal(upload(device, Kind::Model, learn(0)?.bytes()));
    let (_, room) = refusal.split_once("--points ").context(refusal.clone())?;
    let (file, large) = (learn(room.parse()?)?, frame(30, room.parse()?)?);
    upload(device, Kind::Model, file.bytes())?;
    let (watched, _) = device.watch(&large.narrow(&[0.0; 2]))?;
    let host = scenes::readings(file.monitor()?, &[large])?;
    assert_eq!(watched.verdict, Some(host[0].verdict));
    Ok(())
}
