//! Newton's method for one step. Every iterate is free of intersections.

mod coast;
mod search;
mod stopping;

use glam::DVec3;

use crate::Settings;
use crate::balance::Forces;
use crate::contact::place;
use crate::failure::Failure;
use crate::linear::{Indefinite, LinearSolver};
use crate::nodes::Pose;
use crate::objective::Objective;

/// Conjugate gradients reduce the error by this factor,
const LOOSE: f64 = 0.1;
/// and by this one before their answer may end a step.
const TIGHT: f64 = 1e-2;
/// The share by which the diagonal grows in a static step, where nothing may hold a body.
const LEAST_SHIFT: f64 = 1e-13;
/// Held vertices wait while a gap is below this share of the range,
const CROWDED: f64 = 0.02;
/// and their motion is given up at this share.
const CLOSED: f64 = 1e-5;

pub(crate) struct Newton<'a> {
    objective: &'a mut Objective,
    linear: &'a mut LinearSolver,
    settings: &'a Settings,
    /// Where the step began.
    start: &'a Pose,
    pose: Pose,
    trial: Pose,
    direction: Vec<DVec3>,
    refreshes: u32,
    pub(crate) iterations: u32,
    /// How the result falls short of the settings.
    pub(crate) shortfalls: Vec<String>,
}

impl<'a> Newton<'a> {
    pub(crate) fn new(
        objective: &'a mut Objective,
        linear: &'a mut LinearSolver,
        settings: &'a Settings,
        start: &'a Pose,
    ) -> Self {
        let (pose, trial, direction, shortfalls) =
            (start.clone(), Pose::default(), Vec::new(), Vec::new());
        Self {
            objective,
            linear,
            settings,
            start,
            pose,
            trial,
            direction,
            refreshes: 0,
            iterations: 0,
            shortfalls,
        }
    }

    pub(crate) fn run(&mut self) -> Result<(Pose, Forces), Failure> {
        if !self.objective.friction.is_off() {
            self.objective.contacts.update(&self.pose.nodes)?;
            self.objective.friction.lag(
                &self.objective.model,
                &mut self.objective.contacts,
                &self.pose.nodes,
            )?;
        }
        self.evaluate()?;
        self.coast()?;
        self.drive()?;
        let may_repeat = self.settings.tolerance.is_none();
        loop {
            if self.is_converged()? {
                // Motion slower than the tolerance would otherwise freeze.
                if self.iterations == 0 {
                    self.descend()?;
                    self.direction.clear();
                }
                if self.objective.contacts.stiffen(1.0, may_repeat) || self.refresh_friction()? {
                    self.evaluate()?;
                    self.find_direction(false)?;
                } else {
                    let forces = self.objective.forces(&self.pose.nodes)?;
                    if self.is_balanced(&forces)? {
                        return Ok((std::mem::take(&mut self.pose), forces));
                    }
                }
            }
            self.descend()?;
        }
    }

    fn evaluate(&mut self) -> Result<(), Failure> {
        self.objective.evaluate(&self.pose.nodes)?;
        self.objective.differentiate(&self.pose.nodes)
    }

    /// How far each held coordinate still has to go.
    fn remaining(&self) -> impl Iterator<Item = DVec3> + '_ {
        let Objective { nodes, targets, .. } = &*self.objective;
        (0..nodes.len()).map(move |node| match targets.get(node) {
            Some(target) if !nodes.is_carried(node) => {
                (target - self.pose.nodes[node]) * (1.0 - nodes.free[node])
            }
            _ => DVec3::ZERO,
        })
    }

    /// Brings pins and obstacles to their targets, with the bodies moving along. The energy may
    /// rise on the way. Where that crowds a contact, they wait for it to open.
    fn drive(&mut self) -> Result<(), Failure> {
        let mut has_arrived = self.remaining().all(|way| way == DVec3::ZERO);
        while !has_arrived {
            self.find_direction(true)?;
            has_arrived = self.push()?;
            while !has_arrived && self.objective.contacts.least_share() < CROWDED {
                let share = self.objective.contacts.least_share();
                if share < CLOSED {
                    return Err(Failure::Stalled(
                        "the prescribed motion cannot be met".into(),
                    ));
                }
                self.find_direction(false)?;
                self.descend()?;
                if self.objective.contacts.least_share() == share {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Solves for the Newton update, with the held coordinates' remaining way if `driven`.
    fn find_direction(&mut self, driven: bool) -> Result<(), Failure> {
        let (places, slowing) = (
            self.objective.nodes.places(&self.pose.nodes),
            self.slowing(),
        );
        let mut shift = if self.objective.step.is_static {
            LEAST_SHIFT
        } else {
            0.0
        };
        loop {
            self.objective.assemble(&self.pose.nodes, &slowing, shift)?;
            self.direction = self
                .remaining()
                .map(|way| way * f64::from(driven))
                .collect();
            let objective = &*self.objective;
            match self.linear.solve(
                objective,
                &places,
                &objective.gradient,
                &mut self.direction,
                LOOSE,
            ) {
                Ok(_) if self.direction.iter().all(|p| p.is_finite()) => return Ok(()),
                _ if shift < 1e-3 => shift = (shift * 1e3).max(1e-11),
                Ok(_) => {
                    return Err(Failure::Stalled(
                        "the linear system has no finite solution".into(),
                    ));
                }
                Err(Indefinite(node)) => {
                    let (name, near) = (
                        self.name(objective.nodes.bodies[node as usize] as usize),
                        place(places[node as usize]),
                    );
                    return Err(Failure::Stalled(format!(
                        "body {name:?} has no stiffness near {near}"
                    )));
                }
            }
        }
    }

    /// Stiffness per unit of mass that keeps a static update of an unsupported body to about its size.
    fn slowing(&self) -> Vec<f64> {
        let Objective {
            model,
            nodes,
            gradient,
            gross_forces,
            step,
            ..
        } = &*self.objective;
        let of_body = |(body, layout): (usize, &deformable_model::BodyLayout)| {
            if !step.is_static || layout.mass == 0.0 {
                return 0.0;
            }
            let net: DVec3 = nodes
                .mass_points(model, body)
                .map(|node| gradient[node] * nodes.free[node])
                .sum();
            let force = net.length() + 1e-6 * gross_forces[body];
            (force / (layout.mass * layout.size)).max(1e-12 / step.length.powi(2))
        };
        model.bodies().iter().enumerate().map(of_body).collect()
    }

    fn name(&self, body: usize) -> &str {
        &self.objective.model.scene().bodies[body].name
    }

    /// `failure` with the narrowest contact, or else the place of the largest unbalanced force.
    pub(crate) fn locate(&mut self, failure: Failure) -> Failure {
        let Failure::Stalled(cause) = failure else {
            return failure;
        };
        let Objective {
            model,
            contacts,
            nodes,
            gradient,
            ..
        } = &mut *self.objective;
        let narrowest = contacts.narrowest(model, &self.pose.nodes).ok().flatten();
        if let Some((gap, place)) = narrowest.filter(|found| found.0 < CROWDED * contacts.range()) {
            return Failure::Stalled(format!(
                "{cause}: {place} are pressed to a gap of {gap:.1e} m"
            ));
        }
        let residual = |node: usize| nodes.as_force(node, gradient[node] * nodes.free[node]);
        let worst = (0..gradient.len())
            .max_by(|&a, &b| residual(a).total_cmp(&residual(b)))
            .unwrap_or(0);
        let (body, near) = (
            nodes.bodies[worst] as usize,
            place(nodes.places(&self.pose.nodes)[worst]),
        );
        let touching = narrowest_note(contacts.narrowest(model, &self.pose.nodes));
        Failure::Stalled(format!(
            "{cause}; the largest unbalanced force is on body {:?} near {near}{touching}",
            self.name(body)
        ))
    }
}

fn narrowest_note(narrowest: Result<Option<(f64, String)>, Failure>) -> String {
    narrowest
        .ok()
        .flatten()
        .map_or(String::new(), |(_, place)| {
            format!(", and the narrowest contact is between {place}")
        })
}
