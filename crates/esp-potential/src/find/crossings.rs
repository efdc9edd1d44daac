//! Which pairs of nearby edges get samples.

use contact_math::closest::{PARALLEL_SINE_SQUARED, segments_cross};
use contact_math::lanes::{LANES, Points};
use contact_math::predicates::Estimate;
use contact_math::space::corners;
use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};

use super::extrema::Surface;
use crate::{Integration, Parameters};

/// Appends those of `pairs` whose closest points lie inside both edges, at a gap below the crossing range.
pub(super) fn find(
    surface: Surface<'_>,
    parameters: &Parameters,
    pairs: &[[u32; 2]],
    crossings: &mut Vec<[u32; 2]>,
) {
    let Surface { mesh, positions } = surface;
    let sees_obstacles = parameters.integration() == Integration::BruteForce;
    for pairs in pairs.chunks(LANES) {
        let (mut vertices, mut reach) = ([[0; LANES]; 4], [0.0; LANES]);
        let ends = |[a, b]: [u32; 2]| [a.min(b), a.max(b)].map(|edge| mesh.edges()[edge as usize]);
        for (lane, ends) in pairs.iter().copied().map(ends).enumerate() {
            (0..4).for_each(|end| vertices[end][lane] = ends.as_flattened()[end]);
            reach[lane] =
                parameters.crossing_range() + mesh.vertex_separation(ends[0][0], ends[1][0]);
        }
        let [mut possible, in_doubt] =
            dispatch!(Level::new(), simd => estimate(simd, surface, vertices, reach));
        possible &= (1 << pairs.len()) - 1;
        while possible != 0 {
            let lane = possible.trailing_zeros() as usize;
            possible &= possible - 1;
            let [first, second] = ends(pairs[lane]);
            if (in_doubt >> lane & 1 == 0
                || segments_cross(corners(positions, first), corners(positions, second)))
                && (sees_obstacles
                    || !(mesh.obstacles()[first[0] as usize]
                        && mesh.obstacles()[second[0] as usize]))
                && mesh.filter_allows(&first, &second)
            {
                crossings.push(pairs[lane]);
            }
        }
    }
}

/// The lanes whose lines are within reach and whose segments may cross, and those where that is in doubt.
#[cfg_attr(optimized, inline(always))]
fn estimate<S: Simd>(
    simd: S,
    surface: Surface<'_>,
    vertices: [[u32; LANES]; 4],
    reach: [f64; LANES],
) -> [u64; 2] {
    let (a0, a1) = (
        Points::gather(simd, surface.positions, vertices[0]),
        Points::gather(simd, surface.positions, vertices[1]),
    );
    let (b0, b1) = (
        Points::gather(simd, surface.positions, vertices[2]),
        Points::gather(simd, surface.positions, vertices[3]),
    );
    let (u, v, reach) = (a1 - a0, b1 - b0, f64x8::load_array(simd, reach));
    let (squared, height) = (u.cross(v).length_squared(), u.cross(v).dot(b0 - a0));
    let mut possible = (height * height / squared).simd_lt(reach * reach)
        & squared.simd_ge(u.length_squared() * PARALLEL_SINE_SQUARED * v.length_squared());
    let mut in_doubt = mask64x8::splat(simd, false);
    // The four numerators of `cross_inside`.
    for (normal, other) in [
        ([u, v], [b0 - a0, v]),
        ([u, v], [a1 - b0, v]),
        ([v, u], [a0 - b0, u]),
        ([v, u], [b1 - a0, u]),
    ] {
        let inside = Estimate::crosses_agree(normal, other);
        possible &= inside.holds | inside.in_doubt;
        in_doubt |= inside.in_doubt;
    }
    [possible.to_bitmask(), in_doubt.to_bitmask()]
}
