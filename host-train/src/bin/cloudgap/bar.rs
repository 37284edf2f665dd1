//! A progress bar on stderr, for whichever long task is running.

use cloudgap::progress::{self, Progress, Report};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{IsTerminal, stderr};
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

struct Terminal;

impl Progress for Terminal {
    fn advance(&self, report: Report) -> ControlFlow<()> {
        // Work of unknown length reads a stream, whose own output a bar would disturb.
        if report.total == 0 {
            return ControlFlow::Continue(());
        }
        let mut held = held();
        let bar = held.get_or_insert_with(|| {
            let template = "{prefix:>10} {bar:30} {pos}/{len}, {eta} left {msg}";
            ProgressBar::new(report.total)
                .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
                .with_prefix(report.task)
                .with_finish(ProgressFinish::AndClear)
        });
        if bar.length() != Some(report.total) {
            bar.set_length(report.total);
        }
        if !report.note.is_empty() {
            bar.set_message(format!("({})", report.note));
        }
        bar.set_position(report.done);
        ControlFlow::Continue(())
    }

    fn finish(&self) {
        held().take();
    }
}

fn held() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, with bars if stderr is a terminal.
pub fn show<T>(work: impl FnOnce() -> T) -> T {
    match stderr().is_terminal() {
        true => progress::follow(Terminal, work),
        false => work(),
    }
}

/// Takes the bar off the screen while `print` runs.
pub fn suspend(print: impl FnOnce()) {
    match &*held() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}
