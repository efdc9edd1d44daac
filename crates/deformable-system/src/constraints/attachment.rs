//! `C = x − (Σ wᵢ xᵢ + height · n + offset)`: a point stays at its place on, or above, a cell.

use std::sync::Arc;

use deformable_model::{Binding, Controls};
use glam::{DMat3, DVec3};

use super::{Block, Constraint, Row, Rows};

/// Binds its first point to the cell of the others.
#[derive(Debug)]
pub struct Attachment {
    /// In the numbering of the points.
    binding: Binding,
    compliance: f64,
}

impl Attachment {
    /// A spring of no length between two points, with this compliance in m/N.
    pub fn between_points(compliance: f64) -> Self {
        Self {
            binding: Binding::to_vertex(0, 1),
            compliance,
        }
    }

    pub(crate) fn block(mut binding: Binding) -> Block {
        let mut points = vec![std::mem::take(&mut binding.vertex)];
        for corner in &mut binding.cell {
            if points.last() != Some(corner) {
                points.push(*corner);
            }
            *corner = points.len() as u32 - 1;
        }
        Block::new(
            points,
            Self {
                binding,
                compliance: 0.0,
            },
        )
    }
}

impl Constraint for Attachment {
    fn rows(&self, points: &[DVec3], _: &Controls, _: f64, rows: &mut Rows) {
        let (target, slopes) = self.binding.target(bytemuck::cast_slice(points));
        for (k, axis) in DVec3::AXES.into_iter().enumerate() {
            let gradient = rows.push(Row {
                compliance: self.compliance,
                ..Row::exact(points[0][k] - target[k])
            });
            gradient[0] = axis;
            for (corner, slope) in self.binding.cell.into_iter().zip(&slopes) {
                gradient[corner as usize] -= DMat3::from_cols_array_2d(slope).row(k);
            }
        }
    }

    fn restarted(&self, points: &[DVec3]) -> Option<Arc<dyn Constraint>> {
        let binding = Binding::new(0, self.binding.cell, bytemuck::cast_slice(points));
        Some(Arc::new(Self { binding, ..*self }))
    }
}
