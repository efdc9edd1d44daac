//! What a frame shows beyond its tables: contact pressure, stress and strain, and cavities.

use deformable_model::{Frame, Model};
use deformable_system::{Elasticity, contact_pressure};
use glam::DVec3;

use super::XpbdSolver;

/// The contact pressure of a frame's forces. On a surface, their part along its
/// normal counts.
pub fn pressure_of(model: &Model, frame: &Frame) -> deformable_model::VertexValues {
    let mut normals = vec![DVec3::ZERO; frame.positions.len()];
    for triangle in model.triangles() {
        let [a, b, c] = triangle.map(|corner| DVec3::from(frame.positions[corner as usize]));
        let area = (b - a).cross(c - a);
        // Faces count as they face the force, so that one on a rim keeps its direction.
        for &corner in triangle {
            normals[corner as usize] += area
                * area
                    .normalize_or_zero()
                    .dot(frame.contact_forces[corner as usize].into())
                    .powi(3);
        }
    }
    let along = |(normal, &force): (DVec3, &[f64; 3])| {
        normal.try_normalize().map_or(force.into(), |unit| {
            DVec3::from(force).project_onto_normalized(unit)
        })
    };
    contact_pressure(
        model,
        &frame.positions,
        normals
            .into_iter()
            .zip(&frame.contact_forces)
            .map(along)
            .collect(),
    )
}

impl XpbdSolver {
    pub(super) fn add_fields(&mut self, frame: &mut Frame) {
        frame.vertex_values.push(pressure_of(&self.model, frame));
        (self
            .elasticity
            .get_or_insert_with(|| Elasticity::for_stress(&self.model)))
        .measure(&self.model, frame);
        for (body, layout) in self.model.bodies().iter().enumerate() {
            let found = |load: usize| {
                self.object(body)
                    .and_then(|object| object.outcome.pressures.get(load))
                    .copied()
            };
            for (load, applied) in self.loads(body).iter().enumerate() {
                let (own, controls) = (
                    &frame.positions[layout.vertices.clone()],
                    &self.world.state.controls,
                );
                let row = applied.cavity_row(own, controls, frame.time, 0.0);
                frame.cavities.extend(row.map(|mut row| {
                    // A gas is so stiff that its law would magnify the least error in the volume.
                    let exerted = found(load).filter(|_| applied.load.is_sealed());
                    row.pressure = exerted.unwrap_or(row.pressure);
                    row
                }));
            }
        }
    }
}
