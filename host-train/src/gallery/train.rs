//! A model for a gallery, from its own references.

use crate::cloud::Cloud;
use crate::error::Result;
use crate::model::ModelFile;
use crate::network::Preset;
use crate::pairs::Corpus;
use crate::train::productnet::{self, Options};
use cloudgap_core::gallery::{Gallery, Reference};

/// Trains a ProductNet on the stored points, so that it sees clouds as they are after the recipe.
pub fn train(gallery: &Gallery, preset: Preset, effort: f64) -> Result<ModelFile> {
    let dims = usize::from(gallery.settings().dims);
    let named = |reference: Reference| {
        let mut buffer = vec![0.0; reference.count() * dims];
        let stored = reference.cloud(&mut buffer)?;
        let weights = stored.points().map(|point| point.weight);
        let weights = stored.is_weighted().then(|| weights.collect());
        let cloud = Cloud::new(dims, buffer.into_iter().map(f64::from).collect(), weights)?;
        Ok((format!("reference {}", reference.index()), cloud))
    };
    let options = Options {
        metric: gallery.settings().metric,
        widths: preset.widths(),
        effort,
        ..Options::default()
    };
    let corpus = Corpus::new(gallery.references().map(named), None, options.seed)?;
    Ok(productnet::train(&corpus, &options)?.file)
}
