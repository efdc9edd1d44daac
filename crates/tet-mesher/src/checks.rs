//! What a surface must be for tetrahedra to follow it as it is.

use crate::error::{MeshError, pinched};
use crate::mesh::{components, edges};
use crate::search::Triangles;
use crate::surface::Surface;
use crate::tetrahedra::Tetrahedra;

/// A tetrahedron of a lower quality is flat to within rounding.
const FLAT: f64 = 1e-12;

/// Whether each edge has a length, and two triangles that differ.
pub(crate) fn is_manifold(surface: &Surface) -> bool {
    let mut all = surface
        .triangles
        .iter()
        .flat_map(|&triangle| edges(triangle));
    all.all(|edge| match *surface.sides(edge) {
        [first, second] => {
            surface.opposite(first, edge) != surface.opposite(second, edge)
                && surface.length(edge) > 0.0
        }
        _ => false,
    })
}

/// Whether parts that share no vertex come within `gap` of each other.
pub(crate) fn parts_touch(surface: &Surface, gap: f64) -> Result<bool, MeshError> {
    let links = surface
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [a, c]]);
    let parts = components(surface.points.len(), links);
    let part = |triangle: u32| parts[surface.triangles[triangle as usize][0] as usize];
    let all = Triangles::new(&surface.points, &surface.triangles, gap)?;
    Ok(all
        .pairs()
        .into_iter()
        .any(|[a, b]| part(a) != part(b) && all.touch([a, b])))
}

pub(crate) fn free_of_crossings(surface: &Surface) -> Result<(), MeshError> {
    let all = Triangles::new(&surface.points, &surface.triangles, 0.0)?;
    match all.pairs().into_iter().find(|&pair| all.cross(pair)) {
        Some([first, _]) => Err(pinched(
            surface.corners(surface.triangles[first as usize])[0],
        )),
        None => Ok(()),
    }
}

pub(crate) fn has_volume(solid: &Tetrahedra) -> Result<(), MeshError> {
    if solid.live().next().is_none() {
        return Err(MeshError::no_volume());
    }
    match solid.live().find(|&cell| solid.quality(cell) < FLAT) {
        Some(cell) => Err(pinched(solid.corners(cell)[0])),
        None => Ok(()),
    }
}
