//! Why a request failed, in words for the person at the host.

use crate::link::MAX_MATCHES;
use crate::memory::Word;
use crate::{cloud, gallery, gpw, model, monitor, prepare, productnet, storage, transport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the device does not know this request: update its firmware")]
    Unknown,
    #[error("the cloud has {points} points but the device has room for {room}: send fewer")]
    TooMany { points: usize, room: usize },
    #[error(
        "this needs {needed} bytes of working memory but the device has {left} left: use fewer \
         points, or a smaller model"
    )]
    Memory { needed: usize, left: usize },
    #[error(
        "the monitor takes frames of {points} points but the device has working memory for {room}: \
         calibrate again with --points {room}"
    )]
    LargeFrames { points: usize, room: usize },
    #[error("these bytes do not follow on from the last: begin again")]
    OutOfOrder,
    #[error("the device does not hold the whole cloud, and may have been reset: send it again")]
    NoCloud,
    #[error("the device holds no model {id:08x}: upload it")]
    NoModel { id: u32 },
    #[error("the device holds no monitor: upload one that `cloudgap calibrate` wrote")]
    NoMonitor,
    #[error("a device gives 1 to {MAX_MATCHES} matches: ask for that many")]
    Top,
    #[error(transparent)]
    Cloud(#[from] cloud::Error),
    #[error(transparent)]
    Recipe(#[from] prepare::Error),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Net(#[from] productnet::Error),
    #[error(transparent)]
    Map(#[from] gpw::Error),
    #[error(transparent)]
    Solver(#[from] transport::Error),
    #[error(transparent)]
    Store(#[from] storage::Error),
    #[error(transparent)]
    Gallery(#[from] gallery::Error),
    #[error(transparent)]
    Monitor(#[from] monitor::Error),
}

/// Checks the memory first, since a method's own error says to enlarge it, which a host cannot do.
pub fn need(words: usize, memory: &[Word]) -> Result<(), Refusal> {
    let (needed, left) = (words.saturating_mul(size_of::<Word>()), size_of_val(memory));
    match needed <= left {
        true => Ok(()),
        false => Err(Refusal::Memory { needed, left }),
    }
}
