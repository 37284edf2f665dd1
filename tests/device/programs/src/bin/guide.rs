//! The firmware of docs/guides/alarm.md, once for each of several exported monitors.

#![no_std]
#![no_main]

use programs::{Failure, Host, program};

program!(watch);

/// Follows the guide's code in a module, and sends each frame's alarm and distance.
macro_rules! caller {
    () => {
        pub fn run(host: &mut programs::Host) -> Result<(), programs::Failure> {
            // Borrowed where it lies, since a move would put a second workspace on the stack.
            let mut started = start();
            let guard = started.as_mut().map_err(|error| *error)?;
            for _ in 0..host.value::<u32>() {
                let values = host.slice::<f32>();
                let [points, copy] = [(); 2].map(|()| host.memory(values.len()));
                points.copy_from_slice(values);
                copy.copy_from_slice(values);
                let alarmed = is_alarmed(guard, points.as_chunks_mut().0);
                let copy = &mut Points::from_flat(copy, room::DIMS)?;
                let distance = guard.monitor.sample(copy, &mut guard.memory)?;
                host.send(&[f32::from(alarmed), distance]);
            }
            Ok(())
        }
    };
}

include!(env!("GUIDES"));

fn watch(host: &mut Host) -> Result<(), Failure> {
    GUARDS[host.value::<u32>() as usize](host)
}
