//! The benchmarks of `tests/run bench`: cloudgap and a peer, side by side in one run.

mod encode;
mod exact;
mod hausdorff;
mod large;
mod read;
mod sinkhorn;
mod survey;
mod timing;
mod training;

pub use survey::survey;
pub use timing::best_seconds;
pub use training::cuda;

use anyhow::Result;

/// Every benchmark.
pub const ALL: &[Benchmark] = &[
    encode::ENCODE,
    exact::BENCHMARK,
    exact::UNUSUAL,
    hausdorff::BENCHMARK,
    large::BENCHMARK,
    training::STEPS,
    training::FITS,
    read::BENCHMARK,
    sinkhorn::REAL,
    sinkhorn::AWKWARD,
    sinkhorn::DIVERGENCE,
];

/// A set of rows in the table.
pub struct Benchmark {
    /// Its name on the command line.
    pub name: &'static str,
    /// Measures, and prints each [`Row`] as it comes.
    pub run: fn() -> Result<()>,
}

/// A line of the table, which is Markdown.
#[derive(Default)]
pub struct Row<'a> {
    /// What was timed, on what input.
    pub case: &'a str,
    /// cloudgap's time.
    pub seconds: f64,
    /// The peer, if there is one.
    pub peer: Option<Rival<'a>>,
    /// Anything else, such as how well the answers agree.
    pub note: &'a str,
}

/// The peer's side of a [`Row`].
pub struct Rival<'a> {
    /// Its name and method.
    pub name: &'a str,
    /// Its time.
    pub seconds: f64,
    /// How many times as fast cloudgap aims to be.
    pub target: f64,
}

impl Row<'_> {
    /// Prints the table's head.
    pub fn print_head() {
        let head = [
            "Case", "ms", "Peer", "Peer, ms", "Speed-up", "Target", "Note",
        ];
        print_cells(head);
        print_cells(head.map(|_| "---"));
    }

    /// Prints the row.
    pub fn print(&self) {
        let [name, time, ratio, target] =
            self.peer.as_ref().map_or_else(Default::default, |peer| {
                let ratio = peer.seconds / self.seconds;
                let verdict = if ratio >= peer.target {
                    "met"
                } else {
                    "MISSED"
                };
                [
                    peer.name.to_owned(),
                    milliseconds(peer.seconds),
                    format!("{ratio:.1}"),
                    format!("{} {verdict}", peer.target),
                ]
            });
        let ours = milliseconds(self.seconds);
        print_cells([self.case, &ours, &name, &time, &ratio, &target, self.note]);
    }
}

fn print_cells([case, ours, peer, theirs, ratio, target, note]: [&str; 7]) {
    println!(
        "| {case:44} | {ours:>8} | {peer:22} | {theirs:>8} | {ratio:>8} | {target:9} | {note} |"
    );
}

fn milliseconds(seconds: f64) -> String {
    significant(seconds * 1e3)
}

/// To three significant digits.
fn significant(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
