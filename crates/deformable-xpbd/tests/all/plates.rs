//! Bending of plates and rods.

use std::f64::consts::PI;

use deformable_xpbd::{Bending, Material, ObjectBuilder, PhysicalMaterial};

use crate::common::*;

/// The tip's sag of a strip with `D` = 10 under 0.8 Pa, over that of a beam.
fn cantilever(cut: Cut, bending: Bending) -> f64 {
    let (mut points, triangles) = sheet([17.0 / 16.0, 0.25], [17, 4], cut);
    for (k, point) in points.iter_mut().enumerate() {
        point[0] = if k / 5 == 1 {
            0.0
        } else {
            point[0] - 1.0 / 16.0
        };
    }
    let builder = ObjectBuilder::cloth(&points, &triangles)
        .pinned(&select(&points, |point| point.x <= 0.0))
        .bending(bending);
    let material = material!(total_mass: 17.0 / 64.0, bend_stiffness: 10.0, air_drag: 22.0, iterations: 4, substeps: 100);
    -Lone::new(builder, material, [0.0, -0.8, 0.0])
        .run(0.01, 1.2)
        .x(points.len() - 3)
        .y
        / 0.01
}

#[test]
fn check_07_a_cantilever_sags_like_a_beam() {
    assert_near(cantilever(Cut::Irregular, Bending::Plate), 1.0, 0.02);
}

#[test]
fn hinge_springs_are_a_fifth_softer_along_a_regular_grid() {
    assert_near(cantilever(Cut::Parallel, Bending::Hinges), 1.22, 0.02);
}

/// A simply supported unit square, and its centre.
fn square(cells: u32, mut material: Material, gravity: f64) -> (Lone, usize) {
    let (points, triangles) = sheet([1.0; 2], [cells; 2], Cut::Alternating);
    let border = select(&points, |point| {
        [point.x, point.z].iter().any(|&x| x == 0.0 || x == 1.0)
    });
    (
        material.bend_compliance,
        material.youngs_modulus,
        material.iterations,
        material.substeps,
    ) = (1.0, 1e5, 2, 5);
    (
        Lone::new(
            ObjectBuilder::cloth(&points, &triangles).pinned(&border),
            material,
            [0.0, -gravity, 0.0],
        ),
        points.len() / 2,
    )
}

#[test]
fn check_08_a_supported_square_converges_to_kirchhoffs_plate() {
    let [coarse, fine] = [8, 16].map(|cells| {
        let (mut lone, centre) = square(cells, material!(air_drag: 40.0), 0.1);
        (-lone.run(1e-3, 0.6).x(centre).y / 0.000_406_235 - 1.0).abs()
    });
    assert!(
        coarse < 0.07 && fine < 0.02 && coarse > 3.0 * fine,
        "{coarse} {fine}"
    );
}

#[test]
fn check_09_its_first_mode_has_the_right_frequency_and_damping() {
    let (mut lone, centre) = square(8, material!(damping: 0.005), 0.0);
    let mode = |&[x, _, z]: &[f64; 3]| [0.0, 1e-3 * (PI * x).sin() * (PI * z).sin(), 0.0];
    let velocities: Vec<_> = lone.object().positions().iter().map(mode).collect();
    lone.object().set_velocities(&velocities).unwrap();
    let (ratio, frequency) = decay(
        &(0..1600)
            .map(|_| lone.run(1e-3, 1e-3).x(centre).y)
            .collect::<Vec<_>>(),
        1e-3,
    );
    assert_near(frequency, 2.0 * PI * PI, 0.07);
    assert_near(ratio, 0.04935, 0.05);
}

#[test]
fn check_10_a_curved_shell_keeps_and_regains_its_shape() {
    let (flat, triangles) = sheet([PI, 0.1], [12, 3], Cut::Parallel);
    let points: Vec<_> = flat
        .iter()
        .map(|&[angle, _, z]| [0.1 * angle.cos(), 0.1 * angle.sin(), z])
        .collect();
    let shell = || ObjectBuilder::cloth(&points, &triangles);
    let mut material = material!(total_mass: PI * 0.01, bend_stiffness: 0.01, iterations: 2);
    assert!(
        distortion(
            Lone::new(shell(), material, DOWN)
                .run(1e-3, 0.2)
                .object()
                .positions(),
            &points
        ) < 1e-10
    );

    (material.air_drag, material.iterations) = (30.0, 6);
    let mut lone = Lone::new(shell(), material, [0.0; 3]);
    lone.object()
        .set_positions(
            &points
                .iter()
                .map(|&[x, y, z]| [1.1 * x, y, z])
                .collect::<Vec<_>>(),
        )
        .unwrap();
    assert!(distortion(lone.run(1e-3, 1.5).object().positions(), &points) < 1e-6);
}

#[test]
fn a_rod_bends_with_the_stiffness_of_its_radius() {
    let points: Vec<_> = (-1..=20).map(|k| [f64::from(k) * 0.01, 0.0, 0.0]).collect();
    let segments: Vec<_> = (0..21).map(|k| [k, k + 1]).collect();
    let mut constants = PhysicalMaterial::new(1000.0, 1e8, 0.3);
    (constants.radius, constants.air_drag) = (Some(0.003), 80.0);
    let builder = ObjectBuilder::rope(&points, &segments)
        .pinned(&[0, 1])
        .physical_material(constants);
    let tip = -Lone::new(builder, material!(iterations: 1), [0.0, -1.0, 0.0])
        .run(0.01, 0.4)
        .x(21)
        .y;
    assert_near(
        tip,
        1000.0 * 0.2_f64.powi(4) / (2.0 * 1e8 * 0.003 * 0.003),
        0.025,
    );
}
