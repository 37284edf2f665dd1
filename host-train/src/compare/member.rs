//! What a matrix keeps of each cloud.

use super::Comparer;
use super::method::Answer;
use super::prepared::{self, Placed, Prepared};
use crate::error::Result;
use rayon::prelude::*;

/// The fraction of a distance that may be lost by sketching around the whole set's origin.
const SKETCH_ROUNDING: f64 = 1e-4;

pub enum Member {
    /// With its points. For a method that sketches, it is also placed around the origin of the
    /// clouds that are far from zero, and has the rounding there.
    Whole(Box<Prepared>, Option<Box<(Placed, f64)>>),
    /// Without them. It lies near zero, so that is the origin of all its pairs.
    Sketched(Box<Placed>),
}

impl Member {
    fn at_zero(&self) -> &Placed {
        match self {
            Self::Whole(prepared, _) => prepared.at_zero(),
            Self::Sketched(placed) => placed,
        }
    }
}

impl Comparer {
    /// Sketches the clouds that lie near zero, on all cores, and frees their points.
    pub(super) fn sketch_all(&self, members: &mut [Option<Member>]) {
        members.par_iter_mut().flatten().for_each(|member| {
            if let Member::Whole(prepared, _) = member
                && prepared.is_near_zero()
                // A cloud that fails here fails again in its first pair, where the error names it.
                && self.solver().sketch(prepared.at_zero())
            {
                *member = Member::Sketched(prepared.at_zero().sketch_alone().into());
            }
        });
    }

    pub(super) fn answer_members(&self, pair: [&Member; 2]) -> Result<Answer> {
        let [Member::Whole(a, a_shared), Member::Whole(b, b_shared)] = pair else {
            return self.answer_placed(pair.map(Member::at_zero));
        };
        if let (Some((a, a_rounding)), Some((b, b_rounding))) =
            (a_shared.as_deref(), b_shared.as_deref())
        {
            let answer = self.answer_placed([a, b])?;
            if a_rounding + b_rounding < SKETCH_ROUNDING * f64::from(answer.distance) {
                return Ok(answer);
            }
        }
        self.answer([a, b])
    }
}

/// Places the whole clouds around one origin, so that each is sketched once.
pub fn place_together(members: &mut [Option<Member>]) {
    let whole = members.iter_mut().filter_map(|member| match member {
        Some(Member::Whole(prepared, placed)) => Some((&**prepared, placed)),
        _ => None,
    });
    let (clouds, shared): (Vec<_>, Vec<_>) = whole.unzip();
    let Some(origin) = prepared::middle_origin(clouds.clone()) else {
        return;
    };
    for (cloud, placed) in clouds.into_iter().zip(shared) {
        let own = cloud.origin.iter().zip(origin);
        let away = own.fold(0.0, |most, (own, set)| (own - set).abs().max(most));
        *placed = Some((cloud.placed_at(origin), away * f64::from(f32::EPSILON)).into());
    }
}
