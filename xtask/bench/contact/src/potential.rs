//! All that a Newton iteration asks of a contact model, from bare positions.

use anyhow::Result;
use contact_detect::{Candidates, Detector};
use contact_math::{BlockMatrix, Projection};
use contact_model::ContactModel;

use crate::bench::{Bench, Toolkit};

/// At unit stiffness.
#[derive(Default)]
pub(crate) struct Evaluation {
    pub(crate) value: f64,
    pub(crate) gradient: Vec<[f64; 3]>,
    /// With each contact's negative eigenvalues clamped.
    pub(crate) hessian: BlockMatrix,
}

/// Times the search, the value, the gradient and the assembled Hessian together.
pub(crate) fn time_total(
    bench: &Bench<'_>,
    model: &mut dyn ContactModel,
) -> Result<(f64, Evaluation)> {
    let (mesh, positions) = (&bench.scene.mesh, bench.scene.start());
    let (mut detector, mut candidates, mut out) = (
        Detector::default(),
        Candidates::default(),
        Evaluation::default(),
    );
    let (seconds, outcome) = bench.time(|| {
        detector.find(mesh, positions, model.search(mesh), &mut candidates)?;
        out.value = model.update(mesh, positions, &candidates)?;
        out.gradient.clear();
        out.gradient.resize(positions.len(), [0.0; 3]);
        model.add_gradient(mesh, 1.0, &mut out.gradient)?;
        anyhow::Ok(model.hessian(mesh, 1.0, Projection::Clamp, &mut out.hessian)?)
    });
    outcome.map(|()| (seconds, out))
}

/// The same work by ipc-toolkit, whose `potential` is `ipc` or `convergent`.
pub(crate) fn toolkit_total(bench: &Bench<'_>, potential: &str) -> Result<Option<Toolkit>> {
    let workloads =
        ["build", "value", "gradient", "hessian_psd"].map(|part| format!("{potential}_{part}"));
    bench.toolkit(&workloads.each_ref().map(String::as_str))
}
