//! Bodies that reach beyond their cells.

use esp_potential::{ContactModel, Weighting};
use glam::DVec3;

use crate::scenes::{Scene, assert_close, barrier, built, energy, updated, within};

#[test]
fn thickness_moves_the_barrier_out() {
    let parameters = within(0.1, 1.0);
    let thick = Scene::crossed_rods(0.45).thick_mesh(0.2);
    assert_close(
        energy(&thick, &parameters),
        energy(&Scene::crossed_rods(0.05).mesh(), &parameters),
        1e-12,
    );
    assert_close(
        ContactModel::<3>::least_gap(&updated(&thick, thick.rest_positions(), &parameters).0),
        0.05,
        1e-12,
    );
    assert_eq!(
        energy(&Scene::crossed_rods(0.39).thick_mesh(0.2), &parameters),
        f64::INFINITY
    );

    let sheets = Scene::sheet(3)
        .and(Scene::sheet(2).moved(|p| p + DVec3::Z * 0.11))
        .thick_mesh(0.05);
    assert_close(
        energy(&sheets, &within(0.02, 1.0)),
        2.0 / 9.0 * barrier(0.01, 0.02),
        1e-11,
    );
}

#[test]
fn a_body_thicker_than_its_cells_is_at_rest() {
    let rope = Scene::polyline(
        &(0..20)
            .map(|i| [0.05 * f64::from(i), 0.0, 0.0])
            .collect::<Vec<_>>(),
    );
    for scene in [Scene::sheet(8), rope, Scene::ball(2)] {
        assert_eq!(
            built(&scene.thick_mesh(0.3), &within(0.3, 0.2)).term_count(),
            0
        );
    }
}

/// A strip folds back over itself, and its far end slides so that a crossing's foot passes from a face at its
/// own edge to one that is clear of it.
#[test]
fn a_tight_fold_has_a_continuous_energy() {
    let rest = Scene::sheet(3);
    let (mesh, parameters) = (rest.thick_mesh(0.005), within(0.05, 1.0));
    let at = |t: f64| {
        let fold = |p: DVec3| {
            let beyond = (p.x - 1.0 / 3.0).max(0.0);
            DVec3::new(
                p.x - 1.9 * beyond,
                p.y + 0.3 * beyond,
                0.15 * beyond.min(0.34)
                    + (beyond - 0.34).max(0.0) * (t - 0.05)
                    + 0.1 * beyond * t * p.y,
            )
        };
        updated(&mesh, &rest.clone().moved(fold).points, &parameters).1
    };
    let values: Vec<_> = (0..2000).map(|step| at(1e-4 * f64::from(step))).collect();
    assert!(values.iter().all(|value| value.is_finite() && *value > 0.0));
    let bend = values
        .windows(3)
        .map(|near| (near[0] - 2.0 * near[1] + near[2]).abs())
        .fold(0.0, f64::max);
    assert!(bend < 1e-5 * values[0], "{bend:e} of {:e}", values[0]);
}

#[test]
fn area_weights_give_every_kind_of_element_the_same_units() {
    let at_scale = |scale: f64| {
        let mesh = Scene::random(2)
            .moved(|p| p * scale)
            .thick_mesh(0.002 * scale);
        energy(
            &mesh,
            &within(0.2 * scale, 1.0).with_weighting(Weighting::Area),
        ) / (scale * scale)
    };
    assert_close(at_scale(1e-3), at_scale(1.0), 1e-10);
}
