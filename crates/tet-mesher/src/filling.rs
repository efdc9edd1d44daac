//! The settings of a fill.

/// What a closed surface is filled with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interior {
    /// Tetrahedra, on a body-centred cubic lattice with one point per `spacing³`. Near the surface,
    /// points move, come and go to give them a good shape.
    #[default]
    Tetrahedra,
    /// A cubic grid, with a segment from each of its points to every vertex within `√3 · spacing`.
    Springs,
}

/// How [`fill`](crate::fill()) fills a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filling {
    pub(crate) spacing: Option<f64>,
    pub(crate) max_interior: usize,
    pub(crate) interior: Interior,
    pub(crate) rounding: f64,
    pub(crate) slenderness: Option<f64>,
}

impl Default for Filling {
    /// Tetrahedra, at a spacing that suits the surface, with at most 50 000 lattice points.
    fn default() -> Self {
        Self {
            spacing: None,
            max_interior: 50_000,
            interior: Interior::Tetrahedra,
            rounding: 0.0,
            slenderness: None,
        }
    }
}

impl Filling {
    /// Sets the lattice's spacing and the longest edge on the surface, in metres.
    #[must_use]
    pub fn with_spacing(self, spacing: f64) -> Self {
        Self {
            spacing: Some(spacing),
            ..self
        }
    }

    /// Also halves the edges on each wall until they are at most `ratio` times its thickness there,
    /// the thinnest walls first and as far as a few thousand vertices allow.
    #[must_use]
    pub fn with_slenderness(self, ratio: f64) -> Self {
        Self {
            slenderness: Some(ratio),
            ..self
        }
    }

    /// Sets the most lattice points. More are an error.
    #[must_use]
    pub fn with_max_interior(self, max_interior: usize) -> Self {
        Self {
            max_interior,
            ..self
        }
    }

    /// Sets how far rounding may have parted faces that are meant to be flush, in metres. Parts
    /// that near each other become one solid. By default only those that meet exactly do.
    #[must_use]
    pub fn with_rounding(self, rounding: f64) -> Self {
        Self { rounding, ..self }
    }

    /// Chooses between tetrahedra and springs.
    #[must_use]
    pub fn with_interior(self, interior: Interior) -> Self {
        Self { interior, ..self }
    }
}
