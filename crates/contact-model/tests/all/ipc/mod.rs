mod derivatives;
mod scenes;
mod values;

use contact_detect::{Candidates, Detector, Search};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::{ContactModel, Ipc, IpcVariant};

const VARIANTS: [IpcVariant; 2] = [IpcVariant::Plain, IpcVariant::Convergent];

fn candidates<const D: usize>(mesh: &CollisionMesh<D>, search: Search) -> Candidates {
    let mut candidates = Candidates::default();
    Detector::default()
        .find(mesh, mesh.rest_positions(), search, &mut candidates)
        .unwrap();
    candidates
}

/// The model updated at the rest positions, and its energy.
fn at_rest<const D: usize>(mesh: &CollisionMesh<D>, range: f64, variant: IpcVariant) -> (Ipc, f64) {
    let mut model = Ipc::new(range, variant).unwrap();
    let energy = model
        .update(
            mesh,
            mesh.rest_positions(),
            &candidates(mesh, Search::new(range)),
        )
        .unwrap();
    (model, energy)
}

fn gradient<const D: usize>(
    model: &mut Ipc,
    mesh: &CollisionMesh<D>,
    stiffness: f64,
) -> Vec<[f64; D]> {
    let mut gradient = vec![[0.0; D]; mesh.vertex_count()];
    model.add_gradient(mesh, stiffness, &mut gradient).unwrap();
    gradient
}

fn hessian<const D: usize>(
    model: &mut Ipc,
    mesh: &CollisionMesh<D>,
    projection: Projection,
) -> BlockMatrix<D> {
    let mut hessian = BlockMatrix::default();
    model.hessian(mesh, 1.0, projection, &mut hessian).unwrap();
    hessian
}

#[track_caller]
fn assert_close(got: f64, expected: f64, relative: f64) {
    assert!(
        (got - expected).abs() <= relative * expected.abs(),
        "{got:e} is not {expected:e}"
    );
}
