//! Time per element for one substep of one sweep, for each kind of element.

use deformable_model::Mesh;
use deformable_xpbd::{Bending, ElasticModel, Material, ObjectBuilder, World};
use divan::Bencher;

fn time(
    bencher: Bencher,
    builder: ObjectBuilder,
    elements: usize,
    change: impl FnOnce(&mut Material),
) {
    let mut material = Material::default();
    (material.iterations, material.substeps) = (1, 20);
    change(&mut material);
    let mut world = World::default();
    world.add_object(
        builder
            .material(material)
            .pinned(&[0, 1, 2])
            .build()
            .unwrap(),
    );
    world.step(1e-3).unwrap();
    bencher
        .counter(20 * elements)
        .bench_local(|| world.step(1e-3).map(drop));
}

fn sheet(bencher: Bencher, bending: Bending, change: impl FnOnce(&mut Material)) {
    let mesh = Mesh::sheet([1.0; 2], [64; 2]).unwrap();
    time(
        bencher,
        ObjectBuilder::cloth(&mesh.positions, &mesh.triangles).bending(bending),
        mesh.triangles.len(),
        change,
    );
}

#[divan::bench]
fn springs(bencher: Bencher) {
    sheet(bencher, Bending::Hinges, |_| {});
}

#[divan::bench(args = [Bending::Hinges, Bending::Plate])]
fn springs_and_bending(bencher: Bencher, bending: Bending) {
    sheet(bencher, bending, |material| material.bend_stiffness = 1e-5);
}

#[divan::bench]
fn membrane(bencher: Bencher) {
    sheet(bencher, Bending::Plate, |material| {
        material.youngs_modulus = 1e5
    });
}

#[divan::bench(args = [(ElasticModel::Corotated, 0.3), (ElasticModel::Corotated, 0.45), (ElasticModel::NeoHookean, 0.3)])]
fn solid(bencher: Bencher, (model, poisson): (ElasticModel, f64)) {
    let mesh = Mesh::cuboid([0.1; 3], [12; 3]).unwrap();
    time(
        bencher,
        ObjectBuilder::volume(&mesh.positions, &mesh.tetrahedra),
        mesh.tetrahedra.len(),
        |material| {
            (
                material.youngs_modulus,
                material.model,
                material.poisson_ratio,
            ) = (1e5, model, poisson);
        },
    );
}

fn main() {
    divan::main();
}
