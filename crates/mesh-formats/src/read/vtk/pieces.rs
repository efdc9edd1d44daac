//! Makes one mesh of the pieces of a file.

use std::collections::{BTreeMap, HashMap};

use super::{Grid, cells};
use crate::error::Result;
use crate::read::builder::Builder;

pub(super) fn assemble(mut pieces: Vec<Grid>) -> Result<Builder> {
    let mut builder = Builder::default();
    builder.corners_only = pieces.iter().any(Grid::loses_nodes);
    // A surface keeps its copies, as along any seam: whether to weld those is the caller's choice.
    let mut types = pieces.iter().flat_map(|piece| &piece.types);
    if pieces.len() > 1 && types.any(|&cell_type| cells::is_volume(cell_type)) {
        let mesh = &mut builder.mesh;
        mesh.copies = copies(&pieces);
        let (count, copies) = (pieces.len(), mesh.copies.len());
        mesh.notes
            .push(format!("{count} pieces joined at {copies} repeated points"));
        pieces.iter_mut().for_each(drop_ghosts);
    }
    for (index, piece) in pieces.iter_mut().enumerate() {
        let fields = std::mem::take(&mut piece.fields);
        if index == 0 {
            builder.mesh.fields = fields;
        } else {
            // Every piece lists the same arrays in the same order.
            for (whole, part) in builder.mesh.fields.iter_mut().zip(fields) {
                if whole.name == part.name {
                    whole.values.extend(part.values);
                }
            }
        }
        piece.add_to(&mut builder)?;
    }
    Ok(builder)
}

/// The points that an earlier piece has too. Those that coincide within one piece stay apart.
fn copies(pieces: &[Grid]) -> BTreeMap<u32, u32> {
    // Adding zero turns −0 into +0.
    let key = |position: &[f64; 3]| position.map(|x| (x + 0.0).to_bits());
    let (mut earlier, mut copies, mut first) = (HashMap::new(), BTreeMap::new(), 0);
    for piece in pieces {
        for (vertex, position) in (first..).zip(&piece.positions) {
            let original = *earlier.entry(key(position)).or_insert(vertex);
            if original < first {
                copies.insert(vertex, original);
            }
        }
        first += piece.positions.len() as u32;
    }
    copies
}

/// Empties the cells that a piece only borrows from its neighbours.
fn drop_ghosts(piece: &mut Grid) {
    const DUPLICATE_CELL: i64 = 1;
    for (name, values) in &piece.labels {
        let mask = match name.as_str() {
            "vtkGhostType" => DUPLICATE_CELL,
            "vtkGhostLevels" => !0,
            _ => continue,
        };
        for (cell_type, value) in piece.types.iter_mut().zip(values) {
            if value & mask != 0 {
                *cell_type = cells::EMPTY;
            }
        }
    }
}
