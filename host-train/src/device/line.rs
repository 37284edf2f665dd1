//! One request and its reply, over a line that may damage or lose either.

use crate::error::{Context, Error, Kind, Result, error};
use cloudgap_core::link::frame::{self, Receiver};
use cloudgap_core::link::{Reply, Request};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufReader, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

/// How many times a request is sent to a silent device before the timeout.
const ATTEMPTS: u32 = 4;

/// A byte stream to a device. A read cannot be interrupted, so give it a short timeout of its own.
pub trait Port: Read + Write + Send {}

impl<T: Read + Write + Send> Port for T {}

/// A reply, or why the device turned the request down. The link still works after either.
type Answer<T> = Result<T, String>;

fn lost(cause: std::io::Error) -> Error {
    Error::caused_by(Kind::Device, cause)
}

pub struct Line {
    port: BufReader<Box<dyn Port>>,
    receiver: Receiver,
    sequence: u16,
    timeout: Duration,
    /// Why the link failed. Later requests then fail at once, and do not each wait.
    failure: Option<Error>,
}

impl Line {
    pub fn new(port: Box<dyn Port>, timeout: Duration) -> Self {
        Self {
            port: BufReader::new(port),
            receiver: Receiver::new(),
            // A late reply to an earlier program must not pass for one to this.
            sequence: RandomState::new().hash_one(()) as u16,
            timeout,
            failure: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Gives what `expected` makes of the reply.
    pub fn ask<T>(&mut self, request: Request, expected: fn(Reply) -> Option<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.sequence = self.sequence.wrapping_add(1);
        let buffer = &mut [0; _];
        let bytes = frame::encode(self.sequence, &request, buffer)?;
        let answer = self.exchange(bytes, expected);
        self.failure = answer.as_ref().err().cloned();
        answer?.map_err(|cause| error!(Device: "the device refused: {cause}"))
    }

    /// Sends a frame until it is answered: again after a silence, or after a damaged frame.
    fn exchange<T>(&mut self, bytes: &[u8], expected: fn(Reply) -> Option<T>) -> Result<Answer<T>> {
        let start = Instant::now();
        let (mut due, mut damage) = (Duration::ZERO, None);
        // A port that only babbles must not be flooded.
        let mut prompt_repeats = ATTEMPTS;
        while start.elapsed() < self.timeout {
            if start.elapsed() >= due {
                let sent = self.port.get_mut().write_all(bytes);
                sent.map_err(lost)
                    .context("cannot write to the device: check that it is still connected")?;
                due = start.elapsed() + self.timeout / ATTEMPTS;
            }
            let Some(byte) = self.read_byte()? else {
                continue;
            };
            match self.receiver.push(byte) {
                Some(Ok(frame)) if frame.sequence == self.sequence => {
                    let reply = frame.message();
                    if let Some(Reply::Refused(cause)) = reply {
                        return Ok(Err(cause.replace(char::is_control, " ")));
                    }
                    return reply.and_then(expected).map(Ok).context(
                        "the device gave an unexpected answer: check the port and the firmware",
                    );
                }
                Some(Err(error)) => {
                    damage = Some(error);
                    if prompt_repeats > 0 {
                        (due, prompt_repeats) = (Duration::ZERO, prompt_repeats - 1);
                    }
                }
                // An answer to a request that was repeated, or part of a frame.
                Some(Ok(_)) | None => {}
            }
        }
        let silence = format!("the device gave no answer in {:?}", self.timeout);
        Err(match damage {
            Some(error) => error!(Device: "{silence}, and {error}"),
            None => error!(
                Device: "{silence}: check its power, the port and the firmware, or give it longer with \
                 `timeout`"
            ),
        })
    }

    /// The next byte, or `None` if the port's own timeout passed.
    fn read_byte(&mut self) -> Result<Option<u8>> {
        let mut byte = [0];
        match self.port.read_exact(&mut byte) {
            Ok(()) => Ok(Some(byte[0])),
            Err(e) if matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => Ok(None),
            Err(e) => Err(lost(e))
                .context("cannot read from the device: check that it is still connected"),
        }
    }
}
