//! The motion of the vertices, in the one form that everything else reads. 2D is the plane z = 0.

use contact_math::internal::checks::check_points;
use contact_math::internal::lanes::Packed;
use contact_math::internal::space::lift;
use contact_mesh::MeshCells;
use fearless_simd::{Simd, f64x8};
use glam::DVec3;

use crate::DetectError;

/// A straight path as one SIMD vector: start, end, the largest coordinate of both, and zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Path(Packed);

impl Path {
    #[inline]
    pub(crate) fn new<const D: usize>(start: [f64; D], end: [f64; D]) -> Self {
        let (a, b) = (lift(start), lift(end));
        Self(Packed([
            a.x,
            a.y,
            a.z,
            b.x,
            b.y,
            b.z,
            a.abs().max(b.abs()).max_element(),
            0.0,
        ]))
    }

    #[inline]
    pub(crate) fn start(&self) -> DVec3 {
        DVec3::from_slice(&self.0.0)
    }

    #[inline]
    pub(crate) fn end(&self) -> DVec3 {
        DVec3::from_slice(&self.0.0[3..])
    }

    #[inline]
    pub(crate) fn magnitude(&self) -> f64 {
        self.0.0[6]
    }

    /// The first share of the path. A vertex at rest keeps its exact place.
    #[inline]
    pub(crate) fn until(self, share: f64) -> Self {
        if share == 1.0 {
            return self;
        }
        let start = self.start();
        Self::new(
            start.into(),
            (start + (share * self.end() - share * start)).to_array(),
        )
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        self.0.load(simd)
    }
}

/// Checks the positions, then puts their paths in `paths`. With no `end` the vertices are at rest.
pub(crate) fn trace<const D: usize>(
    mesh: &MeshCells,
    start: &[[f64; D]],
    end: Option<&[[f64; D]]>,
    paths: &mut Vec<Path>,
) -> Result<(), DetectError> {
    check_points(
        if end.is_some() { "start" } else { "positions" },
        start,
        mesh.vertex_count(),
    )?;
    if let Some(end) = end {
        check_points("end", end, mesh.vertex_count())?;
    }
    paths.clear();
    paths.extend(
        start
            .iter()
            .zip(end.unwrap_or(start))
            .map(|(&a, &b)| Path::new(a, b)),
    );
    Ok(())
}
