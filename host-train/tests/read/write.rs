//! Writers of each format, from its specification.

use byteorder::LittleEndian;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use std::io::{Cursor, Write};

pub type Point = [f32; 3];

/// Quarters, which every format holds exactly.
pub fn points(count: usize) -> Vec<Point> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut value = || random.random_range(-400..400) as f32 / 4.0;
    (0..count).map(|_| [value(), value(), value()]).collect()
}

pub fn flat(points: &[Point]) -> Vec<f64> {
    points.as_flattened().iter().map(|&x| x.into()).collect()
}

pub fn encode<const SIZE: usize>(
    points: &[Point],
    value: impl Fn(f32) -> [u8; SIZE],
    gap: usize,
) -> Vec<u8> {
    let record = |point: &Point| [point.map(&value).concat(), vec![7; gap]].concat();
    points.iter().flat_map(record).collect()
}

fn by_axis(points: &[Point]) -> Vec<u8> {
    (0..3)
        .flat_map(|axis| {
            points
                .iter()
                .flat_map(move |point| point[axis].to_le_bytes())
        })
        .collect()
}

fn lines(points: &[Point], before: &str, after: &str) -> String {
    points
        .iter()
        .map(|[x, y, z]| format!("{before}{x} {y} {z}{after}\n"))
        .collect()
}

pub fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}  \n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn npy_of(points: &[Point]) -> Vec<u8> {
    npy(
        "'<f4'",
        false,
        &format!("({}, 3)", points.len()),
        &encode(points, f32::to_le_bytes, 0),
    )
}

pub fn npy_list(values: &[i64]) -> Vec<u8> {
    let data: Vec<u8> = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    npy("'<i8'", false, &format!("({},)", values.len()), &data)
}

/// The first array is stored as it is, and the others are compressed.
pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut method = zip::CompressionMethod::Stored;
    for (name, bytes) in arrays {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        archive.start_file(format!("{name}.npy"), options).unwrap();
        archive.write_all(bytes).unwrap();
        method = zip::CompressionMethod::Deflated;
    }
    archive.finish().unwrap().into_inner()
}

/// Vertices with a colour, then one triangle.
pub fn ply(points: &[Point], encoding: &str) -> Vec<u8> {
    let header = format!(
        "ply\nformat {encoding} 1.0\ncomment a test\nelement vertex {}\nproperty float x\n\
         property float y\nproperty float z\nproperty uchar red\nelement face 1\n\
         property list uchar int vertex_indices\nend_header\n",
        points.len()
    );
    let body = match encoding {
        "ascii" => (lines(points, "", " 7") + "3 0 1 2\n").into_bytes(),
        "binary_big_endian" => [
            encode(points, f32::to_be_bytes, 1),
            vec![3],
            [0, 1, 2].map(i32::to_be_bytes).concat(),
        ]
        .concat(),
        _ => [
            encode(points, f32::to_le_bytes, 1),
            vec![3],
            [0, 1, 2].map(i32::to_le_bytes).concat(),
        ]
        .concat(),
    };
    [header.into_bytes(), body].concat()
}

/// With PCL's padding, which compressed files leave out.
pub fn pcd(points: &[Point], encoding: &str) -> Vec<u8> {
    let count = points.len();
    let header = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z _ intensity _\nSIZE 4 4 4 1 4 1\nTYPE F F F U F U\n\
         COUNT 1 1 1 4 1 12\nWIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA {encoding}\n"
    );
    let body = match encoding {
        "ascii" => lines(points, "", &" 7".repeat(17)).into_bytes(),
        "binary" => encode(points, f32::to_le_bytes, 20),
        _ => {
            let plain = [by_axis(points), vec![0; 4 * count]].concat();
            let packed = lzf::compress(&plain).unwrap();
            [
                [packed.len(), plain.len()]
                    .map(|len| (len as u32).to_le_bytes())
                    .concat(),
                packed,
            ]
            .concat()
        }
    };
    [header.into_bytes(), body].concat()
}

/// LAS 1.4 in any point format, in steps of 0.25 from `origin`.
pub fn las(points: &[Point], origin: f64, format: u8, compressed: bool) -> Vec<u8> {
    las_with_times(points, &[], origin, format, compressed)
}

/// The same, in one chunk, where point formats 1 and 3 to 5 have these GPS times.
pub fn las_with_times(
    points: &[Point],
    times: &[i64],
    origin: f64,
    format: u8,
    compressed: bool,
) -> Vec<u8> {
    let chunk = times.len().max(16);
    las_edited(
        points,
        origin,
        format,
        compressed.then_some(chunk),
        |row, record| {
            if let Some(time) = times.get(row) {
                record[20..28].copy_from_slice(&time.to_le_bytes());
            }
        },
        &[],
    )
}

/// The same, with each point's record changed by `edit`, and with these variable-length records.
/// It is compressed if it has a `chunk` size.
pub fn las_edited(
    points: &[Point],
    origin: f64,
    format: u8,
    chunk: Option<usize>,
    edit: impl Fn(usize, &mut [u8]),
    variable: &[Vec<u8>],
) -> Vec<u8> {
    let compressed = chunk.is_some();
    let laszip = laz::LazVlrBuilder::default()
        .with_point_format(format, 0)
        .unwrap();
    let laszip = laszip
        .with_fixed_chunk_size(chunk.unwrap_or(1) as u32)
        .build();
    let stride = laszip.items_size() as u16;
    let mut records = encode(
        points,
        |x| ((x * 4.0) as i32).to_le_bytes(),
        usize::from(stride) - 12,
    );
    // Class 2 is the ground, and the filler's 7 would be noise.
    for (row, record) in records.chunks_mut(stride.into()).enumerate() {
        record[15..17].fill(2);
        edit(row, record);
    }
    let mut file = [vec![0; 375], variable.concat()].concat();
    if compressed {
        let mut data = Vec::new();
        laszip.write_to(&mut data).unwrap();
        let sizes = [22204, data.len() as u16].map(u16::to_le_bytes).concat();
        file.extend([&b"\0\0laszip encoded\0\0"[..], &sizes, &[0; 32], &data].concat());
    }
    let start = file.len() as u32;
    let mut put = |at: usize, bytes: &[u8]| file[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"LASF");
    put(24, &[1, 4]);
    put(94, &375_u16.to_le_bytes());
    put(
        96,
        &[start, u32::from(compressed) + variable.len() as u32]
            .map(u32::to_le_bytes)
            .concat(),
    );
    put(104, &[format | u8::from(compressed) << 7]);
    put(105, &stride.to_le_bytes());
    put(
        131,
        &[0.25, 0.25, 0.25, origin, origin, origin]
            .map(f64::to_le_bytes)
            .concat(),
    );
    put(247, &(points.len() as u64).to_le_bytes());
    if !compressed {
        return [file, records].concat();
    }
    let mut file = Cursor::new(file);
    file.set_position(start.into());
    laz::compress_buffer(&mut file, &records, laszip).unwrap();
    file.into_inner()
}

pub fn stl(points: &[Point]) -> Vec<u8> {
    let triangle = |corners| {
        [
            vec![0; 12],
            encode(corners, f32::to_le_bytes, 0),
            vec![0; 2],
        ]
        .concat()
    };
    let header = [
        format!("{:80}", "solid but binary").into_bytes(),
        (points.len() as u32 / 3).to_le_bytes().into(),
    ];
    header
        .into_iter()
        .chain(points.chunks(3).map(triangle))
        .flatten()
        .collect()
}

fn stl_text(points: &[Point]) -> String {
    let facet = |corners| {
        format!(
            "facet normal 0 0 1\nouter loop\n{}endloop\nendfacet\n",
            lines(corners, " vertex ", "")
        )
    };
    format!(
        "solid a\n{}endsolid a\n",
        points.chunks(3).map(facet).collect::<String>()
    )
}

pub const POINT_CLOUD: &str = "sensor_msgs/msg/PointCloud2";
pub const LASER_SCAN: &str = "sensor_msgs/msg/LaserScan";

fn cdr(message: impl serde::Serialize) -> Vec<u8> {
    [
        vec![0, 1, 0, 0],
        cdr_encoding::to_vec::<_, LittleEndian>(&message).unwrap(),
    ]
    .concat()
}

/// Rows of three points, with padding after each point and each row.
pub fn point_cloud(points: &[Point]) -> Vec<u8> {
    point_cloud_in("lidar", points)
}

pub fn point_cloud_in(frame: &str, points: &[Point]) -> Vec<u8> {
    let fields: Vec<_> = [("x", 0_u32), ("y", 4), ("z", 8)]
        .map(|(name, at)| (name, at, 7_u8, 1_u32))
        .into();
    let row = |row| [encode(row, f32::to_le_bytes, 4), vec![9; 8]].concat();
    let data: Vec<u8> = points.chunks(3).flat_map(row).collect();
    cdr((
        (0, 0, frame),
        points.len() as u32 / 3,
        3,
        fields,
        false,
        16,
        56,
        data,
        true,
    ))
}

/// Beams a right angle apart, from a sensor that sees from 0.1 to 10.
pub fn laser_scan(ranges: &[f32]) -> Vec<u8> {
    laser_scan_within([0.1, 10.0], ranges)
}

pub fn laser_scan_within([least, greatest]: [f32; 2], ranges: &[f32]) -> Vec<u8> {
    let settings = [
        0.0,
        0.0,
        std::f32::consts::FRAC_PI_2,
        0.0,
        0.0,
        least,
        greatest,
    ];
    cdr(((0, 0, "laser"), settings, ranges, Vec::<f32>::new()))
}

/// A bag with a summary, and a chunk for each message. Messages name their topic by its place.
pub fn bag(topics: &[(&str, &str)], messages: &[(u16, Vec<u8>)], compression: &str) -> Vec<u8> {
    let record = |opcode: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[opcode][..], &(body.len() as u64).to_le_bytes(), &body].concat()
    };
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let mut definitions = Vec::new();
    for ((topic, schema), place) in topics.iter().zip(0_u16..) {
        let id = (place + 1).to_le_bytes();
        definitions.extend(record(
            3,
            &[&id, &text(schema), &text("ros2msg"), &text("")],
        ));
        definitions.extend(record(
            4,
            &[
                &place.to_le_bytes(),
                &id,
                &text(topic),
                &text("cdr"),
                &[0; 4],
            ],
        ));
    }
    let magic = b"\x89MCAP0\r\n";
    let mut file = [
        &magic[..],
        &record(1, &[&text("ros2"), &text("test")]),
        &definitions,
    ]
    .concat();
    for (channel, message) in messages {
        let plain = record(5, &[&channel.to_le_bytes(), &[0; 20], message]);
        let packed = match compression {
            "zstd" => zstd::encode_all(&plain[..], 1).unwrap(),
            "lz4" => {
                let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
                encoder.write_all(&plain).unwrap();
                encoder.finish().unwrap()
            }
            _ => plain.clone(),
        };
        // A CRC is optional, and without one damage reaches the message's reader.
        let crc = if compression.is_empty() {
            0
        } else {
            crc32fast::hash(&plain)
        };
        let [size, len] = [&plain, &packed].map(|bytes| (bytes.len() as u64).to_le_bytes());
        file.extend(record(
            6,
            &[
                &[0; 16],
                &size,
                &crc.to_le_bytes(),
                &text(compression),
                &len,
                &packed,
            ],
        ));
    }
    file.extend(record(15, &[&[0; 4]]));
    let summary = (file.len() as u64).to_le_bytes();
    [
        file,
        definitions,
        record(2, &[&summary, &[0; 12]]),
        magic.into(),
    ]
    .concat()
}

/// The same points in every format and encoding, by file name. Their count is a multiple of 3.
pub fn every_format(points: &[Point]) -> Vec<(&'static str, Vec<u8>)> {
    let count = points.len();
    let shape = format!("({count}, 3)");
    let structured =
        "[('X', '<f4'), ('Y', '<f4'), ('Z', '<f4'), ('tag', '<U1'), ('rgb', '|u1', (3,))]";
    let bag = |compression| {
        bag(
            &[("/points", POINT_CLOUD)],
            &[(0, point_cloud(points))],
            compression,
        )
    };
    vec![
        ("single.npy", npy_of(points)),
        (
            "half.npy",
            npy(
                "'<f2'",
                false,
                &shape,
                &encode(points, |x| half::f16::from_f32(x).to_le_bytes(), 0),
            ),
        ),
        (
            "big.npy",
            npy(
                "'>f8'",
                false,
                &shape,
                &encode(points, |x| f64::from(x).to_be_bytes(), 0),
            ),
        ),
        ("fortran.npy", npy("'<f4'", true, &shape, &by_axis(points))),
        (
            "structured.npy",
            npy(
                structured,
                false,
                &format!("({count},)"),
                &encode(points, f32::to_le_bytes, 7),
            ),
        ),
        (
            "a.npz",
            npz(&[
                ("points", npy_of(points)),
                ("offsets", npy_list(&[0, count as i64])),
            ]),
        ),
        ("text.ply", ply(points, "ascii")),
        ("little.ply", ply(points, "binary_little_endian")),
        ("big.ply", ply(points, "binary_big_endian")),
        ("text.pcd", pcd(points, "ascii")),
        ("binary.pcd", pcd(points, "binary")),
        ("compressed.pcd", pcd(points, "binary_compressed")),
        ("a.las", las(points, 0.0, 0, false)),
        ("sequential.laz", las(points, 0.0, 0, true)),
        ("layered.laz", las(points, 0.0, 6, true)),
        (
            "glued.off",
            format!("OFF{count} 1 0\n{}3 0 1 2\n", lines(points, "", "")).into(),
        ),
        (
            "a.obj",
            format!(
                "# a\no a\n{}vn 0 0 1\nf 1//1 2//1 \\\n-1//1\n",
                lines(points, "v ", " 1 0 0")
            )
            .into(),
        ),
        ("binary.stl", stl(points)),
        ("text.stl", stl_text(points).into()),
        ("a.xyz", lines(points, "", " 255 0 0").into()),
        (
            "a.pts",
            format!("{count}\n{}", lines(points, "", " -7 255 0 0")).into(),
        ),
        (
            "a.csv",
            format!(
                "id,X,Y,Z\n{}",
                lines(points, "\"p\" ", "").replace(' ', ",")
            )
            .into(),
        ),
        ("a.bin", encode(points, f32::to_le_bytes, 4)),
        ("a.pcd.bin", encode(points, f32::to_le_bytes, 8)),
        ("plain.mcap", bag("")),
        ("zstd.mcap", bag("zstd")),
        ("lz4.mcap", bag("lz4")),
    ]
}
