//! The shape of a body, in its own frame.

use std::sync::{Arc, OnceLock};

use convex_support::{ConvexHull, HalfSpace, Placed, Pose, Support};
use deformable_model::rest::distinct_edges;
use glam::DVec3;

use super::Placement;

/// How far the mesh that stands in for a convex shape may lie inside it, relative to its radius.
pub(crate) const MESH_ERROR: f64 = 2e-3;
/// Bodies keep this fraction of their radius between them.
const SKIN: f64 = 1e-4;

#[derive(Clone, Debug)]
pub(crate) enum Solid {
    HalfSpace(HalfSpace),
    Convex(Arc<dyn Support>),
}

impl Solid {
    /// The signed distance and the outward normal.
    #[inline]
    pub(crate) fn distance(&self, point: DVec3) -> (f64, DVec3) {
        match self {
            Self::HalfSpace(half_space) => {
                let normal = DVec3::from(half_space.normal());
                (normal.dot(point) - half_space.offset(), normal)
            }
            Self::Convex(shape) => {
                let found = shape.point_distance(point.into());
                (found.distance, found.normal.into())
            }
        }
    }

    pub(crate) fn placed<'a>(&'a self, pose: &'a Pose) -> Placed<'a> {
        match self {
            Self::HalfSpace(half_space) => Placed::half_space(half_space, pose),
            Self::Convex(shape) => Placed::new(shape.as_ref(), pose),
        }
    }
}

/// A sphere, a capsule or a cuboid too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RoundedBox {
    /// The low corner of its core, and the high one.
    pub(crate) bounds: [DVec3; 2],
    pub(crate) rounding: f64,
}

impl RoundedBox {
    pub(crate) fn of(shape: &dyn Support) -> Option<Self> {
        let (core, rounding) = (shape.core_bounds(), shape.rounding());
        let bounds @ [low, high] = [core.min, core.max].map(DVec3::from);
        let reaches_corner = |corner: u32| {
            let side = [1, 2, 4].map(|bit| corner & bit != 0).into();
            let found = shape.support(DVec3::select(side, DVec3::ONE, DVec3::NEG_ONE).into());
            DVec3::select(side, high, low).distance(found.into()) <= 1e-9 * low.distance(high)
        };
        (0..8)
            .all(reaches_corner)
            .then_some(Self { bounds, rounding })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Surface {
    pub(crate) vertices: Vec<[f64; 3]>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) segments: Vec<[u32; 2]>,
}

#[derive(Debug)]
pub(crate) struct Geometry {
    pub(crate) solid: Option<Solid>,
    /// If that is what `solid` is.
    pub(crate) rounded_box: Option<RoundedBox>,
    /// Given, or else made from `solid` when a surface first meets it.
    surface: OnceLock<Surface>,
    /// What meets half-spaces if there is no `solid`.
    hull: OnceLock<Option<Solid>>,
    /// Of a ball around the shape. Infinite for a half-space.
    pub(crate) radius: f64,
    pub(crate) centre: DVec3,
}

impl Geometry {
    pub(crate) fn new(solid: Option<Solid>, surface: Option<Surface>) -> Self {
        let (centre, radius) = match (&solid, &surface) {
            (Some(Solid::Convex(shape)), _) => {
                let bounds = shape.core_bounds();
                let (centre, radius) = ball_around(&[bounds.min, bounds.max]);
                (centre, radius + shape.rounding())
            }
            (_, Some(surface)) => ball_around(&surface.vertices),
            _ => (DVec3::ZERO, f64::INFINITY),
        };
        Self {
            rounded_box: match &solid {
                Some(Solid::Convex(shape)) => RoundedBox::of(shape.as_ref()),
                _ => None,
            },
            solid,
            surface: surface.map_or_else(OnceLock::new, OnceLock::from),
            hull: OnceLock::new(),
            radius,
            centre,
        }
    }

    pub(crate) fn is_half_space(&self) -> bool {
        matches!(self.solid, Some(Solid::HalfSpace(_)))
    }

    /// Empty for a half-space, and for a shape that has no mesh.
    pub(crate) fn surface(&self) -> &Surface {
        self.surface.get_or_init(|| match &self.solid {
            Some(Solid::Convex(shape)) => shape.mesh(MESH_ERROR * self.radius).map_or_else(
                |_| Surface::default(),
                |mesh| Surface {
                    vertices: mesh.positions,
                    triangles: mesh.triangles,
                    segments: Vec::new(),
                },
            ),
            _ => Surface::default(),
        })
    }

    pub(crate) fn hull(&self) -> Option<&Solid> {
        let of_surface = || {
            ConvexHull::new(&self.surface().vertices)
                .ok()
                .map(|hull| Solid::Convex(Arc::new(hull)))
        };
        self.solid
            .as_ref()
            .or_else(|| self.hull.get_or_init(of_surface).as_ref())
    }

    /// The most that any of its points moves between two placements.
    pub(crate) fn motion_bound(&self, from: Placement, to: Placement) -> f64 {
        if from.rotation == to.rotation {
            return from.translation.distance(to.translation);
        }
        let sine = (to.rotation * from.rotation.inverse()).xyz().length();
        from.apply(self.centre).distance(to.apply(self.centre)) + 2.0 * sine * self.radius
    }

    /// Half the gap that it keeps to other bodies.
    pub(crate) fn skin(&self) -> f64 {
        if self.is_half_space() {
            0.0
        } else {
            SKIN * self.radius
        }
    }
}

impl Surface {
    pub(crate) fn mean_edge(&self) -> f64 {
        let edges = distinct_edges(&self.triangles);
        let length = |edge: &[u32; 2]| {
            DVec3::from(self.vertices[edge[0] as usize])
                .distance(self.vertices[edge[1] as usize].into())
        };
        edges.iter().chain(&self.segments).map(length).sum::<f64>()
            / (edges.len() + self.segments.len()) as f64
    }
}

/// The centre and half the diagonal of the points' box.
pub(crate) fn ball_around(points: &[[f64; 3]]) -> (DVec3, f64) {
    let points = || points.iter().map(|&point| DVec3::from(point));
    let (low, high) = (
        points().fold(DVec3::INFINITY, DVec3::min),
        points().fold(DVec3::NEG_INFINITY, DVec3::max),
    );
    (low.midpoint(high), low.distance(high) / 2.0)
}
