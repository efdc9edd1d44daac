use convex_support::*;
use fastrand::Rng;
use glam::DVec3;

use crate::common::*;
use crate::mesh::assert_closed;

/// Compares with a scan of the input, along random directions, face normals and the table's seams.
#[track_caller]
pub(crate) fn check(rng: &mut Rng, points: &[[f64; 3]]) -> ConvexHull {
    let hull = ConvexHull::new(points).unwrap();
    if hull.vertices().len() > 2 {
        assert_closed(hull.vertices().len(), hull.triangles());
    }
    assert!(hull.input_indices().is_sorted());
    assert!(
        hull.input_indices()
            .iter()
            .map(|&index| &points[index])
            .eq(hull.vertices())
    );
    let magnitude = points
        .iter()
        .map(|&point| DVec3::from(point).length())
        .fold(0.0, f64::max);
    let mut directions: Vec<_> = (0..400).map(|_| direction(rng)).collect();
    directions.extend(gridded_cube(4, 1.0).into_iter().map(DVec3::from));
    for triangle in hull.triangles().iter().take(100) {
        let [a, b, c] = triangle.map(|corner| DVec3::from(hull.vertices()[corner as usize]));
        directions.push((b - a).cross(c - a).normalize_or(DVec3::X));
    }
    for direction in directions {
        let mut hint = Hint::new(rng.u32(..2 * points.len() as u32));
        let found = hull.support_from(direction.into(), &mut hint);
        assert_eq!(found, hull.vertices()[hint.vertex as usize]);
        let best = points
            .iter()
            .map(|&point| direction.dot(point.into()))
            .fold(f64::MIN, f64::max);
        assert_near(direction.dot(found.into()), best, 1e-12 * magnitude);
    }
    hull
}

fn moved(points: &[[f64; 3]], pose: &Pose) -> Vec<[f64; 3]> {
    points
        .iter()
        .map(|&point| pose.transform_point(point))
        .collect()
}

#[test]
fn every_point_of_a_sphere_is_kept_and_no_inner_one() {
    let rng = &mut Rng::with_seed(1);
    for (count, radius) in [(4, 1.0), (32, 1e-6), (33, 1e3), (1000, 1.0), (30_000, 1.0)] {
        let mut points = ball_points(rng, count, radius);
        let centre = points
            .iter()
            .map(|&point| DVec3::from(point))
            .sum::<DVec3>()
            / count as f64;
        points.extend([points[0], centre.into()]);
        assert_eq!(check(rng, &points).vertices(), &points[..count]);
    }
}

#[test]
fn points_in_faces_and_edges_are_dropped() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..20 {
        let mut points = gridded_cube(6, 1.0);
        rng.shuffle(&mut points);
        assert_eq!(check(rng, &points).vertices().len(), 8);
        let turned = moved(&points, &pose(rng, 100.0));
        assert_eq!(check(rng, &turned).vertices().len(), 8);
    }
}

#[test]
fn noisy_faces_near_twins_and_thin_clouds_give_true_supports() {
    let rng = &mut Rng::with_seed(3);
    for noise in [1e-16, 1e-14, 1e-12, 1e-7] {
        let twice = gridded_cube(5, 1.0).repeat(2);
        let noisy: Vec<_> = twice
            .iter()
            .map(|&point| (DVec3::from(point) + in_cube(rng) * noise).into())
            .collect();
        check(rng, &noisy);
        for squash in [DVec3::new(1.0, 1.0, noise), DVec3::new(1.0, noise, noise)] {
            let thin: Vec<_> = (0..200).map(|_| (direction(rng) * squash).into()).collect();
            let turned = moved(&thin, &pose(rng, 1.0));
            check(rng, &turned);
        }
    }
}

#[test]
fn flat_input_gives_a_polygon_a_segment_or_a_point() {
    let rng = &mut Rng::with_seed(4);
    let pose = pose(rng, 1.0);
    let line: Vec<_> = (0..9).map(|i| [f64::from(i), 0.0, 0.0]).collect();
    for (points, corners) in [
        ([ring(40, 1.0, 0.0), ring(9, 0.5, 0.0)].concat(), 40),
        (line, 2),
        (vec![[1.0; 3]; 3], 1),
    ] {
        let hull = check(rng, &moved(&points, &pose));
        assert_eq!(hull.vertices().len(), corners);
        assert_eq!(hull.mass_properties().unwrap().volume, 0.0);
    }
}

#[test]
fn bad_points_are_named() {
    assert_eq!(ConvexHull::new(&[]).unwrap_err(), Error::NoPoints);
    let error = ConvexHull::new(&[[0.0; 3], [1.0, f64::NAN, 0.0]]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "point 1 must be finite, got [1.0, NaN, 0.0]"
    );
}
