//! Beams with no return, split bags, and frames.

use super::*;
use write::{LASER_SCAN, POINT_CLOUD, bag, laser_scan_within, point_cloud_in, points};

/// A cloud in each of these frames, all a little different.
fn in_frames(frames: &[&str]) -> Vec<u8> {
    let message = |(place, frame): (usize, &&str)| {
        let moved = points(12)
            .into_iter()
            .map(|[x, y, z]| [x + place as f32 / 64.0, y, z]);
        (0, point_cloud_in(frame, &Vec::from_iter(moved)))
    };
    let messages = Vec::from_iter(frames.iter().enumerate().map(message));
    bag(&[("/points", POINT_CLOUD)], &messages, "")
}

#[test]
fn the_shared_bags_give_their_right_answers() {
    let names =
        "13_scans.mcap 13_frames.mcap 16_no_limit.mcap 13_split/run_0.mcap 13_split/run_1.mcap";
    let Some(desk) = with_faults(names) else {
        return;
    };
    for other in [1, 2] {
        let pair = format!("13_scans.mcap#0 13_scans.mcap#{other} --metric hausdorff");
        desk.assert_distance(&pair, 0.0, 0.0);
    }
    desk.assert_distance("16_no_limit.mcap#0 16_no_limit.mcap#1", 0.5, 1e-5);
    assert_eq!(desk.json("info 13_split")["clouds"], 2);
    let pair = "13_frames.mcap#0 13_frames.mcap#1";
    desk.refuses_frames(
        &format!("compare {pair}"),
        &["one is in frame", "other in frame"],
    );
    desk.assert_distance(&format!("{pair} --ignore-frame"), 1.0, 1e-5);
}

#[test]
fn a_beam_is_dropped_at_its_limit_unless_the_driver_gave_none() {
    let desk = Desk::new();
    let ranges = [0.0, -1.0, 0.25, 2.0, 30.0, 31.0, f32::INFINITY, f32::NAN];
    for (limits, kept) in [
        ([0.0, 30.0], 2),
        ([0.5, 30.0], 1),
        ([0.0, f32::INFINITY], 4),
        ([0.0, 0.0], 4),
        ([0.5, 0.0], 3),
        ([f32::NAN, f32::NAN], 4),
    ] {
        let scan = (0, laser_scan_within(limits, &ranges));
        desk.write("a.mcap", bag(&[("/scan", LASER_SCAN)], &[scan], ""));
        assert_eq!(desk.counts("a.mcap"), [kept, 8 - kept], "{limits:?}");
    }
}

#[test]
fn parts_of_a_split_bag_may_have_no_cloud_but_not_all_of_them() {
    let desk = Desk::new();
    let barren = [
        bag(&[("/imu", "sensor_msgs/msg/Imu")], &[(0, vec![0; 9])], ""),
        in_frames(&[]),
        bag(&[("/other", POINT_CLOUD)], &[], ""),
    ];
    for (kind, barren) in barren.iter().enumerate() {
        for full in 0..3 {
            for part in 0..3 {
                desk.write(&format!("run/{part}.mcap"), barren);
            }
            desk.refuses("info run --topic points", "2.mcap");
            desk.write(&format!("run/{full}.mcap"), in_frames(&["a", "a"]));
            for set in ["run --topic points", "run/0.mcap run/1.mcap run/2.mcap"] {
                let report = desk.json(&format!("matrix {set} -o m.csv"));
                assert_eq!(report["clouds"], 2, "{kind} {full}");
            }
        }
    }
    desk.refuses("info run --topic mistyped", "no clouds on topic");
    desk.write("elsewhere/a.mcap", &barren[0]);
    desk.refuses("matrix run elsewhere", "/imu");
}

#[test]
fn every_command_refuses_two_frames_and_takes_one() {
    let desk = Desk::new();
    desk.write("front.mcap", in_frames(&["front", "/front", ""].repeat(10)));
    desk.write("rear.mcap", in_frames(&["rear"; 30]));
    desk.write("both.mcap", in_frames(&["front", "/rear"].repeat(15)));
    desk.write("list.csv", "a,b\nfront.mcap#0,rear.mcap#1\n");
    for line in [
        "compare both.mcap#0 both.mcap#1",
        "compare front.mcap#0 rear.mcap#0 --centre --points 6",
        "compare --pairs list.csv",
        "matrix both.mcap",
        "matrix front.mcap rear.mcap",
        "enrol front.mcap rear.mcap -o mixed.cgg",
        "calibrate both.mcap --method exact -o mixed.cgm",
        "train productnet both.mcap --preset small --effort 0.001 -o net.cgm",
    ] {
        desk.refuses_frames(line, &["\"front\"", "\"rear\""]);
    }
    assert_eq!(desk.json("info both.mcap")["clouds"], 30);
    desk.json("compare front.mcap#0 front.mcap#1");
    desk.json("compare front.mcap#2 rear.mcap#1");

    desk.json("enrol front.mcap -o front.cgg");
    desk.json("calibrate front.mcap --method exact -o front.cgm");
    for line in [
        "search front.cgg rear.mcap#0",
        "enrol rear.mcap#0 -o front.cgg",
        "watch front.cgm rear.mcap",
        "calibrate rear.mcap --reference front.mcap#0 --method exact -o other.cgm",
    ] {
        desk.refuses_frames(line, &["--ignore-frame"]);
    }
    desk.table("plain.csv", "x,y,z", &write::flat(&points(12)));
    for query in ["front.mcap#1", "front.mcap#2", "plain.csv"] {
        for line in ["search front.cgg", "watch front.cgm"] {
            let run = desk.run(&format!("{line} {query}"));
            assert_eq!(run.status, 0, "{line} {query}: {}", run.err);
        }
    }
    desk.refuses(
        "search front.cgg front.mcap#0 --columns y,x,z",
        "another order",
    );
}
