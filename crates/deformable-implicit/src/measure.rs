//! What a frame shows beyond the state: energies, contact forces, pressure, stress and strain.

use contact_model::internal::contact_area;
use deformable_model::{Frame, VertexValues};
use glam::{DMat3, DVec3};

use crate::Integrator;
use crate::applied::field_energy;
use crate::balance::Forces;
use crate::contact::Contacts;
use crate::failure::Failure;
use crate::integrator::{Instant, Step};
use crate::objective::Objective;

pub(crate) fn complete(
    frame: &mut Frame,
    objective: &mut Objective,
    now: &Instant,
    forces: &Forces,
) -> Result<(), Failure> {
    (frame.forces, frame.friction) = (forces.tables.all.clone(), forces.tables.friction.clone());
    add_contact(frame, objective, forces);
    // A static step of no length leaves out damping.
    objective.step = Step::new(&objective.nodes, Integrator::Static, now, None, now.time);
    let at = &now.pose.nodes;
    frame.energies.elastic = objective.deform(at).0;
    add_stress(frame, objective);
    objective.contacts.update(at)?;
    frame.energies.contact = objective.contacts.energy();
    frame.least_gap = Some(objective.contacts.least_gap()).filter(|gap| gap.is_finite());
    frame.energies.field = field_energy(&objective.model, &objective.nodes, &objective.step, at)?;
    Ok(())
}

/// Pressure is the size of the normal contact force over the area that a vertex turns towards it.
fn add_contact(frame: &mut Frame, objective: &Objective, forces: &Forces) {
    let (contacts, mut pressures) = (&objective.contacts, vec![[0.0]; frame.positions.len()]);
    for (index, (&vertex, &pressing)) in contacts.vertices.iter().zip(&forces.pressing).enumerate()
    {
        let (pressing, rubbing) = (
            DVec3::from(pressing),
            forces.rubbing.get(index).copied().unwrap_or_default(),
        );
        let area = pressed_area(
            objective,
            &frame.positions,
            index as u32,
            pressing.normalize_or_zero(),
        );
        frame.contact_forces[vertex as usize] = (pressing + DVec3::from(rubbing)).into();
        pressures[vertex as usize] = [if area > 0.0 {
            pressing.length() / area
        } else {
            0.0
        }];
    }
    frame
        .vertex_values
        .push(VertexValues::new("contact_pressure", pressures));
}

/// A third of the faces at a vertex of the collision mesh, projected along the force on it.
fn pressed_area(objective: &Objective, positions: &[[f64; 3]], vertex: u32, along: DVec3) -> f64 {
    let Contacts { mesh, vertices, .. } = &objective.contacts;
    if mesh.faces_at_vertex(vertex).is_empty() {
        return contact_area(mesh, vertex, objective.contacts.range());
    }
    let projected = |&face: &u32| {
        let corners = mesh.faces()[face as usize];
        let [a, b, c] =
            corners.map(|corner| DVec3::from(positions[vertices[corner as usize] as usize]));
        (b - a).cross(c - a).dot(along).abs() / 6.0
    };
    mesh.faces_at_vertex(vertex).iter().map(projected).sum()
}

/// Means by rest volume over the elements at each vertex.
fn add_stress(frame: &mut Frame, objective: &Objective) {
    if objective.elements.is_empty() {
        return;
    }
    let mut sums = vec![(0.0, [DMat3::ZERO; 2]); frame.positions.len()];
    for elements in &objective.elements {
        elements.visit_stresses(&mut |cell| {
            for &vertex in cell.vertices {
                let (volume, [stress, strain]) = &mut sums[vertex as usize];
                *volume += cell.volume;
                *stress += cell.stress * cell.volume;
                *strain += cell.strain * cell.volume;
            }
        });
    }
    let means = |which: usize| {
        let mean = |(volume, tensors): &(f64, [DMat3; 2])| {
            let DMat3 {
                x_axis: x,
                y_axis: y,
                z_axis: z,
            } = tensors[which] / volume.max(f64::MIN_POSITIVE);
            [x.x, y.y, z.z, x.y, y.z, x.z]
        };
        sums.iter().map(mean).collect::<Vec<_>>()
    };
    let von_mises = |&[xx, yy, zz, xy, yz, xz]: &[f64; 6]| {
        let normal = DVec3::new(xx - yy, yy - zz, zz - xx).length_squared();
        [(normal / 2.0 + 3.0 * DVec3::new(xy, yz, xz).length_squared()).sqrt()]
    };
    let stresses = means(0);
    let equivalent = VertexValues::new("von_mises", stresses.iter().map(von_mises).collect());
    frame.vertex_values.extend([
        VertexValues::new("stress", stresses),
        VertexValues::new("strain", means(1)),
        equivalent,
    ]);
}
