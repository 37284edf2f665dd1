//! Putting a gallery together, or changing one.

use super::repeats::{self, Repeat};
use super::{GalleryFile, MAX_BYTES, check_precision, prepared, too_large};
use crate::cloud::Cloud;
use crate::error::{Result, ensure};
use crate::model::ModelFile;
use crate::origin;
use cloudgap_core::gallery::{Gallery, Header, Reference, Settings, write};
use cloudgap_core::productnet::{Frame, ProductNet};
use rayon::prelude::*;
use std::collections::HashSet;

/// A gallery in memory. Nothing on disk changes until its [`finish`](Self::finish) is saved.
#[derive(Clone, Debug)]
pub struct Draft {
    header: Header,
    model: Option<ModelFile>,
    records: Vec<Record>,
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Record {
    index: u32,
    label: String,
    bytes: Vec<u8>,
}

impl Draft {
    /// An empty gallery that carries `model`. If `sample` has map coordinates, it sets the origin.
    pub fn new(settings: Settings, model: Option<ModelFile>, sample: &Cloud) -> Result<Self> {
        if let Some(model) = &model {
            model.check_columns(sample.column_hashes())?;
        }
        let origin = origin::stored(&settings.recipe, [sample]);
        let header = Header {
            settings,
            model: None,
            references: 0,
            next_index: 0,
            origin,
            columns: sample.reference_hashes(),
        };
        Self::empty(header, model)
    }

    /// The references of `gallery`, for `model`. If that is not the gallery's own, they are
    /// sketched again from their stored points.
    pub fn edit(gallery: &Gallery, model: Option<ModelFile>) -> Result<Self> {
        let mut draft = Self::empty(gallery.header(), model)?;
        let (net, dims) = (draft.net()?, gallery.settings().dims.into());
        let words = write::words(gallery.most_points(), dims, net.map(|net| net.shape()));
        let references: Vec<_> = gallery.references().collect();
        let record = |memory: &mut Vec<u64>, reference: &Reference| {
            let bytes = match draft.header.model == gallery.header().model {
                true => reference.bytes(),
                false => write::resketch(reference, net.as_ref(), memory)?,
            };
            Ok(Record {
                index: reference.index(),
                label: reference.label().to_owned(),
                bytes: bytes.to_vec(),
            })
        };
        let records = references.par_iter().map_init(|| vec![0; words], record);
        for record in records.collect::<Result<Vec<_>>>()? {
            draft.push(record)?;
        }
        Ok(draft)
    }

    fn empty(mut header: Header, model: Option<ModelFile>) -> Result<Self> {
        let net = model.as_ref().map(ModelFile::productnet).transpose()?;
        header.settings.check(net.as_ref())?;
        header.model = net.map(|net| net.model().id());
        ensure!(
            net.is_none_or(|net| net.settings().frame == Frame::Own)
                || header.origin.iter().all(|&axis| axis == 0.0),
            Options: "a model with a fixed frame cannot serve map coordinates: train it with `frame` own"
        );
        let bytes = model.as_ref().map_or(0, |model| model.bytes().len()) + 1024;
        Ok(Self {
            header,
            model,
            records: Vec::new(),
            bytes,
        })
    }

    /// Sets the distance beyond which a search finds no match, unless it is told another.
    pub fn set_threshold(&mut self, threshold: Option<f32>) {
        self.header.settings.threshold = threshold;
    }

    /// The index that the next reference gets.
    pub fn next_index(&self) -> u32 {
        self.header.next_index
    }

    /// Preprocesses a cloud and adds it. Gives its index.
    pub fn add(&mut self, label: &str, cloud: &Cloud) -> Result<u32> {
        let index = self.next_index();
        let added = self.add_all(&[(label, cloud)])?.pop().unwrap_or(Ok(()));
        added.map(|()| index)
    }

    /// Adds clouds on all cores. One that has no point left is skipped, with the cause in its
    /// place in the result. It still takes an index, so that indices follow the clouds' order.
    pub fn add_all(&mut self, clouds: &[(&str, &Cloud)]) -> Result<Vec<Result<()>>> {
        // A gallery that began with unnamed columns takes the first names that it is given.
        for (_, cloud) in clouds {
            if self.header.columns == [0; 2]
                && cloud.dims() == usize::from(self.header.settings.dims)
            {
                self.header.columns = cloud.reference_hashes();
            }
        }
        let (header, net) = (self.header, self.net()?);
        let make = |memory: &mut Vec<_>, (place, &(label, cloud)): (usize, &(&str, &Cloud))| {
            let index = header.next_index.saturating_add(place as u32);
            record(&header, net.as_ref(), (index, label), cloud, memory)
        };
        let placed = clouds.par_iter().enumerate();
        let made: Vec<Result<Record>> = placed.map_init(Vec::new, make).collect();
        self.header.next_index = header.next_index.saturating_add(clouds.len() as u32);
        let mut outcomes = Vec::new();
        for record in made {
            outcomes.push(match record {
                Ok(record) => Ok(self.push(record)?),
                Err(error) => Err(error),
            });
        }
        Ok(outcomes)
    }

    /// Removes the references whose index and label `unwanted` picks, and counts them.
    pub fn remove(&mut self, unwanted: impl Fn(u32, &str) -> bool) -> usize {
        let is_unwanted = |record: &mut Record| unwanted(record.index, &record.label);
        let removed: Vec<Record> = self.records.extract_if(.., is_unwanted).collect();
        self.bytes -= removed.iter().map(|it| it.bytes.len()).sum::<usize>();
        removed.len()
    }

    /// Each reference's index and label.
    pub(super) fn references(&self) -> impl Iterator<Item = (u32, &str)> + Clone {
        self.records.iter().map(|it| (it.index, &*it.label))
    }

    /// The file, and the references from index `first` on that repeat an earlier one. It leaves out
    /// those that have its label too, and is assembled again only if there are any.
    pub(super) fn finish_without_copies(
        mut self,
        first: u32,
    ) -> Result<(GalleryFile, Vec<Repeat>)> {
        let file = self.file()?;
        let repeats = match first < self.next_index() {
            true => repeats::find(&file.gallery(), first)?,
            false => Vec::new(),
        };
        let copies = repeats.iter().filter(|repeat| repeat.is_copy);
        let copies: HashSet<u32> = copies.map(|copy| copy.index).collect();
        match self.remove(|index, _| copies.contains(&index)) {
            0 => Ok((file, repeats)),
            _ => Ok((self.file()?, repeats)),
        }
    }

    /// The file.
    pub fn finish(self) -> Result<GalleryFile> {
        self.file()
    }

    fn file(&self) -> Result<GalleryFile> {
        let header = Header {
            references: self.records.len() as u32,
            ..self.header
        };
        let records = self.records.iter().map(|record| &record.bytes);
        GalleryFile::assemble(&header, self.model.as_ref().map(ModelFile::model), records)
    }

    fn net(&self) -> Result<Option<ProductNet<'_>>> {
        self.model.as_ref().map(ModelFile::productnet).transpose()
    }

    fn push(&mut self, record: Record) -> Result<()> {
        self.bytes += record.bytes.len();
        ensure!(self.bytes <= MAX_BYTES, Limit: "{}", too_large());
        self.records.push(record);
        Ok(())
    }
}

fn record(
    header: &Header,
    net: Option<&ProductNet>,
    name: (u32, &str),
    cloud: &Cloud,
    memory: &mut Vec<u64>,
) -> Result<Record> {
    let narrowed = prepared(header, cloud)?;
    check_precision(header, cloud)?;
    let (cloud, dims) = (narrowed.view()?, narrowed.dims);
    let points = cloud.count().min(cloudgap_core::gallery::MAX_POINTS);
    memory.resize(write::words(points, dims, net.map(ProductNet::shape)), 0);
    let bytes = write::reference(&header.settings, net, name, cloud, memory)?.to_vec();
    Ok(Record {
        index: name.0,
        label: name.1.to_owned(),
        bytes,
    })
}
