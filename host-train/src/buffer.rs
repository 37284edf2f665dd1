//! Storage for coordinates.

use crate::error::{Error, Result, error};
use cloudgap_core::prepare::Coordinate;
use memmap2::MmapMut;
use std::ops::{Add, Deref, DerefMut};
use std::sync::Mutex;

/// `f32` or `f64`.
pub(crate) trait Float:
    Coordinate + bytemuck::Pod + Add<Output = Self> + Send + Sync
{
    fn round_from(value: f64) -> Self;

    fn widen(self) -> f64;

    fn is_finite(self) -> bool;

    fn all_finite(values: &[Self]) -> bool {
        // With no early exit within a block, so that it vectorises.
        let is_finite = |block: &[Self]| block.iter().fold(true, |all, x| all & x.is_finite());
        values.chunks(1024).all(is_finite)
    }

    /// Whether no point can be missing: all values are finite, and no zero follows another.
    fn all_present(values: &[Self]) -> bool {
        // A finite sum has only finite terms, and adding in lanes is the cheapest pass there is.
        const LANES: usize = 16;
        let zero = Self::zeroed();
        let (rows, rest) = values.as_chunks::<LANES>();
        let (mut sums, mut marks) = ([zero; LANES], [zero; LANES]);
        for row in rows {
            for ((sum, mark), &value) in sums.iter_mut().zip(&mut marks).zip(row) {
                (*sum, *mark) = (*sum + value, mark.marked_if_zero(value));
            }
        }
        let has_zero = !Self::all_finite(&marks) || rest.contains(&zero);
        let pairs = values.iter().zip(values.get(1..).unwrap_or_default());
        (Self::all_finite(&sums) || Self::all_finite(rows.as_flattened()))
            && Self::all_finite(rest)
            && !(has_zero && pairs.fold(false, |any, (&a, &b)| any | ((a == zero) & (b == zero))))
    }

    /// NaN if `value` is 0. In SIMD that is one comparison and one OR.
    fn marked_if_zero(self, value: Self) -> Self;
}

macro_rules! float {
    ($type:ty) => {
        impl Float for $type {
            fn round_from(value: f64) -> Self {
                value as Self
            }

            fn widen(self) -> f64 {
                self.into()
            }

            fn is_finite(self) -> bool {
                self.abs() <= Self::MAX
            }

            fn marked_if_zero(self, value: Self) -> Self {
                Self::from_bits(self.to_bits() | if value == 0.0 { !0 } else { 0 })
            }
        }
    };
}
float!(f32);
float!(f64);

/// A slice of numbers. Large ones ask for huge pages: with small ones, page faults take most of
/// the time of reading a binary file.
#[derive(Debug)]
pub(crate) enum Buffer<T> {
    Heap(Vec<T>),
    Pages { pages: Pages, len: usize },
}

/// Makes room for `more` values. Where memory is capped, that is an error and not an abort.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values
        .try_reserve(more)
        .map_err(|_| no_memory(size_of::<T>() * (values.len() + more)))
}

#[cold]
fn no_memory(bytes: usize) -> Error {
    error!(Limit: "there is no memory to hold {bytes} bytes or more: split or thin the input")
}

const HUGE_PAGE: usize = 2 << 20;

/// The last pages that were given up, which a log's next frame takes: fresh ones are first cleared,
/// and that takes as long as filling them.
static SPARE: Mutex<Option<MmapMut>> = Mutex::new(None);
const SPARE_BYTES: usize = 32 << 20;

/// `None` only while it is dropped.
#[derive(Debug)]
pub(crate) struct Pages(Option<MmapMut>);

impl Pages {
    fn new(bytes: usize) -> Result<Self> {
        let len = bytes.next_multiple_of(HUGE_PAGE);
        let spare = SPARE.lock().ok().and_then(|mut spare| spare.take());
        if let Some(pages) = spare.filter(|pages| (len..2 * len).contains(&pages.len())) {
            return Ok(Self(Some(pages)));
        }
        let pages = MmapMut::map_anon(len).map_err(|_| no_memory(bytes))?;
        // Only advice: small pages work too.
        #[cfg(target_os = "linux")]
        pages.advise(memmap2::Advice::HugePage).ok();
        Ok(Self(Some(pages)))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let pages = self.0.take().filter(|pages| pages.len() <= SPARE_BYTES);
        if let Ok(mut spare) = SPARE.lock() {
            *spare = pages;
        }
    }
}

impl<T: Float> Buffer<T> {
    /// Of any values, for the caller to overwrite.
    pub fn unfilled(len: usize) -> Result<Self> {
        let bytes = len * size_of::<T>();
        Ok(match bytes < 2 * HUGE_PAGE {
            true => Self::Heap(vec![T::zeroed(); len]),
            false => Self::Pages {
                pages: Pages::new(bytes)?,
                len,
            },
        })
    }

    pub fn truncate(&mut self, shorter: usize) {
        match self {
            Self::Heap(values) => values.truncate(shorter),
            Self::Pages { len, .. } => *len = shorter.min(*len),
        }
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self::Heap(values)
    }
}

impl<T: Float> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Pages { pages, len } => {
                &bytemuck::cast_slice(pages.0.as_deref().unwrap_or_default())[..*len]
            }
        }
    }
}

impl<T: Float> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values) => values,
            Self::Pages { pages, len } => {
                &mut bytemuck::cast_slice_mut(pages.0.as_deref_mut().unwrap_or_default())[..*len]
            }
        }
    }
}
