//! External forces that either solver can apply.

use std::fmt::Debug;

use crate::ArrayError;
use crate::checks::check_length;

type Block = [[f64; 3]; 3];

/// A force on each point of a body, `f = −∇E(x) + f_d(x, v)`, in newtons.
///
/// A solver calls it once per body, with all of that body's vertices in order, or with the centre
/// of mass of a rigid body. Every output has one entry per point and is **added to**.
///
/// - An explicit solver needs only [`add_force`](Self::add_force).
/// - Newton's method minimises `E` and lags `f_d`. At a state `(x₀, v₀)` it takes `f₀` and `C` from
///   [`add_dissipation`](Self::add_dissipation) and uses `f_d ≈ f₀ − C (v − v₀)`. With
///   `v − v₀ = (x − x₀) / h`, that force has the potential `δᵀCδ / 2h − f₀·δ` in `δ = x − x₀`.
///   Lagging again until the state settles gives exactly the force of `add_force`.
///
/// Results must not depend on the number of threads or on earlier calls. The trait stays
/// dyn-compatible, and methods added later have defaults. Test an implementation with
/// [`check_force_field`].
///
/// # Errors
/// Each method fails if an output does not have one entry per point: see
/// [`FieldPoints::check_length`].
pub trait ForceField: Debug + Send + Sync {
    /// The potential energy `E` of all the points, in joules. It ignores their velocities.
    fn energy(&self, points: &FieldPoints<'_>) -> Result<f64, FieldError>;

    /// Adds `∂E/∂xᵢ`, in newtons.
    fn add_gradient(
        &self,
        points: &FieldPoints<'_>,
        gradient: &mut [[f64; 3]],
    ) -> Result<(), FieldError>;

    /// Adds the symmetric blocks `∂²E/∂xᵢ²`, in N/m. They need not be positive semi-definite.
    fn add_hessian(
        &self,
        points: &FieldPoints<'_>,
        hessian: &mut [[[f64; 3]; 3]],
    ) -> Result<(), FieldError>;

    /// Adds `f_d`, all the force that `E` does not account for, to `forces`. The default has none.
    ///
    /// Also adds to `damping` a symmetric, positive semi-definite approximation `C` of `−∂f_d/∂v`,
    /// in N·s/m. It changes how fast Newton's method converges, but not to what.
    fn add_dissipation(
        &self,
        points: &FieldPoints<'_>,
        forces: &mut [[f64; 3]],
        damping: &mut [[[f64; 3]; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("forces", forces.len())?;
        points.check_length("damping", damping.len())
    }

    /// Adds the total force. The default sums the two parts through temporary buffers; override it
    /// to spare those in a real-time loop.
    fn add_force(
        &self,
        points: &FieldPoints<'_>,
        forces: &mut [[f64; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("forces", forces.len())?;
        add_parts(self, points, forces)
    }

    /// What error messages call this field. The default is the name of the type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// The field itself, for a solver that has code of its own for some types, as the GPU has.
    fn as_any(&self) -> Option<&dyn std::any::Any> {
        None
    }

    /// Whether its constants are for each vertex of a mesh, whatever the mass there. It then passes over the
    /// nodes that were added to make a solid quadratic, so that they keep their meaning.
    fn is_per_vertex(&self) -> bool {
        false
    }
}

/// The points of one body at one instant.
#[derive(Clone, Copy, Debug)]
pub struct FieldPoints<'a> {
    time: f64,
    positions: &'a [[f64; 3]],
    velocities: &'a [[f64; 3]],
    masses: &'a [f64],
}

impl<'a> FieldPoints<'a> {
    /// Gathers what a field may depend on, in SI units.
    ///
    /// # Errors
    /// Fails unless the slices have the same length.
    pub fn new(
        time: f64,
        positions: &'a [[f64; 3]],
        velocities: &'a [[f64; 3]],
        masses: &'a [f64],
    ) -> Result<Self, FieldError> {
        let points = Self {
            time,
            positions,
            velocities,
            masses,
        };
        points.check_length("velocities", velocities.len())?;
        points.check_length("masses", masses.len())?;
        Ok(points)
    }

    /// In seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// In metres.
    pub fn positions(&self) -> &'a [[f64; 3]] {
        self.positions
    }

    /// In m/s.
    pub fn velocities(&self) -> &'a [[f64; 3]] {
        self.velocities
    }

    /// In kilograms.
    pub fn masses(&self) -> &'a [f64] {
        self.masses
    }

    /// Checks that the slice called `name`, of length `found`, has one entry per point.
    ///
    /// # Errors
    /// Gives both sizes.
    pub fn check_length(&self, name: &'static str, found: usize) -> Result<(), FieldError> {
        Ok(check_length(name, found, self.positions.len())?)
    }
}

/// A rejected argument, or a fault that [`check_force_field`] found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// A slice does not have one entry per point.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// An output is not finite, or disagrees with the field's other outputs.
    #[error(
        "force field `{field}`: the {quantity} of point {point} has {found:?} \
         where the field's other outputs imply {expected:?}"
    )]
    #[non_exhaustive]
    Inconsistent {
        /// The field's name.
        field: String,
        /// The output.
        quantity: &'static str,
        /// The index of the point.
        point: usize,
        /// What the field returned.
        found: [f64; 3],
        /// What its other outputs imply.
        expected: [f64; 3],
    },
    /// A field from another crate failed for a reason of its own.
    #[error("{0}")]
    Other(String),
}

fn add_parts<F: ForceField + ?Sized>(
    field: &F,
    points: &FieldPoints<'_>,
    forces: &mut [[f64; 3]],
) -> Result<(), FieldError> {
    for (force, slope) in forces
        .as_flattened_mut()
        .iter_mut()
        .zip(gradient(field, points)?.as_flattened())
    {
        *force -= slope;
    }
    field.add_dissipation(points, forces, &mut vec![Block::default(); forces.len()])
}

fn gradient<F: ForceField + ?Sized>(
    field: &F,
    points: &FieldPoints<'_>,
) -> Result<Vec<[f64; 3]>, FieldError> {
    let mut gradient = vec![[0.0; 3]; points.positions.len()];
    field.add_gradient(points, &mut gradient)?;
    Ok(gradient)
}

/// Tests that a field's gradient and Hessian match central differences, to one part in 10⁵, and
/// that its total force is the sum of its parts. Up to 32 of the points are tried.
///
/// `step` is in metres. Make it about 10⁻⁵ of the length over which the force changes, and keep the
/// points farther than that from any kink.
///
/// # Errors
/// Names the field, the output and the point at the first fault. NaN is a fault.
pub fn check_force_field(
    field: &dyn ForceField,
    points: &FieldPoints<'_>,
    step: f64,
) -> Result<(), FieldError> {
    let count = points.positions.len();
    let (energy, slopes) = (field.energy(points)?, gradient(field, points)?);
    let mut hessian = vec![Block::default(); count];
    field.add_hessian(points, &mut hessian)?;
    let (mut total, mut parts) = (vec![[0.0; 3]; count], vec![[0.0; 3]; count]);
    field.add_force(points, &mut total)?;
    add_parts(field, points, &mut parts)?;

    let size = |values: &[f64]| values.iter().map(|x| x.abs()).sum::<f64>();
    let rounding = |size: f64| 100.0 * f64::EPSILON * size / step.abs();
    for point in (0..count).step_by(count.div_ceil(32).max(1)) {
        let compare = |quantity, found: [f64; 3], expected: [f64; 3], allowed: f64| {
            if allowed.is_finite() && (0..3).all(|k| (found[k] - expected[k]).abs() <= allowed) {
                return Ok(());
            }
            let field = field.name().into();
            Err(FieldError::Inconsistent {
                field,
                quantity,
                point,
                found,
                expected,
            })
        };
        let (slope, curvature) = differences(field, points, point, step)?;
        let (force, stiffness) = (size(&slopes[point]), size(hessian[point].as_flattened()));
        compare(
            "gradient",
            slopes[point],
            slope,
            1e-5 * force + rounding(energy.abs()),
        )?;
        for (found, expected) in hessian[point].into_iter().zip(curvature) {
            compare(
                "Hessian",
                found,
                expected,
                1e-5 * stiffness + rounding(force),
            )?;
        }
        compare(
            "total force",
            total[point],
            parts[point],
            1e-10 * (force + size(&total[point])),
        )?;
    }
    Ok(())
}

/// Central differences of the energy and of the gradient as one point moves.
fn differences(
    field: &dyn ForceField,
    points: &FieldPoints<'_>,
    point: usize,
    step: f64,
) -> Result<([f64; 3], Block), FieldError> {
    let (mut slope, mut curvature) = ([0.0; 3], Block::default());
    for axis in 0..3 {
        let sample = |shift: f64| -> Result<_, FieldError> {
            let mut positions = points.positions.to_vec();
            positions[point][axis] += shift;
            let moved = FieldPoints {
                positions: &positions,
                ..*points
            };
            Ok((field.energy(&moved)?, gradient(field, &moved)?[point]))
        };
        let (below, above) = (sample(-step)?, sample(step)?);
        slope[axis] = (above.0 - below.0) / (2.0 * step);
        curvature[axis] = std::array::from_fn(|k| (above.1[k] - below.1[k]) / (2.0 * step));
    }
    Ok((slope, curvature))
}

#[cfg(test)]
mod tests {
    use super::*;

    const POSITIONS: [[f64; 3]; 2] = [[0.5, 2.0, 0.0], [-1.0, 0.25, 3.0]];
    const VELOCITIES: [[f64; 3]; 2] = [[0.0, 0.0, 1.0], [0.0; 3]];

    /// `E = m x³` with drag along z. The two factors spoil the gradient and the Hessian.
    #[derive(Debug)]
    struct Well(f64, f64);

    impl ForceField for Well {
        fn energy(&self, points: &FieldPoints<'_>) -> Result<f64, FieldError> {
            Ok(points
                .positions()
                .iter()
                .zip(points.masses())
                .map(|(x, m)| m * x[0].powi(3))
                .sum())
        }

        fn add_gradient(
            &self,
            points: &FieldPoints<'_>,
            gradient: &mut [[f64; 3]],
        ) -> Result<(), FieldError> {
            for (i, slope) in gradient.iter_mut().enumerate() {
                slope[0] += self.0 * 3.0 * points.masses()[i] * points.positions()[i][0].powi(2);
            }
            Ok(())
        }

        fn add_hessian(
            &self,
            points: &FieldPoints<'_>,
            hessian: &mut [Block],
        ) -> Result<(), FieldError> {
            for (i, block) in hessian.iter_mut().enumerate() {
                block[0][0] += self.1 * 6.0 * points.masses()[i] * points.positions()[i][0];
            }
            Ok(())
        }

        fn add_dissipation(
            &self,
            points: &FieldPoints<'_>,
            forces: &mut [[f64; 3]],
            _: &mut [Block],
        ) -> Result<(), FieldError> {
            forces
                .iter_mut()
                .zip(points.velocities())
                .for_each(|(force, v)| force[2] -= v[2]);
            Ok(())
        }
    }

    fn points() -> FieldPoints<'static> {
        FieldPoints::new(0.0, &POSITIONS, &VELOCITIES, &[4.0, 1.0]).unwrap()
    }

    #[test]
    fn the_default_total_adds_both_parts() {
        let mut forces = [[1.0; 3]; 2];
        Well(1.0, 1.0).add_force(&points(), &mut forces).unwrap();
        assert_eq!(forces, [[-2.0, 1.0, 0.0], [-2.0, 1.0, 1.0]]);
    }

    #[test]
    fn wrong_lengths_are_named() {
        let error = FieldPoints::new(0.0, &POSITIONS, &VELOCITIES, &[1.0]).unwrap_err();
        assert_eq!(error.to_string(), "masses has 1 entries, but 2 are needed");
        assert!(Well(1.0, 1.0).add_force(&points(), &mut []).is_err());
    }

    #[test]
    fn the_check_names_the_field_and_the_faulty_output() {
        check_force_field(&Well(1.0, 1.0), &points(), 1e-5).unwrap();
        for (field, quantity) in [
            (Well(1.001, 1.0), "gradient"),
            (Well(f64::NAN, 1.0), "gradient"),
            (Well(1.0, 1.001), "Hessian"),
            (Well(1.0, f64::INFINITY), "Hessian"),
        ] {
            let message = check_force_field(&field, &points(), 1e-5)
                .unwrap_err()
                .to_string();
            assert!(
                message.contains(&format!("Well`: the {quantity} of point 0")),
                "{message}"
            );
        }
    }
}
