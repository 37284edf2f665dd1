//! What the tests of doubtful files share: tables to write, and a check of the ways on.

use super::*;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

pub type Rows = Vec<Vec<f64>>;

/// Rows of values from -10 to 10, with fractions.
pub fn random(seed: u64, rows: usize, width: usize) -> Rows {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut row = |_| Vec::from_iter((0..width).map(|_| rng.random_range(-10.0..10.0)));
    (0..rows).map(&mut row).collect()
}

/// Each row made anew from its number and its values.
pub fn remade(rows: Rows, make: impl Fn(f64, &[f64]) -> Vec<f64>) -> Rows {
    let numbered = rows.iter().zip(0..);
    numbered.map(|(row, at)| make(f64::from(at), row)).collect()
}

pub fn picked(rows: &Rows, places: &[usize]) -> Vec<f64> {
    let row = |row: &Vec<f64>| Vec::from_iter(places.iter().map(|&place| row[place]));
    rows.iter().flat_map(row).collect()
}

pub fn text(rows: &Rows, separator: &str) -> String {
    let cells = |row: &Vec<f64>| Vec::from_iter(row.iter().map(f64::to_string));
    (rows.iter().map(|row| cells(row).join(separator) + "\n")).collect()
}

fn doubles(rows: &Rows) -> Vec<u8> {
    rows.concat()
        .into_iter()
        .flat_map(f64::to_le_bytes)
        .collect()
}

pub fn array(rows: &Rows) -> Vec<u8> {
    let shape = format!("({}, {})", rows.len(), rows[0].len());
    write::npy("'<f8'", false, &shape, &doubles(rows))
}

/// The rows with no names, as text and as arrays.
pub fn unnamed(rows: &Rows) -> [(&'static str, Vec<u8>); 4] {
    [
        ("a.txt", text(rows, " ").into()),
        ("a.csv", text(rows, ",").into()),
        ("a.npy", array(rows)),
        ("a.npz", write::npz(&[("arr_0", array(rows))])),
    ]
}

/// The rows under a header, in the formats of tables.
pub fn tables(header: &str, rows: &Rows) -> Vec<(&'static str, Vec<u8>)> {
    let fields: String = header
        .split(',')
        .map(|name| format!("('{name}', '<f8'), "))
        .collect();
    let (descr, shape) = (
        format!("[{}]", fields.trim_end_matches([',', ' '])),
        format!("({},)", rows.len()),
    );
    vec![
        ("a.csv", format!("{header}\n{}", text(rows, ",")).into()),
        ("a.npy", write::npy(&descr, false, &shape, &doubles(rows))),
    ]
}

/// The rows under a header, in the formats of tables and of clouds.
pub fn named(header: &str, rows: &Rows) -> Vec<(&'static str, Vec<u8>)> {
    let header_words = header.replace(' ', "");
    let (names, count) = (Vec::from_iter(header_words.split(',')), rows.len());
    let properties: String = names
        .iter()
        .map(|name| format!("property double {name}\n"))
        .collect();
    let ply = format!("ply\nformat ascii 1.0\nelement vertex {count}\n{properties}end_header\n");
    let sizes = " 8".repeat(names.len());
    let pcd = format!(
        "FIELDS {}\nSIZE{sizes}\nPOINTS {count}\nDATA binary\n",
        names.join(" ")
    );
    let mut files = tables(header, rows);
    files.push(("a.ply", (ply + &text(rows, " ")).into()));
    files.push(("a.pcd", [pcd.into_bytes(), doubles(rows)].concat()));
    files
}

/// Holds a file to being refused for `cause`. Gives what each `--columns` in the message reads.
#[track_caller]
pub fn ways_on(name: &str, bytes: impl AsRef<[u8]>, cause: &str) -> Vec<Cloud> {
    let read = clouds(name, &bytes, &Options::default()).map(|all| all[0].dims());
    let message = as_flags(&read.expect_err(&format!("{name}: {cause}")));
    assert!(message.contains(cause), "{name}: {message}");
    let mut ways = Vec::new();
    for rest in message.split("--columns ").skip(1) {
        let list = rest.split(' ').next().unwrap();
        ways.push(
            clouds(name, &bytes, &with_columns(list))
                .expect(&message)
                .remove(0),
        );
    }
    assert!(!ways.is_empty(), "{message}");
    ways
}
