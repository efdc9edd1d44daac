//! Springs, drag, damping, momentum and the simplest contacts, against closed forms.

use deformable_xpbd::{Body, ObjectBuilder, World};

use crate::common::*;

fn pair(distance: f64) -> ObjectBuilder {
    ObjectBuilder::particles(&[[0.0; 3], [0.0, -distance, 0.0]]).springs(&[[0, 1]])
}

#[test]
fn check_01_a_hanging_mass_stretches_its_spring_by_its_weight() {
    for step in [1e-2, 1e-3] {
        let material =
            material!(total_mass: 2.0, distance_compliance: 1e-3, air_drag: 30.0, iterations: 1);
        let mut lone = Lone::new(pair(1.0).pinned(&[0]), material, DOWN);
        assert_near(-lone.run(step, 3.0).x(1).y - 1.0, G * 1e-3, 1e-8);
        assert_near(lone.object().spring_tensions()[0].1, G, 1e-8);
        assert_near(lone.object().pin_forces()[0].1[1], 2.0 * G, 1e-8);
        assert_near(lone.object().elastic_energy(), G * G * 1e-3 / 2.0, 1e-7);
    }
}

#[test]
fn check_02_a_weld_gives_by_the_thickness_and_not_at_all_with_an_area() {
    for step in [1e-2, 1e-3] {
        let mut material =
            material!(total_mass: 2.0, youngs_modulus: 1e5, air_drag: 30.0, iterations: 1);
        let gap = |material| {
            -Lone::new(pair(0.0).pinned(&[0]), material, DOWN)
                .run(step, 3.0)
                .x(1)
                .y
        };
        assert_near(gap(material), G / 1e3, 1e-8);
        material.cross_section_area = 1e-4;
        assert!(gap(material).abs() < 1e-12);
    }
}

#[test]
fn check_03_drag_is_exact_at_any_step() {
    for step in [0.1, 0.01, 0.001] {
        let mut lone = Lone::new(
            ObjectBuilder::particles(&[[0.0; 3]]),
            material!(air_drag: 4.0),
            DOWN,
        );
        assert_near(
            -lone.run(step, 1.0).v(0).y,
            G / 4.0 * (1.0 - f64::exp(-4.0)),
            1e-8,
        );
        assert_near(-lone.run(step, 9.0).v(0).y, G / 4.0, 1e-8);
    }
}

#[test]
fn check_04_damping_is_proportional_to_stiffness() {
    for damping in [0.001, 0.004, 0.01] {
        let material = material!(total_mass: 2.0, distance_compliance: 4e-4, damping: damping, iterations: 1, substeps: 10);
        let mut lone = Lone::new(pair(1.0).pinned(&[0]), material, [0.0; 3]);
        lone.object()
            .set_velocities(&[[0.0; 3], [0.0, -0.1, 0.0]])
            .unwrap();
        let samples: Vec<_> = (0..6000)
            .map(|_| -lone.run(1e-4, 1e-4).x(1).y - 1.0)
            .collect();
        let (ratio, _) = decay(&samples, 1e-4);
        assert_near(ratio, damping * 25.0, 0.02);
        assert_near(ratio, (damping + 1e-5) * 25.0, 0.003);
    }
}

#[test]
fn check_11_momenta_are_kept_and_damping_leaves_rigid_motion_alone() {
    let (points, cells) = block([0.1; 3], [2; 3], 0.2);
    let kept = [0.0, 0.01].map(|damping| {
        let material =
            material!(youngs_modulus: 1e5, damping: damping, iterations: 2, substeps: 100);
        let mut lone = Lone::new(ObjectBuilder::volume(&points, &cells), material, [0.0; 3]);
        let velocity = |&point: &[f64; 3]| {
            (DVec3::X + DVec3::new(1.0, 2.0, 2.0).cross(DVec3::from(point) - 0.05)).into()
        };
        lone.object()
            .set_velocities(&points.iter().map(velocity).collect::<Vec<_>>())
            .unwrap();
        let masses: Vec<_> = lone.object().masses().collect();
        let momenta = |lone: &Lone| {
            let sum = |term: &dyn Fn(usize) -> DVec3| {
                (0..masses.len())
                    .map(|k| term(k) * masses[k])
                    .sum::<DVec3>()
            };
            let centre = sum(&|k| lone.x(k));
            (
                sum(&|k| lone.v(k)),
                sum(&|k| (lone.x(k) - centre).cross(lone.v(k))),
            )
        };
        let (before, after) = (momenta(&lone), momenta(lone.run(0.01, 1.0)));
        assert!(before.0.distance(after.0) < 1e-8);
        assert!(before.1.distance(after.1) < 2e-3 * before.1.length());
        after.1.length()
    });
    assert_near(kept[0], kept[1], 1e-4);
}

#[test]
fn check_12_a_damped_rigid_dumbbell_keeps_its_length_and_spin() {
    let mut lone = Lone::new(
        pair(1.0),
        material!(distance_compliance: 0.0, damping: 0.05, iterations: 1),
        [0.0; 3],
    );
    lone.object()
        .set_velocities(&[[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]])
        .unwrap();
    lone.run(1e-3, 1.0);
    let (axis, rate) = (lone.x(1) - lone.x(0), lone.v(1) - lone.v(0));
    assert!(
        (axis.length() - 1.0).abs() < 1e-12 && axis.dot(rate).abs() < 1e-12,
        "{axis} {rate}"
    );
    assert_near(rate.length(), 2.0, 0.005);
}

#[test]
fn check_16_a_particle_sticks_or_slides_by_coulombs_law() {
    for slope in [0.4_f64, 0.6] {
        let (sine, cosine) = slope.atan().sin_cos();
        let normal = DVec3::new(sine, cosine, 0.0);
        let mut lone = Lone::new(
            ObjectBuilder::particles(&[(normal * 0.01).into()]),
            material!(iterations: 2),
            DOWN,
        );
        lone.world.add_body(Body::half_space(normal, 0.0).unwrap());
        lone.run(1e-3, 1.0);
        if slope < 0.5 {
            assert!(lone.x(0).distance(normal * 0.01) < 1e-9);
        } else {
            assert_near(lone.v(0).length(), G * (sine - 0.5 * cosine), 1e-3);
        }
    }
}

#[test]
fn check_17_particles_meet_inelastically() {
    let mut world = World::new([0.0; 3]).unwrap();
    let ids = [(0.0, 1.0, 1.0), (0.1005, 3.0, 0.0)].map(|(x, mass, speed)| {
        let mut object = ObjectBuilder::particles(&[[x, 0.0, 0.0]])
            .material(material!(total_mass: mass, iterations: 1))
            .build()
            .unwrap();
        object.set_velocities(&[[speed, 0.0, 0.0]]).unwrap();
        world.add_object(object)
    });
    run(&mut world, 1e-3, 0.3);
    let [light, heavy] = ids.map(|id| world.object(id).unwrap());
    assert_near(light.velocities()[0][0], 0.25, 1e-6);
    assert_near(heavy.velocities()[0][0], 0.25, 1e-6);
    assert_near(
        heavy.positions()[0][0] - light.positions()[0][0],
        0.02,
        1e-6,
    );
}
