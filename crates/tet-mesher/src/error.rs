//! Why a surface was rejected.

use glam::DVec3;

/// What is wrong with a surface or a spacing. Vertices and triangles are numbered from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the fields")]
pub enum MeshError {
    /// A number outside its range.
    #[error("{name} must be {rule}, got {value}")]
    OutOfRange {
        name: &'static str,
        rule: &'static str,
        value: f64,
    },
    /// A coordinate is infinite or NaN.
    #[error("vertex {vertex} is not finite")]
    NotFinite { vertex: usize },
    /// A corner past the end of the positions.
    #[error("vertex {vertex} does not exist: there are {count}")]
    NoSuchVertex { vertex: u32, count: usize },
    /// No triangle has three different corners.
    #[error("a surface of triangles is missing")]
    NoTriangles,
    /// The spacing is too fine for the surface.
    #[error(
        "a spacing of {spacing:e} m needs more than {limit} vertices on the surface; \
         use a larger one, or check the mesh's unit"
    )]
    TooManyOnSurface { spacing: f64, limit: usize },
    /// The spacing is too fine for [`with_max_interior`](crate::Filling::with_max_interior).
    #[error(
        "a spacing of {spacing} m needs more than {limit} points inside; use a spacing of at least {least:.2e} m"
    )]
    TooManyInside {
        spacing: f64,
        limit: usize,
        least: f64,
    },
    /// The surface is too tangled to be cut.
    #[error(
        "the surface crosses itself at more than {limit} points; unite its parts before saving it"
    )]
    TooManyCrossings { limit: usize },
    /// A wall or a slit is too thin for any tetrahedra.
    #[error(
        "the surface all but touches itself or has no thickness near ({:.6}, {:.6}, {:.6}); weld or remesh it there",
        near[0], near[1], near[2]
    )]
    Pinched { near: [f64; 3] },
    /// The surface bounds no solid, for the reason given.
    #[error("{0}")]
    NotASolid(String),
}

impl MeshError {
    pub(crate) fn no_volume() -> Self {
        Self::NotASolid("the surface encloses no volume; use it as a shell".into())
    }
}

pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<f64, MeshError> {
    if value.is_finite() && value >= 0.0 {
        return Ok(value);
    }
    let rule = "finite and not negative";
    Err(MeshError::OutOfRange { name, rule, value })
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, MeshError> {
    if value.is_finite() && value > 0.0 {
        return Ok(value);
    }
    let rule = "finite and positive";
    Err(MeshError::OutOfRange { name, rule, value })
}

pub(crate) fn pinched(point: DVec3) -> MeshError {
    MeshError::Pinched { near: point.into() }
}
