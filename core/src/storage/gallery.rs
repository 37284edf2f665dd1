//! Changing the stored gallery.

use super::{Error, Kind, MappedFlash, Store, bank};
use crate::gallery::copy::{self, Origin};
use crate::gallery::log::{self, Log};
use crate::gallery::{self, Gallery, Header, Settings, write};
use crate::memory::{Arena, TooSmall, Word};
use crate::{Cloud, ProductNet};
use core::ops::Range;

/// Which network makes a gallery's sketches.
#[derive(Clone, Copy, Debug)]
pub enum Sketcher<'n> {
    /// None: a solver searches alone.
    None,
    /// The store's latest model.
    Stored,
    /// One that is not in the store, such as a built-in one. Give it to
    /// [`Gallery::with_model`] and [`Store::enrol`] as well.
    Given(&'n ProductNet<'n>),
}

impl<F: MappedFlash> Store<F> {
    /// The gallery, with the model that sketched it if the gallery or a slot holds that. Finding the
    /// model costs a pass over it, so keep this view between searches. Damaged references are left
    /// out, and [`Gallery::damaged`] counts them.
    pub fn gallery(&self) -> Result<Gallery<'_>, Error> {
        let gallery = Gallery::from_log(self.file()?.1, self.log?)?;
        Ok(match gallery.net() {
            Some(_) => gallery,
            None => (self.stored_net(gallery.header().model))
                .and_then(|net| gallery.with_model(net).ok())
                .unwrap_or(gallery),
        })
    }

    /// The bytes that the gallery takes, removed references included, of [`room`](Self::room).
    pub fn used(&self) -> usize {
        self.log
            .map_or(0, |log| (4 * log.end).next_multiple_of(bank::unit::<F>()))
    }

    /// Replaces the gallery, if there is one, with an empty one.
    pub fn create(&mut self, settings: Settings, sketcher: Sketcher) -> Result<(), Error> {
        let net = self.net_of(sketcher)?;
        settings.check(net.as_ref())?;
        let header = Header::new(settings, net.map(|net| net.model().id()));
        let mut memory = [0; write::HEADER_WORDS];
        let start = write::header(&header, &mut memory)?;
        self.begin(Kind::Gallery, start.len())?;
        self.writer.push(&mut self.flash, start)?;
        self.commit(Kind::Gallery)
    }

    /// Adds a cloud that has been through the gallery's recipe, and gives its index. `net` is
    /// needed only if the store does not hold the gallery's model. `memory` needs [`write::words`].
    ///
    /// It compacts the gallery first if there is no room, or if a power cut tore the last write.
    pub fn enrol(
        &mut self,
        label: &str,
        cloud: Cloud,
        net: Option<&ProductNet>,
        memory: &mut [Word],
    ) -> Result<u32, Error> {
        let gallery = self.gallery()?;
        let origin = Origin::of(&gallery.header());
        if origin.is_zero() {
            return self.enrol_local(label, cloud, net, memory);
        }
        let (count, metric) = (cloud.count(), gallery.settings().metric);
        let shape = gallery.net().or(net).map(ProductNet::shape);
        let needed = write::words(count, cloud.dims(), shape);
        let mut arena = Arena::new(memory, needed).map_err(gallery::Error::from)?;
        let (cloud, _) = copy::of(cloud, (origin, metric), count, &mut arena)?;
        self.enrol_local(label, cloud, net, arena.into_rest())
    }

    /// As [`enrol`](Self::enrol), for a cloud that is measured from the gallery's
    /// [`origin`](Header::origin) already.
    pub fn enrol_local(
        &mut self,
        label: &str,
        cloud: Cloud,
        net: Option<&ProductNet>,
        memory: &mut [Word],
    ) -> Result<u32, Error> {
        let mut gallery = self.gallery()?;
        if let (None, Some(net)) = (gallery.net(), net) {
            gallery = gallery.with_model(*net)?;
        }
        let (header, net) = (gallery.header(), gallery.net());
        let index = header.next_index;
        if header.model.is_some() && net.is_none() {
            return Err(gallery::Error::OtherModel.into());
        }
        let record = write::reference(gallery.settings(), net, (index, label), cloud, memory)?;
        if !self.can_append(record.len()) {
            self.rewrite(None, None, record, &mut [])?;
        } else {
            self.append(record)?;
        }
        Ok(index)
    }

    /// Removes a reference. It works on a full gallery too.
    pub fn remove(&mut self, index: u32) -> Result<(), Error> {
        let (words, log) = self.words()?;
        if !(log.references(words)).any(|(_, reference)| reference.index() == index) {
            return Err(Error::NoReference { index });
        }
        let record = write::removal(index);
        if log.removals < log::MAX_REMOVALS && self.can_append(size_of_val(&record)) {
            self.append(bytemuck::must_cast_slice(&record))
        } else {
            self.rewrite(Some(index), None, &[], &mut [])
        }
    }

    /// Copies the gallery to its other bank without what was removed, torn or damaged. It happens
    /// when needed, so call it only to choose the moment of the erase.
    pub fn compact(&mut self) -> Result<(), Error> {
        self.rewrite(None, None, &[], &mut [])
    }

    /// Sketches every reference again, after a change of model. Until then the gallery uses its old
    /// model while a slot still holds it, and a solver alone after that. `memory` needs
    /// [`write::words`] for the largest reference.
    pub fn resketch(&mut self, sketcher: Sketcher, memory: &mut [Word]) -> Result<(), Error> {
        self.rewrite(None, Some(sketcher), &[], memory)
    }

    pub(super) fn rescan(&mut self) {
        self.log = self.file().and_then(|(_, file)| Ok(Log::scan(file)?));
    }

    /// Where the gallery in use starts, and its bank from there.
    fn file(&self) -> Result<(usize, &[u8]), Error> {
        let latest = self.galleries.committed(self.flash.bytes()).next();
        let (bank, file) = latest.ok_or(Error::NoGallery)?;
        Ok((self.galleries.file(bank).start, file))
    }

    /// The gallery's records.
    fn words(&self) -> Result<(&[u32], &Log), Error> {
        let log = self.log.as_ref().map_err(|error| *error)?;
        let words = log::open(self.file()?.1)?.0;
        Ok((words.get(..log.end).unwrap_or_default(), log))
    }

    fn net_of<'s>(&'s self, sketcher: Sketcher<'s>) -> Result<Option<ProductNet<'s>>, Error> {
        Ok(match sketcher {
            Sketcher::None => None,
            Sketcher::Stored => Some(ProductNet::new(self.model()?)?),
            Sketcher::Given(net) => Some(*net),
        })
    }

    fn can_append(&self, len: usize) -> bool {
        self.log.is_ok_and(|log| !log.torn)
            && self.used().saturating_add(len) <= self.room(Kind::Gallery)
    }

    #[inline(never)]
    fn append(&mut self, record: &[u8]) -> Result<(), Error> {
        let ((start, file), used) = (self.file()?, self.used());
        self.writer.restart_at(start + used..start + file.len());
        self.upload = None;
        let written = (self.writer.push(&mut self.flash, record))
            .and_then(|()| self.writer.flush(&mut self.flash));
        if written.is_err() {
            self.rescan();
            // Words that a failed write left looking erased must not be written again.
            self.log.iter_mut().for_each(|log| log.torn = true);
            return written;
        }
        let ((words, header), mut log) = (log::open(self.file()?.1)?, self.log?);
        log.add(words, used / 4, &header)?;
        self.log = Ok(log);
        Ok(())
    }

    /// Writes the gallery to its other bank: without the reference `left_out`, with new sketches if
    /// there is a `sketcher`, and with the record `added` at its end.
    #[inline(never)]
    fn rewrite(
        &mut self,
        left_out: Option<u32>,
        sketcher: Option<Sketcher>,
        added: &[u8],
        memory: &mut [Word],
    ) -> Result<(), Error> {
        let ((start, file), log) = (self.file()?, self.log?);
        let (words, mut header) = log::open(file)?;
        let span = |at: usize, bytes: usize| start + 4 * at..start + 4 * at + bytes;
        let model = log.model.filter(|_| sketcher.is_none());
        let model = model.and_then(|at| Some(span(at, 4 * log::record_at(words, at)?.len())));
        header.next_index = log.next_index;
        header.references =
            log.count.saturating_sub(left_out.is_some().into()) + u32::from(!added.is_empty());
        let mut sketch_bytes = None;
        if let Some(sketcher) = sketcher {
            let net = self.net_of(sketcher)?;
            header.settings.check(net.as_ref())?;
            header.model = net.map(|net| net.model().id());
            let shape = net.map(|net| net.shape());
            let needed = write::words(log.most_points, header.settings.dims.into(), shape);
            let given = memory.len();
            if given < needed {
                return Err(gallery::Error::from(TooSmall { needed, given }).into());
            }
            sketch_bytes = Some(4 * write::sketch_words(shape));
        }
        let mut needed = model.as_ref().map_or(0, Range::len) + added.len();
        for (_, reference) in log.references(self.words()?.0) {
            if Some(reference.index()) != left_out {
                let sketch = size_of_val(reference.sketch);
                needed += reference.bytes().len() - sketch + sketch_bytes.unwrap_or(sketch);
            }
        }
        let mut header_memory = [0; write::HEADER_WORDS];
        let first = write::header(&header, &mut header_memory)?;
        self.begin(Kind::Gallery, needed + first.len())?;
        self.writer.push(&mut self.flash, first)?;
        self.writer
            .copy(&mut self.flash, model.unwrap_or_default())?;

        // The flash cannot be read in place while it is written, so each record is looked up afresh.
        let mut cursor = log.cursor();
        while let Some((at, reference)) = cursor.next(self.records_at(start, &log)) {
            if Some(reference.index()) == left_out {
                continue;
            }
            if let Some(sketcher) = sketcher {
                let record = write::resketch(&reference, self.net_of(sketcher)?.as_ref(), memory)?;
                self.writer.push(&mut self.flash, record)?;
            } else {
                let from = span(at, reference.bytes().len());
                self.writer.copy(&mut self.flash, from)?;
            }
        }
        self.writer.push(&mut self.flash, added)?;
        self.commit(Kind::Gallery)
    }

    fn records_at(&self, start: usize, log: &Log) -> &[u32] {
        let bytes = self.flash.bytes().get(start..start + 4 * log.end);
        bytemuck::try_cast_slice(bytes.unwrap_or_default()).unwrap_or_default()
    }
}
