//! Closed triangle meshes of shapes.

mod geodesic;
mod inscribe;
mod revolve;

use glam::DVec3;

pub(crate) use geodesic::geodesic;
pub(crate) use inscribe::{edge_normal, inscribe};
pub(crate) use revolve::{circle_sides, revolve};

use crate::skeleton::Skeleton;
use crate::{Error, error};

const MAX_VERTICES: usize = 1 << 21;
pub(crate) const MAX_INSCRIBED_VERTICES: usize = 1 << 18;

/// A closed triangle mesh, counter-clockwise from outside.
///
/// A curved primitive's mesh may have up to 2²¹ vertices, and one that is found through the support
/// function (rounded and user-defined shapes) up to 2¹⁸. Finer ones are refused.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The vertices, in the shape's frame.
    pub positions: Vec<[f64; 3]>,
    /// Indices into `positions`.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// For a shape that meshes itself.
    pub fn new(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            positions,
            triangles,
        }
    }

    pub(crate) fn of_skeleton(skeleton: &Skeleton) -> Result<Self, Error> {
        if skeleton.triangles.is_empty() {
            return Err(Error::NoSurface);
        }
        Ok(Self::new(
            bytemuck::cast_slice(&skeleton.vertices).to_vec(),
            skeleton.triangles.clone(),
        ))
    }
}

/// The exact surface of the hull of some finite points.
pub(crate) fn of_points(points: &[DVec3], max_error: f64) -> Result<Mesh, Error> {
    error::positive("max_error", max_error)?;
    Mesh::of_skeleton(&Skeleton::of_points(points))
}

fn check_size(vertices: f64, max_error: f64) -> Result<(), Error> {
    if vertices <= MAX_VERTICES as f64 {
        Ok(())
    } else {
        Err(Error::MeshTooFine {
            max_error,
            limit: MAX_VERTICES,
        })
    }
}
