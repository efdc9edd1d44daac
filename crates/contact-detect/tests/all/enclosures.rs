use contact_detect::enclosures;
use contact_mesh::CollisionMesh;

/// Octahedra about the origin, each with its radius and body. A negative radius winds it inwards.
/// Their rays run exactly through corners.
fn nested(shells: &[(f64, u32)], omitted_faces: usize) -> Vec<[u32; 2]> {
    let (mut positions, mut faces, mut bodies) = (vec![], vec![], vec![]);
    for &(r, body) in shells {
        let v = positions.len() as u32;
        positions.extend([
            [r, 0., 0.],
            [-r, 0., 0.],
            [0., r, 0.],
            [0., 0., r],
            [0., -r, 0.],
            [0., 0., -r],
        ]);
        faces.extend((0..4).flat_map(|i| {
            [
                [v, v + 2 + i, v + 2 + (i + 1) % 4],
                [v + 1, v + 2 + (i + 1) % 4, v + 2 + i],
            ]
        }));
        bodies.resize(positions.len(), body);
    }
    let builder = CollisionMesh::builder(&positions).faces(&faces[omitted_faces..]);
    let mesh = builder.bodies(&bodies, &[0.0; 3]).build().unwrap();
    enclosures(&mesh, &positions)
        .unwrap()
        .iter()
        .map(|e| [e.inner / 6, e.outer / 6])
        .collect()
}

#[test]
fn a_body_inside_another_is_found_however_they_are_wound() {
    for (outer, inner) in [(3.0, 1.0), (-3.0, 1.0), (3.0, -1.0)] {
        assert_eq!(nested(&[(outer, 0), (inner, 1)], 0), [[1, 0]]);
    }
    assert_eq!(nested(&[(3.0, 0), (1.0, 0)], 0), [[1, 0]]);
    assert_eq!(
        nested(&[(3.0, 0), (2.0, 1), (1.0, 2)], 0),
        [[1, 0], [2, 0], [2, 1]]
    );
}

#[test]
fn a_cavity_is_outside() {
    assert!(nested(&[(3.0, 0), (-2.0, 0), (1.0, 1)], 0).is_empty());
    assert!(nested(&[(3.0, 0), (-2.0, 0), (1.0, 0)], 0).is_empty());
    assert_eq!(
        nested(&[(3.0, 0), (-1.0, 0), (2.0, 1)], 0),
        [[1, 2], [2, 0]]
    );
}

#[test]
fn an_open_surface_holds_nothing() {
    assert!(nested(&[(3.0, 0), (1.0, 1)], 1).is_empty());
}

#[test]
fn particles_in_and_around_a_polygon() {
    let mut positions = vec![[2.5, 0.0], [0.0, 2.5], [-2.5, 0.0], [0.0, -2.5]];
    positions.extend((0..49).map(|i| [f64::from(i % 7 - 3), f64::from(i / 7 - 3)]));
    let builder = CollisionMesh::builder(&positions)
        .edges(&[[0, 1], [2, 1], [2, 3], [3, 0]])
        .particles(true);
    let found: Vec<_> = enclosures(&builder.build().unwrap(), &positions)
        .unwrap()
        .iter()
        .map(|e| e.inner)
        .collect();
    let inside = (0..)
        .zip(&positions)
        .filter(|(_, [x, y])| x.abs() + y.abs() < 2.5)
        .map(|(v, _)| v);
    assert_eq!(found, inside.collect::<Vec<u32>>());
}
