use contact_math::checks::{check_index, check_length, check_points};
use contact_math::lists::Lists;
use contact_math::{ArrayError, BlockMatrix};

/// A sparse linear map `S` from a solver's nodes to the vertices of a collision mesh, the same on
/// every axis. It picks out a surface, or embeds one in higher-order or coarser elements.
#[derive(Clone, Debug)]
pub struct SurfaceMap {
    node_count: usize,
    /// For each surface vertex, `(node, weight)`.
    rows: Lists<(u32, f64)>,
}

impl SurfaceMap {
    /// Surface vertex `i` is node `nodes[i]`.
    ///
    /// # Errors
    /// Fails if a node is not below `node_count`.
    pub fn selection(node_count: usize, nodes: &[u32]) -> Result<Self, ArrayError> {
        let entries: Vec<_> = (0..)
            .zip(nodes)
            .map(|(vertex, &node)| (vertex, node, 1.0))
            .collect();
        Self::from_triplets(nodes.len(), node_count, &entries)
    }

    /// From entries `(vertex, node, weight)`; repeated ones add up.
    ///
    /// # Errors
    /// Fails on an index out of range or a weight that is not finite.
    pub fn from_triplets(
        vertex_count: usize,
        node_count: usize,
        entries: &[(u32, u32, f64)],
    ) -> Result<Self, ArrayError> {
        for &(vertex, node, _) in entries {
            check_index("the map's vertices", vertex, vertex_count)?;
            check_index("the map's nodes", node, node_count)?;
        }
        let weights: Vec<_> = entries.iter().map(|entry| [entry.2]).collect();
        check_points("entries", &weights, entries.len())?;
        let rows = Lists::grouped(
            vertex_count,
            entries
                .iter()
                .map(|&(vertex, node, weight)| (vertex, (node, weight))),
        );
        Ok(Self { node_count, rows })
    }

    /// The number of the solver's nodes.
    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// The number of surface vertices.
    pub fn vertex_count(&self) -> usize {
        self.rows.len()
    }

    /// `S x`: positions, displacements or velocities of the surface, from those of the nodes.
    ///
    /// # Errors
    /// Fails unless there is one finite entry per node.
    pub fn apply<const D: usize>(&self, nodes: &[[f64; D]]) -> Result<Vec<[f64; D]>, ArrayError> {
        check_points("nodes", nodes, self.node_count)?;
        let blend = |row: &[(u32, f64)], axis: usize| {
            row.iter()
                .map(|&(node, weight)| weight * nodes[node as usize][axis])
                .sum()
        };
        Ok(self
            .rows
            .iter()
            .map(|row| std::array::from_fn(|axis| blend(row, axis)))
            .collect())
    }

    /// `Sᵀ g`: a gradient or forces on the surface, moved to the nodes.
    ///
    /// # Errors
    /// Fails unless there is one finite entry per surface vertex.
    pub fn gradient_to_nodes<const D: usize>(
        &self,
        gradient: &[[f64; D]],
    ) -> Result<Vec<[f64; D]>, ArrayError> {
        check_points("gradient", gradient, self.vertex_count())?;
        let mut on_nodes = vec![[0.0; D]; self.node_count];
        for (row, part) in self.rows.iter().zip(gradient) {
            for &(node, weight) in row {
                on_nodes[node as usize]
                    .iter_mut()
                    .zip(part)
                    .for_each(|(sum, entry)| *sum += weight * entry);
            }
        }
        Ok(on_nodes)
    }

    /// `Sᵀ H S`: a Hessian on the surface, moved to the nodes.
    ///
    /// # Errors
    /// Fails unless there is one block row per surface vertex.
    pub fn hessian_to_nodes<const D: usize>(
        &self,
        hessian: &BlockMatrix<D>,
    ) -> Result<BlockMatrix<D>, ArrayError> {
        check_length("hessian", hessian.size(), self.vertex_count())?;
        let entries = hessian.blocks().flat_map(|(row, column, block)| {
            self.rows[row as usize]
                .iter()
                .flat_map(move |&(first, left)| {
                    let scaled = move |right: f64| {
                        block.map(|entries| entries.map(|entry| entry * (left * right)))
                    };
                    self.rows[column as usize]
                        .iter()
                        .map(move |&(second, right)| (first, second, scaled(right)))
                })
        });
        BlockMatrix::from_blocks(self.node_count, entries)
    }
}
