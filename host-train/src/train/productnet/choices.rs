//! The training choices whose defaults follow the data, or the model that is fine-tuned.

use super::{Frame, Options};
use crate::error::{Result, ensure};
use crate::model::{ModelFile, Sizes};
use crate::network::{Arch, DeviceBudget, Precision, Preset};
use crate::pairs::Corpus;

/// What a user asked of a network. [`apply`](Self::apply) fills in the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    /// The network's size, unless there is a budget.
    pub preset: Option<Preset>,
    /// If it sets a limit, the largest network within it is chosen.
    pub budget: DeviceBudget,
    /// Where points are measured from.
    pub frame: Option<Frame>,
    /// By default that of the model that is fine-tuned, or else `i16`.
    pub precision: Option<Precision>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Choices {
    /// Refuses choices that the paper's networks do not have.
    pub fn check(&self, arch: Arch) -> Result<()> {
        let is_sized = self.preset.is_some() || self.has_budget();
        let is_shaped = self.frame == Some(Frame::Own) || self.precision == Some(Precision::I16);
        ensure!(
            arch == Arch::Default || !(is_sized || is_shaped),
            Options: "the paper's networks have their own sizes, a fixed frame and f32 weights: \
             leave out `preset`, `flash`, `cycles`, `frame` and `precision`"
        );
        Ok(())
    }

    /// Sets the widths, the frame and the precision of `options`, for training on `corpus`.
    pub fn apply(&self, options: &mut Options, corpus: &Corpus) -> Result<()> {
        self.check(options.arch)?;
        let from = options.from.as_ref().map(ModelFile::productnet);
        let is_float = from.transpose()?.is_some_and(|net| !net.is_quantised());
        let kept = is_float.then_some(Precision::F32);
        options.precision = self.precision.or(kept).unwrap_or_default();
        options.frame = self.frame.unwrap_or_default();
        let (dims, points) = (corpus.dims(), corpus.most_points());
        options.widths = match self.has_budget() {
            true => (self.budget).widths(options.metric, dims, points, options.precision)?,
            false => self.preset.unwrap_or_default().widths(),
        };
        Ok(())
    }

    fn has_budget(&self) -> bool {
        self.budget.flash_bytes.or(self.budget.cycles).is_some()
    }
}

impl Options {
    /// The sizes that the model to fine-tune was trained at, which its corpus should have too.
    pub fn sizes(&self) -> Option<Sizes> {
        self.from.as_ref()?.record()?.subsampled
    }
}
