//! What `info` and the commands that write a file say about it.

pub mod gallery;
pub mod gpw;
pub mod model;
pub mod monitor;

use std::fmt;

/// Named lines of text, with their values in a column.
pub struct Rows {
    indent: &'static str,
    pub text: String,
}

impl Rows {
    /// Rows under a file's name.
    pub fn under(file: &str) -> Self {
        Self {
            indent: "  ",
            text: format!("{file}\n"),
        }
    }

    pub fn new() -> Self {
        Self {
            indent: "",
            text: String::new(),
        }
    }

    pub fn add(&mut self, name: &str, value: impl fmt::Display) {
        self.text += &format!("{}{name:<9} {value}\n", self.indent);
    }

    /// A row for each value, so none for `None`.
    pub fn each(&mut self, name: &str, values: impl IntoIterator<Item: fmt::Display>) {
        values.into_iter().for_each(|value| self.add(name, value));
    }
}
