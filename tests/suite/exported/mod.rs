//! Firmware that is written as the manual says, with an exported monitor and its workspace, against
//! the host. It gets the frames as they were recorded.

pub mod logs;

use crate::manual::page::Page;
use anyhow::{Context, Result, ensure};
use cloudgap_core::monitor::Method;
use cloudgap_tests::c::Machine;
use cloudgap_tests::emulator::{Core, Input, Output};
use cloudgap_tests::{cloudgap, cross_build, cross_built, scenes, stdout_of};
use logs::Log;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A folder that holds each log's monitor, and nothing else.
fn save(logs: &[Log], language: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("exported-{language}"));
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    for log in logs {
        log.file.save(&folder.join(format!("{}.cgm", log.name)))?;
    }
    Ok(folder)
}

fn block(page: &str, kind: &str) -> Result<String> {
    let mut blocks = Page::load(page)?.blocks.into_iter();
    let block = blocks.find(|block| block.kind == kind);
    Ok(block.context("the page has no such block")?.text)
}

/// Holds a program's alarms and distances to the host's, frame by frame.
fn check(program: &Path, index: usize, log: &Log) -> Result<()> {
    let mut input = Input::default();
    input.value(index as u32).value(log.frames.len() as u32);
    for frame in &log.frames {
        input.slice(&frame.narrow(&vec![0.0; frame.dims()]).coordinates);
    }
    let mut output = Output::parse(&Machine::M4F.run(program, &input)?)?;

    let monitor = log.file.monitor()?;
    let tolerance = match monitor.settings().method {
        Method::ProductNet => 0.0,
        Method::Sinkhorn => 0.02,
        Method::Exact | Method::Gpw => 1e-4,
    };
    let mut alarms = Vec::new();
    for (frame, reading) in scenes::readings(monitor, &log.frames)?.iter().enumerate() {
        let (found, alarm) = (output.take::<f32>()?, reading.verdict.alarm.is_some());
        let gap = (reading.verdict.gap).filter(|_| monitor.settings().window.is_none());
        let distance = gap.map_or(0.0, |gap| gap.distance);
        // The reference is among the frames, at a distance of mere rounding.
        let slack = tolerance * distance.max(monitor.noise().threshold);
        ensure!(
            found[0] == f32::from(alarm) && (found[1] - distance).abs() <= slack,
            "frame {frame}: the device gave {found:?}, the host {alarm} and {distance}"
        );
        alarms.push(alarm);
    }
    let is_quiet = !alarms[..log.normal].contains(&true);
    ensure!(
        is_quiet && alarms[log.normal + 7],
        "the host gave {alarms:?}"
    );
    Ok(())
}

/// Tests every log, and names each one that fails.
fn for_all(logs: &[Log], test: impl Fn(usize, &Log) -> Result<()> + Sync) -> Result<()> {
    let failure = |(index, log): (usize, &Log)| {
        let error = test(index, log).err()?;
        Some(format!("{}: {error:#}", log.name))
    };
    let failures: Vec<_> = logs.par_iter().enumerate().filter_map(failure).collect();
    ensure!(failures.is_empty(), failures.join("\n"));
    Ok(())
}

#[test]
fn the_c_guides_firmware_makes_the_hosts_decisions() -> Result<()> {
    let logs = logs::all()?;
    let folder = save(&logs, "c")?;
    std::fs::write(folder.join("guide.h"), block("docs/c.md", "c")?)?;
    let built = Machine::M4F.build("tests/c", "guides", Some(&folder))?;
    for_all(&logs, |_, log| {
        check(&built.with_file_name(log.name), 0, log)
    })
}

#[test]
fn the_rust_guides_firmware_makes_the_hosts_decisions() -> Result<()> {
    let mut logs = logs::all()?;
    logs.retain(|log| (log.file.monitor()).is_ok_and(|it| it.settings().window.is_none()));
    let (folder, guide) = (save(&logs, "rust")?, block("docs/guides/alarm.md", "rust")?);
    let (mut source, mut guards) = (String::new(), String::new());
    for Log { name, .. } in &logs {
        let mut export = cloudgap(["export", &format!("{name}.cgm"), "--rust", "."]);
        stdout_of(export.current_dir(&folder))?;
        let path = folder.join(format!("{name}.rs"));
        source += &format!("mod {name} {{\n#[path = {path:?}]\n{guide}caller!();\n}}\n");
        guards += &format!("{name}::run, ");
    }
    source += &format!("const GUARDS: &[fn(&mut Host) -> Result<(), Failure>] = &[{guards}];");
    std::fs::write(folder.join("guides.rs"), source)?;

    let mut cargo = cross_build("tests/device", Core::M4F.target);
    cargo.args(["-p", "programs", "--bin", "guide", "--features", "guide"]);
    stdout_of(cargo.env("GUIDES", folder.join("guides.rs")))?;
    let program = cross_built(Core::M4F.target, "guide");
    for_all(&logs, |index, log| check(&program, index, log))
}
