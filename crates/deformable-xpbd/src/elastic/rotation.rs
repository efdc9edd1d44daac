//! The rotation of a polar decomposition `F = R S`, with `det R = 1`.

use glam::{DMat3, DVec3};

use crate::lanes::*;

/// Newton's iteration is used while `det F` exceeds this fraction of `|F|³`.
const WELL_SHAPED: f64 = 2e-3;
/// After an iteration from a determinant this close to one, the error is its square over two.
const SETTLED: f64 = 1e-5;
/// Far more than any well-shaped `F` of a sane size needs.
const MAX_ITERATIONS: usize = 60;

/// By `X ← (X + X⁻ᵀ) / 2` (Higham 1986). Two or three rounds reach rounding error at the strains of
/// a solid, which is cheaper than loading and storing a warm start.
#[cfg_attr(optimized, inline(always))]
pub(super) fn rotation<S: Simd>(simd: S, f: [V<S>; 3]) -> [V<S>; 3] {
    let (mut x, mut cofactors) = (f, cofactors_of(f));
    let mut determinant = dot(f[0], cofactors[0]);
    let size = dot(f[0], f[0]) + dot(f[1], f[1]) + dot(f[2], f[2]);
    let sound = (determinant * determinant.abs()).simd_gt(size * size * size * WELL_SHAPED.powi(2));
    if !sound.all_true() {
        // The iteration would keep a reflection, so these lanes start from their answer.
        let exact = of_any_lanes(three!(|k| unpack(f[k])), sound.to_bitmask());
        x = three!(|k| pack(simd, exact[k]));
        cofactors = cofactors_of(x);
        determinant = dot(x[0], cofactors[0]);
    }
    for round in 0..MAX_ITERATIONS {
        let (half, factor) = (F::splat(simd, 0.5), F::splat(simd, 0.5) / determinant);
        x = three!(|k| scale_add(cofactors[k], factor, x[k] * half));
        // From the second round on no singular value is below one, so the determinant bounds them.
        if round > 0 && !determinant.simd_gt(1.0 + SETTLED).any_true() {
            break;
        }
        cofactors = cofactors_of(x);
        determinant = dot(x[0], cofactors[0]);
    }
    x
}

#[cfg_attr(optimized, inline(always))]
pub(super) fn cofactors_of<S: Simd>(x: [V<S>; 3]) -> [V<S>; 3] {
    three!(|k| cross(x[(k + 1) % 3], x[(k + 2) % 3]))
}

#[cold]
fn of_any_lanes(mut columns: [[DVec3; LANES]; 3], skipped: u64) -> [[DVec3; LANES]; 3] {
    for lane in (0..LANES).filter(|lane| skipped >> lane & 1 == 0) {
        let rotation = of_any(DMat3::from_cols(
            columns[0][lane],
            columns[1][lane],
            columns[2][lane],
        ));
        (0..3).for_each(|k| columns[k][lane] = rotation.col(k));
    }
    columns
}

/// For a flat or inverted `F` too, whose smallest stretch is then zero or negative
/// (Irving et al. 2004).
fn of_any(f: DMat3) -> DMat3 {
    let (_, axes) = symmetric_eigen(f.transpose() * f);
    let first = (f * axes.x_axis).normalize_or(axes.x_axis);
    let square = |guess: DVec3| first.cross(guess).cross(first);
    let second = square(square(f * axes.y_axis).normalize_or(axes.y_axis));
    let second = second.normalize_or(first.any_orthonormal_vector());
    DMat3::from_cols(first, second, first.cross(second)) * axes.transpose()
}

/// Falling eigenvalues and a right-handed basis of eigenvectors, by Jacobi rotations.
pub(super) fn symmetric_eigen(mut matrix: DMat3) -> (DVec3, DMat3) {
    let mut axes = DMat3::IDENTITY;
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(24) {
        let (first, second, off) = (matrix.col(p)[p], matrix.col(q)[q], matrix.col(q)[p]);
        if off.abs() > f64::EPSILON * (first.abs() + second.abs()) {
            let half_gap = (second - first) / (2.0 * off);
            let tangent = half_gap.signum() / (half_gap.abs() + (half_gap * half_gap + 1.0).sqrt());
            let cosine = (tangent * tangent + 1.0).sqrt().recip();
            let mut turn = DMat3::IDENTITY;
            (turn.col_mut(p)[p], turn.col_mut(p)[q]) = (cosine, -tangent * cosine);
            (turn.col_mut(q)[p], turn.col_mut(q)[q]) = (tangent * cosine, cosine);
            (matrix, axes) = (turn.transpose() * matrix * turn, axes * turn);
        }
    }
    let mut order = [0, 1, 2].map(|k| (matrix.col(k)[k], axes.col(k)));
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let [(_, first), (_, second), _] = order;
    (
        order.map(|pair| pair.0).into(),
        DMat3::from_cols(first, second, first.cross(second)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_rotation_of_stretched_flat_and_inverted_elements() {
        let (turn, axes) = (
            DMat3::from_rotation_y(2.0) * DMat3::from_rotation_x(1.0),
            DMat3::from_rotation_z(0.7),
        );
        let stretches = [
            [1.0, 1.0, 1.0],
            [1.01, 0.99, 1.0],
            [2.0, 0.5, 1.0],
            [30.0, 20.0, 9.0],
            [0.01, 0.02, 0.01],
            [1.0, 2.0, 1e-3],
            [1.0, 2.0, 0.0],
            [1.0, 2.0, -0.5],
        ];
        let f = stretches.map(|s| turn * axes * DMat3::from_diagonal(s.into()) * axes.transpose());
        let found = vectorize!(simd => {
            let r = rotation(simd, three!(|k| pack(simd, f.map(|f| f.col(k)))));
            three!(|k| unpack(r[k]))
        });
        for (k, columns) in found.into_iter().enumerate() {
            assert!(
                columns
                    .iter()
                    .all(|column| column.distance(turn.col(k)) < 1e-9),
                "{columns:?}"
            );
        }
    }
}
