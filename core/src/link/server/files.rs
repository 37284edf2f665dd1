//! The models, the monitor and the gallery: finding them, testing them and taking new ones.

use super::refusal::{Refusal, need};
use super::{Application, Meter, memory, watch};
use crate::gallery::{self, Gallery};
use crate::kernel::math;
use crate::link::{
    CHUNK_BYTES, Description, GalleryInfo, ModelInfo, ModelKind, MonitorInfo, Reply,
};
use crate::memory::Word;
use crate::model::{Model, Tag};
use crate::monitor::{Monitor, Network};
use crate::storage::{Kind, MappedFlash, Store};
use crate::{Gpw, Metric, ProductNet};
use core::cell::Cell;

#[derive(Debug)]
pub struct Files<'a, F> {
    pub store: Store<F>,
    pub embedded: &'a [Model<'a>],
    /// The id of the embedded model that last passed its self-test for a gallery.
    pub tested: Cell<Option<u32>>,
}

impl<'a> Network<'a> {
    #[inline(never)]
    fn of(model: Model<'a>) -> Result<Self, Refusal> {
        Ok(match model.has(Tag::GPW) {
            true => Self::Map(Gpw::new(model)?),
            false => Self::Net(ProductNet::new(model)?),
        })
    }

    fn describe(&self) -> (ModelKind, Metric, usize) {
        match self {
            Self::Net(net) => (
                ModelKind::ProductNet,
                net.settings().metric,
                net.shape().dims,
            ),
            Self::Map(map) => {
                let latent = map.shape().latent as u32;
                let gain = (map.gains()).map(|gains| gains.iter().copied().fold(0.0, math::max));
                let kind = ModelKind::Gpw { latent, gain };
                (kind, map.settings().metric, map.shape().dims)
            }
        }
    }

    #[inline(never)]
    pub(super) fn self_test(&self, workspace: &mut [Word]) -> Result<(), Refusal> {
        match self {
            Self::Net(net) => {
                need(net.shape().workspace_words(), workspace)?;
                Ok(net.self_test(workspace)?)
            }
            Self::Map(map) => {
                need(map.shape().workspace_words(), workspace)?;
                Ok(map.self_test(workspace)?)
            }
        }
    }
}

impl<'a, F: MappedFlash> Files<'a, F> {
    /// The model with this id, whether it was uploaded or came with the firmware.
    #[inline(never)]
    pub(super) fn network(&self, id: u32) -> Result<Network<'_>, Refusal> {
        let is_wanted = |model: &Model| model.id() == id;
        let embedded = self.embedded.iter().copied().find(is_wanted);
        let model = embedded.or_else(|| self.store.model().ok().filter(is_wanted));
        Network::of(model.ok_or(Refusal::NoModel { id })?)
    }

    /// The gallery, which need not carry a model that came with the firmware.
    #[inline(never)]
    pub fn gallery(&self) -> Result<Gallery<'_>, Refusal> {
        let gallery = self.store.gallery()?;
        Ok(match self.embedded_net(&gallery) {
            Some(net) => gallery.with_model(net)?,
            None => gallery,
        })
    }

    /// The firmware's copy of the model that sketched a gallery.
    #[inline(never)]
    pub fn embedded_net(&self, gallery: &Gallery) -> Option<ProductNet<'a>> {
        let id = gallery.header().model?;
        ProductNet::new(*self.embedded.iter().find(|model| model.id() == id)?).ok()
    }

    /// Tests the firmware's copy of the gallery's model, once. An upload is tested on arrival.
    #[inline(never)]
    pub fn test_embedded_net(
        &self,
        gallery: &Gallery,
        workspace: &mut [Word],
    ) -> Result<(), Refusal> {
        let id = gallery.header().model;
        if self.tested.get() != id
            && let Some(net) = self.embedded_net(gallery)
        {
            Network::Net(net).self_test(workspace)?;
            self.tested.set(id);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn monitor(&self) -> Result<Monitor<'_>, Refusal> {
        match self.store.model() {
            Ok(model) if model.has(Tag::MONITOR) => Ok(Monitor::from_bytes(model.file())?),
            _ => Err(Refusal::NoMonitor),
        }
    }

    pub fn upload(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Refusal> {
        match self.store.uploaded() {
            Some(received) if received != offset => Err(Refusal::OutOfOrder),
            _ => Ok(self.store.upload(bytes)?),
        }
    }
}

impl<F: MappedFlash, M: Meter> Application<'_, F, M> {
    #[inline(never)]
    pub(super) fn describe(&mut self) -> Description {
        let (store, embedded) = (&self.files.store, self.files.embedded);
        let uploaded = store.model().ok().map(|model| (model, true));
        let embedded = embedded.iter().map(|&model| (model, false));
        let mut models = heapless::Vec::new();
        for (model, uploaded) in uploaded.into_iter().chain(embedded) {
            if let Ok(network) = Network::of(model) {
                let (kind, metric, dims) = network.describe();
                let info = ModelInfo {
                    id: model.id(),
                    kind,
                    metric,
                    dims: dims as u32,
                    uploaded,
                    passed: network.self_test(self.memory.clear()).is_ok(),
                };
                models.push(info).ok();
            }
        }
        Description {
            emulated: self.meter.is_emulated(),
            memory_bytes: self.memory.bytes() as u32,
            peak_stack_bytes: self.meter.peak_stack_bytes(),
            model_room: store.room(Kind::Model) as u32,
            gallery_room: store.room(Kind::Gallery) as u32,
            models,
            gallery: self.files.gallery().ok().map(|gallery| GalleryInfo {
                header: gallery.header(),
                screened: gallery.net().is_some(),
                options: gallery.options(),
                bytes: store.used() as u32,
                damaged: gallery.damaged() as u32,
            }),
            monitor: self.files.monitor().ok().map(|monitor| MonitorInfo {
                id: monitor.file().id(),
                settings: *monitor.settings(),
                threshold: monitor.noise().threshold,
            }),
        }
    }

    /// Puts the uploaded file in use, unless it fails its self-test or cannot run in this memory.
    #[inline(never)]
    pub(super) fn commit(&mut self) -> Result<(), Refusal> {
        let (memory, mut was_model) = (&mut self.memory, false);
        let committed = self.files.store.finish_upload_if(|file| {
            if file.starts_with(&gallery::MAGIC) {
                return accept_gallery(file, memory.clear());
            }
            // The old monitor's window must not count against the new file.
            was_model = true;
            memory.set_window(0);
            accept_model(file, memory.clear())
        });
        if was_model {
            let alarm = self.alarm;
            self.restart_watch();
            if committed.is_err() {
                // The old monitor stays, so its alarm must too. Its window was used as workspace.
                self.alarm = alarm;
            }
        }
        committed
    }

    pub(super) fn download(&self, offset: usize) -> Result<Reply<'_>, Refusal> {
        let rest = self.files.store.gallery()?.bytes().get(offset..);
        let chunk = rest.unwrap_or_default().chunks(CHUNK_BYTES).next();
        Ok(Reply::Bytes(chunk.unwrap_or_default()))
    }
}

#[inline(never)]
fn accept_gallery(file: &[u8], workspace: &mut [Word]) -> Result<(), Refusal> {
    let gallery = Gallery::from_bytes(file)?;
    // In flash, a damaged last record is a write that the power cut short. Here it is damage.
    if gallery.bytes().len() != file.len() {
        return Err(gallery::Error::Corrupt.into());
    }
    let sizes = gallery.sizes(1, &gallery.options(), 1);
    need(sizes.local_words(), workspace)?;
    (gallery.net()).map_or(Ok(()), |net| Network::Net(*net).self_test(workspace))
}

#[inline(never)]
fn accept_model(file: &[u8], mut workspace: &mut [Word]) -> Result<(), Refusal> {
    let mut model = Some(Model::from_bytes(file)?);
    if model.is_some_and(|model| model.has(Tag::MONITOR)) {
        let monitor = Monitor::from_bytes(file)?;
        let settings = monitor.settings();
        memory::values(&mut workspace, watch::window_values(settings))?;
        watch::check_room(&monitor, workspace)?;
        model = monitor.model();
    }
    model.map_or(Ok(()), |model| Network::of(model)?.self_test(workspace))
}
