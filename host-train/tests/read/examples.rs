//! Files in ../shared that were once misread, and real sets that need no flag.

use super::*;
use serde_json::Value;
use std::io::Write;
use std::process::{Command, Output};

fn shared(path: &str) -> Option<PathBuf> {
    let found = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(path);
    if found.exists() {
        return Some(found);
    }
    let in_ci = std::env::var_os("CI").is_some();
    assert!(!in_ci, "../shared/{path} is absent, and CI needs it");
    // Not `eprintln!`, which the test runner hides.
    writeln!(std::io::stderr(), "skipped: ../shared/{path} is absent").ok();
    None
}

fn run(line: &str) -> Option<Output> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cloudgap"));
    command.current_dir(shared("faults/files")?);
    Some(
        command
            .args(line.split(' '))
            .arg("--json")
            .output()
            .unwrap(),
    )
}

#[test]
fn files_that_leave_no_doubt_give_the_right_value() {
    for (line, key, expected) in [
        ("compare 02_before.csv 02_after.csv", "distance", 0.5),
        ("info 04_qnan.ply", "points", 2.0),
        ("info 04_qnan.ply", "dropped", 1.0),
        ("info 04_inf.csv", "points", 2.0),
        ("info 04_inf.csv", "dropped", 1.0),
        (
            "compare 05_radar_before.csv 05_radar_after.csv",
            "distance",
            0.5,
        ),
        (
            "compare 06_before.txt 06_after.txt --columns 0..3",
            "distance",
            0.5,
        ),
        ("info 01_xyz.bin --input-format xyz32", "points", 48.0),
        ("info 09_forward.csv", "clouds", 3.0),
        ("compare 09_early.csv 09_late.csv", "distance", 0.0),
        (
            "compare 11_faint.csv 11_plain.csv --metric hausdorff",
            "distance",
            999.0,
        ),
    ] {
        let Some(output) = run(line) else { return };
        let report: Value = serde_json::from_slice(&output.stdout).expect(line);
        let found = report[key].as_f64().unwrap();
        assert!(
            (found - expected).abs() <= 1e-4 * expected,
            "{line}: {found}"
        );
    }
}

#[test]
fn files_that_are_in_doubt_are_refused_with_the_cause() {
    for (line, cause) in [
        ("compare 01_xyz.bin 00_points.csv", "--input-format xyz32"),
        ("compare 05_m.csv 05_mm.csv", "different units"),
        (
            "compare 05_south.csv 05_north.csv --threshold 1",
            "latitude and longitude",
        ),
        ("compare 06_before.txt 06_after.txt", "--columns 0..3"),
        (
            "compare 07_scan_a.csv 07_scan_b.csv",
            "an angle and a range",
        ),
        (
            "compare 07_depths.npy#0 07_depths.npy#1 --threshold 50",
            "field of view",
        ),
        ("compare 08_west.asc 08_east.asc", "ESRI"),
        ("info 08_points.vtk", "VTK"),
        ("info 08_carmen.log", "Carmen"),
        ("compare 09_forward.csv 09_back.csv", "several clouds"),
        ("info 12_folder", "an E57 file: export it"),
        (
            "info 12_ros1.bag",
            "--src 12_ros1.bag --dst converted --dst-storage mcap",
        ),
    ] {
        let Some(output) = run(line) else { return };
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(cause),
            "{line}: {message}"
        );
    }
}

#[test]
fn real_sets_need_no_flag() {
    for (name, dims) in [
        ("kitti", 3),
        ("radar/frames-test.npz", 3),
        ("radar/gestures.npz", 4),
        ("lidar2d/intel.npz", 2),
        ("highdim/gas-drift.npz", 128),
        ("highdim/pbmc3k.npz", 2000),
        ("modelnet40/test.npy", 3),
    ] {
        let Some(path) = shared(&format!("data/{name}")) else {
            return;
        };
        for entry in read::set(&[path], &Options::default()).unwrap() {
            assert_eq!(entry.unwrap().cloud.dims(), dims, "{name}");
        }
    }
}
