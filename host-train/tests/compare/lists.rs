//! `compare --pairs`.

use crate::desk::*;
use std::process::Stdio;

/// A log of 12 frames of many sizes, of which frame 5 has no valid point.
pub fn log(desk: &Desk, name: &str, place: [f64; 2]) {
    let mut rows = Vec::new();
    for frame in 0..12_u32 {
        let points = shifted(
            &random(frame.into(), 10 + 16 * (frame as usize % 7)),
            &place,
        );
        for point in points.chunks(2) {
            let x = if frame == 5 { f64::NAN } else { point[0] };
            rows.extend([frame.into(), x, point[1]]);
        }
    }
    desk.table(name, "frame,x,y", &rows);
    desk.models(2);
}

#[test]
fn rows_come_in_order_and_match_single_comparisons_on_any_threads() {
    let desk = Desk::new();
    log(&desk, "data/log.csv", [0.0, 0.0]);
    let pairs: Vec<_> = (0..300).map(|row| (row % 5, 6 + row * row % 6)).collect();
    let rows = pairs
        .iter()
        .map(|(a, b)| format!("log.csv#{a},log.csv#{b}\n"));
    desk.write(
        "data/list.csv",
        "a,b\n".to_owned() + &rows.collect::<String>(),
    );
    for method in METHODS {
        let flags = flags("w2", method) + " --points 30";
        let [one, four] = [1, 4].map(|threads| {
            desk.run(&format!(
                "compare --pairs data/list.csv {flags} --json --threads {threads}"
            ))
        });
        assert!(one.status == 0 && one.out == four.out, "{}", one.err);
        let lines = four.lines();
        assert_eq!(lines.len(), pairs.len());
        for (line, (a, b)) in lines.iter().zip(&pairs) {
            assert!(line["a"] == format!("log.csv#{a}") && line["b"] == format!("log.csv#{b}"));
        }
        let alone = desk.json(&format!("compare data/log.csv#2 data/log.csv#10 {flags}"));
        for key in ["distance", "lower", "upper", "method", "steps"] {
            assert_eq!(lines[2][key], alone[key]);
        }
    }
}

#[test]
fn a_file_named_like_a_pick_is_read_even_while_the_log_is_open() {
    let desk = Desk::new();
    let frames = (0..9).flat_map(|frame| [f64::from(frame); 2]);
    desk.table("log.csv", "frame,x", &Vec::from_iter(frames));
    let rows = (1..9).map(|b| format!("log.csv#0,log.csv#{b}\n"));
    desk.write("list.csv", "a,b\n".to_owned() + &String::from_iter(rows));
    let last = || {
        desk.run("compare --pairs list.csv --input-format csv --json")
            .lines()[7]
            .clone()
    };
    assert_eq!(last()["distance"], 8.0);
    desk.write("log.csv#8", "x\n50\n");
    assert_eq!(last()["distance"], 50.0);
}

#[test]
fn a_bad_row_is_reported_and_the_rest_go_on() {
    let desk = Desk::new();
    log(&desk, "log.csv", [0.0, 0.0]);
    desk.write(
        "list.csv",
        "a,b\nlog.csv#0,log.csv#5\n\ngone.csv,log.csv#1\nlog.csv#1,log.csv#2\n",
    );
    let run = desk.run("compare --pairs list.csv --json --threshold 0");
    let lines = run.lines();
    assert_eq!((run.status, lines.len()), (2, 3));
    assert!(lines[0]["distance"].is_null() && number(&lines[2], "distance") > 0.0);
    assert!(
        run.err
            .contains("line 2: log.csv#5: the cloud has no finite point")
    );
    assert!(
        run.err
            .contains("line 4: there is no file or folder gone.csv")
    );
    for more in ["", "--model w1.cgm --threshold 1"] {
        let table = desk.run(&format!("compare --pairs list.csv {more}")).out;
        let mut reader = csv::Reader::from_reader(table.as_bytes());
        assert_eq!(reader.records().map(Result::unwrap).count(), 3);
    }
}

#[test]
fn the_status_is_1_if_any_row_changed() {
    let desk = Desk::with_lines(&[0.0], &[2.0]);
    desk.write("list.csv", "a,b\na.csv,b.csv\na.csv,a.csv\n");
    assert_eq!(desk.run("compare --pairs list.csv --threshold 1").status, 1);
    assert_eq!(desk.run("compare --pairs list.csv --threshold 3").status, 0);
}

#[test]
fn lists_are_read_as_people_save_them() {
    let desk = Desk::new();
    desk.cloud("é 1.csv", 1, &[0.0]);
    desk.cloud("in/b.csv", 1, &[2.0]);
    let utf16 = "\u{feff}a\tb\r\né 1.csv\tin/b.csv\r\n".encode_utf16();
    let mut lists = vec![utf16.flat_map(u16::to_le_bytes).collect::<Vec<u8>>()];
    lists.extend(
        [
            "a,b\né 1.csv,in/b.csv",
            "\u{feff}A;B\r\né 1.csv;in\\b.csv\r\n;\r\n",
            "sep=;\na;b;note\né 1.csv;in/b.csv;1,5\n",
            "Pairs, March\n\nnote, b, a,\r# not this\r\rx, \"in/b.csv\", é 1.csv,\r",
            "\"\",\"a\",\"b\"\n\"1\",\"é 1.csv\",\"in/b.csv\"\n",
            "# a,b\né 1.csv,in/b.csv\n",
            "id,a,b\n#1,é 1.csv,in/b.csv\n",
        ]
        .map(Vec::from),
    );
    for list in lists {
        desk.write("list.csv", list);
        assert_near(&desk.json("compare --pairs list.csv"), 2.0, 0.0);
    }
    for (list, cause) in [
        ("", "no row names the columns"),
        ("é 1.csv,in/b.csv\n", "no row names the columns"),
        ("a,b\n", "no pairs"),
        ("a,b,a\nx,y,z\n", "twice"),
        ("a,b\r\n\r\nx.csv\r\n", "line 3 needs a cloud"),
        ("a,b\nx,1.csv,y.csv\n", "line 2 has more cells"),
    ] {
        desk.write("list.csv", list);
        desk.refuses("compare --pairs list.csv", cause);
    }
    desk.refuses("compare --pairs lsit.csv", "lsit.csv");
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let desk = Desk::new();
    let names = ["=1+1.csv", "@a,\"b\";=c.csv"];
    names.iter().for_each(|name| desk.cloud(name, 1, &[0.0]));
    desk.write("list.csv", "a,b\n=1+1.csv,\"@a,\"\"b\"\";=c.csv\"\n");
    let safe = ["'=1+1.csv", "'@a,\"b\";'=c.csv"];
    let cells = |table: String| {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).from_reader(table.as_bytes());
        reader
            .into_records()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let rows = cells(desk.run("compare --pairs list.csv").out);
    assert_eq!(
        [&rows[1][0], &rows[1][1], &rows[1][2]],
        [safe[0], safe[1], "0"]
    );
    let rows = cells(desk.run_with(&["matrix", names[0], names[1]]).out);
    assert_eq!([&rows[0][1], &rows[0][2]], safe);
    assert_eq!([&rows[1][0], &rows[2][0]], safe);
}

#[test]
fn a_closed_pipe_for_messages_keeps_the_status() {
    let desk = Desk::with_lines(&[0.0], &[2.0]);
    for (line, status) in [("matrix a.csv b.csv", 0), ("compare a.csv no.csv", 2)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = desk.command(&line.split(' ').collect::<Vec<_>>());
        let output = command.stderr(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::with_lines(&[0.0], &[2.0]);
    desk.write(
        "list.csv",
        "a,b\n".to_owned() + &"a.csv,b.csv\n".repeat(20_000),
    );
    for json in [&[][..], &["--json"]] {
        let mut command = desk.command(&["compare", "--pairs", "list.csv"]);
        let piped = command
            .args(json)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}
