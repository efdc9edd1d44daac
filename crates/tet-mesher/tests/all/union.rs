//! Surfaces with cavities, with parts that meet, and with crossings.

use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};

use contact_math::predicates::orient_3d;
use convex_support::{Cylinder, Sphere};
use fastrand::Rng;
use glam::{DQuat, DVec3};
use tet_mesher::{Filling, Mesh, boundary};

use crate::checks::{assert_close, check_cells};
use crate::shapes::{
    area_and_volume, block, corners, filled, joined, mapped, moved, skin, surface,
};

fn cuboid(low: [f64; 3], high: [f64; 3]) -> Mesh {
    let (low, high) = (DVec3::from(low), DVec3::from(high));
    mapped(block([1.0; 3]), |p| {
        DVec3::select(p.cmpgt(DVec3::ZERO), high, low)
    })
}

fn cube(half: f64) -> Mesh {
    block([half; 3])
}

fn all(parts: impl IntoIterator<Item = Mesh>) -> Mesh {
    parts.into_iter().fold(Mesh::default(), joined)
}

fn inward(mut mesh: Mesh) -> Mesh {
    mesh.triangles
        .iter_mut()
        .for_each(|triangle| triangle.swap(1, 2));
    mesh
}

/// As an STL file is after reading.
fn welded(mut mesh: Mesh) -> Mesh {
    for corner in mesh.triangles.as_flattened_mut() {
        let place = mesh.positions[*corner as usize];
        *corner = mesh
            .positions
            .iter()
            .position(|&other| other == place)
            .unwrap() as u32;
    }
    mesh
}

/// Turned, and saved with six decimals.
fn printed(mesh: Mesh) -> Mesh {
    let turn = DQuat::from_axis_angle(DVec3::new(0.6, 0.48, 0.64), 0.9);
    mapped(mesh, |point| (turn * point * 1e6).round() / 1e6)
}

/// How often an edge passes through a triangle.
fn crossings(mesh: &Mesh) -> usize {
    let pierces = |[p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]| {
        let turns = [[a, b], [b, c], [c, a]].map(|[from, to]| orient_3d(p, q, from, to));
        orient_3d(a, b, c, p) * orient_3d(a, b, c, q) < 0.0
            && (turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0))
    };
    let edges = mesh
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let pairs = edges
        .filter(|[a, b]| a < b)
        .flat_map(|edge| mesh.triangles.iter().map(move |&face| (edge, face)));
    let places = pairs.map(|(edge, face)| (corners(mesh, edge), corners(mesh, face)));
    let is_near = |&([p, q], [a, b, c]): &([DVec3; 2], [DVec3; 3])| {
        p.min(q).cmple(a.max(b).max(c)).all() && p.max(q).cmpge(a.min(b).min(c)).all()
    };
    places
        .filter(is_near)
        .filter(|&(edge, face)| pierces(edge, face))
        .count()
}

/// Checks the boundary and the fill against `volume`. Returns the fill's worst quality and its
/// number of separate solids.
#[track_caller]
fn check(given: &Mesh, volume: f64, tolerances: [f64; 2]) -> (f64, usize) {
    let count = given.positions.len();
    let outer = boundary(&given.positions, &given.triangles, 9e-7)
        .unwrap()
        .mesh;
    assert_close(area_and_volume(&outer).1, volume, tolerances[0]);
    let made = filled(given, Filling::default().with_rounding(9e-7)).unwrap();
    let qualities = check_cells(given, &made, volume, tolerances[1]);
    assert!(
        [&outer, &made.mesh]
            .iter()
            .all(|mesh| mesh.positions[..count] == given.positions)
    );
    assert_eq!(crossings(&made.mesh), 0);
    let mut solids: Vec<_> = (0..made.mesh.positions.len()).collect();
    for cell in made
        .mesh
        .tetrahedra
        .iter()
        .map(|cell| cell.map(|v| v as usize))
    {
        let old = cell.map(|vertex| solids[vertex]);
        solids
            .iter_mut()
            .filter(|solid| old.contains(solid))
            .for_each(|solid| *solid = old[0]);
    }
    let solids: BTreeSet<_> = made
        .mesh
        .tetrahedra
        .iter()
        .map(|cell| solids[cell[0] as usize])
        .collect();
    (qualities[0], solids.len())
}

#[test]
fn nested_walls_are_turned_and_nothing_else() {
    for windings in 0..8 {
        let walls = [1.0, 0.7, 0.4].into_iter().enumerate();
        let given = all(walls.map(|(k, half)| {
            if windings >> k & 1 == 1 {
                inward(cube(half))
            } else {
                cube(half)
            }
        }));
        let outer = boundary(&given.positions, &given.triangles, 0.0).unwrap();
        assert_eq!(outer.mesh, all([cube(1.0), inward(cube(0.7)), cube(0.4)]));
        assert!(!outer.is_united && outer.origins.into_iter().eq(0..36));
    }
}

#[test]
fn boxes_that_overlap_or_are_flush_are_one_solid() {
    let slab = |axis: usize, from: f64| {
        let (mut low, mut high) = ([0.0; 3], [1.0; 3]);
        (low[axis], high[axis]) = (from, from + 0.2);
        cuboid(low, high)
    };
    let base = || cuboid([0.0; 3], [2.0, 0.5, 1.0]);
    let eighth = |k: u8| moved(cube(0.5), [k & 1, k >> 1 & 1, k >> 2].map(f64::from));
    for (given, volume) in [
        (
            all([base(), cuboid([0.7, 0.48, 0.2], [1.3, 2.0, 0.8])]),
            1.54,
        ),
        (
            all([base(), inward(cuboid([0.7, 0.5, 0.2], [1.3, 2.0, 0.8]))]),
            1.54,
        ),
        (all([base(), cuboid([0.0; 3], [0.5, 2.0, 1.0])]), 1.75),
        (all([base(), cuboid([0.5, 0.0, 0.2], [1.0, 0.3, 0.8])]), 1.0),
        (
            all([base(), inward(cuboid([0.5, 0.0, 0.2], [1.0, 0.3, 0.8]))]),
            1.0,
        ),
        (all([base(), base()]), 1.0),
        (all([base(), inward(base())]), 1.0),
        (all((0..8).map(eighth)), 8.0),
        (
            all((0..6).map(|k| slab(k / 2, [0.0, 0.8][k % 2]))),
            1.0 - 0.216,
        ),
    ] {
        for given in [welded(given.clone()), printed(given.clone()), given] {
            let (quality, solids) = check(&given, volume, [1e-5; 2]);
            assert!(
                quality > 0.3 && solids == 1,
                "{volume}: {quality}, {solids}"
            );
        }
    }
}

#[test]
fn parts_that_only_lie_close_stay_apart() {
    let given = all([cube(0.5), moved(cube(0.5), [1.000_001, 0.2, 0.0])]);
    assert_eq!(check(&given, 2.0, [1e-12; 2]).1, 2);
}

#[test]
fn boxes_that_meet_along_an_edge_get_a_neck() {
    let given = all([cube(0.5), moved(cube(0.5), [1.0, 1.0, 0.0])]);
    for given in [welded(given.clone()), printed(given)] {
        let (quality, solids) = check(&given, 2.0, [1e-4, 1e-2]);
        assert!(quality > 0.1 && solids == 1, "{quality}");
    }
}

#[test]
fn cavities_and_overlaps_combine() {
    let beside = |half, x| moved(cube(half), [x, 0.0, 0.0]);
    let halves = || {
        all([
            cuboid([-1.0; 3], [0.1, 1.0, 1.0]),
            cuboid([-0.1, -1.0, -1.0], [1.0; 3]),
        ])
    };
    let rod = cuboid([0.0, -0.2, -0.2], [2.0, 0.2, 0.2]);
    for (given, volume) in [
        // In both of two parts.
        (all([cube(1.0), beside(1.0, 0.4), cube(0.3)]), 9.6 - 0.216),
        // Two that overlap.
        (
            all([cube(1.0), beside(0.3, -0.2), beside(0.3, 0.2)]),
            8.0 - 0.36,
        ),
        // With a rod that reaches in from outside.
        (all([cube(1.0), cube(0.5), rod]), 7.0 + 0.16 * 1.5),
        // Across the joint of two parts, where only its winding tells it from a dowel.
        (all([halves(), inward(cube(0.5))]), 7.0),
        (all([halves(), cube(0.5)]), 8.0),
    ] {
        assert!(check(&given, volume, [1e-5; 2]).0 > 0.3, "{volume}");
    }
}

#[test]
fn random_boxes_on_a_grid_fill_the_cells_that_they_cover() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let (mut given, mut cells) = (Mesh::default(), BTreeSet::new());
        for _ in 0..5 {
            let low = [(); 3].map(|()| rng.u8(..3));
            let high = low.map(|from| from + rng.u8(1..3));
            given = joined(given, cuboid(low.map(f64::from), high.map(f64::from)));
            let covered = |cell: &[u8; 3]| (0..3).all(|k| (low[k]..high[k]).contains(&cell[k]));
            cells.extend((0..64).map(|n| [n % 4, n / 4 % 4, n / 16]).filter(covered));
        }
        let given = [welded, printed][seed as usize % 2](given);
        assert!(
            check(&given, cells.len() as f64, [1e-4, 1e-2]).0 > 0.05,
            "{seed}"
        );
    }
}

#[test]
fn curved_parts_have_the_volume_of_their_union() {
    let ball = skin(Sphere::new(1.0).unwrap(), 1e-2);
    let (whole, apart) = (area_and_volume(&ball).1, 1.1_f64);
    let lens = whole * (4.0 + apart) * (2.0 - apart).powi(2) / 16.0;
    let balls = all([ball.clone(), moved(ball, [0.6 * apart, 0.0, 0.8 * apart])]);
    assert!(check(&balls, 2.0 * whole - lens, [3e-3; 2]).0 > 0.1);

    // Equal pipes that cross share Steinmetz's solid, 16 r³ / 3.
    let pipe = skin(Cylinder::new(0.5, 1.0).unwrap(), 3e-3);
    let whole = area_and_volume(&pipe).1;
    let pipes = all([pipe.clone(), mapped(pipe, |p| DVec3::new(p.y, p.z, p.x))]);
    assert!(check(&pipes, 2.0 * whole - 2.0 / 3.0, [3e-3; 2]).0 > 0.1);
}

/// A closed grid over two angles.
fn ring(counts: [u32; 2], place: impl Fn(f64, f64) -> [f64; 3]) -> Mesh {
    let [n, m] = counts;
    let angle = |k: u32, count: u32| TAU * f64::from(k) / f64::from(count);
    let quads = (0..n * m).flat_map(|k| {
        let at = |i: u32, j: u32| (k / m + i) % n * m + (k % m + j) % m;
        [
            [at(0, 0), at(1, 0), at(1, 1)],
            [at(0, 0), at(1, 1), at(0, 1)],
        ]
    });
    surface(
        (0..n * m)
            .map(|k| place(angle(k / m, n), angle(k % m, m)))
            .collect(),
        quads.collect(),
    )
}

/// The volume where the winding number is positive, summed over a grid of columns.
fn wound_volume(mesh: &Mesh) -> f64 {
    const STEP: f64 = 0.02;
    let mut hits = Vec::new();
    for &triangle in &mesh.triangles {
        let [a, b, c] =
            corners(mesh, triangle).map(|p| p / STEP + 0.01 * PI * DVec3::new(1.0, 3.0, 0.0));
        let (low, high) = (a.min(b).min(c).ceil(), a.max(b).max(c));
        for x in low.x as i32..=high.x.floor() as i32 {
            for y in low.y as i32..=high.y.floor() as i32 {
                let column = DVec3::new(x.into(), y.into(), 0.0);
                let areas = DVec3::from(
                    [[b, c], [c, a], [a, b]].map(|[p, q]| (p - column).cross(q - column).z),
                );
                if areas.signum().element_sum().abs() == 3.0 {
                    hits.push((
                        [x, y],
                        areas.dot(DVec3::new(a.z, b.z, c.z)) / areas.element_sum(),
                        areas.x.signum(),
                    ));
                }
            }
        }
    }
    hits.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (mut turns, mut length) = (0.0, 0.0);
    for [below, above] in hits.array_windows() {
        turns -= below.2;
        length += if turns > 0.0 { above.1 - below.1 } else { 0.0 };
    }
    length * STEP.powi(3)
}

#[test]
fn a_surface_that_crosses_itself_holds_what_it_winds_round_without_slivers() {
    let ball = || skin(Sphere::new(1.0).unwrap(), 1.5e-2);
    let rng = &mut Rng::with_seed(1);
    let waist = |u: f64| 1.0 - 0.6 * (-4.0 * u.cos().powi(2)).exp();
    for given in [
        // The two sides of a ring press into each other.
        ring([40, 12], |u, v| {
            [
                (2.0 + 0.5 * v.cos()) * u.cos(),
                (waist(u) + 0.5 * v.cos()) * u.sin(),
                0.5 * v.sin(),
            ]
        }),
        // A ring too fat for its hole, so that many faces pass through two points.
        ring([12, 10], |u, v| {
            [
                (1.0 + 1.1 * v.cos()) * u.cos(),
                (1.0 + 1.1 * v.cos()) * u.sin(),
                v.sin(),
            ]
        }),
        // Two dents pass through each other.
        mapped(ball(), |p| {
            p.with_z(p.z * (0.5 - 0.6 * (-4.0 * p.truncate().length_squared()).exp()))
        }),
        mapped(ball(), |p| {
            p + 0.3 * (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5)
        }),
    ] {
        assert!(crossings(&given) > 0);
        assert!(
            boundary(&given.positions, &given.triangles, 0.0)
                .unwrap()
                .is_united
        );
        let (quality, _) = check(&given, wound_volume(&given), [2e-3, 3e-3]);
        assert!(
            quality > 0.1,
            "{} vertices: {quality}",
            given.positions.len()
        );
    }
}
