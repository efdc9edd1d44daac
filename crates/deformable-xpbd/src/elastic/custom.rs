//! The iteration over a user's [`Constraints`].

use std::sync::Arc;
use std::sync::atomic::Ordering;

use deformable_system::constraints::MOST_PARTICLES;
use glam::DVec3;

use super::family::Family;
use super::{Fields, Iteration, Pass, Spectrum};
use crate::Constraints;
use crate::lanes::{LANES, Node, Packed};
use crate::layout::{Packing, Stencils};
use crate::shared::Shared;

#[derive(Debug)]
pub(super) struct Custom {
    pub(super) constraints: Arc<dyn Constraints>,
    /// Its place among the object's sets.
    pub(super) index: u32,
    pub(super) arity: usize,
    pub(super) nodes: Vec<u32>,
    pub(super) compliances: Vec<f64>,
    pub(super) damping: f64,
    pub(super) packing: Packing,
}

/// One batch, as the user evaluated it.
struct Evaluated {
    values: [f64; LANES],
    gradients: [[f64; 3]; LANES * MOST_PARTICLES],
    /// Whether the positions were finite and the results are not.
    faulty: bool,
}

impl Custom {
    fn live(&self, batch: usize) -> &[u32] {
        &self.packing.batches[batch][self.packing.live(batch)]
    }

    fn nodes_of(&self, constraint: u32) -> &[u32] {
        Stencils {
            adds: false,
            arity: self.arity,
            nodes: &self.nodes,
        }
        .of(constraint)
    }

    fn evaluate(&self, batch: usize, position: impl Fn(u32) -> DVec3) -> Evaluated {
        let constraints = self.live(batch);
        let count = constraints.len() * self.arity;
        let mut positions = [[0.0; 3]; LANES * MOST_PARTICLES];
        let nodes = constraints
            .iter()
            .flat_map(|&constraint| self.nodes_of(constraint));
        positions
            .iter_mut()
            .zip(nodes)
            .for_each(|(place, &node)| *place = position(node).into());
        let (mut values, mut gradients) = ([0.0; LANES], [[0.0; 3]; LANES * MOST_PARTICLES]);
        self.constraints.evaluate(
            constraints,
            &positions[..count],
            &mut values[..constraints.len()],
            &mut gradients[..count],
        );
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let faulty = !(finite(&values) && finite(gradients[..count].as_flattened()))
            && finite(positions.as_flattened());
        Evaluated {
            values,
            gradients,
            faulty,
        }
    }

    /// Each node of the constraint in `lane`, with its gradient.
    fn terms<'a>(
        &'a self,
        constraint: u32,
        lane: usize,
        found: &'a Evaluated,
    ) -> impl Iterator<Item = (u32, DVec3)> + Clone {
        let gradients = found.gradients[lane * self.arity..]
            .iter()
            .map(|&gradient| gradient.into());
        self.nodes_of(constraint).iter().copied().zip(gradients)
    }
}

impl Family for Custom {
    /// `λ` and `Cⁿ` for every batch.
    fn scratch_len(&self) -> usize {
        2 * self.packing.batches.len()
    }

    unsafe fn run(
        &self,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        // SAFETY: the schedule keeps a task's nodes in range and to itself.
        let read = |nodes: Shared<Node>, node| unsafe { nodes.read(node) };
        let add = |nodes: Shared<Node>, node, change| {
            let old = read(nodes, node);
            // SAFETY: as above.
            unsafe {
                nodes.write(
                    node,
                    Node {
                        position: old.position + change,
                        ..old
                    },
                )
            }
        };
        for batch in self.packing.of_task(task).filter(|_| pass == Pass::Project) {
            // SAFETY: these rows belong to this task alone.
            let (multipliers, starts) =
                unsafe { scratch.part(2 * batch..2 * batch + 2) }.split_at_mut(1);
            let evaluate =
                |nodes| self.evaluate(batch, |node| read(nodes, node).position + iteration.origin);
            if iteration.first {
                multipliers[0] = Packed::default();
                starts[0].0 = if self.damping > 0.0 {
                    evaluate(fields.previous).values
                } else {
                    [0.0; LANES]
                };
            }
            let found = evaluate(fields.nodes);
            if found.faulty {
                fields.faulty_set.fetch_min(self.index, Ordering::Relaxed);
            }
            for (lane, &constraint) in self.live(batch).iter().enumerate() {
                let slack = self.compliances[constraint as usize] / iteration.substep.powi(2);
                let gamma = if slack > 0.0 {
                    self.damping / iteration.substep
                } else {
                    0.0
                };
                let terms = self.terms(constraint, lane, &found);
                let mobility: f64 = terms
                    .clone()
                    .map(|(node, g)| read(fields.nodes, node).weight * g.length_squared())
                    .sum();
                let (value, lambda) = (found.values[lane], &mut multipliers[0].0[lane]);
                let step = (value + gamma * (value - starts[0].0[lane]) + slack * *lambda)
                    / ((1.0 + gamma) * mobility + slack);
                if step.is_finite() && mobility.is_finite() {
                    *lambda -= step;
                    for (node, gradient) in terms {
                        add(
                            fields.nodes,
                            node,
                            gradient * (-step * read(fields.nodes, node).weight),
                        );
                        fields
                            .reactions
                            .inspect(|&reactions| add(reactions, node, gradient * step));
                    }
                }
            }
        }
    }

    fn energy(&self, nodes: &[Node], _: &[Node]) -> f64 {
        let energies = (0..self.packing.batches.len()).flat_map(|batch| {
            let values = self
                .evaluate(batch, |node| nodes[node as usize].position)
                .values;
            self.live(batch)
                .iter()
                .zip(values)
                .map(|(&k, value)| value * value / (2.0 * self.compliances[k as usize]))
        });
        energies.filter(|energy| energy.is_finite()).sum()
    }

    fn spectrum(&self, rest: &[Node]) -> Spectrum {
        let mut frequencies = Vec::new();
        for batch in 0..self.packing.batches.len() {
            let found = self.evaluate(batch, |node| rest[node as usize].position);
            for (lane, &constraint) in self.live(batch).iter().enumerate() {
                let terms = self.terms(constraint, lane, &found);
                let mobility: f64 = terms
                    .map(|(node, g)| rest[node as usize].weight * g.length_squared())
                    .sum();
                frequencies.push((mobility / self.compliances[constraint as usize]) as f32);
            }
        }
        Spectrum::new(frequencies, self.damping)
    }

    fn damping(&self) -> f64 {
        self.damping
    }
}
