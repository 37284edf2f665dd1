//! The firmware's application on the host, with a mock flash and a line that can be noisy.

use anyhow::Result;
use cloudgap::device::Device;
use cloudgap_core::link::{Meter, Server};
use cloudgap_core::storage::nor_flash::{ErrorType, NorFlashErrorKind, ReadNorFlash};
use cloudgap_core::storage::{Layout, MappedFlash, NorFlash, Store};
use cloudgap_tests::flash;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub const BANK_BYTES: usize = 8 * flash::BLOCK;
pub const MEMORY_WORDS: usize = 8192;

pub type Flash = flash::Flash<64>;

/// A flash that outlasts the boards that are started on it.
#[derive(Clone)]
pub struct Chip(Arc<Mutex<Flash>>);

impl Chip {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Flash::new(4 * BANK_BYTES))))
    }

    /// The power fails after so many words are written or blocks erased.
    pub fn fail_after(&self, steps: usize) {
        let mut flash = self.0.lock().unwrap();
        (flash.steps_left, flash.seed, flash.failed) = (steps, steps as u64, false);
    }

    pub fn has_failed(&self) -> bool {
        self.0.lock().unwrap().failed
    }

    pub fn contents(&self) -> Vec<u8> {
        self.0.lock().unwrap().bytes().to_vec()
    }

    /// Starts the application, with nothing in its RAM.
    pub fn boot(&self) -> Bench {
        let layout = Layout {
            start: 0,
            model_bytes: BANK_BYTES as u32,
            gallery_bytes: BANK_BYTES as u32,
        };
        let flash = Socket(self.0.lock().unwrap().clone(), self.clone());
        let store = Store::open(flash, layout).unwrap();
        Bench {
            server: Server::new(store, &[], vec![0; MEMORY_WORDS].leak(), Still),
            chip: self.clone(),
            replies: VecDeque::new(),
            noise: None,
        }
    }

    pub fn connect(&self) -> Result<Device> {
        Ok(Device::connect(self.boot(), Duration::from_secs(60))?)
    }
}

/// A board's own view of a chip. Each change goes to both.
pub struct Socket(Flash, Chip);

impl ErrorType for Socket {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Socket {
    const READ_SIZE: usize = Flash::READ_SIZE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.0.read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl NorFlash for Socket {
    const WRITE_SIZE: usize = Flash::WRITE_SIZE;
    const ERASE_SIZE: usize = Flash::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (self.1.0.lock().unwrap().erase(from, to)).and(self.0.erase(from, to))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        (self.1.0.lock().unwrap().write(offset, bytes)).and(self.0.write(offset, bytes))
    }
}

impl MappedFlash for Socket {
    fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}

pub struct Still;

impl Meter for Still {
    fn microseconds(&self) -> u32 {
        0
    }
    fn peak_stack_bytes(&self) -> u32 {
        0
    }
    fn is_emulated(&self) -> bool {
        true
    }
}

/// A running application, as a port.
pub struct Bench {
    pub server: Server<'static, Socket, Still>,
    chip: Chip,
    replies: VecDeque<u8>,
    /// Counts frames, if the line spoils some in each direction.
    pub noise: Option<usize>,
}

impl Bench {
    fn carry(&mut self, frame: &[u8]) -> Vec<u8> {
        let mut frame = frame.to_vec();
        if let Some(count) = self.noise.as_mut().filter(|_| !frame.is_empty()) {
            *count += 1;
            let middle = frame.len() / 2;
            match *count % 23 {
                2 | 7 => frame[middle] ^= 0x10,
                12 => frame.truncate(middle),
                17 => drop(frame.splice(middle..middle, [7; 900])),
                _ => {}
            }
        }
        frame
    }
}

impl Write for Bench {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for byte in self.carry(bytes) {
            let reply = self.server.push(byte).to_vec();
            let reply = self.carry(&reply);
            self.replies.extend(reply);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Bench {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chip.has_failed() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if self.replies.is_empty() {
            // A frame of noise has the host repeat its request at once, so that no test waits.
            self.replies.extend([1, 0]);
        }
        self.replies.read(buffer)
    }
}
