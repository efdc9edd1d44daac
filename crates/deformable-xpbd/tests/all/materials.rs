//! Defaults, precedence, mass lumping and validation.

use deformable_xpbd::{Material, Object, ObjectBuilder, SolverMode, World};

use crate::common::*;

const SQUARE: [[f64; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 0.0, 1.0]];
const HALVES: [[u32; 3]; 2] = [[0, 1, 2], [0, 2, 3]];
const CORNER: [[f64; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

fn square(material: Material) -> Object {
    ObjectBuilder::cloth(&SQUARE, &HALVES)
        .material(material)
        .build()
        .unwrap()
}

fn assert_masses(builder: ObjectBuilder, expected: &[f64]) {
    let object = builder.build().unwrap();
    assert_eq!(object.masses().len(), expected.len());
    object.masses().zip(expected).for_each(|(mass, &expected)| {
        assert!(
            mass == expected || (mass - expected).abs() < 1e-15,
            "{mass}"
        )
    });
}

#[test]
fn mass_is_lumped_by_area_or_volume_and_else_evenly() {
    assert_masses(
        ObjectBuilder::cloth(&SQUARE, &HALVES),
        &[1.0 / 3.0, 1.0 / 6.0, 1.0 / 3.0, 1.0 / 6.0],
    );
    assert_masses(
        ObjectBuilder::cloth(&SQUARE, &HALVES).pinned(&[0]),
        &[f64::INFINITY, 1.0 / 6.0, 1.0 / 3.0, 1.0 / 6.0],
    );
    let with_stray = [SQUARE.as_slice(), &[[5.0; 3]]].concat();
    assert_masses(
        ObjectBuilder::cloth(&with_stray, &HALVES),
        &[0.8 / 3.0, 0.8 / 6.0, 0.8 / 3.0, 0.8 / 6.0, 0.2],
    );
    let twins = [CORNER.as_slice(), &[[0.0, 0.0, -3.0]]].concat();
    assert_masses(
        ObjectBuilder::volume(&twins, &[[0, 1, 2, 3], [0, 1, 2, 4]]),
        &[0.25, 0.25, 0.25, 0.0625, 0.1875],
    );
    assert_masses(ObjectBuilder::rope(&SQUARE, &[[0, 1], [1, 2]]), &[0.25; 4]);
}

/// The stiffness of an added spring of length 2.
fn spring_stiffness(material: Material) -> f64 {
    let mut object = ObjectBuilder::particles(&[[0.0; 3], [2.0, 0.0, 0.0]])
        .springs(&[[0, 1]])
        .material(material)
        .build()
        .unwrap();
    object.set_positions(&[[0.0; 3], [3.0, 0.0, 0.0]]).unwrap();
    2.0 * object.elastic_energy()
}

#[test]
fn springs_follow_the_order_of_precedence() {
    for (material, expected) in [
        (material!(), 1e4),
        (material!(distance_stiffness: 50.0), 50.0),
        (
            material!(distance_stiffness: -1.0, distance_compliance: 0.1),
            10.0,
        ),
        (material!(cross_section_area: 3.0), 1e4),
        (
            material!(distance_compliance: 0.1, youngs_modulus: 700.0),
            7.0,
        ),
        (
            material!(youngs_modulus: 700.0, cross_section_area: 3.0),
            1050.0,
        ),
    ] {
        assert_near(spring_stiffness(material), expected, 1e-12);
    }
}

#[test]
fn bending_follows_the_order_of_precedence() {
    let folded = |material| {
        let mut object = square(material);
        object
            .set_positions(&[SQUARE[0], [0.5, 0.5_f64.sqrt(), 0.5], SQUARE[2], SQUARE[3]])
            .unwrap();
        (object.constraint_counts().bends, object.elastic_energy())
    };
    for material in [
        material!(),
        material!(youngs_modulus: 1e5),
        material!(bend_stiffness: -2.0),
    ] {
        assert!(matches!(folded(material), (0, ..1e-20)));
    }
    let unit = folded(material!(bend_stiffness: 1.0)).1;
    assert_near(folded(material!(bend_stiffness: 3.0)).1, 3.0 * unit, 1e-12);
    assert_near(
        folded(material!(bend_stiffness: 3.0, bend_compliance: 0.5)).1,
        2.0 * unit,
        1e-12,
    );
    assert_eq!(folded(material!(bend_compliance: 0.0)).0, 1);
}

#[test]
fn a_modulus_replaces_the_edge_springs() {
    let counts = |object: Object| {
        let counts = object.constraint_counts();
        [counts.springs, counts.triangles, counts.tetrahedra]
    };
    let solid = |material| {
        ObjectBuilder::volume(&CORNER, &[[1, 0, 2, 3]])
            .material(material)
            .build()
            .unwrap()
    };
    assert_eq!(
        [material!(), material!(youngs_modulus: 1.0)]
            .map(square)
            .map(counts),
        [[5, 0, 0], [0, 2, 0]]
    );
    assert_eq!(
        [material!(), material!(youngs_modulus: 1.0)]
            .map(solid)
            .map(counts),
        [[6, 0, 0], [0, 0, 1]]
    );
    assert_eq!(
        (
            solid(material!()).tetrahedra(),
            solid(material!()).triangles().len()
        ),
        (&[[1, 0, 3, 2]][..], 4)
    );
}

fn swing(mut material: Material, mode: SolverMode) -> Vec<[f64; 3]> {
    let (points, triangles) = sheet([1.0; 2], [4; 2], Cut::Irregular);
    material.solver_mode = mode;
    Lone::new(
        ObjectBuilder::cloth(&points, &triangles).pinned(&[0, 4]),
        material,
        DOWN,
    )
    .run(0.01, 0.3)
    .object()
    .positions()
    .into()
}

#[test]
fn pbd_ignores_compliance_and_damping_but_not_drag_or_whether_there_is_bending() {
    for modulus in [-1.0, 1e3] {
        let soft =
            material!(youngs_modulus: modulus, distance_compliance: 1.0, bend_compliance: 1e3);
        let hard = material!(youngs_modulus: 8.0 * modulus, distance_compliance: 1e-3, bend_compliance: 1.0, damping: 0.1);
        let pbd = |material| swing(material, SolverMode::Pbd);
        assert_eq!(pbd(soft), pbd(hard));
        assert_ne!(pbd(soft), swing(soft, SolverMode::Xpbd));
        let (mut dragged, mut limp) = (soft, soft);
        (dragged.air_drag, limp.bend_compliance) = (1.0, -1.0);
        assert!(pbd(soft) != pbd(dragged) && pbd(soft) != pbd(limp));
    }
}

#[test]
fn no_iterations_mean_free_flight() {
    assert_near(
        swing(material!(iterations: 0), SolverMode::Xpbd)[1][1],
        -G * 1e-4 * 30.0 * 31.0 / 2.0,
        1e-12,
    );
}

#[test]
fn each_bad_field_is_named() {
    let message = |material| {
        ObjectBuilder::cloth(&SQUARE, &HALVES)
            .material(material)
            .build()
            .unwrap_err()
            .to_string()
    };
    macro_rules! refuses {
        ($($field:ident: $values:expr),*) => {$(
            for value in $values.into_iter().chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]) {
                assert!(message(material!($field: value)).starts_with(stringify!($field)));
            }
        )*};
    }
    refuses!(
        total_mass: [0.0, -1.0], distance_compliance: [], distance_stiffness: [0.0], bend_compliance: [], bend_stiffness: [],
        youngs_modulus: [], poisson_ratio: [-1.0, 0.5], thickness: [0.0], cross_section_area: [], damping: [-1e-9],
        air_drag: [-1e-9], collision_radius: [0.0]
    );
    assert_eq!(
        message(material!(substeps: 0)),
        "substeps must be at least 1, got 0"
    );
}

#[test]
fn each_bad_element_is_named() {
    let flat = [[0.0; 3], [1.0, 0.0, 0.0], [2.0, 1e-13, 0.0]];
    for (builder, expected) in [
        (
            ObjectBuilder::particles(&[]),
            "an object needs from 1 to 100000000 particles, got 0",
        ),
        (
            ObjectBuilder::particles(&[[0.0; 3], [0.0, f64::NAN, 0.0]]),
            "position 1 must be finite, got [0.0, NaN, 0.0]",
        ),
        (
            ObjectBuilder::cloth(&SQUARE, &[[0, 1, 2], [0, 2, 4]]),
            "triangle 1 names particle 4, but there are 4",
        ),
        (
            ObjectBuilder::volume(&CORNER, &[[0, 1, 2, 1]]),
            "tetrahedron 0 names particle 1 twice",
        ),
        (
            ObjectBuilder::cloth(&flat, &[[0, 1, 2]]),
            "triangle 0 has collapsed; remove it or remesh",
        ),
        (
            ObjectBuilder::volume(&SQUARE, &[[0, 1, 2, 3]]),
            "tetrahedron 0 has collapsed; remove it or remesh",
        ),
        (
            ObjectBuilder::particles(&SQUARE).springs(&[[0, 1], [2, 2]]),
            "spring 1 names particle 2 twice",
        ),
        (
            ObjectBuilder::particles(&SQUARE).pinned(&[9]),
            "pinned particle 9 does not exist: there are 4",
        ),
        (
            ObjectBuilder::particles(&SQUARE).friction(-0.1),
            "friction must be finite and not negative, got -0.1",
        ),
    ] {
        assert_eq!(builder.build().unwrap_err().to_string(), expected);
    }
    for step in [0.0, -0.01, f64::NAN, f64::INFINITY] {
        assert!(
            World::default()
                .step(step)
                .unwrap_err()
                .to_string()
                .starts_with("step must be")
        );
    }
}

/// The share of the stiffness that a hanging or sagging object fails to reach, and its estimate.
fn shortfall(
    builder: &ObjectBuilder,
    mut material: Material,
    gravity: [f64; 3],
    substeps: u32,
) -> (f64, deformable_xpbd::Stiffness) {
    let mut settle = |substeps, iterations| {
        (material.substeps, material.iterations) = (substeps, iterations);
        let mut lone = Lone::new(builder.clone(), material, gravity);
        let rest = lone.object().positions().to_vec();
        lone.run(0.01, 0.4);
        let sag: f64 = rest
            .iter()
            .enumerate()
            .map(|(k, &rest)| (lone.x(k) - DVec3::from(rest)).dot(gravity.into()))
            .sum();
        (sag, lone.object().stiffness(0.01).unwrap())
    };
    let suggested = settle(1, 1).1.suggested_substeps;
    let ((exact, _), (sag, stiffness)) = (
        settle(suggested, 3),
        settle(suggested.div_ceil(substeps), 1),
    );
    (1.0 - exact / sag, stiffness)
}

#[test]
fn suggested_substeps_reach_the_stiffness_and_fewer_report_their_shortfall() {
    let root = |points: &[[f64; 3]], end| select(points, |point| point.x <= end);
    let (points, triangles) = sheet([0.2, 0.1], [10, 4], Cut::Parallel);
    let (hanging, clamped) = (
        ObjectBuilder::cloth(&points, &triangles).pinned(&root(&points, 0.0)),
        ObjectBuilder::cloth(&points, &triangles).pinned(&root(&points, 0.02)),
    );
    let (points, cells) = block([0.2, 0.05, 0.05], [6, 2, 2], 0.0);
    let bar = ObjectBuilder::volume(&points, &cells).pinned(&root(&points, 0.0));
    let (along, across) = ([1.0, 0.0, 0.0], [0.0, -0.1, 0.0]);
    for (builder, material, gravity) in [
        (
            &hanging,
            material!(total_mass: 0.02, distance_stiffness: 100.0, air_drag: 100.0),
            along,
        ),
        (
            &hanging,
            material!(total_mass: 0.02, youngs_modulus: 1e4, air_drag: 100.0),
            along,
        ),
        (
            &hanging,
            material!(total_mass: 0.02, youngs_modulus: 1e4, air_drag: 100.0, damping: 2e-4),
            along,
        ),
        (
            &clamped,
            material!(total_mass: 0.02, distance_stiffness: 10.0, bend_stiffness: 0.03, air_drag: 35.0),
            across,
        ),
        (&bar, material!(youngs_modulus: 1e6, air_drag: 100.0), along),
        (&bar, material!(youngs_modulus: 1e6, air_drag: 50.0), across),
        (
            &bar,
            material!(youngs_modulus: 1e6, poisson_ratio: 0.49, air_drag: 50.0),
            across,
        ),
    ] {
        for fewer in [1, 3] {
            let (found, stiffness) = shortfall(builder, material, gravity, fewer);
            let bound = if fewer == 1 { 0.02 } else { 0.16 };
            assert!(
                0.0 < found && found < stiffness.shortfall && stiffness.shortfall < bound,
                "{found} {stiffness:?}"
            );
        }
    }
}
