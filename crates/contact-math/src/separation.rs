//! The distance between a point, line or plane and another, with closed-form derivatives.
//!
//! The vector between the closest points is `Σ cᵢ xᵢ = d n`. As the vertices move the closest points
//! slide, which the vectors `τᵢ` describe: `Σ xᵢ τᵢᵀ` is minus the projector on the sliding
//! directions. With `P` the projector on what is left beside those and `n`,
//!
//! `∂d/∂xᵢ = cᵢ n`, and `∂²d/∂xᵢ∂xⱼ = cⱼ n τᵢᵀ + cᵢ τⱼ nᵀ − d (τᵢ·τⱼ) n nᵀ + cᵢ cⱼ P / d`.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec3};

use crate::predicates::orient_3d;
use crate::space::corners;

/// One vertex's part in a [`Separation`]. A vertex may have two.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// Its index in the mesh.
    pub vertex: u32,
    /// `c`: positive on the first side, negative on the second.
    pub weight: f64,
    /// `τ`.
    pub slide: DVec3,
}

/// What the distance leaves free beside its own direction and the sliding ones.
#[derive(Clone, Copy, Debug)]
enum Across {
    Nothing,
    Line(DVec3),
    Plane,
}

/// The closest points of two features. At distance zero only `distance` is meaningful.
#[derive(Clone, Debug)]
pub struct Separation {
    /// `d`, not squared.
    pub distance: f64,
    /// `n`: unit, from the second side to the first.
    pub normal: DVec3,
    /// The vertices involved.
    pub shares: ArrayVec<Share, 6>,
    across: Across,
}

/// `a bᵀ`.
#[inline(always)]
pub fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// `normal · offset`, which equals `orient_3d(points)`; exact in sign where it cancels.
#[inline(always)]
fn height(normal: DVec3, offset: DVec3, [a, b, c, d]: [DVec3; 4]) -> f64 {
    let products = normal * offset;
    let value = products.element_sum();
    if value.abs() > 1e-12 * products.abs().element_sum() {
        value
    } else {
        orient_3d(a, b, c, d)
    }
}

impl Separation {
    /// From the point, line or plane through the one to three vertices of `feature`, to `point`.
    /// The point has no share until [`Self::carried_by`] gives it one.
    #[inline]
    pub fn to_point(positions: &[DVec3], point: DVec3, feature: &[u32]) -> Self {
        let mut shares = ArrayVec::new();
        let mut share = |vertex, coordinate: f64, slide| {
            shares.push(Share {
                vertex,
                weight: -coordinate,
                slide,
            })
        };
        let origin = positions[feature[0] as usize];
        let offset = point - origin;
        let (distance, normal, across) = match *feature {
            [a, b] => {
                let edge = positions[b as usize] - origin;
                let dual = edge / edge.length_squared();
                let along = dual.dot(offset);
                share(a, 1.0 - along, dual);
                share(b, along, -dual);
                // Cross products keep the direction at gaps where a difference of points has none.
                let sideways = edge.cross(offset);
                let (normal, distance) = sideways.cross(dual).normalize_and_length();
                (distance, normal, Across::Line(sideways.normalize_or_zero()))
            }
            [a, b, c] => {
                let [second, third] = corners(positions, [b, c]);
                let (u, v) = (second - origin, third - origin);
                let (area, [dual_u, dual_v]) = dual_basis(u, v);
                let (along_u, along_v) = (dual_u.dot(offset), dual_v.dot(offset));
                share(a, 1.0 - along_u - along_v, dual_u + dual_v);
                share(b, along_u, -dual_u);
                share(c, along_v, -dual_v);
                let height = height(area, offset, [origin, second, third, point]);
                let scale = area.length_recip().copysign(height);
                (height * scale, area * scale, Across::Nothing)
            }
            _ => {
                share(feature[0], 1.0, DVec3::ZERO);
                let (normal, distance) = offset.normalize_and_length();
                (distance, normal, Across::Plane)
            }
        };
        Self {
            distance,
            normal,
            shares,
            across,
        }
    }

    /// Spreads the point of [`Self::to_point`] over the vertices of which it is a fixed combination.
    #[inline]
    pub fn carried_by(mut self, vertices: &[u32], weights: &[f64]) -> Self {
        for (&vertex, &weight) in vertices.iter().zip(weights) {
            self.shares.push(Share {
                vertex,
                weight,
                slide: DVec3::ZERO,
            });
        }
        self
    }

    /// From the point, line or plane through `feature`, to a vertex.
    #[inline]
    pub fn to_vertex(positions: &[DVec3], vertex: u32, feature: &[u32]) -> Self {
        Self::to_point(positions, positions[vertex as usize], feature).carried_by(&[vertex], &[1.0])
    }

    /// From the line through `second` to the line through `first`, which must not be parallel.
    /// The shares are those of `first`, then those of `second`.
    #[inline]
    pub fn of_lines(positions: &[DVec3], first: [u32; 2], second: [u32; 2]) -> Self {
        let ([a0, a1], [b0, b1]) = (corners(positions, first), corners(positions, second));
        let (area, [dual_u, dual_v]) = dual_basis(a1 - a0, b1 - b0);
        let offset = a0 - b0;
        let (s, t) = (
            (-dual_u.dot(offset)).clamp(0.0, 1.0),
            dual_v.dot(offset).clamp(0.0, 1.0),
        );
        let mut shares = ArrayVec::new();
        shares.push(Share {
            vertex: first[0],
            weight: 1.0 - s,
            slide: dual_u,
        });
        shares.push(Share {
            vertex: first[1],
            weight: s,
            slide: -dual_u,
        });
        shares.push(Share {
            vertex: second[0],
            weight: t - 1.0,
            slide: dual_v,
        });
        shares.push(Share {
            vertex: second[1],
            weight: -t,
            slide: -dual_v,
        });
        let height = height(area, offset, [a0, a1, b0, b1]);
        let scale = area.length_recip().copysign(height);
        Self {
            distance: height * scale,
            normal: area * scale,
            shares,
            across: Across::Nothing,
        }
    }

    /// `P / d`: the second derivative of the distance in the position of the point.
    #[inline]
    pub fn curvature(&self) -> Option<DMat3> {
        let projector = match self.across {
            Across::Nothing => return None,
            Across::Line(axis) => outer(axis, axis),
            Across::Plane => DMat3::IDENTITY - outer(self.normal, self.normal),
        };
        Some(projector * self.distance.recip())
    }

    /// The gradient of `slope × distance`, vertex by vertex.
    #[inline]
    pub fn gradient(&self, slope: f64) -> impl Iterator<Item = (u32, DVec3)> + '_ {
        self.shares
            .iter()
            .map(move |share| (share.vertex, self.normal * (slope * share.weight)))
    }
}

/// `u × v`, and the vectors in the plane of `u` and `v` that give a point's coordinates along them.
#[inline(always)]
fn dual_basis(u: DVec3, v: DVec3) -> (DVec3, [DVec3; 2]) {
    let area = u.cross(v);
    let scaled = area * area.length_squared().recip();
    (area, [v.cross(scaled), scaled.cross(u)])
}
