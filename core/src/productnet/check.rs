//! The self-test: two made-up clouds through the whole network, against the trainer's answers.

use super::shape::CHECK_POINTS;
use super::{Error, ProductNet, Sketch};
use crate::Cloud;
use crate::kernel::rolled;
use crate::memory::Word;
use crate::model::{Tag, check_values};
use serde::{Deserialize, Serialize};

/// What a network gives for the self-test's clouds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// A hash of the pooled totals. Only the quantised path reproduces it.
    pub totals: u32,
    /// The estimate, before it is clamped to the bounds.
    pub distance: f32,
}

impl ProductNet<'_> {
    /// Checks that this processor computes what the trainer did: to the bit on the quantised
    /// path, and to 0.1% otherwise. Costs about as much as sketching 30 points and one pair.
    pub fn self_test(&self, workspace: &mut [Word]) -> Result<(), Error> {
        let expected: Check = self.model.value(Tag::CHECK).map_err(|_| Error::SelfTest)?;
        let found = self.check(workspace)?;
        let agrees = match self.is_quantised() {
            true => found == expected,
            false => (found.distance - expected.distance).abs() <= 1e-3 * expected.distance.abs(),
        };
        if agrees { Ok(()) } else { Err(Error::SelfTest) }
    }

    /// The answers that a model file stores for [`self_test`](Self::self_test).
    pub fn check(&self, workspace: &mut [Word]) -> Result<Check, Error> {
        let (mut scratch, spare) = self.shape.split_workspace(workspace)?;
        let spare: &mut [f32] = bytemuck::must_cast_slice_mut(spare);
        let (points, spare) = spare
            .split_at_mut_checked(CHECK_POINTS * self.shape.dims)
            .unwrap_or_default();
        let (a, b) = spare
            .split_at_mut_checked(self.shape.sketch_len)
            .unwrap_or_default();
        let scale = self.fixed_scale().unwrap_or(1.0);
        // The file's own centre, since `with_centre` must not change the answers.
        let centre =
            crate::kernel::dense::as_floats(self.model.words(Tag::CENTRE).unwrap_or_default());

        let (mut random, mut hash) = (check_values(), 0_u32);
        let mut sketch = |values: &mut [f32]| {
            let mut centre_values = centre.iter().cycle();
            for (value, random) in rolled(points.iter_mut().zip(&mut random)) {
                *value = centre_values.next().unwrap_or(&0.0) + random * scale;
            }
            let cloud = Cloud::from_flat(points, self.shape.dims)?;
            let header = Self { centre, ..*self }.sketch_slice(values, &cloud, &mut scratch)?;
            for &total in rolled(&*scratch.totals) {
                hash = (hash ^ total as u32).wrapping_mul(0x0100_0193);
            }
            Ok::<_, Error>(header)
        };
        let (header, values) = (sketch(a)?, &*a);
        let a = Sketch { header, values };
        let (header, values) = (sketch(b)?, &*b);
        let b = Sketch { header, values };
        Ok(Check {
            totals: hash,
            distance: self.unclamped(&a, &b)?,
        })
    }
}
