//! Given vertices that a union has left out of every cell. Results show them moving with the body.

use broadphase_lbvh::{Aabb, Bvh};
use deformable_model::Mesh;
use glam::{DMat3, DVec3};

use crate::locate::{bounds, corners};
use crate::provenance::Buried;

/// Those of the vertices of `given` that `mesh`, which is a solid's or a rigid body's, does not use.
pub(super) fn find(given: &[[u32; 3]], mesh: &Mesh) -> Vec<Buried> {
    let mut is_lost = vec![false; mesh.positions.len()];
    given
        .as_flattened()
        .iter()
        .for_each(|&vertex| is_lost[vertex as usize] = true);
    let used = mesh
        .tetrahedra
        .as_flattened()
        .iter()
        .chain(mesh.triangles.as_flattened());
    used.for_each(|&vertex| is_lost[vertex as usize] = false);
    if !is_lost.contains(&true) {
        return Vec::new();
    }
    let cells = if mesh.tetrahedra.is_empty() {
        &vec![far_apart(mesh)]
    } else {
        &mesh.tetrahedra
    };
    let boxes = cells
        .iter()
        .map(|cell| bounds(&cell.map(|vertex| mesh.positions[vertex as usize])));
    let boxes: Vec<_> = boxes.map(|[low, high]| Aabb::new(low, high)).collect();
    let tree = Bvh::new(&boxes).expect("a placed mesh is finite");
    let [low, high] = bounds(&mesh.positions);
    let carry = |vertex: u32| {
        let [point] = corners(&mesh.positions, [vertex]);
        let mut near = Vec::new();
        for reach in (-12..=1).map(|power| low.distance(high) * 2_f64.powi(power)) {
            if near.is_empty() {
                tree.query_box(&Aabb::point(point).grown(reach), |cell| near.push(cell))
                    .ok()?;
            }
        }
        near.sort_unstable();
        let weighted = near
            .into_iter()
            .map(|cell| weights(mesh, cells[cell as usize], point));
        let least = |carriers: &[(u32, f64); 4]| carriers.iter().map(|c| c.1).fold(1.0, f64::min);
        let carriers = weighted.max_by(|a, b| least(a).total_cmp(&least(b)))?;
        Some(Buried { vertex, carriers })
    };
    (0..)
        .zip(is_lost)
        .filter(|&(_, is_lost)| is_lost)
        .filter_map(|(vertex, _)| carry(vertex))
        .collect()
}

/// Barycentric, and negative outside the cell.
fn weights(mesh: &Mesh, cell: [u32; 4], point: DVec3) -> [(u32, f64); 4] {
    let [a, b, c, d] = corners(&mesh.positions, cell);
    let along = DMat3::from_cols(b - a, c - a, d - a).inverse() * (point - a);
    let weights = [1.0 - along.element_sum(), along.x, along.y, along.z];
    std::array::from_fn(|corner| (cell[corner], weights[corner]))
}

/// Four vertices of a closed surface that span much of it. They fix any rigid motion.
fn far_apart(mesh: &Mesh) -> [u32; 4] {
    let (first, place) = (mesh.triangles[0][0], |vertex| {
        corners(&mesh.positions, [vertex])[0]
    });
    let arm = |vertex: u32| place(vertex) - place(first);
    let furthest = |measure: &dyn Fn(DVec3) -> f64| {
        let all = mesh.triangles.as_flattened().iter().copied();
        all.max_by(|&a, &b| measure(arm(a)).total_cmp(&measure(arm(b))))
            .unwrap_or(first)
    };
    let second = furthest(&DVec3::length);
    let third = furthest(&|x| x.cross(arm(second)).length());
    let fourth = furthest(&|x| x.dot(arm(second).cross(arm(third))).abs());
    [first, second, third, fourth]
}
