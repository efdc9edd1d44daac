//! What a frame shows beyond the state: energies, contact forces, pressure, stress and strain.

use contact_model::cells::contact_area;
use deformable_model::{Frame, VertexValues};
use glam::DVec3;

use crate::balance::Forces;
use crate::contact::Contacts;
use crate::history::History;
use crate::objective::Objective;
use deformable_system::{Failure, Instant, Term};

pub(crate) fn complete(
    frame: &mut Frame,
    objective: &mut Objective,
    History {
        now,
        contacts: rows,
        ..
    }: &History,
    forces: &Forces,
) -> Result<(), Failure> {
    (frame.forces, frame.friction) = (forces.tables.all.clone(), forces.tables.friction.clone());
    add_contact(frame, objective, forces);
    let Objective {
        model,
        dofs,
        controls,
        elasticity,
        loading,
        constraints,
        contacts,
        multipliers,
        ..
    } = objective;
    let at = Instant::at_rest(model, dofs, controls, now.time, &now.pose.nodes);
    frame.energies.elastic = elasticity.energy(&at)?.elastic + constraints.energy(&at)?.elastic;
    frame
        .vertex_values
        .extend(elasticity.vertex_values(frame.positions.len()));
    contacts.update(at.positions)?;
    frame.energies.contact = contacts.energy();
    let least_gap =
        contacts
            .least_gap()
            .min(multipliers.least_gap(model, contacts, rows, at.positions));
    frame.least_gap = Some(least_gap).filter(|gap| gap.is_finite());
    frame.energies.field = loading.energy(&at)?.field;
    Ok(())
}

/// Pressure is the size of the normal contact force over the area that a vertex turns towards it.
fn add_contact(frame: &mut Frame, objective: &Objective, forces: &Forces) {
    let (contacts, mut pressures) = (&objective.contacts, vec![[0.0]; frame.positions.len()]);
    for (index, (&vertex, &normal)) in contacts.vertices.iter().zip(&forces.normal).enumerate() {
        let (normal, tangential) = (
            DVec3::from(normal),
            forces.tangential.get(index).copied().unwrap_or_default(),
        );
        if vertex as usize >= frame.positions.len() {
            // An exact sphere shows its force at the vertex nearest to where that acts.
            let own = objective.model.bodies()[contacts.mesh.bodies()[index] as usize]
                .vertices
                .clone();
            let height = |&vertex: &usize| normal.dot(frame.positions[vertex].into());
            if let Some(nearest) = own.min_by(|a, b| height(a).total_cmp(&height(b))) {
                frame.contact_forces[nearest] = (normal + DVec3::from(tangential)).into();
            }
            continue;
        }
        let area = pressed_area(
            objective,
            &frame.positions,
            index as u32,
            normal.normalize_or_zero(),
        );
        frame.contact_forces[vertex as usize] = (normal + DVec3::from(tangential)).into();
        pressures[vertex as usize] = [if area > 0.0 {
            normal.length() / area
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
