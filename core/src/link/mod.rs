//! A serial protocol by which a host puts a device to work, and the device's side of it.
//! `docs/formats.md` specifies it.
//!
//! The host sends one [`Request`] at a time, and the device gives one [`Reply`]. A damaged frame
//! gets none, so the host repeats it. A [`Server`] answers a repeat without doing the work again.

mod description;
pub mod frame;
mod message;
mod server;

pub use description::{Description, GalleryInfo, MAX_MODELS, ModelInfo, ModelKind, MonitorInfo};
pub use message::{MAX_MATCHES, Method, Nearby, Reply, Request, Usage};
pub use server::{Meter, Server};

/// The protocol's version. Adding a message at the end of an enum does not change it.
pub const VERSION: u16 = 2;

/// The most bytes of a cloud or a file in one message.
pub const CHUNK_BYTES: usize = 480;

/// The CRC-32 of [`pooled`](crate::ProductNet::pooled) totals. With a quantised model, a device
/// that works gives the host's.
pub fn checksum(totals: &[i64]) -> u32 {
    crate::model::CRC.checksum(bytemuck::must_cast_slice(totals))
}
