//! Surfaces that do not meet themselves.

use std::collections::BTreeMap;

use convex_support::{Cone, ConvexHull, Cuboid, Cylinder, Rounded, Sphere};
use fastrand::Rng;
use glam::{DQuat, DVec3};
use tet_mesher::{Filling, Interior, Mesh, MeshError, resample};

use crate::checks::{assert_close, check_default_fill, check_fill, check_surface};
use crate::shapes::{
    area_and_volume, block, corners, filled, joined, mapped, moved, skin, surface,
};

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
        filled(&given, filling).unwrap(),
        spacing * 2.0_f64.cbrt() / 2.0,
    );
    assert_eq!(made, filled(&given, filling).unwrap());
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
    let mut given = joined(nested, moved(block([0.5; 3]), [1.5001, 0.1, 0.2]));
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
    let given = surface(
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
    let made = filled(
        &given,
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
    let given = surface(positions, vec![[0, 1, 2], [1, 0, 3], [0, 1, 4]]);
    let made = resample(&given.positions, &given.triangles, 0.1).unwrap();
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
    assert_eq!(
        resample(&given.positions, &given.triangles, 3.0)
            .unwrap()
            .mesh,
        given
    );
}

#[test]
fn what_cannot_be_filled_is_refused_with_its_cause() {
    let (cube, default) = (block([0.5; 3]), Filling::default());
    let edited = |edit: fn(&mut Mesh)| {
        let mut mesh = cube.clone();
        edit(&mut mesh);
        mesh
    };
    let pillow = surface(cube.positions.clone(), vec![[0, 1, 2], [2, 1, 0]]);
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
            "encloses no volume",
        ),
        (pillow, default, "encloses no volume"),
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
        let message = filled(&given, filling).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_spacing_that_a_refusal_names_keeps_to_the_limit() {
    let (cube, few) = (block([0.5; 3]), Filling::default().with_max_interior(300));
    let Err(MeshError::TooManyInside { least, .. }) = filled(&cube, few.with_spacing(0.02)) else {
        panic!("it was not refused");
    };
    assert_close(least, 1.1 / 300_f64.cbrt(), 0.03);
    check_fill(&cube, few.with_spacing(least), 1.0);
}

#[test]
fn slenderness_bounds_the_edges_of_a_wall_by_its_thickness() {
    let (given, thickness) = (block([0.15, 0.001, 0.015]), 0.002);
    let filling = Filling::default().with_spacing(0.05);
    let longest = |filling| {
        let mesh = filled(&given, filling).unwrap().mesh;
        let cells = mesh.tetrahedra.iter().map(|&cell| corners(&mesh, cell));
        let edges = cells.flat_map(|points| points.map(|a| points.map(|b| a.distance(b))));
        edges.flatten().fold(0.0, f64::max)
    };
    assert!(longest(filling) > 15.0 * thickness);
    assert!(longest(filling.with_slenderness(5.0)) < 7.0 * thickness);
}
