//! Where points lie on meshes.

use broadphase_lbvh::{Aabb, Bvh};
use glam::{DMat3, DVec3};

pub(crate) fn corners<const N: usize>(positions: &[[f64; 3]], cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| positions[vertex as usize].into())
}

/// The lowest and the highest corner of the box around `positions`.
pub(crate) fn bounds(positions: &[[f64; 3]]) -> [DVec3; 2] {
    let grow = |[low, high]: [DVec3; 2], &point: &[f64; 3]| {
        [low.min(point.into()), high.max(point.into())]
    };
    positions
        .iter()
        .fold([DVec3::INFINITY, DVec3::NEG_INFINITY], grow)
}

/// The weights of the corners of a simplex that give its point nearest to `point`, and the distance.
pub(crate) fn nearest(simplex: &[DVec3], point: DVec3) -> (Vec<f64>, f64) {
    let side = |k: usize| {
        simplex
            .get(k + 1)
            .map_or(DVec3::ZERO, |&corner| corner - simplex[0])
    };
    let sides = DMat3::from_cols(side(0), side(1), side(2));
    let padding = DVec3::from([1, 2, 3].map(|k| f64::from(k >= simplex.len())));
    let gram = sides.transpose() * sides + DMat3::from_diagonal(padding);
    let along = gram.inverse() * (sides.transpose() * (point - simplex[0]));
    let weights = [1.0 - along.element_sum(), along.x, along.y, along.z][..simplex.len()].to_vec();
    if weights.iter().all(|&weight| weight >= 0.0) {
        return (weights, (sides * along).distance(point - simplex[0]));
    }
    // The nearest point is on a facet that faces `point`.
    let facing = (0..simplex.len()).filter(|&k| weights[k] < 0.0 || weights[k].is_nan());
    let on_facets = facing.map(|left_out| {
        let (mut weights, distance) = nearest(
            &[&simplex[..left_out], &simplex[left_out + 1..]].concat(),
            point,
        );
        weights.insert(left_out, 0.0);
        (weights, distance)
    });
    on_facets
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or((weights, f64::INFINITY))
}

/// Which of `points` lie on one of `triangles`, to within rounding.
pub(crate) fn on_triangles(
    positions: &[[f64; 3]],
    triangles: &[[u32; 3]],
    points: &[[f64; 3]],
) -> Vec<u32> {
    let [low, high] = bounds(positions);
    let slack = 1e-7 * low.distance(high);
    let boxed = |&triangle: &[u32; 3]| {
        let [low, high] = bounds(&triangle.map(|vertex| positions[vertex as usize]));
        Aabb::new(low, high).grown(slack)
    };
    let Ok(tree) = Bvh::new(&triangles.iter().map(boxed).collect::<Vec<_>>()) else {
        return Vec::new();
    };
    let lies_on = |point: [f64; 3]| {
        let mut found = false;
        let test = |t: u32| {
            found |= nearest(&corners(positions, triangles[t as usize]), point.into()).1 <= slack
        };
        tree.query_point(point, test).is_ok() && found
    };
    (0..)
        .zip(points)
        .filter(|&(_, &point)| lies_on(point))
        .map(|(index, _)| index)
        .collect()
}
