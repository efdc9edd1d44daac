use contact_detect::{Candidates, Detector};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;

use crate::validation::positive;
use crate::{ContactError, ContactModel};

/// Random directions along which derivatives are compared.
const DIRECTIONS: u64 = 4;
/// Steps, as shares of the least gap. The best counts: a long one may cross a kink of the Hessian,
/// and a short one drown in rounding.
const STEPS: [f64; 3] = [1e-4, 1e-5, 1e-6];

/// How far derivatives are from central differences, relative to their size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DerivativeErrors {
    /// Of the gradient, against differences of the energy.
    pub gradient: f64,
    /// Of the unprojected Hessian, against differences of the gradient.
    pub hessian: f64,
}

/// Compares a model's derivatives at `positions` with central differences, updating it at every
/// point. Choose positions with some contact and no exact alignment, and a tolerance near `1e-5`.
///
/// # Errors
/// [`ContactError::WrongDerivative`] if a relative error exceeds `tolerance`; or the model's own.
pub fn check_contact_model<const D: usize>(
    model: &mut dyn ContactModel<D>,
    mesh: &CollisionMesh<D>,
    positions: &[[f64; D]],
    tolerance: f64,
) -> Result<DerivativeErrors, ContactError> {
    positive("tolerance", tolerance)?;
    let mut probe = Probe {
        model,
        mesh,
        detector: Detector::default(),
        candidates: Candidates::default(),
    };
    let (_, gradient) = probe.at(positions)?;
    let gap = probe.model.least_gap().min(probe.model.range());
    let mut hessian = BlockMatrix::default();
    probe
        .model
        .hessian(mesh, 1.0, Projection::None, &mut hessian)?;
    let mut errors = DerivativeErrors::default();
    for seed in 0..DIRECTIONS {
        let mut random = fastrand::Rng::with_seed(seed);
        let direction: Vec<[f64; D]> = positions
            .iter()
            .map(|_| std::array::from_fn(|_| 2.0 * random.f64() - 1.0))
            .collect();
        let mut product = vec![[0.0; D]; positions.len()];
        hessian.add_product(&direction, &mut product)?;
        let (direction, product) = (direction.as_flattened(), product.as_flattened());
        let slope: f64 = gradient.iter().zip(direction).map(|(g, d)| g * d).sum();
        let mut best = [f64::INFINITY; 2];
        for step in STEPS.map(|share| share * gap) {
            let (energy_rate, gradient_rate) = probe.rates(positions, direction, step)?;
            let misfit = norm(
                gradient_rate
                    .iter()
                    .zip(product)
                    .map(|(rate, product)| rate - product),
            );
            best[0] = best[0].min(relative(
                (energy_rate - slope).abs(),
                norm(gradient.iter().copied()),
            ));
            best[1] = best[1].min(relative(misfit, norm(product.iter().copied())));
        }
        errors = DerivativeErrors {
            gradient: errors.gradient.max(best[0]),
            hessian: errors.hessian.max(best[1]),
        };
    }
    probe.at(positions)?;
    match [("gradient", errors.gradient), ("Hessian", errors.hessian)]
        .into_iter()
        .find(|(_, error)| *error > tolerance)
    {
        Some((derivative, relative_error)) => Err(ContactError::WrongDerivative {
            model: probe.model.name().to_owned(),
            derivative,
            relative_error,
        }),
        None => Ok(errors),
    }
}

fn norm(entries: impl Iterator<Item = f64>) -> f64 {
    entries.map(|entry| entry * entry).sum::<f64>().sqrt()
}

fn relative(error: f64, size: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / size }
}

struct Probe<'a, const D: usize> {
    model: &'a mut dyn ContactModel<D>,
    mesh: &'a CollisionMesh<D>,
    detector: Detector<D>,
    candidates: Candidates,
}

impl<const D: usize> Probe<'_, D> {
    /// The energy and the gradient.
    fn at(&mut self, positions: &[[f64; D]]) -> Result<(f64, Vec<f64>), ContactError> {
        self.detector.find(
            self.mesh,
            positions,
            self.model.search(self.mesh),
            &mut self.candidates,
        )?;
        let energy = self.model.update(self.mesh, positions, &self.candidates)?;
        let mut gradient = vec![[0.0; D]; positions.len()];
        self.model.add_gradient(self.mesh, 1.0, &mut gradient)?;
        Ok((energy, gradient.into_flattened()))
    }

    /// Central differences of the energy and the gradient.
    fn rates(
        &mut self,
        positions: &[[f64; D]],
        direction: &[f64],
        step: f64,
    ) -> Result<(f64, Vec<f64>), ContactError> {
        let mut moved = |by: f64| {
            let mut moved = positions.to_vec();
            moved
                .as_flattened_mut()
                .iter_mut()
                .zip(direction)
                .for_each(|(x, d)| *x += by * d);
            self.at(&moved)
        };
        let (ahead, behind) = (moved(step)?, moved(-step)?);
        let rate = |ahead: f64, behind: f64| (ahead - behind) / (2.0 * step);
        Ok((
            rate(ahead.0, behind.0),
            ahead
                .1
                .into_iter()
                .zip(behind.1)
                .map(|(ahead, behind)| rate(ahead, behind))
                .collect(),
        ))
    }
}
