//! Checking that a monitor's sections fit together. `docs/formats.md` specifies them.

use super::{Baseline, Engine, Error, Method, Monitor, Network, Noise, Settings};
use crate::Cloud;
use crate::kernel::dense::as_floats;
use crate::model::{self, Model, Tag};

impl<'a> Monitor<'a> {
    /// Checks a monitor's file in one pass. The points and weights stay where they are.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::with_engine(bytes, Engine::ANY)
    }

    /// As [`from_bytes`](Self::from_bytes), with the code of one method alone, to save flash.
    #[inline(never)]
    pub fn with_engine(bytes: &'a [u8], engine: Engine) -> Result<Self, Error> {
        let file = Model::from_bytes(bytes).map_err(|error| match error {
            model::Error::NotAModel => Error::NotAMonitor,
            model::Error::Truncated { .. } | model::Error::Corrupt => Error::Corrupt,
            error => error.into(),
        })?;
        if !file.has(Tag::MONITOR) {
            return Err(Error::NotAMonitor);
        }
        let monitor = Self::from_sections(file, engine).ok_or(Error::Corrupt)?;
        if (engine.detector).is_some_and(|served| served != monitor.settings.detector()) {
            return Err(Error::Engine);
        }
        match file.payload(Tag::NETWORK) {
            Ok(model) => monitor.with_model(Model::from_bytes(model)?),
            Err(_) => Ok(monitor),
        }
    }

    /// Measures with `model`, for a monitor that does not carry its own. Any model but the one
    /// that it was made with is refused.
    #[inline(never)]
    pub fn with_model(self, model: Model<'a>) -> Result<Self, Error> {
        let network = Network::new(model, &self.settings)?;
        let (values, dims) = match network {
            Network::Net(net) => (net.shape().sketch_len, net.shape().dims),
            Network::Map(map) => (map.shape().dims, map.shape().latent),
        };
        let stored = (self.baseline.values().len(), self.reference.dims());
        if self.baseline.model() != model.id() || stored != (values, dims) {
            return Err(Error::OtherModel);
        }
        Ok(Self {
            network: Some(network),
            ..self
        })
    }

    fn from_sections(file: Model<'a>, engine: Engine) -> Option<Self> {
        let settings: Settings = file.value(Tag::MONITOR).ok()?;
        settings.check().ok()?;
        let floats = |tag| file.words(tag).ok().map(as_floats);
        let section = file.words(Tag::BASELINE).ok()?;
        let (baseline, dims, radius) = Baseline::read(settings.method, section)?;
        let points = floats(Tag::POINTS)?;
        let mut reference = Cloud::from_flat(points, dims).ok()?;
        if let Some(weights) = floats(Tag::WEIGHTS) {
            reference = reference.with_weights(weights).ok()?;
        }
        let fits = (settings.method == Method::Gpw || dims == settings.dims.into())
            && baseline.values().len() >= settings.dims.into()
            && settings.origin.iter().all(|axis| axis.is_finite());
        let noise = bytemuck::must_cast_slice(file.words(Tag::NOISE).ok()?);
        fits.then_some(Self {
            file,
            settings,
            noise: Noise::from_words(noise)?,
            reference,
            radius,
            baseline,
            network: None,
            engine,
        })
    }
}
