//! Checking that a model's sections fit together, so that inference needs no checks of its own.

use super::{Design, Frame, HEAD_ROOM, ProductNet, SCALARS, Settings, Shape, Summary};
use crate::kernel::Isa;
use crate::kernel::dense::{Stack, as_floats};
use crate::model::{Error, Model, Tag};

impl<'a> ProductNet<'a> {
    /// Checks a model file in one pass. The weights stay where they are.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::new(Model::from_bytes(bytes)?)
    }

    /// The network in a checked file.
    #[inline(never)]
    pub fn new(model: Model<'a>) -> Result<Self, Error> {
        if !model.has(Tag::PRODUCTNET) {
            return Err(Error::WrongKind {
                wanted: "ProductNet",
            });
        }
        let settings: Settings = model.value(Tag::PRODUCTNET)?;
        let encoder = stack(&model, Tag::ENCODER)?;
        let (dims, pooled) = (encoder.inputs(), encoder.outputs());
        let embedding = usize::from(settings.embedding);

        let trunk = stack(&model, Tag::TRUNK)?;
        let optional = |tag| model.has(tag).then(|| stack(&model, tag)).transpose();
        let (skip, mix) = (optional(Tag::SKIP)?, optional(Tag::MIX)?);
        let head = optional(Tag::HEAD)?;
        let standardise = as_floats(model.words(Tag::STANDARDISE)?).as_chunks().0;
        let (centre, scale) = match settings.frame {
            Frame::Own => (&[][..], 1.0),
            Frame::Fixed { scale } => (as_floats(model.words(Tag::CENTRE)?), scale),
        };

        let features = trunk.outputs();
        let require = |tag: Tag, fits: bool| if fits { Ok(()) } else { Err(tag.bad()) };
        require(
            Tag::PRODUCTNET,
            (1..=features).contains(&embedding)
                && (0.0..=f32::from(i16::MAX)).contains(&settings.limit)
                && (1e-30..1e30).contains(&scale)
                && (1e-6..1e7).contains(&settings.gain),
        )?;
        let has_centre = settings.frame == Frame::Own || centre.len() == dims;
        require(Tag::CENTRE, has_centre)?;
        require(Tag::STANDARDISE, standardise.len() == pooled)?;
        require(Tag::TRUNK, trunk.inputs() == pooled)?;
        let fits =
            |stack: Stack, inputs, outputs| (stack.inputs(), stack.outputs()) == (inputs, outputs);
        let fits_head = |stack: Stack, inputs, outputs| {
            fits(stack, inputs, outputs) && stack.room() <= HEAD_ROOM
        };
        let skip_fits = skip.is_none_or(|skip| fits(skip, pooled, features));
        require(Tag::SKIP, skip_fits)?;
        let mix_fits = mix.is_none_or(|mix| fits_head(mix, dims, embedding));
        require(Tag::MIX, mix_fits)?;
        let head_fits = match (settings.design, head) {
            (Design::Default, Some(head)) => fits_head(head, features + SCALARS, 2),
            (Design::Paper, Some(head)) => fits_head(head, embedding, 1),
            (design, head) => design == Design::Siamese && head.is_none(),
        };
        require(Tag::HEAD, head_fits)?;

        Ok(Self {
            model,
            settings,
            calibration: model.value(Tag::CALIBRATION)?,
            shape: Shape {
                dims,
                tile_rows: encoder.room().max(dims),
                pooled,
                trunk_room: trunk.room().max(skip.map_or(0, |skip| skip.room())),
                sketch_len: dims + features + Summary::sides(settings.metric, dims) + 1,
                sides: Summary::sides(settings.metric, dims),
            },
            isa: Isa::best(),
            centre,
            encoder,
            standardise,
            trunk,
            skip,
            mix,
            head,
        })
    }
}

#[inline(never)]
fn stack<'a>(model: &Model<'a>, tag: Tag) -> Result<Stack<'a>, Error> {
    let stack = Stack::new(model.words(tag)?);
    stack
        .filter(|stack| stack.layout().is_for_points() == (tag == Tag::ENCODER))
        .ok_or(tag.bad())
}
