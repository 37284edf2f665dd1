//! `info` and `completions`, as a user runs them.

use super::*;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Output, Stdio};

fn cloudgap(arguments: &[&str], input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cloudgap"));
    command.args(arguments).stdin(Stdio::piped());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

fn info(arguments: &[&str], input: &[u8]) -> Value {
    let output = cloudgap(&[&["info", "--json"], arguments].concat(), input);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn info_pools_a_set() {
    let report = info(&["-"], b"frame,x,y\n0,0,1\n0,2,1\n1,nan,0\n2,7,-5\n");
    let expected = json!({
        "clouds": 3, "empty": 1, "points": 3, "dropped": 1, "dims": 2,
        "centroid": [3.0, -1.0], "min": [0.0, -5.0], "max": [7.0, 1.0],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report[key], value, "{key}");
    }
}

#[test]
fn every_format_comes_through_standard_input() {
    for (name, bytes) in write::every_format(&write::points(36)) {
        let flags = match name.split_once('.').unwrap().1 {
            "bin" => &["--input-format", "kitti"][..],
            "pcd.bin" => &["--input-format", "nuscenes"],
            unmarked @ ("obj" | "xyz" | "pts") => &["--input-format", unmarked],
            _ => &[],
        };
        let report = info(&[&["-"], flags].concat(), &bytes);
        assert_eq!(
            (&report["points"], &report["dims"]),
            (&json!(36), &json!(3)),
            "{name}"
        );
    }
}

#[test]
fn trouble_is_status_two_and_a_message() {
    let output = cloudgap(&["info", "-"], b"1,2\n3,x\n");
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(2), &b""[..])
    );
    assert!(output.stderr.starts_with(b"error: standard input: line 2"));
}

#[test]
fn damage_to_compressed_points_is_a_message_and_no_more() {
    for format in [0, 6] {
        let whole = write::las(&write::points(12), 0.0, format, true);
        // Each byte after the header and the LASzip record.
        for start in 469..whole.len() - 4 {
            let mut bytes = whole.clone();
            bytes[start..(start + 8).min(whole.len())].fill(0xff);
            let message = cloudgap(&["info", "-"], &bytes).stderr;
            let message = String::from_utf8_lossy(&message);
            assert!(
                message.is_empty() || message.starts_with("error: "),
                "{message}"
            );
        }
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = cloudgap(&["completions", shell], b"").stdout;
        assert!(
            String::from_utf8(script)
                .unwrap()
                .contains("surface-points"),
            "{shell}"
        );
    }
}
