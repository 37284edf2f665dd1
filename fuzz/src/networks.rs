//! Models whose layers fit together, with any sizes and any numbers. Mutating a stored file seldom
//! changes a size in all the places that hold it.

use crate::{Aligned, Choices, noise, reseal};
use bytemuck::cast_slice;
use cloudgap_core::kernel::dense::{Activation, Form, Layout};
use cloudgap_core::model::{MAGIC, Model, Tag, Writer};
use cloudgap_core::productnet::{Calibration, Design, Frame, SCALARS};
use cloudgap_core::{Gpw, Metric, ProductNet, gpw, productnet};
use serde::Serialize;
use std::iter::repeat_n;

pub const METRICS: [Metric; 3] = [Metric::W1, Metric::W2, Metric::Hausdorff];

/// A stored file with its checksum renewed, or else the model that the bytes choose.
pub fn model(bytes: &[u8]) -> Aligned {
    if bytes.starts_with(&MAGIC) {
        let mut file = Aligned::new(bytes);
        reseal(file.bytes_mut());
        return file;
    }
    let choices = &mut Choices::new(bytes);
    let dims = width(choices, 4);
    match choices.pick(&[true, true, true, false]) {
        true => productnet(choices, dims),
        false => gpw(choices, dims),
    }
}

/// The same model with the answers that pass its self-test, as a device demands.
pub fn checked(file: &Aligned) -> Aligned {
    let Ok(model) = Model::from_bytes(file.bytes()) else {
        return Aligned::new(file.bytes());
    };
    let memory = &mut vec![0; 8192];
    let answers = match (ProductNet::new(model), Gpw::new(model)) {
        (Ok(net), _) => (net.check(memory).ok()).map(|check| encoded(&check)),
        (_, Ok(map)) => (map.check(memory).ok()).map(|check| cast_slice(check).to_vec()),
        _ => None,
    };
    // Of two sections with one tag, the first counts. This one keeps the rest aligned.
    let first = self::file(&[(Tag::CHECK, answers.unwrap_or_default())]);
    let mut bytes = first.bytes()[..first.bytes().len() - 4].to_vec();
    let zeros = (bytes.len() + 3).wrapping_neg() % 4;
    bytes.extend([0, 0, zeros as u8].into_iter().chain(repeat_n(0, zeros)));
    bytes.extend(&file.bytes()[12..]);
    reseal(&mut bytes);
    Aligned::new(&bytes)
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap()
}

pub fn productnet(choices: &mut Choices, dims: usize) -> Aligned {
    let (pooled, features) = (width(choices, 20), width(choices, 20));
    let embedding = choices.size(1..=features);
    let scale = choices.float(1.0);
    let settings = productnet::Settings {
        metric: choices.pick(&METRICS),
        design: choices.pick(&[Design::Default, Design::Paper, Design::Siamese]),
        frame: choices.pick(&[Frame::Own, Frame::Fixed { scale }]),
        gain: choices.float(1000.0),
        limit: choices.float(32_767.0),
        embedding: embedding as u16,
    };
    let calibration = Calibration {
        spreads: choices.float(2.0),
        novelty_limit: choices.float(3.0),
    };
    let layout = choices.pick(&[Layout::PointInts, Layout::PointFloats]);
    let mut sections = vec![
        (Tag::PRODUCTNET, encoded(&settings)),
        (Tag::CALIBRATION, encoded(&calibration)),
        (Tag::ENCODER, stack(choices, layout, dims, pooled)),
        (Tag::CENTRE, floats(choices, dims, 1.0)),
        (Tag::STANDARDISE, floats(choices, 2 * pooled, 0.01)),
        (Tag::CHECK, vec![0; 5]),
    ];
    let stacks = [
        Some((Tag::TRUNK, pooled, features)),
        choices.pick(&[None, Some((Tag::SKIP, pooled, features))]),
        choices.pick(&[None, Some((Tag::MIX, dims, embedding))]),
        match settings.design {
            Design::Default => Some((Tag::HEAD, features + SCALARS, 2)),
            Design::Paper => Some((Tag::HEAD, embedding, 1)),
            Design::Siamese => None,
        },
    ];
    for (tag, inputs, outputs) in stacks.into_iter().flatten() {
        let layout = choices.pick(&[Layout::VectorInts, Layout::VectorFloats]);
        sections.push((tag, stack(choices, layout, inputs, outputs)));
    }
    file(&sections)
}

pub fn gpw(choices: &mut Choices, dims: usize) -> Aligned {
    let latent = width(choices, 8);
    let settings = gpw::Settings {
        metric: choices.pick(&[Metric::W1, Metric::W2]),
        radius: choices.float(1.0),
        rounding: gpw::Rounding {
            relative: choices.float(1e-6),
            absolute: choices.float(1e-6),
        },
    };
    let layers = stack(choices, Layout::VectorFloats, dims, latent);
    let mut sections = vec![
        (Tag::GPW, encoded(&settings)),
        (Tag::ENCODER, layers),
        (Tag::CENTRE, floats(choices, dims, 1.0)),
        (Tag::CHECK, floats(choices, latent, 1.0)),
    ];
    if choices.any() {
        sections.push((Tag::GAINS, floats(choices, dims, 1.0)));
    }
    file(&sections)
}

/// Mostly up to `usual`, and sometimes past the widest head.
fn width(choices: &mut Choices, usual: usize) -> usize {
    let most = if choices.any::<u8>() < 240 {
        usual
    } else {
        140
    };
    choices.size(1..=most)
}

/// Values about as large as `usual`, and one that may be anything.
fn floats(choices: &mut Choices, len: usize, usual: f32) -> Vec<u8> {
    let size = choices.float(usual);
    let mut values: Vec<_> = noise(1).take(len).map(|value| value * size).collect();
    values[choices.size(0..=len - 1)] = choices.float(usual);
    cast_slice(&values).to_vec()
}

fn stack(choices: &mut Choices, layout: Layout, mut inputs: usize, last: usize) -> Vec<u8> {
    use Activation::{Identity, LeakyRelu, MaxMin, Relu};
    let mut words = Vec::new();
    for left in (0..choices.size(1..=3)).rev() {
        let outputs = if left == 0 { last } else { width(choices, 20) };
        let form = Form {
            inputs: inputs as u16,
            outputs: outputs as u16,
            layout,
            activation: match layout {
                Layout::PointInts => Relu,
                Layout::PointFloats => choices.pick(&[Identity, Relu, LeakyRelu]),
                _ => choices.pick(&[Identity, Relu, LeakyRelu, MaxMin]),
            },
        };
        let usual = if layout.is_quantised() { 2000.0 } else { 0.3 };
        let [bias, scale, size] = [usual, 1e-4, usual].map(|usual| choices.float(usual));
        let (odd, same_sign) = (choices.float(usual), choices.any());
        let weight = |output: usize, input: usize| match (output * 7 + input * 13) % 17 {
            _ if same_sign => size,
            1 => odd,
            step => size * (step as f32 / 8.0 - 1.0),
        };
        words.extend(form.pack(|_| (bias.into(), scale.into()), weight));
        inputs = outputs;
    }
    cast_slice(&words).to_vec()
}

fn file(sections: &[(Tag, Vec<u8>)]) -> Aligned {
    let payloads: usize = sections.iter().map(|(_, payload)| payload.len()).sum();
    let mut buffer = vec![0; payloads + (sections.len() + 1) * Writer::OVERHEAD];
    let mut writer = Writer::new(&mut buffer);
    for (tag, payload) in sections {
        writer.section(*tag, true, payload).unwrap();
    }
    let len = writer.finish().unwrap();
    Aligned::new(&buffer[..len])
}
