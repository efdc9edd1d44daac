use contact_math::BlockMatrix;
use contact_mesh::{Boundary, CollisionMesh, Filter, SurfaceMap};

use crate::{POINTS, SQUARE};

#[test]
fn a_bad_mesh_is_refused_with_the_cause() {
    let square = || CollisionMesh::builder(&POINTS[..4]).faces(&SQUARE);
    let builders = [
        CollisionMesh::builder(&POINTS).faces(&SQUARE),
        CollisionMesh::builder(&POINTS[..3]).faces(&SQUARE),
        CollisionMesh::builder(&[[0.0; 3], [0.0, f64::NAN, 0.0]]),
        square().edges(&[[0, 9]]),
        square().obstacles(&[4]),
        square().obstacles(&[1]),
        square().bodies(&[0; 5], &[0.0]),
        square().bodies(&[1; 4], &[0.0]),
        square().bodies(&[0, 0, 0, 1], &[0.0; 2]),
        square().bodies(&[0; 4], &[-1.0]),
        square().bodies(&[0; 4], &[0.0, f64::NAN]),
        square().filter(Filter::groups(&[0; 3], &[])),
    ];
    let flat = CollisionMesh::builder(&[[0.0; 2]; 4])
        .faces(&SQUARE)
        .build()
        .unwrap_err();
    let errors = builders
        .into_iter()
        .map(|builder| builder.build().unwrap_err())
        .chain([flat]);
    insta::assert_snapshot!(errors.map(|error| format!("{error}\n")).collect::<String>());
}

#[test]
fn a_bad_map_is_refused_with_the_cause() {
    let map = SurfaceMap::selection(3, &[2, 0]).unwrap();
    let errors = [
        SurfaceMap::selection(3, &[3]).unwrap_err(),
        SurfaceMap::from_triplets(1, 3, &[(1, 0, 1.0)]).unwrap_err(),
        SurfaceMap::from_triplets(1, 3, &[(0, 0, 1.0), (0, 1, f64::INFINITY)]).unwrap_err(),
        map.apply(&[[0.0; 2]; 2]).unwrap_err(),
        map.apply(&[[0.0; 2], [0.0; 2], [f64::NAN; 2]]).unwrap_err(),
        map.gradient_to_nodes(&[[0.0; 2]; 3]).unwrap_err(),
        map.gradient_to_nodes(&[[0.0; 2], [f64::NAN; 2]])
            .unwrap_err(),
        map.hessian_to_nodes(&BlockMatrix::<2>::zeros(3))
            .unwrap_err(),
    ];
    let boundary = Boundary::of_tetrahedra(3, &[[0, 1, 2, 3]]).unwrap_err();
    insta::assert_snapshot!(
        errors.map(|error| format!("{error}\n")).concat() + &boundary.to_string()
    );
}
