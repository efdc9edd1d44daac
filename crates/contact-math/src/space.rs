//! Moving between `D` dimensions and the three in which geometry is computed.

use glam::DVec3;

/// The point with its missing coordinates set to zero.
#[inline(always)]
pub fn lift<const D: usize>(point: [f64; D]) -> DVec3 {
    const { assert!(D == 2 || D == 3, "contact works in two or three dimensions") };
    DVec3::from_array(std::array::from_fn(|axis| {
        if axis < D { point[axis] } else { 0.0 }
    }))
}

/// The first `D` coordinates.
#[inline(always)]
pub fn lower<const D: usize>(point: DVec3) -> [f64; D] {
    std::array::from_fn(|axis| point[axis])
}

/// All points in 3D: a cast if they already are, else a copy in `buffer`.
pub fn lift_all<'a, const D: usize>(
    points: &'a [[f64; D]],
    buffer: &'a mut Vec<DVec3>,
) -> &'a [DVec3] {
    if D == 3 {
        return bytemuck::cast_slice(points.as_flattened());
    }
    buffer.clear();
    buffer.extend(points.iter().copied().map(lift));
    buffer
}

/// `target += vector`, dropping the coordinates that `target` lacks.
#[inline(always)]
pub fn accumulate<const D: usize>(target: &mut [f64; D], vector: DVec3) {
    *target = lower(lift(*target) + vector);
}

/// The positions of a cell's vertices.
#[inline(always)]
pub fn corners<const N: usize>(positions: &[DVec3], cell: [u32; N]) -> [DVec3; N] {
    std::array::from_fn(|corner| positions[cell[corner] as usize])
}
