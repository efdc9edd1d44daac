use std::collections::{BTreeMap, BTreeSet};

use convex_support::{Cone, ConvexHull, Cuboid, Cylinder, Rounded, Sphere, Support};
use deformable_model::{Filling, Interior, Mesh, Remeshed};
use fastrand::Rng;
use glam::{DQuat, DVec3};

fn corners<const N: usize>(mesh: &Mesh, cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| mesh.positions[vertex as usize].into())
}

fn skin(shape: impl Support, max_error: f64) -> Mesh {
    let mesh = shape.mesh(max_error).unwrap();
    Mesh::surface(mesh.positions, mesh.triangles)
}

fn block(half_extents: [f64; 3]) -> Mesh {
    skin(Cuboid::new(half_extents).unwrap(), 1.0)
}

fn mapped(mut mesh: Mesh, map: impl FnMut(DVec3) -> DVec3) -> Mesh {
    mesh.positions = mesh
        .positions
        .into_iter()
        .map(DVec3::from)
        .map(map)
        .map(Into::into)
        .collect();
    mesh
}

fn joined(mut first: Mesh, second: Mesh) -> Mesh {
    let offset = first.positions.len() as u32;
    first.positions.extend(second.positions);
    first.triangles.extend(
        second
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| corner + offset)),
    );
    first
}

fn area_and_volume(mesh: &Mesh) -> (f64, f64) {
    let origin = corners(mesh, mesh.triangles[0])[0];
    mesh.triangles
        .iter()
        .fold((0.0, 0.0), |(area, volume), &triangle| {
            let [a, b, c] = corners(mesh, triangle);
            let normal = (b - a).cross(c - a);
            (
                area + normal.length() / 2.0,
                volume + normal.dot(a - origin) / 6.0,
            )
        })
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() <= tolerance,
        "found {found:e}, expected {expected:e}"
    );
}

/// The given vertices stay, edges are short, and generated vertices are where their sources say.
#[track_caller]
fn check_surface(given: &Mesh, made: &Remeshed) {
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
fn check_fill(given: &Mesh, filling: Filling, volume: f64) -> Vec<f64> {
    let made = given.filled(filling).unwrap();
    check_surface(given, &made);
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
    let generated = given.positions.len() as u32..mesh.positions.len() as u32;
    assert!(
        generated
            .chain(given.triangles.as_flattened().iter().copied())
            .all(|vertex| used.contains(&vertex))
    );
    assert_close(total, volume, 1e-5);
    qualities.sort_by(f64::total_cmp);
    assert!(qualities[0] > 0.0);
    assert_close(made.worst_quality.unwrap(), qualities[0], 1e-6);
    qualities
}

#[track_caller]
fn check_default_fill(given: &Mesh) -> Vec<f64> {
    check_fill(given, Filling::default(), area_and_volume(given).1)
}

#[test]
fn a_box_is_filled_well_at_any_size_pose_and_precision() {
    let turn = DQuat::from_axis_angle(DVec3::new(0.6, 0.48, 0.64), 0.9);
    let maps: [&dyn Fn(DVec3) -> DVec3; 5] = [
        &|p| p,
        &|p| p * 1e-6,
        &|p| turn * p * 1e3,
        &|p| turn * p * 0.01 + 1e4,
        &|p| (turn * p + 0.7).as_vec3().as_dvec3(),
    ];
    for map in maps {
        let qualities = check_default_fill(&mapped(block([1.0, 0.5, 0.3]), map));
        assert!(
            qualities[0] > 0.3 && qualities.len() > 100,
            "{} of {}",
            qualities[0],
            qualities.len()
        );
    }
}

#[test]
fn shapes_drawn_with_long_thin_triangles_are_filled_well() {
    for (given, least) in [
        (skin(Cylinder::new(1.0, 2.0).unwrap(), 5e-3), 0.25),
        (skin(Cylinder::new(1.0, 0.03).unwrap(), 1e-3), 0.25),
        (skin(Sphere::new(1.0).unwrap(), 1e-2), 0.25),
        (block([1.0, 1.0, 0.02]), 0.25),
        (skin(Cone::new(1.0, 1.0).unwrap(), 2e-2), 0.05),
        (
            skin(
                Rounded::new(Cuboid::new([0.5, 0.4, 0.3]).unwrap(), 0.2).unwrap(),
                1e-2,
            ),
            0.05,
        ),
    ] {
        let qualities = check_default_fill(&given);
        assert!(
            qualities[0] > least && qualities[qualities.len() / 2] > 0.45,
            "{} vertices: {:?}",
            given.positions.len(),
            &qualities[..3]
        );
    }
}

#[test]
fn the_inside_is_a_body_centred_lattice_with_one_point_per_spacing_cubed() {
    let (given, spacing) = (block([0.5; 3]), 0.08);
    let filling = Filling::default().with_spacing(spacing);
    assert!(check_fill(&given, filling, 1.0)[0] > 0.3);
    let (made, half_side) = (
        given.filled(filling).unwrap(),
        spacing * 2.0_f64.cbrt() / 2.0,
    );
    assert_eq!(made, given.filled(filling).unwrap());
    let scaled = made
        .mesh
        .positions
        .iter()
        .map(|&point| DVec3::from(point) / half_side);
    let core: Vec<_> = scaled
        .filter(|point| point.abs().max_element() < 4.5)
        .collect();
    assert_eq!(core.len(), 5 * 5 * 5 + 4 * 4 * 4);
    assert!(
        core.iter()
            .all(|point| point.abs_diff_eq(point.round(), 1e-12))
    );
}

#[test]
fn cavities_islands_and_separate_parts_follow_the_nesting_whatever_the_winding() {
    let nested = [0.7, 0.4]
        .map(|half| block([half; 3]))
        .into_iter()
        .fold(block([1.0; 3]), joined);
    let mut given = joined(nested, block([0.5; 3]).translated([1.5001, 0.1, 0.2]));
    given
        .triangles
        .iter_mut()
        .step_by(3)
        .for_each(|triangle| triangle.swap(0, 1));
    given.positions.push([0.85, 0.0, 0.0]);
    let volume = 8.0 * (1.0 - 0.343 + 0.064) + 1.0;
    assert!(check_fill(&given, Filling::default().with_spacing(0.3), volume)[0] > 0.2);
}

#[test]
fn a_twisted_prism_that_has_no_tetrahedra_of_its_own_gets_more_vertices() {
    let ring = |z: f64, turn: f64| {
        [0.0, 120.0, 240.0]
            .map(|at: f64| (at + turn).to_radians())
            .map(|at| [at.cos(), at.sin(), z])
    };
    let sides = (0..3).flat_map(|i| {
        [
            [i, (i + 1) % 3, (i + 1) % 3 + 3],
            [i, (i + 1) % 3 + 3, i + 3],
        ]
    });
    let given = Mesh::surface(
        [ring(0.0, 0.0), ring(1.0, 30.0)].concat(),
        sides.chain([[0, 2, 1], [3, 4, 5]]).collect(),
    );
    check_fill(
        &given,
        Filling::default().with_spacing(100.0),
        area_and_volume(&given).1,
    );
}

#[test]
fn jagged_random_solids_are_filled_exactly() {
    let seeds = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let count = rng.usize(..60);
        let random =
            (0..count).map(|_| (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize());
        let directions: Vec<_> = axes.chain(random).map(Into::into).collect();
        let (roughness, squash) = (rng.f64(), DVec3::new(1.0, 1.0, 0.1 + rng.f64()));
        let ball = skin(ConvexHull::new(&directions).unwrap(), 1.0);
        let given = mapped(ball, |point| {
            point * squash * (1.0 - 0.9 * roughness * rng.f64())
        });
        check_fill(
            &given,
            Filling::default().with_spacing(0.3 + rng.f64()),
            area_and_volume(&given).1,
        );
    }
}

#[test]
fn a_triangle_with_no_area_leaves_no_flat_cell() {
    let mut given = block([0.5; 3]);
    for side in [0, 5] {
        let ([a, b, c], middle) = (given.triangles[side], given.positions.len() as u32);
        let [from, to] = corners(&given, [a, b]);
        given.positions.push(from.lerp(to, 0.3).into());
        given.triangles[side] = [a, b, middle];
        given
            .triangles
            .extend([[a, middle, c], [middle, b, c], [a, a, b]]);
    }
    assert!(check_fill(&given, Filling::default(), 1.0)[0] > 0.15);
}

#[test]
fn springs_join_each_grid_point_to_everything_within_a_cube_diagonal() {
    let (given, spacing) = (block([0.5; 3]), 0.125);
    let made = given
        .filled(
            Filling::default()
                .with_spacing(spacing)
                .with_interior(Interior::Springs),
        )
        .unwrap();
    check_surface(&given, &made);
    let (mesh, inner) = (
        &made.mesh,
        made.sources
            .iter()
            .filter(|source| source.is_none())
            .count() as u32,
    );
    assert_eq!(inner, 7 * 7 * 7);
    let count = mesh.positions.len() as u32;
    let pairs = (0..count).flat_map(|a| ((count - inner).max(a + 1)..count).map(move |b| [a, b]));
    let near = pairs.filter(|&pair| {
        let [a, b] = corners(mesh, pair);
        a.distance_squared(b) <= 3.0 * spacing * spacing
    });
    assert_eq!(mesh.segments, near.collect::<Vec<_>>());
}

#[test]
fn resampling_splits_open_and_branching_surfaces_without_cracks() {
    let positions = vec![
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [0.3, 2.0, 0.0],
        [0.5, -0.1, 0.0],
        [0.9, 0.0, 0.7],
        [5.0; 3],
    ];
    let given = Mesh::surface(positions, vec![[0, 1, 2], [1, 0, 3], [0, 1, 4]]);
    let made = given.resampled(0.1).unwrap();
    check_surface(&given, &made);
    let mut uses = BTreeMap::new();
    for (&[a, b, c], &origin) in made.mesh.triangles.iter().zip(&made.origins) {
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize();
        let whole = corners(&given, given.triangles[origin as usize]);
        assert!(normal(corners(&made.mesh, [a, b, c])).abs_diff_eq(normal(whole), 1e-12));
        for [u, v] in [[a, b], [b, c], [c, a]] {
            *uses.entry([u.min(v), u.max(v)]).or_insert(0) += 1;
        }
    }
    let length = |mesh, edge| {
        corners(mesh, edge)
            .into_iter()
            .reduce(|a, b| a - b)
            .unwrap()
            .length()
    };
    let border = uses
        .iter()
        .filter(|(_, uses)| **uses == 1)
        .map(|(&edge, _)| length(&made.mesh, edge));
    let outline = (2..5)
        .flat_map(|apex| [[0, apex], [1, apex]])
        .map(|edge| length(&given, edge));
    assert_close(border.sum(), outline.sum(), 1e-12);
    assert_eq!(given.resampled(3.0).unwrap().mesh, given);
}

#[test]
fn what_cannot_be_filled_is_refused_with_its_cause() {
    let (cube, default) = (block([0.5; 3]), Filling::default());
    let edited = |edit: fn(&mut Mesh)| {
        let mut mesh = cube.clone();
        edit(&mut mesh);
        mesh
    };
    let beside = |offset| joined(cube.clone(), cube.clone().translated(offset));
    let pillow = Mesh::surface(cube.positions.clone(), vec![[0, 1, 2], [2, 1, 0]]);
    for (given, filling, cause) in [
        (
            edited(|mesh| _ = mesh.triangles.pop()),
            default,
            "the surface is open at the edge",
        ),
        (
            edited(|mesh| mesh.triangles.push(mesh.triangles[0])),
            default,
            "3 triangles meet",
        ),
        (
            edited(|mesh| mesh.triangles.clear()),
            default,
            "a surface of triangles is missing",
        ),
        (
            edited(|mesh| mesh.triangles[0][0] = 8),
            default,
            "vertex 8 does not exist",
        ),
        (
            edited(|mesh| mesh.positions[2][0] = f64::NAN),
            default,
            "vertex 2 is not finite",
        ),
        (
            edited(|mesh| mesh.positions.fill([0.0; 3])),
            default,
            "are in the same place",
        ),
        (
            beside([0.3, 0.2, 0.1]),
            default,
            "crosses or touches itself at triangles",
        ),
        (beside([1.0, 0.0, 0.0]), default, "touches itself"),
        (pillow, default, "is there twice"),
        (mapped(cube.clone(), |point| point * 1e200), default, "size"),
        (
            cube.clone(),
            default.with_spacing(0.0),
            "spacing must be finite and positive, got 0",
        ),
        (
            cube.clone(),
            default.with_spacing(0.01),
            "more than 50000 points inside",
        ),
        (
            cube.clone(),
            default.with_spacing(0.1).with_max_interior(100),
            "more than 100 points inside",
        ),
        (
            cube.clone(),
            default.with_spacing(1e-300),
            "more than 4000000 vertices",
        ),
    ] {
        let message = given.filled(filling).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
