//! Projection and assembly, on matrices built from known eigenpairs.

use contact_math::assembly::Assembler;
use contact_math::local_hessian::LocalHessian;
use contact_math::{BlockMatrix, Projection};
use glam::DVec3;

const SIZE: usize = 50;

struct Local {
    vertices: Vec<u32>,
    eigenpairs: Vec<(f64, Vec<DVec3>)>,
}

/// Any rank, eigenvalues that are repeated or nearly so, and vectors that are dense or hardly mix the axes.
fn random_local(random: &mut fastrand::Rng, scale: f64, tied_to_origin: bool) -> Local {
    let count = if random.u8(..8) == 0 {
        random.usize(9..30)
    } else {
        random.usize(2..9)
    };
    let mut vertices = random.choose_multiple(0..SIZE as u32, count);
    vertices.sort_unstable();
    let translations = DVec3::AXES.map(|axis| (0.0, vec![axis / (count as f64).sqrt(); count]));
    let mut eigenpairs = if tied_to_origin {
        Vec::new()
    } else {
        translations.to_vec()
    };
    let mixing = [1.0, 1.0, 1e-8, 0.0][random.usize(..4)];
    for axis in 0..random.usize(..=3 * count - eigenpairs.len()) {
        let mut vector: Vec<_> = (0..count)
            .map(|_| (DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5) * mixing)
            .collect();
        vector[axis / 3][axis % 3] += 1.0 - mixing;
        for (_, earlier) in eigenpairs.iter().chain(&eigenpairs) {
            let along: f64 = vector.iter().zip(earlier).map(|(a, b)| a.dot(*b)).sum();
            vector
                .iter_mut()
                .zip(earlier)
                .for_each(|(a, b)| *a -= *b * along);
        }
        let length = vector
            .iter()
            .map(|part| part.length_squared())
            .sum::<f64>()
            .sqrt();
        let tiny = (random.f64() - 0.5) * 10f64.powi(-random.i32(0..=16));
        let eigenvalue = [-1.0, 1.0, random.f64() - 0.5, tiny, tiny - 1.0][random.usize(..5)];
        eigenpairs.push((
            scale * eigenvalue,
            vector.iter().map(|part| *part / length).collect(),
        ));
    }
    Local {
        vertices,
        eigenpairs,
    }
}

fn assembled(
    locals: &[Local],
    tied_to_origin: bool,
    projection: Projection,
    of_eigenvalues: Projection,
) -> BlockMatrix {
    let (mut assembler, mut matrix) = (Assembler::default(), BlockMatrix::default());
    assembler.tied_to_origin = tied_to_origin;
    locals
        .iter()
        .for_each(|local| assembler.stencils.push(local.vertices.iter().copied()));
    let fill = |index: usize, hessian: &mut LocalHessian<'_>| {
        for (eigenvalue, vector) in &locals[index].eigenpairs {
            let factor = of_eigenvalues.apply(*eigenvalue) / 2.0;
            let scaled: Vec<_> = vector
                .iter()
                .map(|part| *part * factor)
                .enumerate()
                .collect();
            hessian.add_product(
                &scaled,
                &vector.iter().copied().enumerate().collect::<Vec<_>>(),
            );
        }
    };
    assembler.assemble(SIZE, projection, &fill, &mut matrix);
    matrix
}

#[test]
fn projection_changes_the_negative_eigenvalues_and_nothing_else() {
    let mut random = fastrand::Rng::with_seed(1);
    for (scale, tied_to_origin) in [(1.0, false), (1e-100, false), (1e100, false), (1.0, true)] {
        let locals: Vec<_> = (0..150)
            .map(|_| random_local(&mut random, scale, tied_to_origin))
            .collect();
        for projection in [Projection::Clamp, Projection::Abs] {
            let got = assembled(&locals, tied_to_origin, projection, Projection::None);
            let expected = assembled(&locals, tied_to_origin, Projection::None, projection);
            assert!(got.block_count() == expected.block_count() && got.block_count() > 1000);
            for (got, expected) in got.triplets().zip(expected.triplets()) {
                assert!(
                    (got.2 - expected.2).abs() < 1e-12 * scale,
                    "{got:?}, expected {expected:?}"
                );
            }
        }
    }
}

#[test]
fn the_sum_is_that_of_the_dense_matrices_on_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(2);
    let locals: Vec<_> = (0..600)
        .map(|_| random_local(&mut random, 1.0, false))
        .collect();
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| assembled(&locals, false, Projection::Clamp, Projection::None))
    };
    let mut dense = vec![[0.0; 3 * SIZE]; 3 * SIZE];
    for local in &locals {
        for (eigenvalue, vector) in &local.eigenpairs {
            let entries = || {
                local
                    .vertices
                    .iter()
                    .zip(vector)
                    .flat_map(|(&vertex, part)| {
                        (0..3).map(move |axis| (3 * vertex as usize + axis, part[axis]))
                    })
            };
            entries().for_each(|(row, a)| {
                entries().for_each(|(column, b)| dense[row][column] += eigenvalue.max(0.0) * a * b)
            });
        }
    }
    let single = on_threads(1);
    single
        .triplets()
        .for_each(|(row, column, value)| dense[row][column] -= value);
    assert!(dense.as_flattened().iter().all(|left| left.abs() < 1e-11));
    assert!(single == on_threads(2) && single == on_threads(5));
}
