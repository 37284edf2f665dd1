//! Searching a gallery.

use crate::cloud::CloudgapFrame;
use crate::model::CloudgapModel;
use crate::raw::{Handle, answer, given, open, or, slice, slice_mut, status, view, view_mut};
use crate::solvers::CloudgapMetric;
use crate::status::CloudgapStatus;
use cloudgap_core::gallery::{Gallery, Match, ORIGIN_AXES, Options, Solve};
use core::ffi::c_char;
use core::mem::MaybeUninit;

/// The words that hold one of the core's matches, on any target.
const MATCH_WORDS: usize = 5;
const _: () =
    assert!(size_of::<Match>() <= 8 * MATCH_WORDS && align_of::<Match>() <= align_of::<u64>());

/// An open gallery. It can be copied, and needs no closing.
#[repr(C)]
pub struct CloudgapGallery {
    mark: u64,
    opaque: [usize; 176],
}

impl Handle for CloudgapGallery {
    type View = Gallery<'static>;
    const MARK: u64 = u64::from_le_bytes(*b"cg gallr");
}

/// What a gallery holds.
#[repr(C)]
pub struct CloudgapGalleryInfo {
    pub references: usize,
    /// Coordinates in a point.
    pub dims: usize,
    /// No reference has more points than this.
    pub most_points: usize,
    pub metric: CloudgapMetric,
    /// Whether a model screens the references. If not, a solver searches alone.
    pub screened: bool,
    /// What cloudgap_search subtracts from a query's leading axes.
    pub origin: [f64; 4],
}

/// How hard to search. A field that is 0 takes the gallery's default, and so do all if the pointer
/// is NULL.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CloudgapSearch {
    /// The most references to solve for. By default there is no limit.
    pub solves: u32,
    /// In a yaw search, try every angle for every reference, and not only those that the network picks.
    pub exhaustive: bool,
    /// A reference farther than this is no match. INFINITY lifts the gallery's own.
    pub threshold: f32,
    /// Search over the query's yaw, from this many evenly spaced angles.
    pub turns: u16,
    /// As in CloudgapOptions, for each pair.
    pub share: f32,
    pub tolerance: f32,
    pub max_iterations: u32,
}

/// A reference that is near the query.
#[repr(C)]
pub struct CloudgapMatch {
    /// Its number: 0 for the first that was enrolled.
    pub index: u32,
    /// UTF-8 in the gallery's bytes, with no NUL at its end. Print it with "%.*s".
    pub label: *const c_char,
    pub label_bytes: i32,
    pub distance: f32,
    /// The true distance is proven to be at least this.
    pub lower: f32,
    /// The true distance is proven to be at most this.
    pub upper: f32,
    /// Whether the bounds meet the tolerance. If not, `distance` is an estimate.
    pub converged: bool,
    /// The rotation of the query at which the distance holds, in radians.
    pub yaw: f32,
}

/// How a search went.
#[repr(C)]
pub struct CloudgapFound {
    /// The matches that were written, nearest first. 0 means "none of these", if it is `decided`.
    pub matches: usize,
    /// The references that a solver was started on.
    pub solves: u32,
    /// Whether every other reference is proven to be no nearer.
    pub proven: bool,
    /// Whether it is undecided, and the clouds are unlike the model's training data.
    pub unfamiliar: bool,
    /// Whether the search reached its answer. If not, a budget ran out or rounding leaves it open.
    pub decided: bool,
}

fn options(gallery: &Gallery, search: Option<&CloudgapSearch>) -> Options {
    let (search, own) = (search.copied().unwrap_or_default(), gallery.options());
    let base = match search.exhaustive {
        true => Options::EXHAUSTIVE,
        false => own,
    };
    Options {
        solves: or(search.solves, base.solves),
        shortlist: match search.solves {
            0 => base.shortlist,
            solves => Options::screened(solves).shortlist,
        },
        threshold: match search.threshold {
            0.0 => own.threshold,
            f32::INFINITY => None,
            threshold => Some(threshold),
        },
        turns: search.turns,
        solve: Solve {
            share: or(search.share, base.solve.share),
            tolerance: or(search.tolerance, base.solve.tolerance),
            max_iterations: or(search.max_iterations, base.solve.max_iterations),
        },
        ..base
    }
}

/// Checks a `.cgg` file, in one pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_gallery_open(
    gallery: Option<&mut MaybeUninit<CloudgapGallery>>,
    file: *const u8,
    bytes: usize,
) -> CloudgapStatus {
    open(gallery, || Ok(Gallery::from_bytes(slice(file, bytes)?)?))
}

/// Screens with `model`, for a gallery that does not carry the one that sketched it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_gallery_use_model(
    gallery: *mut CloudgapGallery,
    model: *const CloudgapModel,
) -> CloudgapStatus {
    status(|| {
        let gallery = view_mut(gallery)?;
        *gallery = gallery.with_model(*CloudgapModel::net(model)?)?;
        Ok(())
    })
}

/// Says that queries are measured from `origin`, which has four values, and not from 0. Call it once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_gallery_use_origin(
    gallery: *mut CloudgapGallery,
    origin: *const f64,
) -> CloudgapStatus {
    status(|| {
        let gallery = view_mut(gallery)?;
        *gallery = gallery.with_origin(*given(slice(origin, ORIGIN_AXES)?.first_chunk())?);
        Ok(())
    })
}

/// Describes a gallery.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_gallery_info(
    gallery: *const CloudgapGallery,
    info: Option<&mut MaybeUninit<CloudgapGalleryInfo>>,
) -> CloudgapStatus {
    answer(info, || {
        let gallery = view(gallery)?;
        Ok(CloudgapGalleryInfo {
            references: gallery.len(),
            dims: gallery.settings().dims.into(),
            most_points: gallery.most_points(),
            metric: gallery.settings().metric.into(),
            screened: gallery.net().is_some(),
            origin: gallery.header().origin,
        })
    })
}

/// The least memory to find `top` matches for a query of up to `points`, or 0 if the gallery is not
/// open. More can make it faster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_search_words(
    gallery: *const CloudgapGallery,
    points: usize,
    search: Option<&CloudgapSearch>,
    top: usize,
) -> usize {
    view(gallery).map_or(0, |gallery| {
        let points = gallery.settings().recipe.most_left(points);
        let sizes = gallery.sizes(points, &options(gallery, search), top);
        (sizes.local_words()).saturating_add(top.saturating_mul(MATCH_WORDS))
    })
}

/// Takes a query through the gallery's recipe, and writes up to `top` matches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_search(
    gallery: *const CloudgapGallery,
    query: Option<&mut CloudgapFrame>,
    search: Option<&CloudgapSearch>,
    memory: *mut u64,
    words: usize,
    matches: *mut CloudgapMatch,
    top: usize,
    found: Option<&mut MaybeUninit<CloudgapFound>>,
) -> CloudgapStatus {
    answer(found, || {
        let gallery = view(gallery)?;
        let matches = slice_mut(matches.cast::<MaybeUninit<CloudgapMatch>>(), top)?;
        let parts = slice_mut(memory, words)?.split_at_mut_checked(top.saturating_mul(MATCH_WORDS));
        let (held, memory) = parts.ok_or(CloudgapStatus::Workspace)?;
        let held = held.as_mut_ptr().cast::<Match>();
        (0..top).for_each(|place| held.add(place).write(Match::EMPTY));
        CloudgapFrame::with(query, |query| {
            gallery.localise(query)?;
            let gallery = &gallery.local();
            let options = options(gallery, search);
            let found = gallery.search(query.cloud()?, &options, slice_mut(held, top)?, memory)?;
            for (to, from) in matches.iter_mut().zip(found.matches) {
                to.write(CloudgapMatch {
                    index: from.index,
                    label: from.label.as_ptr().cast(),
                    label_bytes: from.label.len() as i32,
                    distance: from.distance,
                    lower: from.bounds.lower,
                    upper: from.bounds.upper,
                    converged: from.converged,
                    yaw: from.yaw,
                });
            }
            Ok(CloudgapFound {
                matches: found.matches.len(),
                solves: found.solves,
                proven: found.proven,
                unfamiliar: found.unfamiliar,
                decided: found.decided,
            })
        })
    })
}
