//! Morley's plate triangle: see [`deformable_model::Plate`].

use deformable_model::rest::{Plate, PlateBlock};

use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors};
use crate::lanes::*;
use crate::layout::Layout;

/// The nodes are three corners, the wing across the edge opposite each, and those edges' rotations.
/// A row that lacks a wing or an edge rotation repeats its corner.
///
/// The coefficients are three rest angles, three row codes, and `A` as its diagonal followed by
/// the entries opposite. A code is the edge rotation's weight ±1, or 2 beside a clamp, or 0 for no
/// row.
#[derive(Clone, Debug)]
pub(crate) struct PlateBending {
    /// Whether two wings may be one particle, as around a vertex of three faces.
    pub(crate) shares_wings: bool,
}

pub(crate) struct Curvature<S: Simd> {
    /// `corners[row][corner]`.
    corners: [[V<S>; 3]; 3],
    wings: [V<S>; 3],
    edge_rotations: [F<S>; 3],
}

impl PlateBending {
    /// `J W Jᵀ`, as its diagonal and the entries opposite.
    #[cfg_attr(optimized, inline(always))]
    fn mobility<S: Simd>(&self, block: &Block<'_, S, 9, 12>, j: &Curvature<S>) -> [[F<S>; 3]; 2] {
        let w = &block.w;
        let mut diagonal =
            three!(|k| dot(j.wings[k], j.wings[k])
                .mul_add(w[3 + k], j.edge_rotations[k].abs() * w[6 + k]));
        let mut off = [block.splat(0.0); 3];
        if self.shares_wings {
            off = three!(|k| {
                dot(j.wings[(k + 1) % 3], j.wings[(k + 2) % 3])
                    * w[3 + (k + 1) % 3]
                    * same_wings(block, k)
            });
        }
        unrolled!(3, |k| {
            unrolled!(3, |corner| {
                let g = three!(|row| j.corners[(k + row) % 3][corner]);
                diagonal[k] = dot(g[0], g[0]).mul_add(w[corner], diagonal[k]);
                off[k] = dot(g[1], g[2]).mul_add(w[corner], off[k]);
            });
        });
        [diagonal, off]
    }

    pub(crate) fn stencil(
        plate: &Plate,
        block: &PlateBlock,
        corners: [u32; 3],
        layout: &Layout,
    ) -> [u32; 9] {
        let own = layout.nodes(corners);
        let mut stencil = [own; 3];
        for (k, row) in (0..3).filter_map(|k| Some((k, block.rows[k]?))) {
            let [_, _, c, d] = plate.hinges()[row.hinge as usize].vertices;
            [stencil[1][k]] = layout.nodes([if c == corners[k] { d } else { c }]);
            if row.edge_rotation_weight != 0.0 {
                stencil[2][k] = layout.edge_rotation_of[row.hinge as usize];
            }
        }
        bytemuck::cast(stencil)
    }

    pub(crate) fn coefficients(plate: &Plate, block: &PlateBlock, compliance: f64) -> [f64; 12] {
        let rest_angles = block.rows.map(|row| {
            row.map_or(0.0, |row| {
                plate.hinges()[row.hinge as usize].rest_angle * row.angle_weight.signum()
            })
        });
        let codes = block.rows.map(|row| {
            row.map_or(0.0, |row| {
                if row.edge_rotation_weight == 0.0 {
                    2.0
                } else {
                    row.edge_rotation_weight
                }
            })
        });
        let entry = |i: usize, j: usize| compliance * block.compliance[i % 3][j % 3];
        bytemuck::cast([
            rest_angles,
            codes,
            three!(|k| entry(k, k)),
            three!(|k| entry(k + 1, k + 2)),
        ])
    }
}

/// One where the wings of the two rows other than `k` are the same particle, else zero.
#[cfg_attr(optimized, inline(always))]
fn same_wings<S: Simd>(block: &Block<'_, S, 9, 12>, k: usize) -> F<S> {
    let [first, second] = [
        &block.indices[3 + (k + 1) % 3],
        &block.indices[3 + (k + 2) % 3],
    ];
    F::load_array(
        block.simd,
        std::array::from_fn(|lane| f64::from(first[lane] == second[lane])),
    )
}

impl Element<9, 3, 12> for PlateBending {
    type Jacobian<S: Simd> = Curvature<S>;

    fn kind(&self) -> Option<Kind> {
        Some(Kind::Plate)
    }

    fn may_skip(&self) -> bool {
        true
    }

    /// The squares of one over its own heights and those of its wings.
    #[cfg_attr(optimized, inline(always))]
    fn leverage<S: Simd>(&self, _: &Block<'_, S, 9, 12>, j: &Curvature<S>) -> F<S> {
        let [a, b, c] =
            three!(|k| dot(j.wings[k], j.wings[k]) + dot(j.corners[k][k], j.corners[k][k]));
        a + b + c
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 9, 12>) -> ([F<S>; 3], Curvature<S>) {
        let (x, zero) = (&block.x, block.splat(0.0));
        let edges = three!(|k| x[(k + 2) % 3] - x[(k + 1) % 3]);
        let normal = cross(edges[0], edges[1]);
        let over_normal = dot(normal, normal).recip();
        let mut values = [zero; 3];
        let mut curvature = Curvature {
            corners: [[normal; 3]; 3],
            wings: [normal; 3],
            edge_rotations: [zero; 3],
        };
        unrolled!(3, |k| {
            let (a, b, code) = ((k + 1) % 3, (k + 2) % 3, block.coefficient(3 + k));
            let (edge, to_wing) = (edges[k], x[3 + k] - x[a]);
            let beyond = cross(to_wing, edge);
            let (length_squared, beyond_squared) = (dot(edge, edge), dot(beyond, beyond));
            let down = -length_squared.sqrt();
            let angle = atan2(dot(normal, to_wing) * down, dot(normal, beyond));
            let angle_weight = code.abs() * 0.5;
            let rotation_weight = angle_weight.simd_lt(1.0).select(code, zero);
            values[k] = wrap(angle - block.coefficient(k))
                .mul_add(angle_weight, rotation_weight * x[6 + k].x);

            let inverse = (length_squared * beyond_squared).recip();
            let (over_edge, lever) = (inverse * beyond_squared, down * angle_weight);
            let at_corner = normal * (over_normal * lever);
            let at_wing = beyond * (inverse * length_squared * lever);
            // The edge opposite `b` runs from the corner to `a`, so this foot comes out negated.
            let (p, q) = (
                dot(edges[b], edge) * over_edge,
                dot(to_wing, edge) * over_edge,
            );
            let at_b = scale_add(at_wing, -q, at_corner * p);
            curvature.corners[k][k] = at_corner;
            curvature.corners[k][a] = -(at_b + (at_corner + at_wing));
            curvature.corners[k][b] = at_b;
            (curvature.wings[k], curvature.edge_rotations[k]) = (at_wing, rotation_weight);
        });
        (values, curvature)
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 9, 12>, lambda: [F<S>; 3]) -> [F<S>; 3] {
        multiply(
            three!(|k| block.coefficient(6 + k)),
            three!(|k| block.coefficient(9 + k)),
            lambda,
        )
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 9, 12>,
        j: &Curvature<S>,
        factors: Factors,
        b: [F<S>; 3],
    ) -> [F<S>; 3] {
        let [mut diagonal, mut off] = [[block.splat(0.0); 3]; 2];
        if factors.inertial != 0.0 {
            [diagonal, off] = self.mobility(block, j);
        }
        unrolled!(3, |k| {
            let slack = [
                block.coefficient(6 + k) * factors.compliant,
                block.coefficient(9 + k) * factors.compliant,
            ];
            let present = diagonal[k].mul_add(factors.inertial, slack[0]);
            let is_absent = block.coefficient(3 + k).simd_eq(0.0);
            diagonal[k] = is_absent.select(block.splat(1.0), present);
            off[k] = off[k].mul_add(factors.inertial, slack[1]);
        });
        let minors =
            three!(|k| diagonal[(k + 1) % 3].mul_sub(diagonal[(k + 2) % 3], off[k] * off[k]));
        let cofactors =
            three!(|k| off[(k + 1) % 3].mul_sub(off[(k + 2) % 3], off[k] * diagonal[k]));
        let determinant = dot(
            vector([diagonal[0], off[2], off[1]]),
            vector([minors[0], cofactors[2], cofactors[1]]),
        );
        components(vector(multiply(minors, cofactors, b)) * determinant.recip())
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        block: &Block<'_, S, 9, 12>,
        j: &Curvature<S>,
        lambda: [F<S>; 3],
    ) -> [V<S>; 9] {
        let zero = block.splat(0.0);
        let [a, b, c] = three!(|corner| combine(three!(|row| j.corners[row][corner]), lambda));
        let mut wings = three!(|k| j.wings[k] * lambda[k]);
        if self.shares_wings {
            for (k, earlier, later) in [(0, 1, 2), (1, 0, 2), (2, 0, 1)] {
                let moved = wings[later] * same_wings(block, k);
                (wings[earlier], wings[later]) = (wings[earlier] + moved, wings[later] - moved);
            }
        }
        let edge_rotations = three!(|k| vector([j.edge_rotations[k] * lambda[k], zero, zero]));
        [
            a,
            b,
            c,
            wings[0],
            wings[1],
            wings[2],
            edge_rotations[0],
            edge_rotations[1],
            edge_rotations[2],
        ]
    }
}

/// A symmetric matrix times `v`. `off[k]` is the entry in the row and the column other than `k`.
#[cfg_attr(optimized, inline(always))]
fn multiply<S: Simd>(diagonal: [F<S>; 3], off: [F<S>; 3], v: [F<S>; 3]) -> [F<S>; 3] {
    three!(|k| {
        let (i, j) = ((k + 1) % 3, (k + 2) % 3);
        diagonal[k].mul_add(v[k], off[j].mul_add(v[i], off[i] * v[j]))
    })
}
