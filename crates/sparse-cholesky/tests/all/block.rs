use std::collections::BTreeMap;

use glam::{DMat3, DVec3};
use sparse_cholesky::{BlockCholesky, Indefinite, InputError};

/// A cubic lattice, with transient pairs between random vertices. Every 11th vertex is left out.
struct Lattice {
    positions: Vec<[f64; 3]>,
    fixed: Vec<[u32; 2]>,
    transient: Vec<[u32; 2]>,
    blocks: BTreeMap<[u32; 2], DMat3>,
}

fn included(vertex: u32) -> bool {
    vertex % 11 != 10
}

impl Lattice {
    fn new(side: u32, transient: usize) -> Self {
        let (count, strides) = (side.pow(3), [1, side, side * side]);
        let mut random = fastrand::Rng::with_seed(5);
        let fixed: Vec<_> = (0..count)
            .flat_map(|v| strides.map(|stride| (v / stride % side > 0).then(|| [v, v - stride])))
            .flatten()
            .collect();
        let transient: Vec<_> = (0..transient)
            .map(|_| [(); 2].map(|()| random.u32(..count)))
            .collect();
        let mut blocks: BTreeMap<_, _> = (0..count).map(|v| ([v, v], DMat3::IDENTITY)).collect();
        for pair in fixed.iter().chain(&transient) {
            // Adds `Gᵀ G`, whose blocks off the diagonal are not symmetric.
            let g = [(); 2].map(|()| DMat3::from_cols_array(&[(); 9].map(|()| random.f64() - 0.5)));
            for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                *blocks.entry([pair[i], pair[j]]).or_insert(DMat3::ZERO) += g[i].transpose() * g[j];
            }
        }
        let positions = (0..count)
            .map(|v| strides.map(|s| f64::from(v / s % side)))
            .collect();
        Self {
            positions,
            fixed,
            transient,
            blocks,
        }
    }

    fn cholesky(&self) -> BlockCholesky {
        BlockCholesky::new(&self.positions, &self.fixed, included).unwrap()
    }

    fn factorize(&self, cholesky: &mut BlockCholesky) -> Result<(), Indefinite> {
        cholesky
            .set_transient_pairs(&self.transient, &self.positions)
            .unwrap();
        cholesky.factorize(|row, column| self.blocks[&[row, column]].to_cols_array_2d())
    }

    /// Solves for a known answer, and checks it.
    fn solve(&self, cholesky: &mut BlockCholesky) -> Vec<[f64; 3]> {
        let expected = |v: u32| DVec3::new(f64::from(v).sin(), f64::from(v).cos(), 1.0);
        let vertices = 0..self.positions.len() as u32;
        let start = |v| {
            if included(v) {
                DVec3::ZERO
            } else {
                expected(v)
            }
        };
        let mut vector: Vec<_> = vertices.clone().map(start).collect();
        for (&[row, column], block) in &self.blocks {
            if included(row) && included(column) {
                vector[row as usize] += *block * expected(column);
            }
        }
        self.factorize(cholesky).unwrap();
        cholesky
            .solve(bytemuck::cast_slice_mut(&mut vector))
            .unwrap();
        assert!(
            vertices
                .zip(&vector)
                .all(|(v, x)| x.distance(expected(v)) < 1e-11)
        );
        bytemuck::cast_vec(vector)
    }
}

#[test]
fn systems_of_any_size_are_solved_whatever_the_positions() {
    for side in [0, 1, 2, 6] {
        let mut lattice = Lattice::new(side, 0);
        lattice.solve(&mut lattice.cholesky());
        for useless in [0.0, f64::NAN] {
            lattice.positions.fill([useless; 3]);
            lattice.solve(&mut lattice.cholesky());
        }
    }
}

#[test]
fn transient_pairs_come_and_go_and_a_reset_forgets_them() {
    let few = Lattice::new(9, 5);
    let mut cholesky = few.cholesky();
    let (base, first) = (cholesky.cost(), few.solve(&mut cholesky));
    for transient in [50, 900, 0, 20] {
        Lattice::new(9, transient).solve(&mut cholesky);
        assert_eq!(cholesky.cost() == base, transient == 0);
    }
    assert!(
        few.solve(&mut cholesky) != first,
        "the ordering has adapted"
    );
    cholesky.reset();
    assert!(cholesky.cost() == base && few.solve(&mut cholesky) == first);
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let lattice = Lattice::new(13, 60);
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap()
            .install(|| lattice.solve(&mut lattice.cholesky()))
    });
    assert!(one == two && one == five);
}

#[test]
fn an_indefinite_matrix_names_its_vertex_and_leaves_no_factor() {
    let mut lattice = Lattice::new(4, 0);
    let mut cholesky = lattice.cholesky();
    let mut vector = lattice.solve(&mut cholesky);
    lattice.blocks.insert([37, 37], -DMat3::IDENTITY);
    assert_eq!(lattice.factorize(&mut cholesky), Err(Indefinite(37)));
    assert_eq!(cholesky.solve(&mut vector), Err(InputError::NoFactor));
}

#[test]
fn bad_calls_are_refused_and_only_a_new_pattern_drops_the_factor() {
    let lattice = Lattice::new(2, 0);
    let (positions, mut cholesky) = (&lattice.positions, lattice.cholesky());
    let mut vector = lattice.solve(&mut cholesky);
    let no_vertex = Some(InputError::NoSuchVertex {
        vertex: 8,
        count: 8,
    });
    let too_short = Err(InputError::WrongLength {
        length: 7,
        count: 8,
    });
    assert_eq!(
        BlockCholesky::new(positions, &[[0, 8]], included).err(),
        no_vertex
    );
    assert_eq!(
        cholesky.set_transient_pairs(&[[8, 0]], positions).err(),
        no_vertex
    );
    assert_eq!(
        cholesky.set_transient_pairs(&[], &positions[1..]),
        too_short
    );
    assert_eq!(cholesky.solve(&mut vector[1..]), too_short);
    assert_eq!(cholesky.solve(&mut vector), Ok(()));
    cholesky.set_transient_pairs(&[[0, 7]], positions).unwrap();
    assert_eq!(cholesky.solve(&mut vector), Err(InputError::NoFactor));
}

#[test]
fn a_rounded_factor_solves_to_single_precision() {
    let lattice = Lattice::new(7, 20);
    let [exact, rounded] = [false, true].map(|is_rounded| {
        let (mut cholesky, mut vector) = (lattice.cholesky(), lattice.positions.clone());
        cholesky.set_rounded(is_rounded);
        lattice.factorize(&mut cholesky).unwrap();
        cholesky.solve(&mut vector).unwrap();
        vector.into_flattened()
    });
    let error = exact
        .iter()
        .zip(rounded)
        .fold(0.0, |most, (a, b)| f64::max(most, (a - b).abs()));
    assert!((1e-12..1e-5).contains(&error), "{error}");
}
