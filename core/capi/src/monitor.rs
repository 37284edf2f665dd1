//! Watching frames with a monitor.

use crate::cloud::{CloudgapCloud, CloudgapFrame};
use crate::model::CloudgapModel;
use crate::raw::{Handle, answer, given, open, slice, slice_mut, status, view, view_mut};
use crate::solvers::{CloudgapMetric, CloudgapSolution};
use crate::status::CloudgapStatus;
use cloudgap_core::monitor::{Cause, Engine, Monitor, ORIGIN_AXES, State, Verdict, Window};
use core::mem::MaybeUninit;
use core::num::NonZeroU32;

/// An open monitor, and what it remembers of earlier frames. It needs no closing.
#[repr(C)]
pub struct CloudgapMonitor {
    mark: u64,
    opaque: [usize; 144],
}

#[derive(Clone, Copy)]
pub(crate) struct Watcher {
    pub monitor: Monitor<'static>,
    state: State,
    window: Window,
}

impl Handle for CloudgapMonitor {
    type View = Watcher;
    const MARK: u64 = u64::from_le_bytes(*b"cg watch");
}

/// The code of one method, or of any. With `--gc-sections`, only those that are named take flash.
pub struct CloudgapEngine(Engine);

#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_ANY: &CloudgapEngine = &CloudgapEngine(Engine::ANY);
#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_EXACT: &CloudgapEngine = &CloudgapEngine(Engine::EXACT);
#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_HAUSDORFF: &CloudgapEngine = &CloudgapEngine(Engine::HAUSDORFF);
#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_SINKHORN: &CloudgapEngine = &CloudgapEngine(Engine::SINKHORN);
#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_PRODUCTNET: &CloudgapEngine = &CloudgapEngine(Engine::PRODUCTNET);
#[unsafe(no_mangle)]
pub static CLOUDGAP_ENGINE_GPW: &CloudgapEngine = &CloudgapEngine(Engine::GPW);

/// What a monitor is, and what it learned.
#[repr(C)]
pub struct CloudgapMonitorInfo {
    /// Coordinates in a point.
    pub dims: usize,
    pub metric: CloudgapMetric,
    /// The points in its sliding window, or 0 if it has none.
    pub window: u32,
    /// The normal frames that it learned from, or 0 if it has not learned.
    pub frames: u32,
    /// A frame is over the threshold if its distance is above this.
    pub threshold: f32,
    /// The mean of normal frames' distances.
    pub noise_mean: f32,
    pub noise_deviation: f32,
    /// What the monitor itself subtracts from a frame's leading axes. It is 0 but for map coordinates.
    pub origin: [f64; 4],
}

/// Why the alarm is on.
#[repr(u32)]
pub enum CloudgapAlarm {
    /// It is off.
    None = 0,
    /// Frames in a row were over the threshold.
    Change = 1,
    /// Frames have been a little farther than normal, for long.
    Drift = 2,
    /// Frames in a row had no point.
    Blind = 3,
}

/// What a monitor makes of a frame.
#[repr(C)]
pub struct CloudgapVerdict {
    pub alarm: CloudgapAlarm,
    /// Whether this frame alone is over the threshold.
    pub over: bool,
    /// Whether the frame had no point. If so, `gap` is zeros.
    pub empty: bool,
    /// Its distance from the reference.
    pub gap: CloudgapSolution,
    /// The drift so far, as a share of what raises the alarm.
    pub drift: f32,
}

/// The patch of points that is most out of place, and the axis that moved most.
#[repr(C)]
pub struct CloudgapChange {
    /// The first three coordinates of the patch's middle point, then zeros. They are the frame's own,
    /// as the recipe centres and scales them.
    pub position: [f32; 3],
    /// That point's row in the frame, or in the reference if it is `missing`.
    pub row: u32,
    /// Whether the patch is in the reference, and the frame has nothing there.
    pub missing: bool,
    /// The points in the patch.
    pub points: u32,
    /// Their mean distance from the other cloud.
    pub distance: f32,
    /// The axis along which the mean moved most, and how far.
    pub axis: u32,
    pub shift: f32,
}

impl From<Verdict> for CloudgapVerdict {
    fn from(verdict: Verdict) -> Self {
        Self {
            alarm: match verdict.alarm {
                None => CloudgapAlarm::None,
                Some(Cause::Change) => CloudgapAlarm::Change,
                Some(Cause::Drift) => CloudgapAlarm::Drift,
                Some(Cause::Blind) => CloudgapAlarm::Blind,
            },
            over: verdict.over,
            empty: verdict.gap.is_none(),
            gap: verdict.gap.map(Into::into).unwrap_or_default(),
            drift: verdict.drift,
        }
    }
}

fn watcher(monitor: Monitor<'static>) -> Watcher {
    let points = monitor.settings().window.map_or(0, NonZeroU32::get);
    Watcher {
        monitor,
        state: State::new(),
        window: Window::new(points as usize),
    }
}

/// Checks a monitor's file, in one pass. `engine` is one of the CLOUDGAP_ENGINE_ constants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_open(
    monitor: Option<&mut MaybeUninit<CloudgapMonitor>>,
    file: *const u8,
    bytes: usize,
    engine: Option<&CloudgapEngine>,
) -> CloudgapStatus {
    open(monitor, || {
        let monitor = Monitor::with_engine(slice(file, bytes)?, given(engine)?.0)?;
        Ok(watcher(monitor))
    })
}

/// Measures with `model`, for a monitor that does not carry the one that it was made with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_use_model(
    monitor: *mut CloudgapMonitor,
    model: *const CloudgapModel,
) -> CloudgapStatus {
    status(|| {
        let monitor = &mut view_mut(monitor)?.monitor;
        *monitor = monitor.with_model(CloudgapModel::file(model)?)?;
        Ok(())
    })
}

/// Says that frames, and positions, are measured from `origin`, which has four values, and not from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_use_origin(
    monitor: *mut CloudgapMonitor,
    origin: *const f64,
) -> CloudgapStatus {
    status(|| {
        let monitor = &mut view_mut(monitor)?.monitor;
        *monitor = monitor.with_origin(*given(slice(origin, ORIGIN_AXES)?.first_chunk())?);
        Ok(())
    })
}

/// Describes a monitor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_info(
    monitor: *const CloudgapMonitor,
    info: Option<&mut MaybeUninit<CloudgapMonitorInfo>>,
) -> CloudgapStatus {
    answer(info, || {
        let monitor = &view(monitor)?.monitor;
        let (settings, noise) = (monitor.settings(), monitor.noise());
        Ok(CloudgapMonitorInfo {
            dims: settings.dims.into(),
            metric: settings.metric.into(),
            window: settings.window.map_or(0, NonZeroU32::get),
            frames: noise.frames,
            threshold: noise.threshold,
            noise_mean: noise.mean,
            noise_deviation: noise.deviation,
            origin: settings.origin,
        })
    })
}

/// The least memory for frames of up to `points`, or 0 if the monitor is not open or lacks its
/// model. More can make it faster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_words(
    monitor: *const CloudgapMonitor,
    points: usize,
) -> usize {
    let sizes = view(monitor).and_then(|watcher| Ok(watcher.monitor.sizes(points)?));
    sizes.map_or(0, |sizes| sizes.words())
}

/// Ends any alarm, and forgets earlier frames and the window's points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_monitor_reset(monitor: *mut CloudgapMonitor) -> CloudgapStatus {
    status(|| view_mut(monitor).map(|old| *old = watcher(old.monitor)))
}

/// Takes a frame as the sensor gave it, prepares it in place, measures it and judges it. A frame with
/// no point left is not an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_watch(
    monitor: *mut CloudgapMonitor,
    frame: Option<&mut CloudgapFrame>,
    memory: *mut u64,
    words: usize,
    verdict: Option<&mut MaybeUninit<CloudgapVerdict>>,
) -> CloudgapStatus {
    answer(verdict, || {
        let (Watcher { monitor, state, .. }, memory) =
            (view_mut(monitor)?, slice_mut(memory, words)?);
        let verdict = CloudgapFrame::with(frame, |frame| Ok(monitor.watch(state, frame, memory)?))?;
        Ok(verdict.into())
    })
}

/// As `cloudgap_watch`, for map `coordinates` that a float cannot hold. They are written to `frame`,
/// which gives their count, their dimension and any weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_watch_f64(
    monitor: *mut CloudgapMonitor,
    coordinates: *const f64,
    frame: Option<&mut CloudgapFrame>,
    memory: *mut u64,
    words: usize,
    verdict: Option<&mut MaybeUninit<CloudgapVerdict>>,
) -> CloudgapStatus {
    answer(verdict, || {
        let (Watcher { monitor, state, .. }, memory) =
            (view_mut(monitor)?, slice_mut(memory, words)?);
        CloudgapFrame::with(frame, |frame| {
            let coordinates = slice(coordinates, frame.coordinates().len())?;
            Ok(monitor.watch_f64(state, coordinates, frame, memory)?.into())
        })
    })
}

/// Where a frame differs from the reference, once `cloudgap_watch` has had it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_locate(
    monitor: *const CloudgapMonitor,
    frame: Option<&CloudgapFrame>,
    memory: *mut u64,
    words: usize,
    change: Option<&mut MaybeUninit<CloudgapChange>>,
) -> CloudgapStatus {
    answer(change, || {
        let frame = given(frame)?;
        let frame = CloudgapCloud::view(Some(&CloudgapCloud {
            coordinates: frame.coordinates,
            weights: frame.weights,
            points: frame.points,
            dims: frame.dims,
        }))?;
        let found = (view(monitor)?.monitor).locate(frame, slice_mut(memory, words)?)?;
        Ok(CloudgapChange {
            position: found.position,
            row: found.row,
            missing: found.missing,
            points: found.points,
            distance: found.distance,
            axis: found.axis.into(),
            shift: found.shift,
        })
    })
}

/// Adds readings to the monitor's sliding window. `storage` is the same `2 * window * dims` floats at
/// each call. `frame` gets the window to watch, or a `dims` of 0 while it is still filling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_slide(
    monitor: *mut CloudgapMonitor,
    readings: Option<&CloudgapFrame>,
    storage: *mut f32,
    len: usize,
    frame: Option<&mut MaybeUninit<CloudgapFrame>>,
) -> CloudgapStatus {
    answer(frame, || {
        let watcher = view_mut(monitor)?;
        let settings = watcher.monitor.settings();
        settings.window.ok_or(CloudgapStatus::Setting)?;
        let mut readings = given(readings)?.view()?;
        readings.keep_zeros_if(settings.recipe.keep_zeros);
        let slid = watcher.window.slide(&readings, slice_mut(storage, len)?)?;
        let (points, dims) = slid.map_or((0, 0), |frame| (frame.rows(), frame.dims()));
        Ok(CloudgapFrame {
            // The window's copy follows its ring.
            coordinates: storage.add(points * dims),
            weights: core::ptr::null_mut(),
            points,
            dims,
        })
    })
}
