//! The classic potential on the scenes of `broadphase.json`, against ipc-toolkit's checksums.

use anyhow::Result;
use contact_detect::{Candidates, Detector, Search};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::{ContactModel, Ipc, IpcVariant};
use serde::Deserialize;

use crate::compare::close;
use crate::report::Report;

#[derive(Deserialize)]
pub(crate) struct Expected {
    ipc_value: Value,
    ipc_gradient: Gradient,
    ipc_hessian_psd: Hessian,
    convergent_value: Value,
    convergent_gradient: Gradient,
    convergent_hessian_psd: Hessian,
}

#[derive(Deserialize)]
struct Value {
    value: f64,
    /// How much the toolkit's own value moved when its edges were shuffled.
    #[serde(default)]
    edge_order_relative_change: f64,
}

#[derive(Deserialize)]
struct Gradient {
    norm: f64,
    dot_probe: f64,
}

#[derive(Deserialize)]
struct Hessian {
    trace: f64,
    probe_quadratic_form: f64,
}

pub(crate) fn check(
    scene: &str,
    mesh: &CollisionMesh,
    range: f64,
    independent_value: f64,
    expected: &Expected,
    report: &mut Report,
) -> Result<()> {
    let (positions, mut candidates) = (mesh.rest_positions(), Candidates::default());
    Detector::default().find(mesh, positions, Search::new(range), &mut candidates)?;
    let variants = [
        (
            IpcVariant::Plain,
            &expected.ipc_value,
            &expected.ipc_gradient,
            &expected.ipc_hessian_psd,
        ),
        (
            IpcVariant::Convergent,
            &expected.convergent_value,
            &expected.convergent_gradient,
            &expected.convergent_hessian_psd,
        ),
    ];
    for (variant, value, gradient, hessian) in variants {
        let mut model = Ipc::new(range, variant)?;
        let energy = model.update(mesh, positions, &candidates)?;
        let mut case = |what: &str, outcome: Result<()>| {
            report.case(format_args!("{scene}: {variant:?} IPC {what}"), || outcome)
        };
        // The toolkit is an oracle only as far as it agrees with itself. The change given is of one
        // shuffle's value; four more moved the gradient's checksum by up to fifty times that.
        let slack = 100.0 * value.edge_order_relative_change;
        case(
            "value",
            close("it", &[energy], &[value.value], slack.max(1e-9)),
        );
        if variant == IpcVariant::Plain {
            case(
                "value, independent",
                close("it", &[energy], &[independent_value], 1e-9),
            );
        }
        case(
            "gradient",
            gradient.check(&mut model, mesh, slack.max(1e-9)),
        );
        case("Hessian", hessian.check(&mut model, mesh, slack.max(1e-6)));
    }
    Ok(())
}

impl Gradient {
    fn check(&self, model: &mut Ipc, mesh: &CollisionMesh, tolerance: f64) -> Result<()> {
        let mut gradient = vec![[0.0; 3]; mesh.vertex_count()];
        model.add_gradient(mesh, 1.0, &mut gradient)?;
        let gradient = gradient.as_flattened();
        let norm = gradient.iter().map(|g| g * g).sum::<f64>().sqrt();
        let dot_probe = gradient.iter().enumerate().map(|(i, g)| g * probe(i)).sum();
        close(
            "[norm, probe]",
            &[norm, dot_probe],
            &[self.norm, self.dot_probe],
            tolerance,
        )
    }
}

impl Hessian {
    fn check(&self, model: &mut Ipc, mesh: &CollisionMesh, tolerance: f64) -> Result<()> {
        let mut hessian = BlockMatrix::default();
        model.hessian(mesh, 1.0, Projection::Clamp, &mut hessian)?;
        let trace = hessian
            .triplets()
            .filter(|(i, j, _)| i == j)
            .map(|entry| entry.2)
            .sum();
        let form = hessian
            .triplets()
            .map(|(i, j, h)| probe(i) * h * probe(j))
            .sum();
        close("the trace", &[trace], &[self.trace], tolerance)?;
        close(
            "the probe's form",
            &[form],
            &[self.probe_quadratic_form],
            tolerance,
        )
    }
}

fn probe(index: usize) -> f64 {
    (7 * index % 11) as f64 - 5.0
}
