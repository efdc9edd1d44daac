//! The flat faces of a hull with more than three corners, ready to be a support set.

use glam::DVec3;

use super::graph::{Graph, Lists};
use crate::{Aabb, skeleton};

/// Triangles whose normals differ by less than this make one facet.
const COPLANAR: f64 = 1e-10;

#[derive(Clone, Debug)]
struct Facet {
    normal: DVec3,
    /// Counter-clockwise.
    outline: Vec<DVec3>,
    /// How far the outline is from flat.
    roughness: f64,
    /// How far every other vertex is below the outline.
    clearance: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Facets {
    facets: Vec<Facet>,
    at_vertex: Lists,
    diameter: f64,
}

impl Facets {
    pub(super) fn new(graph: &Graph, bounds: &Aabb) -> Self {
        let skeleton = &graph.skeleton;
        let edges = skeleton.half_edges();
        let normals: Vec<_> = skeleton
            .triangles
            .iter()
            .map(|&triangle| skeleton.normal(triangle))
            .collect();
        let mut taken = vec![false; normals.len()];
        let (mut facets, mut memberships) = (Vec::new(), Vec::new());
        for (seed, &normal) in normals.iter().enumerate() {
            let (mut pending, mut members) = (vec![seed], Vec::new());
            while let Some(triangle) = pending.pop() {
                if !taken[triangle] && normals[triangle].distance(normal) <= COPLANAR {
                    taken[triangle] = true;
                    let [a, b, c] = skeleton.triangles[triangle];
                    members.extend([a, b, c]);
                    pending.extend([[a, b], [b, c], [c, a]].map(|edge| edges.right_of(edge)));
                }
            }
            members.sort_unstable();
            members.dedup();
            if members.len() > 3 {
                memberships.extend(members.iter().map(|&vertex| [vertex, facets.len() as u32]));
                facets.push(Facet::new(graph, normal, &members));
            }
        }
        let diameter = DVec3::from(bounds.max).distance(bounds.min.into());
        Self {
            facets,
            at_vertex: Lists::new(skeleton.vertices.len(), memberships),
            diameter,
        }
    }

    /// The outline of a facet at the support vertex `top`, if it is certain that its corners, and no
    /// other vertex, are within `tolerance` of the support plane.
    #[inline]
    pub(super) fn facing(&self, top: u32, direction: DVec3, tolerance: f64) -> Option<&[DVec3]> {
        self.at_vertex
            .get(top)
            .iter()
            .map(|&facet| &self.facets[facet as usize])
            .find_map(|facet| {
                // The tilt changes no difference in height by more than its size times the diameter.
                let room = (tolerance - facet.roughness).min(facet.clearance - tolerance);
                let tilt_squared =
                    facet.normal.distance_squared(direction) * self.diameter * self.diameter;
                (room > 0.0 && tilt_squared < room * room).then_some(facet.outline.as_slice())
            })
    }
}

impl Facet {
    /// `members` is sorted.
    fn new(graph: &Graph, normal: DVec3, members: &[u32]) -> Self {
        let height = |&vertex: &u32| normal.dot(graph.vertex(vertex));
        let lowest = members.iter().map(height).fold(f64::INFINITY, f64::min);
        let highest = members.iter().map(height).fold(f64::NEG_INFINITY, f64::max);
        // The highest of the other vertices is always next to the facet.
        let around = members
            .iter()
            .flat_map(|&vertex| graph.neighbours.get(vertex));
        let others = around.filter(|vertex| members.binary_search(vertex).is_err());
        let points: Vec<_> = members.iter().map(|&vertex| graph.vertex(vertex)).collect();
        Self {
            normal,
            outline: skeleton::polygon(&points, normal),
            roughness: highest - lowest,
            clearance: lowest - others.map(height).fold(f64::NEG_INFINITY, f64::max),
        }
    }
}
