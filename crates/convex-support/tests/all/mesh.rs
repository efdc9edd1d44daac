use std::collections::HashSet;

use convex_support::*;
use fastrand::Rng;
use glam::DVec3;

use crate::common::*;

#[track_caller]
pub(crate) fn assert_closed(vertices: usize, triangles: &[[u32; 3]]) {
    let edges: HashSet<_> = triangles
        .iter()
        .flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
        .collect();
    assert_eq!(
        edges.len(),
        3 * triangles.len(),
        "an edge is used twice the same way"
    );
    assert!(
        edges.iter().all(|&(a, b)| edges.contains(&(b, a))),
        "the surface is open"
    );
    assert_eq!(
        2 * vertices,
        triangles.len() + 4,
        "not a sphere, or a vertex is unused"
    );
}

#[track_caller]
fn check(rng: &mut Rng, shape: &dyn Support, scale: f64, max_error: f64) {
    let mesh = shape.mesh(max_error).unwrap();
    assert_closed(mesh.positions.len(), &mesh.triangles);
    let placed = Placed::new(shape, &Pose::IDENTITY);
    for &position in mesh.positions.iter().step_by(7) {
        assert_near(shape.point_distance(position).distance, 0.0, 1e-8 * scale);
    }
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| DVec3::from(mesh.positions[corner as usize]));
        let normal = (b - a).cross(c - a).normalize();
        assert!(
            placed.reach(normal) - normal.dot(a) <= max_error,
            "a face of {shape:?} is too deep, or faces inward"
        );
    }
    let hull = ConvexHull::new(&mesh.positions).unwrap();
    let missing = |direction: DVec3| {
        placed.reach(direction) - direction.dot(hull.support(direction.into()).into())
    };
    let worst = search_maximum(rng, DVec3::Z, missing);
    assert!(
        worst <= max_error,
        "{shape:?} sticks out by {} times the error",
        worst / max_error
    );
}

#[test]
fn meshes_are_closed_outward_and_within_the_error() {
    let rng = &mut Rng::with_seed(1);
    for (scale, error) in [(1.0, 3.0), (1e-6, 0.05), (1e3, 0.01), (1.0, 0.003)] {
        for kind in 0..KINDS {
            let shape = built_in(rng, kind, scale);
            check(rng, &shape, scale, error * scale);
            check(rng, &Custom(&shape), scale, error * scale);
            check(
                rng,
                &Rounded::new(&shape, 0.1 * scale).unwrap(),
                scale,
                error * scale,
            );
        }
    }
}

#[test]
fn thin_and_flat_shapes_keep_their_rims() {
    let rng = &mut Rng::with_seed(2);
    for radii in [[1.0, 0.7, 0.01], [1.0, 0.02, 0.01], [1.0, 0.5, 0.0]] {
        check(rng, &Custom(Ellipsoid::new(radii).unwrap()), 1.0, 1e-3);
    }
    check(rng, &Cylinder::new(1.0, 0.0).unwrap(), 1.0, 1e-3);
    check(rng, &Cuboid::new([1.0, 0.0, 2.0]).unwrap(), 1.0, 1e-3);
}

#[test]
fn a_custom_polytope_is_meshed_exactly() {
    assert_eq!(
        Custom(Cuboid::new([1.0, 2.0, 3.0]).unwrap())
            .mesh(1e-15)
            .unwrap()
            .positions
            .len(),
        8
    );
}

#[test]
fn impossible_meshes_are_refused() {
    let rng = &mut Rng::with_seed(3);
    for kind in 0..KINDS {
        for max_error in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert!(matches!(
                built_in(rng, kind, 1.0).mesh(max_error),
                Err(Error::Parameter {
                    name: "max_error",
                    ..
                })
            ));
        }
    }
    for kind in 1..=5 {
        assert!(matches!(
            built_in(rng, kind, 1.0).mesh(1e-300),
            Err(Error::MeshTooFine { .. })
        ));
    }
    assert!(matches!(
        Custom(Sphere::new(1.0).unwrap()).mesh(1e-9),
        Err(Error::MeshTooFine { .. })
    ));
    assert_eq!(
        Capsule::new(0.0, 1.0).unwrap().mesh(0.1),
        Err(Error::NoSurface)
    );
    assert_eq!(
        Cone::new(0.0, 1.0).unwrap().mesh(0.1),
        Err(Error::NoSurface)
    );
}
