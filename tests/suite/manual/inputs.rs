//! The files that the pages name, small and generated.

use super::reader::fresh_folder;
use anyhow::Result;
use cloudgap::Cloud;
use cloudgap::cloud::Narrowed;
use cloudgap::simulate::{Building, Lidar};
use cloudgap_tests::generated::{cloud, save_table};
use cloudgap_tests::{cloudgap, repository, stdout_of};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::path::PathBuf;

/// Features in a reading of the sensor array.
const FEATURES: usize = 128;

/// What the pages take to have been run before.
const EARLIER: [&str; 5] = [
    "demo --effort 0.01",
    "train productnet scans --effort 0.01 -o rooms.cgm",
    "train gpw gas.csv --window 64 --effort 0.01 -o gas-map.cgm",
    "calibrate night.mcap -o room.cgm",
    "enrol scans --points 90 -o rooms.cgg",
];

pub fn scans(seed: u64, count: usize) -> Vec<Cloud> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    Lidar::default().drive(&Building::random(rng), count, rng)
}

/// Writes them all, and gives their folder.
pub fn write() -> Result<PathBuf> {
    let folder = fresh_folder("inputs")?;
    let path = |name: &str| folder.join(name);
    for (seed, name) in (1..).zip(["scans", "other-scans"]) {
        let scans = scans(seed, 40).into_iter();
        let scans: Vec<_> = scans.map(|scan| scan.narrow(&[0.0; 2])).collect();
        save_table(&path(&format!("{name}/drive.csv")), &scans)?;
    }
    for (seed, name) in (1..).zip(["parts/bolt/0.csv", "parts/nut/0.csv", "parts/nut/1.csv"]) {
        save_table(&path(name), &[cloud(seed, 150, 3, false)])?;
    }
    for (seed, name) in (1..).zip(["before.ply", "after.ply", "scan.ply"]) {
        std::fs::write(path(name), ply(&cloud(seed, 150, 3, false)))?;
    }
    for (name, frames) in [("night.mcap", 1000), ("today.mcap", 20)] {
        std::fs::write(path(name), bag(frames))?;
    }
    for (seed, (name, rows, features)) in (1..).zip([
        ("monday.csv", 60, 10),
        ("friday.csv", 60, 10),
        ("sensors.csv", 6400, 10),
        ("gas.csv", 640, FEATURES),
    ]) {
        std::fs::write(
            path(name),
            rows_of(&cloud(seed, rows, features, false), ","),
        )?;
    }
    for checkout in [path(""), path("path/to/cloudgap")] {
        std::fs::create_dir_all(&checkout)?;
        std::os::unix::fs::symlink(repository("core"), checkout.join("core"))?;
    }
    for command in EARLIER {
        stdout_of(cloudgap(command.split(' ')).current_dir(&folder))?;
    }
    Ok(folder)
}

fn rows_of(cloud: &Narrowed, separator: &str) -> String {
    let row = |point: &[f32]| {
        let cells: Vec<_> = point.iter().map(f32::to_string).collect();
        cells.join(separator) + "\n"
    };
    cloud.coordinates.chunks(cloud.dims).map(row).collect()
}

fn ply(cloud: &Narrowed) -> String {
    let axes = "property float x\nproperty float y\nproperty float z";
    let (points, rows) = (cloud.coordinates.len() / 3, rows_of(cloud, " "));
    format!("ply\nformat ascii 1.0\nelement vertex {points}\n{axes}\nend_header\n{rows}")
}

/// A ROS 2 bag from a still lidar, whose 180 beams, 0.02 rad apart, see a round wall at 3 m.
fn bag(frames: u64) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let record = |opcode: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[opcode][..], &(body.len() as u64).to_le_bytes(), &body].concat()
    };
    let (magic, id) = (b"\x89MCAP0\r\n".to_vec(), &[1, 0]);
    let schema = [&b"sensor_msgs/msg/LaserScan"[..], b"ros2msg", b""].map(sized);
    let channel = [&b"/scan"[..], b"cdr", b""].map(sized);
    let mut records = vec![
        magic.clone(),
        record(1, &[&sized(b"ros2"), &sized(b"")]),
        record(3, &[id, &schema.concat()]),
        record(4, &[id, id, &channel.concat()]),
    ];
    // The CDR mark, a time stamp and a frame's name; then the angles, times and range limits.
    let header = [&[0, 1, 0, 0][..], &[0; 8], &sized(b"top\0")].concat();
    let settings = [0.0, 3.58, 0.02, 0.0, 0.0, 0.1, 10.0].map(f32::to_le_bytes);
    let start = [&header, settings.as_flattened(), &180_u32.to_le_bytes()].concat();
    let rng = &mut ChaCha8Rng::seed_from_u64(frames);
    for _ in 0..frames {
        let ranges = [(); 180].map(|()| rng.random_range(2.99..3.01_f32).to_le_bytes());
        let scan = [&start, ranges.as_flattened(), &[0; 4]].concat();
        records.push(record(5, &[id, &[0; 20], &scan]));
    }
    records.extend([record(15, &[&[0; 4]]), record(2, &[&[0; 20]]), magic]);
    records.concat()
}
