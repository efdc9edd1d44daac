//! A slice that the tasks of one phase use at once.
//!
//! Seams touch scattered nodes, which `split_at_mut` cannot hand out. The schedule proves instead
//! that the tasks of a phase are disjoint and that every index is in range, once, when it is built.

use std::marker::PhantomData;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shared<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: every access is `unsafe`, and its caller rules out races.
unsafe impl<T: Send + Sync> Send for Shared<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Shared<'_, T> {}

impl<'a, T: Copy> Shared<'a, T> {
    pub(crate) fn new(slice: &'a mut [T]) -> Self {
        Self {
            start: slice.as_mut_ptr(),
            len: slice.len(),
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// Nothing may be written through the result.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) unsafe fn reading(slice: &'a [T]) -> Self {
        Self {
            start: slice.as_ptr().cast_mut(),
            len: slice.len(),
            borrow: PhantomData,
        }
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self {
            start: self.start.wrapping_add(range.start),
            len: range.len(),
            ..self
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn address(self, index: u32) -> *mut T {
        debug_assert!((index as usize) < self.len);
        self.start.wrapping_add(index as usize)
    }

    /// # Safety
    /// `index` must be in range, and no other thread may write that item meanwhile.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) unsafe fn read(self, index: u32) -> T {
        // SAFETY: passed on to the caller.
        unsafe { self.address(index).read() }
    }

    /// # Safety
    /// `index` must be in range, and no other thread may use that item meanwhile.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) unsafe fn write(self, index: u32, value: T) {
        // SAFETY: passed on to the caller.
        unsafe { self.address(index).write(value) }
    }

    /// # Safety
    /// Nothing else may use these items while the result lives.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) unsafe fn part(self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range was just checked; exclusivity is passed on to the caller.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}
