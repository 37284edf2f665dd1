//! Each format gives back the points that were written to it.

use super::*;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use write::{encode, flat, npy, npy_list, npy_of, npz, points};

#[test]
fn every_format_gives_the_points_that_were_written() {
    let vertices = Options {
        surface_points: None,
        ..Options::default()
    };
    let points = points(3000);
    for (name, bytes) in write::every_format(&points) {
        let cloud = only(name, &bytes, &vertices);
        assert!(
            cloud.dims() == 3 && values(&cloud) == flat(&points),
            "{name}"
        );
        let chosen = only(
            name,
            &bytes,
            &Options {
                surface_points: None,
                ..with_columns("z,x")
            },
        );
        assert_eq!(
            values(&chosen)[2..4],
            [points[1][2], points[1][0]].map(f64::from),
            "{name}"
        );
    }
}

#[test]
fn large_files_are_decoded_in_pieces_that_join_up() {
    let mut points = points(800_001);
    points[750_000][1] = f32::NAN;
    let files = [
        ("a.npy", npy_of(&points)),
        ("a.bin", encode(&points, f32::to_le_bytes, 4)),
    ];
    points.remove(750_000);
    for (name, bytes) in files {
        let cloud = only(name, bytes, &Options::default());
        assert!(
            cloud.dropped() == 1 && values(&cloud) == flat(&points),
            "{name}"
        );
    }
}

#[test]
fn map_coordinates_keep_their_centimetres() {
    for compressed in [false, true] {
        let [a, b] = [5_527_515.847, 5_527_515.857].map(|origin| {
            only(
                "a.las",
                write::las(&points(40), origin, 6, compressed),
                &Options::default(),
            )
        });
        let origin = a.centroid().unwrap();
        let (a, b) = (a.narrow(&origin), b.narrow(&origin));
        for (a, b) in a.coordinates.iter().zip(b.coordinates) {
            assert!((b - a - 0.01).abs() < 2e-5);
        }
    }
}

#[test]
fn positions_survive_any_times_between_them() {
    let (points, random) = (points(20_000), &mut ChaCha8Rng::seed_from_u64(0));
    // Five clocks, one more than LAZ follows, that take turns and change their pace.
    let (mut clocks, mut turn) = ([1, 2, 3, 4, 5].map(|clock| (clock << 40, 0)), 0);
    let time = |_| {
        if random.random_bool(0.05) {
            turn = random.random_range(0..clocks.len());
        }
        let (time, step) = &mut clocks[turn];
        if random.random_bool(0.1) {
            *step = [0, 1, 30, 2000, -700][random.random_range(0..5)];
        }
        *time += *step * [1, 1, 0, 3, 10, 499, 600, -4, -20][random.random_range(0..9)];
        *time
    };
    let times: Vec<i64> = points.iter().map(time).collect();
    for format in [1, 3, 5] {
        let file = write::las_with_times(&points, &times, 0.0, format, true);
        assert!(values(&only("a.laz", file, &Options::default())) == flat(&points));
    }
}

#[test]
fn a_stack_is_the_same_in_either_order() {
    // Element (cloud, point, axis) is 100 * cloud + 10 * point + axis.
    let rows = [0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121];
    let columns = [0, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121];
    for (fortran, data) in [(false, rows), (true, columns)] {
        let stack = clouds(
            "a.npy",
            npy("'|u1'", fortran, "(2, 3, 2)", &data),
            &Options::default(),
        )
        .unwrap();
        assert_eq!((stack.len(), stack[1].dims()), (2, 2));
        assert_eq!(
            values(&stack[1]),
            [100.0, 101.0, 110.0, 111.0, 120.0, 121.0]
        );
    }
}

#[test]
fn an_archive_has_offsets_and_weights() {
    let archive = |offsets: &[i64], weights: &[i64]| {
        let arrays = [
            ("points", npy_of(&points(3))),
            ("offsets", npy_list(offsets)),
            ("weights", npy_list(weights)),
        ];
        clouds("a.npz", npz(&arrays), &Options::default())
    };
    let read = archive(&[0, 1, 1, 3], &[1, 2, 3]).unwrap();
    assert_eq!(read.iter().map(Cloud::len).collect::<Vec<_>>(), [1, 0, 2]);
    assert_eq!(read[2].weights(), Some(&[2.0, 3.0][..]));
    assert_refused(
        archive(&[0, 2, 1, 3], &[1, 2, 3]),
        &["offsets", "rise from 0 to 3"],
    );
    assert_refused(archive(&[0, 3], &[1, 2]), &["weights", "3 points"]);
    assert_refused(archive(&[0, 3], &[1, -2, 3]), &["point 1", "negative"]);
}

#[test]
fn an_archive_of_several_arrays_needs_a_choice() {
    let archive = npz(&[("a", npy_of(&points(3))), ("b", npy_of(&points(5)))]);
    assert_refused(
        clouds("a.npz", &archive, &Options::default()),
        &["--array", "\"b\""],
    );
    let options = Options {
        array: Some("b".into()),
        ..Options::default()
    };
    assert_eq!(only("a.npz", archive, &options).len(), 5);
}

#[test]
fn a_structured_array_is_a_table_with_frames_and_weights() {
    let descr = "[('frame', '|u1'), ('range', '|i1'), ('Weight', '|u1')]";
    let array = npy(descr, false, "(3,)", &[4, 255, 1, 4, 2, 3, 5, 7, 1]);
    let read = clouds("a.npy", array, &Options::default()).unwrap();
    assert_eq!(
        (values(&read[0]), values(&read[1])),
        (vec![-1.0, 2.0], vec![7.0])
    );
    assert_eq!(read[0].weights(), Some(&[1.0, 3.0][..]));
}

#[test]
fn an_array_that_is_read_in_place_still_has_its_crc_checked() {
    let mut archive = npz(&[("points", npy_of(&points(100)))]);
    archive[600] ^= 1;
    let read = clouds("a.npz", archive, &Options::default());
    assert_refused(read, &["a.npz", "\"points\"", "checksum"]);
}

#[test]
fn the_first_bytes_outrank_the_name() {
    let options = Options::default();
    assert_eq!(only("a.csv", npy_of(&points(4)), &options).len(), 4);
    assert_eq!(
        only("a.ply", write::pcd(&points(4), "binary"), &options).len(),
        4
    );
    assert_refused(
        clouds("a.las", "1 2 3\n", &options),
        &["a.las", "byte 0", "--input-format"],
    );
    assert_refused(
        clouds("a.ply", "1 2 3\n", &options),
        &["a.ply", "line 1", "starts with `ply`"],
    );
    assert_refused(clouds("a.bag", "#ROSBAG V2.0\n", &options), &["ROS 1"]);
    assert_refused(
        clouds("a.npy", npy("'|O'", false, "(1,)", b"pickle"), &options),
        &["float32"],
    );
}
