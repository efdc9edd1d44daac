use std::collections::HashSet;

use contact_math::checks::check_index;

use crate::topology::sorted;
use crate::{MeshError, SurfaceMap};

/// The surface of a volume mesh: triangles in 3D, edges in 2D. Walls of cavities are included.
///
/// An element that repeats an earlier one, or names a node twice, is left out.
#[derive(Clone, Debug)]
pub struct Boundary<const D: usize = 3> {
    nodes: Vec<u32>,
    cells: Vec<[u32; D]>,
    map: SurfaceMap,
}

impl Boundary<3> {
    /// The faces that belong to one tetrahedron only. They face outwards where `det[b−a, c−a, d−a] > 0`.
    ///
    /// # Errors
    /// Fails if an index is not below `node_count`.
    pub fn of_tetrahedra(node_count: usize, tetrahedra: &[[u32; 4]]) -> Result<Self, MeshError> {
        Self::new(
            node_count,
            distinct(node_count, tetrahedra)?
                .flat_map(|[a, b, c, d]| [[a, c, b], [a, b, d], [a, d, c], [b, c, d]]),
        )
    }
}

impl Boundary<2> {
    /// The edges that belong to one triangle only, in the direction that triangle gives them.
    ///
    /// # Errors
    /// Fails if an index is not below `node_count`.
    pub fn of_triangles(node_count: usize, triangles: &[[u32; 3]]) -> Result<Self, MeshError> {
        Self::new(
            node_count,
            distinct(node_count, triangles)?.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]),
        )
    }
}

/// A repeated element would hide the facets of its twin.
fn distinct<const N: usize>(
    node_count: usize,
    elements: &[[u32; N]],
) -> Result<impl Iterator<Item = [u32; N]>, MeshError> {
    for &node in elements.as_flattened() {
        check_index("elements", node, node_count)?;
    }
    let mut seen = HashSet::with_capacity(elements.len());
    Ok(elements.iter().copied().filter(move |&element| {
        let nodes = sorted(element);
        nodes.is_sorted_by(|a, b| a < b) && seen.insert(nodes)
    }))
}

impl<const D: usize> Boundary<D> {
    fn new(node_count: usize, facets: impl Iterator<Item = [u32; D]>) -> Result<Self, MeshError> {
        let mut keyed: Vec<_> = facets.map(|facet| (sorted(facet), facet)).collect();
        keyed.sort_unstable();
        let unshared = keyed
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|same| same.len() == 1);
        let mut cells: Vec<_> = unshared.map(|same| same[0].1).collect();
        let mut nodes = cells.as_flattened().to_vec();
        nodes.sort_unstable();
        nodes.dedup();
        for index in cells.as_flattened_mut() {
            *index = nodes.partition_point(|node| node < index) as u32;
        }
        Ok(Self {
            map: SurfaceMap::selection(node_count, &nodes)?,
            nodes,
            cells,
        })
    }

    /// For each surface vertex, its node in the volume mesh; in rising order.
    pub fn nodes(&self) -> &[u32] {
        &self.nodes
    }

    /// The faces, or in 2D the edges, over the surface vertices.
    pub fn cells(&self) -> &[[u32; D]] {
        &self.cells
    }

    /// The map from all nodes to the surface vertices.
    pub fn map(&self) -> &SurfaceMap {
        &self.map
    }
}
