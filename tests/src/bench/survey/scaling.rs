//! Whole processes at the ends: a small one, two cores, and ten times the size.
//!
//! The first two go by the clock, and so need a machine that is otherwise idle.

use super::commands::{INTERFACE, MATRIX, Method, PAIRS, SEARCH, WATCH};
use super::inputs::Kind::{NearCopy, Plain};
use super::inputs::Shape;
use super::process::Desk;
use super::{OVERHEAD, Table, Unit};
use crate::bench::significant;
use anyhow::Result;

const SMALL_SECONDS: f64 = 0.01;
const TWO_CORES: f64 = 1.8;

/// Nearly all its time goes to labelling.
const EVAL: &str = "eval net.cgm set.npy";

/// For each method: small clouds, and then a set that keeps `matrix` busy for most of a second.
const CASES: [(Method, Shape, Shape, usize); 5] = [
    (Method::Exact, Plain.of(251, 3), Plain.of(251, 3), 53),
    (Method::Sinkhorn, Plain.of(251, 3), Plain.of(251, 3), 61),
    (Method::Hausdorff, Plain.of(251, 3), Plain.of(1021, 3), 211),
    (Method::ProductNet, Plain.of(251, 3), Plain.of(359, 2), 2003),
    (Method::Gpw, Plain.of(61, 127), Plain.of(61, 127), 199),
];

pub fn rows(table: &mut Table) -> Result<()> {
    for (method, shape, ..) in CASES {
        let [feature, command] = method.apply("compare", "compare set.npy#0 set.npy#1");
        let case = [&feature, INTERFACE, &shape.to_string(), "the clock"];
        table.row(case, (Unit::Seconds, 1.0), || {
            let seconds = Desk::new(&command, shape, 2)?.wall_seconds(&command, 21)?;
            Ok([seconds, SMALL_SECONDS])
        })?;
    }
    for (method, _, shape, count) in CASES {
        let [feature, command] = method.apply("matrix", MATRIX);
        two_cores(table, [&feature, &command], shape, count)?;
    }
    two_cores(table, ["labelling", EVAL], Plain.of(199, 3), 307)?;
    tenfold(table)
}

fn two_cores(
    table: &mut Table,
    [name, command]: [&str; 2],
    shape: Shape,
    count: usize,
) -> Result<()> {
    let input = format!("{count} clouds of {shape}, two cores");
    let case = [name, INTERFACE, &input, "one core"];
    table.row(case, (Unit::Seconds, 1.0 / TWO_CORES), || {
        let desk = Desk::new(command, shape, count)?;
        let on = |threads| desk.wall_seconds(&format!("{command} --threads {threads}"), 3);
        Ok([on(2)?, on(1)?])
    })
}

/// What is made ten times as many.
#[derive(Clone, Copy)]
enum More {
    Points,
    Clouds,
}

/// How a job grows with that number.
#[derive(Clone, Copy)]
enum Law {
    Linear,
    Sorting,
    Square,
    /// Each of n log n pivots looks through some rows of costs.
    Simplex,
}

impl Law {
    fn growth(self, usual: usize) -> (&'static str, f64) {
        let logarithm = 1.0 + 1.0 / (usual as f64).log10();
        match self {
            Self::Linear => ("n", 10.0),
            Self::Sorting => ("n log n", 10.0 * logarithm),
            Self::Square => ("n²", 100.0),
            Self::Simplex => ("n² log n", 100.0 * logarithm),
        }
    }
}

fn tenfold(table: &mut Table) -> Result<()> {
    use {Law::*, Method::*, More::*};
    let pairs = |method: Method| method.apply("--pairs", PAIRS);
    let plain = |name: &str, command: &str| [name.to_owned(), command.to_owned()];
    let matrix = ProductNet.apply("matrix", MATRIX);
    let trimmed = ProductNet.apply("prepare", &format!("{PAIRS} --trim 2% --centre"));
    let labelling = plain("labelling", &format!("{EVAL} --pairs 40 --points 1000"));
    for ([feature, command], shape, count, more, laws) in [
        (
            pairs(Exact),
            Plain.of(251, 3),
            17,
            Points,
            [Simplex, Linear],
        ),
        (
            pairs(Sinkhorn),
            Plain.of(251, 3),
            29,
            Points,
            [Square, Linear],
        ),
        (
            pairs(Hausdorff),
            Plain.of(4999, 3),
            53,
            Points,
            [Sorting, Linear],
        ),
        (
            pairs(ProductNet),
            Plain.of(4999, 3),
            101,
            Points,
            [Linear; 2],
        ),
        (
            pairs(Gpw),
            Plain.of(61, 127),
            101,
            Points,
            [Simplex, Linear],
        ),
        (trimmed, Plain.of(4999, 3), 53, Points, [Linear; 2]),
        (matrix, Plain.of(359, 2), 211, Clouds, [Square; 2]),
        (labelling, Plain.of(97, 3), 23, Points, [Simplex, Linear]),
        (
            plain("search", SEARCH),
            Plain.of(89, 2),
            53,
            Clouds,
            [Linear; 2],
        ),
        (
            plain("monitor", WATCH),
            NearCopy.of(359, 2),
            1009,
            Clouds,
            [Linear; 2],
        ),
        (
            plain("reading", "info set.npy"),
            Plain.of(700_001, 3),
            2,
            Points,
            [Linear; 2],
        ),
    ] {
        let (what, usual, large, large_count) = match more {
            Points => {
                let points = shape.points[0];
                (
                    "points",
                    points,
                    shape.kind.of(10 * points, shape.dims),
                    count,
                )
            }
            Clouds => ("clouds", count, shape, 10 * count),
        };
        let input = format!("{count} clouds of {shape}, then tenfold {what}");
        let [time, memory] = laws.map(|law| law.growth(usual));
        let names = [
            format!("time as {}", time.0),
            format!("memory as {}", memory.0),
        ];
        let cases = (names.each_ref()).map(|name| [&*feature, INTERFACE, &input, name]);
        if !cases.iter().any(|&case| table.wants(case)) {
            continue;
        }
        let usage = |shape, count| Desk::new(&command, shape, count)?.usage(&command);
        let both = [usage(shape, count)?, usage(large, large_count)?];
        for (case, unit, [before, after], allowed) in [
            (cases[0], Unit::Seconds, both.map(|u| u.seconds), time.1),
            (
                cases[1],
                Unit::Count("MB"),
                both.map(|u| u.peak_megabytes),
                memory.1,
            ),
        ] {
            let ours = format!("{} to {}", unit.show(before), unit.show(after));
            let cells = [ours, format!("{} times", significant(allowed))];
            table.print(case, cells, after / before / allowed, Some(OVERHEAD));
        }
    }
    Ok(())
}
