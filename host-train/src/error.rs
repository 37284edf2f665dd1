//! The library's one error type.
//!
//! A message names the cause and a way on. Where that is an option, the message has the option's
//! name in backticks, and each front end can spell it in its own way.
//!
//! ```
//! use cloudgap::compare::{Comparer, Options};
//! use cloudgap::error::Kind;
//!
//! let options = Options { epsilon: Some(0.1), ..Options::default() };
//! let error = Comparer::new(&options).err().unwrap();
//! assert_eq!((error.kind(), error.options().next()), (Kind::Options, Some("epsilon")));
//! assert!(error.describe(|name| format!("--{name}")).starts_with("--epsilon does not apply"));
//! ```

use cloudgap_core::{cloud, gallery, gpw, model, monitor, prepare, productnet, transport};
use std::sync::Arc;
use std::{fmt, io};

/// The options that messages name.
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "arch", "array", "centre", "columns", "cycles", "decimal", "delimiter", "drop_zeros", "effort",
    "epsilon", "flash", "format", "frame", "frame_column", "from", "hardware", "ignore_frame",
    "ignore_names", "label_column", "latent", "max_iterations", "method", "metric", "model", "name",
    "percentile", "points", "precision", "preset", "range", "reference", "scale", "seed", "share",
    "slide", "standardise", "threshold", "timeout", "tolerance", "topic", "vertices", "window",
    "yaw",
    "debounce", "false_alarms", "replace", "salvage", "slack", "weight_column",
];

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in terms that a program can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// An option makes no sense, or does not go with another.
    Options,
    /// A file or a cloud is damaged or ambiguous, or does not go with another.
    Data,
    /// A cloud has no point left, as a log's blank frame has not.
    Empty,
    /// The input is past a stated limit.
    Limit,
    /// The operating system refused to read or write.
    Io(io::ErrorKind),
    /// A device is missing or silent, or refused a request.
    Device,
    /// A [`Progress`](crate::progress::Progress) asked to stop.
    Cancelled,
}

/// Why something could not be done.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: Kind,
    message: String,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with no other cause.
    #[cold]
    pub fn new(kind: Kind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            cause: None,
        }))
    }

    /// An error that keeps `cause` for [`Error::cause`].
    #[cold]
    pub fn caused_by(kind: Kind, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(kind, &cause);
        error.0.cause = Some(Arc::new(cause));
        error
    }

    /// The same, after words that say where it happened.
    #[cold]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// The error that it was made from, such as one of the core's, if that is a `T`.
    pub fn cause<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    /// The options that the message names, in order.
    pub fn options(&self) -> impl Iterator<Item = &'static str> {
        let quoted = self.0.message.split('`');
        quoted.filter_map(|text| OPTIONS.iter().copied().find(|&name| name == text))
    }

    /// The message, with each option as `spell` writes its name.
    pub fn describe(&self, spell: impl Fn(&str) -> String) -> String {
        let respell = |text: String, name| text.replace(&format!("`{name}`"), &spell(name));
        self.options().fold(self.0.message.clone(), respell)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

// The message holds its cause's, so there is no source to print after it.
impl std::error::Error for Error {}

/// Converts each type, with a kind that may depend on the value.
macro_rules! convert {
    ($($($source:ty),+ => $kind:expr;)+) => {$($(
        impl From<$source> for Error {
            fn from(cause: $source) -> Self {
                let kind: fn(&$source) -> Kind = $kind;
                Self::caused_by(kind(&cause), cause)
            }
        }
    )+)+};
}

convert! {
    io::Error => |error| Kind::Io(error.kind());
    cloud::Error => cloud_kind;
    prepare::Error => prepare_kind;
    transport::Error => |error| match error {
        transport::Error::Dims { .. } => Kind::Data,
        transport::Error::TooMany { .. } | transport::Error::TooSmall(_) => Kind::Limit,
        _ => Kind::Options,
    };
    std::num::TryFromIntError, std::collections::TryReserveError, rayon::ThreadPoolBuildError => |_| Kind::Limit;
    gallery::Error, gpw::Error, model::Error, monitor::Error, productnet::Error,
    fmt::Error, std::num::ParseFloatError, std::num::ParseIntError, std::str::Utf8Error,
    cdr_encoding::Error, csv::Error, laz::LasZipError, postcard::Error, serde_json::Error,
    zip::result::ZipError => |_| Kind::Data;
}

#[cfg(feature = "device")]
convert! {
    cloudgap_core::link::frame::Error, serialport::Error => |_| Kind::Device;
}

fn cloud_kind(error: &cloud::Error) -> Kind {
    match error {
        cloud::Error::Empty | cloud::Error::Weightless => Kind::Empty,
        _ => Kind::Data,
    }
}

fn prepare_kind(error: &prepare::Error) -> Kind {
    match error {
        prepare::Error::Cloud(error) => cloud_kind(error),
        prepare::Error::NothingLeft => Kind::Empty,
        _ => Kind::Options,
    }
}

/// Adds words to a failure.
pub trait Context<T>: Sized {
    /// Puts the words that `context` gives before the cause. For `None`, they are the message.
    fn with_context<C: fmt::Display>(self, context: impl FnOnce() -> C) -> Result<T>;

    /// The same, with words that are at hand.
    fn context(self, context: impl fmt::Display) -> Result<T> {
        self.with_context(|| context)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<C: fmt::Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| error.into().context(context()))
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<C: fmt::Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.ok_or_else(|| Error::new(Kind::Data, context()))
    }
}

/// An [`Error`]: `error!(Limit: "format", ...)`, `error!("format", ...)` for [`Kind::Data`], or
/// `error!(cause)`.
#[macro_export]
#[doc(hidden)]
macro_rules! make_error {
    ($kind:ident: $($message:tt)+) => {
        $crate::Error::new($crate::error::Kind::$kind, format_args!($($message)+))
    };
    ($format:literal $($values:tt)*) => { $crate::make_error!(Data: $format $($values)*) };
    ($cause:expr $(,)?) => { $crate::Error::from($cause) };
}

/// Returns what [`error!`] makes.
#[macro_export]
#[doc(hidden)]
macro_rules! return_error {
    ($($error:tt)+) => { return Err($crate::make_error!($($error)+)) };
}

/// Unless a condition holds, returns what [`error!`] makes of the rest.
#[macro_export]
#[doc(hidden)]
macro_rules! return_error_unless {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::return_error!($($error)+),
        }
    };
}

#[doc(inline)]
pub use {make_error as error, return_error as bail, return_error_unless as ensure};
