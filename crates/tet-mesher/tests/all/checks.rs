//! What every result must satisfy.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use tet_mesher::{Filling, Mesh, Remeshed};

use crate::shapes::{area_and_volume, corners, filled};

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() <= tolerance,
        "found {found:e}, expected {expected:e}"
    );
}

/// The given vertices stay, edges are short, and generated vertices are where their sources say.
#[track_caller]
pub(crate) fn check_surface(given: &Mesh, made: &Remeshed) {
    let (mesh, count) = (&made.mesh, given.positions.len());
    assert_eq!(mesh.positions[..count], given.positions);
    assert_eq!(made.sources.len(), mesh.positions.len() - count);
    assert_close(area_and_volume(mesh).0, area_and_volume(given).0, 1e-5);
    for &triangle in &mesh.triangles {
        let [a, b, c] = corners(mesh, triangle);
        assert!(a.distance(b).max(b.distance(c)).max(c.distance(a)) <= made.spacing * 1.000_001);
    }
    let on_surface: BTreeSet<_> = mesh.triangles.as_flattened().iter().collect();
    for (vertex, source) in (count as u32..).zip(&made.sources) {
        assert_eq!(source.is_some(), on_surface.contains(&vertex));
        if let Some(source) = source {
            let [a, b, c] = corners(given, given.triangles[source.triangle as usize]);
            let blend = a + (b - a) * source.weights[1] + (c - a) * source.weights[2];
            assert!(blend.distance(corners(mesh, [vertex])[0]) < 1e-3 * made.spacing);
        }
    }
}

/// Fills a surface and checks that the cells tile exactly `volume`. Returns the sorted qualities.
#[track_caller]
pub(crate) fn check_fill(given: &Mesh, filling: Filling, volume: f64) -> Vec<f64> {
    let made = filled(given, filling).unwrap();
    check_surface(given, &made);
    let used: BTreeSet<_> = made.mesh.tetrahedra.as_flattened().iter().collect();
    assert!(
        given
            .triangles
            .as_flattened()
            .iter()
            .all(|vertex| used.contains(vertex))
    );
    check_cells(given, &made, volume, 1e-5)
}

/// Checks that the cells fit together and tile `volume`. Returns the sorted qualities.
#[track_caller]
pub(crate) fn check_cells(given: &Mesh, made: &Remeshed, volume: f64, tolerance: f64) -> Vec<f64> {
    let mesh = &made.mesh;
    let (mut total, mut qualities, mut faces) = (0.0, Vec::new(), BTreeMap::new());
    let mut count_face = |[a, b, c]: [u32; 3]| {
        let lowest_first = [[a, b, c], [b, c, a], [c, a, b]].into_iter().min().unwrap();
        *faces.entry(lowest_first).or_insert(0) += 1;
    };
    for &cell @ [i, j, k, l] in &mesh.tetrahedra {
        let [a, b, c, d] = corners(mesh, cell);
        let size = (b - a).cross(c - a).dot(d - a) / 6.0;
        let squares = [b - a, c - a, d - a, c - b, d - b, d - c].map(DVec3::length_squared);
        qualities.push(72.0_f64.sqrt() * size / (squares.iter().sum::<f64>() / 6.0).powf(1.5));
        total += size;
        [[i, j, k], [i, l, j], [i, k, l], [j, l, k]]
            .into_iter()
            .for_each(&mut count_face);
    }
    mesh.triangles.iter().copied().for_each(count_face);
    assert!(
        faces
            .iter()
            .all(|(&[a, b, c], &uses)| uses == 1 && faces.contains_key(&[a, c, b]))
    );
    let used: BTreeSet<_> = mesh.tetrahedra.as_flattened().iter().copied().collect();
    let mut generated = given.positions.len() as u32..mesh.positions.len() as u32;
    assert!(generated.all(|vertex| used.contains(&vertex)));
    assert_close(total, volume, tolerance);
    qualities.sort_by(f64::total_cmp);
    assert!(qualities[0] > 0.0);
    assert_close(made.worst_quality.unwrap(), qualities[0], 1e-6);
    qualities
}

#[track_caller]
pub(crate) fn check_default_fill(given: &Mesh) -> Vec<f64> {
    check_fill(given, Filling::default(), area_and_volume(given).1)
}
