//! From C's pointers to Rust's references.

use crate::status::CloudgapStatus as Status;
use core::mem::MaybeUninit;

/// A value, or the code to return.
pub(crate) type Outcome<T> = Result<T, Status>;

/// Runs a call's body, and gives its code.
#[inline(always)]
pub(crate) fn status(body: impl FnOnce() -> Outcome<()>) -> Status {
    body().err().unwrap_or(Status::Ok)
}

/// Runs a call's body, and writes its result to `out` if it succeeds.
#[inline(always)]
pub(crate) fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Outcome<T>,
) -> Status {
    status(|| {
        given(out)?.write(body()?);
        Ok(())
    })
}

pub(crate) fn given<T>(pointer: Option<T>) -> Outcome<T> {
    pointer.ok_or(Status::Null)
}

fn check<T>(start: *const T, len: usize) -> Outcome<()> {
    if start.is_null() {
        Err(Status::Null)
    } else if !start.is_aligned() {
        Err(Status::Misaligned)
    } else if len.saturating_mul(size_of::<T>()) > isize::MAX as usize {
        Err(Status::TooMany)
    } else {
        Ok(())
    }
}

/// `start` points at `len` values, unless `len` is 0.
pub(crate) unsafe fn slice<'a, T>(start: *const T, len: usize) -> Outcome<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ => check(start, len).map(|()| core::slice::from_raw_parts(start, len)),
    }
}

/// `start` points at `len` values that nothing else uses, unless `len` is 0.
pub(crate) unsafe fn slice_mut<'a, T>(start: *mut T, len: usize) -> Outcome<&'a mut [T]> {
    match len {
        0 => Ok(&mut []),
        _ => check(start, len).map(|()| core::slice::from_raw_parts_mut(start, len)),
    }
}

/// As [`slice_mut`], but NULL gives an empty slice: the caller does not want this output.
pub(crate) unsafe fn optional<'a, T>(start: *mut T, len: usize) -> Outcome<&'a mut [T]> {
    slice_mut(start, if start.is_null() { 0 } else { len })
}

/// Storage that C owns, for one of the core's views. It starts with a `u64` for the mark.
pub(crate) trait Handle: Sized {
    type View: Copy;
    /// Tells an open handle from zeros, a failed one, or one of another kind.
    const MARK: u64;
}

#[repr(C)]
struct Marked<T> {
    mark: u64,
    view: MaybeUninit<T>,
}

const fn fits<H: Handle>() -> bool {
    size_of::<Marked<H::View>>() <= size_of::<H>()
        && align_of::<Marked<H::View>>() <= align_of::<H>()
}

/// Fills a handle, or marks it as closed if `body` fails.
#[inline(always)]
pub(crate) fn open<H: Handle>(
    handle: Option<&mut MaybeUninit<H>>,
    body: impl FnOnce() -> Outcome<H::View>,
) -> Status {
    const { assert!(fits::<H>(), "the handle is too small for its view") };
    status(|| {
        // SAFETY: it fits, and its mark is written before anything is read.
        let marked = unsafe { &mut *given(handle)?.as_mut_ptr().cast::<Marked<H::View>>() };
        marked.mark = 0;
        marked.view.write(body()?);
        marked.mark = H::MARK;
        Ok(())
    })
}

/// What [`open`] put in a handle.
pub(crate) unsafe fn view<'a, H: Handle>(handle: *const H) -> Outcome<&'a H::View> {
    let marked = given(handle.cast::<Marked<H::View>>().as_ref())?;
    match marked.mark == H::MARK {
        true => Ok(marked.view.assume_init_ref()),
        false => Err(Status::NotOpen),
    }
}

/// The same, to change it.
pub(crate) unsafe fn view_mut<'a, H: Handle>(handle: *mut H) -> Outcome<&'a mut H::View> {
    view(handle)?;
    Ok((*handle.cast::<Marked<H::View>>()).view.assume_init_mut())
}

/// A setting that C left as 0 takes its default.
pub(crate) fn or<T: Default + PartialEq>(value: T, default: T) -> T {
    match value == T::default() {
        true => default,
        false => value,
    }
}
