//! Damaged files give an error or a cloud, and never a panic or a huge allocation.

use super::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use write::{every_format, points};

/// The files are a few KB. Decompressors keep tables and windows of a few MB.
const MOST_BYTES: u64 = 40 << 20;

fn mutate(bytes: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    // Headers and footers steer the readers, so most damage goes there.
    let near = random.random_range(0..bytes.len().min(480));
    let at = match random.random_range(0..4) {
        0 => random.random_range(0..bytes.len()),
        1 => bytes.len() - 1 - near / 4,
        _ => near,
    };
    let end = bytes.len().min(at + 4);
    match random.random_range(0..7) {
        0 => bytes.truncate(at + 1),
        1 => bytes[at] = random.random(),
        2 => bytes[at] ^= 1 << random.random_range(0..8),
        3 => bytes[at..end].fill(0xff),
        4 => bytes[at..end].fill(0),
        5 => drop(bytes.splice(at..at, b"9".repeat(random.random_range(1..20)))),
        _ => drop(bytes.drain(at + 1..end)),
    }
}

#[test]
fn mutated_files_give_an_error_or_a_cloud() {
    let rounds = std::env::var("MUTATIONS").map_or(400, |rounds| rounds.parse().unwrap());
    let folder = Folder::new();
    let mut files = every_format(&points(36));
    let scan = [(0, write::laser_scan(&[1.0; 9]))];
    files.push((
        "scan.mcap",
        write::bag(&[("/scan", write::LASER_SCAN)], &scan, ""),
    ));
    files.push((
        "b.csv",
        "Title\nframe;a;weight\n0;1,5;1\n0;\"2,5\";1\n1;1.234,5;2\n".into(),
    ));
    let options = Options {
        surface_points: 16.try_into().ok(),
        ..Options::default()
    };
    // One thread, so that every allocation is counted.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for (name, whole) in files {
        for seed in 0..rounds {
            let (mut bytes, mut random) = (whole.clone(), ChaCha8Rng::seed_from_u64(seed));
            for _ in 0..1 + seed % 3 {
                mutate(&mut bytes, &mut random);
            }
            std::fs::remove_file(folder.path(name)).ok();
            folder.write(name, bytes);
            let read = || match folder.set(&[name], &options) {
                Ok(entries) => assert!(
                    entries
                        .iter()
                        .flat_map(|e| values(&e.cloud))
                        .all(f64::is_finite)
                ),
                Err(error) => assert!(error.to_string().contains(name), "{error:#}"),
            };
            let peak = pool.install(|| allocation_counter::measure(read).bytes_max);
            assert!(peak < MOST_BYTES, "{name}, seed {seed}: {peak} bytes");
        }
    }
}

#[test]
fn a_count_in_a_header_multiplies_neither_names_nor_padding() {
    let long = "n".repeat(5000);
    let pcd = |name, rows: usize, encoding| {
        let body = "1 2\n".repeat(rows);
        format!("FIELDS x y {name}\nCOUNT 1 1 90000\nPOINTS {rows}\nDATA {encoding}\n{body}").into()
    };
    let descr = format!("[('x', '<f4'), ('y', '<f4'), ('{long}', [('{long}', '|u1')], (40000,))]");
    let files: [(&str, Vec<u8>, usize); 3] = [
        ("a.pcd", pcd("_", 500, "ascii"), 500),
        ("a.pcd", pcd(&long, 0, "binary"), 0),
        ("a.npy", write::npy(&descr, false, "(0,)", &[]), 0),
    ];
    for (name, bytes, points) in files {
        let read = || assert_eq!(only(name, &bytes, &with_columns("x,y")).len(), points);
        let peak = allocation_counter::measure(read).bytes_max;
        assert!(peak < MOST_BYTES, "{name}: {peak} bytes");
    }
}

#[test]
fn a_header_that_does_not_describe_its_data_is_refused() {
    let points = &points(300);
    let ply = write::ply(points, "binary_little_endian");
    let faceless = b"ply\nformat binary_big_endian 1.0\nelement vertex 2\nproperty float x\n\
                     property float y\nend_header\n";
    let two = [1.0_f32; 4].map(f32::to_be_bytes).concat();
    let mut las = write::las(points, 0.0, 0, false);
    las[96..100].fill(0);
    let empty_field = write::npy("[('x', '<f4', (0,))]", false, "(1,)", &[]);
    let files: [(&str, Vec<u8>, &str); 4] = [
        ("a.ply", [faceless, &two[..], &two].concat(), "more data"),
        ("a.las", las, "inside the header"),
        ("a.npy", empty_field, "is empty"),
        (
            "a.pcd",
            "FIELDS _\nPOINTS 1\nDATA ascii\n1\n".into(),
            "FIELDS",
        ),
    ];
    for (name, bytes, cause) in files {
        assert_refused(clouds(name, bytes, &Options::default()), &[name, cause]);
    }
    let read = |bytes: &[u8]| only("a.ply", bytes, &Options::default());
    assert_eq!(read(&[&ply[..], b"\r\n\0"].concat()), read(&ply));
}

#[test]
fn erased_bytes_among_compressed_times_are_refused() {
    let mut bytes = write::las(&points(18), 0.0, 1, true);
    // From here on, they read as one switch of sequence after another.
    bytes[535..595].fill(0xff);
    let read = clouds("a.laz", bytes, &Options::default());
    assert_refused(read, &["damaged", "time never comes"]);
}

#[test]
fn a_cut_file_is_refused_with_its_place() {
    for (name, whole) in every_format(&points(300)) {
        // These have no count and no end mark, so a cut between rows leaves a sound file.
        if ["a.xyz", "a.csv", "a.obj", "a.bin", "a.pcd.bin"].contains(&name) {
            continue;
        }
        for len in (1..20).map(|part| whole.len() * part / 21) {
            let error = clouds(name, &whole[..len], &Options::default()).expect_err(name);
            let message = as_flags(&error);
            assert!(
                message.contains("byte ") || message.contains("line "),
                "{message}"
            );
        }
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_any_allocation() {
    let ply = |encoding| {
        format!(
            "ply\nformat {encoding} 1.0\nelement vertex 400000000\nproperty float x\nproperty float y\nend_header\n1 2\n"
        )
    };
    let pcd =
        |encoding| format!("FIELDS x y\nPOINTS 400000000\nDATA {encoding}\n1 2\n").into_bytes();
    let sizes = [4, 3_200_000_000].map(u32::to_le_bytes).concat();
    let packed = [
        b"FIELDS x y\nPOINTS 400000000\nDATA binary_compressed\n",
        &sizes[..],
        &[0; 4],
    ]
    .concat();
    let files: [(&str, Vec<u8>, &str); 9] = [
        (
            "a.npy",
            write::npy("'<f4'", false, "(400000000, 3)", &[0; 12]),
            "cut short",
        ),
        (
            "a.npy",
            write::npy("'<f4'", false, "(400000000, 0, 3)", &[]),
            "shape",
        ),
        (
            "a.npy",
            write::npy("'|u1'", false, "(1, 70000)", &[0; 70_000]),
            "limit is 65535",
        ),
        ("a.ply", ply("binary_little_endian").into(), "cut short"),
        ("a.ply", ply("ascii").into(), "cut short"),
        ("a.pcd", pcd("binary"), "cut short"),
        ("a.pcd", pcd("ascii"), "cut short"),
        ("a.pcd", packed, "damaged"),
        ("a.off", "OFF\n600000000 0 0\n".into(), "over the limit"),
    ];
    for (name, bytes, cause) in files {
        let refuse = || assert_refused(clouds(name, &bytes, &Options::default()), &[name, cause]);
        assert!(
            allocation_counter::measure(refuse).bytes_max < MOST_BYTES,
            "{name}"
        );
    }
    let endless = vec![b'1'; 2 * read::limits::MAX_LINE_BYTES + 2];
    assert_refused(
        clouds("a.csv", endless, &Options::default()),
        &["line 1", "16 MiB"],
    );
}
