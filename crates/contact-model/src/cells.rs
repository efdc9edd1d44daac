//! The sizes of cells in contact, and their lists of vertices.

use contact_mesh::MeshCells;

/// How wide a rod or particle at this vertex is to the things it meets.
pub fn contact_width(mesh: &MeshCells, vertex: u32, range: f64) -> f64 {
    2.0 * mesh.half_thicknesses()[mesh.bodies()[vertex as usize] as usize] + range
}

/// The area (in 2D, the length) that a vertex stands for, also on rods and particles.
pub fn contact_area(mesh: &MeshCells, vertex: u32, range: f64) -> f64 {
    let spanned = usize::from(!mesh.edges_at_vertex(vertex).is_empty())
        + usize::from(!mesh.faces_at_vertex(vertex).is_empty());
    mesh.vertex_measures()[vertex as usize]
        * contact_width(mesh, vertex, range).powi((mesh.dimension() - 1 - spanned) as i32)
}

/// Whether two cells have a vertex in common.
#[inline(always)]
pub fn share_a_vertex(first: &[u32], second: &[u32]) -> bool {
    first.iter().any(|vertex| second.contains(vertex))
}

/// Sorts a list of vertices and removes repeats.
#[inline]
pub fn sort_distinct(vertices: &mut Vec<u32>) {
    vertices.sort_unstable();
    vertices.dedup();
}

/// Removes repeats, and may reorder. A small table of what was last seen spares most of the sorting.
#[inline]
pub fn drop_repeats(items: &mut Vec<u32>) {
    let (mut seen, mut kept, mut collided) = ([u32::MAX; 256], 0, false);
    for index in 0..items.len() {
        let item = items[index];
        let before = std::mem::replace(
            &mut seen[(item.wrapping_mul(0x9E37_79B1) >> 24) as usize],
            item,
        );
        collided |= before != item && before != u32::MAX;
        items[kept] = item;
        kept += usize::from(before != item);
    }
    items.truncate(kept);
    if collided {
        sort_distinct(items);
    }
}
