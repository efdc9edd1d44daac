//! Buffers that start on a cache line.

/// Numbers in a 64-byte cache line. Every frontal matrix starts on one, so that the dense kernels
/// meet the same alignment, and round alike, in every run.
pub(crate) const LINE: usize = 8;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f64; LINE]);

/// Numbers that start on a cache line.
#[derive(Clone, Default)]
pub(crate) struct Aligned(Vec<Line>);

impl Aligned {
    /// The first `count` numbers, which hold anything finite or stale.
    pub(crate) fn first(&mut self, count: usize) -> &mut [f64] {
        if self.capacity() < count {
            // Freed first, and with room to grow as the pattern changes.
            self.0 = Vec::new();
            self.0 = vec![Line([0.0; LINE]); (count + count / 16).div_ceil(LINE)];
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..count]
    }

    pub(crate) fn capacity(&self) -> usize {
        self.0.len() * LINE
    }

    pub(crate) fn numbers(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}
