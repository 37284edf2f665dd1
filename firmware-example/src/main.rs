//! A cloudgap device on an STM32F405, with its link on USART1: TX on PA9, RX on PA10.
//!
//! The application is [`Server`]. This crate gives it a UART, a flash, a clock and memory.

#![no_std]
#![no_main]
#![deny(unsafe_code)]

mod flash;
mod meter;
mod uart;

use cloudgap_core::Workspace;
use cloudgap_core::link::Server;
use cloudgap_core::model::Model;
use cloudgap_core::storage::Store;
use core::fmt::Write;
use cortex_m::peripheral::SCB;
use flash::Flash;
use meter::Timer;
use stm32f4xx_hal::{pac, prelude::*, rcc};
use uart::Uart;

/// The model that `CLOUDGAP_MODEL` named, which build.rs has checked.
#[cfg(own_model)]
const MODELS: [&[u8]; 1] = [cloudgap_core::include_model!(concat!(
    env!("OUT_DIR"),
    "/model.cgm"
))];
/// The flash has no room for W2's as well. They can be uploaded.
#[cfg(not(own_model))]
const MODELS: [&[u8]; 2] = {
    use cloudgap_core::productnet::builtin::{W1_2D, W1_3D};
    [W1_2D, W1_3D]
};

/// For clouds and workspaces: nearly all of memory.x's RAM.
const MEMORY_WORDS: usize = 103 * 1024 / 8;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: Workspace<MEMORY_WORDS> = Workspace::new();

    let chip = pac::Peripherals::take().expect("this runs once");
    let flash = Flash::new(chip.FLASH);
    // Every board has the internal oscillator, but it can drift too far for the UART when hot or
    // cold: with a crystal, use `Config::hse`. QEMU would never report that the PLL has locked.
    let mut clocks = match flash.is_emulated() {
        true => chip.RCC.constrain(),
        false => chip.RCC.freeze(rcc::Config::hsi().sysclk(168.MHz())),
    };
    let mut uart = Uart::new(chip.USART1, chip.GPIOA, &mut clocks);
    let meter = Timer::new(chip.TIM2, &mut clocks, flash.is_emulated());

    // The models are checked again, since flash can be written badly.
    let mut models = heapless::Vec::<_, { MODELS.len() }>::new();
    for bytes in MODELS {
        match Model::from_bytes(bytes) {
            Ok(model) => drop(models.push(model)),
            Err(error) => drop(write!(uart, "cloudgap: {error}\r\n")),
        }
    }
    let store = Store::open(flash, flash::LAYOUT).expect("the layout fits the chip");
    let mut server = Server::new(store, &models, MEMORY, meter);
    greet(&mut uart, &mut server).ok();
    loop {
        let byte = uart.receive();
        uart.send(server.push(byte));
    }
}

/// Lines for whoever has a terminal open. The zero ends them as a frame, which a host skips.
#[inline(never)]
fn greet(uart: &mut Uart, server: &mut Server<Flash, Timer>) -> core::fmt::Result {
    for model in server.describe().models {
        let outcome = if model.passed { "passed" } else { "FAILED" };
        let (id, dims) = (model.id, model.dims);
        write!(
            uart,
            "cloudgap: {dims}-D model {id:08x} {outcome} its self-test\r\n"
        )?;
    }
    write!(uart, "cloudgap: ready\r\n\0")
}

#[panic_handler]
fn restart(_: &core::panic::PanicInfo) -> ! {
    SCB::sys_reset()
}
