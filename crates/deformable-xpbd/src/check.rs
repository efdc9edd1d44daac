//! Tests of a user's constraints against the contract of [`Constraints`].

use deformable_system::constraints::{Constraints, compliances};

use crate::error::{Error, all_finite, invalid, positive};

/// Tests that constraints are well formed, and that at `positions` their gradients match central
/// differences to one part in 10⁵.
///
/// `step` is in metres. Make it about 10⁻⁵ of the length over which a gradient changes, and keep the
/// particles farther than that from any kink.
///
/// # Errors
/// Names the set, the constraint and the particle at the first fault. NaN is a fault.
pub fn check_constraints(
    constraints: &dyn Constraints,
    positions: &[[f64; 3]],
    step: f64,
) -> Result<(), Error> {
    positive("step", step)?;
    all_finite("position", positions)?;
    compliances(constraints, positions.len())?;
    for (constraint, particles) in (0..).zip(constraints.particles().chunks(constraints.arity())) {
        let evaluate = |moved: usize, axis: usize, shift: f64| {
            let mut stencil: Vec<_> = particles
                .iter()
                .map(|&particle| positions[particle as usize])
                .collect();
            stencil[moved][axis] += shift;
            let (mut value, mut gradients) = ([f64::NAN], vec![[f64::NAN; 3]; particles.len()]);
            constraints.evaluate(&[constraint], &stencil, &mut value, &mut gradients);
            (value[0], gradients)
        };
        let (value, gradients) = evaluate(0, 0, 0.0);
        let size: f64 = gradients.as_flattened().iter().map(|part| part.abs()).sum();
        let allowed = 1e-5 * size + 100.0 * f64::EPSILON * value.abs() / step;
        for (k, found) in gradients.into_iter().enumerate() {
            let expected = [0, 1, 2].map(|axis| {
                (evaluate(k, axis, step).0 - evaluate(k, axis, -step).0) / (2.0 * step)
            });
            if !(allowed.is_finite()
                && (0..3).all(|axis| (found[axis] - expected[axis]).abs() <= allowed))
            {
                return invalid(format!(
                    "`{}`: constraint {constraint} has the gradient {found:?} at particle {}, but its values give {expected:?}",
                    constraints.name(),
                    particles[k]
                ));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `C = x₀ x₁`, with a factor that spoils the gradient.
    #[derive(Debug)]
    struct Product([u32; 2], f64);

    impl Constraints for Product {
        fn arity(&self) -> usize {
            2
        }

        fn particles(&self) -> &[u32] {
            &self.0
        }

        fn compliance(&self, _: u32) -> f64 {
            0.0
        }

        fn evaluate(
            &self,
            _: &[u32],
            at: &[[f64; 3]],
            values: &mut [f64],
            gradients: &mut [[f64; 3]],
        ) {
            values[0] = at[0][0] * at[1][0];
            gradients.copy_from_slice(&[[at[1][0], 0.0, 0.0], [self.1 * at[0][0], 0.0, 0.0]]);
        }
    }

    #[test]
    fn the_check_names_the_faulty_particle() {
        let check = |set: Product| {
            check_constraints(&set, &[[2.0; 3], [3.0; 3]], 1e-5).map_err(|error| error.to_string())
        };
        assert_eq!(check(Product([1, 0], 1.0)), Ok(()));
        assert!(
            check(Product([1, 0], 1.001))
                .unwrap_err()
                .contains("at particle 0")
        );
        assert!(
            check(Product([1, 0], f64::NAN))
                .unwrap_err()
                .contains("gradient")
        );
        assert!(
            check(Product([1, 2], 1.0))
                .unwrap_err()
                .contains("names particle 2")
        );
    }
}
