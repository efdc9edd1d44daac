//! Hits are sought along straight paths. This finds the steps in which that could miss one, because a
//! body turns or is driven along a curve.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use contact_detect::Watch;
use deformable_model::Source;
use deformable_system::Failure;
use glam::DVec3;

use crate::balance::Forces;
use crate::integrator::Kinematics;
use crate::objective::Objective;

/// How far a path may stray from its chord, over the body's size: beside what it does not touch,
const GRAZING: f64 = 5e-5;
/// and beside anything. That is a turn of a quarter radian.
const TOUCHING: f64 = 4e-3;
/// Where prescribed paths are sampled. No steady turn comes back to its start at both.
const SAMPLES: [f64; 2] = [0.5, 0.381_966];

/// Whether the step from `now` to `next`, with these `forces`, strays too far near something.
pub(crate) fn may_miss(
    objective: &Objective,
    now: &Kinematics,
    next: &Kinematics,
    forces: &Forces,
) -> Result<bool, Failure> {
    let Objective {
        model, contacts, ..
    } = objective;
    let strays = strays(objective, now, next);
    let curved: Vec<_> = (0..strays.len())
        .filter(|&body| strays[body] > GRAZING * model.bodies()[body].size)
        .collect();
    if curved.is_empty() {
        return Ok(false);
    }
    let rows = forces.tables.all.rows().filter(|row| row.force != [0.0; 3]);
    let touching: BTreeSet<_> = rows.map(|row| (row.body, row.source)).collect();
    let [start, end] = [now, next].map(|state| contacts.gather(&state.pose.nodes));
    let mesh = &contacts.mesh;
    let mut boxes = vec![[DVec3::INFINITY, DVec3::NEG_INFINITY]; strays.len()];
    for points in [&start, &end] {
        for (&point, &body) in points.iter().zip(mesh.bodies()) {
            let ([low, high], reach) = (
                &mut boxes[body as usize],
                strays[body as usize] + mesh.half_thicknesses()[body as usize],
            );
            (*low, *high) = (
                low.min(DVec3::from(point) - reach),
                high.max(DVec3::from(point) + reach),
            );
        }
    }
    let (is_moving, mut range) = (|body: usize| model.bodies()[body].mass > 0.0, 0.0_f64);
    for &body in &curved {
        let is_wide = strays[body] > TOUCHING * model.bodies()[body].size;
        // As its corners turn away from a plane, others take their place.
        let is_round = model.scene().bodies[body].convex.is_some()
            && model.bodies()[body].vertices.len() > 100;
        for (index, plane) in model
            .planes()
            .iter()
            .enumerate()
            .filter(|_| is_moving(body))
        {
            let own = [&start, &end]
                .into_iter()
                .flat_map(|points| points.iter().zip(mesh.bodies()))
                .filter(|entry| *entry.1 as usize == body);
            let height = own.fold(f64::INFINITY, |least, (&point, _)| {
                least.min(DVec3::from(point).dot(plane.normal.into()) - plane.d)
            });
            if height - mesh.half_thicknesses()[body] < strays[body]
                && (is_wide || !is_round && !touching.contains(&(body, Source::Plane(index))))
            {
                return Ok(true);
            }
        }
        let overlaps = |[low, high]: [DVec3; 2]| {
            low.cmple(boxes[body][1]).all() && high.cmpge(boxes[body][0]).all()
        };
        for other in (0..strays.len()).filter(|&other| {
            other != body && (is_moving(body) || is_moving(other)) && overlaps(boxes[other])
        }) {
            if is_wide {
                return Ok(true);
            }
            if !touching.contains(&(body, Source::Body(other))) {
                range = range.max(2.0 * strays[body]);
            }
        }
    }
    if range == 0.0 {
        return Ok(false);
    }
    Ok(Watch::new(range, 0.0)?
        .search(mesh, &start, &end)?
        .iter()
        .any(|(pair, bounds)| {
            let [a, b] = pair
                .vertices(mesh)
                .map(|cell| mesh.bodies()[cell[0] as usize] as usize);
            let is_curved = [a, b].iter().any(|body| curved.binary_search(body).is_ok());
            a != b
                && is_curved
                && bounds.throughout < strays[a] + strays[b]
                && !touching.contains(&(a, Source::Body(b)))
        }))
}

/// For each body, how far its vertices are from their chords on the way, in metres.
fn strays(objective: &Objective, now: &Kinematics, next: &Kinematics) -> Vec<f64> {
    let Objective {
        model,
        dofs,
        controls,
        ..
    } = objective;
    let mut strays = vec![0.0_f64; model.bodies().len()];
    let at = |share: f64| {
        let mut points = vec![DVec3::ZERO; dofs.vertex_count()];
        model.prescribe(
            controls,
            now.time + share * (next.time - now.time),
            bytemuck::cast_slice_mut(&mut points),
        );
        points
    };
    let has_moved = |vertex: usize| {
        dofs.free[vertex] != DVec3::ONE
            && !dofs.is_carried(vertex)
            && now.pose.nodes[vertex] != next.pose.nodes[vertex]
    };
    let is_driven = |body: &deformable_model::Body| !body.motion.key_times().is_empty();
    if (0..dofs.vertex_count()).any(has_moved) || model.scene().bodies.iter().any(is_driven) {
        let (first, last) = (at(0.0), at(1.0));
        for share in SAMPLES {
            for (vertex, point) in at(share).into_iter().enumerate() {
                let stray = &mut strays[dofs.bodies[vertex] as usize];
                *stray = stray.max(point.distance(first[vertex].lerp(last[vertex], share)));
            }
        }
    }
    let rates = [now, next].map(|state| state.rates(dofs));
    for rigid in &dofs.rigids {
        let turn = (rates[0][rigid.centre + 1] + rates[1][rigid.centre + 1]).length() / 2.0
            * (next.time - now.time);
        let core = model
            .core(rigid.body)
            .filter(|_| !objective.contacts.has_barriers());
        strays[rigid.body] =
            core.map_or(1.0, |core| core.reach) * rigid.reach * (1.0 - (turn / 2.0).min(PI).cos());
    }
    strays
}
