//! Checking that a model's sections fit together, so that projecting needs no checks of its own.

use super::{Gpw, Settings, Shape};
use crate::kernel::Isa;
use crate::kernel::dense::{Layout, Stack, as_floats};
use crate::model::{Error, Model, Tag};

impl<'a> Gpw<'a> {
    /// Checks a model file in one pass. The weights stay where they are.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::new(Model::from_bytes(bytes)?)
    }

    /// The map in a checked file.
    pub fn new(model: Model<'a>) -> Result<Self, Error> {
        if !model.has(Tag::GPW) {
            return Err(Error::WrongKind { wanted: "GPW" });
        }
        let settings: Settings = model.value(Tag::GPW)?;
        let layers = Stack::new(model.words(Tag::ENCODER)?)
            .filter(|layers| layers.layout() == Layout::VectorFloats)
            .ok_or(Tag::ENCODER.bad())?;
        let dims = layers.inputs();
        let per_axis = |tag: Tag| match as_floats(model.words(tag)?) {
            values if values.len() == dims => Ok(values),
            _ => Err(tag.bad()),
        };
        let gains = model.has(Tag::GAINS).then(|| per_axis(Tag::GAINS));
        let sizes = [
            settings.radius,
            settings.rounding.relative,
            settings.rounding.absolute,
        ];
        if settings.metric.ground_cost().is_none()
            || !sizes.iter().all(|size| (0.0..=f32::MAX).contains(size))
        {
            return Err(Tag::GPW.bad());
        }
        Ok(Self {
            model,
            settings,
            shape: Shape {
                dims,
                latent: layers.outputs(),
                room: layers.room(),
            },
            isa: Isa::best(),
            centre: per_axis(Tag::CENTRE)?,
            gains: gains.transpose()?.unwrap_or_default(),
            layers,
        })
    }
}
