//! Lengths and areas of the rest shape.

use contact_math::space::corners;
use glam::DVec3;

use crate::topology::Topology;

#[derive(Clone, Debug)]
pub(crate) struct Measures {
    pub(crate) edge_lengths: Vec<f64>,
    pub(crate) faces: Vec<f64>,
    pub(crate) edges: Vec<f64>,
    pub(crate) vertices: Vec<f64>,
}

pub(crate) fn length(rest: &[DVec3], edge: [u32; 2]) -> f64 {
    let [a, b] = corners(rest, edge);
    a.distance(b)
}

pub(crate) fn area(rest: &[DVec3], face: [u32; 3]) -> f64 {
    let [a, b, c] = corners(rest, face);
    (b - a).cross(c - a).length() / 2.0
}

/// The sum of the listed values over `parts`, if any is listed.
fn share(values: &[f64], listed: &[u32], parts: f64) -> Option<f64> {
    (!listed.is_empty()).then(|| {
        listed
            .iter()
            .map(|&index| values[index as usize])
            .sum::<f64>()
            / parts
    })
}

impl Measures {
    pub(crate) fn new(rest: &[DVec3], topology: &Topology) -> Self {
        let edge_lengths: Vec<_> = topology
            .edges
            .iter()
            .map(|&edge| length(rest, edge))
            .collect();
        let faces: Vec<_> = topology
            .faces
            .iter()
            .map(|&face| area(rest, face))
            .collect();
        let edges = (topology.edge_faces.iter().zip(&edge_lengths))
            .map(|(on_edge, &length)| share(&faces, on_edge, 3.0).unwrap_or(length))
            .collect();
        let vertices = (topology
            .vertex_faces
            .iter()
            .zip(topology.vertex_edges.iter()))
        .map(|(at_faces, at_edges)| {
            share(&faces, at_faces, 3.0)
                .or(share(&edge_lengths, at_edges, 2.0))
                .unwrap_or(1.0)
        })
        .collect();
        Self {
            edge_lengths,
            faces,
            edges,
            vertices,
        }
    }

    /// For each edge, how close the cells around it come without touching: its length, or the
    /// height of a face on it.
    pub(crate) fn clearances<'a>(
        &'a self,
        topology: &'a Topology,
    ) -> impl Iterator<Item = f64> + 'a {
        self.edge_lengths
            .iter()
            .zip(topology.edge_faces.iter())
            .map(|(&length, faces)| {
                faces
                    .iter()
                    .map(|&face| 2.0 * self.faces[face as usize] / length)
                    .fold(length, f64::min)
            })
    }
}
