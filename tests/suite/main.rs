//! The tests that need a cross-compiler, an emulator or a peer. One program, so it links once.

mod c;
mod cost;
mod cross;
mod cycles;
mod end_to_end;
mod exact;
mod exported;
mod firmware;
mod formats;
mod gpw;
mod link;
mod manual;
mod monitor;
mod nearest;
mod pairs;
mod productnet;
mod retrieval;
mod search;
mod sinkhorn;
mod standalone;
