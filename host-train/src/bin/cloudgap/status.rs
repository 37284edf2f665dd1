//! The exit status, which follows `diff`.

use std::process::ExitCode;

/// How a command ended. Of several results, the greatest stands for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// No change, or every query has a match.
    #[default]
    Success,
    /// The answer is neither proven nor ruled out.
    Undecided,
    /// A change, an alarm, or a query with no match.
    Changed,
    /// Something could not be done.
    Trouble,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Changed => 1,
            Status::Trouble => 2,
            Status::Undecided => 3,
        })
    }
}
