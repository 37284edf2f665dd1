//! What a user should be told about a gallery.

use crate::Error;
use std::fmt;

/// Something that did not stop the work. Its text names options as an [`Error`]'s does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Note {
    /// At least this many damaged or missing references were left out.
    Damaged(usize),
    /// Clouds with no point to store were left out.
    Empty {
        /// How many.
        count: usize,
        /// Why the first had none.
        first: Error,
    },
    /// Clouds had the same points as an earlier reference.
    Repeated {
        /// Whether they had its label too, and so were left out.
        is_copy: bool,
        /// How many.
        count: usize,
        /// The first one's name.
        first: String,
        /// The index of the reference that it repeats.
        earlier: u32,
    },
    /// References have up to this many points, which makes searches slow.
    Slow(usize),
    /// Two labels differ only in case or punctuation.
    SimilarLabels([String; 2]),
    /// The gallery was sketched by a model that is not at hand, so searches are slower.
    MissingModel,
    /// Rounding for storage changed these references so much that searches can stay undecided.
    Coarse(Vec<u32>),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&match self {
            Self::Damaged(count) => {
                format!("left out records that are damaged or missing: at least {count}")
            }
            Self::Empty { count, first } => {
                format!("left out clouds with no point to store: {count}; the first is {first}")
            }
            Self::Repeated { is_copy, count, first, earlier } => {
                let what = match is_copy {
                    true => "left out clouds that the gallery already has",
                    false => "added clouds that it has under another label",
                };
                format!("{what}: {count}; the first is {first}, which is reference {earlier}")
            }
            Self::Slow(points) => format!(
                "searches are slow with references of {points} points; `points` 256 is usually enough"
            ),
            Self::SimilarLabels([a, b]) => format!(
                "{a:?} and {b:?} are two labels, though they differ only in case or punctuation"
            ),
            Self::MissingModel => {
                "the gallery does not carry its model, so a solver searches alone; `model` is faster"
                    .into()
            }
            Self::Coarse(indices) => format!(
                "references that lost their shape when they were rounded for storage: {}; the first \
                 is {}; enrol the clouds again with `replace`",
                indices.len(),
                indices.first().unwrap_or(&0)
            ),
        })
    }
}
