//! Masses, regions, motions and attachments of small scenes.

use deformable_model::{
    Body, BodyKind, Material, Mesh, Model, ModelError, Motion, MotionKey, Pin, Scene,
};
use glam::{DQuat, DVec3};

fn brick(kind: BodyKind) -> Body {
    Body::new(
        "brick",
        kind,
        Mesh::cuboid([1.0, 2.0, 3.0], [2; 3]).unwrap(),
        Material::new(2.0, 1e5, 0.3),
    )
}

fn model(bodies: impl IntoIterator<Item = Body>) -> Result<Model, ModelError> {
    let mut scene = Scene::default();
    scene.bodies.extend(bodies);
    Model::new(scene)
}

#[test]
fn a_mirrored_solid_is_reoriented_and_keeps_its_mass() {
    let mut body = brick(BodyKind::Solid);
    body.mesh
        .positions
        .iter_mut()
        .for_each(|point| point[0] *= -1.0);
    let model = model([body]).unwrap();
    assert!((model.bodies()[0].mass - 12.0).abs() < 1e-12);
    assert_eq!(model.notes(), ["body \"brick\": reoriented 48 tetrahedra"]);
}

#[test]
fn a_rigid_body_has_the_inertia_of_its_volume_and_shows_its_motion() {
    let mut body = brick(BodyKind::Rigid);
    body.mesh = body.mesh.translated([5.0, 0.0, 0.0]);
    (body.velocity, body.spin) = ([1.0, 2.0, 3.0], [0.3, -0.2, 0.1]);
    let model = model([body]).unwrap();
    let (rigid, start) = (&model.rigid_bodies()[0], model.start_state());
    let state = rigid.state(&model, &start.positions, &start.velocities);
    let moments = [0, 1, 2].map(|k| rigid.inertia[k][k]);
    let found = [moments, state.centre, state.velocity, state.spin];
    let expected = [
        [13.0, 10.0, 5.0],
        [5.0, 0.0, 0.0],
        [1.0, 2.0, 3.0],
        [0.3, -0.2, 0.1],
    ];
    for (found, expected) in found.into_iter().zip(expected) {
        assert!(
            DVec3::from(found).abs_diff_eq(expected.into(), 1e-12),
            "{found:?}"
        );
    }
}

#[test]
fn a_rigid_body_with_a_hole_is_refused() {
    let mut body = brick(BodyKind::Rigid);
    body.mesh = Mesh::surface(
        body.mesh.positions.clone(),
        body.mesh.boundary().split_off(1),
    );
    assert!(
        model([body])
            .unwrap_err()
            .to_string()
            .contains("closed surface")
    );
}

#[test]
fn a_motion_counts_whole_turns_and_holds_after_its_last_key() {
    let motion =
        Motion::new(&[MotionKey::at(2.0).rotated([0.0, 0.0, 1.0], 900.0, [1.0, 0.0, 0.0])])
            .unwrap();
    for (time, expected) in [(1.0, [1.0, 1.0, 0.0]), (7.0, [0.0; 3])] {
        assert!(
            DVec3::from(motion.pose(time).apply([2.0, 0.0, 0.0]))
                .abs_diff_eq(expected.into(), 1e-12)
        );
    }
}

#[test]
fn an_attachment_keeps_its_offset_as_the_target_turns() {
    let mut pad = brick(BodyKind::Solid);
    pad.mesh = pad.mesh.translated([1.2, 0.3, 0.1]);
    pad.pins.push(Pin::new("glue", vec![0, 3, 24]));
    pad.pins[0].to = Some(1);
    let model = model([pad, brick(BodyKind::Obstacle)]).unwrap();
    let turn = DQuat::from_scaled_axis(DVec3::ONE);
    let turned: Vec<[f64; 3]> = model
        .rest_positions()
        .iter()
        .map(|&x| (turn * DVec3::from(x)).into())
        .collect();
    assert_eq!(model.attachments()[0].bindings.len(), 3);
    for binding in &model.attachments()[0].bindings {
        assert!(
            DVec3::from(binding.target(&turned).0)
                .abs_diff_eq(turned[binding.vertex as usize].into(), 1e-12)
        );
    }
}
