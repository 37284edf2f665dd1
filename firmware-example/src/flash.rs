//! The chip's own flash, as the store's.
//!
//! QEMU has no flash controller. There, a write goes to a file on the host, and semihosting reads it
//! back into the flash's addresses. So the store outlasts the emulator, as it does a power cut.

use cloudgap_core::storage::nor_flash::{ErrorType, NorFlashErrorKind, ReadNorFlash};
use cloudgap_core::storage::{Layout, MappedFlash, NorFlash};
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};
use stm32f4xx_hal::flash::FlashExt;
use stm32f4xx_hal::pac;

const SECTOR: u32 = 128 * 1024;

/// The sectors after those that memory.x gives the firmware. Flashing leaves them as they are.
pub const LAYOUT: Layout = Layout {
    start: 4 * SECTOR,
    model_bytes: SECTOR,
    gallery_bytes: SECTOR,
};
const CAPACITY: usize = (LAYOUT.start + 2 * (LAYOUT.model_bytes + LAYOUT.gallery_bytes)) as usize;

/// In the folder that QEMU was started in.
const IMAGE: &core::ffi::CStr = c"cloudgap-flash.bin";

pub struct Flash {
    controller: pac::FLASH,
    /// The store's part of the flash, in an emulator.
    image: Option<File>,
}

impl Flash {
    pub fn new(controller: pac::FLASH) -> Self {
        // A chip's controller is locked from reset. QEMU's reads as zeros.
        controller.cr().modify(|_, w| w.lock().set_bit());
        let emulated = controller.cr().read().lock().bit_is_clear();
        let mut flash = Self {
            controller,
            image: emulated.then(|| open_image().expect("the image can be written")),
        };
        if emulated {
            let len = CAPACITY - LAYOUT.start as usize;
            flash
                .load(LAYOUT.start, len)
                .expect("the image can be read");
        }
        flash
    }

    pub fn is_emulated(&self) -> bool {
        self.image.is_some()
    }

    /// Writes to the image, and then from there to the emulated flash.
    fn emulate(&mut self, offset: u32, bytes: &[u8], repeats: usize) -> io::Result<()> {
        let image = self.seek(offset)?;
        (0..repeats).try_for_each(|_| image.write_all(bytes))?;
        self.load(offset, repeats * bytes.len())
    }

    fn load(&mut self, offset: u32, len: usize) -> io::Result<()> {
        let start = (self.controller.address() + offset as usize) as *mut u8;
        #[allow(unsafe_code)]
        // SAFETY: this is the store's flash, and `&mut self` shows that no view of it is lent. Only
        // the emulator writes through the slice, and only in an emulator does this run.
        let mapped = unsafe { core::slice::from_raw_parts_mut(start, len) };
        // A new image is short. What lies beyond it has never been written.
        self.seek(offset)?.read(mapped).map(drop)
    }

    fn seek(&mut self, offset: u32) -> io::Result<&mut File> {
        let image = self.image.as_mut().ok_or(io::ErrorKind::NotFound)?;
        image.seek(SeekFrom::Start((offset - LAYOUT.start).into()))?;
        Ok(image)
    }

    /// Runs an operation of the controller's.
    fn program<E>(
        &mut self,
        operation: impl FnOnce(&mut stm32f4xx_hal::flash::UnlockedFlash) -> Result<(), E>,
    ) -> Result<(), NorFlashErrorKind> {
        // Error flags stay set until they are written back, and would fail every later operation.
        self.controller.sr().write(|w| {
            w.pgserr().clear().pgperr().clear().pgaerr().clear();
            w.wrperr().clear().operr().clear()
        });
        let result = operation(&mut self.controller.unlocked());
        // The data cache may still hold what was there before.
        let access = self.controller.acr();
        access.modify(|_, w| w.dcen().clear_bit());
        access.modify(|_, w| w.dcrst().set_bit());
        access.modify(|_, w| w.dcrst().clear_bit());
        access.modify(|_, w| w.dcen().set_bit());
        // The compiler cannot see that writing registers changed the flash, so it is told here.
        cortex_m::asm::dsb();
        result.map_err(|_| NorFlashErrorKind::Other)
    }
}

fn open_image() -> io::Result<File> {
    // Semihosting can create a file only by emptying it, or by opening it to append.
    File::options()
        .write(true)
        .append(true)
        .create(true)
        .open(IMAGE)?;
    File::options().read(true).write(true).open(IMAGE)
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let from = self.bytes().get(offset as usize..);
        let from = from.and_then(|from| from.get(..bytes.len()));
        bytes.copy_from_slice(from.ok_or(NorFlashErrorKind::OutOfBounds)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        CAPACITY
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = SECTOR as usize;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        static ERASED: [u8; 512] = [0xFF; 512];
        match self.is_emulated() {
            true => (self.emulate(from, &ERASED, (to - from) as usize / ERASED.len()))
                .map_err(|_| NorFlashErrorKind::Other),
            false => self.program(|flash| NorFlash::erase(flash, from, to)),
        }
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        match self.is_emulated() {
            true => (self.emulate(offset, bytes, 1)).map_err(|_| NorFlashErrorKind::Other),
            false => self.program(|flash| flash.write(offset, bytes)),
        }
    }
}

impl MappedFlash for Flash {
    fn bytes(&self) -> &[u8] {
        // Not the HAL's view, whose length is in a register that QEMU lacks.
        #[allow(unsafe_code)]
        // SAFETY: the flash is mapped here, and only `&mut self` can change it.
        unsafe {
            core::slice::from_raw_parts(self.controller.address() as *const u8, CAPACITY)
        }
    }
}
