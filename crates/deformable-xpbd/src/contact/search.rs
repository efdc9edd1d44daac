//! The list of pairs of cells that are near each other.

use std::ops::ControlFlow;
use std::sync::Mutex;

use broadphase_lbvh::{Aabb, Bvh, Traversal};
use contact_math::predicates::orient_3d;
use glam::DVec3;

use super::cells::{Cells, Terms};
use super::closest::Kind;
use super::motion_bound::MotionTracker;
use crate::Error;
use crate::arrays::Arrays;
use crate::lanes::Node;
use crate::touch::SelfContact;

/// A contact is set up this fraction of its thickness early, in case another pushes it shut.
pub(super) const EARLY: f64 = 1.1;
/// The trees cannot hold coordinates much larger.
/// They store `f32`, which ends at 3.4e38.
const FARTHEST: f64 = 1e30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub(super) kind: Kind,
    pub(super) nodes: [u32; 4],
    pub(super) terms: Terms,
}

#[inline(always)]
fn corners([a, b, c, d]: [u32; 4], nodes: &[Node]) -> [DVec3; 4] {
    let at = |node: u32| nodes[node as usize].position;
    [at(a), at(b), at(c), at(d)]
}

impl Pair {
    #[inline(always)]
    pub(super) fn at(&self, nodes: &[Node]) -> [DVec3; 4] {
        corners(self.nodes, nodes)
    }

    pub(super) fn key(&self) -> [u32; 5] {
        let [a, b, c, d] = self.nodes;
        [self.kind as u32, a, b, c, d]
    }
}

#[derive(Debug, Default)]
pub(super) struct Search {
    /// By kind, and then by their cells.
    pub(super) pairs: Vec<Pair>,
    /// For each pair, the motion tracker's reading up to which it stays out of reach.
    pub(super) due: Vec<f64>,
    /// For each pair, the normal when it was last examined, which usually still parts it.
    pub(super) normals: Vec<DVec3>,
    /// The reading up to which no other pair comes within reach.
    complete_until: f64,
    trees: [Bvh<3>; 2],
    /// Around each participant.
    bounds: Vec<Option<Aabb<3>>>,
    /// For each tree, the cell in each of its boxes.
    ids: [Vec<u32>; 2],
    boxes: Vec<Aabb<3>>,
    tags: Vec<u32>,
    found: Vec<[u32; 2]>,
    traversal: Traversal,
}

/// Where the nodes are, or sweep through, for one search.
#[derive(Clone, Copy)]
struct View<'a> {
    cells: &'a Cells,
    start: &'a [Node],
    /// Where they go, and the part of that which they have in common.
    end: Option<(&'a [Node], DVec3)>,
    range: f64,
}

impl View<'_> {
    /// `None` if a node is not finite.
    #[inline]
    fn around(&self, cell: &[u32], as_sphere: bool) -> Option<Aabb<3>> {
        let (mut low, mut high, mut size) = (DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO);
        for &node in cell {
            let from = self.start[node as usize].position;
            let to = self
                .end
                .map_or(from, |(end, drift)| end[node as usize].position - drift);
            (low, high, size) = (
                low.min(from).min(to),
                high.max(from).max(to),
                size + from.abs() + to.abs(),
            );
        }
        let margin = EARLY * self.cells.radius(cell, as_sphere) + self.range / 2.0;
        (size.element_sum() < FARTHEST).then(|| Aabb::new(low - margin, high + margin))
    }
}

impl Search {
    pub(super) fn forget(&mut self) {
        self.complete_until = f64::NEG_INFINITY;
    }

    /// Makes sure that the list covers the motion last measured.
    pub(super) fn update(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &Arrays) {
        let fast = tracker.stride.between_nodes >= cells.skin;
        if !fast && tracker.reach().between_nodes < self.complete_until {
            return;
        }
        let view = View {
            cells,
            start: &tracker.start,
            end: fast.then_some((&arrays.nodes, tracker.drift)),
            range: if fast { 0.0 } else { cells.skin },
        };
        self.bound(view);
        self.pairs.clear();
        if !cells.triangles.is_empty() {
            self.fill(view, 0, &cells.points, false);
            self.fill(view, 1, &cells.triangles, false);
            self.collect(view, Kind::PointTriangle, true, |[p, t]| {
                let [a, b, c] = cells.triangles[t as usize];
                Some([cells.points[p as usize][0], a, b, c])
            });
        }
        if !cells.wires.is_empty() && !cells.spheres.is_empty() {
            self.fill(view, 0, &cells.spheres, false);
            self.fill(view, 1, &cells.wires, false);
            self.collect(view, Kind::Edges, true, |[p, w]| {
                let ([p], [a, b]) = (cells.spheres[p as usize], cells.wires[w as usize]);
                (cells.owner(p).skin == 0.0).then_some([p, p, a, b])
            });
        }
        self.fill(view, 0, &cells.edges, false);
        self.collect(view, Kind::Edges, false, |[a, b]| {
            Some(bytemuck::cast(
                [a.min(b), a.max(b)].map(|edge| cells.edges[edge as usize]),
            ))
        });
        self.fill(view, 0, &cells.spheres, true);
        self.collect(view, Kind::Points, false, |[a, b]| {
            let (a, b) = (a.min(b), a.max(b));
            Some([a, a, b, b].map(|sphere| cells.spheres[sphere as usize][0]))
        });

        self.normals.clear();
        self.normals.resize(self.pairs.len(), DVec3::ZERO);
        self.due.clear();
        self.due.resize(self.pairs.len(), f64::NEG_INFINITY);
        self.complete_until = tracker.elapsed.between_nodes + view.range;
    }

    fn bound(&mut self, view: View<'_>) {
        self.bounds.clear();
        self.bounds.resize(view.cells.participants.len(), None);
        for point in &view.cells.points {
            if let Some(own) = view.around(point, false) {
                let bounds = &mut self.bounds[view.cells.nodes[point[0] as usize].owner as usize];
                *bounds = Some(bounds.map_or(own, |bounds| bounds.union(&own)));
            }
        }
    }

    /// Builds a tree over those of `list` that can touch their own object or are near another.
    fn fill<const N: usize>(
        &mut self,
        view: View<'_>,
        tree: usize,
        list: &[[u32; N]],
        as_sphere: bool,
    ) {
        let cells = view.cells;
        let touches_itself = |node: u32| match cells.owner(node).self_contact {
            SelfContact::None => false,
            SelfContact::Spheres { .. } => as_sphere,
            SelfContact::Cells => !as_sphere,
        };
        self.ids[tree].clear();
        self.boxes.clear();
        self.tags.clear();
        let mut first = 0;
        for run in list
            .chunk_by(|a, b| cells.nodes[a[0] as usize].owner == cells.nodes[b[0] as usize].owner)
        {
            let others = cells
                .participants
                .iter()
                .zip(&self.bounds)
                .filter(|(other, _)| cells.owner(run[0][0]).meets(other));
            let others = others
                .filter_map(|(_, bounds)| *bounds)
                .reduce(|a, b| a.union(&b));
            let everywhere = touches_itself(run[0][0]);
            let wanted =
                |own: &Aabb<3>| everywhere || others.is_some_and(|others| others.overlaps(own));
            // Cells that have a tag in common are never paired.
            let owner = cells.owner(run[0][0]);
            let common = [if owner.free {
                owner.nodes.start as u32
            } else {
                u32::MAX - 1
            }; N];
            for (id, cell) in (first..)
                .zip(run)
                .take_while(|_| everywhere || others.is_some())
            {
                if let Some(own) = view.around(cell, as_sphere).filter(wanted) {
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
        view: View<'_>,
        kind: Kind,
        between: bool,
        nodes_of: impl Fn([u32; 2]) -> Option<[u32; 4]> + Sync,
    ) {
        let (cells, ids) = (view.cells, [&self.ids[0], &self.ids[usize::from(between)]]);
        let nodes_of = |[a, b]: [u32; 2]| nodes_of([ids[0][a as usize], ids[1][b as usize]]);
        let is_near = |ids| {
            nodes_of(ids).is_some_and(|nodes| {
                let [first, second] = cells
                    .ends(nodes)
                    .map(|end| cells.thickest[end as usize][usize::from(kind == Kind::Points)]);
                view.end.is_some()
                    || kind.is_within(
                        corners(nodes, view.start),
                        EARLY * (first + second) + view.range,
                    )
            })
        };
        self.found.clear();
        self.traversal.append(
            &self.trees[0],
            between.then_some(&self.trees[1]),
            Some(&is_near),
            &mut self.found,
        );
        // Boxes are in the order of their cells, so this order does not depend on the trees.
        let ordered = |[a, b]: [u32; 2]| {
            if between {
                [a, b]
            } else {
                [a.min(b), a.max(b)]
            }
        };
        self.found.sort_unstable_by_key(|&ids| {
            ordered(ids)
                .iter()
                .fold(0, |key, &id| key << 32 | u64::from(id))
        });
        let pair = |nodes| {
            Some(Pair {
                kind,
                nodes,
                terms: cells.terms(kind, nodes)?,
            })
        };
        self.pairs
            .extend(self.found.iter().filter_map(|&ids| pair(nodes_of(ids)?)));
    }

    /// Fails if an edge passes through a triangle.
    pub(super) fn check_apart(&mut self, cells: &Cells, arrays: &Arrays) -> Result<(), Error> {
        let view = View {
            cells,
            start: &arrays.nodes,
            end: None,
            range: 0.0,
        };
        self.bound(view);
        self.fill(view, 0, &cells.edges, false);
        self.fill(view, 1, &cells.triangles, false);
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
