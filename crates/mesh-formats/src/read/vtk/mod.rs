//! VTK's legacy and XML formats. An integer cell array `a` gives the groups `a=1`, `a=2` and so on.

mod data;
pub(super) mod legacy;
pub(super) mod xml;

use std::collections::BTreeMap;

use super::builder::Builder;
use super::cell::Cell;
use crate::error::{Error, Result};

/// An array with more distinct values than this numbers cells and does not name regions.
const MAX_LABELS: usize = 256;

/// The arrays of one piece of an unstructured grid.
#[derive(Default)]
struct Grid {
    positions: Vec<[f64; 3]>,
    connectivity: Vec<i64>,
    /// Where each cell ends in `connectivity`.
    ends: Vec<i64>,
    types: Vec<i64>,
    labels: Vec<(String, Vec<i64>)>,
}

impl Grid {
    fn add_to(mut self, builder: &mut Builder) -> Result<()> {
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
                .and_then(|()| add_cell(builder, self.types[cell], &nodes))
                .map_err(|cause| Error::new(format!("cell {cell}: {cause}")))?;
            tallies.extend((!self.labels.is_empty()).then(|| builder.tally()));
        }
        self.labels.retain(|(_, values)| values.len() == cells);
        for (array, values) in &self.labels {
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
        let start = cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        let indices = self
            .connectivity
            .get(start as usize..self.ends[cell] as usize);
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

fn add_cell(
    builder: &mut Builder,
    cell_type: i64,
    nodes: &[u32],
) -> std::result::Result<(), String> {
    const SAME: [usize; Cell::MAX_NODES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    const LEXICOGRAPHIC: &[usize] = &[0, 1, 3, 2, 4, 5, 7, 6];
    let (cell, order): (Cell, &[usize]) = match cell_type {
        0..=7 => return add_list(builder, cell_type, nodes),
        8 => (Cell::Quadrangle, LEXICOGRAPHIC),
        9 => (Cell::Quadrangle, &SAME),
        10 => (Cell::Tetrahedron, &SAME),
        11 => (Cell::Hexahedron, LEXICOGRAPHIC),
        12 => (Cell::Hexahedron, &SAME),
        13 => (Cell::Prism, &[0, 2, 1, 3, 5, 4]),
        14 => (Cell::Pyramid, &SAME),
        21 => (Cell::QuadraticLine, &SAME),
        22 => (Cell::QuadraticTriangle, &SAME),
        24 => (Cell::QuadraticTetrahedron, &[0, 1, 2, 3, 4, 5, 6, 7, 9, 8]),
        42 => return Err("general polyhedra are not supported".into()),
        _ => {
            return Err(format!(
                "type {cell_type} is not supported; use linear cells"
            ));
        }
    };
    if nodes.len() != cell.nodes() {
        return Err(format!(
            "type {cell_type} has {} points, found {}",
            cell.nodes(),
            nodes.len()
        ));
    }
    let ordered: [u32; Cell::MAX_NODES] =
        std::array::from_fn(|i| if i < nodes.len() { nodes[order[i]] } else { 0 });
    builder.add_cell(cell, &ordered[..nodes.len()]);
    Ok(())
}

/// Points, polylines, strips and polygons, which have any length.
fn add_list(
    builder: &mut Builder,
    cell_type: i64,
    nodes: &[u32],
) -> std::result::Result<(), String> {
    match cell_type {
        1 | 2 => builder.mesh.points.extend(nodes),
        3 | 4 => builder.add_polyline(nodes),
        5 | 7 => builder.add_polygon(nodes)?,
        6 => {
            for (i, strip) in nodes.windows(3).enumerate() {
                builder.add_polygon(&[strip[i % 2], strip[1 - i % 2], strip[2]])?;
            }
        }
        _ => {}
    }
    Ok(())
}
