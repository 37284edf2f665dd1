//! Adding references to a gallery, and removing some.

use super::Args;
use crate::input::open_set;
use cloudgap::error::{Context, Result, ensure};
use cloudgap::gallery::{Draft, Repeat};

/// What came of a set.
#[derive(Default)]
pub struct Added {
    pub references: usize,
    /// Clouds that were left out because the gallery had them.
    pub repeated: usize,
    /// The names of the first cloud's coordinates.
    pub columns: Vec<String>,
}

impl Args {
    pub(super) fn remove_from(&self, draft: &mut Draft) -> Result<usize> {
        let mut removed = 0;
        for index in std::collections::BTreeSet::from_iter(&self.remove) {
            let count = draft.remove(|held, _| held == *index);
            ensure!(
                count > 0,
                "the gallery has no reference {index}, so nothing was changed"
            );
            removed += count;
        }
        for label in &self.remove_label {
            let count = draft.remove(|_, held| held == label);
            ensure!(
                count > 0,
                "no reference has the label {label:?}, so nothing was changed"
            );
            removed += count;
        }
        Ok(removed)
    }

    /// Starts the gallery if there is none.
    pub(super) fn add_to(&self, draft: &mut Option<Draft>) -> Result<Added> {
        let labels = self.labels.labels(&self.set, &self.input)?;
        let mut set = open_set(&self.set, &self.input.options())?;
        let first_index = draft.as_ref().map_or(0, Draft::next_index);
        let (mut added, mut names, mut blank) = (Added::default(), Vec::new(), Vec::new());
        loop {
            let entries = set.batch().into_iter().collect::<Result<Vec<_>>>()?;
            let sample = entries.iter().find(|entry| !entry.cloud.is_empty());
            let Some(sample) = sample.or(entries.first()) else {
                break;
            };
            if names.is_empty() {
                added.columns = sample.cloud.columns().to_vec();
            }
            let draft = match draft {
                Some(draft) => draft,
                None => draft.insert(self.start(sample)?),
            };
            let texts = ((names.len()..).zip(&entries))
                .map(|(place, entry)| labels.of(place, entry).context(entry.name.clone()))
                .collect::<Result<Vec<_>>>()?;
            let clouds: Vec<_> = (texts.iter().zip(&entries))
                .map(|(label, entry)| (label.as_str(), &entry.cloud))
                .collect();
            for (outcome, entry) in draft.add_all(&clouds)?.into_iter().zip(&entries) {
                match outcome.with_context(|| entry.name.clone()) {
                    Ok(()) => added.references += 1,
                    Err(error) if error.kind() == cloudgap::error::Kind::Empty => blank.push(error),
                    Err(error) => return Err(error),
                }
            }
            names.extend(entries.into_iter().map(|entry| entry.name));
        }
        labels.check_count(names.len())?;
        if let Some(first) = blank.first() {
            ensure!(added.references > 0, "{first}");
            eprintln!(
                "note: left out clouds with no point to store: {}; the first is {first}",
                blank.len()
            );
        }
        if let Some(draft) = draft {
            let repeats = draft.drop_copies(first_index)?;
            added.repeated = repeats.iter().filter(|repeat| repeat.is_copy).count();
            added.references -= added.repeated;
            note_repeats(&repeats, |index| &names[(index - first_index) as usize]);
        }
        Ok(added)
    }
}

fn note_repeats<'n>(repeats: &[Repeat], name: impl Fn(u32) -> &'n String) {
    for (is_copy, what) in [
        (true, "left out clouds that the gallery already has"),
        (false, "added clouds that it has under another label"),
    ] {
        let mut these = repeats.iter().filter(|repeat| repeat.is_copy == is_copy);
        if let Some(first) = these.next() {
            let (count, name, earlier) = (1 + these.count(), name(first.index), first.earlier);
            eprintln!("note: {what}: {count}; the first is {name}, which is reference {earlier}");
        }
    }
}
