//! Changing objects and worlds while they run, and plugging into them.

use std::sync::Arc;

use convex_support::{Pose, Sphere};
use deformable_xpbd::{Body, Constraints, Fault, ObjectBuilder, World};
use plane_forcefield::PlaneForceField;

use crate::common::*;

fn cloth(cells: u32) -> ObjectBuilder {
    let (points, triangles) = sheet([0.4; 2], [cells; 2], Cut::Irregular);
    ObjectBuilder::cloth(&points, &triangles)
        .material(material!(total_mass: 0.05, bend_stiffness: 1e-5, substeps: 4, iterations: 2))
}

#[test]
fn struts_and_lists_leave_out_pairs_that_are_joined() {
    let (points, triangles) = sheet([2.0; 2], [2; 2], Cut::Parallel);
    let mut object = ObjectBuilder::cloth(&points, &triangles).build().unwrap();
    assert_eq!(object.add_struts(2.0_f64.sqrt()), Ok(4));
    assert_eq!(object.add_springs(&[[0, 8], [8, 0], [0, 1], [1, 3]]), Ok(1));
    object.add_spring(0, 1).unwrap();
    assert_eq!(object.constraint_counts().springs, 16 + 4 + 1 + 1);
}

#[test]
fn a_force_lasts_one_step_in_all_its_substeps_and_pins_ignore_it() {
    let builder = ObjectBuilder::particles(&[[0.0; 3], [1.0; 3]]).pinned(&[1]);
    let mut lone = Lone::new(builder, material!(substeps: 7), [0.0; 3]);
    (0..2).for_each(|particle| lone.object().add_force(particle, [3.0, 0.0, 0.0]).unwrap());
    assert_near(lone.run(0.1, 0.3).v(0).x, 0.6, 1e-12);
    assert_eq!(lone.x(1), DVec3::ONE);
}

#[test]
fn pins_hold_move_and_let_go() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.0; 3]]),
        material!(substeps: 3),
        DOWN,
    );
    let caught = lone.run(0.01, 0.1).x(0);
    lone.object().pin(0).unwrap();
    assert_eq!(lone.run(0.01, 0.1).x(0), caught);
    lone.object().move_pin(0, [0.1, 0.2, 0.3]).unwrap();
    assert_eq!(lone.run(0.5, 0.5).x(0), DVec3::new(0.1, 0.2, 0.3));
    assert_near(lone.v(0).x, 0.2, 1e-12);
    lone.object().unpin(0, 4.0).unwrap();
    assert_eq!(lone.object().masses().next(), Some(4.0));
    assert_near(lone.run(0.01, 0.1).v(0).x, 0.2, 1e-12);
}

#[test]
fn a_transform_carries_velocities_forces_and_targets() {
    let pose = Pose::from_axis_angle([1.0, 2.0, 3.0], 1.0, [3.0, 1.0, -2.0]).unwrap();
    let [plain, moved] = [Pose::IDENTITY, pose].map(|pose| {
        let mut lone = Lone::new(
            cloth(3).pinned(&[0]),
            material!(bend_stiffness: 0.1),
            [0.0; 3],
        );
        lone.object()
            .set_velocities(&[[0.0, 0.3, 0.1]; 16])
            .unwrap();
        lone.object().add_force(7, [0.0, 1.0, 2.0]).unwrap();
        lone.object().move_pin(0, [0.01, 0.0, 0.0]).unwrap();
        lone.object().transform(&pose);
        lone.run(0.01, 0.05).x(9)
    });
    assert!(moved.distance(pose.transform_point(plain).into()) < 1e-10);
}

#[test]
fn a_rejected_call_changes_nothing() {
    let mut object = cloth(2).build().unwrap();
    let before = format!("{object:?}");
    let mut bad = [[1.0; 3]; 9];
    bad[8][2] = f64::NAN;
    let errors = [
        object.set_positions(&bad),
        object.set_velocities(&bad),
        object.add_springs(&[[0, 8], [1, 9]]).map(drop),
        object.add_spring(1, 1),
        object.add_struts(-1.0).map(drop),
        object.add_force(0, bad[8]),
        object.pin(9),
        object.unpin(0, 0.0),
        object.move_pin(0, [0.0; 3]),
        object.translate(bad[8]),
        object.set_sleep(1.0, 0),
    ];
    assert!(errors.iter().all(Result::is_err));
    assert_eq!(
        object.set_positions(&bad[1..]).unwrap_err().to_string(),
        "positions has 8 entries, but 9 are needed"
    );
    assert_eq!(format!("{object:?}"), before);
}

#[test]
fn buffers_take_positions_and_normals_at_any_stride() {
    let (object, mut buffer) = (cloth(1).build().unwrap(), [9.0_f32; 28]);
    object
        .write_positions([0.0, 1.0, 0.0], &mut buffer, 7)
        .unwrap();
    object.write_normals(&mut buffer[3..], 7).unwrap();
    assert_eq!(buffer[21..], [0.4, -1.0, 0.4, 0.0, 1.0, 0.0, 9.0]);
    assert!(
        object.write_normals(&mut buffer[5..], 7).is_err()
            && object.write_positions([0.0; 3], &mut buffer, 2).is_err()
    );
}

#[test]
fn an_object_falls_asleep_and_wakes_when_edited_or_hit_or_dropped() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.0, 0.02, 0.0]]),
        material!(),
        DOWN,
    );
    let floor = lone
        .world
        .add_body(Body::half_space([0.0, 1.0, 0.0], 0.0).unwrap());
    let ball = lone.world.add_body(
        Body::convex(Sphere::new(0.1).unwrap())
            .at(&Pose::from_translation([-0.5, 0.01, 0.0]).unwrap()),
    );
    lone.object().set_sleep(1e-3, 5).unwrap();
    assert!(lone.run(0.01, 0.2).object().is_asleep());
    assert_eq!(lone.world.step(0.01).unwrap().substeps(), 0);
    lone.object().add_force(0, [0.0, 20.0, 0.0]).unwrap();
    assert!(lone.run(0.01, 0.01).v(0).y > 0.05 && lone.run(0.01, 0.2).object().is_asleep());
    lone.world
        .body_mut(ball)
        .unwrap()
        .move_to(&Pose::from_translation([-0.1, 0.01, 0.0]).unwrap())
        .unwrap();
    assert!(lone.run(0.01, 0.01).x(0).x > 0.009 && lone.run(0.01, 2.0).object().is_asleep());
    lone.world.remove_body(floor).unwrap();
    assert!(lone.run(0.01, 0.1).x(0).y < 0.0);
}

fn cloth_on_ball(cells: u32, surface: bool) -> Lone {
    let material = material!(total_mass: 0.05, youngs_modulus: 1e3, bend_stiffness: 1e-6, substeps: 8, iterations: 1, self_collision: true, collision_radius: 0.002);
    let mut lone = Lone::new(
        if surface {
            cloth(cells).surface_contact(1e-3)
        } else {
            cloth(cells)
        },
        material,
        DOWN,
    );
    lone.world
        .add_body(Body::half_space([0.0, 1.0, 0.0], -0.13).unwrap());
    let ball = Body::convex(Sphere::new(0.06).unwrap())
        .at(&Pose::from_translation([0.2, -0.065, 0.2]).unwrap());
    lone.world.add_body(ball.with_density(500.0).unwrap());
    lone.world.set_intersection_free(surface);
    lone
}

#[test]
fn a_snapshot_replays_bit_for_bit_whatever_happened_since() {
    for surface in [false, true] {
        let mut lone = cloth_on_ball(12, surface);
        let snapshot = lone.run(0.01, 0.15).world.snapshot();
        let expected = lone.run(0.01, 0.1).object().positions().to_vec();
        lone.world.remove_object(lone.id).unwrap();
        let later = lone.world.add_object(cloth(2).build().unwrap());
        assert!(lone.world.object(lone.id).is_err());
        lone.world.restore(&snapshot);
        assert!(lone.world.object(later).is_err());
        assert_eq!(lone.run(0.01, 0.1).object().positions(), expected);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for surface in [false, true] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                cloth_on_ball(70, surface)
                    .run(0.005, 0.04)
                    .object()
                    .positions()
                    .to_vec()
            })
        });
        assert!(one == two && one == five);
    }
}

#[test]
fn steady_steps_allocate_nothing() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for surface in [false, true] {
        let mut lone = cloth_on_ball(12, surface);
        let counted = pool.install(|| {
            lone.run(0.01, 0.5);
            allocation_counter::measure(|| run(&mut lone.world, 0.01, 0.05))
        });
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn a_stiff_field_is_stable_and_carries_the_weight() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.0, 0.1, 0.0]]),
        material!(),
        DOWN,
    );
    lone.object().add_field(Arc::new(
        PlaneForceField::new([0.0, 1.0, 0.0], 0.0)
            .unwrap()
            .with_stiffness(1e7)
            .unwrap(),
    ));
    assert_near(lone.run(0.01, 1.0).x(0).y, -G / 1e7, 1e-6);
}

/// Holds each particle at the height 1, or answers NaN.
#[derive(Debug)]
pub(crate) struct Shelf {
    pub(crate) particles: Vec<u32>,
    pub(crate) level: f64,
}

impl Constraints for Shelf {
    fn arity(&self) -> usize {
        1
    }

    fn particles(&self) -> &[u32] {
        &self.particles
    }

    fn compliance(&self, constraint: u32) -> f64 {
        1e-3 * f64::from(constraint)
    }

    fn damping(&self) -> f64 {
        0.1
    }

    fn evaluate(
        &self,
        _: &[u32],
        positions: &[[f64; 3]],
        values: &mut [f64],
        gradients: &mut [[f64; 3]],
    ) {
        values
            .iter_mut()
            .zip(positions)
            .for_each(|(value, position)| *value = position[1] - self.level);
        gradients.fill([0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_users_constraints_have_their_compliance_and_are_named_when_they_fail() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.0, 5000.0, 0.0]; 20]),
        material!(total_mass: 20.0),
        DOWN,
    );
    lone.object()
        .add_constraints(Arc::new(Shelf {
            particles: (0..20).collect(),
            level: 5000.0,
        }))
        .unwrap();
    lone.run(0.01, 10.0);
    (0..20).for_each(|k| assert!((5000.0 - lone.x(k).y - G * 1e-3 * k as f64).abs() < 1e-8));

    assert!(
        lone.object()
            .add_constraints(Arc::new(Shelf {
                particles: vec![20],
                level: 0.0
            }))
            .is_err()
    );
    lone.object()
        .add_constraints(Arc::new(Shelf {
            particles: vec![3],
            level: f64::NAN,
        }))
        .unwrap();
    assert!(
        matches!(lone.world.step(0.01).unwrap().faults(), [Fault::Plugin { name, .. }] if name.ends_with("Shelf"))
    );
    assert!(lone.x(3).is_finite());
}

#[test]
fn a_particle_that_overflows_is_reported_and_harms_no_other() {
    let [calm, broken] = [0.0, f64::MAX].map(|speed| {
        let mut world = World::default();
        world.add_body(Body::half_space([0.0, 1.0, 0.0], -0.01).unwrap());
        let mut grains = ObjectBuilder::particles(&[[0.2, 0.05, 0.2], [0.1, 9.0, 0.1]]).build().unwrap();
        grains.set_velocities(&[[0.0; 3], [speed, 0.0, 0.0]]).unwrap();
        grains.add_force(1, [speed, 0.0, 0.0]).unwrap();
        let ids = [world.add_object(cloth(8).build().unwrap()), world.add_object(grains)];
        let faults: Vec<_> = (0..30).flat_map(|_| world.step(0.01).unwrap().faults().to_vec()).collect();
        assert!(faults.iter().all(|fault| matches!(*fault, Fault::NonFinite { object, first: 1, count: 1, .. } if object == ids[1])));
        (faults.len(), world.object(ids[0]).unwrap().positions().to_vec(), world.object(ids[1]).unwrap().positions()[0])
    });
    assert_eq!((calm.0, broken.0), (0, 30));
    assert!(
        distortion(&calm.1, &broken.1) < 1e-9
            && DVec3::from(calm.2).distance(broken.2.into()) < 1e-9
    );
}

#[test]
fn a_sleeping_object_keeps_its_weight_on_the_body_under_it() {
    let mut object = ObjectBuilder::particles(&[[0.0, 0.01, 0.0]])
        .build()
        .unwrap();
    object.set_sleep(1e-3, 5).unwrap();
    let mut world = World::default();
    let object = world.add_object(object);
    let floor = world.add_body(Body::half_space([0.0, 1.0, 0.0], 0.0).unwrap());
    for _ in 0..20 {
        world.step(0.01).unwrap();
    }
    assert!(world.object(object).unwrap().is_asleep());
    world.restore(&world.snapshot());
    for step in [0.01, 0.02, 0.005] {
        world.step(step).unwrap();
        let ([_, impulse, _], _) = world.body(floor).unwrap().impulse([0.0; 3]);
        assert!((impulse / step + 9.81).abs() < 1e-6, "{impulse}");
    }
}
