//! The emulated cores, C, and the serial link.

use super::call::Feature;
use super::inputs::Kind::{Clustered, NearCopy, Plain, Weighted};
use super::inputs::Shape;
use super::job::{self, Job, LATENT, REFERENCES};
use super::{OVERHEAD, Table, Unit};
use crate::board::{Board, TIMEOUT_SECONDS};
use crate::c::Machine;
use crate::cycles;
use crate::emulator::{Core, Output};
use anyhow::{Result, ensure};
use cloudgap::device::Device;
use cloudgap::model::ModelFile;
use cloudgap_core::Metric;
use cloudgap_core::gallery::Options;
use cloudgap_core::kernel::dense::Stack;
use cloudgap_core::link::Method;
use cloudgap_core::storage::Kind;
use cloudgap_core::transport::Stop;
use serialport::SerialPort;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Small, since a core with no FPU is traced at a few million instructions a second.
const JOBS: [(Feature, Shape); 9] = [
    (Feature::Exact, Weighted.pairs(29, 43, 3)),
    (Feature::Sinkhorn, Plain.pairs(11, 47, 2)),
    (Feature::Hausdorff, Clustered.pairs(97, 113, 3)),
    (Feature::Sketch, Plain.of(89, 2)),
    (Feature::Pair, Plain.of(5, 3)),
    (Feature::Project, Plain.of(3, 2000)),
    (Feature::Prepare, Plain.of(359, 2)),
    (Feature::Search, Plain.of(13, 2)),
    (Feature::Monitor, NearCopy.of(89, 2)),
];

const CYCLES: Unit = Unit::Count("cycles");

/// Ten bits carry a byte.
const BYTE_SECONDS: f64 = 10.0 / 115_200.0;

pub fn rows(table: &mut Table) -> Result<()> {
    for (feature, shape) in JOBS {
        in_rust(table, feature, shape)?;
    }
    for (feature, shape) in JOBS {
        in_c(table, feature, shape)?;
    }
    over_the_link(table)
}

fn in_rust(table: &mut Table, feature: Feature, shape: Shape) -> Result<()> {
    let (what, needed) = needs(feature, shape)?;
    for (core, name) in Core::ALL.into_iter().zip(["M0", "M4F", "M33", "RV32"]) {
        let case = [
            feature.name(),
            &format!("Rust, {name}"),
            &shape.to_string(),
            what,
        ];
        if !table.wants(case) {
            continue;
        }
        let job = Job::new(feature, shape)?;
        let mut estimate = cycles::trace(core, &core.build("survey")?, &job.input())?;
        check(&job, &mut estimate.output)?;
        let (unit, ours) = match name {
            "M4F" => (CYCLES, estimate.mean.cycles as f64),
            _ => (
                Unit::Count("instructions"),
                estimate.mean.instructions as f64,
            ),
        };
        let cells = [unit.show(ours), Unit::Count("").show(needed as f64)];
        table.print(case, cells, ours / needed as f64, None);
    }
    Ok(())
}

/// What a job cannot do without, and how many of those.
fn needs(feature: Feature, shape: Shape) -> Result<(&'static str, usize)> {
    let [a, b] = shape.points;
    let products = |stack: Stack| -> usize {
        let forms = stack.layers().map(|layer| layer.form());
        (forms.map(|form| usize::from(form.inputs) * usize::from(form.outputs))).sum()
    };
    let sketch_and_pair = || -> Result<[usize; 2]> {
        let file = job::model(shape.dims)?;
        let net = file.productnet()?;
        let cloud: usize = net.cloud_layers().map(products).sum();
        Ok([
            a * products(net.encoder()) + cloud,
            net.pair_layers().map(products).sum(),
        ])
    };
    Ok(match feature {
        Feature::Exact | Feature::Sinkhorn | Feature::Hausdorff | Feature::Gpw => ("costs", a * b),
        Feature::Sketch => ("multiply-adds", sketch_and_pair()?[0]),
        Feature::Pair => ("multiply-adds", sketch_and_pair()?[1]),
        Feature::Monitor => ("multiply-adds", sketch_and_pair()?.iter().sum()),
        Feature::Project => ("multiply-adds", a * shape.dims * LATENT),
        Feature::Prepare => ("coordinates", a * shape.dims),
        Feature::Search => ("costs, for all 211", REFERENCES * a * b),
    })
}

/// Sinkhorn may stop anywhere in its interval.
fn check(job: &Job, output: &mut Output) -> Result<f64> {
    let (theirs, (ours, seconds)) = (output.take::<f32>()?[0], job.on_host()?);
    let agrees = (ours - theirs).abs() <= 0.01 * ours;
    ensure!(agrees, "{:?} gave {theirs}, not {ours}", job.feature);
    Ok(seconds)
}

fn in_c(table: &mut Table, feature: Feature, shape: Shape) -> Result<()> {
    let (name, input) = (feature.name(), shape.to_string());
    table.row(
        [name, "C", &input, "Rust"],
        (Unit::Seconds, OVERHEAD),
        || {
            let (job, program) = (
                Job::new(feature, shape)?,
                Machine::Host.build("tests/c", "survey", None)?,
            );
            let mut output = Output::parse(&Machine::Host.run(&program, &job.input())?)?;
            let rust = check(&job, &mut output)?;
            Ok([output.take::<f64>()?[0], rust])
        },
    )?;
    table.row([name, "C, M4F", &input, "Rust"], (CYCLES, OVERHEAD), || {
        let (job, program) = (
            Job::new(feature, shape)?,
            Machine::M4F.build("tests/c", "survey", None)?,
        );
        let mut in_c = cycles::trace(Core::M4F, &program, &job.input())?;
        check(&job, &mut in_c.output)?;
        let in_rust = cycles::estimate("survey", &job.input())?;
        Ok([in_c, in_rust].map(|estimate| estimate.mean.cycles as f64))
    })
}

/// A port that counts the bytes that pass either way. The two ends take turns, so their times add.
struct Counted(Box<dyn SerialPort>, Arc<AtomicUsize>);

impl Counted {
    fn count(&self, bytes: &usize) {
        self.1.fetch_add(*bytes, Relaxed);
    }
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|bytes| self.count(bytes))
    }
}

impl Write for Counted {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.0.write(buffer).inspect(|bytes| self.count(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn over_the_link(table: &mut Table) -> Result<()> {
    for (feature, shape) in [
        (Feature::Exact, Weighted.pairs(29, 43, 3)),
        (Feature::Sinkhorn, Plain.pairs(11, 97, 2)),
        (Feature::Hausdorff, Clustered.pairs(97, 113, 3)),
        (Feature::Pair, Plain.pairs(359, 367, 2)),
        (Feature::Gpw, Plain.pairs(13, 17, 127)),
        (Feature::Search, Plain.of(89, 2)),
        (Feature::Monitor, NearCopy.of(359, 2)),
    ] {
        let case = [
            feature.name(),
            "serial link",
            &shape.to_string(),
            "the points' bytes",
        ];
        table.row(case, (Unit::Seconds, OVERHEAD), || {
            let bytes = link_bytes(&Job::new(feature, shape)?, shape)?;
            Ok(bytes.map(|bytes| bytes as f64 * BYTE_SECONDS))
        })?;
    }
    Ok(())
}

/// The bytes that pass for a job, once the device has its file, and those of its points alone.
fn link_bytes(job: &Job, shape: Shape) -> Result<[usize; 2]> {
    let (board, passed) = (Board::start()?, Arc::new(AtomicUsize::new(0)));
    let port = serialport::new(board.port(), 115_200).timeout(Duration::from_millis(50));
    let port = Counted(port.open()?, passed.clone());
    let mut device = Device::connect(port, Duration::from_secs(TIMEOUT_SECONDS))?;
    let ([a, b], metric) = (&job.clouds, Metric::W1);
    match job.feature {
        Feature::Gpw | Feature::Monitor => device.upload(Kind::Model, job.file())?,
        Feature::Search => device.upload_gallery(&job::gallery(shape, 23)?.gallery())?,
        _ => {}
    }
    passed.store(0, Relaxed);
    let mut compare = |method| device.compare([a, b], method, Stop::at(0.01)).map(|_| 2);
    let sent = match job.feature {
        Feature::Exact => compare(Method::Exact { metric, share: 1.0 }),
        Feature::Sinkhorn => compare(Method::Sinkhorn {
            metric,
            epsilon: None,
        }),
        Feature::Hausdorff => compare(Method::Hausdorff { percentile: 100.0 }),
        Feature::Search => device.search(a, Options::screened(16), 1).map(|_| 1),
        Feature::Monitor => device.watch(a).map(|_| 1),
        _ => compare(Method::Model(
            ModelFile::from_bytes(job.file())?.model().id(),
        )),
    }?;
    let clouds = job.clouds[..sent].iter();
    let values = clouds.map(|c| c.coordinates.len() + c.weights.as_ref().map_or(0, Vec::len));
    Ok([passed.load(Relaxed), 4 * values.sum::<usize>()])
}
