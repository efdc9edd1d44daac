//! Renumbering into patches that fit the cache.

use std::ops::Range;

use deformable_model::rest::Hinge;
use glam::DVec3;

/// The most particles in a patch.
const PATCH: usize = 2048;

/// Where each particle and edge rotation lies among an object's nodes: all particles, patch by
/// patch, and then all edge rotations, patch by patch.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The node of each particle, in the user's numbering.
    pub(crate) node_of: Vec<u32>,
    /// The inverse of `node_of`.
    pub(crate) particle_of: Vec<u32>,
    /// The node of each hinge's edge rotation.
    pub(crate) edge_rotation_of: Vec<u32>,
    pub(crate) patches: Vec<Patch>,
}

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub(crate) particles: Range<usize>,
    pub(crate) edge_rotations: Range<usize>,
}

impl Layout {
    /// `rotating_edges` are the hinges that need an edge rotation.
    pub(crate) fn new(rest: &[[f64; 3]], rotating_edges: &[Hinge]) -> Self {
        let mut particle_of: Vec<u32> = (0..rest.len() as u32).collect();
        let mut ranges = Vec::new();
        bisect(rest, &mut particle_of, 0, &mut ranges);
        let node_of = invert(&particle_of, 0);

        let anchor =
            |&hinge: &u32| node_of[rotating_edges[hinge as usize].vertices[0] as usize] as usize;
        let mut hinges: Vec<u32> = (0..rotating_edges.len() as u32).collect();
        hinges.sort_by_cached_key(anchor);
        let edge_rotation_at =
            |node| rest.len() + hinges.partition_point(|hinge| anchor(hinge) < node);
        let patch = |particles: Range<usize>| Patch {
            edge_rotations: edge_rotation_at(particles.start)..edge_rotation_at(particles.end),
            particles,
        };
        let patches = ranges.into_iter().map(patch).collect();
        Self {
            edge_rotation_of: invert(&hinges, rest.len() as u32),
            node_of,
            particle_of,
            patches,
        }
    }

    pub(crate) fn node_count(&self) -> usize {
        self.node_of.len() + self.edge_rotation_of.len()
    }

    pub(crate) fn nodes<const N: usize>(&self, particles: [u32; N]) -> [u32; N] {
        particles.map(|particle| self.node_of[particle as usize])
    }

    pub(crate) fn patch_of_nodes(&self) -> Vec<u32> {
        let mut patch_of = vec![0; self.node_count()];
        for (index, patch) in (0..).zip(&self.patches) {
            patch_of[patch.particles.clone()].fill(index);
            patch_of[patch.edge_rotations.clone()].fill(index);
        }
        patch_of
    }
}

fn invert(order: &[u32], first: u32) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    (first..)
        .zip(order)
        .for_each(|(place, &item)| places[item as usize] = place);
    places
}

/// Halves along the longest side. A patch keeps the user's order, which colours grids best.
fn bisect(rest: &[[f64; 3]], particles: &mut [u32], first: usize, ranges: &mut Vec<Range<usize>>) {
    if particles.len() <= PATCH {
        particles.sort_unstable();
        ranges.push(first..first + particles.len());
        return;
    }
    let points = || {
        particles
            .iter()
            .map(|&particle| DVec3::from(rest[particle as usize]))
    };
    let size = points().fold(DVec3::MIN, DVec3::max) - points().fold(DVec3::MAX, DVec3::min);
    let along = |particle: u32| rest[particle as usize][size.max_position()];
    let half = particles.len() / 2;
    particles.select_nth_unstable_by(half, |&a, &b| along(a).total_cmp(&along(b)).then(a.cmp(&b)));
    let (low, high) = particles.split_at_mut(half);
    bisect(rest, low, first, ranges);
    bisect(rest, high, first + half, ranges);
}
