//! The adaptive integrator's choice of each step's length and order.
//!
//! Steps are BDF2, as long as their error allows. BDF2 extrapolates from the last step, and so would
//! make a rebound of an impact, or overshoot after a key. There it gives way to backward Euler.

use deformable_model::{BodyKind, Model};
use glam::DVec3;

use crate::balance::Forces;
use crate::history::History;
use crate::integrator::Kinematics;
use crate::objective::Objective;
use crate::plan::{Pace, Plan};
use crate::settings::{Integrator, size};

/// The RMS error of a step, over the size of a body: for BDF2, and for Euler steps round an impact.
const TOLERANCE: f64 = 1e-3;
const IMPACT_TOLERANCE: f64 = 0.1;
/// Error control makes no step shorter than this share of the caller's. What is faster is damped.
const SHORTEST: f64 = 1.0 / 128.0;
/// The share of its interval that each of the two Euler steps after a key takes. Their error falls with its square.
const RESTART: f64 = 1.0 / 32.0;
/// Keys this share of a step from its end are at its end.
const SAME_TIME: f64 = 1e-6;
/// The share of the caller's step in which bodies bounce. Their weight acts meanwhile, and would be given back too.
const BOUNCE: f64 = 1.0 / 32.0;
/// Sound takes so many steps to cross a solid while that is struck, unless even half as many would be too short.
const STEPS_PER_TRANSIT: f64 = 8.0;

/// A solid that accelerates by so many times gravity is being struck. One that only rings where it rests stays below 1.
const STRUCK: f64 = 1.5;
/// Thousands of sliding contacts settle in fewer iterations for each second in shorter steps. A step with so many
/// contacts is halved after more than the second number, down to an eighth, and grows only after less than the first.
const CROWDED: (usize, [u32; 2]) = (500, [12, 35]);

/// A body that vibrates freely is followed however little it moves, or it would soon be still.
mod vibration {
    /// Its phase in a step. BDF2 takes `πθ³` of its energy in each period, and lengthens that by `θ²/3`.
    const PHASE: f64 = 0.15;
    /// What needs a smaller share of the caller's step has a period of under two of those, which no frame could show.
    const SHORTEST: f64 = PHASE / std::f64::consts::PI;
    /// The least cosine between `−v″` and `v`. Below it, something fast merely rings on top of a slower motion.
    const PURITY: f64 = 0.5;
    /// Over the size of the body.
    const LEAST_AMPLITUDE: f64 = 1e-6;

    /// The longest step that follows it, from `v″ = −ω² v`. All are means by mass: `squares` those of `v²` at the last three
    /// instants, `jerk` the root of that of `(h² v″)²`, and `opposed` that of `−h² v″ · v`.
    pub(super) fn step(
        squares: [f64; 3],
        [jerk, opposed]: [f64; 2],
        [length, ratio]: [f64; 2],
        [whole, size]: [f64; 2],
    ) -> f64 {
        let speed = squares.into_iter().fold(0.0, f64::max).sqrt();
        let frequency = (2.0 * jerk / (speed * (1.0 + ratio.recip()))).sqrt() / length;
        let is_followed = opposed > PURITY * jerk * squares[1].sqrt()
            && PHASE / frequency > SHORTEST * whole
            && speed > frequency * LEAST_AMPLITUDE * size;
        if is_followed {
            PHASE / frequency
        } else {
            f64::MAX
        }
    }
}

/// The most that a body turns in a step, in radians.
mod turn {
    /// BDF2 takes `θ⁴/2` of the energy of whatever circles in a step of `θ`: 1% in twenty-five turns.
    pub(super) const DEFORMABLE: f64 = 0.05;
    pub(super) const PINNED: f64 = 0.1;
    /// Hits are sought along chords, which stray from the arc by `θ²/8` of its radius.
    pub(super) const RIGID: f64 = 0.24;
    pub(super) const SPHERE: f64 = 1.0;
}

/// The times at which a load or a prescribed motion may change abruptly, in rising order.
pub(crate) fn key_times(model: &Model) -> Vec<f64> {
    let of_bodies = model.scene().bodies.iter().flat_map(|body| {
        let pins = body.pins.iter().map(|pin| pin.motion.key_times());
        let loads = body.loads.iter().map(|load| load.ramp.key_times());
        pins.chain(loads)
            .chain([body.motion.key_times()])
            .flatten()
            .copied()
    });
    let motors = model
        .scene()
        .joints
        .iter()
        .filter_map(|connection| Some(&connection.joint.motor.as_ref()?.target));
    let ramps = motors.chain(model.scene().cables.iter().map(|cable| cable.winch.ramp()));
    let mut times: Vec<_> = of_bodies
        .chain(ramps.flat_map(|ramp| ramp.key_times().iter().copied()))
        .collect();
    times.sort_by(f64::total_cmp);
    times
}

impl Pace {
    /// The next step from `now`, on the way to `end`.
    pub(crate) fn plan(
        &self,
        objective: &Objective,
        now: &Kinematics,
        keys: &[f64],
        end: f64,
        whole: f64,
    ) -> Plan {
        let margin = SAME_TIME * whole;
        let key = keys
            .get(keys.partition_point(|&key| key <= now.time + margin))
            .filter(|&&key| key <= end + margin);
        let goal = key
            .copied()
            .filter(|&key| key < end - margin)
            .unwrap_or(end);
        let left = goal - now.time;
        let mut length = self
            .length
            .min(longest_turning(objective, now, left).max(SHORTEST * whole));
        if self.restarts > 0 {
            length = length.min(RESTART * left);
        }
        let count = (left / length * (1.0 - SAME_TIME)).ceil();
        let is_last = count <= 1.0 || now.time + left / count <= now.time;
        Plan {
            time: if is_last {
                goal
            } else {
                now.time + left / count
            },
            integrator: if self.restarts + self.recoveries > 0 {
                Integrator::Euler
            } else {
                Integrator::Bdf2
            },
            whole,
            least: SHORTEST * whole,
            ends_on_key: is_last && key.is_some(),
        }
    }

    /// After a step of `length` seconds that could not be solved.
    pub(crate) fn halve(&mut self, length: f64) {
        self.length = length / 2.0;
    }

    /// After a step of `length` seconds that took so many `iterations`, and left so many `contacts`.
    pub(crate) fn heed_effort(
        &mut self,
        plan: Plan,
        length: f64,
        iterations: u32,
        contacts: usize,
    ) {
        if contacts >= CROWDED.0 && iterations >= CROWDED.1[0] {
            let wanted = if iterations > CROWDED.1[1] {
                length / 2.0
            } else {
                length
            };
            self.length = self.length.min(wanted.max(plan.whole / 8.0));
        }
    }

    /// Says whether the step from `history` to `next` will do, and adapts to it either way.
    pub(crate) fn judge(
        &mut self,
        objective: &Objective,
        plan: Plan,
        history: &History,
        next: &Kinematics,
        (forces, bounces): (&Forces, bool),
    ) -> bool {
        let (length, shortest) = (next.time - history.now.time, plan.least);
        let is_euler = plan.integrator == Integrator::Euler;
        let mut review = Review::new(objective, history, next, forces, plan.whole);
        review.has_impact |= bounces || objective.constraints.has_impact();
        if bounces {
            review.struck_length = review.struck_length.min(BOUNCE * plan.whole);
        }
        let allowed = if is_euler || review.has_impact {
            review.euler_length
        } else {
            review.bdf2_length
        };
        let glancing = if review.has_impact {
            length / objective.multipliers.glance(&objective.model)
        } else {
            f64::MAX
        };
        let allowed = allowed
            .min(review.struck_length)
            .min(glancing)
            .max(shortest);
        if length > 1.3 * allowed {
            self.length = allowed.max(length / 4.0);
            return false;
        }
        if review.has_impact && !is_euler {
            self.recoveries = 1;
            return false;
        }
        if self.restarts == 0 {
            self.length = allowed.min(self.length.max(2.0 * length));
        }
        // The first step after a key is there to absorb a jump.
        self.recoveries = if review.has_impact && self.restarts < 2 {
            2
        } else {
            self.recoveries.saturating_sub(1)
        };
        self.restarts = if plan.ends_on_key {
            2
        } else {
            self.restarts.saturating_sub(1)
        };
        true
    }
}

/// What a step shows: the lengths that its errors allow, and whether bodies collided in it.
struct Review {
    bdf2_length: f64,
    euler_length: f64,
    struck_length: f64,
    has_impact: bool,
}

impl Review {
    fn new(
        objective: &Objective,
        history: &History,
        next: &Kinematics,
        forces: &Forces,
        whole: f64,
    ) -> Self {
        let (
            Objective {
                model,
                dofs,
                contacts,
                ..
            },
            now,
        ) = (objective, &history.now);
        let (length, before) = (next.time - now.time, history.before.as_ref().unwrap_or(now));
        let ratio = history
            .before
            .as_ref()
            .map_or(0.0, |before| length / (now.time - before.time));
        // The change of velocity beyond that of the last step's acceleration: about `h² x‴`.
        let surprise = |[before, now, next]: [&[DVec3]; 3], node: usize| {
            next[node] - now[node] - (now[node] - before[node]) * ratio
        };
        let (momenta, rates) = (
            [before, now, next].map(|state| &state.velocities[..]),
            [before, now, next].map(|state| state.rates(dofs)),
        );
        let rates = rates.each_ref().map(Vec::as_slice);
        let (mut pushes, mut losses) = (
            vec![DVec3::ZERO; model.bodies().len()],
            vec![0.0; model.bodies().len()],
        );
        let mut touches = vec![false; pushes.len()];
        for ((&node, &force), &closing) in contacts
            .vertices
            .iter()
            .zip(&forces.normal)
            .zip(&forces.closing)
        {
            let (body, force) = (dofs.bodies[node as usize] as usize, DVec3::from(force));
            pushes[body] += force;
            touches[body] |= force != DVec3::ZERO;
            losses[body] += DVec3::from(closing).dot(surprise(rates, node as usize)) * length / 2.0;
        }
        let gravity = DVec3::from(model.scene().gravity).length();
        let mut review = Self {
            bdf2_length: f64::MAX,
            euler_length: f64::MAX,
            struck_length: f64::MAX,
            has_impact: false,
        };
        for body in objective.moving_bodies() {
            let (described, layout) = (&model.scene().bodies[body], &model.bodies()[body]);
            let (points, size, mass) = (
                dofs.mass_points(model, body),
                size(model, layout),
                layout.mass,
            );
            let rotor = dofs
                .rigid(model, body)
                .map(|rigid| (rigid.centre + 1, next.inverse_inertia(dofs, rigid)));
            // The mean square of a velocity, by mass.
            let mean_square = |of: &dyn Fn(usize) -> DVec3| {
                let moving: f64 = points
                    .clone()
                    .map(|node| dofs.masses[node] * (of(node) * dofs.free[node]).length_squared())
                    .sum();
                (moving + rotor.map_or(0.0, |(node, inverse)| of(node).dot(inverse * of(node))))
                    / mass
            };
            let change = |node: usize| momenta[2][node] - momenta[1][node];
            // The local errors are `(2/9) h³ x‴` and `h² x″ / 2`.
            let jerk = mean_square(&|node| surprise(momenta, node)).sqrt();
            let bdf2 = 2.0 / 9.0 * length * jerk / (TOLERANCE * size);
            let euler = length / 2.0 * mean_square(&change).sqrt() / (IMPACT_TOLERANCE * size);
            review.bdf2_length = review.bdf2_length.min(length / bdf2.cbrt());
            review.euler_length = review.euler_length.min(length / euler.sqrt());

            let speed_squared =
                mean_square(&|node| momenta[1][node]).max(mean_square(&|node| momenta[2][node]));
            if !touches[body] && ratio > 0.0 {
                let is_free = described.pins.is_empty() && rotor.is_none() && points.len() > 1;
                // The drift of a body that nothing holds is no part of its swing.
                let drifts = momenta.map(|velocities| {
                    let momentum: DVec3 = points
                        .clone()
                        .map(|node| velocities[node] * dofs.masses[node])
                        .sum();
                    momentum * (f64::from(is_free) / mass)
                });
                let swing = |instant: usize, node: usize| momenta[instant][node] - drifts[instant];
                let squares = [0, 1, 2].map(|instant| mean_square(&|node| swing(instant, node)));
                let opposed = (mean_square(&|node| swing(1, node) - surprise(momenta, node))
                    - squares[1]
                    - jerk * jerk)
                    / 2.0;
                let wanted =
                    vibration::step(squares, [jerk, opposed], [length, ratio], [whole, size]);
                review.bdf2_length = review.bdf2_length.min(wanted);
            }
            let negligible = (1e-4 * size / whole).max(0.05 * gravity * length);
            // An impact takes this much of the body's kinetic energy. Cloth makes new contacts all the time.
            let mut threshold = speed_squared
                * match described.kind {
                    BodyKind::Shell | BodyKind::Rod => 0.15,
                    BodyKind::Solid => 0.01,
                    _ => 0.003,
                };
            if described.kind == BodyKind::Solid {
                let transit =
                    size / (3.0 * described.material.young / described.material.density).sqrt();
                let acceleration = points
                    .clone()
                    .map(|node| change(node) * dofs.masses[node])
                    .sum::<DVec3>()
                    .length()
                    / (mass * length);
                // Its vertices arrive one by one, and its energy is in its strain.
                let twice_energy = speed_squared + (acceleration * transit).powi(2);
                // A rebound lower than the error of a step is not worth following.
                let is_struck = twice_energy > 2.0 * gravity * TOLERANCE * size
                    && acceleration
                        > (STRUCK * gravity).max(10.0 * negligible / length.max(transit))
                    && pushes[body].length() > mass * acceleration / 2.0;
                if is_struck && 2.0 * transit / STEPS_PER_TRANSIT >= SHORTEST * whole {
                    review.struck_length = review.struck_length.min(transit / STEPS_PER_TRANSIT);
                    threshold = 0.1 * twice_energy;
                }
            }
            review.has_impact |= losses[body] > mass / 2.0 * (threshold + negligible * negligible);
        }
        review
    }
}

/// The longest step, up to `most`, in which no body turns too far.
fn longest_turning(objective: &Objective, now: &Kinematics, most: f64) -> f64 {
    let (Objective { model, dofs, .. }, mut longest) = (objective, most);
    let (nodes, rates) = (&now.pose.nodes, now.rates(dofs));
    let mut is_joined = vec![false; model.bodies().len()];
    let guides = model
        .scene()
        .cables
        .iter()
        .flat_map(|cable| &cable.path)
        .map(|guide| guide.0);
    (model
        .scene()
        .joints
        .iter()
        .flat_map(|joint| joint.bodies)
        .chain(guides)
        .flatten())
    .for_each(|body| is_joined[body] = true);
    // Balls that hold each body throughout the step.
    let ball = |body: usize| {
        let (layout, rigid) = (&model.bodies()[body], dofs.rigid(model, body));
        let centre = rigid.map_or(nodes[layout.vertices.start], |rigid| nodes[rigid.centre]);
        let speed = rigid.map_or_else(
            || {
                layout
                    .vertices
                    .clone()
                    .map(|node| rates[node].length())
                    .fold(0.0, f64::max)
            },
            |rigid| rates[rigid.centre].length(),
        );
        let reach = layout
            .vertices
            .clone()
            .map(|node| nodes[node].distance(centre))
            .fold(0.0, f64::max);
        (
            centre,
            1.1 * reach + layout.half_thickness + 2.0 * most * speed,
        )
    };
    let balls =
        std::cell::LazyCell::new(|| (0..model.bodies().len()).map(ball).collect::<Vec<_>>());
    let may_touch = |body: usize| {
        let (centre, radius) = balls[body];
        let mut others = balls.iter().enumerate().filter(|other| other.0 != body);
        others.any(|(_, (other, reach))| centre.distance(*other) < radius + reach)
            || model
                .planes()
                .iter()
                .any(|plane| centre.dot(plane.normal.into()) - plane.d < radius)
    };
    for body in objective.moving_bodies() {
        let described = &model.scene().bodies[body];
        if let Some(rigid) = dofs.rigid(model, body) {
            let spin = rates[rigid.centre + 1].length();
            let free = if model.core(body).is_some_and(|core| core.reach == 0.0) {
                turn::SPHERE
            } else {
                turn::RIGID
            };
            let is_pinned = !described.pins.is_empty() || is_joined[body];
            let (is_held, turn) = (
                is_pinned || !described.loads.is_empty(),
                if is_pinned { turn::PINNED } else { free },
            );
            if spin * longest > turn && (is_held || may_touch(body)) {
                longest = turn / spin;
            }
        } else if described.kind != BodyKind::Particles {
            let points = dofs.mass_points(model, body);
            let centre = points
                .clone()
                .map(|node| nodes[node] * dofs.masses[node])
                .sum::<DVec3>()
                / model.bodies()[body].mass;
            let (momentum, inertia) =
                points.fold((DVec3::ZERO, 0.0), |(momentum, inertia), node| {
                    let (arm, mass) = (nodes[node] - centre, dofs.masses[node]);
                    (
                        momentum + arm.cross(rates[node]) * mass,
                        inertia + mass * arm.length_squared(),
                    )
                });
            longest = longest.min(turn::DEFORMABLE * inertia / momentum.length());
        }
    }
    longest
}
