//! The firmware's application and the host's client, joined on the host.

mod bench;
mod monitor;

use anyhow::Result;
use bench::{BANK_BYTES, Chip, MEMORY_WORDS};
use cloudgap::Cloud;
use cloudgap::device::{Device, Reference};
use cloudgap::gallery::{Draft, GalleryFile};
use cloudgap::model::{ModelFile, Sections};
use cloudgap::network::{Precision, Widths};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Options, Settings};
use cloudgap_core::link::frame::{self, Receiver};
use cloudgap_core::link::{Method, Reply, Request};
use cloudgap_core::model::Tag;
use cloudgap_core::storage::Kind;
use cloudgap_core::transport::{Side, exact::OPTIMUM};
use cloudgap_tests::generated;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

fn tiny_model(width: usize) -> Result<ModelFile> {
    let widths = Widths {
        encoder: vec![width],
        trunk: Vec::new(),
        embedding: 2,
        context: 1,
        head: vec![2],
    };
    Ok(generated::network(2, &widths).export(Precision::I16, None)?)
}

fn empty_gallery() -> Result<GalleryFile> {
    let sample = Cloud::new(2, vec![0.0; 2], None)?;
    Ok(Draft::new(Settings::new(2, Metric::W1), Some(tiny_model(4)?), &sample)?.finish()?)
}

fn upload(device: &mut Device, kind: Kind, file: &[u8]) -> Result<()> {
    Ok(device.upload(kind, file)?)
}

fn enrol(device: &mut Device, seed: u64) -> Result<()> {
    let cloud = generated::cloud(seed, 200, 2, false);
    Ok(device.enrol(&format!("place {seed}"), &cloud).map(drop)?)
}

fn refusal<T>(result: Result<T, impl std::fmt::Display>) -> String {
    result.err().expect("a refusal").to_string()
}

/// A life that fills the gallery's bank, so that it is compacted, and uses both model slots.
const LIFE: &[fn(&mut Device) -> Result<()>] = &[
    |device| upload(device, Kind::Model, tiny_model(2)?.bytes()),
    |device| upload(device, Kind::Gallery, empty_gallery()?.bytes()),
    |device| enrol(device, 0),
    |device| enrol(device, 1),
    |device| upload(device, Kind::Model, tiny_model(4)?.bytes()),
    |device| enrol(device, 2),
    |device| Ok(device.remove(1)?),
    |device| enrol(device, 3),
    |device| enrol(device, 4),
    |device| Ok(device.remove(0)?),
    |device| enrol(device, 5),
    |device| enrol(device, 6),
    |device| upload(device, Kind::Model, tiny_model(6)?.bytes()),
];

/// The models that pass their self-tests, and each reference with its stored bytes.
type Holdings = (Vec<u32>, Option<Vec<(Reference, Vec<u8>)>>);

fn holdings(device: &mut Device) -> Result<Holdings> {
    let description = device.refresh()?.clone();
    assert!(description.models.iter().all(|model| model.passed));
    let references = description.gallery.map(|_| {
        let file = device.download()?;
        let gallery = file.gallery();
        let bytes = gallery.references().map(|held| held.bytes().to_vec());
        anyhow::Ok(device.references()?.into_iter().zip(bytes).collect())
    });
    let models = description.models.iter().map(|model| model.id).collect();
    Ok((models, references.transpose()?))
}

/// What the device holds at first, and after each step.
fn live(device: &mut Device) -> Result<Vec<Holdings>> {
    let mut history = vec![holdings(device)?];
    for step in LIFE {
        step(device)?;
        history.push(holdings(device)?);
    }
    Ok(history)
}

#[test]
fn a_power_cut_at_any_write_leaves_the_old_state_or_the_new() -> Result<()> {
    let history = live(&mut Chip::new().connect()?)?;
    let last = history.last().unwrap();
    let indices = last.1.iter().flatten().map(|(held, _)| held.index);
    assert_eq!(indices.collect::<Vec<_>>(), [2, 3, 4, 5, 6]);

    for steps in 0.. {
        let chip = Chip::new();
        chip.fail_after(steps);
        let mut device = chip.connect()?;
        let Some(cut) = LIFE.iter().position(|step| step(&mut device).is_err()) else {
            println!("the power was cut at each of {steps} writes and erases");
            assert!(steps > 300);
            break;
        };
        assert!(chip.has_failed(), "step {cut} failed with the power on");

        chip.fail_after(usize::MAX);
        let mut device = chip.connect()?;
        let held = holdings(&mut device)?;
        let done = (cut..=cut + 1).find(|&done| history[done] == held);
        let done = done.unwrap_or_else(|| panic!("a cut at write {steps} spoiled step {cut}"));
        (LIFE[done..].iter()).try_for_each(|step| step(&mut device))?;
        assert!(holdings(&mut device)? == *last, "after write {steps}");
    }
    Ok(())
}

#[test]
fn a_noisy_line_changes_nothing_and_enrols_nothing_twice() -> Result<()> {
    let mut noisy = Chip::new().boot();
    noisy.noise = Some(0);
    let mut noisy = Device::connect(noisy, Duration::from_secs(60))?;
    assert!(live(&mut noisy)? == live(&mut Chip::new().connect()?)?);
    Ok(())
}

#[test]
fn any_frame_gets_one_reply_or_none_and_stored_files_stay() -> Result<()> {
    let chip = Chip::new();
    let before = live(&mut chip.connect()?)?.pop();
    let (contents, mut bench) = (chip.contents(), chip.boot());
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let model = tiny_model(6)?.model().id();
    let values = generated::cloud(1, 5, 2, false).coordinates;
    let (offset, bytes) = (0, bytemuck::cast_slice(&values));
    let begin = |side| Request::Begin {
        side,
        points: 5,
        dims: 2,
        weighted: false,
    };
    let (metric, share, epsilon) = (Metric::W2, 0.9, Some(0.1));
    let lasts = [
        Request::Compare(Method::Model(model), OPTIMUM),
        Request::Compare(Method::Exact { metric, share }, OPTIMUM),
        Request::Compare(Method::Sinkhorn { metric, epsilon }, OPTIMUM),
        Request::Compare(Method::Hausdorff { percentile: 90.0 }, OPTIMUM),
        Request::Search(Options::SCREENED, 3),
        Request::Pool(model),
        Request::Download(9),
        Request::Reference(3),
        Request::Watch,
    ];

    let (mut sequence, mut results) = (0_u16, 0);
    for round in 0..3000 {
        let values = Request::Values { offset, bytes };
        let last = lasts[round % lasts.len()];
        for request in [begin(Side::A), values, begin(Side::B), values, last] {
            sequence = sequence.wrapping_add(1);
            // The first byte is the kind of request, and it stays one that writes no flash.
            let mut body = postcard::to_allocvec(&request)?;
            if rng.random_bool(0.2) && body.len() > 1 {
                let place = rng.random_range(1..body.len());
                body[place] = [rng.random(), 0, 0x7f, 0xff][rng.random_range(0..4)];
            }
            let mut sent = frame::encode(sequence, &Raw(&body), &mut [0; _])?.to_vec();
            let (place, fate) = (rng.random_range(2..sent.len() - 2), rng.random_range(0..50));
            match fate {
                0 => sent[place] ^= rng.random_range(1..=255_u8),
                1 => sent.truncate(place),
                2 => drop(sent.splice(place..place, [7; 3000])),
                _ => {}
            }

            let (mut receiver, mut replies) = (Receiver::new(), 0);
            for byte in sent {
                for &byte in bench.server.push(byte) {
                    if let Some(frame) = receiver.push(byte).transpose()? {
                        assert_eq!(frame.sequence, sequence);
                        let reply = frame.message().expect("a reply");
                        results += usize::from(!matches!(reply, Reply::Done | Reply::Refused(_)));
                        replies += 1;
                    }
                }
            }
            assert_eq!(replies, usize::from(fate > 2), "{request:?}");
        }
    }
    assert!(
        results > 1000,
        "only {results} requests got as far as a result"
    );
    assert!(chip.contents() == contents);
    assert!(
        Some(holdings(&mut Device::connect(
            bench,
            Duration::from_secs(60)
        )?)?)
            == before
    );
    Ok(())
}

/// Bytes that go into a frame as they are.
struct Raw<'a>(&'a [u8]);

impl serde::Serialize for Raw<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeTuple;
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        (self.0.iter()).try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

#[test]
fn a_bad_file_is_refused_and_the_old_one_stays() -> Result<()> {
    let device = &mut Chip::new().connect()?;
    let before = live(device)?.pop();
    let (model, gallery) = (tiny_model(8)?, empty_gallery()?);
    let flipped = |file: &[u8]| {
        let mut file = file.to_vec();
        file[200] ^= 1;
        file
    };
    let mut nothing = Sections::default();
    nothing.value(Tag::RECORD, &0_u8);
    let wide = Widths {
        encoder: vec![360, 1],
        trunk: Vec::new(),
        embedding: 1,
        context: 1,
        head: vec![1],
    };
    let wide = generated::network(1, &wide).export(Precision::I16, None)?;

    for (kind, file, cause) in [
        (Kind::Model, &model.bytes()[..500], "cut short"),
        (Kind::Model, &flipped(model.bytes()), "corrupt"),
        (Kind::Model, gallery.bytes(), "not a cloudgap model"),
        (Kind::Model, nothing.to_file()?.bytes(), "not a ProductNet"),
        (Kind::Model, &vec![0; BANK_BYTES], "has room for"),
        (Kind::Gallery, model.bytes(), "not a cloudgap gallery"),
        (Kind::Gallery, &flipped(gallery.bytes()), "corrupt"),
    ] {
        let refusal = refusal(upload(device, kind, file));
        assert!(refusal.contains(cause), "{refusal}");
    }
    if wide.productnet()?.shape().workspace_words() > MEMORY_WORDS {
        let refusal = refusal(upload(device, Kind::Model, wide.bytes()));
        assert!(refusal.contains("working memory"), "{refusal}");
    }
    assert!(Some(holdings(device)?) == before);
    Ok(())
}

#[test]
fn a_refused_file_does_not_clear_the_alarm() -> Result<()> {
    let device = &mut Chip::new().connect()?;
    let line = |end: f64| Cloud::new(1, vec![0.0, end], None);
    let normal = (0..50).map(|frame| line(1.0 + 0.01 * f64::from(frame).sin()));
    let monitor = cloudgap::monitor::calibrate(normal, &Default::default())?.file;
    upload(device, Kind::Model, monitor.bytes())?;
    let moved = line(2.0)?.narrow(&[0.0]);
    let is_alarmed = |device: &mut Device| {
        let (watched, _) = device.watch(&moved)?;
        anyhow::Ok(watched.verdict.and_then(|verdict| verdict.alarm).is_some())
    };
    let alarms = [(); 3].map(|()| is_alarmed(device).unwrap());
    assert_eq!(alarms, [false, false, true]);
    let mut nothing = Sections::default();
    nothing.value(Tag::RECORD, &0_u8);
    refusal(upload(device, Kind::Model, nothing.to_file()?.bytes()));
    assert!(is_alarmed(device)?);
    Ok(())
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cause() -> Result<()> {
    let device = &mut Chip::new().connect()?;
    let cloud = |points, dims| generated::cloud(1, points, dims, false);
    let (small, large) = (cloud(5, 2), cloud(MEMORY_WORDS / 4, 2));
    assert!(refusal(device.enrol("a", &small)).contains("holds no gallery"));
    assert!(refusal(device.watch(&small)).contains("holds no monitor"));
    assert!(refusal(device.pooled(7, &small)).contains("no model 00000007"));
    let before = live(device)?.pop();

    let (metric, share) = (Metric::W1, 1.0);
    let mut compare =
        |a, b| refusal(device.compare([a, b], Method::Exact { metric, share }, OPTIMUM));
    assert!(compare(&large, &large).contains("bytes of working memory"));
    let (solid, huge) = (cloud(5, 3), cloud(MEMORY_WORDS + 1, 2));
    assert!(compare(&small, &solid).contains("give both the same"));
    assert!(compare(&huge, &small).contains(&format!("has room for {MEMORY_WORDS}")));
    assert!(refusal(device.enrol("a", &large)).contains("bytes of working memory"));
    assert!(refusal(device.enrol("a", &solid)).contains("the gallery has 2"));
    assert!(refusal(device.enrol("a", &cloud(0, 2))).contains("no finite point"));
    assert!(refusal(device.enrol(&"a".repeat(600), &small)).contains("shorten it"));
    assert!(refusal(device.search(&small, Options::SCREENED, 17)).contains("1 to 16 matches"));
    assert!(refusal(device.remove(1)).contains("no reference 1"));
    assert!(Some(holdings(device)?) == before);
    assert!(
        refusal((7..20).try_for_each(|seed| enrol(device, seed))).contains("remove references")
    );
    Ok(())
}

#[test]
fn a_silent_babbling_or_unplugged_device_is_reported() -> Result<()> {
    let connect = |said: &[u8], stays: bool| {
        let (port, mut other_end) = UnixStream::pair()?;
        port.set_read_timeout(Some(Duration::from_millis(10)))?;
        other_end.write_all(said)?;
        let _other_end = stays.then_some(other_end);
        anyhow::Ok(refusal(Device::connect(port, Duration::from_millis(500))))
    };
    assert!(connect(b"", true)?.contains("no answer in 500ms: check its power"));
    assert!(connect(b"at another baud rate\0", true)?.contains("the baud rate"));
    assert!(connect(b"", false)?.contains("still connected"));
    Ok(())
}
