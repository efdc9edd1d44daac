//! The shared terms and constraints against central differences.

use std::sync::Arc;

use deformable_model::Model;
use deformable_system::constraints::Rows;
use deformable_system::hessian::dot;
use deformable_system::{
    Configuration, Dofs, Elasticity, Gradient, Instant, Loading, System, Term,
};
use glam::{DQuat, DVec3};

/// In metres, on bodies of a tenth of one.
const STEP: f64 = 1e-7;

fn compare(what: &str, found: f64, expected: f64, scale: f64) -> Result<(), String> {
    match (found - expected).abs() <= 1e-5 * scale {
        true => Ok(()),
        false => Err(format!(
            "the slope of {what} is {found}, but differences give {expected}"
        )),
    }
}

/// Near the shape `positions`, in a random direction.
pub(super) fn check(model: &Arc<Model>, positions: &[[f64; 3]]) -> Result<(), String> {
    let (system, dofs, controls) = (
        System::from(Arc::clone(model)),
        Dofs::new(model),
        model.controls(),
    );
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = || {
        Vec::from_iter((0..dofs.len()).map(|_| DVec3::from([(); 3].map(|()| random.f64() - 0.5))))
    };
    let mut shape = Configuration {
        nodes: positions.iter().copied().map(DVec3::from).collect(),
        rotations: Vec::new(),
    };
    for rigid in model.rigid_bodies() {
        let state = rigid.state(model, positions, positions);
        shape.nodes.extend([state.centre.into(), DVec3::ZERO]);
        shape.rotations.push(DQuat::from_array(state.rotation));
    }
    let moved = |from: &Configuration, direction: &[DVec3], length: f64| {
        let mut to = Configuration::default();
        dofs.advance(from, direction, length, &mut to);
        to
    };
    let (middle, direction) = (moved(&shape, &noise(), 1e-3), noise());
    let [ahead, behind] = [STEP, -STEP].map(|length| moved(&middle, &direction, length).nodes);

    let terms: [(_, Box<dyn Term>); 2] = [
        ("elasticity", Box::new(Elasticity::new(model))),
        ("the loads", Box::new(Loading::new(&system, &dofs))),
    ];
    for (name, mut term) in terms {
        let at = |positions| Instant {
            origin: &shape.nodes,
            effective_step: 0.01,
            is_static: false,
            ..Instant::at_rest(model, &dofs, &controls, 1.0, positions)
        };
        let mut gradient = Gradient::default();
        gradient.clear(model, &dofs);
        let energy = term.energy(&at(&middle.nodes)).unwrap();
        term.add_gradient(&at(&middle.nodes), &mut gradient)
            .unwrap();
        let [up, down] =
            [&ahead, &behind].map(|nodes| term.energy(&at(nodes)).unwrap().rise_from(&energy));
        let size = dot(&gradient.values, &gradient.values).sqrt();
        compare(
            name,
            dot(&gradient.values, &direction),
            (up - down) / (2.0 * STEP),
            size,
        )?;
    }

    for block in system.constraints.iter().flat_map(|set| &set.blocks) {
        let gather = |nodes: &[DVec3]| {
            Vec::from_iter(block.points.iter().map(|&point| nodes[point as usize]))
        };
        let [here, up, down] = [&middle.nodes, &ahead, &behind].map(|nodes| {
            let mut rows = Rows::default();
            rows.take(&*block.constraint, &gather(nodes), &controls, 1.0);
            rows
        });
        let way = Vec::from_iter(
            gather(&ahead)
                .into_iter()
                .zip(gather(&behind))
                .map(|(a, b)| a - b),
        );
        for ((_, gradient), ((up, _), (down, _))) in here.iter().zip(up.iter().zip(down.iter())) {
            compare(
                block.constraint.name(),
                dot(gradient, &way),
                up.value - down.value,
                STEP,
            )?;
        }
    }
    Ok(())
}
