//! `device info`: what a device holds.

use crate::output::{Output, Worded};
use crate::report::Rows;
use crate::status::Status;
use cloudgap::compare::kind_name;
use cloudgap::device::Device;
use cloudgap::error::Result;
use cloudgap::prepare::step_names;
use cloudgap_core::link::Description;
use serde_json::{Value, json};

/// The status is 2 if a model failed its self-test.
pub fn run(device: &Device, output: Output) -> Result<Status> {
    let description = device.description();
    output.print(&Worded(as_json(description), in_words(description)))?;
    match description.models.iter().all(|model| model.passed) {
        true => Ok(Status::Success),
        false => Ok(Status::Trouble),
    }
}

fn as_json(device: &Description) -> Value {
    let models = device.models.iter().map(|model| {
        json!({
            "id": format!("{:08x}", model.id),
            "kind": kind_name(model.kind),
            "metric": model.metric.name(),
            "dims": model.dims,
            "uploaded": model.uploaded,
            "passed": model.passed,
        })
    });
    let gallery = device.gallery.map(|gallery| {
        let settings = gallery.header.settings;
        json!({
            "references": gallery.header.references,
            "metric": settings.metric.name(),
            "dims": settings.dims,
            "steps": step_names(&settings.recipe),
            "screened": gallery.screened,
            "bytes": gallery.bytes,
            "damaged": gallery.damaged,
        })
    });
    let monitor = device.monitor.map(|monitor| {
        json!({
            "id": format!("{:08x}", monitor.id),
            "metric": monitor.settings.metric.name(),
            "dims": monitor.settings.dims,
            "steps": step_names(&monitor.settings.recipe),
            "threshold": monitor.threshold,
        })
    });
    json!({
        "emulated": device.emulated,
        "memory_bytes": device.memory_bytes,
        "peak_stack_bytes": device.peak_stack_bytes,
        "model_room": device.model_room,
        "gallery_room": device.gallery_room,
        "models": models.collect::<Vec<_>>(),
        "gallery": gallery,
        "monitor": monitor,
    })
}

fn in_words(device: &Description) -> String {
    let mut rows = Rows::new();
    let (memory, stack) = (device.memory_bytes, device.peak_stack_bytes);
    let (model_room, gallery_room) = (device.model_room, device.gallery_room);
    if device.emulated {
        rows.add("board", "emulated, so its times are not a chip's");
    }
    let ram = format!("{memory} bytes for clouds and workspace; {stack} of stack so far");
    rows.add("RAM", ram);
    let room = format!("for a model or a monitor, {gallery_room} for a gallery");
    rows.add("flash", format!("{model_room} bytes {room}"));
    for model in &device.models {
        let (kind, metric) = (kind_name(model.kind), model.metric.name());
        let source = match model.uploaded {
            true => "uploaded",
            false => "embedded",
        };
        let test = if model.passed { "passed" } else { "FAILED" };
        let what = format!("{:08x}: {kind} for {metric} in {}-D", model.id, model.dims);
        rows.add("model", format!("{what}, {source}; {test} its self-test"));
    }
    if let Some(gallery) = device.gallery {
        let (count, settings) = (gallery.header.references, gallery.header.settings);
        let (metric, dims, bytes) = (settings.metric.name(), settings.dims, gallery.bytes);
        let what = format!("{count} references for {metric} in {dims}-D, in {bytes} bytes");
        rows.add("gallery", what);
        if let more @ 1.. = gallery.damaged {
            let damaged = format!("at least {more} more, which are left out");
            rows.add("damaged", damaged);
        }
    }
    if let Some(monitor) = device.monitor {
        let (metric, dims) = (monitor.settings.metric.name(), monitor.settings.dims);
        let (id, threshold) = (monitor.id, cloudgap::text::number(monitor.threshold));
        let what = format!("{id:08x}: {metric} in {dims}-D, with a threshold of {threshold}");
        rows.add("monitor", what);
    }
    rows.text
}
