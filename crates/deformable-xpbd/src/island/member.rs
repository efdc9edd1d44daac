//! An object during one step.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::f64x4;
use glam::DVec3;
use rayon::prelude::*;

use crate::arrays::Stage;
use crate::elastic::{Nodes, Scratch, Sweep};
use crate::lanes::*;
use crate::object::{Compiled, Object};
use crate::prediction::{Moment, Point, Probe, drag_factor, drag_impulse};
use crate::wrench::Wrench;

/// Nodes in one task of a pass that treats them all alike.
const CHUNK: usize = 4096;

#[derive(Debug)]
pub(super) struct Member {
    pub(super) compiled: Arc<Compiled>,
    /// Particles, and then tilts.
    pub(super) nodes: Range<usize>,
    /// `φ`.
    drag_factor: f64,
    scratch: Scratch,
    /// Where each pin starts the step and ends it.
    pins: Vec<[DVec3; 2]>,
    /// For each guided particle in turn, where it belongs and `h²` times the forces that held it.
    guided: Vec<[DVec3; 2]>,
    applied: Vec<Wrench>,
    faulty_load: Option<usize>,
}

/// Calls `work` on matching chunks of two lists, with the offset of each.
fn in_chunks<A: Send, B: Send>(
    first: &mut [A],
    second: &mut [B],
    work: impl Fn(usize, &mut [A], &mut [B]) + Sync,
) {
    if first.len() > 2 * CHUNK && rayon::current_num_threads() > 1 {
        let chunks = first
            .par_chunks_mut(CHUNK)
            .zip(second.par_chunks_mut(CHUNK));
        chunks
            .enumerate()
            .for_each(|(index, (first, second))| work(index * CHUNK, first, second));
    } else {
        work(0, first, second);
    }
}

/// `x ← x + kept · (x − xⁿ) + fall`, and `xⁿ ← x`.
fn coast(nodes: &mut [Node], previous: &mut [Node], kept: f64, fall: DVec3) {
    in_chunks(nodes, previous, |_, nodes, previous| {
        vectorize!(simd => {
            let fall = f64x4::load_array(simd, fall.extend(0.0).into());
            for (node, previous) in nodes.iter_mut().zip(previous) {
                let now = f64x4::load_array(simd, bytemuck::cast(*node));
                let travel = (now - f64x4::load_array(simd, bytemuck::cast(*previous))).mul_add(kept, fall);
                (*previous, *node) = (*node, bytemuck::cast((now + travel).to_array()));
            }
        });
    });
}

impl Member {
    pub(super) fn new(object: &Object, first_node: usize) -> Self {
        let compiled = object.compiled().clone();
        let nodes = first_node..first_node + compiled.elastic.rest_nodes.len();
        let (scratch, pins, guided, applied) = Default::default();
        Self {
            compiled,
            nodes,
            drag_factor: 1.0,
            scratch,
            pins,
            guided,
            applied,
            faulty_load: None,
        }
    }

    pub(super) fn node(&self, particle: u32) -> usize {
        self.nodes.start + self.compiled.elastic.layout.node_of[particle as usize] as usize
    }

    pub(super) fn particles(&self) -> Range<usize> {
        self.nodes.start..self.nodes.start + self.compiled.elastic.layout.node_of.len()
    }

    pub(super) fn load(&mut self, object: &Object, stage: &mut Stage) {
        let (elastic, origin, substep) = (&self.compiled.elastic, stage.origin, stage.substep);
        let factor = drag_factor(self.compiled.drag, substep);
        let count = object.positions.len();
        in_chunks(
            &mut stage.nodes[self.nodes.clone()],
            &mut stage.previous[self.nodes.clone()],
            |first, nodes, previous| {
                for (index, (node, previous)) in (first..).zip(nodes.iter_mut().zip(previous)) {
                    let (position, velocity) = match elastic.layout.particle_of.get(index) {
                        Some(&k) => (
                            DVec3::from(object.positions[k as usize]) - origin,
                            object.velocities[k as usize].into(),
                        ),
                        None => object
                            .tilts
                            .get(index - count)
                            .unwrap_or(&[0.0; 2])
                            .map(|value| DVec3::X * value)
                            .into(),
                    };
                    let weight = elastic.rest_nodes[index].weight * factor;
                    (*node, *previous) = (
                        Node { position, weight },
                        Node {
                            position: position - velocity * substep,
                            weight,
                        },
                    );
                }
            },
        );
        elastic.prepare(&mut self.scratch);
        (self.drag_factor, self.faulty_load) = (factor, None);
        self.pins.clear();
        self.pins.extend(
            self.compiled
                .pins
                .iter()
                .map(|&pin| [object.positions[pin as usize].into(); 2]),
        );
        for &(particle, target) in &object.drive.targets {
            self.pins[self.compiled.pins.partition_point(|&pin| pin < particle)][1] = target;
        }
        self.guided.clear();
        self.guided.resize(
            object
                .drive
                .guides
                .iter()
                .map(|guide| guide.particles.len())
                .sum(),
            [DVec3::ZERO; 2],
        );
        self.applied.clear();
        self.applied.resize(object.loads.len(), Wrench::default());
    }

    pub(super) fn predict(
        &mut self,
        object: &Object,
        moment: Moment,
        stage: &mut Stage,
        probe: &mut Probe,
    ) {
        let (substep, particles) = (stage.substep, self.particles());
        let gain = self.drag_factor * substep;
        let (kept, fall) = (
            1.0 - gain * self.compiled.drag,
            moment.gravity * (gain * substep),
        );
        for (node, &drag) in particles.clone().zip(&self.compiled.uneven_drags) {
            let (now, previous) = (
                stage.nodes[node].position,
                &mut stage.previous[node].position,
            );
            *previous = now + (*previous - now) * (1.0 - gain * drag);
        }
        let kept_by_particles = if self.compiled.uneven_drags.is_empty() {
            kept
        } else {
            1.0
        };
        for (range, kept, fall) in [
            (particles.clone(), kept_by_particles, fall),
            (particles.end..self.nodes.end, kept, DVec3::ZERO),
        ] {
            coast(
                &mut stage.nodes[range.clone()],
                &mut stage.previous[range],
                kept,
                fall,
            );
        }
        for (&pin, &[from, to]) in self.compiled.pins.iter().zip(&self.pins) {
            stage.nodes[self.node(pin)].position =
                (to - stage.origin) - (to - from) * (1.0 - moment.share);
        }
        for (particle, &force) in (0..).zip(&object.drive.forces) {
            let node = &mut stage.nodes[self.node(particle)];
            node.position += force * (node.weight * substep * substep);
        }
        let mut guided = self.guided.iter_mut();
        for guide in &object.drive.guides {
            let pose = moment.controls.pose(guide.source, moment.time);
            for (&(.., start), [target, _]) in guide.particles.iter().zip(&mut guided) {
                *target = DVec3::from(pose.apply(start)) - stage.origin;
            }
        }
        self.follow_guides(object, stage);
        self.apply_loads(object, moment, stage, probe);
    }

    pub(super) fn follow_guides(&mut self, object: &Object, stage: &mut Stage) {
        let (first, node_of) = (self.nodes.start, &self.compiled.elastic.layout.node_of);
        let particles = object
            .drive
            .guides
            .iter()
            .flat_map(|guide| &guide.particles);
        for (&(particle, axes, _), [target, held]) in particles.zip(&mut self.guided) {
            let node = &mut stage.nodes[first + node_of[particle as usize] as usize];
            let position = DVec3::select(axes.into(), *target, node.position);
            if node.weight > 0.0 {
                *held += (position - node.position) / node.weight;
            }
            node.position = position;
        }
    }

    fn apply_loads(
        &mut self,
        object: &Object,
        moment: Moment,
        stage: &mut Stage,
        probe: &mut Probe,
    ) {
        for (index, applied) in object.loads.iter().enumerate() {
            let chosen = applied.vertices.as_deref();
            let particle = |point: usize| chosen.map_or(point as u32, |chosen| chosen[point]);
            let points = (0..chosen.map_or(object.positions.len(), <[_]>::len))
                .map(particle)
                .map(|particle| {
                    let node = self.node(particle);
                    let Node { position, weight } = stage.nodes[node];
                    Point {
                        position: position + stage.origin,
                        velocity: (position - stage.previous[node].position)
                            * stage.substep.recip(),
                        mass: object.structure.masses[particle as usize],
                        weight,
                    }
                });
            if !probe.feel(&*applied.load, points, moment, stage.substep) {
                self.faulty_load = Some(index);
            }
            for (point, &force) in probe
                .forces
                .iter()
                .enumerate()
                .filter(|entry| *entry.1 != DVec3::ZERO)
            {
                let (place, impulse) = (self.node(particle(point)), force * stage.substep);
                let node = &mut stage.nodes[place];
                self.applied[index] += Wrench::at(node.position, impulse);
                node.position += impulse * (node.weight * stage.substep);
                stage.react_at(place, impulse * stage.substep);
            }
        }
    }

    fn parts<'a>(
        &self,
        stage: &'a mut Stage,
        (first, last, readable): (bool, bool, bool),
    ) -> (Sweep, Nodes<'a>) {
        let sweep = Sweep {
            substep: stage.substep,
            origin: stage.origin,
            drag: self.drag_factor,
            pace: None,
            span: 1.0,
            first,
            last,
            readable,
        };
        let range = self.nodes.clone();
        let reactions = if self.pins.is_empty() {
            &mut []
        } else {
            &mut stage.reactions[range.clone()]
        };
        (
            sweep,
            Nodes {
                present: &mut stage.nodes[range.clone()],
                previous: &mut stage.previous[range],
                reactions,
            },
        )
    }

    /// Sweep number `iteration` of substep `index`, if the object has that many.
    pub(super) fn project(
        &mut self,
        object: &Object,
        iteration: u32,
        place @ [index, count]: [u32; 2],
        stage: &mut Stage,
    ) {
        if iteration < object.stepping.iterations {
            let (mut sweep, mut nodes) = self.parts(
                stage,
                (
                    iteration == 0,
                    iteration + 1 == object.stepping.iterations,
                    index + 1 == count,
                ),
            );
            sweep.pace =
                (object.stepping.automatic && object.stepping.iterations == 1).then_some(place);
            self.compiled
                .elastic
                .project(&sweep, &mut nodes, &mut self.scratch);
        }
    }

    pub(super) fn remove_rates(&mut self, object: &Object, stage: &mut Stage) {
        let (sweep, mut nodes) = self.parts(stage, (true, true, false));
        for _ in 0..object.stepping.iterations {
            self.compiled
                .elastic
                .remove_rates(&sweep, &mut nodes, &mut self.scratch);
        }
    }

    /// The farthest that a particle has gone in this step.
    pub(super) fn travel(&self, object: &Object, stage: &Stage) -> f64 {
        let moved = |(particle, &from): (u32, &[f64; 3])| {
            (stage.nodes[self.node(particle)].position + stage.origin).distance_squared(from.into())
        };
        (0..)
            .zip(&object.positions)
            .map(moved)
            .filter(|squared| squared.is_finite())
            .fold(0.0, f64::max)
            .sqrt()
    }

    /// The name of a plugin that failed, and its place if it is a load.
    pub(super) fn faulty_plugin<'a>(&self, object: &'a Object) -> Option<(&'a str, Option<usize>)> {
        let set = self.scratch.faulty_set.map(|set| {
            (
                object.structure.custom[set as usize].constraints.name(),
                None,
            )
        });
        set.or(self
            .faulty_load
            .map(|load| (object.loads[load].load.name(), Some(load))))
    }

    pub(super) fn store(&mut self, object: &mut Object, stage: &Stage, gravity: DVec3, step: f64) {
        self.store_pin_forces(object, stage, gravity, step);
        let (layout, rate) = (&self.compiled.elastic.layout, stage.substep.recip());
        let state = |node: usize| {
            (
                stage.nodes[node].position,
                (stage.nodes[node].position - stage.previous[node].position) * rate,
            )
        };
        in_chunks(
            &mut object.positions,
            &mut object.velocities,
            |first, positions, velocities| {
                for (&node, (position, velocity)) in layout.node_of[first..]
                    .iter()
                    .zip(positions.iter_mut().zip(velocities))
                {
                    let (x, v) = state(self.nodes.start + node as usize);
                    (*position, *velocity) = ((x + stage.origin).into(), v.into());
                }
            },
        );
        object.tilts.clear();
        object.tilts.extend(
            (self.particles().end..self.nodes.end)
                .map(state)
                .map(|(angle, rate)| [angle.x, rate.x]),
        );
        if object.drive.guides.is_empty() {
            self.compiled
                .pins
                .iter()
                .zip(&self.pins)
                .for_each(|(&pin, ends)| object.positions[pin as usize] = ends[1].into());
        }

        let outcome = &mut object.outcome;
        if outcome.touched || !stage.impulses.is_empty() {
            let impulse = |particle| {
                stage
                    .impulses
                    .get(self.node(particle))
                    .map_or([0.0; 3], DVec3::to_array)
            };
            (0..)
                .zip(&mut outcome.contact_impulses)
                .for_each(|(particle, place)| *place = impulse(particle));
        }
        (outcome.substep, outcome.touched) = (stage.substep, !stage.impulses.is_empty());
        outcome.applied.clear();
        outcome.applied.extend(
            self.applied
                .iter()
                .map(|wrench| wrench.shifted(stage.origin)),
        );
        std::mem::swap(&mut outcome.multipliers, &mut self.scratch);
        self.compiled.elastic.prepare(&mut self.scratch);
        object.measure_stiffening();
        object.drive.forces.clear();
        object.drive.targets.clear();
    }

    /// A pin supplies whatever its particle's balance of momentum lacks.
    fn store_pin_forces(&self, object: &mut Object, stage: &Stage, gravity: DVec3, step: f64) {
        let (forces, structure, substep) = (
            &mut object.outcome.pin_forces,
            &object.structure,
            stage.substep,
        );
        forces.clear();
        for &pin in &self.compiled.pins {
            let (node, k) = (self.node(pin), pin as usize);
            let position = stage.nodes[node].position;
            let gain = (position - stage.previous[node].position) / substep
                - DVec3::from(object.velocities[k]);
            let drag = drag_impulse(
                structure.drags[k],
                self.drag_factor,
                substep,
                position + stage.origin - DVec3::from(object.positions[k]),
                gain,
            );
            let impulse = (gain - drag - gravity * step) * structure.masses[k]
                + stage.reactions[node].position / substep;
            forces.push((pin, (impulse / step).into()));
        }
        let guided = object
            .drive
            .guides
            .iter()
            .flat_map(|guide| &guide.particles)
            .zip(&self.guided);
        let rollers = guided.filter(|((particle, ..), _)| !structure.pinned[*particle as usize]);
        forces.extend(
            rollers.map(|(&(particle, ..), [_, held])| {
                (particle, (held / (substep * step)).to_array())
            }),
        );
        forces.sort_unstable_by_key(|entry| entry.0);
        forces.dedup_by(|later, kept| {
            if later.0 == kept.0 {
                kept.1 = (DVec3::from(kept.1) + DVec3::from(later.1)).into();
            }
            later.0 == kept.0
        });
    }
}
