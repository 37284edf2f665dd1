//! The formats of clouds. An input is a byte that says what it is, a byte of flags, and a file.

use crate::clouds::{options, read};
use crate::{scratch, write};
use cloudgap::compare::PairList;
use cloudgap::gallery::Labels;
use cloudgap::read::{self, Options};
use cloudgap_fuzz::Target;
use std::panic;
use std::sync::Once;

/// A target for the `$kinds` of input. Those that are not a file's ending are made into a file.
macro_rules! target {
    ($name:literal, $kinds:expr) => {
        Target {
            name: $name,
            seeds: || seeds(&$kinds),
            run: |bytes| run(&$kinds, bytes),
        }
    };
}

pub const PLY: Target = target!("ply", ["ply"]);
pub const PCD: Target = target!("pcd", ["pcd"]);
pub const LAS: Target = Target {
    run: |bytes| {
        pass_over_decoder_assertions();
        run(&["las", "laz"], bytes);
    },
    ..target!("las", ["las", "laz"])
};
pub const MESH: Target = target!("mesh", ["off", "obj", "stl"]);
pub const TABLE: Target = target!("table", ["csv", "xyz", "pts", "list", "typed"]);
pub const NUMPY: Target = target!("numpy", ["npy", "npz", "arrays", "type", "bin", "pcd.bin"]);
pub const BAG: Target = target!("bag", ["mcap", "cloud", "scan"]);

/// Parts the members of an archive.
const BETWEEN_ARRAYS: u8 = b'~';

/// Text that shows the fuzzer the words and marks that the readers know.
const TEXTS: &[(&str, &str)] = &[
    (
        "csv",
        "Title\nframe;a;weight\n0;1,5;1\n0;\"2,5\";1\nb;1.234,5;2\n",
    ),
    (
        "csv",
        "\u{feff}# X (m), Y [mm]\r\n1e3,NA\r\n'2,=\"3\" # a\r\n#N/A,−1 234.5\r\n",
    ),
    ("csv", ",0,1\n0,1.5,2\n1,inf,-nan(ind)\n"),
    (
        "csv",
        "Unnamed: 0\tx\ty|z\n-\tm\t(m)\n0\t1.5m\t\"2\n\"\n// end\n",
    ),
    (
        "xyz",
        "x (m) y (m)\n1,5 2,5\n% a\n12345678.123456789 -0.5                    \n",
    ),
    ("pts", "2\n1 2 3\n4 5 6\n1\n7 8 9\n"),
    (
        "list",
        "Title\n#a;b;label;file\n1.ply;\"c\\2.ply#3\";hall;../d/1.ply\n# no\n",
    ),
    ("list", "class,a,b\r\n#3,1,2\r\n"),
    ("typed", "0..2"),
    ("typed", "1"),
    ("typed", "x,1..,weight"),
    (
        "off",
        "STCNOFF\n5 1 0\n0 0 0\n2 0 0\n2 2 0\n1 0.5 0\n0 2 0\n5 0 1 2 3 4\n",
    ),
    (
        "obj",
        "f 1 2/1 3 4 5 6\nv 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 0,5 0\nv 0 2 0\nv 3 1 1\n",
    ),
    (
        "pcd",
        "COLUMNS x y n _\nSIZE 8 2 1 4\nTYPE F I U F\nCOUNT 1 1 2 1\nWIDTH 1\nDATA ascii\nnan 2 3 4\n",
    ),
    (
        "type",
        "[('x', '>f8'), (('t', 'y'), [('a', '<i2', (2,)), ('', '|V3')], (2, 1)), ('t', '<M8[ns]')]~(2, 2)",
    ),
    ("type", "'<u2'~(2L, 3L, 2L)"),
];

fn seeds(kinds: &[&str]) -> Vec<Vec<u8>> {
    let points = &write::points(18);
    let written = write::every_format(&points[..6]).into_iter();
    let mut files: Vec<_> = written
        .map(|(name, bytes)| (name.split_once('.').unwrap().1, bytes))
        .chain(TEXTS.iter().map(|&(kind, text)| (kind, text.into())))
        .collect();
    files.extend((0..=10).map(|format| ("laz", write::las(points, 5e6, format, true))));

    let stacked = |fortran| write::npy("'|u1'", fortran, "(2, 3, 2)", &[1; 12]);
    let (offsets, weights) = (write::npy_list(&[0, 2, 6]), write::npy_list(&[1; 6]));
    for first in [write::npy_of(&points[..6]), stacked(false), stacked(true)] {
        let arrays = [first, offsets.clone(), weights.clone()];
        files.push(("arrays", arrays.join(&BETWEEN_ARRAYS)));
    }

    let messages = [
        write::point_cloud(&points[..6]),
        write::laser_scan(&[1.0; 3]),
    ];
    let topics = [
        ("/points", write::POINT_CLOUD),
        ("/scan", write::LASER_SCAN),
    ];
    let both = [0, 1, 1].map(|topic| (topic, messages[usize::from(topic)].clone()));
    files.push(("mcap", write::bag(&topics, &both, "")));
    files.extend(["cloud", "scan"].into_iter().zip(messages));

    let seed = |(kind, bytes): (&str, Vec<u8>)| {
        let place = kinds.iter().position(|known| *known == kind)?;
        Some([vec![place as u8, 0], bytes].concat())
    };
    files.into_iter().filter_map(seed).collect()
}

fn run(kinds: &[&str], input: &[u8]) {
    let [kind, flags, bytes @ ..] = input else {
        return;
    };
    let options = options(*flags);
    let mut parts = bytes.splitn(3, |&byte| byte == BETWEEN_ARRAYS);
    let bag = |schema| write::bag(&[("/scan", schema)], &[(0, bytes.to_vec())], "");
    match kinds[usize::from(*kind) % kinds.len()] {
        "arrays" => {
            let names = ["points", "offsets", "weights"].into_iter();
            let arrays: Vec<_> = names.zip(parts.map(<[u8]>::to_vec)).collect();
            read("a.npz", &write::npz(&arrays), &options);
        }
        "type" => {
            let mut text = || String::from_utf8_lossy(parts.next().unwrap_or_default());
            let file = write::npy(&text(), *flags > 127, &text(), &[1; 200]);
            read("a.npy", &file, &options);
        }
        "cloud" => read("a.mcap", &bag(write::POINT_CLOUD), &options),
        "scan" => read("a.mcap", &bag(write::LASER_SCAN), &options),
        "list" => list(bytes),
        "typed" => typed(&String::from_utf8_lossy(bytes)),
        ending => read(&format!("a.{ending}"), bytes, &options),
    }
}

/// Damage trips the LAZ decoder's debug assertions, which a release build lacks. The reader turns
/// them into errors. Any other panic is a finding, even one that the reader would catch.
fn pass_over_decoder_assertions() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let stop = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let text = panic.to_string();
            if !(text.contains("/laz-") && text.contains("assertion failed: sym <")) {
                stop(panic);
            }
        }));
    });
}

/// Pairs and labels. The names in them are never opened.
fn list(bytes: &[u8]) {
    let path = scratch("list.csv", bytes);
    for row in PairList::read(&path).unwrap_or_default().rows {
        assert!(!row.a.is_empty() && !row.b.is_empty());
        assert!((2..=bytes.len()).contains(&row.line));
    }
    _ = Labels::from_table(&path, None, Some(1));
}

/// What follows `#` in a cloud's name, and the value of `--columns`.
fn typed(text: &str) {
    let table = b"frame,x,y (m),weight\n0,1,2,3\n1,4,5,6\n2,7,8,9\n";
    let options = Options {
        columns: text.split(',').map(str::to_owned).collect(),
        ..Options::default()
    };
    read("typed.csv", table, &options);
    // Without a slash, the name stays in the scratch folder.
    let mut spec = scratch("typed.csv", table).into_os_string();
    spec.push(format!("#{}", text.replace('/', "")));
    _ = read::cloud(spec.as_ref(), &Options::default());
    if let Ok(set) = read::set(&[spec.into()], &Options::default()) {
        assert!(set.count() <= 4);
    }
}
