//! The motion of the vertices, in the one form that everything else reads. 2D is the plane z = 0.

use broadphase_lbvh::transpose;
use contact_math::ArrayError;
use contact_math::checks::check_points;
use contact_math::lanes::{LANES, Packed, Vector};
use contact_math::space::lift;
use contact_mesh::MeshCells;
use fearless_simd::{f64x8, prelude::*};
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
}

/// A path in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Paths<S: Simd> {
    pub start: Vector<f64x8<S>>,
    pub end: Vector<f64x8<S>>,
    pub magnitude: f64x8<S>,
}

impl<S: Simd> Paths<S> {
    /// The paths of each lane's vertex number `corner`.
    #[inline(always)]
    pub(crate) fn gather<const N: usize>(
        simd: S,
        paths: &[Path],
        vertices: &[[u32; N]; LANES],
        corner: usize,
    ) -> Self {
        let mut rows = [f64x8::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            rows[lane] = paths[vertices[lane][corner] as usize].0.load(simd);
        }
        let [x, y, z, end_x, end_y, end_z, magnitude, _] = transpose(rows);
        Self {
            start: Vector { x, y, z },
            end: Vector {
                x: end_x,
                y: end_y,
                z: end_z,
            },
            magnitude,
        }
    }
}

pub(crate) fn check_motion<const D: usize>(
    mesh: &MeshCells,
    start: &[[f64; D]],
    end: Option<&[[f64; D]]>,
) -> Result<(), ArrayError> {
    check_points(
        if end.is_some() { "start" } else { "positions" },
        start,
        mesh.vertex_count(),
    )?;
    end.map_or(Ok(()), |end| check_points("end", end, mesh.vertex_count()))
}

/// Checks the positions, then puts their paths in `paths`. With no `end` the vertices are at rest.
pub(crate) fn trace<const D: usize>(
    mesh: &MeshCells,
    start: &[[f64; D]],
    end: Option<&[[f64; D]]>,
    paths: &mut Vec<Path>,
) -> Result<(), DetectError> {
    check_motion(mesh, start, end)?;
    paths.clear();
    paths.extend(
        start
            .iter()
            .zip(end.unwrap_or(start))
            .map(|(&a, &b)| Path::new(a, b)),
    );
    Ok(())
}
