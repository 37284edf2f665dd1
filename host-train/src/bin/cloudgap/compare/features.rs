//! The input features that carry a projected distance.

use cloudgap::compare::Explanation;
use serde::Serialize;
use std::fmt;

/// The most features that a result lists.
const LISTED: usize = 20;

#[derive(Serialize)]
pub struct Feature {
    /// Its place among the columns that were read, from 0.
    feature: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    share: f32,
}

/// The largest shares first. `names` may be empty.
pub fn leading(explanation: &Explanation, names: &[String]) -> Vec<Feature> {
    let named = |(feature, share)| Feature {
        feature,
        name: names.get(feature).cloned(),
        share,
    };
    let ranked = explanation.ranked().into_iter();
    ranked.take(LISTED).map(named).collect()
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let percent = 100.0 * self.share;
        match &self.name {
            Some(name) => write!(f, "{} {percent:.1}%", name.escape_debug()),
            None => write!(f, "#{} {percent:.1}%", self.feature),
        }
    }
}
