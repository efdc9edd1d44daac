//! Objects against bodies, each other and themselves.

use convex_support::{Cuboid, Pose, Sphere};
use deformable_xpbd::{Body, Material, Object, ObjectBuilder, Party, World};

use crate::common::*;

fn patch(material: Material, offset: [f64; 3]) -> Object {
    let (points, triangles) = sheet([0.1; 2], [6; 2], Cut::Parallel);
    let mut object = ObjectBuilder::cloth(&points, &triangles)
        .material(material)
        .build()
        .unwrap();
    object.translate(offset).unwrap();
    object
}

fn at(point: [f64; 3]) -> Pose {
    Pose::from_translation(point).unwrap()
}

const TILE: [[f64; 3]; 4] = [
    [-1.0, 0.0, -1.0],
    [1.0, 0.0, -1.0],
    [1.0, 0.0, 1.0],
    [-1.0, 0.0, 1.0],
];

fn floors() -> [Body; 3] {
    let slab = Body::convex(Cuboid::new([1.0, 0.1, 1.0]).unwrap());
    let top =
        convex_support::Support::support(&Cuboid::new([1.0, 0.1, 1.0]).unwrap(), [0.0, 1.0, 0.0])
            [1];
    [
        Body::half_space([0.0, 1.0, 0.0], 0.0).unwrap(),
        slab.at(&at([0.0, -top, 0.0])),
        Body::mesh(&TILE, &[[0, 1, 2], [0, 2, 3]]).unwrap(),
    ]
}

#[test]
fn a_flat_sheet_of_overlapping_spheres_does_not_move() {
    for radius in [0.02, 0.1 / 12.0] {
        let mut world = World::new([0.0; 3]).unwrap();
        let object = patch(
            material!(self_collision: true, collision_radius: radius),
            [0.0; 3],
        );
        let id = world.add_object(object.clone());
        run(&mut world, 0.01, 0.2);
        assert!(distortion(world.object(id).unwrap().positions(), object.positions()) < 1e-15);
    }
}

#[test]
fn a_folded_sheet_rests_on_itself_only_with_self_collision() {
    let (points, triangles) = sheet([0.4, 0.04], [40, 4], Cut::Parallel);
    let folded: Vec<_> = points
        .iter()
        .map(|&[x, _, z]| [0.2 - (x - 0.2).abs(), 0.006 + (0.3 * (x - 0.2)).max(0.0), z])
        .collect();
    let [apart, merged] = [true, false].map(|on| {
        let material = material!(total_mass: 0.01, self_collision: on, collision_radius: 0.006, air_drag: 5.0, substeps: 10, iterations: 2);
        let mut lone = Lone::new(ObjectBuilder::cloth(&points, &triangles), material, DOWN);
        lone.world.add_body(floors()[0].clone());
        lone.object().set_positions(&folded).unwrap();
        lone.run(0.01, 1.0).x(30 * 5 + 2).y
    });
    assert!(apart > 0.015 && merged < 0.0061, "{apart} {merged}");
}

#[test]
fn touching_objects_share_substeps_and_a_distant_one_is_unaffected() {
    let outcome = |substeps: [u32; 2], company: bool| {
        let mut world = World::default();
        world.add_body(floors()[0].clone());
        let pair = [0, 1].map(|k| {
            patch(
                material!(substeps: substeps[k]),
                [0.003 * k as f64, 0.01 + 0.0201 * k as f64, 0.0],
            )
        });
        let mut ids: Vec<_> = pair
            .into_iter()
            .filter(|_| company)
            .map(|object| world.add_object(object))
            .collect();
        ids.push(world.add_object(patch(material!(substeps: 2), [1.0, 0.1, 0.0])));
        run(&mut world, 0.01, 0.3);
        ids.into_iter()
            .map(|id| world.object(id).unwrap().positions().to_vec())
            .collect::<Vec<_>>()
    };
    assert_eq!(outcome([1, 4], true), outcome([4, 4], true));
    assert_eq!(outcome([1, 4], true)[2], outcome([1, 4], false)[0]);
}

#[test]
fn an_object_that_outruns_its_prediction_still_collides() {
    let mut world = World::new([0.0; 3]).unwrap();
    let [flung, hit] = [0.0, 0.5]
        .map(|x| world.add_object(ObjectBuilder::particles(&[[x, 0.0, 0.0]]).build().unwrap()));
    world
        .object_mut(flung)
        .unwrap()
        .add_force(0, [1e4, 0.0, 0.0])
        .unwrap();
    let impulse = world
        .step(0.01)
        .unwrap()
        .impulse(Party::Object(hit), Party::Object(flung));
    assert_near(impulse[0], 26.0, 1e-9);
}

#[test]
fn every_kind_of_floor_stops_a_fast_fall_carries_the_weight_and_drags_by_friction() {
    for (floor, surface) in floors()
        .into_iter()
        .flat_map(|floor| [(floor.clone(), false), (floor, true)])
    {
        let (points, triangles) = sheet([0.1; 2], [4; 2], Cut::Irregular);
        let builder = ObjectBuilder::cloth(&points, &triangles);
        let mut lone = Lone::new(
            if surface {
                builder.surface_contact(0.01)
            } else {
                builder
            },
            material!(substeps: 2),
            DOWN,
        );
        lone.object().translate([-0.04, 0.3, -0.05]).unwrap();
        lone.object()
            .set_velocities(&[[0.0, -50.0, 0.0]; 25])
            .unwrap();
        let (start, id) = (floor.pose().translation(), lone.world.add_body(floor));
        assert_near(lone.run(0.01, 0.2).x(12).y, 0.01, 1e-3);
        let (impulse, turning) = lone.world.body(id).unwrap().impulse([0.01, 0.0, 0.0]);
        assert_near(impulse[1], -G * 0.01, 1e-3);
        assert!(DVec3::from(turning).length() < 1e-5);
        assert_near(
            lone.object()
                .contact_impulses()
                .iter()
                .map(|impulse| impulse[1])
                .sum(),
            G * 0.01,
            1e-3,
        );
        for step in 1..=10 {
            lone.world
                .body_mut(id)
                .unwrap()
                .move_to(&at([0.01 * f64::from(step), start[1], 0.0]))
                .unwrap();
            lone.run(0.01, 0.01);
        }
        assert_near(lone.v(12).x, 0.5 * G * 0.1, 0.01);
    }
}

#[test]
fn a_block_slides_over_the_diagonal_of_a_mesh_without_catching() {
    let (points, cells) = block([0.1, 0.03, 0.1], [4, 1, 4], 0.0);
    let builder = ObjectBuilder::volume(&points, &cells)
        .surface_contact(0.0)
        .friction(0.0);
    let mut lone = Lone::new(
        builder,
        material!(youngs_modulus: 1e5, substeps: 20, iterations: 1),
        DOWN,
    );
    lone.world
        .add_body(floors()[2].clone().with_friction(0.0).unwrap());
    lone.object().translate([-0.3, 1e-4, -0.03]).unwrap();
    lone.object()
        .set_velocities(&vec![[1.0, 0.0, 0.0]; points.len()])
        .unwrap();
    lone.run(0.01, 0.6);
    assert_near(
        (0..points.len()).map(|k| lone.v(k).x).sum::<f64>() / points.len() as f64,
        1.0,
        2e-3,
    );
}

#[test]
fn a_mesh_that_changes_shape_lifts_what_lies_on_it() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.3, 0.01, 0.0]]),
        material!(),
        DOWN,
    );
    let id = lone.world.add_body(floors()[2].clone());
    lone.world
        .body_mut(id)
        .unwrap()
        .move_vertices(&TILE.map(|[x, _, z]| [x, 0.5, z]))
        .unwrap();
    assert_near(lone.run(0.01, 0.01).x(0).y, 0.51, 1e-9);
}

#[test]
fn an_overlap_is_removed_without_velocity_and_reported() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[0.0, 0.05, 0.0]]),
        material!(),
        [0.0; 3],
    );
    lone.world.add_body(Body::convex(Sphere::new(0.1).unwrap()));
    assert!(lone.world.step(1e-3).unwrap().overlap().is_some());
    assert!((lone.x(0).y - 0.11).abs() < 1e-12 && lone.v(0).length() < 1e-9);
    assert!(lone.world.step(1e-3).unwrap().overlap().is_none());
}

#[test]
fn masks_let_things_pass() {
    for (mask, height) in [(0b10, 0.01), (0b01, -1.0)] {
        let mut lone = Lone::new(
            ObjectBuilder::particles(&[[0.0, 0.1, 0.0]]).collision_filter(1, mask),
            material!(),
            DOWN,
        );
        lone.world
            .add_body(floors()[0].clone().with_collision_filter(0b10, 1));
        assert_near(lone.run(0.01, 1.0).x(0).y.max(-1.0), height, 1e-9);
    }
}

#[test]
fn a_free_body_takes_the_opposite_impulse_and_its_spin() {
    let mut lone = Lone::new(
        ObjectBuilder::particles(&[[-0.3, 0.05, 0.0]]),
        material!(),
        [0.0; 3],
    );
    lone.object().set_velocities(&[[1.0, 0.0, 0.0]]).unwrap();
    let inertia = [[0.02, 0.0, 0.0], [0.0, 0.02, 0.0], [0.0, 0.0, 0.02]];
    let id = lone.world.add_body(
        Body::convex(Cuboid::new([0.15; 3]).unwrap())
            .with_mass(3.0, [0.0; 3], inertia)
            .unwrap(),
    );
    lone.run(0.01, 0.5);
    let body = lone.world.body(id).unwrap();
    let ((velocity, spin), centre) = (
        <[_; 2]>::from(body.velocity()).map(DVec3::from).into(),
        DVec3::from(body.pose().translation()),
    );
    assert!((lone.v(0) + velocity * 3.0).distance(DVec3::X) < 1e-9 && spin.z < -0.5);
    assert_near(
        (lone.x(0).cross(lone.v(0)) + centre.cross(velocity) * 3.0 + spin * 0.02).z,
        -0.05,
        0.01,
    );
}

#[test]
fn a_rope_carries_a_free_body_and_a_weld_another_object() {
    let points: Vec<_> = (0..6).map(|k| [0.0, -0.1 * f64::from(k), 0.0]).collect();
    let builder =
        ObjectBuilder::rope(&points, &[[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]]).pinned(&[0]);
    let mut lone = Lone::new(
        builder,
        material!(total_mass: 0.6, damping: 0.01, auto_substeps: true, iterations: 2),
        DOWN,
    );
    let load = Body::convex(Sphere::new(0.05).unwrap())
        .at(&at([0.0, -0.55, 0.0]))
        .with_density(1e3 * 6.0 / std::f64::consts::PI)
        .unwrap();
    let (load, bead) = (
        lone.world.add_body(load),
        lone.world.add_object(
            ObjectBuilder::particles(&[points[2]])
                .material(material!(air_drag: 30.0))
                .build()
                .unwrap(),
        ),
    );
    let (tie, weld) = (
        lone.world.attach(lone.id, &[5], load, 0.0).unwrap(),
        lone.world.weld((bead, 0), (lone.id, 2), 1e-3).unwrap(),
    );
    assert_near(
        lone.run(0.01, 2.0).object().pin_forces()[0].1[1],
        2.6 * G,
        1e-3,
    );
    assert_near(
        lone.world.attachment_impulse(tie).unwrap()[1],
        -G * 0.01,
        1e-3,
    );
    assert_near(
        lone.x(2).y - lone.world.object(bead).unwrap().positions()[0][1],
        G * 1e-3,
        0.01,
    );
    lone.world.detach(tie).unwrap();
    lone.world.remove_object(bead).unwrap();
    assert!(lone.world.detach(weld).is_err());
    assert_near(
        lone.run(0.01, 1.0).object().pin_forces()[0].1[1],
        0.6 * G,
        1e-3,
    );
}
