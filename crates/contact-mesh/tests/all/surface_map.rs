use contact_math::BlockMatrix;
use contact_mesh::SurfaceMap;

/// Vertex 0 is node 2, and vertex 1 lies between nodes 0 and 2. Node 1 is not used.
fn map() -> SurfaceMap {
    SurfaceMap::from_triplets(
        2,
        3,
        &[(1, 0, 0.25), (0, 2, 1.0), (1, 2, 0.5), (1, 2, 0.25)],
    )
    .unwrap()
}

const NODES: [[f64; 2]; 3] = [[4.0, 8.0], [1.0, 1.0], [0.0, 4.0]];

#[test]
fn blends_positions_and_spreads_gradients() {
    assert_eq!(map().apply(&NODES).unwrap(), [[0.0, 4.0], [1.0, 5.0]]);
    let spread = map().gradient_to_nodes(&[[1.0, 2.0], [4.0, 8.0]]).unwrap();
    assert_eq!(spread, [[1.0, 2.0], [0.0, 0.0], [4.0, 8.0]]);
}

#[test]
fn the_hessian_on_nodes_acts_as_the_three_maps_in_turn() {
    let blocks = [
        (0, 0, [[2.0, 1.0], [1.0, 3.0]]),
        (0, 1, [[1.0, 5.0], [7.0, 2.0]]),
        (1, 0, [[1.0, 7.0], [5.0, 2.0]]),
        (1, 1, [[6.0, 0.0], [0.0, 9.0]]),
    ];
    let (map, on_surface) = (map(), BlockMatrix::from_blocks(2, blocks).unwrap());
    let (mut direct, mut in_turn) = ([[0.0; 2]; 3], [[0.0; 2]; 2]);
    map.hessian_to_nodes(&on_surface)
        .unwrap()
        .add_product(&NODES, &mut direct)
        .unwrap();
    on_surface
        .add_product(&map.apply(&NODES).unwrap(), &mut in_turn)
        .unwrap();
    assert_eq!(map.gradient_to_nodes(&in_turn).unwrap(), direct);
}
