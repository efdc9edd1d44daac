//! One kilogram falls on the plane, stepped through `ForceField` in the manner of each solver.

use plane_forcefield::{FieldPoints, ForceField, PlaneForceField};

use crate::assert_close;

const WEIGHT: f64 = 9.81;

/// Height and vertical velocity.
type State = [f64; 2];

fn with_points<T>([y, v]: State, work: impl FnOnce(&FieldPoints<'_>) -> T) -> T {
    work(&FieldPoints::new(0.0, &[[0.0, y, 0.0]], &[[0.0, v, 0.0]], &[1.0]).unwrap())
}

fn total_force(field: &dyn ForceField, state: State) -> f64 {
    let mut forces = [[0.0; 3]];
    with_points(state, |points| field.add_force(points, &mut forces)).unwrap();
    forces[0][1]
}

fn explicit_step(field: &dyn ForceField, [y, v]: State, h: f64) -> State {
    let v = v + h * (total_force(field, [y, v]) - WEIGHT);
    [y + h * v, v]
}

/// Implicit Euler by Newton's method, with the dissipation lagged at each iterate.
fn implicit_step(field: &dyn ForceField, [y, v]: State, h: f64) -> State {
    let mut next = [y, 0.0];
    for _ in 0..50 {
        let (mut gradient, mut lagged) = ([[0.0; 3]], [[0.0; 3]]);
        let (mut hessian, mut damping) = ([[[0.0; 3]; 3]], [[[0.0; 3]; 3]]);
        with_points(next, |points| {
            field.add_gradient(points, &mut gradient).unwrap();
            field.add_hessian(points, &mut hessian).unwrap();
            field
                .add_dissipation(points, &mut lagged, &mut damping)
                .unwrap();
        });
        let residual = (next[1] - v) / h + WEIGHT + gradient[0][1] - lagged[0][1];
        next[0] -= residual / (1.0 / (h * h) + hessian[0][1][1] + damping[0][1][1] / h);
        next[1] = (next[0] - y) / h;
    }
    assert_close(
        &[(next[1] - v) / h + WEIGHT],
        &[total_force(field, next)],
        1e-7,
    );
    next
}

/// The state at `time` by each method.
fn drop_on(field: &dyn ForceField, time: f64, h: f64) -> [State; 2] {
    let steps = (time / h).round() as usize;
    [explicit_step, implicit_step]
        .map(|step| (0..steps).fold([0.05, 0.0], |state, _| step(field, state, h)))
}

fn cushion(max_force: f64) -> PlaneForceField {
    PlaneForceField::default()
        .with_damping(1000.0)
        .unwrap()
        .with_max_force(max_force)
        .unwrap()
}

#[test]
fn a_weight_rests_at_weight_over_stiffness() {
    for max_force in [0.0, 1.5 * WEIGHT] {
        for state in drop_on(&cushion(max_force), 3.0, 1e-3) {
            assert_close(&state, &[-WEIGHT / 500.0, 0.0], 1e-9);
        }
    }
}

#[test]
fn a_weight_above_the_limit_falls_through() {
    let field = cushion(0.75 * WEIGHT);
    for (early, late) in drop_on(&field, 1.0, 1e-3)
        .into_iter()
        .zip(drop_on(&field, 2.0, 1e-3))
    {
        assert_close(&[late[1] - early[1]], &[-0.25 * WEIGHT], 1e-7);
    }
}

#[test]
fn both_methods_converge_to_the_same_impact() {
    let gap = |h| {
        let [explicit, implicit] = drop_on(&cushion(2.0 * WEIGHT), 0.2, h);
        assert!(explicit[0] < -0.03);
        explicit[0] - implicit[0]
    };
    // Both are of first order in the step.
    assert_close(&[gap(1e-3) / gap(1e-4)], &[10.0], 1.0);
}
