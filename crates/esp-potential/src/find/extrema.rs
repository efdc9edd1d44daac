//! The terms at a point: the extrema of its distance to the mesh, with their signs.
//!
//! Each cell's weight goes to its closest feature, where all but the extrema cancel before any barrier is
//! evaluated. Eight elements are sorted out at once, each as a triangle that may be collapsed.

use contact_math::closest::{line_distance_squared, plane_distance_squared};
use contact_math::lanes::{LANES, Packed, Points};
use contact_math::predicates::{Estimate, inward, toward};
use contact_math::space::corners;
use contact_math::three;
use contact_mesh::MeshCells;
use contact_model::near::{MARGIN, far_from_triangle};
use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};
use glam::DVec3;

use super::weights::{ByPart, SIDES, WHOLE};
use crate::{Cell, Term};

/// A mesh at some positions, in which terms are looked for.
#[derive(Clone, Copy)]
pub(crate) struct Surface<'a> {
    pub(crate) mesh: &'a MeshCells,
    pub(crate) positions: &'a [DVec3],
}

/// Elements that are packed once and then seen from many points.
#[derive(Clone, Debug, Default)]
pub(crate) struct Nearby {
    batches: Vec<Batch>,
    len: usize,
}

#[derive(Clone, Debug, Default)]
struct Batch {
    corners: [[Packed; 3]; 3],
    /// The distance at which a point touches the element.
    thickness: Packed,
    /// As a [`ByPart`].
    weights: [Packed; 8],
    elements: [Option<Cell>; LANES],
}

/// For each side: whether the point is past its start, before its end, and on the inner side of it.
type Signs<S> = [[mask64x8<S>; 3]; 3];

impl Nearby {
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds an element, with the weights that the points are to see on its parts.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn push(
        &mut self,
        element: Cell,
        corners: [DVec3; 3],
        thickness: f64,
        weights: ByPart,
    ) {
        let (index, lane) = (self.len / LANES, self.len % LANES);
        if index == self.batches.len() {
            self.batches.push(Batch::default());
        }
        let batch = &mut self.batches[index];
        for (packed, corner) in batch.corners.iter_mut().zip(corners) {
            [packed[0].0[lane], packed[1].0[lane], packed[2].0[lane]] = corner.to_array();
        }
        for (packed, weight) in batch.weights.iter_mut().zip(weights) {
            packed.0[lane] = weight.into();
        }
        (batch.thickness.0[lane], batch.elements[lane]) = (thickness, Some(element));
        self.len += 1;
    }

    /// Appends the terms with a gap below `range`, in the order of their features. Every element in range
    /// must have been pushed, once.
    pub(crate) fn find_terms(
        &self,
        surface: Surface<'_>,
        point: DVec3,
        range: f64,
        terms: &mut Vec<Term>,
    ) {
        let first = terms.len();
        dispatch!(Level::new(), simd => {
            for (batch, start) in self.batches.iter().zip((0..self.len).step_by(LANES)) {
                let lanes = (1 << LANES.min(self.len - start)) - 1;
                batch.add_terms(simd, surface.mesh, point, range, lanes, terms, first);
            }
        });
        for index in (first..terms.len()).rev() {
            let Term {
                feature, thickness, ..
            } = terms[index];
            if surface.distance_squared(point, feature) >= (range + thickness).powi(2) {
                terms.swap_remove(index);
            }
        }
        terms[first..].sort_unstable_by_key(|term| term.feature);
    }
}

impl Batch {
    /// Merges into `terms[first..]` the weight that lands on each feature that may be in range.
    #[cfg_attr(optimized, inline(always))]
    #[allow(clippy::too_many_arguments)]
    fn add_terms<S: Simd>(
        &self,
        simd: S,
        mesh: &MeshCells,
        point: DVec3,
        range: f64,
        lanes: u64,
        terms: &mut Vec<Term>,
        first: usize,
    ) {
        let corners = three!(|k| Points::load(simd, &self.corners[k]));
        let offsets = three!(|k| Points::splat(simd, point) - corners[k]);
        let sides = three!(|k| corners[(k + 1) % 3] - corners[k]);
        let reach = (self.thickness.load(simd) + range) * MARGIN;
        let signs = self.signs(point, offsets, sides, reach, lanes);
        let coefficients = self.coefficients(simd, signs);

        let (reach_squared, normal) = (reach * reach, sides[0].cross(sides[2]));
        let mut is_far = [mask64x8::splat(simd, true); 8];
        let height = normal.dot(offsets[0]);
        is_far[WHOLE] = (height * height).simd_gt(reach_squared * normal.length_squared());
        for k in 0..3 {
            is_far[1 << k] = offsets[k].length_squared().simd_gt(reach_squared);
            is_far[SIDES[k]] = sides[k]
                .cross(offsets[k])
                .length_squared()
                .simd_gt(reach_squared * sides[k].length_squared());
        }
        let mut found = 0;
        for part in 1..=WHOLE {
            found |= ((coefficients[part].simd_ne(0.0) & !is_far[part]).to_bitmask() & lanes)
                << (part * LANES);
        }
        while found != 0 {
            let (part, lane) = (
                found.trailing_zeros() as usize / LANES,
                found.trailing_zeros() as usize % LANES,
            );
            found &= found - 1;
            if let Some(element) = self.elements[lane] {
                let (coefficient, thickness) =
                    (coefficients[part][lane] as i32, self.thickness.0[lane]);
                merge(
                    terms,
                    first,
                    Term {
                        feature: part_of(mesh, element, part),
                        coefficient,
                        thickness,
                    },
                );
            }
        }
    }

    /// Exact in those of `lanes` that are within `reach`, wherever a weight depends on them.
    #[cfg_attr(optimized, inline(always))]
    fn signs<S: Simd>(
        &self,
        point: DVec3,
        offsets: [Points<S>; 3],
        sides: [Points<S>; 3],
        reach: f64x8<S>,
        lanes: u64,
    ) -> Signs<S> {
        let simd = reach.token();
        let mut in_doubt = mask64x8::splat(simd, false);
        let has_face = self.weights[WHOLE].load(simd).simd_ne(0.0);
        let mut signs = three!(|k| {
            let past_start = Estimate::toward(offsets[k], sides[k]);
            let before_end = Estimate::toward(offsets[(k + 1) % 3], -sides[k]);
            let inside =
                Estimate::crosses_agree([sides[k], -sides[(k + 2) % 3]], [sides[k], offsets[k]]);
            let has_weight = has_face | self.weights[SIDES[k]].load(simd).simd_ne(0.0);
            in_doubt |= has_weight & (past_start.in_doubt | before_end.in_doubt);
            in_doubt |= has_face & past_start.holds & before_end.holds & inside.in_doubt;
            [past_start.holds, before_end.holds, inside.holds]
        });
        if in_doubt.to_bitmask() & lanes != 0 {
            let doubtful = (in_doubt & !far_from_triangle(offsets[0], sides[0], -sides[2], reach))
                .to_bitmask()
                & lanes;
            for lane in (0..LANES).filter(|lane| doubtful >> lane & 1 == 1) {
                for (signs, exact) in signs
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(self.exact_signs(point, lane).as_flattened())
                {
                    signs.set(lane, *exact);
                }
            }
        }
        signs
    }

    #[cold]
    fn exact_signs(&self, point: DVec3, lane: usize) -> [[bool; 3]; 3] {
        let [a, b, c] = self
            .corners
            .each_ref()
            .map(|[x, y, z]| DVec3::new(x.0[lane], y.0[lane], z.0[lane]));
        let has_face = self.weights[WHOLE].0[lane] != 0.0;
        [[a, b, c], [b, c, a], [c, a, b]].map(|turned @ [start, end, _]| {
            let (past_start, before_end) = (toward(point, start, end), toward(point, end, start));
            [
                past_start,
                before_end,
                has_face && past_start && before_end && inward(point, turned),
            ]
        })
    }

    /// The weight that lands on each part, by the rules of [`contact_math::closest`].
    #[cfg_attr(optimized, inline(always))]
    fn coefficients<S: Simd>(&self, simd: S, signs: Signs<S>) -> [f64x8<S>; 8] {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sums, mut of_face) = ([zero; 8], self.weights[WHOLE].load(simd));
        for k in 0..3 {
            let at_corner = !signs[k][0] & !signs[(k + 2) % 3][1];
            sums[1 << k] = self.weights[1 << k].load(simd) + at_corner.select(of_face, zero);
            of_face = at_corner.select(zero, of_face);
        }
        for k in 0..3 {
            let ([past_start, before_end, inside], of_side) =
                (signs[k], self.weights[SIDES[k]].load(simd));
            let (beside, beyond) = (past_start & before_end, past_start & before_end & !inside);
            sums[SIDES[k]] = beside.select(of_side, zero) + beyond.select(of_face, zero);
            of_face = beyond.select(zero, of_face);
            sums[1 << k] += past_start.select(zero, of_side);
            sums[1 << ((k + 1) % 3)] += (past_start & !before_end).select(of_side, zero);
        }
        sums[WHOLE] = of_face;
        sums
    }
}

#[cfg_attr(optimized, inline(always))]
fn part_of(mesh: &MeshCells, element: Cell, part: usize) -> Cell {
    match (element, part) {
        (_, 0b001 | 0b010 | 0b100) => Cell::Vertex(element.corners(mesh)[part / 2]),
        (Cell::Face(face), ..WHOLE) => Cell::Edge(
            mesh.face_edges()[face as usize]
                [usize::from(part != SIDES[0]) + usize::from(part == SIDES[2])],
        ),
        _ => element,
    }
}

impl Surface<'_> {
    /// To the point, line or plane that a feature spans.
    #[cfg_attr(optimized, inline(always))]
    fn distance_squared(&self, point: DVec3, feature: Cell) -> f64 {
        let Self { mesh, positions } = self;
        match feature {
            Cell::Vertex(vertex) => point.distance_squared(positions[vertex as usize]),
            Cell::Edge(edge) => {
                line_distance_squared(point, corners(positions, mesh.edges()[edge as usize]))
            }
            Cell::Face(face) => {
                plane_distance_squared(point, corners(positions, mesh.faces()[face as usize]))
            }
        }
    }
}

/// Adds a term to those from `first` on, dropping it if it cancels.
#[cfg_attr(optimized, inline(always))]
fn merge(terms: &mut Vec<Term>, first: usize, term: Term) {
    match (first..terms.len()).rfind(|&index| terms[index].feature == term.feature) {
        None => terms.push(term),
        Some(index) if terms[index].coefficient == -term.coefficient => {
            terms.swap_remove(index);
        }
        Some(index) => terms[index].coefficient += term.coefficient,
    }
}
