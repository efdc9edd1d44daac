use contact_mesh::{CollisionMesh, Defect, Filter};

use crate::{POINTS, SQUARE};

#[test]
fn a_square_with_a_rod_and_a_particle() {
    let points = [&POINTS[..], &[[5.0; 3]]].concat();
    let builder = CollisionMesh::builder(&points)
        .faces(&SQUARE)
        .edges(&[[4, 0], [2, 1]]);
    let mesh = builder.particles(true).build().unwrap();
    assert_eq!(
        mesh.edges(),
        [[4, 0], [2, 1], [0, 1], [0, 2], [0, 3], [2, 3]]
    );
    assert_eq!(mesh.face_edges(), [[2, 1, 3], [3, 5, 4]]);
    assert_eq!((mesh.rods(), mesh.particles()), (&[0][..], &[5][..]));
    assert_eq!(
        (mesh.faces_on_edge(3), mesh.faces_at_vertex(3)),
        (&[0, 1][..], &[1][..])
    );
    assert_eq!(mesh.edges_at_vertex(0), [0, 2, 3, 4]);
    assert_eq!(mesh.edge_lengths(), [2.0, 1.0, 1.0, 2f64.sqrt(), 1.0, 1.0]);
    assert_eq!(mesh.face_areas(), [0.5; 2]);
    let (third, sixth) = (1.0 / 3.0, 1.0 / 6.0);
    assert_eq!(
        mesh.edge_measures(),
        [2.0, sixth, sixth, third, sixth, sixth]
    );
    assert_eq!(
        mesh.vertex_measures(),
        [third, sixth, third, sixth, 1.0, 1.0]
    );
    assert_eq!(mesh.defects(), []);
}

#[test]
fn every_2d_edge_is_a_rod() {
    let points = [[0.0, 0.0], [3.0, 4.0], [3.0, 5.0]];
    let mesh = CollisionMesh::builder(&points)
        .edges(&[[0, 1], [1, 2]])
        .build()
        .unwrap();
    assert_eq!((mesh.dimension(), mesh.rods()), (2, &[0, 1][..]));
    assert_eq!(mesh.vertex_measures(), [2.5, 3.0, 0.5]);
}

#[test]
fn three_faces_may_share_an_edge() {
    let mesh = CollisionMesh::builder(&POINTS)
        .faces(&[[0, 1, 2], [0, 2, 3], [2, 0, 4]])
        .build()
        .unwrap();
    assert_eq!(mesh.faces_on_edge(mesh.face_edges()[2][0]), [0, 1, 2]);
}

#[test]
fn an_empty_mesh_has_no_cells() {
    let mesh = CollisionMesh::<3>::builder(&[]).build().unwrap();
    assert_eq!(
        (mesh.vertex_count(), mesh.edges().len(), mesh.faces().len()),
        (0, 0, 0)
    );
}

#[test]
fn repeated_cells_are_left_out_and_listed() {
    let builder = CollisionMesh::builder(&POINTS).faces(&[[0, 1, 2], [2, 1, 0], [2, 3, 3]]);
    let mesh = builder.edges(&[[0, 1], [1, 0], [4, 4]]).build().unwrap();
    use Defect::*;
    assert_eq!(
        mesh.defects(),
        [
            DuplicateEdge(1),
            RepeatedEnd(2),
            DuplicateFace(1),
            RepeatedCorner(2)
        ]
    );
    assert_eq!(mesh.faces(), [[0, 1, 2]]);
    assert_eq!(
        (mesh.edges()[mesh.rods()[0] as usize], mesh.particles()),
        ([2, 3], &[4][..])
    );
}

#[test]
fn collapsed_cells_are_kept_with_finite_measures() {
    let points = [[0.0; 3], [0.0; 3], [1.0, 0.0, 0.0]];
    let builder = CollisionMesh::builder(&points)
        .faces(&[[0, 1, 2]])
        .edges(&[[0, 1]]);
    let mesh = builder.bodies(&[0; 3], &[0.1]).build().unwrap();
    assert_eq!(mesh.defects(), [Defect::ZeroArea(0), Defect::ZeroLength(0)]);
    assert_eq!(
        (mesh.faces().len(), mesh.vertex_measures()),
        (1, &[0.0; 3][..])
    );
    assert_eq!(mesh.separation(0, 0), 0.0);
}

#[test]
fn thickness_adds_between_bodies_and_is_capped_within_one() {
    let build = |half| {
        let builder = CollisionMesh::builder(&POINTS)
            .faces(&SQUARE)
            .particles(true)
            .obstacles(&[4]);
        builder
            .bodies(&[0, 0, 0, 0, 1], &[half, 0.25])
            .build()
            .unwrap()
    };
    let (thin, thick) = (build(0.125), build(1.0));
    assert_eq!(thin.obstacles(), [false, false, false, false, true]);
    assert_eq!(
        [
            thin.separation(0, 0),
            thin.vertex_separation(4, 1),
            thin.separation(1, 1)
        ],
        [0.25, 0.375, 0.5]
    );
    // Half the height over the diagonal.
    assert_eq!(
        [thick.separation(0, 0), thick.separation(0, 1)],
        [0.5 / 2f64.sqrt(), 1.25]
    );
}

#[test]
fn a_filter_allows_cells_if_it_allows_any_two_of_their_vertices() {
    let build = |filter| {
        CollisionMesh::builder(&POINTS)
            .faces(&SQUARE)
            .particles(true)
            .filter(filter)
            .build()
            .unwrap()
    };
    let whole = build(Filter::groups(&[7, 7, 7, 7, 3], &[[7, 3]]));
    assert!(!whole.filter_allows(&[4], &[0, 1, 2]) && whole.filter_allows(&[3], &[0, 1, 2]));
    assert!(whole.has_filter() && !whole.filter_cuts_bodies());
    let by_groups = Filter::groups(&[0, 0, 0, 1, 0], &[[0, 0]]);
    for cutting in [
        by_groups,
        Filter::predicate(|low, high| (low, high) == (3, 4)),
    ]
    .map(build)
    {
        assert!(
            !cutting.filter_allows(&[4], &[0, 1, 2]) && cutting.filter_allows(&[4], &[0, 2, 3])
        );
        assert!(cutting.filter_cuts_bodies());
    }
}

#[test]
fn only_clones_share_an_id() {
    let [first, second] = [(); 2].map(|()| {
        CollisionMesh::builder(&POINTS[..4])
            .faces(&SQUARE)
            .build()
            .unwrap()
    });
    assert!(first.id() == first.clone().id() && first.id() != second.id());
}
