//! Mends what ordinary mesh files get wrong. Vertices are never renumbered.

mod rounding;
mod surface;
mod volume;
mod weld;

pub(crate) use rounding::rounding_step;
pub(crate) use surface::{EdgeTable, Surface, enclosed};
pub(crate) use volume::{TetrahedronFaults, signed_volume, tetrahedron_name};
pub(crate) use weld::{flush_gap, representatives, seams};

pub(crate) fn sorted<const N: usize>(mut cell: [u32; N]) -> [u32; N] {
    cell.sort_unstable();
    cell
}

pub(crate) fn repeats_a_corner<const N: usize>(cell: [u32; N]) -> bool {
    sorted(cell).windows(2).any(|pair| pair[0] == pair[1])
}

/// The cells that have the same corners as an earlier one, in rising order.
pub(crate) fn duplicates<const N: usize>(cells: &[[u32; N]]) -> Vec<u32> {
    let mut keyed: Vec<_> = cells.iter().map(|&cell| sorted(cell)).zip(0..).collect();
    keyed.sort_unstable();
    let mut later: Vec<u32> = keyed
        .windows(2)
        .filter(|pair| pair[0].0 == pair[1].0)
        .map(|pair| pair[1].1)
        .collect();
    later.sort_unstable();
    later
}

/// Cells with the number that each had in the file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbered<const N: usize> {
    pub(crate) cells: Vec<[u32; N]>,
    pub(crate) origins: Vec<u32>,
}

impl<const N: usize> Numbered<N> {
    pub(crate) fn new(cells: &[[u32; N]]) -> Self {
        Self {
            cells: cells.to_vec(),
            origins: (0..cells.len() as u32).collect(),
        }
    }

    /// Removes the cells for which `unwanted` holds, given a cell's index and corners, and returns
    /// their numbers in the file.
    pub(crate) fn remove(&mut self, unwanted: impl Fn(usize, [u32; N]) -> bool) -> Vec<u32> {
        let (mut kept, mut removed) = (Self::default(), Vec::new());
        for (index, (&cell, &origin)) in self.cells.iter().zip(&self.origins).enumerate() {
            if unwanted(index, cell) {
                removed.push(origin);
            } else {
                kept.cells.push(cell);
                kept.origins.push(origin);
            }
        }
        *self = kept;
        removed
    }

    pub(crate) fn remove_collapsed(&mut self) -> Vec<u32> {
        self.remove(|_, cell| repeats_a_corner(cell))
    }

    pub(crate) fn remove_duplicates(&mut self) -> Vec<u32> {
        let later = duplicates(&self.cells);
        self.remove(|index, _| later.binary_search(&(index as u32)).is_ok())
    }

    pub(crate) fn weld(&mut self, representatives: &[u32]) {
        for vertex in self.cells.as_flattened_mut() {
            *vertex = representatives[*vertex as usize];
        }
    }
}
