//! ESP, beside ipc-toolkit's convergent potential. No release of the toolkit has ESP, so the answers
//! cannot be compared; ours is checked against its own differences instead.

use anyhow::{Result, ensure};
use contact_detect::{Candidates, Detector};
use contact_model::ContactModel;
use esp_potential::{Blocks, Esp, Parameters};

use crate::bench::{Bench, Toolkit};
use crate::potential::{Evaluation, time_total, toolkit_total};

/// The original's settings with a near factor, which is the toolkit's `dbar_factor`; or else those of scenes.
const WORKLOADS: [(&str, Option<(f64, Blocks)>); 5] = [
    ("esp_total", Some((0.2, Blocks::Elements))),
    ("esp_total_dbar1", Some((1.0, Blocks::Elements))),
    ("esp_total_by_sample", Some((0.2, Blocks::Samples))),
    ("esp_total_dbar1_by_sample", Some((1.0, Blocks::Samples))),
    ("esp_total_scene", None),
];

pub(crate) fn run(bench: &Bench<'_>) -> Result<()> {
    let mut peer = None;
    for (name, settings) in WORKLOADS {
        // `cloth_ball` has edge-edge samples at the default factor already.
        if !bench.wants(name) || name.contains("dbar1") && bench.scene.name == "cloth_ball" {
            continue;
        }
        let mut model = Esp::new(match settings {
            Some((near_factor, blocks)) => Parameters::new(bench.scene.range)?
                .with_near_factor(near_factor)?
                .with_blocks(blocks),
            None => Parameters::for_newton(bench.scene.range)?,
        });
        let (seconds, ours) = time_total(bench, &mut model)?;
        check_slope(bench, &mut model, &ours)?;
        if peer.is_none() {
            peer = toolkit_total(bench, "convergent")?;
        }
        bench.report(name, seconds, peer.as_ref().map(Toolkit::timing), 5.0);
    }
    Ok(())
}

/// Compares the gradient with a central difference of the energy along it.
fn check_slope(bench: &Bench<'_>, model: &mut dyn ContactModel, ours: &Evaluation) -> Result<()> {
    let (mesh, gradient) = (&bench.scene.mesh, ours.gradient.as_flattened());
    let largest = gradient
        .iter()
        .fold(0.0, |largest, part| part.abs().max(largest));
    let step = 1e-4 * model.least_gap() / largest;
    let (mut detector, mut candidates) = (Detector::default(), Candidates::default());
    let mut energy_at = |step: f64| {
        let mut moved = bench.scene.start().to_vec();
        moved
            .as_flattened_mut()
            .iter_mut()
            .zip(gradient)
            .for_each(|(x, part)| *x += step * part);
        detector.find(mesh, &moved, model.search(mesh), &mut candidates)?;
        anyhow::Ok(model.update(mesh, &moved, &candidates)?)
    };
    let (slope, expected) = (
        (energy_at(step)? - energy_at(-step)?) / (2.0 * step),
        gradient.iter().map(|part| part * part).sum::<f64>(),
    );
    ensure!(
        (slope / expected - 1.0).abs() < 1e-3,
        "ESP's energy has the slope {slope:e}, but its gradient gives {expected:e}"
    );
    Ok(())
}
