//! The public behaviour of the plane.

mod derivatives;
mod force;
mod geometry;
mod parameters;
mod stepping;

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(
        close,
        "{found:?} is not within {tolerance:e} of {expected:?}"
    );
}

fn force_on<const D: usize>(
    plane: &plane_forcefield::PlaneForceField<D>,
    position: [f64; D],
    velocity: [f64; D],
) -> [f64; D] {
    let mut forces = [[0.0; D]];
    plane
        .add_forces(&[position], &[velocity], &mut forces)
        .unwrap();
    forces[0]
}
