//! The gallery that a device holds.

use super::search::Margin;
use super::{Answer, Draft, GalleryFile, Labelled, Options, Removal, SearchOptions};
use super::{check_axes, check_precision, origin, prepared};
use crate::cloud::{Cloud, Narrowed};
use crate::device::{self, Device, Reference};
use crate::error::{Result, ensure, error};
use crate::prepare;
use crate::save::Contents;
use cloudgap_core::Metric;
use cloudgap_core::gallery::{self, Gallery, Header, Match};
use cloudgap_core::link::{GalleryInfo, MAX_MATCHES, ModelKind, Usage};
use cloudgap_core::storage::Kind;
use std::path::Path;

/// What the device says of its gallery. It is an error to have none.
pub fn held(device: &Device) -> Result<GalleryInfo> {
    let missing = "the device holds no gallery: make one with `device enrol`, or upload one";
    (device.description().gallery).ok_or_else(|| error!(Device: "{missing}"))
}

/// Sends a gallery. Unless told to `replace` it, refuses to lose one that has references.
pub fn upload(device: &mut Device, gallery: &Gallery, replace: bool) -> Result<()> {
    let held = held(device).map_or(0, |held| held.header.references);
    ensure!(
        held == 0 || replace,
        Options: "the device's gallery has {held} references, which would be lost: keep them with \
         `device download`, and then add `replace`"
    );
    device.upload_gallery(gallery)
}

/// Saves the device's gallery. It takes another gallery's place only if told to `replace` it.
pub fn download(device: &mut Device, path: &Path, replace: bool) -> Result<GalleryFile> {
    let is_free = replace || !path.exists();
    ensure!(is_free, Options: "{} exists: choose another name, or add `replace`", path.display());
    crate::save::check_writable(path)?;
    Contents::Gallery.check_destination(path)?;
    held(device)?;
    let file = device.download()?;
    file.save(path).map(|()| file)
}

/// Removes references, and gives those that went.
pub fn remove(device: &mut Device, removal: &Removal) -> Result<Vec<Reference>> {
    held(device)?;
    let mut references = device.references()?;
    removal.check(references.iter().map(|held| (held.index, &*held.label)))?;
    references.retain(|held| removal.picks(held.index, &held.label));
    (references.iter()).try_for_each(|held| device.remove(held.index))?;
    Ok(references)
}

/// Refuses a metric or preprocessing that the device's gallery, if it has one, does not have.
pub fn check(device: &Device, options: &Options) -> Result<()> {
    ensure!(
        (device.description().gallery).is_none_or(|held| options.agree_with(&held.header.settings)),
        Options: "the device's gallery has another metric or other steps: leave those options out, or \
         upload a new one"
    );
    Ok(())
}

/// Adds a reference, and gives its index. A device with no gallery first gets one with the `metric`
/// and the `recipe` of `options`. The other options are for files.
pub fn enrol(device: &mut Device, reference: &Labelled, options: &Options) -> Result<(u32, Usage)> {
    check(device, options)?;
    if held(device).is_err() {
        start(device, &reference.cloud, options)?;
    }
    let header = held(device)?.header;
    let cloud = to_send(&header, &reference.cloud)?;
    check_precision(&header, &reference.cloud)?;
    device.enrol(&reference.label, &cloud)
}

/// Gives the device an empty gallery for clouds like `sample`. A model in the firmware screens it if
/// one fits. An uploaded model would not do, since the next upload replaces it.
fn start(device: &mut Device, sample: &Cloud, options: &Options) -> Result<()> {
    let settings = options.settings(sample, Metric::W1)?;
    let empty = Draft::new(settings, None, sample)?.finish()?;
    let mut header = empty.gallery().header();
    let wanted = (ModelKind::ProductNet, settings.metric, settings.dims.into());
    let mut usable = (device.description().models.iter()).filter(|m| m.passed && !m.uploaded);
    let model = usable.find(|model| (model.kind, model.metric, model.dims) == wanted);
    header.model = model.map(|model| model.id);
    let file = GalleryFile::assemble(&header, None, None::<&[u8]>)?;
    device.upload(Kind::Gallery, file.bytes())
}

/// The way to search a device's gallery.
#[derive(Clone, Debug)]
pub struct Searcher {
    header: Header,
    options: gallery::Options,
    top: usize,
}

/// What a device's search found. It owns the labels that its [`answer`](Self::answer) borrows.
pub struct Searched {
    found: device::Found,
    margin: Margin,
    /// What the search took.
    pub usage: Usage,
}

impl Searcher {
    /// Refuses what no device could do, without a connection.
    pub fn check(options: &SearchOptions) -> Result<()> {
        let fits = (1..=MAX_MATCHES).contains(&options.top);
        ensure!(fits, Options: "a device gives 1 to {MAX_MATCHES} matches");
        Ok(())
    }

    /// For the gallery that the device holds now.
    pub fn new(device: &Device, options: &SearchOptions) -> Result<Self> {
        Self::check(options)?;
        let (held, top) = (held(device)?, options.top);
        let header = held.header;
        ensure!(header.references > 0, Empty: "the device's gallery has no references: enrol some");
        let options = options.resolve(held.options, header.settings.metric)?;
        Ok(Self {
            header,
            options,
            top,
        })
    }

    /// Sends a query, which the device preprocesses and searches for.
    pub fn search(&self, device: &mut Device, query: &Cloud) -> Result<Searched> {
        let sent = to_send(&self.header, query)?;
        let margin = Margin::new(&self.header.settings, self.options, query, &sent);
        let (found, usage) = device.search(&sent, margin.options(), self.top)?;
        Ok(Searched {
            found,
            margin,
            usage,
        })
    }
}

impl Searched {
    /// The result, as a search on the host gives it.
    pub fn answer(&self) -> Answer<'_> {
        let found = &self.found;
        let matches = Vec::from_iter(found.matches.iter().map(|(found, label)| Match {
            index: found.index,
            label,
            distance: found.distance,
            bounds: found.bounds,
            converged: found.converged,
            yaw: found.yaw,
        }));
        self.margin.cover(Answer {
            decided: found.proven || self.margin.options().decides_yaw(&matches, found.solves),
            matches,
            solves: found.solves,
            proven: found.proven,
            unfamiliar: found.unfamiliar,
        })
    }
}

/// A cloud as a device is sent it: from the gallery's origin, and before preprocessing. As on the
/// host, bounds then refer to the points that come out of the preprocessing.
fn to_send(header: &Header, cloud: &Cloud) -> Result<Narrowed> {
    let recipe = &header.settings.recipe;
    if recipe.steps().next().is_none() {
        return prepared(header, cloud);
    }
    check_axes(header, cloud)?;
    let mut narrowed = prepare::narrow(recipe, cloud, &origin(header));
    narrowed.rounding = 0.0;
    Ok(narrowed)
}
