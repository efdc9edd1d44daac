//! Opens the few slivers that a narrow gap forces on a solid, by letting its boundary give a little.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat3, DVec3};

use crate::error::MeshError;
use crate::mesh::{Mesh, bounds, corners, edges};
use crate::quality::{cost, quality, relax};
use crate::search::{cross, tree, within};

/// Cells below this quality are slivers.
const SLIVER: f64 = 0.12;
/// If more than this share of the cells are, they belong to the shape, as in a thin wall.
const FEW: f64 = 0.02;
/// A vertex moves by at most this share of the longest edge of a sliver at it.
const REACH: f64 = 0.15;
const PASSES: usize = 8;

/// For each of `vertices`, the cells at it.
fn stars<const N: usize>(
    cells: &[[u32; N]],
    vertices: &BTreeMap<u32, f64>,
) -> BTreeMap<u32, Vec<usize>> {
    let mut stars: BTreeMap<_, _> = vertices
        .keys()
        .map(|&vertex| (vertex, Vec::new()))
        .collect();
    for (index, cell) in cells.iter().enumerate() {
        for corner in cell {
            stars.entry(*corner).and_modify(|star| star.push(index));
        }
    }
    stars
}

/// The face opposite `apex`, counter-clockwise from it.
fn base([a, b, c, d]: [u32; 4], apex: u32) -> [u32; 3] {
    let faces = [[b, d, c], [a, c, d], [a, d, b]];
    faces
        .into_iter()
        .find(|face| !face.contains(&apex))
        .unwrap_or([a, b, c])
}

/// The boundary never comes to cross itself. One of the first `given` vertices that would have to
/// move stays, and a new one takes its cells. Returns the worst quality.
pub(crate) fn run(mesh: &mut Mesh, given: usize) -> Result<f64, MeshError> {
    let mut points: Vec<DVec3> = bytemuck::cast_slice(&mesh.positions).to_vec();
    let rate = |points: &[DVec3], cell: [u32; 4]| {
        let [a, b, c, d] = corners(points, cell);
        quality([a, b, c], d)
    };
    let slivers: Vec<_> = mesh
        .tetrahedra
        .iter()
        .copied()
        .filter(|&cell| rate(&points, cell) < SLIVER)
        .collect();
    let mut reaches = BTreeMap::<u32, f64>::new();
    if slivers.len() as f64 <= 4.0 + FEW * mesh.tetrahedra.len() as f64 {
        for cell @ [a, b, c, d] in slivers {
            let all = edges([a, b, c]).into_iter().chain([[a, d], [b, d], [c, d]]);
            let longest = all
                .map(|edge| corners(&points, edge))
                .map(|[p, q]| p.distance(q))
                .fold(0.0, f64::max);
            for corner in cell {
                let reach = reaches.entry(corner).or_default();
                *reach = reach.max(REACH * longest);
            }
        }
    }
    let (cells, faces) = (
        stars(&mesh.tetrahedra, &reaches),
        stars(&mesh.triangles, &reaches),
    );
    let margin = reaches.values().copied().fold(0.0, f64::max);
    let tree = tree(
        mesh.triangles.iter().map(|&face| corners(&points, face)),
        margin,
    )?;
    let crosses = |points: &[DVec3], &face: &usize| {
        let own = mesh.triangles[face];
        let near = within(&tree, bounds(corners(points, own)));
        near.iter()
            .any(|&other| cross(points, [own, mesh.triangles[other as usize]]))
    };
    let mut moved = BTreeSet::new();
    // Later vertices come first, which spares the given ones.
    for (&vertex, &reach) in (0..PASSES).flat_map(|_| reaches.iter().rev()) {
        let star = || cells[&vertex].iter().map(|&cell| mesh.tetrahedra[cell]);
        if star().all(|cell| rate(&points, cell) >= SLIVER) {
            continue;
        }
        let bases: Vec<_> = star()
            .map(|cell| corners(&points, base(cell, vertex)))
            .collect();
        let (before, old) = (
            star().map(|cell| cost(rate(&points, cell))).sum::<f64>(),
            points[vertex as usize],
        );
        let [home] = mesh.corners([vertex]);
        let (new, after) = relax(&bases, old, DMat3::IDENTITY, |point| {
            point.distance(home) <= reach
        });
        let fits = |&share: &f64| {
            points[vertex as usize] = old.lerp(new, share);
            let now: f64 = star().map(|cell| cost(rate(&points, cell))).sum();
            now < before && !faces[&vertex].iter().any(|face| crosses(&points, face))
        };
        if after < 0.9 * before && [1.0, 0.3].iter().any(fits) {
            moved.insert(vertex);
        } else {
            points[vertex as usize] = old;
        }
    }
    let worst = mesh
        .tetrahedra
        .iter()
        .map(|&cell| rate(&points, cell))
        .fold(1.0, f64::min);
    let mut numbers: Vec<_> = (0..points.len() as u32).collect();
    for vertex in moved.into_iter().map(|vertex| vertex as usize) {
        if vertex < given {
            numbers[vertex] = mesh.positions.len() as u32;
            mesh.positions.push([0.0; 3]);
        }
        mesh.positions[numbers[vertex] as usize] = points[vertex].into();
    }
    let all = mesh
        .tetrahedra
        .as_flattened_mut()
        .iter_mut()
        .chain(mesh.triangles.as_flattened_mut());
    all.for_each(|corner| *corner = numbers[*corner as usize]);
    Ok(worst)
}
