//! `compare` and `matrix`, and what all commands share, through the real binary.

mod bad_input;
mod bounds;
mod columns;
#[cfg(target_os = "linux")]
mod crashes;
mod decisions;
mod desk;
mod gpw;
#[cfg(target_os = "linux")]
mod limits;
mod lists;
mod matrix;
mod meshes;
#[cfg(target_os = "linux")]
mod outputs;
mod pictures;
mod pitfalls;
