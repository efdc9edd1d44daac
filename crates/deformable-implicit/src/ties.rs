//! Attachments between bodies and pins on rigid bodies, as stiff springs of no length.

use deformable_model::internal::{Binding, Details};
use deformable_model::{BodyKind, ForceTable, Model, Source};
use glam::{DMat3, DVec3};

use crate::linear::Matrix;
use crate::nodes::Nodes;

/// A tie is this many times as stiff as the elements at its softer end,
const STIFFER: f64 = 100.0;
/// and between things that are rigid, a pin as a whole is as stiff as a block of this modulus in Pa.
const RIGID_MODULUS: f64 = 1e9;

enum Anchor {
    /// The prescribed place, along the axes marked by 1.
    Prescribed(DVec3),
    Bound(Binding),
}

struct Tie {
    pin: usize,
    vertex: u32,
    anchor: Anchor,
    stiffness: f64,
}

impl Tie {
    /// How far the spring is drawn out, and the derivative of that by each vertex.
    fn stretch(
        &self,
        at: &[DVec3],
        targets: &[DVec3],
    ) -> (DVec3, impl Iterator<Item = (u32, DMat3)> + Clone + use<>) {
        let place = at[self.vertex as usize];
        let (stretch, axes, others) = match &self.anchor {
            Anchor::Prescribed(axes) => (place - targets[self.vertex as usize], *axes, None),
            Anchor::Bound(binding) => {
                let (point, slopes) = binding.target(bytemuck::cast_slice(at));
                let others =
                    [0, 1, 2].map(|k| (binding.cell[k], -DMat3::from_cols_array_2d(&slopes[k])));
                (place - DVec3::from(point), DVec3::ONE, Some(others))
            }
        };
        let own = std::iter::once((self.vertex, DMat3::from_diagonal(axes)));
        (stretch * axes, own.chain(others.into_iter().flatten()))
    }
}

pub(crate) struct Ties(Vec<Tie>);

impl Ties {
    pub(crate) fn new(model: &Model, nodes: &Nodes) -> Self {
        let mut ties = Vec::new();
        let rigid_stiffness = |pin: usize| {
            let pin = &model.pins()[pin];
            RIGID_MODULUS * model.bodies()[pin.body].size / pin.vertices.len() as f64
        };
        for (pin, held) in model.pins().iter().enumerate() {
            let carried = |entry: &&(u32, [bool; 3])| {
                nodes.is_carried(entry.0 as usize) && entry.1 != [false; 3]
            };
            ties.extend(
                held.vertices
                    .iter()
                    .filter(carried)
                    .map(|&(vertex, axes)| Tie {
                        pin,
                        vertex,
                        anchor: Anchor::Prescribed(axes.map(f64::from).into()),
                        stiffness: rigid_stiffness(pin),
                    }),
            );
        }
        for attachment in model.attachments() {
            ties.extend(attachment.bindings.iter().map(|&binding| {
                let ends = [binding.vertex, binding.cell[0]]
                    .map(|vertex| element_stiffness(model, vertex as usize));
                let softer = ends.into_iter().flatten().reduce(f64::min);
                Tie {
                    pin: attachment.pin,
                    vertex: binding.vertex,
                    anchor: Anchor::Bound(binding),
                    stiffness: softer
                        .map_or(rigid_stiffness(attachment.pin), |softer| STIFFER * softer),
                }
            }));
        }
        Self(ties)
    }

    /// Returns the energy, and calls `pull(pin, vertex, gradient)`.
    pub(crate) fn evaluate(
        &self,
        at: &[DVec3],
        targets: &[DVec3],
        mut pull: impl FnMut(usize, usize, DVec3),
    ) -> f64 {
        let energy = |tie: &Tie| {
            let (stretch, slopes) = tie.stretch(at, targets);
            for (vertex, slope) in slopes {
                pull(
                    tie.pin,
                    vertex as usize,
                    slope.transpose() * stretch * tie.stiffness,
                );
            }
            tie.stiffness * stretch.length_squared() / 2.0
        };
        self.0.iter().map(energy).sum()
    }

    pub(crate) fn add_hessian(&self, nodes: &Nodes, at: &[DVec3], matrix: &mut Matrix) {
        for tie in &self.0 {
            let (_, slopes) = tie.stretch(at, at);
            for (row, left) in slopes.clone() {
                for (column, right) in slopes.clone() {
                    nodes.add_block(
                        at,
                        [row, column],
                        left.transpose() * right * tie.stiffness,
                        matrix,
                    );
                }
            }
        }
    }

    pub(crate) fn add_rows(
        &self,
        model: &Model,
        at: &[DVec3],
        targets: &[DVec3],
        table: &mut ForceTable,
    ) {
        self.evaluate(at, targets, |pin, vertex, gradient| {
            let body = model.vertex_bodies()[vertex] as usize;
            if model.scene().bodies[body].kind != BodyKind::Obstacle {
                table.add_at_points(
                    body,
                    Source::Pin(pin),
                    [(at[vertex].into(), (-gradient).into())],
                );
            }
        });
    }
}

/// Roughly the stiffness in N/m of the elements at a vertex, if it has any.
fn element_stiffness(model: &Model, vertex: usize) -> Option<f64> {
    let body = &model.scene().bodies[model.vertex_bodies()[vertex] as usize];
    let materials = body
        .parts
        .iter()
        .map(|part| &part.material)
        .chain([&body.material]);
    let material = materials.max_by(|a, b| a.young.total_cmp(&b.young))?;
    let volume = model.masses()[vertex] / material.density;
    let length = match body.kind {
        BodyKind::Solid => volume.cbrt(),
        BodyKind::Shell => material.thickness?,
        BodyKind::Rod => material.cross_section().powi(2) / volume,
        _ => return None,
    };
    Some(material.young * length)
}
