//! The list of pairs of cells that are near each other.
//!
//! Each node gets a ball along its way, in a frame that drifts with the mean of all. The list holds every
//! pair that can touch while all nodes are in their balls, so a fast node lengthens it only around itself.

use std::ops::ControlFlow;
use std::sync::Mutex;

use broadphase_lbvh::{Aabb, Bvh, Traversal};
use contact_math::predicates::orient_3d;
use contact_model::near::{far_from_segment, far_from_triangle};
use glam::DVec3;
use rayon::prelude::*;

use super::cells::Cells;
use super::closest::Kind;
use super::list::{EARLY, List};
use super::motion_bound::MotionTracker;
use crate::Error;
use crate::arrays::Arrays;
use crate::lanes::*;
use crate::touch::SelfContact;

/// The trees cannot hold coordinates much larger.
/// They store `f32`, which ends at 3.4e38.
const FARTHEST: f64 = 1e30;
/// In units of [`Cells::skin`]: the least radius of a ball, the room that it leaves around its node's way,
/// and the most that way may be for the usual node and for the fastest. They change the speed only.
const BALLS: [f64; 4] = [0.3, 0.22, 0.5, 1.6];
/// The most substeps that a way is foreseen for.
const LONGEST_WAY: f64 = 200.0;
/// Fewer candidates are not worth waking a thread for.
const CANDIDATES_PER_TASK: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Search {
    pub(super) list: List,
    /// For each node, with the radius as its weight.
    balls: Vec<Node>,
    /// The motion tracker's drift when they were placed.
    drift: DVec3,
    /// Its reading up to which all nodes are in them; `None` if there are none.
    complete_until: Option<f64>,
    /// The balls, grown by the thickness of the cells at hand.
    reaches: Vec<Node>,
    trees: [Bvh<3>; 2],
    /// Around each participant, and around those that it meets.
    bounds: Vec<[Option<Aabb<3>>; 2]>,
    /// For each tree, the cell in each of its boxes.
    ids: [Vec<u32>; 2],
    boxes: Vec<Aabb<3>>,
    tags: Vec<u32>,
    found: Vec<[u32; 2]>,
    traversal: Traversal,
}

/// `None` if a node is not finite.
#[inline]
fn around(cell: &[u32], balls: &[Node]) -> Option<Aabb<3>> {
    let (mut low, mut high, mut size) = (DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO);
    for &node in cell {
        let Node { position, weight } = balls[node as usize];
        (low, high) = (low.min(position - weight), high.max(position + weight));
        size += position.abs() + weight;
    }
    (size.element_sum() < FARTHEST).then(|| Aabb::new(low, high))
}

/// Stands for a candidate that is out of reach.
const DISMISSED: [u32; 2] = [u32::MAX; 2];

/// Spare lanes repeat the first.
#[cfg_attr(optimized, inline(always))]
fn stencils(batch: &[[u32; 2]], nodes_of: &impl Fn([u32; 2]) -> [u32; 4]) -> [Indices; 4] {
    let mut nodes = [[0; LANES]; 4];
    unrolled!(8, |lane| {
        [
            nodes[0][lane],
            nodes[1][lane],
            nodes[2][lane],
            nodes[3][lane],
        ] = nodes_of(*batch.get(lane).unwrap_or(&batch[0]));
    });
    nodes
}

#[cfg_attr(optimized, inline(always))]
fn dismiss<S: Simd>(
    simd: S,
    kind: Kind,
    candidates: &mut [[u32; 2]],
    balls: &[Node],
    nodes_of: &impl Fn([u32; 2]) -> [u32; 4],
) {
    for batch in candidates.chunks_mut(LANES) {
        let nodes = stencils(batch, nodes_of);
        let (a, b) = (read(simd, balls, &nodes[0]), read(simd, balls, &nodes[1]));
        let (c, d) = (read(simd, balls, &nodes[2]), read(simd, balls, &nodes[3]));
        let far = if kind == Kind::PointTriangle {
            let reach = a.weight + b.weight.max(c.weight).max(d.weight);
            let (u, v) = (c.position - b.position, d.position - b.position);
            far_from_triangle(a.position - b.position, u, v, reach)
        } else {
            let reach = a.weight.max(b.weight) + c.weight.max(d.weight);
            let ends = [c.position - a.position, d.position - a.position];
            far_from_segment(ends, b.position - a.position, reach)
        };
        let far = far.to_bitmask();
        for (lane, candidate) in batch.iter_mut().enumerate() {
            *candidate = if far >> lane & 1 == 1 {
                DISMISSED
            } else {
                *candidate
            };
        }
    }
}

impl Search {
    pub(super) fn forget(&mut self) {
        self.complete_until = None;
    }

    /// Makes sure that the list covers the motion last measured.
    pub(super) fn update(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &Arrays) {
        if let Some(until) = self.complete_until {
            if tracker.reach().between_nodes < until {
                return;
            }
            let [at_start, now] = vectorize!(simd => self.room(simd, cells, tracker, arrays));
            self.complete_until = Some(tracker.elapsed.between_nodes + at_start);
            if at_start >= 0.0 && now >= 0.0 {
                return;
            }
        }
        self.place_balls(cells, tracker, arrays);
        self.list.clear();
        self.grow(cells, false);
        if !cells.triangles.is_empty() {
            self.fill(cells, 0, &cells.points, false);
            self.fill(cells, 1, &cells.triangles, false);
            self.collect((cells, tracker), Kind::PointTriangle, true, |[p, t]| {
                let [a, b, c] = cells.triangles[t as usize];
                [cells.points[p as usize][0], a, b, c]
            });
        }
        if !cells.wires.is_empty() && !cells.loose.is_empty() {
            self.fill(cells, 0, &cells.loose, false);
            self.fill(cells, 1, &cells.wires, false);
            self.collect((cells, tracker), Kind::Edges, true, |[p, w]| {
                let ([p], [a, b]) = (cells.loose[p as usize], cells.wires[w as usize]);
                [p, p, a, b]
            });
        }
        self.fill(cells, 0, &cells.edges, false);
        self.collect((cells, tracker), Kind::Edges, false, |[a, b]| {
            bytemuck::cast([cells.edges[a as usize], cells.edges[b as usize]])
        });
        if !cells.spheres.is_empty() {
            self.grow(cells, true);
            self.fill(cells, 0, &cells.spheres, true);
            self.collect((cells, tracker), Kind::Points, false, |[a, b]| {
                [a, a, b, b].map(|sphere| cells.spheres[sphere as usize][0])
            });
        }
    }

    /// The least distance of a node from the outside of its ball, at the start of the substep and now.
    #[cfg_attr(optimized, inline(always))]
    fn room<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &Arrays,
    ) -> [f64; 2] {
        let drifts = [
            tracker.drifted - self.drift,
            tracker.drifted + tracker.drift - self.drift,
        ];
        let mut least = [F::splat(simd, f64::INFINITY); 2];
        for chunk in cells.points.as_flattened().chunks(LANES) {
            let nodes = chunk
                .try_into()
                .unwrap_or_else(|_| std::array::from_fn(|k| chunk[k % chunk.len()]));
            let ball = read(simd, &self.balls, &nodes);
            unrolled!(2, |k| {
                let at = read(simd, [&tracker.start, &arrays.nodes][k], &nodes).position;
                let away = at - ball.position - V::splat(simd, drifts[k]);
                least[k] = least[k].min_precise(ball.weight - dot(away, away).sqrt());
            });
        }
        [least_of(least[0]), least_of(least[1])]
    }

    fn place_balls(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &Arrays) {
        let [least, room, usual, longest] = BALLS.map(|share| share * cells.skin);
        let nodes = || cells.points.iter().map(|&[node]| node as usize);
        let stride = |node: usize| {
            arrays.nodes[node].position - tracker.start[node].position - tracker.drift
        };
        let squares = nodes()
            .map(|node| stride(node).length_squared())
            .filter(|square| square.is_finite());
        let (sum, most) = squares.fold((0.0, 0.0_f64), |(sum, most), square| {
            (sum + square, most.max(square))
        });
        let substeps =
            (usual / (sum / cells.points.len() as f64).sqrt()).min(longest / most.sqrt());
        let substeps = if substeps > 1.0 {
            substeps.min(LONGEST_WAY)
        } else {
            1.0
        };
        self.balls.resize(arrays.nodes.len(), Node::default());
        for node in nodes() {
            let half = stride(node) * (substeps / 2.0);
            self.balls[node] = Node {
                position: tracker.start[node].position + half,
                weight: (half.length() + room).max(least),
            };
        }
        (self.drift, self.complete_until) =
            (tracker.drifted, Some(tracker.elapsed.between_nodes + room));
    }

    /// Fills `reaches` and `bounds`.
    fn grow(&mut self, cells: &Cells, as_spheres: bool) {
        self.reaches.clone_from(&self.balls);
        self.bounds.clear();
        self.bounds.resize(cells.participants.len(), [None; 2]);
        let join = |all: &mut Option<Aabb<3>>, own: Aabb<3>| {
            *all = Some(all.map_or(own, |all| all.union(&own)))
        };
        for point @ &[node] in &cells.points {
            let owner = cells.nodes[node as usize].owner as usize;
            self.reaches[node as usize].weight +=
                EARLY * cells.thickest[owner][usize::from(as_spheres)];
            if let Some(own) = around(point, &self.reaches) {
                join(&mut self.bounds[owner][0], own);
            }
        }
        for (first, a) in cells.participants.iter().enumerate() {
            let Some(own) = self.bounds[first][0] else {
                continue;
            };
            for (second, b) in cells.participants.iter().enumerate().take(first) {
                if let Some(other) =
                    self.bounds[second][0].filter(|other| other.overlaps(&own) && a.meets(b))
                {
                    join(&mut self.bounds[first][1], other);
                    join(&mut self.bounds[second][1], own);
                }
            }
        }
    }

    /// Builds a tree over those of `list` that can touch their own object or are near another.
    fn fill<const N: usize>(
        &mut self,
        cells: &Cells,
        tree: usize,
        list: &[[u32; N]],
        as_sphere: bool,
    ) {
        self.ids[tree].clear();
        self.boxes.clear();
        self.tags.clear();
        let (mut first, owner_of) = (0, |cell: &[u32; N]| {
            cells.nodes[cell[0] as usize].owner as usize
        });
        for run in list.chunk_by(|a, b| owner_of(a) == owner_of(b)) {
            let (owner, [_, others]) = (cells.owner(run[0][0]), self.bounds[owner_of(&run[0])]);
            let everywhere = match owner.self_contact {
                SelfContact::None => false,
                SelfContact::Spheres { .. } => as_sphere,
                SelfContact::Cells => !as_sphere,
            };
            let wanted =
                |own: &Aabb<3>| everywhere || others.is_some_and(|others| others.overlaps(own));
            // Cells that have a tag in common are never paired.
            let common = [if owner.free {
                owner.nodes.start as u32
            } else {
                u32::MAX - 1
            }; N];
            for (id, cell) in (first..)
                .zip(run)
                .take_while(|_| everywhere || others.is_some())
            {
                if let Some(own) = around(cell, &self.reaches).filter(wanted) {
                    self.ids[tree].push(id);
                    self.boxes.push(own);
                    self.tags.extend(if everywhere { cell } else { &common });
                }
            }
            first += run.len() as u32;
        }
        let built = self.trees[tree].rebuild(&self.boxes);
        if built
            .and_then(|()| self.trees[tree].set_tags(self.tags.as_chunks::<N>().0))
            .is_err()
        {
            self.trees[tree] = Bvh::default();
        }
    }

    /// Adds the pairs within the first tree, or between the two.
    fn collect(
        &mut self,
        (cells, tracker): (&Cells, &MotionTracker),
        kind: Kind,
        between: bool,
        nodes_of: impl Fn([u32; 2]) -> [u32; 4] + Sync,
    ) {
        let ids = [&self.ids[0], &self.ids[usize::from(between)]];
        let nodes_of = |[a, b]: [u32; 2]| nodes_of([ids[0][a as usize], ids[1][b as usize]]);
        self.found.clear();
        self.traversal.append(
            &self.trees[0],
            between.then_some(&self.trees[1]),
            None,
            &mut self.found,
        );
        let sift = |part: &mut [[u32; 2]]| vectorize!(simd => dismiss(simd, kind, part, &self.reaches, &nodes_of));
        if self.found.len() > CANDIDATES_PER_TASK && rayon::current_num_threads() > 1 {
            self.found
                .par_chunks_mut(CANDIDATES_PER_TASK)
                .for_each(sift);
        } else {
            sift(&mut self.found);
        }
        self.found.retain(|&ids| ids != DISMISSED);
        // Boxes are in the order of their cells, so this order does not depend on the trees.
        for ids in self.found.iter_mut().filter(|_| !between) {
            *ids = [ids[0].min(ids[1]), ids[0].max(ids[1])];
        }
        self.found
            .sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
        let thickness = |nodes: [u32; 4]| {
            let [a, b] = cells
                .ends(nodes)
                .map(|end| cells.thickest[end as usize][usize::from(kind == Kind::Points)]);
            a + b
        };
        vectorize!(simd => for batch in self.found.chunks(LANES) {
            let nodes = stencils(batch, &nodes_of);
            let mut thickest = 0.0;
            for (&first, &last) in nodes[0].iter().zip(&nodes[3]) {
                thickest = f64::max(thickest, thickness([first, 0, 0, last]));
            }
            self.list.push(simd, kind, (nodes, batch.len()), thickest, &tracker.start);
        });
    }

    /// Fails if an edge passes through a triangle.
    pub(super) fn check_apart(&mut self, cells: &Cells, arrays: &Arrays) -> Result<(), Error> {
        self.forget();
        self.balls.clear();
        self.balls.extend(arrays.nodes.iter().map(|&node| Node {
            weight: 0.0,
            ..node
        }));
        self.grow(cells, false);
        self.fill(cells, 0, &cells.edges, false);
        self.fill(cells, 1, &cells.triangles, false);
        let at = |node: u32| arrays.nodes[node as usize].position;
        let cells_of = |[edge, triangle]: [u32; 2]| {
            (
                cells.edges[self.ids[0][edge as usize] as usize],
                cells.triangles[self.ids[1][triangle as usize] as usize],
            )
        };
        let crosses = |&&[edge, triangle]: &&[u32; 2]| {
            let (edge, triangle) = cells_of([edge, triangle]);
            let ends = cells.ends([edge[0], 0, 0, triangle[0]]);
            pierces(edge.map(at), triangle.map(at))
                && (ends[0] == ends[1] || cells.owner(edge[0]).meets(cells.owner(triangle[0])))
                && !cells.is_exempt(&edge, &triangle, ends)
        };
        let first = Mutex::new(None);
        let _never_breaks = self
            .traversal
            .visit(&self.trees[0], Some(&self.trees[1]), &|pairs| {
                if let (Some(&found), Ok(mut first)) =
                    (pairs.iter().filter(crosses).min(), first.lock())
                {
                    *first = Some(first.map_or(found, |earlier| found.min(earlier)));
                }
                ControlFlow::Continue(())
            });
        let Ok(Some([edge, triangle])) = first.into_inner() else {
            return Ok(());
        };
        let (edge, triangle) = cells_of([edge, triangle]);
        let nodes = [edge[0], triangle[0]];
        Err(Error::Crossing {
            parties: nodes.map(|node| cells.owner(node).party),
            place: (at(nodes[0]) + arrays.origin).into(),
        })
    }
}

/// Exact. Touching counts, unless the edge lies in the triangle's plane.
fn pierces([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let [from, to] = [p, q].map(|end| orient_3d(a, b, c, end));
    let around = || [[a, b], [b, c], [c, a]].map(|[u, v]| orient_3d(p, q, u, v));
    from.min(to) <= 0.0 && from.max(to) >= 0.0 && from != to && {
        let around = around();
        around.iter().all(|&side| side >= 0.0) || around.iter().all(|&side| side <= 0.0)
    }
}
