//! Starting or changing a gallery's file.

use super::{Draft, GalleryFile, Labelled, Note, Options, Screening, labels};
use crate::error::{Context, Kind, Result, ensure, error};
use crate::model::ModelFile;
use crate::progress::Task;
use crate::save::{self, Contents};
use crate::{Cloud, prepare};
use cloudgap_core::Metric;
use cloudgap_core::productnet::builtin;
use std::fs::{File, TryLockError};
use std::path::Path;

/// Above this many points a solve takes a good part of a second.
const SLOW_POINTS: usize = 2048;

/// What [`enrol`] saved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Enrolled {
    /// The gallery as it is now.
    pub file: GalleryFile,
    /// How it changed.
    pub changes: Changes,
    /// What the user should be told.
    pub notes: Vec<Note>,
}

/// How a gallery changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The references that were added.
    pub added: usize,
    /// The references that were removed.
    pub removed: usize,
    /// The clouds that were left out because the gallery already had them.
    pub repeated: usize,
    /// The names of the first cloud's coordinates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
}

/// Adds `clouds` to the gallery at `path`, or starts one there. Empty clouds and duplicates are
/// left out, but each still takes an index. After an error the file is as it was.
pub fn enrol(
    path: &Path,
    clouds: impl IntoIterator<Item = Result<Labelled>>,
    options: &Options,
) -> Result<Enrolled> {
    let _lock = lock(path, options.on_wait);
    let (mut changes, mut notes) = (Changes::default(), Vec::new());
    let mut draft = open(path, options, &mut notes)?;
    let removal = &options.remove;
    if let Some(draft) = &mut draft {
        removal.check(draft.references())?;
        changes.removed = draft.remove(|index, label| removal.picks(index, label));
    } else {
        ensure!(removal.is_empty(), Options: "there is no gallery {} to remove from", path.display());
    }
    let first = draft.as_ref().map_or(0, Draft::next_index);
    let names = add(&mut draft, clouds, options, &mut changes, &mut notes)?;
    let mut draft = draft.ok_or_else(|| error!(Options: "name the clouds to enrol"))?;
    if let Some(threshold) = options.threshold {
        draft.set_threshold(Some(threshold).filter(|&limit| limit != f32::INFINITY));
    }
    let (file, repeats) = draft.finish_without_copies(first)?;
    changes.repeated = repeats.iter().filter(|repeat| repeat.is_copy).count();
    changes.added -= changes.repeated;
    for is_copy in [true, false] {
        let mut these = repeats.iter().filter(|repeat| repeat.is_copy == is_copy);
        notes.extend(these.next().map(|repeat| Note::Repeated {
            is_copy,
            count: 1 + these.count(),
            first: names[(repeat.index - first) as usize].clone(),
            earlier: repeat.earlier,
        }));
    }
    #[cfg(feature = "train")]
    let file = match options.screening {
        Screening::Train { preset, effort } => {
            let gallery = file.gallery();
            Draft::edit(&gallery, Some(super::train(&gallery, preset, effort)?))?.finish()?
        }
        _ => file,
    };
    file.save(path)?;

    let gallery = file.gallery();
    let most = gallery.most_points();
    notes.extend((changes.added > 0 && most > SLOW_POINTS).then_some(Note::Slow(most)));
    let alike = labels::look_alikes(gallery.references().map(|held| held.label()));
    notes.extend(alike.map(|pair| Note::SimilarLabels(pair.map(String::from))));
    Ok(Enrolled {
        file,
        changes,
        notes,
    })
}

/// Keeps one enrolment from overwriting another's changes. The lock is on the folder because saving
/// replaces the file. Not every file system has such locks.
fn lock(path: &Path, on_wait: Option<fn()>) -> Option<File> {
    let folder = File::open(save::resolve(path).ok()?.parent()?).ok()?;
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        on_wait.inspect(|tell| tell());
        folder.lock().ok()?;
    }
    Some(folder)
}

/// The gallery to add to, if there is one.
fn open(path: &Path, options: &Options, notes: &mut Vec<Note>) -> Result<Option<Draft>> {
    Contents::Gallery.check_destination(path)?;
    if options.replace || !save::has_content(path) {
        return Ok(None);
    }
    let file = match options.salvage {
        true => GalleryFile::salvage(path)?,
        false => GalleryFile::load(path)
            .context("`salvage` keeps what is intact, and `replace` starts afresh")?,
    };
    let gallery = file.gallery();
    notes.extend((gallery.damaged() > 0).then(|| Note::Damaged(gallery.damaged())));
    let settings = gallery.settings();
    ensure!(
        options.agree_with(settings),
        Options: "{} has the metric {} and the steps [{}]: leave those options out, or start afresh with `replace`",
        path.display(),
        settings.metric.name(),
        prepare::step_names(&settings.recipe).join(", "),
    );
    let is_chosen = matches!(options.screening, Screening::Model(_) | Screening::None);
    let model = match (is_chosen, gallery.net()) {
        (false, Some(net)) => Some(ModelFile::from_bytes(net.model().file())?),
        (false, None) if gallery.header().model.is_none() => None,
        _ => model(options, settings.dims.into(), settings.metric)?,
    };
    Draft::edit(&gallery, model).map(Some)
}

/// An empty gallery for clouds like `sample`.
fn start(sample: &Labelled, options: &Options) -> Result<Draft> {
    let dims = sample.cloud.dims();
    let model = model(options, dims, options.metric.unwrap_or(Metric::W1))?;
    let net = model.as_ref().map(ModelFile::productnet).transpose()?;
    let usual = net.map_or(Metric::W1, |net| net.settings().metric);
    let settings = options.settings(&sample.cloud, usual)?;
    Draft::new(settings, model, &sample.cloud).context(&sample.name)
}

fn model(options: &Options, dims: usize, metric: Metric) -> Result<Option<ModelFile>> {
    match &options.screening {
        Screening::None => Ok(None),
        Screening::Model(model) => Ok(Some(model.clone())),
        _ => (builtin::find(metric, dims).map(ModelFile::from_bytes)).transpose(),
    }
}

/// Starts the gallery if there is none. Gives the clouds' names.
fn add(
    draft: &mut Option<Draft>,
    clouds: impl IntoIterator<Item = Result<Labelled>>,
    options: &Options,
    changes: &mut Changes,
    notes: &mut Vec<Note>,
) -> Result<Vec<String>> {
    let (mut clouds, task) = (clouds.into_iter().fuse(), Task::start("enrolling", 0));
    let (mut names, mut empty) = (Vec::new(), Vec::new());
    loop {
        let batch = batch(&mut clouds)?;
        let sample = batch.iter().find(|entry| !entry.cloud.is_empty());
        let Some(sample) = sample.or(batch.first()) else {
            break;
        };
        if names.is_empty() {
            changes.columns = sample.cloud.columns().to_vec();
        }
        let draft = match draft {
            Some(draft) => draft,
            None => draft.insert(start(sample, options)?),
        };
        let pairs: Vec<(&str, &Cloud)> = batch.iter().map(|it| (&*it.label, &it.cloud)).collect();
        for (outcome, entry) in draft.add_all(&pairs)?.into_iter().zip(&batch) {
            match outcome.context(&entry.name) {
                Ok(()) => changes.added += 1,
                Err(error) if error.kind() == Kind::Empty => empty.push(error),
                Err(error) => return Err(error),
            }
        }
        task.advance(batch.len())?;
        names.extend(batch.into_iter().map(|entry| entry.name));
    }
    let count = empty.len();
    if let Some(first) = empty.into_iter().next() {
        ensure!(changes.added > 0, first);
        notes.push(Note::Empty { count, first });
    }
    Ok(names)
}

/// Enough clouds to keep every core busy, and few enough to hold in memory.
fn batch(clouds: impl Iterator<Item = Result<Labelled>>) -> Result<Vec<Labelled>> {
    let (mut batch, mut values) = (Vec::new(), 0);
    for entry in clouds.take(256) {
        let entry = entry?;
        values += entry.cloud.len() * entry.cloud.dims();
        batch.push(entry);
        if values >= 1 << 22 {
            break;
        }
    }
    Ok(batch)
}
