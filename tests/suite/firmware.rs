//! The firmware example in QEMU, driven over its terminal, against the host.

use crate::exported::logs;
use anyhow::{Context, Result, ensure};
use cloudgap::cloud::Narrowed;
use cloudgap::device::{Compared, Device};
use cloudgap::model::ModelFile;
use cloudgap::network::{Precision, Preset};
use cloudgap_core::link::{self, Method};
use cloudgap_core::productnet::builtin;
use cloudgap_core::transport::exact::OPTIMUM;
use cloudgap_tests::board::Board;
use cloudgap_tests::{cloudgap, generated, json_lines};
use serde_json::Value;
use serialport::{SerialPort, TTYPort};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// Two thirds of what memory.x gives it.
const STACK_BYTES: u64 = 16 * 1024;

/// Sends each pair to the device, holds its answers to the host's bits, and gives its distances.
pub fn assert_agrees(
    device: &mut Device,
    model: &ModelFile,
    pairs: &[[Narrowed; 2]],
) -> Result<Vec<f32>> {
    let net = model.productnet()?;
    let (id, mut workspace) = (net.model().id(), vec![0; net.shape().workspace_words()]);
    let mut distances = Vec::new();
    for [a, b] in pairs {
        let mut sketch = |cloud: &Narrowed| {
            let totals = net.pooled(cloud.view()?, &mut workspace)?;
            assert_eq!(device.pooled(id, cloud)?, link::checksum(totals));
            let values = vec![0.0; net.shape().sketch_len];
            anyhow::Ok(net.sketch_in(values, cloud.view()?, &mut workspace)?)
        };
        let host = net.distance(&sketch(a)?, &sketch(b)?)?;
        let (answer, _) = device.compare([a, b], Method::Model(id), OPTIMUM)?;
        assert_eq!(answer, Compared::Estimate(host));
        distances.push(host.value);
    }
    Ok(distances)
}

/// A board, and a folder in which commands run.
struct Desk {
    board: Board,
    folder: TempDir,
}

impl Desk {
    fn new() -> Result<Self> {
        let (board, folder) = (Board::start()?, tempfile::tempdir()?);
        Ok(Self { board, folder })
    }

    fn save(&self, name: &str, clouds: &[Narrowed]) -> Result<()> {
        generated::save_table(&self.folder.path().join(name), clouds)
    }

    fn run(&self, mut command: Command, words: &str) -> Result<(i32, Vec<Value>, String)> {
        command.args(words.split(' ')).arg("--json");
        let output = command.current_dir(&self.folder).output()?;
        let status = output.status.code().context("it was killed")?;
        let stderr = String::from_utf8(output.stderr)?;
        Ok((status, json_lines(&output.stdout)?, stderr))
    }

    fn succeed(&self, command: Command, words: &str) -> Result<(i32, Vec<Value>)> {
        let (status, lines, stderr) = self.run(command, words)?;
        ensure!(status != 2, "{words}: {stderr}");
        Ok((status, lines))
    }

    fn host(&self, words: &str) -> Result<(i32, Vec<Value>)> {
        self.succeed(cloudgap([]), words)
    }

    fn device(&self, words: &str) -> Result<(i32, Vec<Value>)> {
        self.succeed(self.board.cloudgap(), words)
    }

    fn refusal(&self, words: &str) -> Result<String> {
        let (status, _, stderr) = self.run(self.board.cloudgap(), words)?;
        ensure!(status == 2, "{words} was not refused");
        Ok(stderr)
    }

    /// Holds the device's status and every key of its lines to the host's.
    fn assert_same(&self, host: &str, device: &str, tolerance: f64) -> Result<Vec<Value>> {
        let (expected, found) = (self.host(host)?, self.device(device)?);
        assert_eq!((found.0, found.1.len()), (expected.0, expected.1.len()));
        for (expected, found) in expected.1.iter().zip(&found.1) {
            let same = holds(found, expected, tolerance);
            assert!(same, "{device} gave\n{found}, not\n{expected}");
        }
        Ok(found.1)
    }

    fn assert_stack_suffices(&self) -> Result<()> {
        let peak = self.device("info")?.1[0]["peak_stack_bytes"].as_u64();
        println!("peak stack: {peak:?} bytes");
        assert!((1000..STACK_BYTES).contains(&peak.context("no stack")?));
        Ok(())
    }
}

/// Whether `found` has all that `expected` has. Solvers may take other paths on other processors,
/// and only the host ranks features.
fn holds(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| {
                let same = |found| holds(found, expected, tolerance);
                ["iterations", "features"].contains(&key.as_str())
                    || found.get(key).is_some_and(same)
            })
        }
        (Value::Array(found), Value::Array(expected)) => {
            let same = |(found, expected)| holds(found, expected, tolerance);
            found.len() == expected.len() && found.iter().zip(expected).all(same)
        }
        _ => match (found.as_f64(), expected.as_f64()) {
            (Some(found), Some(expected)) => {
                (found - expected).abs() <= tolerance * (expected.abs() + 0.01)
            }
            _ => found == expected,
        },
    }
}

fn clouds(seeds: std::ops::Range<u64>, points: usize, dims: usize) -> Vec<Narrowed> {
    let cloud = |seed| generated::cloud(seed, points + seed as usize % 7, dims, false);
    seeds.map(cloud).collect()
}

#[test]
fn it_gives_the_hosts_bits_after_noise_on_its_line() -> Result<()> {
    let board = Board::start()?;
    let mut line = std::fs::OpenOptions::new().write(true).open(board.port())?;
    line.write_all(b"\0\x03hello\0")?;
    line.write_all(&[7; 2000])?;
    for (dims, bytes) in [(2, builtin::W1_2D), (3, builtin::W1_3D)] {
        let cloud =
            |seed| generated::cloud(seed, 1 + seed as usize * 37 % 130, dims, seed % 3 == 1);
        let pairs: Vec<_> = (0..4).map(|i| [cloud(2 * i), cloud(2 * i + 1)]).collect();
        assert_agrees(&mut board.device()?, &ModelFile::from_bytes(bytes)?, &pairs)?;
    }
    Ok(())
}

#[test]
fn it_compares_by_every_method_as_the_host_does() -> Result<()> {
    let desk = Desk::new()?;
    desk.save("a.csv", &clouds(0..3, 40, 3))?;
    let mut far = clouds(0..2, 40, 2);
    (far.iter_mut().flat_map(|cloud| &mut cloud.coordinates)).for_each(|x| *x += 100.0);
    desk.save("far.csv", &far)?;
    let list = "a,b\na.csv#0,a.csv#1\na.csv#2,a.csv#1\n";
    std::fs::write(desk.folder.path().join("list.csv"), list)?;

    for (flags, tolerance) in [
        ("--pairs list.csv --method productnet", 0.0),
        (
            "a.csv#0 a.csv#1 --method productnet --centre --threshold 0.01",
            1e-5,
        ),
        ("far.csv#0 far.csv#1 --method productnet", 0.0),
        ("a.csv#0 a.csv#1", 1e-4),
        ("a.csv#0 a.csv#1 --threshold 0.01", 1e-4),
        ("--pairs list.csv", 1e-4),
        ("far.csv#0 far.csv#1 --method exact", 1e-4),
        ("a.csv#0 a.csv#1 --metric w2", 1e-4),
        ("a.csv#0 a.csv#1 --share 0.8 --points 30", 1e-4),
        ("a.csv#0 a.csv#1 --method sinkhorn", 2e-2),
        ("a.csv#0 a.csv#1 --metric hausdorff --percentile 90", 1e-5),
    ] {
        let command = format!("compare {flags}");
        desk.assert_same(&command, &command, tolerance)?;
    }
    let line = &desk.device("compare a.csv#0 a.csv#1")?.1[0];
    assert_eq!(line["method"], "exact");
    assert!(line["microseconds"].as_u64() > Some(0) && line["emulated"] == true);

    let w2 = "compare a.csv#0 a.csv#1 --model w2.cgm";
    std::fs::write(desk.folder.path().join("w2.cgm"), builtin::W2_3D)?;
    assert!(desk.refusal(w2)?.contains("does not hold this model"));
    let no_map = desk.refusal("compare a.csv#0 a.csv#1 --method gpw")?;
    assert!(no_map.contains("cannot fit a map"));
    // An upload changes no default.
    desk.device("upload w2.cgm")?;
    for command in [
        w2,
        "compare --pairs list.csv",
        "compare --pairs list.csv --method productnet",
    ] {
        desk.assert_same(command, command, 1e-4)?;
    }
    desk.save("huge.csv", &clouds(0..2, 10_000, 3))?;
    assert!((desk.refusal("compare huge.csv#0 huge.csv#1")?).contains("has room for 8789"));
    desk.assert_stack_suffices()
}

#[test]
fn it_compares_windows_of_128_features_with_an_uploaded_map() -> Result<()> {
    let mut desk = Desk::new()?;
    desk.save("gas.csv", &clouds(0..6, 64, 128))?;
    desk.host("train gpw gas.csv --standardise --latent 4 --arch linear --effort 0.02 -o map.cgm")?;
    desk.device("upload map.cgm")?;
    desk.board.cut_power()?;
    let pair = "compare gas.csv#0 gas.csv#1 --model map.cgm";
    desk.assert_same(pair, pair, 1e-3)?;
    desk.assert_stack_suffices()
}

#[test]
fn its_gallery_outlasts_the_power_and_is_searched_as_on_the_host() -> Result<()> {
    let mut desk = Desk::new()?;
    desk.save("places.csv", &clouds(0..20, 40, 2))?;
    desk.save("here.csv", &clouds(20..23, 40, 2))?;
    assert!(
        desk.refusal("search here.csv")?
            .contains("holds no gallery")
    );
    desk.device("enrol places.csv#0..18 --points 24 --centre")?;
    desk.board.cut_power()?;
    desk.device("enrol places.csv#18.. --label attic")?;
    desk.device("remove 3 5")?;
    assert!(desk.refusal("remove 4 5")?.contains("no reference 5"));
    assert!((desk.refusal("enrol here.csv --points 9")?).contains("other steps"));
    desk.board.cut_power()?;

    desk.host("enrol places.csv#0..18 --points 24 --centre -o host.cgg")?;
    desk.host("enrol places.csv#18.. --label attic -o host.cgg")?;
    desk.host("enrol --remove 3,5 -o host.cgg")?;
    desk.device("download -o saved.cgg")?;
    assert_eq!(desk.device("list")?.1.len(), 18);
    for (gallery, flags) in [
        ("host.cgg", "--top 3"),
        ("saved.cgg", "--exhaustive --top 16"),
        ("host.cgg", "--threshold 0.0001"),
        ("host.cgg", "--yaw --turns 8 --top 1"),
    ] {
        let (host, device) = (format!("search {gallery} here.csv"), "search here.csv");
        desk.assert_same(
            &format!("{host} {flags}"),
            &format!("{device} {flags}"),
            1e-3,
        )?;
    }

    assert_eq!(desk.device("remove --label attic")?.1.len(), 2);
    assert!(
        desk.refusal("upload host.cgg")?
            .contains("16 references, which would be lost")
    );
    assert!(desk.refusal("download -o saved.cgg")?.contains("exists"));
    let gallery = &desk.device("upload host.cgg --replace")?.1[0]["gallery"];
    assert!(gallery["references"] == 18 && gallery["screened"] == true);
    assert!(
        gallery["bytes"].as_u64() < Some(10_000),
        "it carries the firmware's own model"
    );
    desk.assert_stack_suffices()
}

#[test]
fn its_monitor_outlasts_the_power_and_decides_as_on_the_host() -> Result<()> {
    let mut desk = Desk::new()?;
    let frame = |seed, shift| {
        let mut frame = generated::cloud(0, 30, 2, false);
        let noise = generated::cloud(seed, 30, 2, false).coordinates;
        (frame.coordinates.iter_mut().zip(noise)).for_each(|(x, noise)| *x += 0.02 * noise + shift);
        frame
    };
    desk.save(
        "quiet.csv",
        &Vec::from_iter((1..60).map(|seed| frame(seed, 0.0))),
    )?;
    let mut today = Vec::from_iter((60..72).map(|seed| frame(seed, 0.3 * f32::from(seed > 65))));
    today[3].coordinates.fill(f32::NAN);
    desk.save("today.csv", &today)?;
    assert!(
        desk.refusal("replay today.csv")?
            .contains("holds no monitor")
    );

    for flags in [
        "--method exact --slide 60",
        "--metric hausdorff --points 20",
    ] {
        desk.host(&format!("calibrate quiet.csv -o room.cgm {flags}"))?;
        desk.device("upload room.cgm")?;
        desk.board.cut_power()?;
        // The second run must not start with the first one's alarm.
        for _ in 0..2 {
            let lines = desk.assert_same("watch room.cgm today.csv", "replay today.csv", 1e-3)?;
            assert!(lines[3]["empty"] == true && lines[11]["cause"] == "change");
        }
    }
    desk.assert_stack_suffices()
}

#[test]
fn it_replays_logs_with_an_origin_and_larger_frames_as_the_host_watches_them() -> Result<()> {
    let desk = Desk::new()?;
    let names = ["stored", "wall_far", "wall_far_sliding", "grow"];
    for log in logs::all()?.iter().filter(|log| names.contains(&log.name)) {
        let frames = log.frames[log.normal - 2..][..10].iter();
        let raw = frames.map(|frame| frame.narrow(&vec![0.0; frame.dims()]));
        desk.save("today.csv", &Vec::from_iter(raw))?;
        log.file.save(&desk.folder.path().join("room.cgm"))?;
        desk.device("upload room.cgm")?;
        let lines = desk.assert_same("watch room.cgm today.csv", "replay today.csv", 1e-4)?;
        assert!(lines[1]["alarm"] == false && lines[9]["alarm"] == true);
    }
    desk.assert_stack_suffices()
}

#[test]
fn a_bad_model_stops_the_build() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("cut.cgm");
    let model = generated::network(2, &Preset::Small.widths()).export(Precision::I16, None)?;
    std::fs::write(&path, &model.bytes()[..1000])?;
    let failure = |path: &Path| Board::with_model(path).err().unwrap().to_string();
    assert!(failure(&path).contains("cut.cgm: the model is cut short"));
    assert!(failure(&folder.path().join("absent.cgm")).contains("absent.cgm: No such file"));
    Ok(())
}

#[test]
fn a_silent_or_absent_port_is_reported() -> Result<()> {
    let (_other_end, terminal) = TTYPort::pair()?;
    let silent = terminal.name().context("the terminal has no name")?;
    let folder = tempfile::tempdir()?;
    let absent = folder.path().join("tty").display().to_string();
    for (port, cause) in [(silent, "no answer in 500ms"), (absent, "cannot open")] {
        let output = cloudgap(["device", "--port", &port, "--timeout", "0.5", "info"]).output()?;
        let stderr = String::from_utf8(output.stderr)?;
        assert!(
            output.status.code() == Some(2) && stderr.contains(cause),
            "{stderr}"
        );
    }
    Ok(())
}
