//! A ProductNet's estimate. Each placed cloud is sketched once, however many pairs it is in.

use super::{Answer, Options, Placed, Residuals, Solve, Task, with_memory};
use crate::error::{Result, ensure, error};
use crate::eval::relative_centre;
use cloudgap_core::productnet::{Error, builtin};
use cloudgap_core::{Metric, ProductNet, Sketch};

/// The given model, or else the built-in one for each dimension.
pub struct Net<'a>(Vec<ProductNet<'a>>);

impl<'a> Net<'a> {
    /// Sets `metric` to the model's.
    pub fn new(options: &'a Options, metric: &mut Metric) -> Result<Self> {
        let Some(model) = &options.model else {
            let built_in = |dims| ProductNet::from_bytes(builtin::find(*metric, dims)?).ok();
            return Ok(Self([2, 3].into_iter().filter_map(built_in).collect()));
        };
        let net = model.productnet()?;
        *metric = net.settings().metric;
        let asked = options.metric.unwrap_or(*metric);
        ensure!(
            asked == *metric,
            Options: "the model estimates {}, not {}: leave `metric` out, or train a model for it",
            metric.name(),
            asked.name()
        );
        Ok(Self(vec![net]))
    }

    fn net(&self, dims: usize) -> Result<&ProductNet<'a>> {
        if let [only] = &self.0[..] {
            return Ok(only);
        }
        let found = self.0.iter().find(|net| net.shape().dims == dims);
        found.ok_or_else(|| error!(
            Options: "the built-in models estimate w1 and w2 in 2-D and 3-D: for these clouds, make one \
             with `cloudgap train productnet`, and give it with `model`"
        ))
    }

    /// The cloud's sketch, which it keeps for its other pairs.
    fn sketched<'p>(net: &ProductNet, placed: &'p Placed) -> Result<&'p Sketch<Vec<f32>>, Error> {
        let sketch = placed.sketch.get_or_init(|| Self::encode(net, placed));
        sketch.as_ref().map_err(|error| *error)
    }

    fn encode(net: &ProductNet, placed: &Placed) -> Result<Sketch<Vec<f32>>, Error> {
        let (cloud, shape) = (placed.view()?, net.shape());
        if cloud.dims() != shape.dims {
            let (cloud, model) = (cloud.dims(), shape.dims);
            return Err(Error::Dims { cloud, model });
        }
        let centre = (net.centre()).map(|centre| relative_centre(centre, &placed.origin));
        let net = (centre.as_ref()).map_or(Ok(*net), |centre| net.with_centre(centre))?;
        let words = shape.workspace_words();
        with_memory([words; 2], |memory| {
            net.sketch_in(vec![0.0; shape.sketch_len], cloud, memory)
        })
    }
}

impl Solve for Net<'_> {
    fn is_learned(&self) -> bool {
        true
    }

    fn sketch(&self, placed: &Placed) -> bool {
        (self.net(placed.dims())).is_ok_and(|net| Self::sketched(net, placed).is_ok())
    }

    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        let net = self.net(task.placed[0].dims())?;
        let [a, b] = task.placed.map(|placed| Self::sketched(net, placed));
        Ok(Answer::estimated(net.distance(a?, b?)?))
    }
}
