//! A barrier that keeps quadratic tetrahedra from folding at a corner, where no Gauss point would feel it.
//!
//! Each linear piece has `μ V ln³(r₀/r)` while `r`, its share of the element's volume over that at rest,
//! is below `r₀`. So a uniform strain never meets it.

use deformable_model::Model;
use deformable_model::quadratic::PIECES;
use glam::DVec3;
use rayon::prelude::*;

use super::elements::{Elements, Stored, add_rank_one};
use crate::hessian::Hessian;

/// `r₀`.
const LEAST_SHARE: f64 = 0.3;
const ELEMENTS_PER_TASK: usize = 512;

struct Element {
    nodes: [u32; 10],
    /// The corners of each piece among those.
    places: [[u8; 4]; PIECES],
    /// Of each piece in the volume at rest.
    shares: [f64; PIECES],
    /// `μ V` of a piece.
    scale: f64,
}

/// A piece that is within the barrier.
struct Crushed {
    nodes: [u32; 10],
    scale: f64,
    /// `ln(r₀/r)`, and its gradient.
    depth: f64,
    gradient: [DVec3; 10],
}

pub(super) struct Pieces {
    elements: Vec<Element>,
    crushed: Vec<Crushed>,
}

impl Pieces {
    pub(super) fn new(model: &Model) -> Option<Self> {
        let quadratic = model
            .bodies()
            .iter()
            .filter(|layout| !layout.quadratic.is_empty());
        let pieces = quadratic.flat_map(|layout| {
            model.tetrahedra()[layout.tetrahedra.clone()]
                .as_chunks::<PIECES>()
                .0
        });
        let elements = model
            .quadratic_tetrahedra()
            .iter()
            .zip(pieces)
            .map(|(element, pieces)| {
                let volume: f64 = pieces.iter().map(|piece| piece.volume).sum();
                let place = |vertex: u32| {
                    element
                        .nodes
                        .iter()
                        .position(|&node| node == vertex)
                        .unwrap_or(0) as u8
                };
                Element {
                    nodes: element.nodes,
                    places: pieces.map(|piece| piece.vertices.map(place)),
                    shares: pieces.map(|piece| piece.volume / volume),
                    scale: model.materials()[element.material as usize].lame().0 * volume
                        / PIECES as f64,
                }
            });
        Some(Self {
            elements: elements.collect(),
            crushed: Vec::new(),
        })
        .filter(|pieces| !pieces.elements.is_empty())
    }
}

impl Element {
    fn crushed(&self, positions: &[DVec3]) -> Vec<Crushed> {
        let points = self.nodes.map(|node| positions[node as usize]);
        let sides = |[a, b, c, d]: [u8; 4]| {
            [b, c, d].map(|corner| points[corner as usize] - points[a as usize])
        };
        let volumes = self.places.map(sides).map(|[a, b, c]| a.cross(b).dot(c));
        let whole: f64 = volumes.iter().sum();
        let crushed = |piece: usize| {
            let mut gradient = [DVec3::ZERO; 10];
            for (other, places) in self.places.into_iter().enumerate() {
                let (factor, [a, b, c]) = (
                    whole.recip()
                        - if other == piece {
                            volumes[piece].recip()
                        } else {
                            0.0
                        },
                    sides(places),
                );
                for (place, area) in places[1..].iter().zip([b.cross(c), c.cross(a), a.cross(b)]) {
                    gradient[*place as usize] += area * factor;
                    gradient[places[0] as usize] -= area * factor;
                }
            }
            let depth = (LEAST_SHARE * self.shares[piece] * whole / volumes[piece]).ln();
            Crushed {
                nodes: self.nodes,
                scale: self.scale,
                depth,
                gradient,
            }
        };
        (0..PIECES)
            .filter(|&piece| volumes[piece] < LEAST_SHARE * self.shares[piece] * whole)
            .map(crushed)
            .collect()
    }
}

impl Elements for Pieces {
    /// The elements have joined these nodes already.
    fn pairs(&mut self, _inertia: f64, _pairs: &mut Vec<[u32; 2]>) {}

    fn evaluate(&mut self, positions: &[DVec3], _rate: f64, gradient: &mut [DVec3]) -> Stored {
        let elements = self.elements.par_iter().with_min_len(ELEMENTS_PER_TASK);
        self.crushed = elements
            .flat_map_iter(|element| element.crushed(positions))
            .collect();
        let mut energy = Stored::default();
        for piece in &self.crushed {
            energy.stored += piece.scale * piece.depth.powi(3);
            for (&node, part) in piece.nodes.iter().zip(piece.gradient) {
                gradient[node as usize] += part * (3.0 * piece.scale * piece.depth.powi(2));
            }
        }
        energy
    }

    fn anchor(&mut self, _keep: f64, _weight: f64) {}

    /// The second derivative by the piece's volume, without that volume's own curvature.
    fn add_hessian(&mut self, _rate: f64, _projected: bool, hessian: &mut Hessian) {
        for piece in &self.crushed {
            add_rank_one(
                hessian,
                piece.nodes,
                piece.gradient,
                3.0 * piece.scale * piece.depth * (2.0 + piece.depth),
            );
        }
    }
}
