//! Galleries and monitors: written by the core from any choices, then damaged and sealed again.

use crate::networks::{self, METRICS};
use crate::{Aligned, Choices, reseal};
use cloudgap_core::gallery::{self, Header, Options, Solve, write};
use cloudgap_core::model::{self, Model};
use cloudgap_core::monitor::learn::{self, Source};
use cloudgap_core::monitor::{self, Method};
use cloudgap_core::prepare::{Points, Recipe, Scale, Trim};
use cloudgap_core::{Cloud, Gpw, ProductNet};
use std::num::NonZeroU32;

/// A stored gallery with its checksums renewed, or else the one that the bytes choose.
pub fn gallery(bytes: &[u8]) -> Aligned {
    let mut file = match bytes.starts_with(&gallery::MAGIC) {
        true => Aligned::new(bytes),
        false => Aligned::new(&chosen_gallery(&mut Choices::new(bytes)).unwrap_or_default()),
    };
    reseal_records(file.0.get_mut(2..).unwrap_or_default());
    file
}

/// The same for a monitor.
pub fn monitor(bytes: &[u8]) -> Aligned {
    let mut file = match bytes.starts_with(&model::MAGIC) {
        true => bytes.to_vec(),
        false => chosen_monitor(&mut Choices::new(bytes)).unwrap_or_default(),
    };
    reseal(&mut file);
    Aligned::new(&file)
}

pub fn search_options(choices: &mut Choices) -> Options {
    Options {
        solves: choices.pick(&[2, 0, 1, u32::MAX]),
        shortlist: choices.pick(&[3, 0, 1, usize::MAX]),
        exhaustive: choices.any(),
        threshold: choices.any::<bool>().then(|| choices.float(0.5)),
        turns: choices.pick(&[0, 0, 0, 1, 4]),
        solve: Solve {
            share: share(choices),
            tolerance: choices.float(1e-5),
            max_iterations: choices.pick(&[u32::MAX, 0, 3]),
        },
    }
}

pub fn share(choices: &mut Choices) -> f32 {
    let usual = choices.pick(&[1.0, 1.0, 0.6]);
    choices.float(usual)
}

/// A checksum of 0 is left, so that records can be damaged too.
fn reseal_records(mut words: &mut [u32]) {
    while let Some(&first) = words.first() {
        let len = first as usize & 0xff_ffff;
        let len = if (3..=words.len()).contains(&len) {
            len
        } else {
            1
        };
        let record = words.split_off_mut(..len).unwrap();
        if len > 1 && record[len - 1] != 0 {
            record[1] = first.wrapping_mul(0x9E37_79B1);
            record[len - 1] = crc32fast::hash(bytemuck::cast_slice(&record[..len - 1]));
        }
    }
}

fn recipe(choices: &mut Choices) -> Recipe {
    let mut recipe = Recipe::NONE;
    for _ in 0..choices.size(0..=3) {
        match choices.size(0..=8) {
            0 => recipe.drop_zeros = true,
            1 => recipe.range = Some([choices.float(0.1), choices.float(1.0)]),
            2 => recipe.trim = Some(Trim::Beyond(choices.float(1.0))),
            3 => recipe.trim = Some(Trim::Share(choices.float(0.3))),
            4 => recipe.centre = true,
            5 => recipe.scales[0] = Scale::Times(choices.float(2.0)),
            6 => recipe.scales[0] = Scale::Deviation(choices.float(2.0)),
            7 => recipe.position_axes = choices.pick(&[1, 2]),
            _ => recipe.points = NonZeroU32::new(choices.pick(&[1, 4, u32::MAX])),
        }
    }
    recipe
}

fn chosen_gallery(choices: &mut Choices) -> Option<Vec<u8>> {
    let dims = choices.pick(&[2, 3, 1, 5]);
    let mut settings = gallery::Settings::new(dims as u16, choices.pick(&METRICS));
    settings.recipe = recipe(choices);
    let model = (choices.any::<bool>()).then(|| networks::productnet(choices, dims));
    let model = model.as_ref().map(networks::checked);
    let net = (model.as_ref()).and_then(|model| ProductNet::from_bytes(model.bytes()).ok());
    settings.metric = net.map_or(settings.metric, |net| net.settings().metric);
    let net = net.filter(|net| settings.check(Some(net)).is_ok());
    let header = Header {
        settings,
        model: net.map(|net| net.model().id()),
        references: choices.pick(&[0, 0, 1, u32::MAX]),
        next_index: choices.pick(&[0, 0, 9, u32::MAX]),
        origin: [0.0; 4],
        columns: [0; 2],
    };
    let memory = &mut vec![u64::MAX; 4096];
    let mut start = write::header(&header, memory).ok()?.to_vec();
    if let Some(net) = net {
        start.extend(write::model(&net.model(), memory).ok()?);
    }
    let mut records = Vec::new();
    for index in 0..choices.size(0..=5) as u32 {
        let (points, weights) = (choices.points(dims), [choices.float(2.0), 1.0].repeat(6));
        let mut cloud = Cloud::from_flat(&points, dims).ok()?;
        if choices.any() {
            cloud = cloud.with_weights(&weights[..cloud.rows()]).ok()?;
        }
        let name = (index, choices.pick(&["", "hall", "é\n"]));
        let record = write::reference(&settings, net.as_ref(), name, cloud, memory);
        records.extend(record.unwrap_or_default());
        if choices.any::<u8>() > 200 {
            let removal = [4 << 24 | 4, 0, choices.size(0..=5) as u32, 1];
            records.extend(bytemuck::cast_slice(&removal));
        }
    }
    choices.damage(&mut records);
    Some([start, records].concat())
}

fn chosen_monitor(choices: &mut Choices) -> Option<Vec<u8>> {
    use Method::{Exact, Sinkhorn};
    let dims = choices.pick(&[2, 3, 1, 5]);
    let method = choices.pick(&[Exact, Sinkhorn, Method::ProductNet, Method::Gpw]);
    let mut settings = monitor::Settings::new(dims as u16, choices.pick(&METRICS), method);
    settings.recipe = recipe(choices);
    settings.tolerance = choices.float(settings.tolerance);
    settings.window = NonZeroU32::new(choices.pick(&[0, 0, 5, 1, u32::MAX]));
    settings.rule.false_alarms = choices.float(0.01);
    settings.rule.raise = choices.pick(&[1, 2, u16::MAX]);
    let file = match method {
        Exact | Sinkhorn => {
            settings.share = share(choices);
            None
        }
        Method::ProductNet => Some(networks::checked(&networks::productnet(choices, dims))),
        Method::Gpw => Some(networks::checked(&networks::gpw(choices, dims))),
    };
    let model = (file.as_ref()).map(|file| Model::from_bytes(file.bytes()).unwrap());
    if let Some(model) = model {
        let metric = ProductNet::new(model).map(|net| net.settings().metric);
        settings.metric = (metric.or(Gpw::new(model).map(|map| map.settings().metric))).ok()?;
    }

    let mut points = choices.points(dims);
    let mut weights = [choices.float(2.0), 1.0].repeat(6);
    let mut reference = Points::from_flat(&mut points, dims).ok()?;
    if choices.any() {
        let rows = reference.rows();
        reference = reference.with_weights(&mut weights[..rows]).ok()?;
    }
    let carried = model.map_or(0, |model| model.bytes());
    let (mut file, memory) = (Aligned::new(&vec![0; 2048 + carried]), &mut vec![0; 8192]);
    let source = model.map(Source::Carried);
    let len = learn::begin(&settings, source, &mut reference, file.bytes_mut(), memory).ok()?;
    let distances: Vec<_> = choices.points(24).iter().map(|x| x.abs()).collect();
    _ = learn::finish(file.bytes_mut(), &distances);
    choices.damage(&mut file.bytes_mut()[12..len - carried]);
    Some(file.bytes()[..len].to_vec())
}
