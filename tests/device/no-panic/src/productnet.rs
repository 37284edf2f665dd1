//! The model file, and ProductNet.

use cloudgap_core::ProductNet;
use cloudgap_core::kernel::dense::Stack;
use cloudgap_core::model::{Model, Writer};
use cloudgap_core::productnet::{Error, Estimate, PairStatistics, Shape, Sketch, Stream};

keep!(
    Model::from_bytes,
    Writer::section,
    Writer::finish,
    Stack::new,
    Stack::room,
    Shape::workspace_words,
    Shape::device_workspace_words,
    ProductNet::from_bytes,
    ProductNet::new,
    ProductNet::with_centre,
    ProductNet::self_test,
    ProductNet::check,
    ProductNet::sketch,
    ProductNet::sketch_in::<&mut [f32]>,
    ProductNet::pooled,
    distance,
    PairStatistics::new,
    PairStatistics::shape_scalars,
    Stream::new,
    Stream::clear,
    Stream::add,
    Stream::remove,
    Stream::sketch,
    Stream::sketch_in::<&mut [f32]>,
);

fn distance(net: &ProductNet, a: &Sketch, b: &Sketch<&[f32]>) -> Result<Estimate, Error> {
    net.distance(a, b)
}
