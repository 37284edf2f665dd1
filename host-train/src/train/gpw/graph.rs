//! A map as a dfdx graph, over points that stay on their device.

use super::linalg::{LANES, Matrix, from_flat, weights_of};
use crate::error::Result;
use crate::network::Layer;
use crate::train::hardware::{DeviceTask, Hardware};
use crate::train::ops::{Dense, Fused, Operand, Ops, Resident, Traced};
use cloudgap_core::kernel::dense::Activation;
use dfdx::prelude::*;
use send_wrapper::SendWrapper;
use std::marker::PhantomData;

/// Given the projected points, returns the loss's gradient with respect to each.
pub type Loss<'a> = &'a mut dyn FnMut(&Matrix) -> Result<Matrix>;

/// Points that are ready for passes through any map.
pub trait Graph: Send + Sync {
    /// Projects the points, and gives the loss's gradient for each layer.
    fn pass(&self, layers: &[Layer], hidden: Activation, loss: Loss) -> Result<Vec<Layer>>;
}

/// Puts each matrix of points on the device. A GPU's graphs must stay on this thread.
pub fn upload(hardware: Hardware, points: Vec<Matrix>) -> Result<Vec<Box<dyn Graph>>> {
    if hardware.is_gpu() {
        return hardware.run(Upload(points));
    }
    let shared = |points| Box::new(DeviceGraph::<_, Fused>::new(&Cpu::default(), points)) as _;
    Ok(points.into_iter().map(shared).collect())
}

struct Upload(Vec<Matrix>);

impl DeviceTask for Upload {
    type Output = Vec<Box<dyn Graph>>;

    fn run<D: Device<f32>, O: Ops<D>>(self, device: &D) -> Result<Self::Output> {
        let bound =
            |points| Box::new(SendWrapper::new(DeviceGraph::<D, O>::new(device, points))) as _;
        Ok(self.0.into_iter().map(bound).collect())
    }
}

struct DeviceGraph<D: Device<f32>, O> {
    device: D,
    points: Resident<D>,
    ops: PhantomData<fn(O)>,
}

impl Graph for DeviceGraph<Cpu, Fused> {
    fn pass(&self, layers: &[Layer], hidden: Activation, loss: Loss) -> Result<Vec<Layer>> {
        self.run(layers, hidden, loss)
    }
}

impl<D: Device<f32>, O: Ops<D>> Graph for SendWrapper<DeviceGraph<D, O>> {
    fn pass(&self, layers: &[Layer], hidden: Activation, loss: Loss) -> Result<Vec<Layer>> {
        self.run(layers, hidden, loss)
    }
}

impl<D: Device<f32>, O: Ops<D>> DeviceGraph<D, O> {
    fn new(device: &D, points: Matrix) -> Self {
        Self {
            device: device.clone(),
            points: O::keep(device, points.as_slice().to_vec(), points.nrows()),
            ops: PhantomData,
        }
    }

    fn run(&self, layers: &[Layer], hidden: Activation, loss: Loss) -> Result<Vec<Layer>> {
        let chain = Chain::new(&self.device, layers);
        let projected = O::stack(self.points.operand(), &chain.layers, hidden);
        let latent =
            from_flat(projected.as_vec(), chain.padded).resize_vertically(chain.latent, 0.0);
        let grads = chain.backward::<O>(projected, loss(&latent)?);
        let mut gradients: Vec<Layer> = chain.layers.iter().map(|l| l.gradient(&grads)).collect();
        if let Some(last) = gradients.last_mut() {
            *last = with_outputs(last, chain.latent);
        }
        Ok(gradients)
    }
}

/// Backpropagates the `gradients` of the projections to the `points`.
pub fn input_gradients(
    layers: &[Layer],
    hidden: Activation,
    points: Matrix,
    gradients: &Matrix,
) -> Matrix {
    let device = Cpu::default();
    let chain = Chain::new(&device, layers);
    let dims = points.nrows();
    let inputs = crate::train::ops::matrix(&device, points.data.into(), dims);
    let projected = Fused::stack(Operand::shared(&inputs), &chain.layers, hidden);
    let grads = chain.backward::<Fused>(projected, gradients.clone());
    from_flat(grads.get(&inputs).as_vec(), dims)
}

/// A map's layers on a device. The last is padded to fill a SIMD vector.
struct Chain<D: Device<f32>> {
    layers: Vec<Dense<D>>,
    latent: usize,
    padded: usize,
}

impl<D: Device<f32>> Chain<D> {
    fn new(device: &D, layers: &[Layer]) -> Self {
        let (last, hidden) = layers.split_last().expect("a map has a layer");
        let padded = last.outputs().max(LANES);
        let wide = with_outputs(last, padded);
        let layers = hidden.iter().chain([&wide]);
        Self {
            layers: layers.map(|layer| Dense::new(device, layer)).collect(),
            latent: last.outputs(),
            padded,
        }
    }

    fn backward<O: Ops<D>>(&self, projected: Traced<D>, gradients: Matrix) -> Gradients<f32, D> {
        let padded = gradients.resize_vertically(self.padded, 0.0);
        O::backward(projected, padded.data.into())
    }
}

fn with_outputs(layer: &Layer, outputs: usize) -> Layer {
    let mut biases = layer.biases.clone();
    biases.resize(outputs, 0.0);
    let weights = weights_of(layer).resize_vertically(outputs, 0.0);
    Layer {
        weights: weights.data.into(),
        biases,
    }
}
