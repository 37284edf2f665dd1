//! A PLY's strips of triangles are a surface.

use super::*;

#[test]
fn the_shared_strip_is_its_square() {
    if let Some(desk) = with_faults("14_strip.ply 14_faces.ply") {
        desk.assert_distance("14_strip.ply 14_faces.ply", 0.0, 0.03);
    }
}

#[test]
fn strips_restart_in_every_encoding() {
    let desk = Desk::new();
    let square = |z| [[0.0, 0.0, z], [1.0, 0.0, z], [0.0, 1.0, z], [1.0, 1.0, z]];
    let points = [square(0.0), square(9.0)].concat();
    let lists: [&[i32]; 3] = [
        &[0, 1, 2, 3, -1, 4, 5, 6, 7],
        &[0, 1, 2, 3, 3, 4, 4, 5, 6, 7, -1],
        &[0, 1, 2, -1, -1, 1, 2, 3, -1, 7, 6, 5, 4],
    ];
    for (list, (encoding, kind)) in lists.iter().flat_map(|list| {
        [
            ("ascii", "int"),
            ("binary_little_endian", "uint"),
            ("binary_big_endian", "int"),
        ]
        .map(|how| (list, how))
    }) {
        let header = format!(
            "ply\nformat {encoding} 1.0\nelement vertex 8\nproperty float x\nproperty float y\n\
             property float z\nelement tristrips 1\nproperty list int {kind} vertex_indices\nend_header\n"
        );
        let numbers = [list.len() as i32].into_iter().chain(list.iter().copied());
        let body: Vec<u8> = match encoding {
            "ascii" => {
                let vertices = points.iter().map(|[x, y, z]| format!("{x} {y} {z}\n"));
                String::from_iter(vertices.chain(numbers.map(|n| format!("{n} ")))).into()
            }
            "binary_big_endian" => write::encode(&points, f32::to_be_bytes, 0)
                .into_iter()
                .chain(numbers.flat_map(i32::to_be_bytes))
                .collect(),
            _ => write::encode(&points, f32::to_le_bytes, 0)
                .into_iter()
                .chain(numbers.flat_map(i32::to_le_bytes))
                .collect(),
        };
        desk.write("a.ply", [header.into_bytes(), body].concat());
        assert_eq!(
            desk.json("info a.ply")["triangles"],
            4,
            "{encoding} {list:?}"
        );
        let cloud = cloudgap::read::cloud(&desk.path("a.ply"), &Default::default()).unwrap();
        assert!(
            cloud
                .points()
                .all(|point| point[2] == 0.0 || point[2] == 9.0)
        );
        for (found, expected) in cloud.centroid().unwrap().iter().zip([0.5, 0.5, 4.5]) {
            assert!((found - expected).abs() < 0.03, "{found} is not {expected}");
        }
    }
}
