//! From a log of normal frames to alarms.

use crate::desk::{Desk, number, random, shifted};
use crate::{BEAMS, alarmed, map, room, scan, write_log};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

#[test]
fn every_method_raises_the_alarm_and_points_at_the_object() {
    let desk = room();
    for (flags, method) in [
        ("", "productnet"),
        ("--method exact", "exact"),
        ("--method exact --metric w2", "exact"),
        ("--method sinkhorn", "sinkhorn"),
        ("--share 0.98", "exact"),
        ("--metric hausdorff --percentile 98", "exact"),
    ] {
        let made = desk.json(&format!("calibrate normal.csv -o room.cgm {flags}"));
        assert_eq!(
            (&made["method"], &made["frames"]),
            (&method.into(), &199.into()),
            "{made}"
        );
        assert_eq!(desk.json("info room.cgm"), made);

        let run = desk.run("watch room.cgm today.csv --json");
        let lines = run.lines();
        assert_eq!((run.status, lines.len()), (1, 30), "{}", run.err);
        assert_eq!(alarmed(&lines), Vec::from_iter(12..22), "{flags}");
        let position = &lines[12]["change"]["position"];
        let [x, y] = [0, 1].map(|axis| position[axis].as_f64().unwrap());
        assert!(x.abs() < 0.3 && (y - 2.5).abs() < 0.05, "{}", lines[12]);
        assert_eq!(desk.run("watch room.cgm today.csv#0..10").status, 0);
    }
}

#[test]
fn a_frame_has_the_distance_that_compare_gives() {
    let desk = room();
    for flags in ["--method exact --scale 2,1", "--method productnet --centre"] {
        desk.json(&format!(
            "calibrate normal.csv -o room.cgm --reference today.csv#0 {flags}"
        ));
        let watched = number(&desk.json("watch room.cgm today.csv#15"), "distance");
        let compared = number(
            &desk.json(&format!("compare today.csv#15 today.csv#0 {flags}")),
            "distance",
        );
        assert!(
            (watched / compared - 1.0).abs() < 1e-5,
            "{watched} is not {compared}"
        );
    }
}

#[test]
fn a_log_goes_on_past_empty_frames_and_a_run_of_them_is_an_alarm() {
    let desk = room();
    let frame = |frame| match frame {
        0 | 4 | 5 | 6 => vec![f64::NAN; 2],
        7 => vec![50.0, 0.0],
        _ => scan(2000 + frame, false),
    };
    write_log(&desk, "gaps.csv", (0..10).map(frame));
    desk.json("calibrate normal.csv -o room.cgm --range ..8");
    let run = desk.run("watch room.cgm gaps.csv --json");
    let lines = run.lines();
    assert_eq!(
        (run.status, alarmed(&lines)),
        (1, vec![6, 7]),
        "{}",
        run.err
    );
    assert!(
        lines[7]["cause"] == "blind" && lines[0]["distance"].is_null() && lines[0]["empty"] == true
    );
    assert_eq!(desk.run("watch room.cgm gaps.csv#0..4").status, 0);

    let made = desk.json("calibrate gaps.csv normal.csv -o room.cgm --range ..8");
    assert_eq!(made["blind_frames"], 11);
}

#[test]
fn a_damaged_file_is_trouble_but_the_log_goes_on() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm");
    desk.write("bad.ply", "ply\nformat ascii 1.0\nelement vertex 9\n");
    desk.table("solid.csv", "x,y,z", &[1.0, 2.0, 3.0]);
    let run = desk.run("watch room.cgm today.csv#0..12 bad.ply solid.csv today.csv#12..14 --json");
    assert_eq!(
        (run.status, alarmed(&run.lines())),
        (2, vec![13, 14]),
        "{}",
        run.err
    );
    assert!(
        run.err.contains("bad.ply") && run.err.contains("3 dimensions"),
        "{}",
        run.err
    );
}

#[test]
fn a_bad_first_frame_does_not_become_the_reference() {
    let desk = room();
    let clean = desk.json("calibrate normal.csv -o room.cgm --method exact");
    let spoilt = desk.json("calibrate today.csv#15 normal.csv -o room.cgm --method exact");
    assert!(number(&spoilt, "noise_mean") < 1.1 * number(&clean, "noise_mean"));

    let run = desk
        .run("calibrate normal.csv#0..50 today.csv -o room.cgm --false-alarms 20% --debounce 2");
    assert!(run.err.contains("would raise the alarm"), "{}", run.err);
}

#[test]
fn empty_frames_do_not_make_a_bad_first_frame_the_reference() {
    let desk = room();
    let frame = |seed| match seed {
        0 => shifted(&scan(0, false), &[5.0, 0.0]),
        1..5 => vec![f64::NAN; 2],
        _ => scan(seed, false),
    };
    write_log(&desk, "start.csv", (0..200).map(frame));
    let learned = desk.json("calibrate start.csv -o room.cgm --method exact");
    assert!(number(&learned, "noise_mean") < 0.1, "{learned}");
}

#[test]
fn blind_frames_in_text_files_raise_the_alarm() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm");
    std::fs::create_dir(desk.path("log")).unwrap();
    for name in ["0", "1", "2", "about"] {
        let text = if name == "about" {
            "Dark room"
        } else {
            "nan nan"
        };
        std::fs::write(desk.path(&format!("log/{name}.txt")), text).unwrap();
    }
    let run = desk.run("watch room.cgm log");
    assert!(run.out.contains("blind"), "{}", run.out);
    assert!(run.err.contains("not clouds: 1"), "{}", run.err);
}

#[test]
fn a_forgotten_weight_column_and_a_useless_slack_are_named() {
    let desk = room();
    let run = desk.run("calibrate normal.csv#1..99 -o room.cgm --weight-column frame --slack 3");
    assert!(run.err.contains("no drift can add up"), "{}", run.err);
    let run = desk.run("watch room.cgm today.csv");
    assert!(
        run.status == 2 && run.err.contains("--weight-column"),
        "{}",
        run.err
    );
}

#[test]
fn monitors_and_galleries_treat_zeros_as_they_did_when_they_were_made() {
    let desk = room();
    let mut log = "frame,x,y\n".to_owned();
    for frame in 0..60 {
        log += &format!("{frame},0,0\n").repeat(5);
        for beam in 1..30 {
            log += &format!(
                "{frame},{beam},{}\n",
                2.0 + f64::from((frame * beam) % 7) / 100.0
            );
        }
    }
    desk.write("zeros.csv", log);
    for flags in ["", "--keep-invalid", "--keep-invalid --centre"] {
        desk.json(&format!("enrol zeros.csv#0 -o g.cgg --replace {flags}"));
        desk.json("enrol zeros.csv#1 -o g.cgg");
        for query in [0, 1] {
            let found = desk.json(&format!("search g.cgg zeros.csv#{query}"));
            assert_eq!(found["matches"][0]["distance"], 0.0, "{flags}");
        }
        desk.json(&format!(
            "calibrate zeros.csv -o m.cgm --method exact {flags}"
        ));
        let frames = desk.run("watch m.cgm zeros.csv --json").lines();
        assert!(
            frames
                .iter()
                .all(|frame| frame["distance"].as_f64().unwrap() < 0.1),
            "{flags}"
        );
    }
}

#[test]
fn returns_that_come_and_go_get_the_hausdorff_percentile() {
    let desk = room();
    write_log(
        &desk,
        "lossy.csv",
        (0..30).map(|seed| scan(seed, false)[2 * (seed % 2)..].to_vec()),
    );
    let notes = |line: &str| desk.run(&format!("calibrate {line} -o room.cgm")).err;
    let metric = |line: &str| desk.json(&format!("calibrate {line} -o room.cgm"))["metric"].clone();
    assert_eq!(metric("lossy.csv"), "hausdorff");
    assert_eq!(metric("lossy.csv --metric w1"), "w1");
    assert_eq!(metric("normal.csv"), "w1");
    assert!(notes("lossy.csv").contains("59 to 60 points, so this monitor uses a Hausdorff"));
    assert!(notes("lossy.csv --method productnet").contains("can hide a small object"));
    assert!(!notes("normal.csv").contains("come and go"));
}

#[test]
fn map_coordinates_give_the_same_alarms_at_their_own_place() {
    let (desk, far) = (Desk::new(), [500_000.0, 5_527_515.0]);
    write_log(
        &desk,
        "normal.csv",
        (0..200).map(|seed| shifted(&scan(seed, false), &far)),
    );
    write_log(
        &desk,
        "today.csv",
        (0..8).map(|frame| shifted(&scan(1000 + frame, frame >= 4), &far)),
    );
    for method in ["exact", "productnet"] {
        desk.json(&format!(
            "calibrate normal.csv -o room.cgm --method {method}"
        ));
        let lines = desk.run("watch room.cgm today.csv --json").lines();
        assert_eq!(alarmed(&lines), [6, 7]);
        let y = lines[6]["change"]["position"][1].as_f64().unwrap();
        assert!((y - far[1] - 2.5).abs() < 0.05, "{y}");
    }
}

#[test]
fn a_sliding_window_of_readings_names_the_sensor_that_drifts() {
    let desk = Desk::new();
    map(12).save(&desk.path("map.cgm")).unwrap();
    desk.cloud("normal.csv", 12, &random(0, 12 * 6000));
    let mut today = random(1, 12 * 400);
    today
        .chunks_mut(12)
        .skip(200)
        .for_each(|reading| reading[10] += 1.5);
    desk.cloud("today.csv", 12, &today);
    let made = desk.json("calibrate normal.csv -o gas.cgm --model map.cgm --window 10 --slide 40");
    assert_eq!(
        (&made["method"], &made["frames"]),
        (&"gpw".into(), &593.into())
    );

    // The monitor remembers how the table was cut.
    let lines = desk.run("watch gas.cgm today.csv --json").lines();
    assert!(lines.len() == 40 && lines[2]["filling"] == true && lines[3]["filling"] == false);
    let alarmed = alarmed(&lines);
    assert!(
        (22..25).contains(&alarmed[0]) && alarmed.last() == Some(&39),
        "{alarmed:?}"
    );
    let change = &lines[39]["change"];
    assert!(
        change["axis"] == 10 && (number(change, "shift") - 1.5).abs() < 0.4,
        "{change}"
    );
}

#[test]
fn a_slow_creep_raises_the_drift_alarm_before_the_threshold_would() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm --method exact");
    let frame = |frame: usize| shifted(&scan(3000 + frame, false), &[2e-5 * frame as f64, 0.0]);
    write_log(&desk, "creep.csv", (0..600).map(frame));
    let events = desk.run("watch room.cgm creep.csv --events --json").lines();
    assert!(events[0]["cause"] == "drift" && events.iter().any(|line| line["cause"] == "change"));
}

#[test]
fn a_pipe_is_judged_before_it_ends() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm");
    let mut command = desk.command(&["watch", "room.cgm", "-", "--input-format", "csv", "--json"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, lines) = std::sync::mpsc::channel();
    let forward = move || {
        BufReader::new(output)
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    };
    std::thread::spawn(forward);
    input.write_all(desk.text("normal.csv").as_bytes()).unwrap();
    let first = lines.recv_timeout(std::time::Duration::from_secs(60));
    drop(input);
    child.wait().unwrap();
    assert!(first.is_ok_and(|line| line.contains("\"frame\":0")));
}

#[test]
fn the_plot_stays_small_and_keeps_names_as_text() {
    let desk = Desk::new();
    let mut values = random(0, 20_000);
    values[15_000..15_003].fill(9.0);
    desk.cloud("long.csv", 1, &values);
    desk.json("calibrate long.csv#0..500 --window 1 -o a<b>&.cgm");
    assert_eq!(
        desk.run("watch a<b>&.cgm long.csv --events --plot long.svg")
            .status,
        1
    );
    let svg = desk.text("long.svg");
    assert!(svg.len() < 100_000 && svg.contains("frames: 20000") && !svg.contains("<b>"));
    // Three frames among thousands still show, as a band behind each panel.
    assert_eq!(svg.matches("fill=\"#f6bdc0\"").count(), 2);
}

#[test]
fn exports_are_sized_for_the_frames_asked_for() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm --method exact");
    let run = desk.run("export room.cgm --rust out --c out");
    assert_eq!((run.status, run.out.lines().count()), (0, 3), "{}", run.err);
    assert!(
        desk.text("out/room.rs")
            .contains(&format!("frame_points: {},", 2 * BEAMS))
    );
    desk.run("export room.cgm --c out --points 64 --name */x\"\\y");
    assert!(desk.text("out/x_y.h").contains("#define X_Y_POINTS 64\n"));
    desk.refuses("export room.cgm --c out --points 59", "frames have 60");
    desk.refuses("export room.cgm --c out --name time", "would hide a header");
    desk.write("out/mine.c", "int mine;");
    desk.refuses("export room.cgm --c out --name mine", "is not an export");
    assert!(!desk.path("out/mine.h").exists());
}

#[test]
fn only_a_frame_over_twice_the_largest_normal_one_is_reduced_and_says_so() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm");
    let joined = |scans| (0..scans).flat_map(|seed| scan(seed, false)).collect();
    write_log(&desk, "large.csv", [2, 3].map(joined));
    let lines = desk.run("watch room.cgm large.csv --json").lines();
    assert_eq!(lines[0]["steps"], serde_json::json!([]));
    assert_eq!(lines[1]["steps"], serde_json::json!(["at most 120 points"]));
}
