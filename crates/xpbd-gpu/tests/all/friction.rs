//! The coefficient of a pair, as the force tables of one step show it.

use deformable_model::{Pair, Scene, Solver, Source};

use crate::common::*;

/// Friction over the normal force on `body`, one particle that slides on `other` all through a step.
fn coefficient(scene: &Scene, body: usize, other: Source) -> f64 {
    let mut solver = gpu(scene);
    solver.step_to(1e-4).unwrap();
    let (forces, frame) = (solver.forces().unwrap(), solver.frame());
    assert_eq!(
        [&forces.all, &forces.friction],
        [&frame.forces, &frame.friction]
    );
    let [all, friction] =
        [forces.all, forces.friction].map(|table| DVec3::from(table.force(body, other)));
    assert!(all.distance(frame.contact_forces[body].into()) < 1e-5 * all.length());
    friction.length() / (all - friction).length()
}

#[test]
fn a_pair_has_its_own_coefficient() {
    let mut slider = grains("slider", vec![[0.0, 0.010_01, 0.0]], 0.01);
    slider.velocity = [1.0, -0.5, 0.0];
    let mut below = grains("below", vec![[0.0, -0.01, 0.0]], 0.01);
    pin(&mut below, |_| true);
    let mut apart = grains("apart", vec![[1.0; 3]], 0.01);
    apart.friction = Some(0.9);
    for (mut scene, other) in [
        (
            on_floor(vec![apart.clone(), slider.clone()]),
            Source::Plane(0),
        ),
        (scene(vec![apart, slider, below], G), Source::Body(2)),
    ] {
        scene.friction = 0.4;
        assert_near(coefficient(&scene, 1, other), 0.4, 1e-3);
        scene.bodies[1].friction = Some(0.2);
        assert_near(coefficient(&scene, 1, other), 0.2, 1e-3);
        scene.pairs.push(Pair::new(1, other, 0.7));
        assert_near(coefficient(&scene, 1, other), 0.7, 1e-3);
    }
}
