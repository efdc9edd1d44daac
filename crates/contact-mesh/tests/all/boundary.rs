use contact_mesh::{Boundary, CollisionMesh};
use glam::DVec3;

/// A cube of 4³ unit cells without the cells `hollow`, six positive tetrahedra in each.
fn block(hollow: &[u32]) -> (Vec<[f64; 3]>, Vec<[u32; 4]>) {
    let coordinates = |node: u32| [node % 5, node / 5 % 5, node / 25];
    let cells = (0..125).filter(|node| !coordinates(*node).contains(&4) && !hollow.contains(node));
    let paths = [[1, 6], [6, 5], [5, 30], [30, 25], [25, 26], [26, 1]];
    let tetrahedra =
        cells.flat_map(|first| paths.map(|[b, c]| [0, b, c, 31].map(|step| first + step)));
    (
        (0..125)
            .map(|node| coordinates(node).map(f64::from))
            .collect(),
        tetrahedra.collect(),
    )
}

#[test]
fn faces_point_outwards_and_include_cavities() {
    for (hollow, vertices, area, volume) in [(&[][..], 98, 96.0, 64.0), (&[31], 106, 102.0, 63.0)] {
        let (nodes, tetrahedra) = block(hollow);
        let boundary = Boundary::of_tetrahedra(nodes.len(), &tetrahedra).unwrap();
        let surface = boundary.map().apply(&nodes).unwrap();
        assert!(
            boundary
                .nodes()
                .iter()
                .map(|&node| &nodes[node as usize])
                .eq(&surface)
        );
        let mesh = CollisionMesh::builder(&surface)
            .faces(boundary.cells())
            .build()
            .unwrap();
        assert_eq!(
            (mesh.vertex_count(), mesh.face_areas().iter().sum::<f64>()),
            (vertices, area)
        );
        let corners = mesh
            .faces()
            .iter()
            .map(|face| face.map(|v| DVec3::from(surface[v as usize])));
        assert_eq!(
            corners.map(|[a, b, c]| a.cross(b).dot(c)).sum::<f64>(),
            6.0 * volume
        );
    }
}

#[test]
fn edges_of_a_2d_mesh_keep_their_direction() {
    let fan = Boundary::of_triangles(5, &[[0, 1, 2], [0, 2, 4], [0, 4, 1]]).unwrap();
    assert_eq!(
        (fan.nodes(), fan.cells()),
        (&[1, 2, 4][..], &[[0, 1], [2, 0], [1, 2]][..])
    );
}

#[test]
fn repeated_and_collapsed_elements_leave_the_surface_whole() {
    let (nodes, mut tetrahedra) = block(&[]);
    let clean = Boundary::of_tetrahedra(nodes.len(), &tetrahedra).unwrap();
    let [a, b, c, d] = tetrahedra[0];
    tetrahedra.extend([[b, a, c, d], [a, b, c, c], [d, d, a, a]]);
    assert_eq!(
        Boundary::of_tetrahedra(nodes.len(), &tetrahedra)
            .unwrap()
            .cells(),
        clean.cells()
    );
    let twice = Boundary::of_triangles(3, &[[0, 1, 2], [1, 2, 0], [0, 1, 1]]).unwrap();
    assert_eq!(twice.cells(), [[0, 1], [2, 0], [1, 2]]);
}
