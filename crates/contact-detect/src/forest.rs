//! A tree for each group of cells, apart for obstacles so that those at rest are built only once.

use std::ops::ControlFlow;

use broadphase_lbvh::{Aabb, Bvh, Keep, Traversal, VertexBoxes};
use contact_mesh::MeshCells;

use rayon::prelude::*;

use crate::ccd::ROUNDING;
use crate::groups::{Group, Pairing};
use crate::pair::cell_vertices;
use crate::path::Path;
use crate::{DetectError, Pair, Search};

#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    mesh_id: Option<u64>,
    /// Of the free vertices, then of the obstacles.
    boxes: [VertexBoxes<3>; 2],
    /// `0, 1, 2, …`: the vertices as cells of size one.
    vertices: Vec<u32>,
    /// By group: the free cells, then the obstacles.
    trees: [[Tree; 2]; Group::ALL.len()],
    traversal: Traversal,
    /// For [`Self::collect_around`].
    marked: Tree,
}

#[derive(Clone, Debug, Default)]
struct Tree {
    cells: Vec<u32>,
    bvh: Bvh<3>,
    is_current: bool,
}

impl Forest {
    /// Readies the trees that `pairings` need, around the path of each vertex.
    ///
    /// A tree is either built anew or kept because it would come out the same.
    pub(crate) fn grow(
        &mut self,
        mesh: &MeshCells,
        path_of: impl Fn(usize) -> Path + Sync,
        range: f64,
        pairings: &mut dyn Iterator<Item = Pairing>,
    ) -> Result<(), DetectError> {
        // Left unset by a failure, which may have changed some boxes.
        let is_new_mesh = self.mesh_id.take() != Some(mesh.id());
        if is_new_mesh {
            self.list_cells(mesh);
        }
        let box_of = |vertex: usize| {
            let path = path_of(vertex);
            let reach = range / 2.0 + mesh.half_thicknesses()[mesh.bodies()[vertex] as usize];
            let reach = reach + ROUNDING * (reach + path.magnitude());
            Aabb::new(
                path.start().min(path.end()) - reach,
                path.start().max(path.end()) + reach,
            )
        };
        let mut have_changed = [false; 2];
        for (side, tree) in self.trees[Group::Vertices as usize].iter().enumerate() {
            have_changed[side] = self.boxes[side]
                .set(&tree.cells, box_of)
                .ok_or(DetectError::Overflow)?
                || is_new_mesh;
        }
        self.mesh_id = Some(mesh.id());
        self.build_stale(mesh, have_changed[1], pairings);
        Ok(())
    }

    fn build_stale(
        &mut self,
        mesh: &MeshCells,
        obstacles_moved: bool,
        pairings: &mut dyn Iterator<Item = Pairing>,
    ) {
        for [free, obstacles] in &mut self.trees {
            free.is_current = false;
            obstacles.is_current &= !obstacles_moved;
        }
        let mut is_needed = [false; Group::ALL.len()];
        pairings
            .flat_map(|pairing| pairing.groups)
            .for_each(|group| is_needed[group as usize] = true);
        let trees = self
            .trees
            .as_flattened_mut()
            .par_iter_mut()
            .enumerate()
            .with_max_len(1);
        trees
            .filter(|(index, tree)| is_needed[index / 2] && !tree.is_current)
            .for_each(|(index, tree)| {
                let size = Group::ALL[index / 2].cell_size();
                let cells = all_cells(mesh, &self.vertices, size);
                self.boxes[index % 2].build(&mut tree.bvh, &tree.cells, cells, size);
                tree.is_current = true;
            });
    }

    /// Adds the pairs that `search` wants and whose boxes overlap.
    pub(crate) fn collect(
        &mut self,
        mesh: &MeshCells,
        pairing: Pairing,
        search: Search,
        out: &mut Vec<[u32; 2]>,
    ) {
        let wanted = |cells| {
            Pair {
                kind: pairing.kind,
                cells,
            }
            .is_wanted(mesh, search)
        };
        let keep = (search.is_filtered() && mesh.has_filter()).then_some(&wanted as &Keep<'_>);
        for (first, second) in joins(&self.trees, pairing, search) {
            let start = out.len();
            self.traversal.append(first, second, keep, out);
            if second.is_some() && pairing.groups[0] == pairing.groups[1] {
                out[start..]
                    .iter_mut()
                    .for_each(|cells| *cells = Pair::new(pairing.kind, *cells).cells);
            }
        }
    }

    pub(crate) fn is_of(&self, mesh: &MeshCells) -> bool {
        self.mesh_id == Some(mesh.id())
    }

    /// Adds the pairs whose boxes overlap and that have a marked vertex, which no obstacle may have.
    /// The filter is not applied.
    pub(crate) fn collect_around(
        &mut self,
        mesh: &MeshCells,
        pairing: Pairing,
        marks: &[bool],
        out: &mut Vec<[u32; 2]>,
    ) {
        let is_marked = |group: Group, cell: u32| {
            cell_vertices(mesh, group.cell_size(), &cell)
                .iter()
                .any(|&vertex| marks[vertex as usize])
        };
        let is_like = pairing.groups[0] == pairing.groups[1];
        for side in 0..2 - usize::from(is_like) {
            let (own, other) = (pairing.groups[side], pairing.groups[1 - side]);
            let Tree { cells, bvh, .. } = &mut self.marked;
            cells.clear();
            cells.extend(
                self.trees[own as usize][0]
                    .cells
                    .iter()
                    .filter(|&&cell| is_marked(own, cell)),
            );
            self.boxes[0].build(
                bvh,
                cells,
                all_cells(mesh, &self.vertices, own.cell_size()),
                own.cell_size(),
            );
            // Two marked cells are met twice.
            let is_first = |[a, b]: [u32; 2]| {
                (if is_like { a < b } else { side == 0 }) || !is_marked(other, b)
            };
            let start = out.len();
            for tree in &self.trees[other as usize] {
                self.traversal
                    .append(bvh, Some(&tree.bvh), Some(&is_first), out);
            }
            for cells in &mut out[start..] {
                *cells = Pair::new(pairing.kind, [cells[side], cells[1 - side]]).cells;
            }
        }
    }

    /// Hands batches of pairs with overlapping boxes to `visit`, from many threads, until it breaks.
    ///
    /// There are none of two obstacle cells. The filter is not applied.
    pub(crate) fn visit(
        &mut self,
        pairing: Pairing,
        visit: &(dyn Fn(&[[u32; 2]]) -> ControlFlow<()> + Sync),
    ) -> ControlFlow<()> {
        joins(&self.trees, pairing, Search::default())
            .try_for_each(|(first, second)| self.traversal.visit(first, second, visit))
    }

    fn list_cells(&mut self, mesh: &MeshCells) {
        self.vertices.clear();
        self.vertices.extend(0..mesh.vertex_count() as u32);
        for (group, sides) in Group::ALL.into_iter().zip(&mut self.trees) {
            sides.iter_mut().for_each(|tree| tree.cells.clear());
            for cell in
                (0..group.index_limit(mesh) as u32).filter(|&cell| group.contains(mesh, cell))
            {
                let vertex = cell_vertices(mesh, group.cell_size(), &cell)[0];
                sides[usize::from(mesh.obstacles()[vertex as usize])]
                    .cells
                    .push(cell);
            }
        }
    }
}

fn all_cells<'a>(mesh: &'a MeshCells, vertices: &'a [u32], size: usize) -> &'a [u32] {
    [
        vertices,
        mesh.edges().as_flattened(),
        mesh.faces().as_flattened(),
    ][size - 1]
}

/// The pairs of trees to search. `None` pairs a tree with itself.
fn joins(
    trees: &[[Tree; 2]],
    Pairing {
        groups: [first, second],
        ..
    }: Pairing,
    search: Search,
) -> impl Iterator<Item = (&Bvh<3>, Option<&Bvh<3>>)> {
    let is_like = first == second;
    let is_wanted = move |sides: &[usize; 2]| match sides {
        [1, 0] => !is_like,
        [1, 1] => search.keeps_obstacle_pairs(),
        _ => true,
    };
    [[0, 0], [0, 1], [1, 0], [1, 1]]
        .into_iter()
        .filter(is_wanted)
        .map(move |[a, b]| {
            let other = &trees[second as usize][b].bvh;
            (
                &trees[first as usize][a].bvh,
                (!is_like || a != b).then_some(other),
            )
        })
}
