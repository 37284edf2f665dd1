//! USART1, with the processor asleep between bytes.

use cortex_m::peripheral::NVIC;
use stm32f4xx_hal::serial::{Event, Serial};
use stm32f4xx_hal::{pac, prelude::*, rcc::Rcc};

const BAUD: u32 = 115_200;

pub struct Uart(Serial<pac::USART1>);

impl Uart {
    pub fn new(usart: pac::USART1, port: pac::GPIOA, clocks: &mut Rcc) -> Self {
        let pins = port.split(clocks);
        // Left floating, a line with no adapter on it would keep the processor awake with noise.
        let receiver = pins.pa10.into_alternate().internal_pull_up(true);
        let serial = usart.serial((pins.pa9, receiver), BAUD.bps(), clocks);
        let mut serial = serial.expect("the clock can make this baud rate");

        // With interrupts disabled, a byte wakes the processor and no handler runs. Waiting for an
        // event would need no unmasking, but QEMU does not sleep in WFE, and would take a whole core.
        cortex_m::interrupt::disable();
        serial.listen(Event::RxNotEmpty);
        #[allow(unsafe_code)]
        // SAFETY: interrupts stay disabled, so this cannot break a critical section.
        unsafe {
            NVIC::unmask(pac::Interrupt::USART1)
        };
        Self(serial)
    }

    /// Sleeps until a byte arrives. One that is lost to noise or an overrun damages its frame, and
    /// the host repeats that.
    pub fn receive(&mut self) -> u8 {
        loop {
            NVIC::unpend(pac::Interrupt::USART1);
            match self.0.read() {
                Ok(byte) => return byte,
                Err(_) => cortex_m::asm::wfi(),
            }
        }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.0.bwrite_all(bytes).ok();
    }
}

impl core::fmt::Write for Uart {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.0.write_str(text)
    }
}
