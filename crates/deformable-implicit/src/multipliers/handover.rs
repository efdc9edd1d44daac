//! The forces of rows that are gone, for those that have taken their place.
//!
//! A vertex that slides over an edge changes its row. If the new one began without a load it would
//! have no friction either, and the vertex would slip back and forth without end.

use glam::DVec3;

use super::row::Row;

/// The least cosine between the normals of the two rows,
const ALIGNED: f64 = 0.9;
/// and the greatest distance between their points, over the size of the old one's cells.
const NEAR: f64 = 0.25;

impl Row {
    fn point(&self, points: &[[f64; 3]]) -> DVec3 {
        let corners = self.stencil.gather(points);
        (0..self.stencil.sizes[0])
            .map(|place| corners[place] * self.at.weights[place])
            .sum()
    }
}

/// Both lists are in the order of their keys.
pub(super) fn hand_over(old_rows: &[Row], rows: &mut [Row], points: &[[f64; 3]]) {
    let is_gone = |old: &&Row| {
        old.is_loaded()
            && old.stencil.plane.is_none()
            && old.clearance.thickness == 0.0
            && rows.binary_search_by_key(&old.key, |row| row.key).is_err()
    };
    let gone: Vec<_> = old_rows.iter().filter(is_gone).collect();
    if gone.is_empty() {
        return;
    }
    let between_cells = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.stencil.plane.is_none());
    let mut by_vertex: Vec<_> = between_cells
        .flat_map(|(index, row)| row.stencil.vertices.map(|vertex| (vertex, index)))
        .collect();
    by_vertex.sort_unstable();
    for old in gone {
        let at = |vertex: u32| {
            by_vertex[by_vertex.partition_point(|entry| entry.0 < vertex)..]
                .iter()
                .take_while(move |entry| entry.0 == vertex)
        };
        let (point, corners) = (old.point(points), old.stencil.gather(points));
        let size = [
            corners[0].distance(corners[1]),
            corners[2].distance(corners[3]),
        ]
        .into_iter()
        .filter(|&size| size > 0.0)
        .fold(f64::INFINITY, f64::min);
        let beside = old
            .stencil
            .vertices
            .into_iter()
            .flat_map(at)
            .map(|&(_, index)| (rows[index].point(points).distance(point), index));
        let fitting = beside.filter(|&(distance, index)| {
            distance < NEAR * size && rows[index].at.normal.dot(old.at.normal).abs() > ALIGNED
        });
        if let Some((_, index)) = fitting.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let (heir, left) = (&mut rows[index], old.multiplier);
            let tangential = left.tangential * heir.at.normal.dot(old.at.normal).signum();
            if !heir.is_loaded() {
                (heir.multiplier.is_stuck, heir.multiplier.age) = (left.is_stuck, left.age);
            }
            heir.multiplier.normal += left.normal;
            heir.multiplier.load += left.load;
            heir.multiplier.tangential += tangential;
            heir.trend.dual += tangential;
        }
    }
}
