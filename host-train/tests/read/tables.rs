//! Tables as people save them.

use super::*;
use cloudgap::read::{Decimal, Delimiter};

const CLEAN: [f64; 6] = [1.5, -2.25, 1234.5, 4.0, 0.125, -6.0];

#[test]
fn every_way_of_saving_gives_the_clean_points() {
    let saved = [
        "x,y,z\n1.5,-2.25,1234.5\n4,0.125,-6\n",
        "1.5,-2.25,1234.5\r\n4,0.125,-6",
        "1.5, -2.25, 1234.5,\r4, .125, -6.,\r",
        "\u{feff}X;Y;Z\r\n1,5;-2,25;1234,5\r\n;;\r\n4;0,125;-6\r\n\u{1a}",
        "sep=;\nx;y;z\n1,5;−2,25;1.234,5\n4;1,25E-1;-6\n",
        "x;y;z\n1,5;-2,25;1\u{a0}234,5\n4;0,125;-6\n",
        "1,5 -2,25 1234,5\n4 0,125 -6\n",
        "1,5\t-2,25\t1234,5\n4\t0,125\t-6\n",
        "name\tx\ty\tz\nscan 1234567\t1.5\t-2.25\t1,234.5\nscan 7654321\t4\t0.125\t-6\n",
        "  1.5   -2.25 \t1234.5  \n\n  +4    0.125 -6 # the last\n",
        "1.5\t\t-2.25\t1234.5\n4\t0.125\t\t\t-6\n",
        "x|y|z\n1.5|-2.25|1234.5\n4|0.125|-6\n",
        "\"x\",\"y\",\"z\"\n\"1,5\",\"-2,25\",\"1234,5\"\n\"4\",\"0,125\",\"-6\"\n",
        "Room 3,,\nExported,2024,\n,,\nx (m),y (m),z [m]\nm,m,-\n1.5,-2.25,1234.5\n,,\n4,0.125,-6\n",
        "Scan number 3\n1.5 -2.25 1234.5\n4 0.125 -6\n",
        "x (m) y (m) z (m)\n1.5 -2.25 1234.5\n4 0.125 -6\n",
        "# by NumPy\n# t z y x\n9 1234.5 -2.25 1.5\n% pause\n9 -6 0.125 4\n",
        "//X,Y,Z,R\n2\n1.5,-2.25,1234.5,9\n4,0.125,-6,9\n",
        ",0,1,2\n0,1.5,-2.25,1234.5\n1,4,0.125,-6\n",
        "a,note,b,c\n1.5,\"two\n\nlines, \"\"9\"\"\",-2.25,1234.5\n4,5\" pipe,0.125,-6\n",
        "day,a,b,c,file\n1 Mar 2024,1.5,-2.25,1234.5,01.pcd\n02.03.2024,4,0.125,-6,02.pcd\n",
        "x,y,z,note\n1.5,-2.25,1234.5\nx,y,z,note\n4,0.125,-6,late\n4,0.125,NA,\n",
    ];
    for text in saved {
        let wide = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
        let utf16 = |order: fn(u16) -> [u8; 2]| wide.encode_utf16().flat_map(order).collect();
        for bytes in [
            text.as_bytes().to_vec(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            let cloud = only("a.csv", bytes, &Options::default());
            assert_eq!((cloud.dims(), values(&cloud)), (3, CLEAN.into()), "{text}");
        }
    }
}

#[test]
fn doubt_and_damage_get_a_message_that_names_the_cause() {
    let cases: [(&str, &[&str]); 17] = [
        (
            "x\ty\n1,234\t2,500\n",
            &["line 2", "1.234 or 1234", "--decimal"],
        ),
        ("x;y\n987;1.234\n1.002;12\n", &["line 2", "--decimal"]),
        ("x;y\n1,5;1.234\n", &["line 2", "--decimal"]),
        ("range\n1,5\n2,25\n", &["line 2", "one number or two"]),
        (
            "a,b\n1,5,2,5\n3,5,4,5\n",
            &["line 1", "2 columns", "4 cells"],
        ),
        ("x,y\n1,2\n3,oops\n", &["line 3", "\"y\"", "\"oops\""]),
        ("about 1,2\n3,4\n5,6\n", &["line 1", "\"about 1\""]),
        (
            "a,b\n1,2.5 m/s\n3,4.5 m/s\n",
            &["line 2", "\"2.5 m/s\"", "--columns"],
        ),
        ("1,2,3\n4,5,6\n7,8", &["line 3", "2 cells"]),
        ("1,2\n4,5,6\n7,8,9\n", &["line 1", "2 cells"]),
        ("x,y,note\n1,2,\"open\n3,4,b\n", &["line 2", "quote"]),
        ("x,y,weight\n1,2,1\n3,4,-1\n", &["line 3", "weight"]),
        ("frame,x,y\n0,1,2\n1,1,2\n0,1,2\n", &["line 4", "sort"]),
        ("x,X,y\n1,2,3\n", &["both called x"]),
        ("3\n1 2 3\n4 5 6\n", &["3 points", "cut short"]),
        ("x,y,z\n", &["no rows"]),
        ("We scanned it on 3 days\n", &["line 1", "words"]),
    ];
    for (text, phrases) in cases {
        assert_refused(
            clouds("a.csv", text, &Options::default()),
            &[phrases, &["a.csv"]].concat(),
        );
    }
}

#[test]
fn an_address_in_another_column_does_not_move_the_decimal_point() {
    let text = "sensor,x,y\n192.168.100.201,1.250,2.500\n";
    let read = |text: String| clouds("a.csv", text, &Options::default());
    assert_eq!(values(&read(text.into()).unwrap()[0]), [1.25, 2.5]);
    assert_refused(read(text.replace(',', ";")), &["--decimal"]);
    let sure = text.replace(',', ";") + "192.168.100.202;0.5;3\n";
    assert_eq!(values(&read(sure).unwrap()[0]), [1.25, 2.5, 0.5, 3.0]);
}

#[test]
fn a_numbered_header_is_never_a_point_and_a_point_is_never_dropped_for_one() {
    let read = |text: String| clouds("a.csv", text, &Options::default());
    for rows in [10, 200] {
        let file = "0,1,2\n".to_owned() + &"0.0,1.0,2.0\n".repeat(rows);
        assert_eq!(read(file.repeat(2)).unwrap()[0].len(), 2 * rows);
    }
    let curve = "0,1\n".to_owned() + &"0.1,0.9\n".repeat(10);
    assert_refused(read(curve), &["line 1", "the point (0, 1)"]);
}

#[test]
fn a_unit_of_length_stays_with_its_column_wherever_it_is_written() {
    for header in [
        "x (mm),y (mm)",
        "x (mm) y [mm]",
        "# x (mm) y (mm)",
        "x,y\nmm,mm",
    ] {
        let row = if header.contains(',') { "1,2" } else { "1 2" };
        let cloud = only("a.csv", format!("{header}\n{row}\n"), &Options::default());
        assert_eq!(cloud.columns(), ["x (mm)", "y (mm)"], "{header}");
    }
}

#[test]
fn flags_settle_what_is_in_doubt() {
    let read = |text, decimal, delimiter| {
        values(&only(
            "a.csv",
            text,
            &Options {
                decimal,
                delimiter,
                ..Options::default()
            },
        ))
    };
    assert_eq!(
        read("1,234\t2,500\n", Some(Decimal::Comma), None),
        [1.234, 2.5]
    );
    assert_eq!(
        read("1,234\t2,500\n", Some(Decimal::Point), None),
        [1234.0, 2500.0]
    );
    assert_eq!(read("range\n1,5\n", Some(Decimal::Comma), None), [1.5]);
    assert_eq!(
        read("range\n1,5\n", None, Some(Delimiter::Comma)),
        [1.0, 5.0]
    );
}

#[test]
fn columns_follow_the_kind_of_file() {
    let read = |name, text, options: &Options| values(&only(name, text, options));
    let default = Options::default();
    assert_eq!(read("a.xyz", "1 2 3 4 5\n", &default), [1.0, 2.0, 3.0]);
    assert_eq!(
        read("a.pts", "1\n1 2 3 4\n1\n5 6 7 8\n", &default),
        [1.0, 2.0, 3.0, 5.0, 6.0, 7.0]
    );
    assert_eq!(
        read("a.txt", "1 2 3 4 5\n", &default),
        [1.0, 2.0, 3.0, 4.0, 5.0]
    );
    assert_eq!(read("a.txt", "0\n1\n", &default), [0.0, 1.0]);
    assert_eq!(read("a.csv", "0,1\n2,3\n", &default), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(read("a.csv", "t,Y,X\n1,2,3\n", &default), [3.0, 2.0]);
    assert_eq!(
        read("a.csv", "frame,a,weight,b\n1,2,3,4\n", &default),
        [2.0, 4.0]
    );
    assert_eq!(
        read("a.csv", "a,b,c,d\n1,2,3,4\n", &with_columns("D,0..2")),
        [4.0, 1.0, 2.0]
    );
    assert_refused(
        clouds("a.csv", "a,b\n1,2\n", &with_columns("c")),
        &["\"c\"", "\"a\", \"b\""],
    );
}

#[test]
fn gaps_are_dropped_with_their_weights() {
    let cloud = only(
        "a.csv",
        "x,y,weight\nnan,1,\n1,2,3\n#N/A,1,1\n4,,1\n5,6,0\n",
        &Options::default(),
    );
    assert_eq!(
        (values(&cloud), cloud.dropped()),
        (vec![1.0, 2.0, 5.0, 6.0], 3)
    );
    assert_eq!(cloud.weights(), Some(&[3.0, 0.0][..]));
}

#[test]
fn frames_and_windows_cut_a_table() {
    let sizes = |text, options: &Options| {
        clouds("a.csv", text, options).map(|all| all.iter().map(Cloud::len).collect::<Vec<_>>())
    };
    assert_eq!(
        sizes(
            "Frame,x,y\na,1,2\na,3,4\nb,NA,NA\nc,5,6\n",
            &Options::default()
        )
        .unwrap(),
        [2, 0, 1]
    );
    let window = |rows: usize| Options {
        window: rows.try_into().ok(),
        ..Options::default()
    };
    let readings = "1,2\nnan,4\n5,6\n7,8\n9,0\n";
    assert_eq!(sizes(readings, &window(2)).unwrap(), [1, 2]);
    assert_refused(sizes(readings, &window(6)), &["5 rows", "--window"]);
    assert_eq!(
        clouds("a.npy", write::npy_of(&write::points(7)), &window(3))
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn long_tables_agree_in_every_dialect_and_keep_their_line_numbers() {
    let points = write::points(20_000);
    for (delimiter, mark, ending) in [
        (",", ".", "\r\n"),
        (";", ",", "\r"),
        ("  ", ".", "\n"),
        ("\t", ",", "\r\n"),
    ] {
        let row = |point: &write::Point| {
            point
                .map(|x| x.to_string().replace('.', mark))
                .join(delimiter)
                + ending
        };
        let text: String = points.iter().map(row).collect();
        assert!(values(&only("a.csv", &text, &Options::default())) == write::flat(&points));
        assert_refused(
            clouds("a.csv", text + "Total", &Options::default()),
            &["line 20001", "Total"],
        );
    }
}
