//! Restitution by Poisson's rule: once an impact has stopped two rigid bodies, they get a share of its impulse again.
//!
//! The next step shares that among whatever they are joined to or rest on.

use deformable_model::{BodyKind, Source, least_bouncing_speed};
use glam::DVec3;

use crate::balance::Forces;
use crate::integrator::Kinematics;
use crate::objective::Objective;
use crate::plan::Impact;

/// Bodies have stopped when they close at less than this share of the speed at which they met.
const STOPPED: f64 = 0.02;

/// The normal force on `body` and that of friction, each with its moment.
fn contact_on(body: usize, source: Source, forces: &Forces) -> [[DVec3; 2]; 2] {
    let [all, friction] = [&forces.tables.all, &forces.tables.friction].map(|table| {
        let row = table
            .rows()
            .find(|own| (own.body, own.source) == (body, source));
        row.map_or([[0.0; 3]; 2], |own| [own.force, own.torque])
            .map(DVec3::from)
    });
    [[0, 1].map(|k| all[k] - friction[k]), friction]
}

impl Objective {
    /// The speed at which the bodies of an impact close against a normal force and its moment, at these `rates`.
    fn closing(
        &self,
        Impact { body, other, .. }: Impact,
        [force, moment]: [DVec3; 2],
        state: &Kinematics,
        rates: &[DVec3],
    ) -> f64 {
        let (
            Self {
                model,
                dofs,
                controls,
                step,
                ..
            },
            nodes,
        ) = (self, &state.pose.nodes);
        let power = |node: usize, spin: DVec3| {
            force.dot(rates[node]) + (moment - nodes[node].cross(force)).dot(spin)
        };
        let Some(centre) = dofs.rigid(model, body).map(|rigid| rigid.centre) else {
            return 0.0;
        };
        let of_other = match other {
            Source::Body(other) if let Some(rigid) = dofs.rigid(model, other) => {
                power(rigid.centre, rates[rigid.centre + 1])
            }
            Source::Body(obstacle) => {
                let distance = |vertex: &usize| nodes[*vertex].distance_squared(nodes[centre]);
                let nearest = model.bodies()[obstacle]
                    .vertices
                    .clone()
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)));
                let [from, to] = [step.time - step.length, step.time]
                    .map(|time| DVec3::from(controls.pose(other, time).rotation_vector()));
                nearest.map_or(0.0, |vertex| power(vertex, (to - from) / step.length))
            }
            _ => 0.0,
        };
        (of_other - power(centre, rates[centre + 1])) / force.length()
    }

    /// The impacts after the step from `now` to `next`, which began with those that are `pending`. Each says whether it has ended.
    pub(crate) fn impacts(
        &self,
        pending: &[Impact],
        [now, next]: [&Kinematics; 2],
        forces: &Forces,
    ) -> Vec<(Impact, bool)> {
        let (model, mut impacts) = (
            &self.model,
            Vec::from_iter(pending.iter().map(|&impact| (impact, true))),
        );
        let mut passing = Vec::new();

        let rates = std::cell::LazyCell::new(|| [now, next].map(|state| state.rates(&self.dofs)));
        for row in forces
            .tables
            .all
            .rows()
            .filter(|row| !self.step.is_static && model.rigid_body(row.body).is_some())
        {
            let size = match row.source {
                Source::Plane(_) => f64::INFINITY,
                Source::Body(other)
                    if model.scene().bodies[other].kind == BodyKind::Obstacle
                        || other > row.body && model.rigid_body(other).is_some() =>
                {
                    model.bodies()[other].size
                }
                _ => continue,
            };
            if model.restitution(row.body, row.source) == 0.0 {
                continue;
            }
            let [normal, _] = contact_on(row.body, row.source, forces);
            let mut impact = Impact {
                body: row.body,
                other: row.source,
                speed: 0.0,
                impulse: [DVec3::ZERO; 2],
            };
            impact.speed = self.closing(impact, normal, now, &rates[0]);
            let closing = impact.speed;
            let place = impacts
                .iter()
                .position(|(own, _)| (own.body, own.other) == (row.body, row.source));
            let least = least_bouncing_speed(
                DVec3::from(model.scene().gravity).length(),
                size.min(model.bodies()[row.body].size),
            );
            let earlier = place.map(|place| impacts.remove(place).0);
            let begun = earlier
                .or((impact.speed > least).then_some(impact))
                .filter(|own| own.speed > 0.0);
            if let Some(mut impact) = begun {
                let left = self.closing(impact, normal, next, &rates[1]);
                // The part that only bears the weight is not given back.
                let closing =
                    (closing - left.min(0.0) * f64::from(self.contacts.has_barriers())).max(0.0);
                let fall = DVec3::from(model.scene().gravity)
                    .dot(normal[0].normalize_or_zero())
                    .abs()
                    * self.step.length;
                let duration = self.step.length
                    * if fall > 0.0 {
                        closing / (closing + fall)
                    } else {
                        1.0
                    };
                impact.impulse = [0, 1].map(|k| impact.impulse[k] + normal[k] * duration);
                impacts.push((impact, left <= STOPPED * impact.speed));
            } else {
                passing.push((
                    Impact {
                        speed: 0.0,
                        ..impact
                    },
                    false,
                ));
            }
        }
        // Pairs that only pass an impact on have no speed. They share its rebound, which would gain energy if they bounced too.
        if impacts.iter().any(|own| own.0.speed > 0.0) {
            impacts.extend(passing);
        }
        impacts
    }

    /// Ends an impact at `next`, and books that among the `forces` of the step.
    pub(crate) fn bounce(&self, impact: Impact, next: &mut Kinematics, forces: &mut Forces) {
        let (model, Impact { body, other, .. }) = (&self.model, impact);
        let restitution = model.restitution(body, other);
        // A barrier has begun to part the bodies, and that is part of their rebound.
        let parting = match self.contacts.has_barriers() && impact.speed > 0.0 {
            true => (-self.closing(impact, impact.impulse, next, &next.rates(&self.dofs))
                / impact.speed)
                .max(0.0),
            false => 0.0,
        };
        let rebound = impact
            .impulse
            .map(|part| part * ((restitution - parting) / (1.0 + parting)));
        let [[normal, _], friction] = contact_on(body, other, forces);
        let load = normal.length();
        self.kick(impact, rebound, false, next, forces);
        if friction[0] == DVec3::ZERO || load == 0.0 {
            return;
        }

        // Friction goes on in the same proportion to the normal force, until the slip has stopped.
        let [along, moment] = friction.map(|part| part / friction[0].length());
        let mobility = |(body, ..): (usize, Source, f64)| {
            let rigid = self.dofs.rigid(model, body)?;

            let torque = moment - next.pose.nodes[rigid.centre].cross(along);
            Some(
                self.dofs.masses[rigid.centre].recip()
                    + torque.dot(next.inverse_inertia(&self.dofs, rigid) * torque),
            )
        };
        let slip = self.closing(impact, friction, next, &next.rates(&self.dofs));
        let stopping = slip.max(0.0) / sides(impact).filter_map(mobility).sum::<f64>();
        let size = stopping.min(rebound[0].length() * friction[0].length() / load);
        self.kick(impact, [along * size, moment * size], true, next, forces);
    }

    /// Gives an impulse and its moment to the body of an impact, and the opposite to the other.
    fn kick(
        &self,
        impact: Impact,
        impulse: [DVec3; 2],
        is_friction: bool,
        next: &mut Kinematics,
        forces: &mut Forces,
    ) {
        let (tables, length) = (&mut forces.tables, self.step.length);
        for (body, source, sign) in sides(impact) {
            let [force, moment] = impulse.map(|part| part * (sign / length));
            tables.all.add(body, source, force.into(), moment.into());
            if is_friction {
                tables
                    .friction
                    .add(body, source, force.into(), moment.into());
            }
            if let Some(centre) = self.dofs.rigid(&self.model, body).map(|rigid| rigid.centre) {
                next.velocities[centre] += force * (length / self.dofs.masses[centre]);
                next.velocities[centre + 1] +=
                    (moment - next.pose.nodes[centre].cross(force)) * length;
                tables
                    .all
                    .add(body, Source::Inertia, (-force).into(), (-moment).into());
            }
        }
    }
}

/// Each body of an impact, with what acts on it and the sign of its impulse.
fn sides(Impact { body, other, .. }: Impact) -> impl Iterator<Item = (usize, Source, f64)> {
    let opposite = match other {
        Source::Body(other) => Some((other, Source::Body(body), -1.0)),
        _ => None,
    };
    std::iter::once((body, other, 1.0)).chain(opposite)
}
