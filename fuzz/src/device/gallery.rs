//! Galleries: opening, salvaging, screening, searching and sketching again.

use crate::assert_within;
use cloudgap_core::gallery::{Gallery, Match, write};
use cloudgap_core::prepare::Points;
use cloudgap_fuzz::{Choices, Target, golden, random_seeds, stored};

pub const TARGET: Target = Target {
    name: "gallery",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    let built = random_seeds(300).map(|seed| stored::gallery(&seed).bytes().to_vec());
    let stored = golden("core/tests/gallery/golden.cgg");
    random_seeds(300).chain(built).chain([stored]).collect()
}

fn run(bytes: &[u8]) {
    let file = stored::gallery(bytes);
    let Ok(gallery) = Gallery::salvage(file.bytes()) else {
        return;
    };
    let is_whole = Gallery::from_bytes(file.bytes()).is_ok();
    assert_eq!(is_whole, gallery.damaged() == 0);
    let dims = usize::from(gallery.settings().dims);
    assert_eq!(gallery.references().count(), gallery.len());
    for reference in gallery.references() {
        let points = &mut vec![0.0; reference.count() * dims];
        assert_eq!(reference.cloud(points).unwrap().count(), reference.count());
        let shape = gallery.net().map(|net| net.shape());
        let memory = &mut vec![u64::MAX; write::words(reference.count(), dims, shape)];
        _ = write::resketch(&reference, gallery.net(), memory);
    }
    // The last bytes choose the query, so that they can follow a stored file.
    let tail: Vec<u8> = bytes.iter().rev().take(40).copied().collect();
    if dims < 100 {
        search(&gallery, dims, &mut Choices::new(&tail));
    }
}

fn search(gallery: &Gallery, dims: usize, choices: &mut Choices) -> Option<()> {
    let options = match choices.any() {
        true => stored::search_options(choices),
        false => gallery.options(),
    };
    let mut matches = vec![Match::EMPTY; choices.pick(&[1, 3, 0])];
    let mut points = choices.points(dims);
    let mut points = Points::from_flat(&mut points, dims).unwrap();
    gallery.settings().recipe.apply(&mut points).ok()?;
    let query = points.cloud().ok()?;
    let sizes = gallery.sizes(query.count(), &options, matches.len());
    let memory = &mut vec![u64::MAX; choices.pick(&[sizes.words(), sizes.fast_words()])];
    let found = gallery.search(query, &options, &mut matches, memory);
    check(found.ok()?.matches);

    let net = gallery.net()?;
    let values = vec![0.0; net.shape().sketch_len];
    let sketch = net.sketch_in(values, query, memory).unwrap();
    check(
        gallery
            .screen(&sketch, &options, &mut matches, memory)
            .ok()?,
    );
    None
}

fn check(matches: &[Match]) {
    assert!(
        matches.is_sorted_by_key(|found| found.distance),
        "{matches:?}"
    );
    for found in matches {
        assert_within(found.bounds, found.distance);
    }
}
