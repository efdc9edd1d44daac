//! Two wavy sheets in contact, with and without edge-edge samples.

use divan::Bencher;
use esp_potential::{
    BlockMatrix, Blocks, Candidates, CollisionMesh, ContactModel, Detector, Esp, Parameters,
    PointField, Projection,
};

const SIDE: u32 = 60;
const RANGE: f64 = 0.25;
const NEAR_FACTORS: [f64; 2] = [0.2, 1.0];

fn sheets() -> CollisionMesh {
    let count = SIDE * SIDE;
    let point = |v: u32| {
        let layer = f64::from(v / count);
        let (x, y) = (
            f64::from(v % SIDE) + 0.4 * layer,
            f64::from(v % count / SIDE) + 0.3 * layer,
        );
        [x, y, (0.2 * x).sin() * (0.15 * y).cos() + 0.15 * layer]
    };
    let corners = (0..2 * count).filter(|v| v % SIDE + 1 < SIDE && v % count + SIDE < count);
    let faces: Vec<_> = corners
        .flat_map(|v| [[v, v + 1, v + SIDE], [v + 1, v + SIDE + 1, v + SIDE]])
        .collect();
    CollisionMesh::builder(&(0..2 * count).map(point).collect::<Vec<_>>())
        .faces(&faces)
        .build()
        .unwrap()
}

fn updated(near_factor: f64, blocks: Blocks) -> (CollisionMesh, Candidates, Esp) {
    let parameters = Parameters::new(RANGE)
        .unwrap()
        .with_near_factor(near_factor)
        .unwrap()
        .with_blocks(blocks);
    let (mesh, mut candidates, mut model) = (sheets(), Candidates::default(), Esp::new(parameters));
    Detector::default()
        .find(
            &mesh,
            mesh.rest_positions(),
            model.search(&mesh),
            &mut candidates,
        )
        .unwrap();
    model
        .update(&mesh, mesh.rest_positions(), &candidates)
        .unwrap();
    (mesh, candidates, model)
}

#[divan::bench(args = NEAR_FACTORS, max_time = 1)]
fn update(bencher: Bencher, near_factor: f64) {
    let (mesh, candidates, mut model) = updated(near_factor, Blocks::Samples);
    bencher.bench_local(|| model.update(&mesh, mesh.rest_positions(), &candidates));
}

#[divan::bench(args = NEAR_FACTORS, max_time = 1)]
fn gradient(bencher: Bencher, near_factor: f64) {
    let (mesh, _, mut model) = updated(near_factor, Blocks::Samples);
    let mut gradient = vec![[0.0; 3]; mesh.vertex_count()];
    bencher.bench_local(|| model.add_gradient(&mesh, 1.0, &mut gradient));
}

#[divan::bench(consts = [false, true], args = NEAR_FACTORS, max_time = 1)]
fn hessian<const BY_SAMPLE: bool>(bencher: Bencher, near_factor: f64) {
    let (mesh, _, mut model) = updated(
        near_factor,
        if BY_SAMPLE {
            Blocks::Samples
        } else {
            Blocks::Elements
        },
    );
    let mut hessian = BlockMatrix::default();
    bencher.bench_local(|| model.hessian(&mesh, 1.0, Projection::Clamp, &mut hessian));
}

#[divan::bench(max_time = 1)]
fn point_field(bencher: Bencher) {
    let field = PointField::new(sheets(), Parameters::new(RANGE).unwrap()).unwrap();
    let points: Vec<_> = field
        .mesh()
        .rest_positions()
        .iter()
        .map(|&[x, y, z]| [x + 0.2, y + 0.1, z + 0.07])
        .collect();
    bencher
        .counter(points.len())
        .bench_local(|| field.evaluate_batch(&points));
}

fn main() {
    divan::main();
}
