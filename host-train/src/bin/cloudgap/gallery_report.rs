//! What `info` and `enrol` say about a gallery.

use super::input::notable_columns;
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
    changes: Option<Changes>,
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

#[derive(Serialize)]
pub struct Changes {
    pub added: usize,
    pub removed: usize,
    /// Clouds that the gallery already had.
    pub repeated: usize,
    /// The names of the coordinates that were read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
}

impl<'a> GalleryReport<'a> {
    pub fn new(path: &Path, gallery: &Gallery<'a>) -> Self {
        let (header, settings) = (gallery.header(), gallery.settings());
        let mut labels = BTreeMap::<_, Vec<_>>::new();
        for reference in gallery.references() {
            labels
                .entry(reference.label())
                .or_default()
                .push(reference.index());
        }
        let has_origin = header.origin.iter().any(|&axis| axis != 0.0);
        let origin =
            header
                .origin
                .into_iter()
                .take(if has_origin { settings.dims.into() } else { 0 });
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
            origin: origin.collect(),
            bytes: gallery.bytes().len(),
            labels,
        }
    }

    pub fn with_changes(self, changes: Changes) -> Self {
        Self {
            changes: Some(changes),
            ..self
        }
    }
}

/// A label for a terminal, which would obey its control characters.
pub fn shown(label: &str) -> String {
    let show = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    label.chars().map(show).collect()
}

impl fmt::Display for GalleryReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.file)?;
        let mut row = |name: &str, value: String| writeln!(f, "  {name:<9} {value}");
        let Self {
            references,
            most_points,
            dims,
            metric,
            ..
        } = self;
        row(
            "gallery",
            format!(
                "{references} references of up to {most_points} points in {dims}-D, for {metric}"
            ),
        )?;
        if let Some(changes) = &self.changes {
            let Changes { added, removed, .. } = changes;
            row("changes", format!("{added} added, {removed} removed"))?;
            if let Some(names) = notable_columns(&changes.columns) {
                row("columns", names)?;
            }
        }
        let labels = self.labels.iter().take(SHOWN);
        let mut labels: Vec<_> = labels
            .map(|(label, all)| format!("{} ({})", shown(label), all.len()))
            .collect();
        labels.extend(
            (self.labels.len() > SHOWN).then(|| format!("and {} more", self.labels.len() - SHOWN)),
        );
        row("labels", labels.join(", "))?;
        let model = match (&self.model, self.carries_model) {
            (Some(id), true) => format!("{id}, in the file"),
            (Some(id), false) => format!("{id}, not in the file"),
            (None, _) => "none: a solver searches alone".to_owned(),
        };
        row("model", model)?;
        for step in &self.steps {
            row("step", step.clone())?;
        }
        if let Some(threshold) = self.threshold {
            row("threshold", threshold.to_string())?;
        }
        if !self.origin.is_empty() {
            row("origin", format!("{:?}", self.origin))?;
        }
        row("flash", format!("{} bytes", self.bytes))
    }
}
