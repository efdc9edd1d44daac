//! Which blocks a sum of local Hessians has, and to which of them each local block goes.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::lists::Lists;
use crate::local_hessian::triangle;

/// The fewest rows that are worth a task.
const GRAIN: usize = 2048;

const UNMET: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Pattern {
    /// For each vertex, its stencils and its place in each.
    incidences: Lists<[u32; 2]>,
    /// Where each stencil begins in `arrivals`.
    starts: Vec<usize>,
    /// For each local block, how many columns its row had met before it met this one. Rows write
    /// their own entries side by side.
    arrivals: Vec<AtomicU32>,
    /// For each row, the place in it of each column on or below the diagonal, in the order met.
    places: Lists,
    parts: Vec<Part>,
}

/// Only scratch space, so a copy starts empty.
impl Clone for Pattern {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Consecutive rows, up to the diagonal.
#[derive(Debug, Default)]
struct Part {
    columns: Lists,
    places: Lists,
    /// For each column its index in `met`, or [`UNMET`] as between rows.
    indices: Vec<u32>,
    met: Vec<u32>,
    sorted: Vec<u32>,
}

impl Pattern {
    /// Replaces `columns` by those of each of `size` rows.
    pub(super) fn find(&mut self, size: usize, stencils: &Lists, columns: &mut Lists) {
        let incidences = stencils.iter().zip(0..).flat_map(|(vertices, stencil)| {
            vertices
                .iter()
                .zip(0..)
                .map(move |(&vertex, place)| (vertex, [stencil, place]))
        });
        self.incidences.regroup(size, incidences);
        let mut blocks = 0;
        self.starts.clear();
        self.starts.extend(stencils.iter().map(|vertices| {
            let end = blocks + triangle(vertices.len());
            std::mem::replace(&mut blocks, end)
        }));
        self.arrivals.resize_with(blocks, AtomicU32::default);

        let rows = size
            .div_ceil(2 * rayon::current_num_threads() - 1)
            .max(GRAIN);
        self.parts.resize_with(size.div_ceil(rows), Part::default);
        self.parts
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, part)| {
                part.columns.clear();
                part.places.clear();
                part.indices.resize(size, UNMET);
                part.met.resize(size + 1, 0);
                for row in index * rows..size.min((index + 1) * rows) {
                    part.push_row(self.incidences[row].iter().map(|&[stencil, place]| {
                        let (stencil, place) = (stencil as usize, place as usize);
                        (
                            &stencils[stencil][..=place],
                            &self.arrivals[self.starts[stencil] + triangle(place)..],
                        )
                    }));
                }
            });

        self.places.clear();
        self.parts
            .iter()
            .for_each(|part| self.places.append(&part.places));
        let lower = self
            .parts
            .iter()
            .flat_map(|part| part.columns.iter())
            .zip(0..);
        columns.regroup(
            size,
            lower.flat_map(|(columns, row)| {
                let mirrored = columns[..columns.len().saturating_sub(1)]
                    .iter()
                    .map(move |&column| (column, row));
                columns
                    .iter()
                    .map(move |&column| (row, column))
                    .chain(mirrored)
            }),
        );
    }

    /// Appends for each block of a stencil's Hessian its index among `columns`.
    #[inline]
    pub(super) fn push_targets(
        &self,
        stencil: usize,
        stencils: &Lists,
        columns: &Lists,
        targets: &mut Vec<usize>,
    ) {
        let mut arrivals = &self.arrivals[self.starts[stencil]..];
        for (place, &row) in stencils[stencil].iter().enumerate() {
            let (start, places) = (columns.starts()[row as usize], &self.places[row as usize]);
            let own = arrivals.split_off(..=place).unwrap_or_default();
            targets.extend(
                own.iter()
                    .map(|arrival| start + places[arrival.load(Relaxed) as usize] as usize),
            );
        }
    }
}

impl Part {
    /// Adds the union of some columns, and notes the arrival of each.
    fn push_row<'a>(&mut self, stencils: impl Iterator<Item = (&'a [u32], &'a [AtomicU32])>) {
        let (indices, met, mut count) = (&mut self.indices[..], &mut self.met[..], 0);
        for (columns, arrivals) in stencils {
            for (&column, arrival) in columns.iter().zip(arrivals) {
                // No branch: a column that was met before is written past the end of the list.
                let known = indices[column as usize];
                met[count as usize] = column;
                indices[column as usize] = known.min(count);
                arrival.store(known.min(count), Relaxed);
                count += u32::from(known == UNMET);
            }
        }
        let met = &mut met[..count as usize];
        met.clone_into(&mut self.sorted);
        self.sorted.sort_unstable();
        for (&column, place) in self.sorted.iter().zip(0..) {
            met[std::mem::replace(&mut indices[column as usize], UNMET) as usize] = place;
        }
        self.columns.push(self.sorted.iter().copied());
        self.places.push(met.iter().copied());
    }
}
