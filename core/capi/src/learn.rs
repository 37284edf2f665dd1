//! Making a monitor on the device.

use crate::cloud::{CloudgapFrame, CloudgapRecipe};
use crate::model::CloudgapModel;
use crate::monitor::CloudgapMonitor;
use crate::raw::{Outcome, answer, given, or, slice, slice_mut, status, view};
use crate::solvers::metric;
use crate::status::CloudgapStatus;
use cloudgap_core::model::Model;
use cloudgap_core::monitor::learn::{self, Source};
use cloudgap_core::monitor::{Method, Rule, Settings, Sizes};
use core::mem::MaybeUninit;
use core::num::NonZeroU32;

/// How a monitor finds a frame's distance.
#[repr(u32)]
pub enum CloudgapMethod {
    /// The model's if there is one, and otherwise the exact value.
    Auto = 0,
    /// Sinkhorn's iteration.
    Sinkhorn = 1,
}

/// What is fixed when a monitor is made. A field that is 0 takes its default.
#[repr(C)]
pub struct CloudgapLearning {
    /// Coordinates in a point. It has no default.
    pub dims: usize,
    /// A ProductNet or a GPW map, or NULL for a solver. It stays out of the file, so give it to
    /// `cloudgap_monitor_use_model` after each opening.
    pub model: *const CloudgapModel,
    /// A CloudgapMetric: the model's, or W1.
    pub metric: u32,
    /// A CloudgapMethod.
    pub method: u32,
    /// As in CloudgapOptions.
    pub share: f32,
    pub tolerance: f32,
    pub max_iterations: u32,
    /// The steps that every frame takes first. A W1 or W2 solver has 1,024 `points` by default.
    pub recipe: CloudgapRecipe,
    /// The share of normal frames that lie over the threshold, up to 0.2: 0.01 by default.
    pub false_alarms: f32,
    /// Frames in a row that raise the alarm, 3 by default, and that clear it, as many by default.
    pub raise_frames: u16,
    pub clear_frames: u16,
    /// The rise that adds up to drift, in deviations of the noise, up to 3: 0.5 by default.
    pub slack: f32,
    /// Raise no alarm for drift.
    pub no_drift: bool,
    /// The points in a sliding window, for `cloudgap_slide`.
    pub window: u32,
}

impl CloudgapLearning {
    unsafe fn settings(learning: Option<&Self>) -> Outcome<(Settings, Option<Model<'static>>)> {
        let own = given(learning)?;
        let model = (!own.model.is_null()).then(|| CloudgapModel::file(own.model));
        let model = model.transpose()?;
        let (method, usual) = match (CloudgapModel::net(own.model), CloudgapModel::map(own.model)) {
            (Ok(net), _) => (Method::ProductNet, net.settings().metric),
            (_, Ok(map)) => (Method::Gpw, map.settings().metric),
            _ => (Method::Exact, metric(0)?),
        };
        let method = match own.method {
            code if code == CloudgapMethod::Auto as u32 => method,
            code if code == CloudgapMethod::Sinkhorn as u32 => Method::Sinkhorn,
            _ => return Err(CloudgapStatus::Metric),
        };
        let metric = match own.metric {
            0 => usual,
            code => metric(code)?,
        };
        let dims = own.dims.try_into().map_err(|_| CloudgapStatus::Dims)?;
        let (base, rule) = (Settings::new(dims, metric, method), Rule::DEFAULT);
        let settings = Settings {
            share: or(own.share, base.share),
            tolerance: or(own.tolerance, base.tolerance),
            max_iterations: or(own.max_iterations, base.max_iterations),
            recipe: own.recipe.recipe()?,
            rule: Rule {
                false_alarms: or(own.false_alarms, rule.false_alarms),
                raise: or(own.raise_frames, rule.raise),
                clear: or(own.clear_frames, or(own.raise_frames, rule.raise)),
                slack: (rule.slack.map(|slack| or(own.slack, slack))).filter(|_| !own.no_drift),
            },
            window: NonZeroU32::new(own.window),
            ..base
        };
        Ok((settings.with_solver_limit(), model))
    }
}

/// The memory that learning takes.
#[repr(C)]
pub struct CloudgapLearningSizes {
    /// The least working memory, for learning and then for watching.
    pub words: usize,
    /// The most bytes in the monitor's file.
    pub file_bytes: usize,
}

/// The memory that learning takes, for frames of up to `points`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_learn_sizes(
    learning: Option<&CloudgapLearning>,
    points: usize,
    sizes: Option<&mut MaybeUninit<CloudgapLearningSizes>>,
) -> CloudgapStatus {
    answer(sizes, || {
        let (settings, model) = CloudgapLearning::settings(learning)?;
        let sizes = Sizes::to_learn(&settings, model, points)?;
        Ok(CloudgapLearningSizes {
            words: sizes.words(),
            file_bytes: sizes.file_bytes(),
        })
    })
}

/// Writes to `file` a monitor with this reference, and its length to `written`. Open it, and then
/// sample normal frames with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_learn_begin(
    learning: Option<&CloudgapLearning>,
    reference: Option<&mut CloudgapFrame>,
    memory: *mut u64,
    words: usize,
    file: *mut u8,
    bytes: usize,
    written: Option<&mut MaybeUninit<usize>>,
) -> CloudgapStatus {
    answer(written, || {
        let (settings, model) = CloudgapLearning::settings(learning)?;
        let (file, memory) = (slice_mut(file, bytes)?, slice_mut(memory, words)?);
        let model = model.map(Source::Apart);
        CloudgapFrame::with(reference, |reference| {
            Ok(learn::begin(&settings, model, reference, file, memory)?)
        })
    })
}

/// Takes a normal frame through the recipe, and gives its distance, or NaN if no point is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_learn_sample(
    monitor: *const CloudgapMonitor,
    frame: Option<&mut CloudgapFrame>,
    memory: *mut u64,
    words: usize,
    distance: Option<&mut MaybeUninit<f32>>,
) -> CloudgapStatus {
    answer(distance, || {
        let (monitor, memory) = (&view(monitor)?.monitor, slice_mut(memory, words)?);
        CloudgapFrame::with(frame, |frame| Ok(monitor.sample(frame, memory)?))
    })
}

/// Learns the noise floor from `frames` distances, in the order of time, and writes it into `file`.
/// At least 20 must not be NaN. Open the file again to watch with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_learn_finish(
    file: *mut u8,
    bytes: usize,
    distances: *const f32,
    frames: usize,
) -> CloudgapStatus {
    status(|| Ok(learn::finish(slice_mut(file, bytes)?, slice(distances, frames)?).map(drop)?))
}
