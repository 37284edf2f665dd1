//! The gallery that `enrol` works on: the one in the file, or a new one.

use super::Args;
use cloudgap::error::{Context, Result, ensure};
use cloudgap::gallery::{Draft, GalleryFile};
use cloudgap::model::ModelFile;
use cloudgap::read::Entry;
use cloudgap::{prepare, save};
use cloudgap_core::Metric;
use cloudgap_core::gallery::Settings;
use cloudgap_core::productnet::builtin;
use std::fs::{File, TryLockError};
use std::path::Path;

/// Keeps two enrolments from each reading the gallery, and the later from undoing the earlier. It is
/// on the folder because saving replaces the file. Not every file system has such locks.
pub fn lock(path: &Path) -> Option<File> {
    let folder = File::open(save::resolve(path).ok()?.parent()?).ok()?;
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        eprintln!("note: waiting for another `enrol` in the same folder to finish");
        folder.lock().ok()?;
    }
    Some(folder)
}

impl Args {
    /// The gallery that is added to, if there is one.
    pub(super) fn existing(&self) -> Result<Option<Draft>> {
        let path = &self.output;
        save::check_kind(path, "a gallery", save::own::is_gallery)?;
        if self.replace || !save::has_content(path) {
            return Ok(None);
        }
        let file = match self.salvage {
            true => GalleryFile::salvage(path)?,
            false => GalleryFile::load(path)
                .context("--salvage keeps what is intact, and --replace starts afresh")?,
        };
        let gallery = file.gallery();
        if gallery.damaged() > 0 {
            eprintln!(
                "note: left out records that are damaged or missing: at least {}",
                gallery.damaged()
            );
        }
        let Settings {
            metric,
            recipe,
            dims,
            ..
        } = *gallery.settings();
        let asked = self.prepare.recipe(self.points)?;
        ensure!(
            self.metric.is_none_or(|asked| asked == metric) && asked.agrees_with(&recipe),
            "{} has the metric {} and the steps [{}]: leave those flags out, or start afresh with --replace",
            path.display(),
            metric.name(),
            prepare::step_names(&recipe).join(", "),
        );
        let model = match (self.model.is_some() || self.no_model, gallery.net()) {
            (false, Some(net)) => Some(ModelFile::from_bytes(net.model().file())?),
            (false, None) if gallery.header().model.is_none() => None,
            _ => self.model(dims.into(), metric)?,
        };
        Draft::edit(&gallery, model).map(Some)
    }

    /// An empty gallery for clouds like `sample`.
    pub(super) fn start(&self, sample: &Entry) -> Result<Draft> {
        let dims = sample.cloud.dims();
        let model = self.model(dims, self.metric.unwrap_or(Metric::W1))?;
        let net = model.as_ref().map(ModelFile::productnet).transpose()?;
        let metric = self.metric.or(net.map(|net| net.settings().metric));
        let settings = Settings {
            recipe: self.prepare.recipe(self.points)?,
            ..Settings::new(dims.try_into()?, metric.unwrap_or(Metric::W1))
        };
        Draft::new(settings, model, &sample.cloud).with_context(|| sample.name.clone())
    }

    fn model(&self, dims: usize, metric: Metric) -> Result<Option<ModelFile>> {
        let built_in = builtin::find(metric, dims).filter(|_| !self.no_model);
        match &self.model {
            Some(path) => ModelFile::load(path).map(Some),
            None => built_in.map(ModelFile::from_bytes).transpose(),
        }
    }
}
