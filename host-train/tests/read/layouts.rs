//! Files that do not name their columns, and formats that only look like tables.

use super::doubts::*;
use super::*;
use cloudgap::read::Format;

fn colour(value: f64) -> f64 {
    (value.abs() * 25.0).round()
}

#[test]
fn colour_intensity_and_normals_are_not_taken_for_coordinates() {
    type Attributes = fn(&[f64]) -> Vec<f64>;
    let after: [Attributes; 6] = [
        |v| Vec::from_iter(v.iter().copied().map(colour)),
        |v| Vec::from_iter(v.iter().map(|x| x.abs() / 10.0)),
        |v| vec![v[0].abs() / 10.0],
        |v| vec![v[0].abs() * 300.0],
        |v| Vec::from_iter(v.iter().map(|x| x / v[0].hypot(v[1]).hypot(v[2]))),
        |v| {
            vec![
                (v[0] * 200.0).round(),
                colour(v[0]),
                colour(v[1]),
                colour(v[2]),
            ]
        },
    ];
    for (seed, after) in (0..).zip(after) {
        let rows = remade(random(seed, 300, 6), |_, row| {
            [&row[..3], &after(&row[3..])].concat()
        });
        let position = picked(&rows, &[0, 1, 2]);
        let mut files = unnamed(&rows).to_vec();
        files.push(("a.npz", write::npz(&[("points", array(&rows))])));
        for (name, bytes) in files {
            let ways = ways_on(name, bytes, "colour, intensity or normals");
            assert!(values(&ways[0]) == position && values(&ways[1]) == rows.concat());
        }
        assert!(values(&only("a.xyz", text(&rows, " "), &Options::default())) == position);
    }
}

#[test]
fn a_first_column_that_counts_is_not_taken_for_a_coordinate() {
    for step in [1.0, 20.0] {
        let rows = remade(random(0, 50, 3), |at, row| [&[at * step], row].concat());
        let mut files = unnamed(&rows).to_vec();
        files.push(("a.xyz", text(&rows, " ").into()));
        for (name, bytes) in files {
            let ways = ways_on(name, bytes, "a time or a serial number");
            assert_eq!(values(&ways[0]), picked(&rows, &[1, 2, 3]));
        }
    }
}

#[test]
fn many_dimensions_of_one_kind_need_no_flag() {
    let kinds: [fn(f64) -> f64; 5] = [|x| x, |x| x.abs() / 10.0, |x| x + 100.0, f64::round, colour];
    let shapes = [
        (40, 2),
        (40, 3),
        (40, 4),
        (40, 6),
        (200, 8),
        (100, 12),
        (300, 64),
    ];
    for seed in 0..10 {
        for (kind, (count, width)) in kinds.iter().flat_map(|kind| shapes.map(|s| (kind, s))) {
            let rows = remade(random(seed, count, width), |_, row| {
                row.iter().copied().map(kind).collect()
            });
            // Four columns of text are always in doubt.
            let files = unnamed(&rows).into_iter().step_by(2);
            for (name, bytes) in files.skip(usize::from(width == 4)) {
                assert!(values(&only(name, bytes, &Options::default())) == rows.concat());
            }
        }
    }
}

#[test]
fn one_feature_on_a_larger_scale_does_not_make_a_position() {
    let rows = remade(random(0, 100, 6), |_, row| {
        let scales = [1e4, 1.0, 1.0, 1.0, 1.0, 1.0];
        row.iter()
            .zip(scales)
            .map(|(x, scale)| x.abs() * scale)
            .collect()
    });
    assert_eq!(only("a.npy", array(&rows), &Options::default()).dims(), 6);
}

#[test]
fn grids_of_depths_are_not_taken_for_points() {
    let depths = |rows, width| {
        let depth = |(value, at): (&f64, i32)| 1500.0 + 20.0 * f64::from(at) + value.round();
        remade(random(0, rows, width), |_, row| {
            row.iter().zip(0..).map(depth).collect()
        })
    };
    for (rows, width) in [(4, 4), (8, 8), (24, 32), (240, 320), (16, 512), (500, 64)] {
        let millimetres = depths(rows, width);
        let metres = remade(millimetres.clone(), |_, row| {
            row.iter().map(|x| x / 1e3).collect()
        });
        for (name, bytes) in [unnamed(&millimetres), unnamed(&metres)].concat() {
            assert_eq!(ways_on(name, bytes, "field of view")[0].dims(), width);
        }
    }
    for (descr, size) in [("'|u1'", 1), ("'<i2'", 2), ("'>u4'", 4), ("'<f2'", 2)] {
        for fortran in [false, true] {
            let stack = write::npy(descr, fortran, "(5, 8, 8)", &vec![60; 320 * size]);
            ways_on("a.npy", stack, "field of view");
        }
    }
    let archive = write::npz(&[
        ("ranges", array(&depths(50, 6))),
        ("angles", write::npy_list(&[0; 6])),
    ]);
    ways_on("a.npz", archive, "a sensor's ranges");
}

#[test]
fn a_row_for_each_axis_is_refused() {
    for (axes, points) in [(2, 9), (3, 100), (4, 5000)] {
        for (name, bytes) in unnamed(&random(0, axes, points)) {
            assert_eq!(ways_on(name, bytes, "transpose")[0].dims(), points);
        }
    }
    let stack = write::npy("'|i1'", false, "(2, 3, 50)", &[200; 300]);
    ways_on("a.npy", stack, "transpose");
}

#[test]
fn a_bin_is_read_only_if_its_values_fit_the_layout() {
    let singles = |rows: &Rows| {
        Vec::from_iter(
            rows.concat()
                .into_iter()
                .flat_map(|x| (x as f32).to_le_bytes()),
        )
    };
    let stated = |format| Options {
        format: Some(format),
        ..Options::default()
    };
    // Every size divides by 16 and by 20.
    for (seed, offset) in (0..20).zip([0.0, 10.0, 500.0].into_iter().cycle()) {
        for width in 2..=9 {
            let rows = remade(random(seed, 20 * (1 + seed as usize), width), |_, row| {
                let (position, rest) = row.split_at(width.min(3));
                let position = position.iter().map(|x| x + offset);
                position
                    .chain(rest.iter().map(|x| x.abs() / 10.0))
                    .collect()
            });
            for (name, fitting) in [("a.bin", 4), ("a.pcd.bin", 5)] {
                let read =
                    clouds(name, singles(&rows), &Options::default()).map(|all| all[0].len());
                match width == fitting {
                    true => assert_eq!(read.unwrap(), rows.len()),
                    false => assert_refused(read, &["--input-format xyz32, kitti or nuscenes"]),
                }
            }
            let formats = [
                (3, Format::Xyz32),
                (4, Format::Kitti),
                (5, Format::Nuscenes),
            ];
            for (_, format) in formats.into_iter().filter(|(values, _)| *values == width) {
                let position = picked(&rows, &[0, 1, 2]).into_iter();
                let read = values(&only("a.bin", singles(&rows), &stated(format)));
                assert!(position.map(|x| f64::from(x as f32)).eq(read));
            }
        }
    }
    let values = random(0, 100, 4).concat();
    let doubles = Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes()));
    let integers = Vec::from_iter(values.iter().flat_map(|x| (x.abs() as i32).to_le_bytes()));
    for bytes in [doubles, integers] {
        assert_refused(
            clouds("a.bin", bytes, &Options::default()),
            &["do not look like"],
        );
    }
}

#[test]
fn other_formats_do_not_pass_as_tables() {
    let grid = "5.1 5.2 5.3\n5.2 5.3 5.5\n";
    let row = "1.5 -2.5 3.5 -4.5 5.5\n";
    for (text, cause) in [
        (
            format!("NCOLS 3\nNROWS 2\nXLLCENTER 1\nYLLCENTER 2\nCELLSIZE 1\n{grid}"),
            "ESRI",
        ),
        (
            format!("north: 9\nsouth: 7\neast: 3\nwest: 0\nrows: 2\ncols: 3\n{grid}"),
            "GRASS",
        ),
        (format!("DSAA\n3 2\n0 2\n0 1\n5 6\n{grid}"), "Surfer"),
        (
            format!("# vtk DataFile Version 2.0\nt\nASCII\nPOINTS 2 float\n{grid}"),
            "VTK",
        ),
        (
            format!("<?xml version=\"1.0\"?>\n<DataArray>\n{grid}"),
            "XML",
        ),
        (format!("# a log\nODOM {row}ROBOTLASER1 {row}"), "Carmen"),
        (
            "VERTEX_SE2 0 1 2 0.5\nVERTEX_SE2 1 2 2 0.5\n".into(),
            "pose graph",
        ),
        ("v 1 2 3\nv 4 5 6\nvn 0 0 1\n".into(), "--input-format obj"),
        (format!("SCAN {row}SCAN {row}"), "a format that is not read"),
        (
            format!("width 5\norigin 100\n{row}{row}"),
            "a format that is not read",
        ),
        ("CCB2 and so on, 32 bytes in all.".into(), "CloudCompare"),
    ] {
        for name in ["a.asc", "a.txt", "a.log", "a"] {
            assert_refused(clouds(name, &text, &Options::default()), &[cause]);
        }
    }
}

#[test]
fn a_folder_of_files_that_are_not_read_says_how_to_convert_them() {
    for (name, bytes, advice) in [
        ("day/scan.e57", &b"ASTM-E57"[..], "export it as LAS or PLY"),
        ("scans.h5", b"\x89HDF\r\n", "HDF5"),
        ("run_0.db3", b"SQLite format 3\0", "--dst-storage mcap"),
        (
            "run.bag",
            b"#ROSBAG V2.0\n",
            "run.bag --dst converted --dst-storage mcap",
        ),
    ] {
        let folder = Folder::new();
        folder.write("metadata.yaml", "version: 5\n");
        folder.write(name, bytes);
        assert_refused(folder.set(&[""], &Options::default()), &[name, advice]);
    }
}
