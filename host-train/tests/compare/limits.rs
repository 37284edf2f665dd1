//! Refusals and long logs, under a cap on memory and processor time.

use crate::crashes::with_log;
use crate::desk::*;
use std::process::{Command, Output};

/// Runs a shell line, in which `cloudgap` and `$0` are the binary.
pub fn shell(desk: &Desk, line: &str) -> Output {
    let script = format!("cloudgap() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_cloudgap")]);
    shell.current_dir(desk.path("")).output().unwrap()
}

/// Runs a shell line in 96 MB of data and 5 s. Gives its status and its messages.
fn capped(desk: &Desk, line: &str) -> (Option<i32>, String) {
    // Each thread's stack counts against the cap.
    let caps = "ulimit -d 96000; ulimit -t 5; export RAYON_NUM_THREADS=2";
    let output = shell(desk, &format!("{caps}; {line}"));
    let message = String::from_utf8(output.stderr).unwrap();
    (output.status.code(), message)
}

/// Holds each line to its cause, and to leaving the folder as it was.
#[track_caller]
fn assert_refused(desk: &Desk, cases: &[(&str, &str)]) {
    let entries = || desk.path("").read_dir().unwrap().count();
    let before = entries();
    for (line, cause) in cases {
        // These files' zeros stand for points.
        let has_zeros = ["endless.npy", "solids.npy", "scans.npy"].map(|name| line.contains(name));
        let keep = if has_zeros.contains(&true) {
            "--keep-invalid"
        } else {
            ""
        };
        let (status, message) = capped(desk, &format!("cloudgap {line} {keep}"));
        let is_refused = status == Some(2) && message.contains(cause);
        assert!(is_refused && entries() == before, "{line}: {message}");
    }
}

/// With a log, and a model, a map, a gallery and a monitor for it.
fn stocked() -> Desk {
    let desk = with_log();
    desk.models(2);
    desk.json("train gpw log.csv#0..3 --arch linear --effort 0.001 -o map.cgm");
    desk.json("enrol log.csv -o g.cgg");
    desk.json("calibrate log.csv -o room.cgm --method exact");
    desk.write(
        "unlimited.cgm",
        include_bytes!("../monitor/golden/exact.cgm"),
    );
    desk
}

/// An array of zeros, in a sparse file.
fn zeros(desk: &Desk, name: &str, shape: &[usize]) {
    let mut file = std::fs::File::create(desk.path(name)).unwrap();
    cloudgap::npy::write(&mut file, shape, []).unwrap();
    let bytes = 4 * shape.iter().product::<usize>() as u64;
    file.set_len(file.metadata().unwrap().len() + bytes)
        .unwrap();
}

#[test]
fn what_is_too_large_is_refused_quickly_and_by_name() {
    let desk = Desk::new();
    zeros(&desk, "vast.npy", &[600_000_000, 3]);
    zeros(&desk, "large.npy", &[100_000_000, 3]);
    zeros(&desk, "wide.npy", &[2, 70_000]);
    zeros(&desk, "many.npy", &[20_001, 1, 2]);
    zeros(&desk, "scan.npy", &[40_000, 3]);
    desk.write("face.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let pair = "cloudgap compare scan.npy scan.npy --keep-invalid";
    let faces = "cloudgap compare face.obj face.obj --surface-points";
    for (line, cause) in [
        ("cloudgap info vast.npy", "over the limit"),
        ("cloudgap info wide.npy", "limit is 65535"),
        ("cloudgap info /dev/zero", "limit of 16 MiB"),
        ("cloudgap matrix many.npy", "at most 20000 clouds"),
        (&format!("{pair} --method exact"), "use --method auto"),
        (&format!("{pair} --method sinkhorn"), "use --method auto"),
        (&format!("{pair} --method divergence"), "use --method auto"),
        (&format!("{faces} 600000000"), "over the limit"),
        // These are within the limits, but not within the cap.
        ("cloudgap info large.npy", "no memory"),
        ("cloudgap matrix many.npy#0..19000", "no memory"),
        (&format!("{faces} 400000000"), "no memory"),
        ("yes 1 2 3 | cloudgap info -", "no memory"),
        (
            "yes v 1 2 3 | cloudgap info - --input-format obj",
            "no memory",
        ),
    ] {
        let (status, message) = capped(&desk, line);
        assert!(
            status == Some(2) && message.contains(cause),
            "{line}: {message}"
        );
    }
}

/// Reading endless.npy would take far longer than the cap, so each of these comes before that.
#[test]
fn flags_past_their_limits_are_refused_before_any_work() {
    let desk = stocked();
    zeros(&desk, "endless.npy", &[2_000_000, 10_000, 2]);
    let (net, map) = ("train productnet endless.npy", "train gpw endless.npy");
    let (enrol, search) = ("enrol endless.npy -o new.cgg", "search g.cgg endless.npy");
    let (calibrate, device) = ("calibrate endless.npy -o new.cgm", "device --port absent");
    let (effort, range) = ("from 0.001 to 1000", "give one size here");
    assert_refused(
        &desk,
        &[
            (&format!("{net} --effort 1001"), effort),
            (&format!("{net} --effort nan"), effort),
            (&format!("{net} --points 4097"), "at most 4096"),
            (
                &format!("{net} --flash 99999999999999999M"),
                "whole number of bytes",
            ),
            (&format!("{net} --threads 100000"), "1..=1024"),
            (&format!("{map} --effort 0"), effort),
            (&format!("{map} --latent 257"), "from 1 to 256"),
            (&format!("{map} --points 1..99999999999"), "at most 4096"),
            ("eval w1.cgm endless.npy --pairs 1000001", "1..=1000000"),
            ("eval w1.cgm endless.npy --points 4097", "at most 4096"),
            ("eval map.cgm endless.npy --points 4097", "at most 4096"),
            (&format!("{enrol} --train --effort 1e9"), effort),
            (&format!("{enrol} --points 16001"), "at most 16000"),
            (&format!("{enrol} --points 20..50"), range),
            (&format!("{enrol} --threshold -1"), "0 or more"),
            (
                &format!("{enrol} --label {}", "a".repeat(256)),
                "shorten it to 255",
            ),
            (&format!("{search} --top 4097"), "1 to 4096 matches"),
            (&format!("{search} --yaw --turns 721"), "1..=720"),
            (&format!("{search} --share 7"), "at most 1"),
            (
                &format!("{calibrate} --slide 4000000000"),
                "smaller --slide",
            ),
            (
                &format!("{calibrate} --window 99999999999"),
                "at most 4294967295 rows",
            ),
            (&format!("{calibrate} --points 20..50"), range),
            (&format!("{calibrate} --points 0"), "from 1 to"),
            (&format!("{calibrate} --false-alarms 21%"), "at most 0.2"),
            (&format!("{calibrate} --debounce 65536"), "0..=65535"),
            (
                "matrix endless.npy --method gpw --latent 257",
                "from 1 to 256",
            ),
            ("export g.cgg --c out --points 16001", "at most 16000"),
            ("export map.cgm --c out --points 16001", "at most 16000"),
            (
                "export unlimited.cgm --rust out --points 4294967295",
                "at most 31996",
            ),
            ("export room.cgm --c out --points 20..50", range),
            ("reproduce productnet --effort 1e9", effort),
            ("reproduce productnet --pairs 100001", "4..=100000"),
            ("reproduce gpw --points 4097", "2..=4096"),
            ("reproduce gpw --runs 1001", "1..=1000"),
            ("demo --effort 1e9", effort),
            (
                &format!("{device} search endless.npy --top 17"),
                "1 to 16 matches",
            ),
            (
                &format!("{device} enrol endless.npy --points 16001"),
                "at most 16000",
            ),
            (
                &format!("{device} info --timeout 1e30"),
                "number of seconds",
            ),
            (&format!("{device} info --baud 0"), "1..=4294967295"),
        ],
    );
}

#[test]
fn every_command_refuses_files_past_their_limits() {
    let desk = stocked();
    zeros(&desk, "vast.npy", &[600_000_000, 2]);
    zeros(&desk, "wide.npy", &[40, 2, 70_000]);
    for command in [
        "train productnet",
        "train gpw",
        "eval w1.cgm",
        "eval map.cgm",
        "enrol -o new.cgg",
        "search g.cgg",
        "calibrate -o new.cgm",
        "watch room.cgm",
        "matrix",
    ] {
        assert_refused(
            &desk,
            &[
                (&format!("{command} vast.npy"), "over the limit"),
                (&format!("{command} wide.npy"), "limit is 65535"),
                (&format!("{command} /dev/zero"), "limit of 16 MiB"),
                (
                    &format!("{command} vast.npy --columns 0..99999999999"),
                    "not within",
                ),
                (
                    &format!("{command} vast.npy --window 4000000000"),
                    "lower --window",
                ),
            ],
        );
    }

    zeros(&desk, "solids.npy", &[2_000_000, 10_000, 3]);
    zeros(&desk, "scans.npy", &[40, 40_000, 2]);
    std::fs::copy(desk.path("g.cgg"), desk.path("vast.cgg")).unwrap();
    let vast = std::fs::File::options()
        .write(true)
        .open(desk.path("vast.cgg"));
    vast.unwrap().set_len(2 << 30).unwrap();
    let (dims, points) = ("has 3 dimensions", "16000 or fewer");
    assert_refused(
        &desk,
        &[
            ("eval w1.cgm solids.npy", dims),
            ("eval map.cgm solids.npy", dims),
            ("train productnet solids.npy --from w1.cgm", dims),
            ("enrol solids.npy -o g.cgg", dims),
            (
                "calibrate solids.npy -o new.cgm --model w1.cgm",
                "have 3 dimensions",
            ),
            ("enrol scans.npy -o new.cgg", points),
            ("search g.cgg scans.npy", points),
            (
                "calibrate scans.npy -o new.cgm --method exact --points 40000",
                "at most 32000",
            ),
            ("watch room.cgm scans.npy", "cut it with"),
            ("matrix scans.npy --method exact", "use --method auto"),
            ("train productnet log.csv --flash 1", "no network fits"),
            ("search vast.cgg log.csv", "at most 1024 MiB"),
            ("enrol log.csv -o vast.cgg", "at most 1024 MiB"),
            ("export vast.cgg --c out", "at most 1024 MiB"),
            ("export vast.npy --c out", "not a cloudgap model"),
            ("eval /dev/zero log.csv", "not a cloudgap model"),
            ("watch /dev/zero log.csv", "not a cloudgap monitor"),
            (
                "enrol log.csv -o new.cgg --labels vast.npy",
                "limit of 256 MiB",
            ),
            ("compare --pairs vast.npy", "limit of 256 MiB"),
        ],
    );
}

/// The log's 6,000 clouds would take 144 MB.
#[test]
fn a_long_log_is_compared_without_holding_it() {
    let desk = Desk::new();
    let pairs = (1..6000).map(|b| format!("-#{},-#{b}\n", b - 1));
    desk.write("list.csv", "a,b\n".to_owned() + &pairs.collect::<String>());
    let log = "yes 1,2,3,4,5,6,7,8,9,9 | cloudgap compare --window 300 --metric hausdorff";
    for clouds in ["-- -#5999 -#0", "--pairs list.csv"] {
        let result = capped(&desk, &format!("{log} {clouds}"));
        assert_eq!(result, (Some(0), String::new()), "{clouds}");
    }
}
