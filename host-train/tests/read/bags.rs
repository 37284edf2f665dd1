//! ROS 2 bags.

use super::*;
use write::{LASER_SCAN, POINT_CLOUD, bag, laser_scan, point_cloud, points};

fn on_topic(topic: &str) -> Options {
    Options {
        topic: Some(topic.into()),
        ..Options::default()
    }
}

#[test]
fn a_laser_scan_is_flat_and_a_log_goes_on_past_a_blind_frame() {
    let scans = [
        &[1.0, 2.0, 11.0, 0.0][..],
        &[f32::INFINITY, f32::NAN],
        &[3.0],
    ]
    .map(|r| (0, laser_scan(r)));
    let read = clouds(
        "a.mcap",
        bag(&[("/scan", LASER_SCAN)], &scans, "lz4"),
        &Options::default(),
    )
    .unwrap();
    let counts: Vec<_> = read
        .iter()
        .map(|cloud| (cloud.dims(), cloud.len(), cloud.dropped()))
        .collect();
    assert_eq!(counts, [(2, 2, 2), (2, 0, 2), (2, 1, 0)]);
    assert_eq!(read[0].columns(), ["x", "y"]);
    assert!(
        values(&read[0])
            .iter()
            .zip([1.0, 0.0, 0.0, 2.0])
            .all(|(a, b)| (a - b).abs() < 1e-6)
    );
}

#[test]
fn several_topics_need_a_choice() {
    let topics = [
        ("/scan", LASER_SCAN),
        ("/imu", "sensor_msgs/msg/Imu"),
        ("/points", POINT_CLOUD),
    ];
    let messages = [
        (0, laser_scan(&[1.0])),
        (1, vec![0; 9]),
        (2, point_cloud(&points(6))),
    ];
    let file = bag(&topics, &messages, "zstd");
    assert_refused(
        clouds("a.mcap", &file, &Options::default()),
        &["--topic", "/scan", "/points"],
    );
    assert_refused(
        clouds("a.mcap", &file, &on_topic("/imu")),
        &["/imu", "/points"],
    );
    assert_eq!(only("a.mcap", &file, &on_topic("points")).len(), 6);
    assert_eq!(only("a.mcap", &file, &on_topic("/scan")).dims(), 2);
    let cloudless = bag(&topics[1..2], &[], "");
    assert_refused(
        clouds("a.mcap", cloudless, &Options::default()),
        &["PointCloud2", "/imu"],
    );
}

#[test]
fn a_cut_bag_gives_its_whole_clouds_and_then_says_where_it_ends() {
    let file = bag(
        &[("/points", POINT_CLOUD)],
        &vec![(0, point_cloud(&points(90))); 4],
        "",
    );
    let folder = Folder::new();
    folder.write("a.mcap", &file[..file.len() - 1000]);
    assert_eq!(
        folder
            .set(&["a.mcap#..3"], &Options::default())
            .unwrap()
            .len(),
        3
    );
    assert_refused(
        folder.set(&["a.mcap"], &Options::default()),
        &["a.mcap", "byte", "cut short"],
    );
}

#[test]
fn memory_does_not_grow_with_the_length_of_a_log() {
    let folder = Folder::new();
    let peak = |name: &str, bytes: Vec<u8>, frames: usize| {
        let path = folder.write(name, bytes);
        let count = || {
            assert_eq!(
                read::set(&[path], &Options::default())
                    .unwrap()
                    .flatten()
                    .count(),
                frames
            )
        };
        allocation_counter::measure(count).bytes_max
    };
    let message = (0, point_cloud(&points(300)));
    let [short, long] = [10, 1000].map(|n| {
        peak(
            "a.mcap",
            bag(&[("/p", POINT_CLOUD)], &vec![message.clone(); n], ""),
            n,
        )
    });
    assert!(long < short + 1000, "{short} bytes grew to {long}");
    let table = |frames| {
        (0..frames * 200).fold("frame,x,y\n".to_owned(), |all, row| {
            all + &format!("{},1,2\n", row / 200)
        })
    };
    let [short, long] = [10, 1000].map(|n| peak("a.csv", table(n).into(), n));
    assert!(long < short + 50_000, "{short} bytes grew to {long}");
    let archive = |frames: usize| {
        let shape = format!("({frames}, 300, 3)");
        write::npz(&[(
            "points",
            write::npy("'<f4'", false, &shape, &vec![0; frames * 3600]),
        )])
    };
    let [short, long] = [10, 1000].map(|n| peak("a.npz", archive(n), n));
    assert!(long < short + 1000, "{short} bytes grew to {long}");
}
