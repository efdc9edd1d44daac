//! The `tangency` command with one more force: a spring from every vertex to a point.

use tangency::plugin::{FieldError, FieldPoints, ForceField, PluginError};

/// `E = Σ m ω² |x − centre|² / 2`. The fields are the keys of its table.
#[derive(Debug, serde::Deserialize, serde::Serialize)]
struct Spring {
    centre: [f64; 3],
    omega: f64,
}

impl Spring {
    /// Each point's stiffness, and its offset from the centre.
    fn stretches(&self, points: &FieldPoints) -> impl Iterator<Item = (f64, [f64; 3])> {
        let offset = |x: &[f64; 3]| [0, 1, 2].map(|k| x[k] - self.centre[k]);
        let stiffnesses = points.masses().iter().map(|m| m * self.omega.powi(2));
        stiffnesses.zip(points.positions().iter().map(offset))
    }
}

impl ForceField for Spring {
    fn energy(&self, points: &FieldPoints) -> Result<f64, FieldError> {
        let energy = |(k, [x, y, z]): (f64, [f64; 3])| k * (x * x + y * y + z * z) / 2.0;
        Ok(self.stretches(points).map(energy).sum())
    }

    fn add_gradient(&self, points: &FieldPoints, sums: &mut [[f64; 3]]) -> Result<(), FieldError> {
        points.check_length("gradient", sums.len())?;
        for (sum, (k, offset)) in sums.iter_mut().zip(self.stretches(points)) {
            (0..3).for_each(|axis| sum[axis] += k * offset[axis]);
        }
        Ok(())
    }

    fn add_hessian(
        &self,
        points: &FieldPoints,
        sums: &mut [[[f64; 3]; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("hessian", sums.len())?;
        for (sum, (k, _)) in sums.iter_mut().zip(self.stretches(points)) {
            (0..3).for_each(|axis| sum[axis][axis] += k);
        }
        Ok(())
    }
}

fn main() -> Result<std::process::ExitCode, PluginError> {
    let mut registry = tangency::Registry::default();
    registry.add_force_field("my.spring", |spring: Spring| Ok(spring))?;
    Ok(tangency_cli::main(registry))
}

#[test]
fn its_derivatives_are_right() -> Result<(), PluginError> {
    let (centre, omega) = ([0.0, 1.0, 0.0], 10.0);
    let points = FieldPoints::new(0.0, &[[0.1, 0.2, 0.3]], &[[0.0; 3]], &[2.0])?;
    tangency::plugin::check_force_field(&Spring { centre, omega }, &points, 1e-6)?;
    Ok(())
}
