//! Pairs that once got a wrong answer, from the inputs in `../shared/faults`.

use anyhow::Result;
use cloudgap_tests::{cloudgap, json_lines, shared, stdout_of};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

fn compare(folder: &Path, line: &str) -> (i32, Value) {
    let mut command = cloudgap(format!("compare {line} --json").split(' '));
    let output = command.current_dir(folder).output().unwrap();
    let result = json_lines(&output.stdout).unwrap().remove(0);
    (output.status.code().unwrap(), result)
}

fn number(result: &Value, key: &str) -> f64 {
    result[key].as_f64().unwrap()
}

#[test]
fn real_pairs_get_their_right_outcomes() -> Result<()> {
    let Some((maker, data)) = shared("faults/decisions/make.py").zip(shared("data")) else {
        return Ok(());
    };
    let folder = tempfile::tempdir()?;
    stdout_of(
        Command::new("python")
            .args([maker, data])
            .current_dir(&folder),
    )?;
    let compare = |line| compare(folder.path(), line);

    // The whole scans are 0.027 apart, and neighbours among 64 points about 0.3.
    let (_, near) = compare("near-a.npy near-b.npy --points 64");
    assert!((0.02..0.05).contains(&number(&near, "distance")), "{near}");
    let (_, near) = compare("near-a.npy near-b.npy --metric hausdorff --threshold 10");
    assert!((number(&near, "distance") - 0.314).abs() < 1e-3, "{near}");

    let (status, shift) = compare("shift-a.npy shift-b.npy --threshold 0.00295");
    assert!(status == 1 && number(&shift, "lower") > 0.002999, "{shift}");
    let (status, cube) = compare("cube-a.npy cube-b.npy --threshold 0.0169");
    assert_eq!(status == 3, cube["decided"] == false, "{cube}");
    let (_, far) = compare("far-a.npy far-b.npy --method sinkhorn");
    assert!(
        number(&far, "lower") >= 0.99 * number(&far, "upper"),
        "{far}"
    );

    let (status, mesh) = compare("mesh-a.stl mesh-b.stl --threshold 0.5");
    assert!(status == 0 && mesh["steps"][0].is_string(), "{mesh}");
    let (_, beams) = compare("frozen-cal.npz#0 frozen-cal.npz#1 --noise-floor");
    assert_eq!(beams["noise_floor"], json!([null, null]));
    Ok(())
}

#[test]
fn meshes_and_far_points_prove_nothing_false() {
    let Some(folder) = shared("faults/files") else {
        return;
    };
    let (status, same) = compare(&folder, "03_cube.obj 03_reordered.obj --threshold 0.01");
    assert!(status == 0 || same["decided"] == false, "{same}");
    let line = "03_cube.obj 03_spike.obj --metric hausdorff --threshold 0.5";
    let (status, spike) = compare(&folder, line);
    assert!(status != 0 && number(&spike, "upper") >= 1.0, "{spike}");
    let (_, far) = compare(&folder, "17_a.csv 17_b.csv --metric w2 --method sinkhorn");
    assert!(far["converged"] == false || (number(&far, "distance") - 12.73).abs() < 0.13);
}
