//! What `info` and `enrol` say about a gallery.

use super::Rows;
use crate::input::notable_columns;
use cloudgap::gallery::Changes;
use cloudgap::prepare;
use cloudgap_core::gallery::Gallery;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

/// The labels that people are shown. JSON has them all.
const SHOWN: usize = 10;

#[derive(Serialize)]
pub struct GalleryReport<'a> {
    file: String,
    kind: &'static str,
    references: usize,
    #[serde(flatten)]
    pub changes: Option<Changes>,
    dims: u16,
    most_points: usize,
    metric: &'static str,
    /// The id of the model that made the sketches.
    model: Option<String>,
    carries_model: bool,
    steps: Vec<String>,
    threshold: Option<f32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    origin: Vec<f64>,
    bytes: usize,
    /// Each label's references.
    labels: BTreeMap<&'a str, Vec<u32>>,
}

impl<'a> GalleryReport<'a> {
    pub fn new(path: &Path, gallery: &Gallery<'a>) -> Self {
        let (header, settings) = (gallery.header(), gallery.settings());
        let mut labels = BTreeMap::<_, Vec<_>>::new();
        for reference in gallery.references() {
            let indices = labels.entry(reference.label()).or_default();
            indices.push(reference.index());
        }
        let has_origin = header.origin.iter().any(|&axis| axis != 0.0);
        let origin = header.origin.into_iter().take(settings.dims.into());
        Self {
            file: path.display().to_string(),
            kind: "gallery",
            references: gallery.len(),
            changes: None,
            dims: settings.dims,
            most_points: gallery.most_points(),
            metric: settings.metric.name(),
            model: header.model.map(|id| format!("{id:08x}")),
            carries_model: gallery.net().is_some(),
            steps: prepare::step_names(&settings.recipe),
            threshold: settings.threshold,
            origin: origin.filter(|_| has_origin).collect(),
            bytes: gallery.bytes().len(),
            labels,
        }
    }
}

/// A label with its control characters escaped, since a terminal would obey them.
pub fn shown(label: &str) -> String {
    let show = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    label.chars().map(show).collect()
}

impl fmt::Display for GalleryReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut rows = Rows::under(&self.file);
        let size = format!("up to {} points in {}-D", self.most_points, self.dims);
        let what = format!("{} references of {size}", self.references);
        rows.add("gallery", format!("{what}, for {}", self.metric));
        if let Some(changes) = &self.changes {
            let Changes { added, removed, .. } = changes;
            rows.add("changes", format!("{added} added, {removed} removed"));
            rows.each("columns", notable_columns(&changes.columns));
        }
        let labels = self.labels.iter().take(SHOWN);
        let mut labels: Vec<_> = labels
            .map(|(label, all)| format!("{} ({})", shown(label), all.len()))
            .collect();
        labels.extend(
            (self.labels.len() > SHOWN).then(|| format!("and {} more", self.labels.len() - SHOWN)),
        );
        rows.add("labels", labels.join(", "));
        let model = match (&self.model, self.carries_model) {
            (Some(id), true) => format!("{id}, in the file"),
            (Some(id), false) => format!("{id}, not in the file"),
            (None, _) => "none: a solver searches alone".to_owned(),
        };
        rows.add("model", model);
        rows.each("step", &self.steps);
        rows.each("threshold", self.threshold);
        if !self.origin.is_empty() {
            rows.add("origin", format!("{:?}", self.origin));
        }
        rows.add("flash", format!("{} bytes", self.bytes));
        f.write_str(&rows.text)
    }
}
