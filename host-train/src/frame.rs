//! What coordinates are measured from, where a file says: a ROS frame, or a map's coordinate system.

use crate::error::{Result, bail};
use std::fmt;

/// The advice that ends every error about frames.
pub const IGNORE: &str = "add `ignore_frame` to take the coordinates as they are stored";

#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    /// A message's `frame_id`, with no leading slash.
    Ros(String),
    Map(System),
}

/// What a file says of its coordinate system. Any part may be unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    pub name: String,
    /// The EPSG code of its horizontal part.
    pub code: Option<u32>,
    /// Whether x and y are longitude and latitude.
    pub is_angular: bool,
    /// The unit of x and y, in metres.
    pub unit: Option<f64>,
    /// The projection's parameters, in any order.
    pub parameters: Vec<f64>,
    /// The last two digits of the year in its datum's name, which is all that spellings share.
    pub datum_year: Option<String>,
    /// The EPSG code of its heights.
    pub height_code: Option<u32>,
    /// The unit in which z is stored, in metres.
    pub height_unit: Option<f64>,
}

impl Frame {
    /// `None` where a driver left it empty.
    pub fn ros(id: &str) -> Option<Self> {
        let id = id.trim_start_matches('/');
        (!id.is_empty()).then(|| Self::Ros(id.to_owned()))
    }

    /// What identifies it whichever way it is written, if anything does.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Ros(id) => Some(id.clone()),
            Self::Map(system) => system.code.map(|code| format!("EPSG:{code}")),
        }
    }

    /// Refuses frames that are known to differ. A cloud that names none is in any.
    pub fn check_same(a: Option<&Self>, b: Option<&Self>) -> Result<()> {
        match (a, b) {
            (Some(Self::Ros(a)), Some(Self::Ros(b))) if a == b => return Ok(()),
            (Some(Self::Map(a)), Some(Self::Map(b))) if a.agrees_with(b) => {}
            (Some(a), Some(b)) => bail!(
                "one is in {a} and the other in {b}: transform one to match the other, or {IGNORE}"
            ),
            _ => {}
        }
        for (one, other) in [(a, b), (b, a)] {
            if let Some(frame @ Self::Map(system)) = one
                && system.height_factor() != 1.0
                && !matches!(other, Some(Self::Map(other)) if other.height_unit.is_some())
            {
                bail!(
                    "one is in {frame}, whose heights have a unit of their own, and the other \
                     does not give the unit of its heights: give both their coordinate system, \
                     or {IGNORE}"
                );
            }
        }
        Ok(())
    }
}

impl System {
    /// What turns stored heights into the unit of x and y.
    pub fn height_factor(&self) -> f64 {
        match self.height_unit.zip(self.unit) {
            // Files mix up the two feet, which differ by 2 parts in a million.
            Some((height, unit)) if !is_near(height, unit, 1e-5) => height / unit,
            _ => 1.0,
        }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        // Dialects differ in whether they list a parameter that is 0 or 1.
        let is_within = |a: &[f64], b: &[f64]| {
            (a.iter()).all(|&a| [0.0, 1.0].iter().chain(b).any(|&b| is_near(a, b, 1e-7)))
        };
        let (ours, theirs) = (&self.parameters, &other.parameters);
        let is_same_place = match self.code.zip(other.code) {
            Some((a, b)) => a == b,
            None => {
                agree(self.datum_year.as_ref(), other.datum_year.as_ref())
                    && (ours.is_empty()
                        || theirs.is_empty()
                        || is_within(ours, theirs) && is_within(theirs, ours))
            }
        };
        is_same_place
            && (self.unit.zip(other.unit)).is_none_or(|(a, b)| is_near(a, b, 5e-7))
            && agree(self.height_code, other.height_code)
    }
}

fn is_near(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs()
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let system = match self {
            Self::Ros(id) => return write!(f, "frame {id:?}"),
            Self::Map(system) => system,
        };
        let parts = [
            (!system.name.is_empty()).then(|| format!("{:?}", system.name)),
            system.code.map(|code| format!("EPSG:{code}")),
            system.unit.map(|unit| format!("units of {unit:.7} m")),
            (system.height_code).map(|code| format!("heights in EPSG:{code}")),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        match parts.is_empty() {
            true => write!(f, "a coordinate system with no name"),
            false => write!(f, "the coordinate system ({})", parts.join(", ")),
        }
    }
}
