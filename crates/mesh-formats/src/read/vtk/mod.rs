//! VTK's legacy and XML formats. An integer cell array `a` gives the groups `a=1`, `a=2` and so on.

mod arrays;
mod cells;
mod data;
mod legacy;
mod pieces;
mod xml;

use std::collections::BTreeMap;

use super::builder::Builder;
use super::cursor::Cursor;
use crate::error::{Error, Result};
use crate::mesh::Field;

/// An array with more distinct values than this numbers cells and does not name regions.
const MAX_LABELS: usize = 256;

/// Either format turns up under the other's extension.
pub(super) fn parse(bytes: &[u8]) -> Result<Builder> {
    match Cursor::new(bytes).word() {
        [b'<', ..] => xml::parse(bytes),
        _ => legacy::parse(bytes),
    }
}

/// The arrays of one piece of a data set.
#[derive(Default)]
struct Grid {
    positions: Vec<[f64; 3]>,
    connectivity: Vec<i64>,
    /// Where each cell ends in `connectivity`.
    ends: Vec<i64>,
    types: Vec<i64>,
    labels: Vec<(String, Vec<i64>)>,
    fields: Vec<Field>,
}

impl Grid {
    /// Appends cells whose `ends` count from the start of their own `connectivity`.
    fn append(&mut self, ends: &[i64], connectivity: &[i64]) {
        let before = self.connectivity.len() as i64;
        self.ends
            .extend(ends.iter().map(|end| end.saturating_add(before)));
        self.connectivity.extend(connectivity);
    }

    fn start(&self, cell: usize) -> i64 {
        cell.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    fn loses_nodes(&self) -> bool {
        let mut cells = self.types.iter().zip(&self.ends).enumerate();
        cells.any(|(cell, (&cell_type, end))| {
            cells::loses_nodes(cell_type, end.saturating_sub(self.start(cell)) as usize)
        })
    }

    fn add_to(&self, builder: &mut Builder) -> Result<()> {
        let (cells, types) = (self.ends.len(), self.types.len());
        if cells != types {
            return Err(Error::new(format!(
                "there are {cells} cells but {types} cell types"
            )));
        }
        let first = builder.mesh.positions.len();
        builder.mesh.positions.extend(&self.positions);
        let mut tallies = vec![builder.tally()];
        let mut nodes = Vec::new();
        for cell in 0..cells {
            self.nodes(cell, first, &mut nodes)
                .and_then(|()| {
                    for node in &mut nodes {
                        *node = *builder.mesh.copies.get(node).unwrap_or(node);
                    }
                    cells::add(builder, self.types[cell], &nodes)
                })
                .map_err(|cause| Error::new(format!("cell {cell}: {cause}")))?;
            tallies.extend((!self.labels.is_empty()).then(|| builder.tally()));
        }
        for (array, values) in &self.labels {
            if values.len() != cells {
                let note = format!(
                    "the array `{array}` is left out: it has {} values for {cells} cells",
                    values.len()
                );
                builder.mesh.notes.push(note);
                continue;
            }
            let Some(names) = label_names(array, values) else {
                continue;
            };
            for (value, elements) in values.iter().zip(tallies.windows(2)) {
                builder.label(&names[value], elements[0]..elements[1])?;
            }
        }
        Ok(())
    }

    fn nodes(
        &self,
        cell: usize,
        first: usize,
        nodes: &mut Vec<u32>,
    ) -> std::result::Result<(), String> {
        let indices = self
            .connectivity
            .get(self.start(cell) as usize..self.ends[cell] as usize);
        nodes.clear();
        for &index in indices.ok_or("its offset is out of order or past the connectivity")? {
            let points = self.positions.len();
            if !(0..points as i64).contains(&index) {
                return Err(format!(
                    "point {index} is not among the {points} of the file"
                ));
            }
            nodes.push((first + index as usize) as u32);
        }
        Ok(())
    }
}

fn label_names(array: &str, values: &[i64]) -> Option<BTreeMap<i64, String>> {
    let mut names = BTreeMap::new();
    for &value in values {
        names
            .entry(value)
            .or_insert_with(|| format!("{array}={value}"));
        if names.len() > MAX_LABELS {
            return None;
        }
    }
    Some(names)
}
