//! Galleries, packed sketches and integer points.

use cloudgap_core::gallery::{Error, Gallery, Match, Options, Reference, Settings, Sizes, write, yaw};
use cloudgap_core::memory::Word;
use cloudgap_core::productnet::{self, ProductNet, Sketch};

keep!(
    Settings::check,
    Gallery::from_bytes,
    Gallery::salvage,
    Gallery::with_model,
    Gallery::header,
    Gallery::damaged,
    Gallery::options,
    Gallery::sizes,
    Gallery::check,
    Gallery::search,
    screen,
    points,
    Reference::label,
    Reference::cloud,
    Sizes::words,
    Sizes::fast_words,
    write::words,
    write::header,
    write::model,
    write::reference,
    write::resketch,
    yaw::words,
    yaw::align,
    yaw::Alignment::pose,
    pack,
    ProductNet::unpack,
    ProductNet::unpack_in::<&mut [f32]>,
    ProductNet::sketch_i16,
    ProductNet::sketch_i16_in::<&mut [f32]>,
);

fn screen<'a>(
    gallery: &Gallery<'a>,
    query: &Sketch,
    options: &Options,
    matches: &mut [Match<'a>],
    memory: &mut [Word],
) -> Result<usize, Error> {
    Ok(gallery.screen(query, options, matches, memory)?.len())
}

fn points(gallery: &Gallery) -> usize {
    gallery.references().map(|reference| reference.count()).sum()
}

fn pack(net: &ProductNet, sketch: &Sketch, buffer: &mut [u8]) -> Result<usize, productnet::Error> {
    Ok(net.pack(sketch, buffer)?.len())
}
