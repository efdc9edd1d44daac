use contact_model::check_contact_model;

use super::scenes::{SOUP_RANGE, lines, sheets, soup};
use super::*;

fn check_differences<const D: usize>(mesh: &CollisionMesh<D>, range: f64) {
    for variant in VARIANTS {
        let (mut model, energy) = at_rest(mesh, range, variant);
        assert!(energy > 0.0 && energy.is_finite());
        check_contact_model(&mut model, mesh, mesh.rest_positions(), 1e-5).unwrap();
    }
}

#[test]
fn match_differences_in_3d() {
    check_differences(&sheets(4, 0.05, 0.4, 0.03), 0.15);
    (0..3).for_each(|seed| check_differences(&soup::<3>(seed), SOUP_RANGE));
}

#[test]
fn match_differences_on_nearly_parallel_edges() {
    check_differences(&sheets(4, 0.05, 0.015, 0.001), 0.15);
}

#[test]
fn match_differences_in_2d() {
    check_differences(&lines(8, 0.05, 0.03), 0.15);
    (0..3).for_each(|seed| check_differences(&soup::<2>(seed), SOUP_RANGE));
}

fn dense<const D: usize>(matrix: &BlockMatrix<D>) -> Vec<Vec<f64>> {
    let mut rows = vec![vec![0.0; D * matrix.size()]; D * matrix.size()];
    matrix
        .triplets()
        .for_each(|(i, j, entry)| rows[i][j] = entry);
    rows
}

/// Whether Cholesky elimination goes through once `shift` is added to the diagonal.
fn is_positive(mut rows: Vec<Vec<f64>>, shift: f64) -> bool {
    (0..rows.len()).all(|k| {
        let (done, rest) = rows.split_at_mut(k + 1);
        let pivot = done[k][k] + shift;
        for row in rest {
            let factor = row[k] / pivot;
            row.iter_mut()
                .zip(&done[k])
                .for_each(|(entry, above)| *entry -= factor * above);
        }
        pivot > 0.0
    })
}

/// Clamping leaves a positive part and adds one; taking magnitudes adds that twice.
fn check_projections<const D: usize>(mesh: &CollisionMesh<D>, range: f64) {
    for variant in VARIANTS {
        let mut model = at_rest(mesh, range, variant).0;
        let [exact, clamped, abs] = [Projection::None, Projection::Clamp, Projection::Abs]
            .map(|projection| dense(&hessian(&mut model, mesh, projection)));
        let tiny = 1e-11
            * abs
                .iter()
                .flatten()
                .fold(0.0, |largest, entry| entry.abs().max(largest));
        let minus = |a: &[Vec<f64>], b: &[Vec<f64>]| -> Vec<Vec<f64>> {
            a.iter()
                .zip(b)
                .map(|(a, b)| a.iter().zip(b).map(|(a, b)| a - b).collect())
                .collect()
        };
        let (added, added_again) = (minus(&clamped, &exact), minus(&abs, &clamped));
        assert!(
            minus(&added, &added_again)
                .iter()
                .flatten()
                .all(|entry| entry.abs() <= tiny)
        );
        assert!(
            !is_positive(exact, tiny) && is_positive(clamped, tiny) && is_positive(added, tiny)
        );
    }
}

#[test]
fn projected_hessians_are_positive() {
    check_projections(&sheets(4, 0.05, 0.4, 0.03), 0.15);
    check_projections(&sheets(4, 0.05, 0.015, 0.001), 0.15);
    check_projections(&lines(8, 0.05, 0.03), 0.15);
    check_projections(&soup::<2>(0), SOUP_RANGE);
}

#[test]
fn exactly_parallel_edges_have_finite_derivatives() {
    let mesh = sheets(4, 0.05, 0.0, 0.0);
    check_projections(&mesh, 0.15);
    for variant in VARIANTS {
        let (mut model, energy) = at_rest(&mesh, 0.15, variant);
        assert!(
            energy > 0.0
                && gradient(&mut model, &mesh, 1.0)
                    .as_flattened()
                    .iter()
                    .all(|g| g.is_finite())
        );
    }
}
