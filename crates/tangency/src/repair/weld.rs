use std::collections::HashMap;

use glam::DVec3;

use super::{EdgeTable, Numbered};
use crate::locate::{bounds, corners};

/// A program's arithmetic in single precision parts a seam by at most this share of the mesh's
/// size, or the next share of the edges there if that is less.
const ARITHMETIC: [f64; 2] = [1e-6, 1e-3];
/// Beyond this share of the edges there, a gap is meant, however coarse the file's numbers.
const MEANT: f64 = 1e-2;

/// How far apart two flush faces may lie in a file that rounds to `step`. A whole step is meant.
pub(crate) fn flush_gap(positions: &[[f64; 3]], step: f64) -> f64 {
    let [low, high] = bounds(positions);
    (step * 3_f64.sqrt() / 2.0).min(1e-3 * low.distance(high))
}

/// Like [`representatives`] at the very same place, and also joins open borders and loose ends that
/// differ by rounding to `step`. Closed parts have neither, and so stay apart.
pub(crate) fn seams(
    poses: &[&[[f64; 3]]],
    candidates: &[bool],
    (triangles, segments): (&[[u32; 3]], &[[u32; 2]]),
    step: f64,
) -> Vec<u32> {
    let exact = representatives(poses, candidates, 0.0);
    let (mut triangles, mut segments) = (Numbered::new(triangles), Numbered::new(segments));
    triangles.weld(&exact);
    triangles.remove_collapsed();
    segments.weld(&exact);
    segments.remove_collapsed();
    let length = |edge| {
        let [a, b] = corners(poses[0], edge);
        a.distance(b)
    };
    let (mut is_open, mut longest) = (vec![false; exact.len()], vec![0.0; exact.len()]);
    for &end in segments.cells.as_flattened() {
        is_open[end as usize] ^= true;
    }
    let table = EdgeTable::new(&triangles.cells);
    let sides = table
        .edges()
        .map(|sides| (sides[0].ends, sides.len() % 2 == 1));
    let edges: Vec<_> = sides
        .chain(segments.cells.iter().map(|&ends| (ends, false)))
        .collect();
    for &(ends, is_border) in &edges {
        for end in ends.map(|end| end as usize) {
            is_open[end] |= is_border;
            longest[end] = length(ends).max(longest[end]);
        }
    }
    if !is_open.contains(&true) {
        return exact;
    }
    let [low, high] = bounds(poses[0]);
    let reach = |vertex: usize| {
        let computed = (ARITHMETIC[0] * low.distance(high)).min(ARITHMETIC[1] * longest[vertex]);
        (2.0 * step).max(computed).min(MEANT * longest[vertex])
    };
    // Rounding may have closed the ring round a pole, and left edges without length.
    for (ends, _) in edges
        .into_iter()
        .filter(|&(ends, _)| length(ends) <= reach(ends[0] as usize))
    {
        ends.iter().for_each(|&end| is_open[end as usize] = true);
    }
    let near = within(poses, &is_open, reach);
    exact.iter().map(|&vertex| near[vertex as usize]).collect()
}

/// For each vertex, the first of the `candidates` that stays within `distance` of it in every one
/// of the `poses`. Other vertices stand for themselves. Welds do not chain.
pub(crate) fn representatives(
    poses: &[&[[f64; 3]]],
    candidates: &[bool],
    distance: f64,
) -> Vec<u32> {
    within(poses, candidates, |_| distance)
}

/// The same with a distance for each vertex. The lesser of two counts.
fn within(poses: &[&[[f64; 3]]], candidates: &[bool], reach: impl Fn(usize) -> f64) -> Vec<u32> {
    let chosen = (0..candidates.len()).filter(|&vertex| candidates[vertex]);
    let distance = chosen.map(&reach).fold(0.0, f64::max);
    let together = |a: u32, b: u32| {
        let gap =
            |pose: &&[[f64; 3]]| DVec3::from(pose[a as usize]).distance(pose[b as usize].into());
        poses
            .iter()
            .all(|pose| gap(pose) <= reach(a as usize).min(reach(b as usize)))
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
