use std::array::from_fn;

use contact_math::check_force_field;
use plane_forcefield::{Contacts, DampingLaw, FieldPoints, ForceField, PlaneForceField};
use proptest::array::uniform3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_close, force_on};

const STEP: f64 = 1e-6;

fn vector() -> impl Strategy<Value = [f64; 3]> {
    uniform3(-1.0..1.0)
}

prop_compose! {
    fn plane()(
        normal in vector(),
        d in -0.3..0.3,
        stiffness in 10.0..1000.0,
        damping in 0.0..300.0,
        max_force in prop_oneof![Just(0.0), 10.0..300.0],
        bilateral: bool,
        law in prop_oneof![Just(DampingLaw::Signed), Just(DampingLaw::Dissipative)],
    ) -> PlaneForceField {
        PlaneForceField::new(normal, d)
            .and_then(|plane| plane.with_stiffness(stiffness)?.with_damping(damping)?.with_max_force(max_force))
            .unwrap()
            .with_bilateral(bilateral)
            .with_damping_law(law)
    }
}

/// The product of a matrix, whose unknowns start at `offset`, with one point's vector.
fn product(
    triplets: impl Iterator<Item = (usize, usize, f64)>,
    offset: usize,
    vector: [f64; 3],
) -> [f64; 3] {
    let mut product = [0.0; 3];
    for (row, column, value) in triplets {
        product[row - offset] += value * vector[column - offset];
    }
    product
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn the_exact_jacobian_matches_finite_differences(plane in plane(), [x, v, dx, dv] in [vector(), vector(), vector(), vector()]) {
        let force = |t: f64| force_on(&plane, from_fn(|k| x[k] + t * dx[k]), from_fn(|k| v[k] + t * dv[k]));
        let difference: [f64; 3] = from_fn(|k| (force(STEP)[k] - force(-STEP)[k]) / (2.0 * STEP));
        let mut df = [[0.0; 3]];
        plane.add_exact_dforce(&[x], &[v], &[dx], &[dv], &mut df).unwrap();
        assert_close(&df[0], &difference, 1e-5);
    }

    #[test]
    fn matrices_agree_with_products(plane in plane(), [x, v, dx] in [vector(), vector(), vector()]) {
        let mut df = [[0.0; 3]];
        plane.add_exact_dforce(&[x], &[v], &[dx.map(|x| 2.0 * x)], &[dx.map(|x| -3.0 * x)], &mut df).unwrap();
        assert_close(&product(plane.exact_triplets(&[x], &[v], 2.0, -3.0, 5).unwrap(), 5, dx), &df[0], 1e-10);

        let (mut contacts, mut df) = (Contacts::default(), [[0.0; 3]]);
        plane.update_contacts(&[x], &mut contacts);
        plane.add_dforce(&contacts, 0.7, &[dx], &mut df).unwrap();
        assert_close(&product(plane.stiffness_triplets::<3>(&contacts, 0.7, 5), 5, dx), &df[0], 1e-10);
    }

    #[test]
    fn the_symmetric_jacobian_is_exact_without_damping_or_limit(plane in plane(), x in vector(), v in vector()) {
        let plane = plane.with_damping(0.0).unwrap().with_max_force(0.0).unwrap().with_bilateral(true);
        let exact = plane.exact_jacobian(&x, &v).unwrap().by_position;
        assert_close(plane.stiffness_block().as_flattened(), exact.as_flattened(), 1e-12);
    }

    #[test]
    fn the_force_field_is_consistent(plane in plane(), x in uniform3(vector()), v in uniform3(vector()), probe in vector()) {
        let plane = plane.with_local_range(1..).unwrap();
        let points = FieldPoints::new(0.0, &x, &v, &[1.0; 3]).unwrap();
        check_force_field(&plane, &points, STEP).unwrap();

        let (mut total, mut direct) = ([[0.0; 3]; 3], [[0.0; 3]; 3]);
        plane.add_force(&points, &mut total).unwrap();
        plane.add_forces(&x, &v, &mut direct).unwrap();
        prop_assert_eq!(total, direct);

        let mut damping = [[[0.0; 3]; 3]; 3];
        plane.add_dissipation(&points, &mut total, &mut damping).unwrap();
        for block in damping {
            let power: f64 = (0..9).map(|k| probe[k / 3] * block[k / 3][k % 3] * probe[k % 3]).sum();
            prop_assert!(power >= -1e-12);
        }
    }
}
