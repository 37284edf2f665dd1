//! The firmware's application: booted from any flash, and sent any requests and any noise.

#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../../core/tests/gallery/flash.rs"]
mod flash;

use cloudgap_core::link::frame::{self, Receiver};
use cloudgap_core::link::{CHUNK_BYTES, Meter, Method, Reply, Request, Server};
use cloudgap_core::storage::{Kind, Layout, Store};
use cloudgap_core::transport::{Side, Stop};
use cloudgap_fuzz::networks::{self, METRICS};
use cloudgap_fuzz::{Body, Choices, Target, random_seeds, stored};
use serde::Serialize;

pub const TARGET: Target = Target {
    name: "link",
    seeds: || random_seeds(1000).collect(),
    run,
};

const BANK_BYTES: usize = 3 * flash::BLOCK;

type Flash = flash::Flash<8>;

struct Still;

impl Meter for Still {
    fn microseconds(&self) -> u32 {
        0
    }
    fn peak_stack_bytes(&self) -> u32 {
        0
    }
    fn is_emulated(&self) -> bool {
        true
    }
}

struct Host<'a> {
    server: Server<'a, Flash, Still>,
    sequence: u16,
    /// The id of the device's model.
    model: u32,
    dims: usize,
}

fn run(bytes: &[u8]) {
    let choices = &mut Choices::new(bytes);
    let memory = &mut vec![u64::MAX; choices.pick(&[4096, 600, 16])];
    let layout = Layout {
        start: 0,
        model_bytes: BANK_BYTES as u32,
        gallery_bytes: BANK_BYTES as u32,
    };
    let store = Store::open(image(choices), layout).unwrap();
    let mut host = Host {
        server: Server::new(store, &[], memory, Still),
        sequence: 0,
        model: 0,
        dims: 2,
    };
    host.ask(Request::Describe);
    for _ in 0..12 {
        if !choices.is_empty() {
            host.act(choices);
        }
    }
}

/// A file for a bank, made from a stretch of the input.
fn file(kind: Kind, choices: &mut Choices) -> Vec<u8> {
    let (len, is_monitor) = (choices.size(0..=255), choices.any());
    let bytes = choices.bytes(len);
    let file = match kind {
        Kind::Gallery => stored::gallery(bytes),
        Kind::Model if is_monitor => stored::monitor(bytes),
        Kind::Model => networks::checked(&networks::model(bytes)),
    };
    file.bytes().to_vec()
}

/// Banks that hold something else, or a committed file, with any bytes decayed.
fn image(choices: &mut Choices) -> Flash {
    let mut flash = Flash::new(4 * BANK_BYTES);
    let kinds = [Kind::Model, Kind::Model, Kind::Gallery, Kind::Gallery];
    for (bank, kind) in flash.bytes_mut().chunks_mut(BANK_BYTES).zip(kinds) {
        if choices.any() {
            let block = [*b"\x89CGB", choices.pick(&[0_u32, 1]).to_le_bytes()].concat();
            let checksum = crc32fast::hash(&block).to_le_bytes();
            let contents = [&block[..], &checksum, &[0xff; 4], &file(kind, choices)].concat();
            let len = contents.len().min(BANK_BYTES);
            bank.fill(0xff);
            bank[..len].copy_from_slice(&contents[..len]);
            if choices.any() {
                choices.damage(&mut bank[..BANK_BYTES.min(len + 64)]);
            }
        }
    }
    flash.steps_left = choices.pick(&[usize::MAX, usize::MAX, usize::MAX, 3, 40]);
    flash.seed = choices.any::<u8>().into();
    flash
}

impl Host<'_> {
    fn act(&mut self, choices: &mut Choices) {
        let small = choices.size(0..=40);
        match choices.size(0..=10) {
            0 => (choices.bytes(small).iter()).for_each(|&byte| _ = self.server.push(byte)),
            1 | 2 => self.ask(Body(choices.bytes(small))),
            3 => {
                let kind = choices.pick(&[Kind::Model, Kind::Gallery]);
                let file = file(kind, choices);
                self.ask(Request::Upload(kind, file.len() as u32));
                for (offset, bytes) in (0..).step_by(CHUNK_BYTES).zip(file.chunks(CHUNK_BYTES)) {
                    self.ask(Request::Bytes { offset, bytes });
                }
                self.ask(Request::Commit);
                self.ask(Request::Describe);
            }
            4 => self.compare(choices),
            5 => self.ask(Request::Remove(small as u32 % 8)),
            6 => self.ask(Request::Download(small as u32 * 20)),
            action => {
                self.send(Side::A, choices);
                self.ask(match action {
                    7 => Request::Enrol("here"),
                    8 => Request::Search(stored::search_options(choices), small as u32 % 18),
                    9 => Request::Pool(self.model),
                    _ if small.is_multiple_of(2) => Request::Watch,
                    _ => Request::WatchFrom([small as f64; 4]),
                });
            }
        }
    }

    fn compare(&mut self, choices: &mut Choices) {
        self.send(Side::A, choices);
        self.send(Side::B, choices);
        let (metric, share) = (choices.pick(&METRICS), stored::share(choices));
        let epsilon = choices.any::<bool>().then(|| choices.float(0.1));
        let percentile = 100.0 * share;
        let method = choices.pick(&[
            Method::Model(self.model),
            Method::Exact { metric, share },
            Method::Sinkhorn { metric, epsilon },
            Method::Hausdorff { percentile },
        ]);
        let stop = Stop {
            tolerance: choices.float(0.01),
            max_iterations: choices.pick(&[20, 0, 1]),
            threshold: choices.any::<bool>().then(|| choices.float(0.5)),
        };
        self.ask(Request::Compare(method, stop));
    }

    fn send(&mut self, side: Side, choices: &mut Choices) {
        let (mut values, weighted) = (choices.points(self.dims), choices.any());
        let points = values.len() / self.dims;
        if weighted {
            values.extend([choices.float(2.0), 1.0].iter().cycle().take(points));
        }
        self.ask(Request::Begin {
            side,
            points: points as u32,
            dims: self.dims as u32,
            weighted,
        });
        let (offset, bytes) = (0, bytemuck::cast_slice(&values));
        self.ask(Request::Values { offset, bytes });
    }

    /// Each whole frame gets one whole reply, whatever came before it.
    fn ask(&mut self, request: impl Serialize) {
        self.sequence += 1;
        let (buffer, mut answer) = (&mut [0; _], Vec::new());
        for &byte in frame::encode(self.sequence, &request, buffer).unwrap() {
            answer = self.server.push(byte).to_vec();
        }
        let (last, bytes) = answer.split_last().expect("no reply");
        let mut receiver = Receiver::new();
        assert!(bytes.iter().all(|&byte| receiver.push(byte).is_none()));
        let frame = receiver.push(*last).unwrap().unwrap();
        assert_eq!(frame.sequence, self.sequence);
        if let Reply::Description(held) = frame.message().unwrap() {
            let model = held.models.first();
            let gallery = held.gallery.map(|it| it.header.settings.dims.into());
            let monitor = held.monitor.map(|it| it.settings.dims.into());
            let dims = gallery.or(monitor).or(model.map(|model| model.dims));
            self.model = model.map_or(0, |model| model.id);
            self.dims = dims.unwrap_or(2).min(8) as usize;
        }
    }
}
