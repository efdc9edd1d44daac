use contact_math::separation::outer;
use deformable_model::Mesh;
use deformable_model::rest::distinct_edges;
use glam::{DMat3, DVec3};

use super::*;

impl System for Hessian {
    fn matrix(&self) -> &Hessian {
        self
    }

    fn is_assembled(&self) -> bool {
        true
    }

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        Hessian::multiply(self, vector, product);
    }
}

/// A lattice of springs with some Dirichlet DOFs, and further springs between random vertices.
struct Truss {
    matrix: Hessian,
    free: Vec<DVec3>,
    positions: Vec<DVec3>,
    load: Vec<DVec3>,
}

impl Truss {
    fn new(cells: usize, contacts: usize) -> Self {
        let mesh = Mesh::cuboid([1.0; 3], [cells; 3]).unwrap();
        let positions: Vec<DVec3> = mesh.positions.iter().map(|&x| x.into()).collect();
        let (count, edges) = (positions.len() as u32, distinct_edges(&mesh.tetrahedra));
        let mut matrix = Hessian::new(positions.len(), edges.iter().copied());
        let mut random = fastrand::Rng::with_seed(7);
        let loose: Vec<_> = (0..contacts)
            .map(|_| [random.u32(..count / 2), random.u32(count / 2..count)])
            .collect();
        for [a, b] in edges.into_iter().chain(loose) {
            let along = (positions[a as usize] - positions[b as usize]).normalize();
            [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0)]
                .into_iter()
                .for_each(|(row, column, sign)| {
                    matrix.add(row, column, outer(along, along * sign));
                });
        }
        (0..count).for_each(|vertex| matrix.add(vertex, vertex, DMat3::IDENTITY * 1e-4));
        matrix.finish();
        let free_dofs = |x: &DVec3| {
            if x.y == -0.5 {
                DVec3::new(0.0, 0.0, f64::from(x.x > 0.0))
            } else {
                DVec3::ONE
            }
        };
        let load = (0..count)
            .map(|_| DVec3::from([(); 3].map(|()| random.f64() - 0.3)))
            .collect();
        Self {
            matrix,
            free: positions.iter().map(free_dofs).collect(),
            positions,
            load,
        }
    }

    fn solver(&self) -> LinearSolver {
        LinearSolver::new(&self.matrix, &self.free, &self.positions)
    }

    fn solve(&self, solver: &mut LinearSolver) -> Vec<DVec3> {
        let mut x: Vec<_> = self.free.iter().map(|free| (1.0 - free) * 0.1).collect();
        assert_eq!(
            solver.solve(&self.matrix, &self.positions, &self.load, &mut x, 1e-10),
            Ok(true)
        );
        self.assert_solved(&x);
        assert!(
            x.iter()
                .zip(&self.free)
                .all(|(x, free)| (x - 0.1) * (1.0 - free) == DVec3::ZERO)
        );
        x
    }

    fn assert_solved(&self, x: &[DVec3]) {
        let mut product = x.to_vec();
        self.matrix.multiply(x, &mut product);
        let residuals = product
            .iter()
            .zip(&self.load)
            .zip(&self.free)
            .map(|((a, b), free)| (a + b) * free);
        assert!(residuals.map(|residual| residual.length()).sum::<f64>() < 1e-6 * x.len() as f64);
    }
}

#[test]
fn systems_are_solved_with_any_number_of_loose_blocks() {
    for (cells, contacts) in [(1, 0), (3, 2), (7, 0), (7, 20), (7, 1000)] {
        let truss = Truss::new(cells, contacts);
        truss.solve(&mut truss.solver());
    }
}

#[test]
fn large_fronts_give_the_same_bits_on_any_number_of_threads() {
    let truss = Truss::new(14, 100);
    let solutions = [1, 2, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                let mut solver = truss.solver();
                solver.next = Preconditioner::NewFactor;
                let direct = truss.solve(&mut solver);
                let again = truss.solve(&mut solver);
                assert_eq!(solver.preconditioner, Some(Preconditioner::OldFactor));
                [direct, again]
            })
    });
    assert!(solutions[0] == solutions[1] && solutions[0] == solutions[2]);
}

#[test]
fn the_two_level_preconditioner_needs_no_more_iterations_on_a_finer_mesh() {
    let [coarse, fine] = [8, 20].map(|cells| {
        let truss = Truss::new(cells, 5);
        let mut solver = truss.solver();
        let mut two_level = TwoLevel::new(&truss.matrix, &truss.free, &truss.positions);
        two_level
            .update(&truss.matrix, &truss.free, &truss.positions)
            .unwrap();
        solver.two_level = Some(two_level);
        solver.residual = truss
            .load
            .iter()
            .zip(&truss.free)
            .map(|(load, free)| -load * free)
            .collect();
        let mut x = vec![DVec3::ZERO; truss.load.len()];
        let spent = solver
            .iterate(
                &truss.matrix,
                Preconditioner::TwoLevel,
                &mut x,
                1e-9,
                1000.0,
            )
            .unwrap();
        truss.assert_solved(&x);
        spent
    });
    assert!(fine < 1.4 * coarse, "{coarse} {fine}");
}

#[test]
fn an_indefinite_matrix_is_reported_with_its_vertex() {
    let mut truss = Truss::new(4, 0);
    truss.matrix.add_to_slot(62, &(DMat3::IDENTITY * -100.0));
    let mut x = vec![DVec3::ZERO; truss.load.len()];
    let result = truss
        .solver()
        .solve(&truss.matrix, &truss.positions, &truss.load, &mut x, 1e-6);
    assert_eq!(result, Err(Indefinite(62)));
}
