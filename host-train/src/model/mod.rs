//! Model files on the host.

mod cost;
mod record;

pub use cost::Cost;
pub(crate) use cost::stack_cycles;
pub use record::{Checkpoint, Record, Sizes};

use crate::error::{Context, Result, ensure};
use cloudgap_core::model::{MAGIC, Model, Tag, Writer};
use cloudgap_core::monitor::Monitor;
use cloudgap_core::{Gpw, ProductNet};
use serde::Serialize;
use std::io::Read;
use std::path::Path;

/// The largest model file that is read. The default network takes about 50 KB.
const MAX_BYTES: u64 = 256 << 20;

/// A model file's bytes, checked, and aligned for the core to read in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelFile {
    words: Vec<u32>,
    len: usize,
    /// The hashes of the training columns' names, or zeros.
    columns: [u32; 2],
    is_gpw: bool,
    is_monitor: bool,
}

impl ModelFile {
    /// Copies and checks a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut words = vec![0; bytes.len().div_ceil(4)];
        let aligned = &mut bytemuck::cast_slice_mut(&mut words)[..bytes.len()];
        aligned.copy_from_slice(bytes);
        let model = Model::from_bytes(aligned)?;
        let (len, columns) = (model.bytes(), model.value(Tag::COLUMNS).unwrap_or_default());
        let [is_gpw, is_monitor] = [Tag::GPW, Tag::MONITOR].map(|tag| model.has(tag));
        Ok(Self {
            words,
            len,
            columns,
            is_gpw,
            is_monitor,
        })
    }

    /// Reads and checks a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot use {} as a model", path.display()))
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut source = crate::read::open(path)?.take(MAGIC.len() as u64);
        source.read_to_end(&mut bytes)?;
        // Any other file is refused by its first bytes.
        source.set_limit(if bytes == MAGIC { MAX_BYTES } else { 0 });
        source.read_to_end(&mut bytes)?;
        ensure!(
            !bytes.is_empty(),
            "the file is empty: train the model again"
        );
        Self::from_bytes(&bytes)
    }

    /// Whether `path` is named as a model, or starts as one does.
    pub fn is_at(path: &Path) -> bool {
        crate::save::own::is_named_or_starts(path, "cgm", &MAGIC)
    }

    /// Writes the file, all at once or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        crate::save::replace(path, |file| Ok(file.write_all(self.bytes())?))
    }

    /// The file's bytes.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    /// The core's view of the file. It checks the file again, so keep it rather than call twice.
    pub fn model(&self) -> Model<'_> {
        Model::from_bytes(self.bytes()).expect("the bytes were checked when they were read")
    }

    /// The ProductNet in the file.
    pub fn productnet(&self) -> Result<ProductNet<'_>> {
        let net = ProductNet::new(self.model());
        ensure!(
            net.is_ok() || !self.is_monitor(),
            "that file is a monitor, and not a model: use it with `watch`"
        );
        Ok(net?)
    }

    /// Refuses the hashes of the columns that it was trained on, if they are in another order.
    pub fn check_columns(&self, found: [u32; 2]) -> Result<()> {
        crate::cloud::check_column_order(found, self.columns, "model's")
    }

    /// Whether it holds a GPW map, and not a ProductNet.
    pub fn is_gpw(&self) -> bool {
        self.is_gpw
    }

    /// Whether it holds a monitor.
    pub fn is_monitor(&self) -> bool {
        self.is_monitor
    }

    /// The monitor in the file.
    pub fn monitor(&self) -> Result<Monitor<'_>> {
        Ok(Monitor::from_bytes(self.bytes())?)
    }

    /// The GPW map in the file.
    pub fn gpw(&self) -> Result<Gpw<'_>> {
        Ok(Gpw::new(self.model())?)
    }

    /// How a ProductNet was trained and how it scored, if the file says.
    pub fn record(&self) -> Option<Record> {
        let model = self.productnet().ok()?.model();
        Some(Record {
            history: model.value(Tag::HISTORY).unwrap_or_default(),
            columns: self.columns,
            ..model.value(Tag::RECORD).ok()?
        })
    }
}

/// The sections of a model file that is being put together.
#[derive(Clone, Debug, Default)]
pub struct Sections(Vec<(Tag, Vec<u8>)>);

impl Sections {
    /// Adds a section that holds one postcard value.
    pub fn value(&mut self, tag: Tag, value: &impl Serialize) {
        let bytes = postcard::to_allocvec(value).expect("plain data always serialises");
        self.0.push((tag, bytes));
    }

    /// Adds a section that holds 32-bit words.
    pub fn words(&mut self, tag: Tag, words: &[impl bytemuck::Pod]) {
        self.0.push((tag, bytemuck::cast_slice(words).to_vec()));
    }

    /// The file that holds these sections.
    pub fn to_file(&self) -> Result<ModelFile> {
        let payloads: usize = self.0.iter().map(|(_, payload)| payload.len()).sum();
        let mut bytes = vec![0; payloads + (self.0.len() + 1) * Writer::OVERHEAD];
        let mut writer = Writer::new(&mut bytes);
        for (tag, payload) in &self.0 {
            let is_required = ![Tag::RECORD, Tag::HISTORY, Tag::COLUMNS, Tag::CHECK].contains(tag);
            writer.section(*tag, is_required, payload)?;
        }
        let len = writer.finish()?;
        ModelFile::from_bytes(&bytes[..len])
    }
}
