//! A tree for each group of cells, apart for obstacles so that those at rest are built only once.

use std::ops::ControlFlow;

use broadphase_lbvh::internal::{Keep, Traversal, rebuild_subset};
use broadphase_lbvh::{Aabb, Bvh, BvhError};
use contact_mesh::MeshCells;
use glam::DVec3;
use rayon::prelude::*;

use crate::ccd::ROUNDING;
use crate::groups::{Group, Pairing};
use crate::pair::cell_vertices;
use crate::path::Path;
use crate::{DetectError, Pair, Search};

/// The lowest and highest corner of a vertex's box.
type Bounds = [DVec3; 2];

#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    mesh_id: Option<u64>,
    boxes: Vec<Bounds>,
    /// By group: the free cells, then the obstacles.
    trees: [[Tree; 2]; Group::ALL.len()],
    traversal: Traversal,
}

#[derive(Clone, Debug, Default)]
struct Tree {
    cells: Vec<u32>,
    bvh: Bvh<3>,
    is_current: bool,
}

impl Forest {
    /// Readies the trees that `pairings` need, around the first `share` of each path.
    ///
    /// A tree is either built anew or kept because it would come out the same.
    pub(crate) fn grow(
        &mut self,
        mesh: &MeshCells,
        paths: &[Path],
        share: f64,
        range: f64,
        pairings: &mut dyn Iterator<Item = Pairing>,
    ) -> Result<(), DetectError> {
        let is_new_mesh = self.mesh_id.replace(mesh.id()) != Some(mesh.id());
        if is_new_mesh {
            self.list_cells(mesh);
        }
        let obstacles_moved = self.box_vertices(mesh, paths, share, range) || is_new_mesh;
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
            .try_for_each(|(index, tree)| tree.build(mesh, Group::ALL[index / 2], &self.boxes))
            .map_err(|_| DetectError::Overflow)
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
        self.boxes.resize(mesh.vertex_count(), Bounds::default());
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

    /// Returns whether the box of an obstacle's vertex changed.
    fn box_vertices(&mut self, mesh: &MeshCells, paths: &[Path], share: f64, range: f64) -> bool {
        let mut obstacles_moved = false;
        let properties = mesh.bodies().iter().zip(mesh.obstacles());
        for ((bounds, path), (&body, &is_obstacle)) in
            self.boxes.iter_mut().zip(paths).zip(properties)
        {
            let path = path.until(share);
            let reach = range / 2.0 + mesh.half_thicknesses()[body as usize];
            let reach = reach + ROUNDING * (reach + path.magnitude());
            let new = [
                path.start().min(path.end()) - reach,
                path.start().max(path.end()) + reach,
            ];
            obstacles_moved |= is_obstacle && new != *bounds;
            *bounds = new;
        }
        obstacles_moved
    }
}

impl Tree {
    fn build(&mut self, mesh: &MeshCells, group: Group, boxes: &[Bounds]) -> Result<(), BvhError> {
        match group.cell_size() {
            3 => self.build_over(|face| mesh.faces()[face as usize], boxes),
            2 => self.build_over(|edge| mesh.edges()[edge as usize], boxes),
            _ => self.build_over(|vertex| [vertex], boxes),
        }?;
        self.is_current = true;
        Ok(())
    }

    fn build_over<const N: usize>(
        &mut self,
        vertices_of: impl Fn(u32) -> [u32; N] + Sync,
        boxes: &[Bounds],
    ) -> Result<(), BvhError> {
        rebuild_subset(
            &mut self.bvh,
            &self.cells,
            #[inline(always)]
            |cell| {
                let vertices = vertices_of(cell);
                let [mut min, mut max] = boxes[vertices[0] as usize];
                for &vertex in &vertices[1..] {
                    let [low, high] = boxes[vertex as usize];
                    (min, max) = (min.min(low), max.max(high));
                }
                Aabb::new(min, max)
            },
            &vertices_of,
        )
    }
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
