//! The device's end of the link: the whole application, apart from the hardware.

mod compare;
mod files;
mod gallery;
mod memory;
mod refusal;
mod watch;

use super::frame::{self, Receiver};
use super::{Description, Reply, Request, Usage, VERSION};
use crate::memory::Word;
use crate::model::Model;
use crate::monitor::{State, Window};
use crate::storage::{MappedFlash, Store};
use core::fmt::Write;
use memory::Memory;
use refusal::Refusal;

/// The longest text of a refusal.
const TEXT_BYTES: usize = 200;

/// How a board measures its own work.
pub trait Meter {
    /// A clock. It may wrap.
    fn microseconds(&self) -> u32;
    /// The most stack that has been in use since the board started.
    fn peak_stack_bytes(&self) -> u32;
    /// Whether the board is an emulator's.
    fn is_emulated(&self) -> bool;
}

/// Carries out a host's requests. Give it each byte that arrives, and send what it gives back.
#[derive(Debug)]
pub struct Server<'a, F, M> {
    application: Application<'a, F, M>,
    receiver: Receiver,
    /// The checksum of the last request's frame, which covers its sequence number.
    answered: Option<u32>,
    reply: frame::Buffer,
    reply_len: usize,
}

#[derive(Debug)]
struct Application<'a, F, M> {
    files: files::Files<'a, F>,
    memory: Memory<'a>,
    meter: M,
    alarm: State,
    window: Option<Window>,
}

impl<'a, F: MappedFlash, M: Meter> Server<'a, F, M> {
    /// `embedded` are the models that came with the firmware: up to four. `memory` holds the clouds
    /// and every workspace, so it limits their size.
    pub fn new(
        store: Store<F>,
        embedded: &'a [Model<'a>],
        memory: &'a mut [Word],
        meter: M,
    ) -> Self {
        let mut application = Application {
            files: files::Files {
                store,
                embedded,
                tested: Default::default(),
            },
            memory: Memory::new(memory),
            meter,
            alarm: State::new(),
            window: None,
        };
        application.restart_watch();
        Self {
            application,
            receiver: Receiver::new(),
            answered: None,
            reply: [0; size_of::<frame::Buffer>()],
            reply_len: 0,
        }
    }

    /// Runs each model's self-test, and says what the device holds.
    pub fn describe(&mut self) -> Description {
        self.application.describe()
    }

    /// Takes the next byte from the host. Where that ends a request, carries it out and gives the
    /// bytes to send back. Otherwise gives none.
    pub fn push(&mut self, byte: u8) -> &[u8] {
        let Some(Ok(frame)) = self.receiver.push(byte) else {
            return &[];
        };
        if self.answered.replace(frame.checksum) != Some(frame.checksum) {
            let mut text = heapless::String::<TEXT_BYTES>::new();
            let reply = (frame.message().ok_or(Refusal::Unknown))
                .and_then(|request| self.application.answer(request))
                .unwrap_or_else(|refusal| {
                    // A text that is cut short is still worth sending.
                    write!(text, "{refusal}").ok();
                    Reply::Refused(&text)
                });
            let framed = frame::encode(frame.sequence, &reply, &mut self.reply);
            self.reply_len = framed.map_or(0, <[u8]>::len);
        }
        self.reply.get(..self.reply_len).unwrap_or_default()
    }
}

impl<F: MappedFlash, M: Meter> Application<'_, F, M> {
    fn answer(&mut self, request: Request) -> Result<Reply<'_>, Refusal> {
        match request {
            Request::Version => return Ok(Reply::Version(VERSION)),
            Request::Describe => return Ok(Reply::Description(self.describe())),
            Request::Compare(method, stop) => return self.compare(method, stop),
            Request::Pool(model) => return self.pool(model),
            Request::Download(offset) => return self.download(offset as usize),
            Request::Enrol(label) => return self.enrol(label),
            Request::Reference(from) => return self.reference(from),
            Request::Search(options, top) => return self.search(&options, top as usize),
            Request::Watch => return self.watch(None),
            Request::WatchFrom(origin) => return self.watch(Some(&origin)),

            Request::Begin {
                side,
                points,
                dims,
                weighted,
            } => (self.memory).begin(side, points as usize, dims as usize, weighted)?,
            Request::Values { offset, bytes } => self.memory.put(offset as usize, bytes)?,
            Request::Upload(kind, len) => self.files.store.begin_upload(kind, len as usize)?,
            Request::Bytes { offset, bytes } => self.files.upload(offset as usize, bytes)?,
            Request::Commit => self.commit()?,
            Request::Remove(index) => self.files.store.remove(index)?,
            Request::Acknowledge => self.restart_watch(),
        }
        Ok(Reply::Done)
    }
}

/// Does a piece of work, and says what it took.
#[inline(always)]
fn timed<T>(
    meter: &impl Meter,
    work: impl FnOnce() -> Result<T, Refusal>,
) -> Result<(T, Usage), Refusal> {
    let start = meter.microseconds();
    let result = work()?;
    let usage = Usage {
        microseconds: meter.microseconds().wrapping_sub(start),
        peak_stack_bytes: meter.peak_stack_bytes(),
    };
    Ok((result, usage))
}
