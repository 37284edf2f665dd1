//! A gallery and a model in NOR flash, which survive a power cut at any write or erase.
//!
//! Each has two banks. A new model, or a rewritten gallery, goes to the bank that is not in use,
//! and counts only once a last small write commits it. Enrolments and removals are appended to the
//! gallery, and count once their CRC is whole. No word is written twice between erases.

mod bank;
mod gallery;

pub use embedded_storage::nor_flash::{self, NorFlash};
pub use gallery::Sketcher;

use crate::gallery::log::Log;
use crate::model::{self, Model};
use crate::{ProductNet, gallery as galleries};
use bank::{Banks, Writer};

/// NOR flash that the processor can read as memory, so that nothing is copied to RAM.
pub trait MappedFlash: NorFlash {
    /// All of it, from offset 0, 4-byte aligned. It must show each write and erase that has
    /// returned, so flush any cache in those.
    fn bytes(&self) -> &[u8];
}

/// Where a store lies: two model slots, then two gallery banks. Each size is a whole number of
/// erase blocks, and either may be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Layout {
    /// The flash offset of the first slot.
    pub start: u32,
    /// The size of each model slot.
    pub model_bytes: u32,
    /// The size of each gallery bank.
    pub gallery_bytes: u32,
}

/// What an upload replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Kind {
    /// The model: a `.cgm` file.
    Model,
    /// The gallery: a `.cgg` file.
    Gallery,
}

/// Why a store could not do something. After any of these, it holds what it did before. Only a
/// flash error on the last write can leave the change made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the store must lie within the flash, in whole erase blocks: correct its layout")]
    Layout,
    #[error("the flash refused a write or an erase: check its protection and its supply")]
    Flash,
    #[error("the flash does not read back what was written: it may be worn out, or cached")]
    Verify,
    #[error("this needs {needed} bytes but the bank has {room}: remove references, or enlarge it")]
    Full { needed: usize, room: usize },
    #[error("the store holds no model: upload one")]
    NoModel,
    #[error("the store holds no gallery: create or upload one")]
    NoGallery,
    #[error("the gallery has no reference {index}: it may have been removed already")]
    NoReference { index: u32 },
    #[error("no upload is under way, or another change ended it: begin it again")]
    NoUpload,
    #[error("the upload has {received} of {expected} bytes: send each byte once, in order")]
    Upload { received: usize, expected: usize },
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Gallery(#[from] galleries::Error),
}

/// The owner of a stretch of flash. It takes about 850 bytes of RAM.
#[derive(Debug)]
pub struct Store<F> {
    flash: F,
    models: Banks,
    galleries: Banks,
    /// What a scan of the gallery in use found.
    log: Result<Log, Error>,
    writer: Writer,
    /// The upload under way, and its length.
    upload: Option<(Kind, usize)>,
}

impl<F: MappedFlash> Store<F> {
    /// Finds what the flash holds, and checks the gallery's records. It writes nothing, and flash
    /// that holds anything else counts as empty.
    pub fn open(flash: F, layout: Layout) -> Result<Self, Error> {
        let Layout {
            start,
            model_bytes,
            gallery_bytes,
        } = layout;
        let end = u64::from(start) + 2 * (u64::from(model_bytes) + u64::from(gallery_bytes));
        let whole =
            |bytes: u32| (bytes as usize).is_multiple_of(F::ERASE_SIZE) && bytes.is_multiple_of(4);
        let fits = end <= flash.bytes().len().min(u32::MAX as usize) as u64;
        let aligned = flash.bytes().as_ptr().addr().is_multiple_of(4);
        if !(fits && aligned && [start, model_bytes, gallery_bytes].into_iter().all(whole)) {
            return Err(Error::Layout);
        }
        let mut store = Self {
            flash,
            models: Banks::new::<F>(start, model_bytes),
            galleries: Banks::new::<F>(start + 2 * model_bytes, gallery_bytes),
            log: Err(Error::NoGallery),
            writer: Writer::new(),
            upload: None,
        };
        store.rescan();
        Ok(store)
    }

    /// Gives the flash back.
    pub fn into_flash(self) -> F {
        self.flash
    }

    /// The largest file that an upload can be.
    pub fn room(&self, kind: Kind) -> usize {
        self.banks(kind).room()
    }

    /// The latest model, or the one before it if the latest is damaged. Costs a pass over it.
    pub fn model(&self) -> Result<Model<'_>, Error> {
        Ok(self.stored_models().next().ok_or(Error::NoModel)?.1)
    }

    /// Starts to receive a file of `len` bytes, by erasing the bank that is not in use. What the
    /// store holds stays usable until [`finish_upload`](Self::finish_upload).
    pub fn begin_upload(&mut self, kind: Kind, len: usize) -> Result<(), Error> {
        self.begin(kind, len)?;
        self.upload = Some((kind, len));
        Ok(())
    }

    /// How many bytes the upload under way has received.
    pub fn uploaded(&self) -> Option<usize> {
        self.upload.map(|_| self.writer.written())
    }

    /// Takes the upload's next bytes, in chunks of any size.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (kind, expected) = self.upload.take().ok_or(Error::NoUpload)?;
        let received = self.writer.written().saturating_add(bytes.len());
        if received > expected {
            return Err(Error::Upload { received, expected });
        }
        self.writer.push(&mut self.flash, bytes)?;
        self.upload = Some((kind, expected));
        Ok(())
    }

    /// Checks the uploaded file, and only then makes it the one in use.
    pub fn finish_upload(&mut self) -> Result<(), Error> {
        self.finish_upload_if(|_| Ok(()))
    }

    /// As [`finish_upload`](Self::finish_upload), if `accept` also passes the file's bytes. It can
    /// refuse a model that fails its self-test, or that needs more memory than there is.
    pub fn finish_upload_if<E: From<Error>>(
        &mut self,
        accept: impl FnOnce(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (kind, expected) = self.upload.take().ok_or(Error::NoUpload)?;
        let received = self.writer.written();
        if received != expected {
            return Err(Error::Upload { received, expected }.into());
        }
        self.writer.flush(&mut self.flash)?;
        let file = self.writer.contents(self.flash.bytes());
        check(kind, file)?;
        accept(file)?;
        Ok(self.commit(kind)?)
    }

    fn banks(&self, kind: Kind) -> Banks {
        match kind {
            Kind::Model => self.models,
            Kind::Gallery => self.galleries,
        }
    }

    /// Each intact model and its slot, latest first.
    fn stored_models(&self) -> impl Iterator<Item = (usize, Model<'_>)> {
        let committed = self.models.committed(self.flash.bytes());
        committed.filter_map(|(slot, bytes)| Some((slot, Model::from_bytes(bytes).ok()?)))
    }

    /// The stored ProductNet with this id.
    fn stored_net(&self, id: Option<u32>) -> Option<ProductNet<'_>> {
        let (id, mut models) = (id?, self.stored_models());
        ProductNet::new(models.find(|(_, model)| model.id() == id)?.1).ok()
    }

    /// Erases the bank that is not in use, and points the writer at it.
    fn begin(&mut self, kind: Kind, needed: usize) -> Result<(), Error> {
        self.upload = None;
        let (banks, room) = (self.banks(kind), self.room(kind));
        if needed > room || room == 0 {
            return Err(Error::Full { needed, room });
        }
        let in_use = match kind {
            Kind::Model => self.stored_models().next().map(|(slot, _)| slot),
            Kind::Gallery => (banks.committed(self.flash.bytes()).next()).map(|(bank, _)| bank),
        };
        let spare = usize::from(in_use == Some(0));
        self.writer.restart_at(banks.erase(&mut self.flash, spare)?);
        Ok(())
    }

    /// Makes the bank that was written the one in use.
    fn commit(&mut self, kind: Kind) -> Result<(), Error> {
        let committed = self.banks(kind).commit(&mut self.flash, &mut self.writer);
        if kind == Kind::Gallery {
            self.rescan();
        }
        committed
    }
}

#[inline(never)]
fn check(kind: Kind, file: &[u8]) -> Result<(), Error> {
    if kind == Kind::Gallery {
        galleries::Gallery::from_bytes(file)?;
        return Ok(());
    }
    let model = Model::from_bytes(file)?;
    if model.has(model::Tag::PRODUCTNET) {
        ProductNet::new(model)?;
    }
    Ok(())
}
