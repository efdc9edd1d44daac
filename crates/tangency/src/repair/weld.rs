use std::collections::HashMap;

use glam::DVec3;

/// For each vertex, the first of the `candidates` that stays within `distance` of it in every one
/// of the `poses`. Other vertices stand for themselves. Welds do not chain.
pub(crate) fn representatives(
    poses: &[&[[f64; 3]]],
    candidates: &[bool],
    distance: f64,
) -> Vec<u32> {
    let together = |a: u32, b: u32| {
        let gap =
            |pose: &&[[f64; 3]]| DVec3::from(pose[a as usize]).distance(pose[b as usize].into());
        poses.iter().all(|pose| gap(pose) <= distance)
    };
    let mut grid: HashMap<[i64; 3], Vec<u32>> = HashMap::new();
    let mut represent = |vertex: u32, point: [f64; 3]| {
        let near = cells_near(point, distance)
            .filter_map(|cell| grid.get(&cell))
            .flatten();
        near.copied()
            .filter(|&other| together(vertex, other))
            .min()
            .unwrap_or_else(|| {
                grid.entry(cell_of(point, distance))
                    .or_default()
                    .push(vertex);
                vertex
            })
    };
    let vertices = (0..).zip(poses[0]).zip(candidates);
    vertices
        .map(|((vertex, &point), &candidate)| {
            if candidate {
                represent(vertex, point)
            } else {
                vertex
            }
        })
        .collect()
}

fn cell_of(point: [f64; 3], side: f64) -> [i64; 3] {
    // Adding zero turns −0 into +0.
    point.map(|x| {
        if side > 0.0 {
            (x / side).floor() as i64
        } else {
            (x + 0.0).to_bits() as i64
        }
    })
}

fn cells_near(point: [f64; 3], side: f64) -> impl Iterator<Item = [i64; 3]> {
    let (own, offsets) = (
        cell_of(point, side),
        if side > 0.0 { 0..27 } else { 13..14 },
    );
    offsets.map(move |n| {
        std::array::from_fn(|k| own[k].wrapping_add([n % 3, n / 3 % 3, n / 9][k] - 1))
    })
}
