//! The device and the CPU give the same motion and the same forces.

use std::sync::Arc;

use convex_support::{Capsule, Cuboid, Cylinder, Pose, Sphere, Support};
use deformable_model::{
    Body, BodyKind, Convex, ElasticModel, Field, ForceRow, Frame, Load, LoadKind, Material, Mesh,
    Motion, MotionKey, Ramp, Scene, Source,
};
use plane_forcefield::PlaneForceField;

use crate::common::*;

#[track_caller]
fn assert_agree(scene: &Scene, time: f64, fraction: f64) {
    let frames = [
        run(&mut gpu(scene), 0.01, time),
        run(&mut cpu(scene), 0.01, time),
    ];
    assert_frames_agree(scene, &frames, fraction);
}

/// Positions agree within `fraction` of the largest displacement, and forces and their torques
/// within that of the largest force.
#[track_caller]
pub(crate) fn assert_frames_agree(scene: &Scene, [device, host]: &[Frame; 2], fraction: f64) {
    let farthest = |from: &[[f64; 3]], to: &[[f64; 3]]| {
        let pairs = from.iter().zip(to);
        pairs
            .map(|(&a, &b)| DVec3::from(a).distance(b.into()))
            .fold(0.0, f64::max)
    };
    let moved = farthest(model(scene).rest_positions(), &host.positions);
    let apart = farthest(&device.positions, &host.positions);
    assert!(apart < fraction * moved, "{apart} m apart after {moved} m");
    let lengths = |row: ForceRow| [row.force, row.torque].map(|v| DVec3::from(v).length());
    let largest = (host.forces.rows()).fold(0.0, |most, row| lengths(row)[0].max(most));
    let arm = farthest(&host.positions, &vec![[0.0; 3]; host.positions.len()]);
    for [first, second] in [
        [&device.forces, &host.forces],
        [&device.friction, &host.friction],
    ] {
        let mut difference = first.clone();
        for row in second.rows() {
            let [force, torque] = [row.force, row.torque].map(|v| v.map(|x| -x));
            difference.add(row.body, row.source, force, torque);
        }
        for row in difference.rows() {
            let [force, torque] = lengths(row);
            assert!(
                force.max(torque / arm) < fraction * largest,
                "{row:?} against {largest} N at {arm} m"
            );
        }
    }
    // Rounding may tip the substeps of a nonlinear law either way.
    let is_linear = |body: &Body| body.material.model == ElasticModel::Corotated;
    if scene.bodies.iter().all(is_linear) {
        assert_eq!(device.counters, host.counters);
    }
    assert_near(
        device.counters.iterations as f64,
        host.counters.iterations as f64,
        0.02,
    );
}

pub(crate) fn block(model: ElasticModel) -> Body {
    let mut material = Material::new(1000.0, 2e4, 0.45);
    (material.model, material.air_drag, material.damping) = (model, 20.0, 1e-3);
    let mesh = Mesh::cuboid([0.1; 3], [3; 3])
        .unwrap()
        .translated([0.0, 0.051, 0.0]);
    let mut block = Body::new("block", BodyKind::Solid, mesh, material);
    block.self_contact = false;
    block
}

/// With linear and with quadratic tetrahedra.
fn orders(body: Body) -> [Body; 2] {
    let mut quadratic = body.clone();
    quadratic.make_quadratic().unwrap();
    [body, quadratic]
}

#[test]
fn a_soft_block_settles_on_the_floor() {
    for model in [ElasticModel::Corotated, ElasticModel::NeoHookean] {
        for block in orders(block(model)) {
            assert_agree(&on_floor(vec![block]), 0.5, 0.03);
        }
    }
}

#[test]
fn a_block_is_twisted_and_stretched_by_its_pins() {
    let mut block = block(ElasticModel::NeoHookean);
    pin(&mut block, |point| point.x < -0.049);
    let key = MotionKey::at(0.2).rotated([1.0, 0.0, 0.0], 40.0, [0.0, 0.051, 0.0]);
    pin(&mut block, |point| point.x > 0.049).motion =
        Motion::new(&[key.translated([0.02, 0.0, 0.0])]).unwrap();
    for block in orders(block) {
        for time in [0.1, 0.4] {
            assert_agree(&scene(vec![block.clone()], G), time, 0.01);
        }
    }
}

#[test]
fn a_block_on_rollers_takes_a_rising_pressure() {
    let mut block = block(ElasticModel::Corotated);
    pin(&mut block, |point| point.y < 0.002).axes = [false, true, false];
    let top = select(&block.mesh, |point| point.y > 0.1);
    let mut load = Load::new("press", top, LoadKind::Pressure(1500.0));
    load.ramp = Ramp::new(&[[0.0, 0.0], [0.4, 1.0]]).unwrap();
    block.loads.push(load);
    for block in orders(block) {
        assert_agree(&scene(vec![block], 0.0), 0.3, 0.02);
    }
}

#[test]
fn an_inverted_block_regains_its_shape() {
    for squash in [-0.5, 0.0] {
        let mesh = Mesh::cuboid([0.1; 3], [2; 3]).unwrap();
        let mut block = body!(Solid, mesh.clone(), youngs_modulus: 1e5, air_drag: 50.0, iterations: 4, substeps: 10);
        block.start = Some(
            mesh.positions
                .iter()
                .map(|&[x, y, z]| [x, y, z * squash])
                .collect(),
        );
        let found = run(&mut gpu(&scene(vec![block], 0.0)), 0.01, 0.6).positions;
        for cell in &mesh.tetrahedra {
            let [a, b, c, d] = cell.map(|corner| DVec3::from(found[corner as usize]));
            assert_near((b - a).cross(c - a).dot(d - a), 0.05_f64.powi(3), 1e-3);
        }
    }
}

#[test]
fn a_rod_bends() {
    let mut material = Material::new(1000.0, 2e6, 0.3);
    (material.radius, material.air_drag) = (Some(0.003), 20.0);
    let mut rod = Body::new("rod", BodyKind::Rod, Mesh::line(0.2, 10).unwrap(), material);
    pin(&mut rod, |point| point.x < -0.079);
    assert_agree(&scene(vec![rod], G), 0.5, 0.01);
}

#[test]
fn a_damped_rope_that_cannot_stretch_swings() {
    let mut rope = body!(Rod, Mesh::line(0.3, 3).unwrap(), distance_compliance: 0.0, damping: 0.05, iterations: 8, substeps: 10);
    pin(&mut rope, |point| point.x < -0.149);
    assert_agree(&scene(vec![rope], G), 0.2, 0.01);
}

#[test]
fn a_sheet_hangs_from_an_edge() {
    let mut sheet = fabric([0.2, 0.1], [8, 4], 0.0);
    pin(&mut sheet, |point| point.x < -0.07);
    assert_agree(&scene(vec![sheet], G), 0.15, 0.02);
}

#[test]
fn forces_and_torques_add_up_over_several_batches() {
    let mut sheet = fabric([0.2, 0.2], [12, 12], 0.0);
    (sheet.velocity, sheet.spin) = ([0.0, 0.3, 0.0], [3.0, 0.0, 0.0]);
    pin(&mut sheet, |point| point.x < -0.099);
    let all = select(&sheet.mesh, |_| true);
    let wind = LoadKind::Force([0.2, 0.1, 0.1]);
    sheet.loads.push(Load::new("wind", all, wind));
    assert_agree(&scene(vec![sheet], G), 0.03, 0.01);
}

#[test]
fn the_plane_force_field_carries_and_yields() {
    for limit in [0.0, 0.02] {
        let plane = PlaneForceField::new([0.0, 2.0, 0.0], 0.1).unwrap();
        let plane = plane
            .with_stiffness(5.0)
            .unwrap()
            .with_damping(20.0)
            .unwrap();
        let plane = plane
            .with_max_force(limit)
            .unwrap()
            .with_local_range(0..=1)
            .unwrap();
        let places = vec![[0.0, 0.06, 0.0], [1.0, 0.05, 0.0], [2.0, 0.05, 0.0]];
        let mut scene = scene(vec![grains("grains", places, 0.01)], G);
        scene.fields.push(Field::new("pad", Arc::new(plane)));
        assert_agree(&scene, 0.2, 0.005);
        assert!(
            run(&mut gpu(&scene), 0.01, 0.2)
                .forces
                .force(0, Source::Field(0))[1]
                > 0.03
        );
    }
}

/// With its own y axis along z, and its top at y = 0.
fn obstacle(shape: impl Support + 'static) -> Body {
    let pose = Pose::from_z_axis([1.0, 0.0, 0.0], [0.0, -0.1, 0.0]).unwrap();
    let surface = shape.mesh(1e-3).unwrap();
    let positions = surface
        .positions
        .iter()
        .map(|&point| pose.transform_point(point));
    let mut body = Body::obstacle(
        "obstacle",
        Mesh::surface(positions.collect(), surface.triangles),
    );
    body.convex = Some(Convex::new(Arc::new(shape), pose));
    body
}

#[test]
fn particles_ride_on_moving_obstacles_of_each_kind() {
    let mut as_mesh = obstacle(Cuboid::new([0.1; 3]).unwrap());
    as_mesh.convex = None;
    let obstacles = [
        (obstacle(Sphere::new(0.1).unwrap()), 0.02),
        (obstacle(Capsule::new(0.1, 0.1).unwrap()), 0.02),
        (obstacle(Cuboid::new([0.1; 3]).unwrap()), 0.02),
        // Facets within 0.2% of the radius lean by up to √(2 · 0.002).
        (obstacle(Cylinder::new(0.1, 0.1).unwrap()), 0.063),
        (as_mesh, 0.02),
    ];
    for (mut obstacle, fraction) in obstacles {
        let key = MotionKey::at(0.4).rotated([0.0, 1.0, 0.0], 60.0, [0.0; 3]);
        obstacle.motion = Motion::new(&[key.translated([0.02, 0.03, 0.0])]).unwrap();
        let places = vec![[0.02, 0.02, 0.0], [-0.02, 0.03, 0.01]];
        let mut scene = scene(vec![grains("grains", places, 0.005), obstacle], G);
        scene.friction = 0.8;
        assert_agree(&scene, 0.3, fraction);
    }
}
