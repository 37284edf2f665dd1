//! The host's side of the link, and what it reads from stored files besides what the core does.

use cloudgap::cloud::Narrowed;
use cloudgap::device::Device;
use cloudgap::export::CSource;
use cloudgap::gallery::GalleryFile;
use cloudgap::gpw;
use cloudgap::model::{Checkpoint, Cost, ModelFile};
use cloudgap_core::gallery::Options;
use cloudgap_core::link::frame::{self, Receiver};
use cloudgap_core::link::{self, CHUNK_BYTES, Description, Method, Reply};
use cloudgap_core::model::Tag;
use cloudgap_core::transport::Stop;
use cloudgap_fuzz::{Body, Choices, Target, golden, networks, random_seeds, stored};
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::time::Duration;

pub const TARGET: Target = Target {
    name: "host",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    let files = [
        (0, "host-train/tests/gpw/golden-1.cgm"),
        (0, "host-train/tests/productnet/golden/v1-w1-i16-own.cgm"),
        (1, "host-train/tests/monitor/golden/gpw.cgm"),
        (2, "core/tests/gallery/golden.cgg"),
    ];
    let stored = files.map(|(kind, path)| [vec![kind], golden(path)].concat());
    // A request's place in `converse`, then the number of each kind of reply and small values.
    let replies = (0..8).flat_map(|request| {
        (0..12).map(move |reply| [&[3, request, 100, reply][..], &[1; 120]].concat())
    });
    random_seeds(200).chain(stored).chain(replies).collect()
}

fn run(bytes: &[u8]) {
    let Some((kind, bytes)) = bytes.split_first() else {
        return;
    };
    match kind % 6 {
        0 => describe(networks::model(bytes).bytes()),
        1 => describe(stored::monitor(bytes).bytes()),
        2 => download(stored::gallery(bytes).bytes()),
        _ => converse(&mut Choices::new(bytes)),
    }
}

/// What `info` and `export` work out.
fn describe(bytes: &[u8]) {
    let Ok(file) = ModelFile::from_bytes(bytes) else {
        return;
    };
    _ = file.model().value::<Vec<Checkpoint>>(Tag::HISTORY);
    _ = (file.record(), CSource::model(&file, None));
    if let Ok(net) = file.productnet() {
        assert!(Cost::of(&net).sketch_cycles(200) > 0);
    }
    if let Ok(map) = file.gpw() {
        _ = (gpw::Record::of(&map), gpw::Cost::of(&map, 64));
    }
    if let Ok(monitor) = file.monitor() {
        _ = CSource::monitor(&monitor, None);
    }
}

/// A device that gives these replies, whatever it is asked, and is then unplugged.
struct Script {
    replies: VecDeque<Vec<u8>>,
    receiver: Receiver,
    sent: VecDeque<u8>,
}

impl Write for Script {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for &byte in bytes {
            if let Some(Ok(request)) = self.receiver.push(byte) {
                let reply = self.replies.pop_front().ok_or(io::ErrorKind::BrokenPipe)?;
                let buffer = &mut [0; _];
                let framed = frame::encode(request.sequence, &Body(&reply), buffer);
                self.sent.extend(framed.unwrap());
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.sent.read(buffer)
    }
}

fn encoded(reply: Reply) -> Vec<u8> {
    postcard::to_allocvec(&reply).unwrap()
}

fn connect(replies: impl Iterator<Item = Vec<u8>>) -> Device {
    let description = Description {
        emulated: true,
        memory_bytes: 0,
        peak_stack_bytes: 0,
        model_room: 0,
        gallery_room: 1 << 16,
        models: Default::default(),
        gallery: None,
        monitor: None,
    };
    let greeting = [
        Reply::Version(link::VERSION),
        Reply::Description(description),
    ];
    let script = Script {
        replies: greeting.map(encoded).into_iter().chain(replies).collect(),
        receiver: Receiver::new(),
        sent: VecDeque::new(),
    };
    Device::connect(script, Duration::from_secs(3600)).unwrap()
}

/// A gallery comes from a device with all the references that can be salvaged.
fn download(bytes: &[u8]) {
    let chunks = bytes.chunks(CHUNK_BYTES).chain([&[][..]]);
    let mut device = connect(chunks.map(|chunk| encoded(Reply::Bytes(chunk))));
    let downloaded = device.download();
    if let Ok(file) = GalleryFile::from_bytes(bytes) {
        assert_eq!(downloaded.unwrap().gallery().len(), file.gallery().len());
        _ = CSource::gallery(&file.gallery(), None);
    }
}

fn converse(choices: &mut Choices) {
    let request = choices.size(0..=7);
    // Sending a cloud takes two requests.
    let mut replies = vec![encoded(Reply::Done); [0, 0, 0, 2, 2, 2, 2, 4][request]];
    while !choices.is_empty() {
        let len = choices.size(0..=255);
        replies.push(choices.bytes(len).to_vec());
    }
    let mut device = connect(replies.into_iter());
    let cloud = &Narrowed {
        dims: 1,
        coordinates: vec![1.0],
        weights: None,
        rounding: 0.0,
    };
    _ = match request {
        0 => device.refresh().map(drop),
        1 => device.references().map(drop),
        2 => device.download().map(drop),
        3 => device.pooled(0, cloud).map(drop),
        4 => device.enrol("here", cloud).map(drop),
        5 => device.search(cloud, Options::SCREENED, 3).map(drop),
        6 => device.watch(cloud).map(drop),
        _ => (device.compare([cloud; 2], Method::Model(0), Stop::at(0.01))).map(drop),
    };
}
