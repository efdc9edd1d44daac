//! The friction law, on a particle that rubs a rod with a normal force of 10 N along `z`.

use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::{BodyForces, Coefficient, Coefficients, Friction, NormalLoads};

const POINTS: [[f64; 3]; 3] = [[0.25, 0.0, 0.1], [0.0; 3], [1.0, 0.0, 0.0]];
const STICKING_SPEED: f64 = 0.01;

fn mesh() -> CollisionMesh {
    CollisionMesh::builder(&POINTS)
        .edges(&[[1, 2]])
        .particles(true)
        .bodies(&[0, 1, 1], &[0.0; 2])
        .build()
        .unwrap()
}

fn lagged(coefficients: Coefficients<'_>) -> Friction {
    let (mut loads, mut friction) = (
        NormalLoads::default(),
        Friction::new(STICKING_SPEED).unwrap(),
    );
    loads.push([(0, 1.0), (1, -0.75), (2, -0.25)], [0.0, 0.0, 1.0], 10.0);
    friction.lag(&mesh(), &loads, coefficients, None).unwrap();
    friction
}

fn breaking_loose() -> Friction {
    lagged(Coefficients::Uniform(
        Coefficient::static_and_kinetic(0.6, 0.4).unwrap(),
    ))
}

fn drag(friction: &Friction, velocities: [[f64; 3]; 3]) -> [[f64; 3]; 3] {
    let mut gradient = [[0.0; 3]; 3];
    friction.add_gradient(&velocities, &mut gradient).unwrap();
    gradient
}

/// The particle moves along `y`, and also away from the rod, which must not count.
fn at_speed(speed: f64) -> [[f64; 3]; 3] {
    [[0.0, speed, 3.0], [0.0; 3], [0.0; 3]]
}

#[test]
fn the_force_peaks_at_the_static_coefficient_and_ends_at_the_kinetic() {
    for (multiple, force) in [
        (0.0, 0.0),
        (0.5, 4.5),
        (1.0, 6.0),
        (1.5, 5.0),
        (2.0, 4.0),
        (1e4, 4.0),
    ] {
        let drag = drag(&breaking_loose(), at_speed(multiple * STICKING_SPEED));
        assert!(
            (drag[0][1] - force).abs() < 1e-12
                && drag[0][2] == 0.0
                && (drag[2][1] + force / 4.0).abs() < 1e-12,
            "{drag:?}"
        );
    }
}

#[test]
fn coefficients_are_interpolated_on_each_side_and_then_averaged() {
    let each = [0.2, 0.4, 0.8].map(|mu| Coefficient::new(mu).unwrap());
    for (coefficients, force) in [
        (Coefficients::PerBody(&each[..2]), 3.0),
        (Coefficients::PerVertex(&each), 3.5),
    ] {
        let (friction, mut forces) = (lagged(coefficients), BodyForces::default());
        friction
            .add_body_forces(&mesh(), &POINTS, &at_speed(1.0), &mut forces)
            .unwrap();
        let along: Vec<_> = forces.iter().map(|row| row.force[1]).collect();
        assert!(
            (along[0] + force).abs() < 1e-12 && (along[1] - force).abs() < 1e-12,
            "{along:?}"
        );
    }
}

#[test]
fn derivatives_match_differences_in_every_regime() {
    let (mut friction, direction) = (
        breaking_loose(),
        [[0.3, -0.2, 0.5], [0.1, 0.7, -0.4], [-0.6, 0.2, 0.9]],
    );
    for multiple in [0.0, 0.4, 1.3, 5.0] {
        let (velocities, step) = (at_speed(multiple * STICKING_SPEED), 1e-9);
        let moved = |by: f64| {
            std::array::from_fn(|v| {
                std::array::from_fn(|axis| velocities[v][axis] + by * direction[v][axis])
            })
        };
        let (ahead, behind): ([[f64; 3]; 3], _) = (moved(step), moved(-step));
        let slope: f64 = drag(&friction, velocities)
            .as_flattened()
            .iter()
            .zip(direction.as_flattened())
            .map(|(a, b)| a * b)
            .sum();
        assert!(
            ((friction.dissipation(&ahead).unwrap() - friction.dissipation(&behind).unwrap())
                / (2.0 * step)
                - slope)
                .abs()
                < 1e-6
        );

        let (mut hessian, mut product) = (BlockMatrix::default(), [[0.0; 3]; 3]);
        friction
            .hessian(&velocities, 1.0, Projection::None, &mut hessian)
            .unwrap();
        hessian.add_product(&direction, &mut product).unwrap();
        let (ahead, behind) = (drag(&friction, ahead), drag(&friction, behind));
        for ((ahead, behind), expected) in ahead
            .as_flattened()
            .iter()
            .zip(behind.as_flattened())
            .zip(product.as_flattened())
        {
            assert!(((ahead - behind) / (2.0 * step) - expected).abs() < 1e-3);
        }
    }
}

#[test]
fn projection_removes_the_negative_slope_of_breaking_loose() {
    let slope = |projection| {
        let mut hessian = BlockMatrix::default();
        breaking_loose()
            .hessian(
                &at_speed(1.5 * STICKING_SPEED),
                1.0,
                projection,
                &mut hessian,
            )
            .unwrap();
        hessian.row(0).1[0][1][1].round()
    };
    assert_eq!(
        [Projection::None, Projection::Clamp, Projection::Abs].map(slope),
        [-300.0, 0.0, 300.0]
    );
}

#[test]
fn the_newton_matrix_starts_at_the_secant_and_tends_to_the_hessian() {
    // Sticking: f = 6 s (2 − s) at s = 0.5. Sliding: 4 N at any speed.
    for (multiple, secant, slope) in [(0.5, 900.0, 600.0), (5.0, 80.0, 0.0)] {
        let (mut friction, mut matrix) = (breaking_loose(), BlockMatrix::default());
        let along_slip = [(); 2].map(|()| {
            friction
                .newton_matrix(&at_speed(multiple * STICKING_SPEED), 1.0, &mut matrix)
                .unwrap();
            matrix.row(0).1[0][1][1].round()
        });
        assert_eq!(along_slip, [secant, slope]);
    }
}

#[test]
fn bad_input_is_refused() {
    assert!(
        Friction::<3>::new(0.0).is_err()
            && Coefficient::new(-0.1).is_err()
            && Coefficient::new(f64::NAN).is_err()
    );
    let (mut friction, mut loads) = (breaking_loose(), NormalLoads::default());
    assert!(
        friction.dissipation(&[[0.0; 3]; 2]).is_err()
            && friction.dissipation(&at_speed(f64::NAN)).is_err()
    );
    assert!(
        friction
            .lag(&mesh(), &loads, Coefficients::PerBody(&[]), None)
            .is_err()
    );
    loads.push([(3, 1.0)], [0.0, 0.0, 1.0], 1.0);
    assert!(
        friction
            .lag(
                &mesh(),
                &loads,
                Coefficients::Uniform(Coefficient::default()),
                None
            )
            .is_err()
    );
}
