//! Volume, centroid and inertia.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec3};

use crate::skeleton::{Skeleton, Span};
use crate::vector::{angle_between, outer};
use crate::{Error, mesh};

/// A curved core is replaced by a polytope this near to it, relative to its size.
const CURVED_ERROR: f64 = 1e-4;

/// How a solid of unit density is distributed, in its own frame. Multiply `volume` by the density
/// for the mass in kg, and `inertia` for kg·m².
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassProperties {
    /// In m³; zero for a flat shape.
    pub volume: f64,
    /// The centre of mass.
    pub centroid: [f64; 3],
    /// The inertia tensor about the centroid, in m⁵.
    pub inertia: [[f64; 3]; 3],
}

impl MassProperties {
    /// For a shape that knows its own.
    pub fn new(volume: f64, centroid: impl Into<[f64; 3]>, inertia: [[f64; 3]; 3]) -> Self {
        Self {
            volume,
            centroid: centroid.into(),
            inertia,
        }
    }

    /// From the mean squared offset from the centroid along each of the principal axes x, y and z.
    pub(crate) fn from_variances(volume: f64, centroid: DVec3, variances: DVec3) -> Self {
        Self::from_spread(volume, centroid, DMat3::from_diagonal(variances * volume))
    }

    pub(crate) fn of_ellipsoid(radii: DVec3) -> Self {
        Self::from_variances(
            4.0 / 3.0 * PI * radii.element_product(),
            DVec3::ZERO,
            radii * radii / 5.0,
        )
    }

    /// `I = tr(C) 1 − C`, where `C = ∫ (x − c)(x − c)ᵀ`.
    fn from_spread(volume: f64, centroid: DVec3, spread: DMat3) -> Self {
        let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        Self::new(
            volume,
            centroid,
            (DMat3::IDENTITY * trace - spread).to_cols_array_2d(),
        )
    }
}

/// `∫1`, `∫x` and `∫xxᵀ` over a region of any dimension.
#[derive(Clone, Copy)]
struct Moments(f64, DVec3, DMat3);

impl Moments {
    const POINT: Self = Self(1.0, DVec3::ZERO, DMat3::ZERO);

    fn of_simplex(measure: f64, corners: &[DVec3]) -> Self {
        let (count, sum) = (corners.len() as f64, corners.iter().sum::<DVec3>());
        let squares = corners.iter().fold(outer(sum, sum), |total, &corner| {
            total + outer(corner, corner)
        });
        Self(
            measure,
            sum * (measure / count),
            squares * (measure / (count * (count + 1.0))),
        )
    }

    /// A sector of a disc, symmetric about `middle`, in the plane normal to `axis`.
    fn of_sector(radius: f64, angle: f64, middle: DVec3, axis: DVec3) -> Self {
        let sideways = axis.cross(middle);
        let squares = outer(middle, middle) * (angle + angle.sin())
            + outer(sideways, sideways) * (angle - angle.sin());
        let first = middle * (2.0 / 3.0 * radius.powi(3) * (angle / 2.0).sin());
        Self(
            angle * radius * radius / 2.0,
            first,
            squares * (radius.powi(4) / 8.0),
        )
    }

    /// Adds the Minkowski sum of two regions that lie in orthogonal subspaces.
    fn add_product(&mut self, a: Self, b: Self) {
        self.0 += a.0 * b.0;
        self.1 += a.1 * b.0 + b.1 * a.0;
        self.2 += a.2 * b.0 + b.2 * a.0 + outer(a.1, b.1) + outer(b.1, a.1);
    }

    /// Adds part of a ball at a vertex: a solid angle, and the integral of the direction over it.
    /// The second moments of all such parts sum to those of one ball, which is added once.
    fn add_corner(&mut self, vertex: DVec3, radius: f64, solid_angle: f64, directions: DVec3) {
        let part = Self(
            solid_angle * radius.powi(3) / 3.0,
            directions * (radius.powi(4) / 4.0),
            DMat3::ZERO,
        );
        self.add_product(Self::of_simplex(1.0, &[vertex]), part);
    }

    /// Adds the wedge along an edge, and that edge's share of the parts of a ball at its ends.
    fn add_edge(&mut self, [a, b]: [DVec3; 2], radius: f64, angle: f64, middle: DVec3) {
        let axis = (b - a).normalize();
        self.add_product(
            Self::of_simplex(a.distance(b), &[a, b]),
            Self::of_sector(radius, angle, middle, axis),
        );
        self.add_corner(a, radius, 0.0, axis * (-angle / 2.0));
        self.add_corner(b, radius, 0.0, axis * (angle / 2.0));
    }

    /// Adds what a swept sphere adds to a polytope, by Steiner's decomposition: a prism on each
    /// face, a wedge on each edge and part of a ball on each vertex.
    fn add_rounding(&mut self, core: &Skeleton, radius: f64) {
        self.2 += DMat3::IDENTITY * (4.0 / 15.0 * PI * radius.powi(5));
        // The solid angle at a vertex is a full turn less the angles of its triangles.
        let turn = if core.vertices.len() == 1 {
            2.0 * TAU
        } else {
            TAU
        };
        core.vertices
            .iter()
            .for_each(|&vertex| self.add_corner(vertex, radius, turn, DVec3::ZERO));
        if let [a, b] = core.vertices[..] {
            self.add_edge(
                [a, b],
                radius,
                TAU,
                (b - a).normalize().any_orthonormal_vector(),
            );
        }
        for &triangle in &core.triangles {
            let [a, b, c] = core.corners(triangle);
            let face = Self::of_simplex((b - a).cross(c - a).length() / 2.0, &[a, b, c]);
            self.add_product(
                face,
                Self::of_simplex(radius, &[DVec3::ZERO, core.normal(triangle) * radius]),
            );
            for (at, p, q) in [(a, b, c), (b, c, a), (c, a, b)] {
                self.add_corner(at, radius, -angle_between(p - at, q - at), DVec3::ZERO);
            }
        }
        let edges = core.half_edges();
        for &(edge, left) in edges.0.iter().filter(|([from, to], _)| from < to) {
            let [a, b] = edge.map(|end| core.vertices[end as usize]);
            let (left, right) = (
                core.normal(core.triangles[left]),
                core.normal(core.triangles[edges.right_of(edge)]),
            );
            self.add_edge(
                [a, b],
                radius,
                angle_between(left, right),
                mesh::edge_normal(b - a, left, right),
            );
        }
    }
}

/// Of a polytope grown by `radius`.
pub(crate) fn of_skeleton(core: &Skeleton, radius: f64) -> MassProperties {
    let origin = core.vertices.iter().sum::<DVec3>() / core.vertices.len() as f64;
    let core = Skeleton {
        vertices: core
            .vertices
            .iter()
            .map(|&vertex| vertex - origin)
            .collect(),
        triangles: core.triangles.clone(),
    };
    let mut total = Moments(0.0, DVec3::ZERO, DMat3::ZERO);
    if matches!(Span::of(&core.vertices), Span::Space(_)) {
        for &triangle in &core.triangles {
            let [a, b, c] = core.corners(triangle);
            total.add_product(
                Moments::of_simplex((b - a).cross(c - a).dot(a) / 6.0, &[DVec3::ZERO, a, b, c]),
                Moments::POINT,
            );
        }
    }
    if radius > 0.0 {
        total.add_rounding(&core, radius);
    }
    let Moments(volume, first, second) = total;
    if volume <= 0.0 {
        return MassProperties::from_spread(0.0, origin, DMat3::ZERO);
    }
    MassProperties::from_spread(
        volume,
        origin + first / volume,
        second - outer(first, first) * volume.recip(),
    )
}

/// Of a core, given by its support function, grown by `radius`.
pub(crate) fn of_support(
    support: &dyn Fn(DVec3) -> DVec3,
    radius: f64,
) -> Result<MassProperties, Error> {
    // Errors count against the width in each direction, so a thin shape is as accurate as a round one.
    let allowed = |direction: DVec3| {
        CURVED_ERROR * (direction.dot(support(direction) - support(-direction)) / 2.0 + radius)
    };
    let core = mesh::inscribe(support, &allowed)?.ok_or(Error::MeshTooFine {
        max_error: CURVED_ERROR,
        limit: mesh::MAX_INSCRIBED_VERTICES,
    })?;
    Ok(of_skeleton(&core, radius))
}
