//! Pressure from the contact forces on vertices.

use deformable_model::{BodyKind, Model, VertexValues};
use glam::DVec3;

/// The size of the normal contact force on each vertex, over the area that it turns towards that force.
///
/// On a quadratic face a uniform pressure loads only the middles of the sides. So a corner hands
/// its force to those around it, and shows a value that is extrapolated from theirs.
pub fn contact_pressure(
    model: &Model,
    positions: &[[f64; 3]],
    mut forces: Vec<DVec3>,
) -> VertexValues {
    let place = |vertex: u32| DVec3::from(positions[vertex as usize]);
    let area = |a: u32, b: u32, c: u32| (place(b) - place(a)).cross(place(c) - place(a)) / 2.0;
    let faces: Vec<_> = (model.quadratic_faces().iter())
        .map(|&face @ [a, b, c, ab, bc, ca]| {
            (
                face,
                area(a, ab, ca) + area(ab, b, bc) + area(ca, bc, c) + area(ab, bc, ca),
            )
        })
        .collect();
    // Each corner of each face, with the middles beside it and the one opposite, and the face's area.
    let wedges = || {
        faces.iter().flat_map(|&(face, area)| {
            [[0, 3, 5, 4], [1, 3, 4, 5], [2, 4, 5, 3]]
                .map(|places| (places.map(|k| face[k] as usize), area))
        })
    };
    let mut facing = vec![0.0; forces.len()];
    wedges().for_each(|([corner, ..], area)| facing[corner] += area.dot(forces[corner]).abs());
    for ([corner, first, second, _], area) in wedges().filter(|wedge| facing[wedge.0[0]] > 0.0) {
        let part = forces[corner] * (area.dot(forces[corner]).abs() / (2.0 * facing[corner]));
        forces[first] += part;
        forces[second] += part;
    }

    let mut areas = vec![0.0; forces.len()];
    let mut share = |vertices: &[u32], area: DVec3| {
        for &vertex in vertices {
            areas[vertex as usize] +=
                area.dot(forces[vertex as usize].normalize_or_zero()).abs() / 3.0;
        }
    };
    faces
        .iter()
        .for_each(|(face, area)| share(&face[3..], *area));
    for layout in model
        .bodies()
        .iter()
        .filter(|layout| layout.quadratic.is_empty())
    {
        for &corners @ [a, b, c] in &model.triangles()[layout.triangles.clone()] {
            share(&corners, area(a, b, c));
        }
    }
    for (body, layout) in model.scene().bodies.iter().zip(model.bodies()) {
        let width = 2.0 * layout.half_thickness;
        for &[a, b] in &model.segments()[layout.segments.clone()] {
            [a, b]
                .iter()
                .for_each(|&end| areas[end as usize] += width * place(a).distance(place(b)) / 2.0);
        }
        if body.kind == BodyKind::Particles {
            areas[layout.vertices.clone()].fill(width * width);
        }
    }
    let ratio = |amount: f64, area: f64| if area > 0.0 { amount / area } else { 0.0 };
    let mut pressures: Vec<_> = forces
        .iter()
        .zip(areas)
        .map(|(force, area)| [ratio(force.length(), area)])
        .collect();

    let (mut around, mut sums) = (
        vec![DVec3::ZERO; forces.len()],
        vec![[0.0; 2]; forces.len()],
    );
    wedges().for_each(|([corner, first, second, _], _)| {
        around[corner] += forces[first] + forces[second]
    });
    for ([corner, first, second, opposite], area) in wedges() {
        let weight = area.dot(around[corner].normalize_or_zero()).abs();
        // This is exact at the top of a paraboloid, on equilateral faces.
        sums[corner][0] += weight
            * (0.75 * (pressures[first][0] + pressures[second][0]) - 0.5 * pressures[opposite][0]);
        sums[corner][1] += weight;
    }
    wedges().for_each(|([corner, ..], _)| {
        pressures[corner] = [ratio(sums[corner][0].max(0.0), sums[corner][1])]
    });
    VertexValues::new("contact_pressure", pressures)
}
