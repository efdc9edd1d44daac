//! Rejected input.

/// Why a shape, pose, setting or mesh could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number breaks its rule.
    #[error("{name} must be {rule}, got {value}")]
    #[non_exhaustive]
    Parameter {
        /// What the number stands for.
        name: &'static str,
        /// The number given.
        value: f64,
        /// What it has to be.
        rule: &'static str,
    },
    /// A point has an infinite or NaN coordinate.
    #[error("point {index} must be finite, got {point:?}")]
    #[non_exhaustive]
    Point {
        /// Its place in the input, from 0.
        index: usize,
        /// The point given.
        point: [f64; 3],
    },
    /// A hull was asked of an empty list.
    #[error("a convex hull needs at least one point")]
    NoPoints,
    /// A matrix scales, shears or mirrors.
    #[error("rotation must be orthonormal within 1e-6 and right-handed, got rows {rows:?}")]
    #[non_exhaustive]
    Rotation {
        /// The matrix given.
        rows: [[f64; 3]; 3],
    },
    /// The mesh would be too large.
    #[error("max_error {max_error:e} needs more than {limit} vertices; allow a larger error")]
    #[non_exhaustive]
    MeshTooFine {
        /// The error asked for.
        max_error: f64,
        /// The most vertices this kind of mesh may have.
        limit: usize,
    },
    /// The shape is a point or a segment.
    #[error("a point or a segment has no surface to mesh; give the shape a positive radius")]
    NoSurface,
    /// A [`Support`](crate::Support) implementation returned an infinite or NaN coordinate.
    #[error("the support function must return finite points, got {point:?} along {direction:?}")]
    #[non_exhaustive]
    Support {
        /// The direction asked for.
        direction: [f64; 3],
        /// The point returned.
        point: [f64; 3],
    },
    /// A [`Support`](crate::Support) implementation disagrees with itself.
    #[error(
        "`{method}` reaches {found:e} along {direction:?}, but the support points reach {expected:e}"
    )]
    #[non_exhaustive]
    Reach {
        /// The method at fault.
        method: &'static str,
        /// Of unit length.
        direction: [f64; 3],
        /// How far its result lies along the direction.
        found: f64,
        /// The farthest of all support points tried.
        expected: f64,
    },
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    rule: &'static str,
) -> Result<f64, Error> {
    if holds {
        Ok(value)
    } else {
        Err(Error::Parameter { name, value, rule })
    }
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), name, value, "finite")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64, Error> {
    require(
        value.is_finite() && value >= 0.0,
        name,
        value,
        "finite and at least 0",
    )
    .map(f64::abs)
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    require(
        value.is_finite() && value > 0.0,
        name,
        value,
        "finite and positive",
    )
}

pub(crate) fn finite_vector(name: &'static str, vector: [f64; 3]) -> Result<glam::DVec3, Error> {
    vector
        .iter()
        .try_for_each(|&value| finite(name, value).map(drop))?;
    Ok(vector.into())
}

pub(crate) fn non_negative_vector(
    name: &'static str,
    [x, y, z]: [f64; 3],
) -> Result<glam::DVec3, Error> {
    Ok(glam::dvec3(
        non_negative(name, x)?,
        non_negative(name, y)?,
        non_negative(name, z)?,
    ))
}

/// `vector` at unit length.
pub(crate) fn direction(name: &'static str, vector: [f64; 3]) -> Result<glam::DVec3, Error> {
    let vector = finite_vector(name, vector)?;
    require(
        vector != glam::DVec3::ZERO,
        name,
        0.0,
        "a vector of non-zero length",
    )?;
    Ok(crate::vector::unit(vector))
}

pub(crate) fn finite_points(points: &[[f64; 3]]) -> Result<(), Error> {
    match points
        .iter()
        .position(|point| !glam::DVec3::from(*point).is_finite())
    {
        Some(index) => Err(Error::Point {
            index,
            point: points[index],
        }),
        None => Ok(()),
    }
}
