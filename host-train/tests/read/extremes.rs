//! Values at the ends of the range: Windows' infinities and NaNs, and extreme weights.

use super::doubts::*;
use super::*;

#[test]
fn every_spelling_of_a_value_that_is_not_finite_drops_its_point() {
    let spellings = "1.#QNAN -1.#IND00 1.#INF -1.#INF00e+000 1.#SNAN 1.#QNAN0 1.#J -1.#IO \
        -nan(ind) nan(snan) -Infinity ∞";
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
        property float z\nend_header\n";
    let formats = [
        ("a.ply", ply, "", " "),
        ("a.pcd", "FIELDS x y z\nPOINTS 3\nDATA ascii\n", "", " "),
        ("a.off", "OFF\n3 0 0\n", "", " "),
        ("a.obj", "", "v ", " "),
        ("a.xyz", "", "", " "),
        ("a.csv", "x,y,z\n", "", ","),
        ("a.csv", "", "", ";"),
    ];
    for spelling in spellings.split(' ') {
        for (place, (name, header, start, between)) in
            (0..9).flat_map(|at| formats.map(|f| (at, f)))
        {
            let mut cells = ["4", "5", "6", "4", "5", "6", "4", "5", "6"];
            cells[place] = spelling;
            let rows = cells
                .chunks(3)
                .map(|row| format!("{start}{} # 1.\n", row.join(between)));
            let cloud = only(
                name,
                header.to_owned() + &String::from_iter(rows),
                &Options::default(),
            );
            let expected = ([4.0, 5.0, 6.0].repeat(2), 1);
            assert_eq!(
                (values(&cloud), cloud.dropped()),
                expected,
                "{name}: {spelling} at {place}"
            );
        }
    }
}

/// The weights that each format gives back. The last point is not finite.
fn weights(given: [f64; 4]) -> Vec<Result<Vec<f32>>> {
    let points = [0.0, 1.0, 2.0, f64::NAN];
    let rows = Vec::from_iter(points.iter().zip(given).map(|(&x, w)| vec![x, 0.0, w]));
    let part = |run: std::ops::Range<usize>| {
        array(&remade(rows.clone(), |_, row| row[run.clone()].into()))
    };
    let archive = write::npz(&[("points", part(0..2)), ("weights", part(2..3))]);
    let options = Options {
        weight_column: Some("weight".into()),
        ..Options::default()
    };
    let files = named("x,y,weight", &rows).into_iter();
    let read = files.map(|(name, bytes)| clouds(name, bytes, &options));
    let read = read.chain([clouds("a.npz", archive, &Options::default())]);
    read.map(|all| Ok(all?[0].weights().unwrap().to_vec()))
        .collect()
}

#[test]
fn weights_keep_their_ratios_at_any_scale() {
    for scale in [1e-300, 1e-60, 1e-44, 1.0, 1e38, 1e60, 1e300] {
        for read in weights([scale, 4.0 * scale, 0.0, 1e305]) {
            let read = read.unwrap();
            assert_eq!((read[1] / read[0], read[2]), (4.0, 0.0), "{scale}");
        }
    }
}

#[test]
fn a_faint_weight_keeps_its_sign() {
    for (heavy, faint) in [
        (1.0, 1e-46),
        (1.0, 1e-300),
        (1e300, 1e-300),
        (1e60, 1.0),
        (1e-24, 1e-70),
    ] {
        for read in weights([heavy, heavy, faint, 1.0]) {
            let read = read.unwrap();
            assert!(read[2] > 0.0 && read[2] / read[0] < 1e-37, "{read:?}");
        }
        for read in weights([heavy, heavy, -faint, 1.0]) {
            assert_refused(read, &["negative"]);
        }
    }
}
