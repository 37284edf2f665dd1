//! The guides' own commands, on generated recordings and the emulated board.

use super::inputs::scans;
use super::page::Page;
use super::reader::Reader;
use anyhow::{Context, Result};
use cloudgap::Cloud;
use cloudgap::cloud::Narrowed;
use cloudgap_tests::generated::save_table;
use cloudgap_tests::json_lines;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::Value;
use std::path::Path;

const PLACES: &str = "docs/guides/places.md";
const GESTURES: &str = "docs/guides/gestures.md";
const ALARM: &str = "docs/guides/alarm.md";
pub const PAGES: [&str; 3] = [PLACES, GESTURES, ALARM];

/// Follows a guide on the recordings in `folder`, and gives each command with its JSON.
fn follow(guide: &str, folder: &Path) -> Result<Vec<(String, Vec<Value>)>> {
    let page = Page::load(guide)?;
    let mut reader = Reader::new(&page)?;
    reader.json = true;
    reader.copy_in(folder)?;
    let printed = reader.follow()?.into_iter();
    printed
        .map(|(line, stdout)| Ok((line, json_lines(&stdout)?)))
        .collect()
}

/// What the first command that has these words printed.
fn printed<'r>(results: &'r [(String, Vec<Value>)], words: &str) -> Result<&'r [Value]> {
    let found = results.iter().find(|(line, _)| line.contains(words));
    Ok(&found.with_context(|| format!("no command has {words}"))?.1)
}

fn first_labels(lines: &[Value]) -> Vec<&str> {
    let labels = lines
        .iter()
        .map(|line| line["matches"][0]["label"].as_str());
    labels.map(|label| label.unwrap_or("none")).collect()
}

/// A scan with 1 cm of fresh noise, and turned by `yaw`.
fn seen_again(scan: &Cloud, yaw: f32, rng: &mut ChaCha8Rng) -> Narrowed {
    let (mut scan, (sin, cos)) = (scan.narrow(&[0.0; 2]), yaw.sin_cos());
    for point in scan.coordinates.as_chunks_mut().0 {
        let [x, y] = point.map(|metres| metres + rng.random_range(-0.017..0.017));
        *point = [cos * x - sin * y, sin * x + cos * y];
    }
    scan
}

#[test]
fn places() -> Result<()> {
    let (folder, rng) = (tempfile::tempdir()?, &mut ChaCha8Rng::seed_from_u64(1));
    let path = |name: &str| folder.path().join(name);
    let mut later = Vec::new();
    for (seed, place) in (1..).zip(["dock", "hall", "store"]) {
        let scans = scans(seed, 8);
        let drive: Vec<_> = scans
            .iter()
            .map(|scan| seen_again(scan, 0.0, rng))
            .collect();
        save_table(&path(&format!("tour/{place}/scans.csv")), &drive)?;
        later.push(seen_again(&scans[4], 0.0, rng));
    }
    let (porch, turned) = (&scans(9, 1)[0], seen_again(&scans(2, 8)[4], 2.0, rng));
    later.push(seen_again(porch, 0.0, rng));
    save_table(&path("later.csv"), &later)?;
    save_table(&path("turned.csv"), &[turned])?;
    save_table(&path("porch.csv"), &[seen_again(porch, 0.0, rng)])?;

    let results = follow(PLACES, folder.path())?;
    for command in ["search places.cgg later.csv", "$PORT search later.csv"] {
        let labels = first_labels(printed(&results, command)?);
        assert_eq!(labels, ["dock", "hall", "store", "none"], "{command}");
    }
    let turned = printed(&results, "--yaw")?;
    assert_eq!(first_labels(turned), ["hall"]);
    let yaw = turned[0]["matches"][0]["yaw"].as_f64().context("no yaw")?;
    assert!((yaw + 2.0).cos() > 0.998, "{yaw}");
    assert_eq!(printed(&results, "download")?[0]["references"], 25);
    Ok(())
}

/// A hand that moves along `way` for 16 frames, somewhere before the radar, with a ghost.
fn gesture(way: [f32; 3], rng: &mut ChaCha8Rng) -> String {
    let start = [0.0, 1.5, 0.0].map(|metres: f32| metres + rng.random_range(-0.5..0.5));
    let mut table = String::from("x,y,z,t\n4,5,1,8\n");
    for frame in (0..16).flat_map(|frame| [frame; 5]) {
        let along = |axis: usize| start[axis] + way[axis] * frame as f32 / 16.0;
        let [x, y, z] = [0, 1, 2].map(|axis| along(axis) + rng.random_range(-0.06..0.06));
        table += &format!("{x},{y},{z},{frame}\n");
    }
    table
}

#[test]
fn gestures() -> Result<()> {
    let (folder, rng) = (tempfile::tempdir()?, &mut ChaCha8Rng::seed_from_u64(1));
    // Left and right differ in time alone.
    let ways = [
        ("left", [-0.5, 0.0, 0.0]),
        ("push", [0.0, -0.5, 0.0]),
        ("right", [0.5, 0.0, 0.0]),
    ];
    for (name, way) in ways {
        let takes = (0..20).map(|take| format!("gestures/{name}/{take}.csv"));
        for file in takes.chain([format!("trial/{name}.csv")]) {
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().context("no folder")?)?;
            std::fs::write(path, gesture(way, rng))?;
        }
    }

    let results = follow(GESTURES, folder.path())?;
    for command in ["search gestures.cgg trial", "$PORT search trial"] {
        let labels = first_labels(printed(&results, command)?);
        assert_eq!(labels, ways.map(|(name, _)| name), "{command}");
    }
    Ok(())
}

#[test]
fn alarm() -> Result<()> {
    let (folder, rng) = (tempfile::tempdir()?, &mut ChaCha8Rng::seed_from_u64(1));
    let room = &scans(1, 1)[0];
    let mut frames = |count| {
        (0..count)
            .map(|_| seen_again(room, 0.0, rng))
            .collect::<Vec<_>>()
    };
    let (quiet, mut today) = (frames(1000), frames(30));
    // From frame 10 to 19, something stands at half the range of a tenth of the beams.
    let beams = room.len() / 10;
    for frame in &mut today[10..20] {
        (frame.coordinates.iter_mut().skip(2 * beams).take(2 * beams)).for_each(|x| *x *= 0.5);
    }
    save_table(&folder.path().join("quiet.csv"), &quiet)?;
    save_table(&folder.path().join("today.csv"), &today)?;

    let results = follow(ALARM, folder.path())?;
    for command in ["watch room.cgm today.csv", "$PORT replay today.csv"] {
        let events = printed(&results, command)?.iter().take(2);
        let events: Vec<_> = events
            .map(|line| (line["frame"].as_u64(), line["cause"].as_str()))
            .collect();
        assert_eq!(events[0], (Some(12), Some("change")), "{command}");
        assert_eq!(events[1].0, Some(22), "{command}");
    }
    Ok(())
}
