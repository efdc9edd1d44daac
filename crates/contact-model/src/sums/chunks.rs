use std::ops::Range;

use rayon::prelude::*;

/// One reusable result per fixed-size chunk of some work. Read in order, the results do not depend
/// on the number of threads.
#[derive(Clone, Debug, Default)]
pub struct Chunks<T> {
    results: Vec<T>,
    used: usize,
}

impl<T: Default + Send> Chunks<T> {
    /// Runs `work` on each chunk of `0..count` in parallel, with what that chunk left last time.
    pub fn run(
        &mut self,
        count: usize,
        size: usize,
        work: impl Fn(Range<usize>, &mut T) + Sync,
    ) -> &[T] {
        self.used = count.div_ceil(size);
        self.results
            .resize_with(self.used.max(self.results.len()), T::default);
        let results = &mut self.results[..self.used];
        results
            .par_iter_mut()
            .enumerate()
            .for_each(|(chunk, result)| work(chunk * size..count.min((chunk + 1) * size), result));
        results
    }

    /// The results of the last run.
    pub fn results(&self) -> &[T] {
        &self.results[..self.used]
    }
}

impl<T: Copy + Send> Chunks<Vec<T>> {
    /// Appends to `out` what `work` pushes for each chunk of `items`, in order.
    pub fn append<I: Sync>(
        &mut self,
        items: &[I],
        size: usize,
        out: &mut Vec<T>,
        work: impl Fn(&[I], &mut Vec<T>) + Sync,
    ) {
        let results = self.run(items.len(), size, |span, result| {
            result.clear();
            work(&items[span], result);
        });
        results
            .iter()
            .for_each(|result| out.extend_from_slice(result));
    }
}
