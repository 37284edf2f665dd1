//! Where a network's passes run. The graphs are written once, for any dfdx device.

use super::ops::{Fused, Ops};
use crate::error::Result;
use dfdx::prelude::*;

/// What trains a network. Labels and transport plans always come from the CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Hardware {
    /// This computer's cores
    #[default]
    Cpu,
    /// The first NVIDIA GPU; needs a build with the `cuda` feature
    Cuda,
    /// The GPU's operations, run on the CPU.
    #[cfg(test)]
    #[cfg_attr(feature = "cli", value(skip))]
    Unfused,
}

/// Work that is written once for any device. dfdx's GPU cannot leave the thread that opened it.
pub(super) trait DeviceTask {
    type Output;
    fn run<D: Device<f32>, O: Ops<D>>(self, device: &D) -> Result<Self::Output>;
}

impl Hardware {
    /// Fails with a remedy if it cannot be used, so that a command can stop before its long work.
    pub fn check(self) -> Result<()> {
        match self {
            Self::Cuda => gpu::check(),
            _ => Ok(()),
        }
    }

    pub(super) fn run<W: DeviceTask>(self, work: W) -> Result<W::Output> {
        match self {
            Self::Cpu => work.run::<Cpu, Fused>(&Cpu::default()),
            Self::Cuda => gpu::run(work),
            #[cfg(test)]
            Self::Unfused => work.run::<Cpu, super::ops::Plain>(&Cpu::default()),
        }
    }

    /// Whether it prefers a few large batches from one thread to small batches from many.
    pub(super) fn is_gpu(self) -> bool {
        self != Self::Cpu
    }
}

#[cfg(feature = "cuda")]
mod gpu {
    use super::{DeviceTask, Result};
    use crate::error::{Context, ensure, error};
    use crate::train::ops::Plain;
    use cudarc::driver::result;
    use dfdx::tensor::Cuda;

    const REMEDY: &str = "`hardware` cuda found no GPU that it can use: check that `nvidia-smi` \
                          lists one, or leave `hardware` out to train on the CPU";

    /// dfdx panics where there is no driver or no GPU, so the driver is asked first.
    pub fn check() -> Result<()> {
        let gpus = result::init().and_then(|()| result::device::get_count());
        // Printing a whole driver error asks the driver again, and panics if that fails too.
        let gpus = gpus.map_err(|error| error!(Device: "{:?}", error.0));
        ensure!(gpus.context(REMEDY)? > 0, Options: "{REMEDY}");
        Ok(())
    }

    pub fn run<W: DeviceTask>(work: W) -> Result<W::Output> {
        check()?;
        let gpu = Cuda::try_build(0, 0).map_err(|cause| error!(Device: "{cause}"));
        work.run::<Cuda, Plain>(&gpu.context(REMEDY)?)
    }
}

#[cfg(not(feature = "cuda"))]
mod gpu {
    use super::{DeviceTask, Result};

    const REMEDY: &str = "this cloudgap was built without CUDA: build it with `scripts/build-cuda` \
                          (see docs/cuda.md), or leave `hardware` out to train on the CPU";

    pub fn check() -> Result<()> {
        crate::error::bail!(Options: "{REMEDY}")
    }

    pub fn run<W: DeviceTask>(_: W) -> Result<W::Output> {
        crate::error::bail!(Options: "{REMEDY}")
    }
}
