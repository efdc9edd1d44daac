//! The classic potential, beside ipc-toolkit's.

use anyhow::{Result, ensure};
use contact_model::{Ipc, IpcVariant};

use crate::bench::{Bench, Toolkit};
use crate::potential::{Evaluation, time_total, toolkit_total};

const NAME: &str = "ipc_total";

pub(crate) fn run(bench: &Bench<'_>) -> Result<()> {
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (seconds, ours) = time_total(bench, &mut Ipc::new(bench.scene.range, IpcVariant::Plain)?)?;
    let peer = toolkit_total(bench, "ipc")?;
    if let Some(peer) = &peer {
        for (key, ours, tolerance) in checksums(&ours) {
            let theirs = peer.number(key)?;
            ensure!(
                (ours - theirs).abs() <= tolerance * theirs.abs(),
                "{NAME}: our {key} is {ours:e}, but ipctk's is {theirs:e}"
            );
        }
    }
    bench.report(NAME, seconds, peer.as_ref().map(Toolkit::timing), 6.0);
    Ok(())
}

/// As the peer's script names them, each with its relative tolerance.
fn checksums(
    Evaluation {
        value,
        gradient,
        hessian,
    }: &Evaluation,
) -> [(&'static str, f64, f64); 5] {
    let probe = |index: usize| (7 * index % 11) as f64 - 5.0;
    let gradient = gradient.as_flattened().iter();
    let trace = hessian
        .triplets()
        .filter(|(i, j, _)| i == j)
        .map(|entry| entry.2)
        .sum();
    let form = hessian
        .triplets()
        .map(|(i, j, h)| probe(i) * h * probe(j))
        .sum();
    [
        ("value", *value, 1e-9),
        (
            "norm",
            gradient.clone().map(|g| g * g).sum::<f64>().sqrt(),
            1e-9,
        ),
        (
            "dot_probe",
            gradient.enumerate().map(|(i, g)| g * probe(i)).sum(),
            1e-9,
        ),
        ("trace", trace, 1e-6),
        ("probe_quadratic_form", form, 1e-6),
    ]
}
