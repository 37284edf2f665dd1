//! Error codes, and their messages.

use cloudgap_core::{cloud, gallery, gpw, memory, model, monitor, prepare, productnet, transport};
use core::ffi::{CStr, c_char};

/// How a call ended. Codes keep their numbers in later releases.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloudgapStatus {
    Ok = 0,
    Null = 1,
    Misaligned = 2,
    NotOpen = 3,
    Workspace = 4,
    Room = 5,
    Empty = 6,
    Dims = 7,
    Weights = 8,
    TooFar = 9,
    TooMany = 10,
    Metric = 11,
    Setting = 12,
    Recipe = 13,
    WrongFile = 14,
    Corrupt = 15,
    Newer = 16,
    NoModel = 17,
    WrongModel = 18,
    BadSketch = 19,
    NotQuantised = 20,
    SelfTest = 21,
    Unlearned = 22,
    TooFewFrames = 23,
    Engine = 24,
    Window = 25,
}

use CloudgapStatus as Status;

const MESSAGES: [(Status, &CStr); 26] = [
    (Status::Ok, c"success"),
    (Status::Null, c"a pointer that the call needs is NULL"),
    (
        Status::Misaligned,
        c"a buffer is not aligned for its type, or a file's bytes are not 4-byte aligned",
    ),
    (
        Status::NotOpen,
        c"the handle is not open: open it first, and check that call's status",
    ),
    (
        Status::Workspace,
        c"the working memory is too small: size it with the call's `_words` function",
    ),
    (
        Status::Room,
        c"a buffer for a result is too small: size it as the call's comment says",
    ),
    (
        Status::Empty,
        c"the cloud has no point that is finite, weighted and in range: skip this frame",
    ),
    (
        Status::Dims,
        c"the dimensions do not fit: give every cloud, model and file the same, from 1 to 65535",
    ),
    (
        Status::Weights,
        c"a weight is negative or not finite, or this call takes no weights",
    ),
    (
        Status::TooFar,
        c"a coordinate is too large, or too far from the model's centre: check the unit",
    ),
    (
        Status::TooMany,
        c"the cloud has more points than this call takes: reduce it with a recipe",
    ),
    (
        Status::Metric,
        c"this call does not take that metric or method: see its comment",
    ),
    (
        Status::Setting,
        c"a setting is out of range: see its comment, or leave it 0 for the default",
    ),
    (
        Status::Recipe,
        c"the recipe's range, trim or scales make no sense for these points",
    ),
    (
        Status::WrongFile,
        c"these bytes are another kind of file than the call takes: check which was given",
    ),
    (
        Status::Corrupt,
        c"the file is cut short or corrupt: copy or flash it again",
    ),
    (
        Status::Newer,
        c"the file is from a newer cloudgap: update the library",
    ),
    (
        Status::NoModel,
        c"the file does not carry its model: give it with `_use_model`",
    ),
    (
        Status::WrongModel,
        c"the model is not of the kind that this needs, or not the one that it was made with",
    ),
    (
        Status::BadSketch,
        c"this is not a whole sketch or projection by this model: make it again",
    ),
    (
        Status::NotQuantised,
        c"integer points need a quantised model: train it without `--precision f32`",
    ),
    (
        Status::SelfTest,
        c"the self-test gave a wrong answer: check the flash, the clocks and the FPU",
    ),
    (
        Status::Unlearned,
        c"the monitor has not learned its noise floor: finish it with normal frames",
    ),
    (
        Status::TooFewFrames,
        c"too few distances: sample at least 20 frames that have points, besides the reference",
    ),
    (
        Status::Engine,
        c"the monitor's method is not this engine's: open it with CLOUDGAP_ENGINE_ANY",
    ),
    (
        Status::Window,
        c"the monitor judges a sliding window: give it the frame from cloudgap_slide",
    ),
];

/// A status's cause and remedy, in one line. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn cloudgap_message(status: i32) -> *const c_char {
    let found = MESSAGES.iter().find(|(code, _)| *code as i32 == status);
    found
        .map_or(c"this is not a cloudgap status", |(_, text)| text)
        .as_ptr()
}

impl From<memory::TooSmall> for Status {
    fn from(_: memory::TooSmall) -> Self {
        Self::Workspace
    }
}

impl From<cloud::Error> for Status {
    fn from(error: cloud::Error) -> Self {
        use cloud::Error::*;
        match error {
            Empty | Weightless => Self::Empty,
            Dims { .. } | Ragged { .. } => Self::Dims,
            TooFar { .. } => Self::TooFar,
            WeightCount { .. } | BadWeight { .. } => Self::Weights,
        }
    }
}

impl From<prepare::Error> for Status {
    fn from(error: prepare::Error) -> Self {
        use prepare::Error::*;
        match error {
            Cloud(error) => error.into(),
            Room { .. } => Self::Room,
            NothingLeft => Self::Empty,
            Unit
            | Overflow { .. }
            | Layout
            | Range
            | Trim
            | Scale { .. }
            | NoSuchAxis { .. }
            | PositionAxes
            | Pose => Self::Recipe,
        }
    }
}

impl From<model::Error> for Status {
    fn from(error: model::Error) -> Self {
        use model::Error::*;
        match error {
            NotAModel | WrongKind { .. } => Self::WrongFile,
            Truncated { .. } | Corrupt | BadSection { .. } => Self::Corrupt,
            Newer { .. } | UnknownSection { .. } => Self::Newer,
            Misaligned => Self::Misaligned,
        }
    }
}

impl From<transport::Error> for Status {
    fn from(error: transport::Error) -> Self {
        use transport::Error::*;
        match error {
            TooSmall(error) => error.into(),
            Dims { .. } | Resized => Self::Dims,
            TooMany { .. } => Self::TooMany,
            Metric => Self::Metric,
            Masses => Self::Weights,
            Epsilon | Tolerance | Share | Partial | Percentile | Threshold => Self::Setting,
            Residuals { .. } | Gradient { .. } | Potentials { .. } => Self::Room,
        }
    }
}

impl From<productnet::Error> for Status {
    fn from(error: productnet::Error) -> Self {
        use productnet::Error::*;
        match error {
            Workspace(error) => error.into(),
            Model(error) => error.into(),
            Cloud(error) => error.into(),
            Dims { .. } => Self::Dims,
            SketchRoom { .. } | PackRoom { .. } => Self::Room,
            BadSketch => Self::BadSketch,
            NotQuantised => Self::NotQuantised,
            Unit | NotHeld => Self::Setting,
            OtherModel | OwnFrame | MaxPooled => Self::WrongModel,
            OutOfFrame { .. } => Self::TooFar,
            SelfTest => Self::SelfTest,
        }
    }
}

impl From<gpw::Error> for Status {
    fn from(error: gpw::Error) -> Self {
        use gpw::Error::*;
        match error {
            Workspace(error) => error.into(),
            Model(error) => error.into(),
            Cloud(error) => error.into(),
            Solver(error) => error.into(),
            Dims { .. } => Self::Dims,
            Storage { .. } => Self::Room,
            NotFinite => Self::Empty,
            TooFar => Self::TooFar,
            OtherModel => Self::WrongModel,
            SelfTest => Self::SelfTest,
        }
    }
}

impl From<gallery::Error> for Status {
    fn from(error: gallery::Error) -> Self {
        use gallery::Error::*;
        match error {
            Workspace(error) => error.into(),
            Cloud(error) => error.into(),
            Recipe(error) => error.into(),
            Model(error) => error.into(),
            Network(error) => error.into(),
            Solver(error) => error.into(),
            NotAGallery => Self::WrongFile,
            Newer { .. } => Self::Newer,
            Misaligned => Self::Misaligned,
            Truncated { .. } | Corrupt | BadRecord { .. } => Self::Corrupt,
            Dims { .. } => Self::Dims,
            UnfitModel | OtherModel => Self::WrongModel,
            TooMany { .. } | OutOfIndices => Self::TooMany,
            Label { .. } | Yaw => Self::Setting,
        }
    }
}

impl From<monitor::Error> for Status {
    fn from(error: monitor::Error) -> Self {
        use monitor::Error::*;
        match error {
            Workspace(error) => error.into(),
            Cloud(error) => error.into(),
            Recipe(error) => error.into(),
            Model(error) => error.into(),
            Network(error) => error.into(),
            Map(error) => error.into(),
            Solver(error) => error.into(),
            NotAMonitor => Self::WrongFile,
            Corrupt => Self::Corrupt,
            Unlearned => Self::Unlearned,
            Dims { .. } => Self::Dims,
            Rate | Debounce | Slack | Share | BadDistance => Self::Setting,
            TooFewFrames { .. } => Self::TooFewFrames,
            NoModel => Self::NoModel,
            UnfitModel | OtherModel => Self::WrongModel,
            Engine => Self::Engine,
            Room { .. } => Self::Room,
            Weighted => Self::Weights,
            Window { .. } => Self::Window,
        }
    }
}
