//! The core's own test of its dense layers, here on this processor's assembly.

#![no_std]
#![no_main]

#[path = "../../../../../core/src/kernel/tests/guarded.rs"]
mod guarded;
#[path = "../../../../../core/src/kernel/tests/layers.rs"]
mod layers;

use cloudgap_core::kernel;
use programs::{Failure, Host, program};

program!(check);

fn check(host: &mut Host) -> Result<(), Failure> {
    let checked = layers::sweep(kernel::Isa::best(), host.memory(layers::WORDS));
    host.send(checked.as_ref().err().map_or(&[][..], |case| case));
    host.send(&[checked.unwrap_or(0), layers::CASES]);
    Ok(())
}
