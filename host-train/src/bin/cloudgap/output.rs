//! Results on stdout, for people or as JSON lines.

use cloudgap::error::{Kind, Result};
use serde::Serialize;
use std::fmt::{self, Display};
use std::io::{self, Write};

/// Where commands print their results.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, result: &(impl Serialize + Display)) -> Result<()> {
        Ok(Stdout.write_all(self.render(result)?.as_bytes())?)
    }

    /// What [`print`](Self::print) writes.
    pub fn render(self, result: &(impl Serialize + Display)) -> Result<String> {
        let mut text = match self.json {
            true => serde_json::to_string(result)?,
            false => result.to_string(),
        };
        text.truncate(text.trim_end().len());
        text.push('\n');
        Ok(text)
    }

    /// For a command that has files to write or a device to change, which must not stop half way
    /// because the reader of stdout has gone.
    pub fn mention(self, result: &(impl Serialize + Display)) -> Result<()> {
        match self.print(result) {
            Err(error) if is_closed_pipe(&error) => Ok(()),
            printed => printed,
        }
    }

    /// Names the steps that distances come after, unless each line will.
    pub fn note_steps(self, steps: &[String]) {
        if !self.json && !steps.is_empty() {
            let steps = steps.join(", ");
            eprintln!("note: distances are after these steps: {steps}");
        }
    }
}

/// A result, and its words for people.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Worded<T>(pub T, #[serde(skip)] pub String);

impl<T> Display for Worded<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.1)
    }
}

/// Standard output, with errors that name it.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        io::stdout().write_all(bytes).map_err(named)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().map_err(named)
    }
}

fn named(error: io::Error) -> io::Error {
    let message = format!("cannot write to standard output: {error}");
    io::Error::new(error.kind(), message)
}

/// Whether the reader of stdout has gone, as `head` does.
pub fn is_closed_pipe(error: &cloudgap::Error) -> bool {
    error.kind() == Kind::Io(io::ErrorKind::BrokenPipe)
}

/// An error's message, with the library's options spelled as flags.
pub fn spelled(error: &cloudgap::Error) -> String {
    error.describe(|option| match option {
        "format" => "--input-format".to_owned(),
        "hardware" => "--device".to_owned(),
        option => format!("--{}", option.replace('_', "-")),
    })
}

/// Prints one of the library's notes on stderr, with its options spelled as flags.
pub fn note(level: &str, note: impl Display) {
    let note = spelled(&cloudgap::Error::new(Kind::Data, note));
    eprintln!("{level}: {note}");
}
