//! The pressures of sealed fluids, as further unknowns of Newton's update.
//!
//! A volume couples all nodes of its wall, so it borders the sparse system: with `A zᵢ = ∇Vᵢ`, the
//! update gains `Σ δᵢ zᵢ` for the rises `δ` in pressure that meet every fluid's law.

use deformable_model::Model;
use deformable_system::{Failure, Fluid};
use glam::DVec3;

use super::Newton;
use crate::lagrangian::stiffness_at;
use crate::linear::Indefinite;

/// A fluid's law holds to this share of the growth of its cavity, or of its pressure.
const TOLERANCE: f64 = 1e-4;

fn growth(fluid: &Fluid, moves: &[DVec3]) -> f64 {
    fluid
        .gradient
        .iter()
        .map(|&(node, area)| area.dot(moves[node]))
        .sum()
}

/// Whether its pressure and its volume agree.
pub(super) fn is_settled(
    Fluid {
        chamber, pressure, ..
    }: &Fluid,
) -> bool {
    let slack = TOLERANCE * chamber.growth.abs() + 1e-14 * chamber.volume.abs();
    match chamber.compliance > 0.0 {
        true => {
            (pressure - chamber.pressure).abs()
                <= TOLERANCE * pressure.abs() + slack / chamber.compliance
        }
        false => chamber.excess.abs() <= slack,
    }
}

/// Roughly, in newtons, the sum of the forces that it has yet to put on its wall.
pub(super) fn pending_force(model: &Model, fluid: &Fluid) -> f64 {
    let area: f64 = fluid.gradient.iter().map(|(_, area)| area.length()).sum();
    match fluid.chamber.compliance > 0.0 {
        true => (fluid.chamber.pressure - fluid.pressure).abs() * area,
        false => {
            fluid
                .gradient
                .iter()
                .map(|&(node, _)| stiffness_at(model, node))
                .sum::<f64>()
                * fluid.chamber.excess.abs()
                / area
        }
    }
}

impl Newton<'_> {
    /// Solves for `direction` at the present pressures, and returns each fluid's `z`.
    pub(super) fn solve_with_fluids(
        &mut self,
        places: &[DVec3],
        tolerance: f64,
    ) -> (Result<bool, Indefinite>, Vec<Vec<DVec3>>) {
        let (objective, mut responses, mut is_first) = (&*self.objective, Vec::new(), true);
        let mut solve = |gradient: &[DVec3], x: &mut [DVec3]| match std::mem::take(&mut is_first) {
            true => self.linear.solve(objective, places, gradient, x, tolerance),
            false => self
                .linear
                .solve_again(objective, places, gradient, x, tolerance),
        };
        let mut has_converged = true;
        for fluid in objective.loading.fluids() {
            let [mut gradient, mut response] = [(); 2].map(|()| vec![DVec3::ZERO; places.len()]);
            fluid
                .gradient
                .iter()
                .for_each(|&(node, area)| gradient[node] = -area);
            match solve(&gradient, &mut response) {
                Ok(converged) => has_converged &= converged,
                failed => return (failed, responses),
            }
            responses.push(response);
        }
        // This comes last, so that it can be refined.
        let solved = solve(&objective.gradient.values, &mut self.direction);
        (
            solved.map(|converged| converged && has_converged),
            responses,
        )
    }

    /// Raises the pressures and adds their `responses` to `direction`.
    pub(super) fn balance_fluids(&mut self, responses: &[Vec<DVec3>]) -> Result<(), Failure> {
        let (fluids, count) = (self.objective.loading.fluids(), responses.len());
        // Each row is divided by its diagonal, since a vacuum has no finite compliance.
        let row = |(index, fluid): (usize, &Fluid)| {
            let mut row: Vec<_> = responses
                .iter()
                .map(|response| growth(fluid, response))
                .collect();
            let (own, shift) = (row[index], growth(fluid, &self.direction));
            row.iter_mut()
                .for_each(|entry| *entry /= own + fluid.chamber.compliance);
            row[index] = 1.0;
            row.push(fluid.chamber.settled(shift - own * fluid.pressure, own) - fluid.pressure);
            row
        };
        let mut rows: Vec<_> = fluids.clone().enumerate().map(row).collect();
        // Gauss and Jordan's elimination, which a definite system needs no pivoting for.
        for (index, fluid) in fluids.enumerate() {
            let pivot: Vec<_> = rows[index]
                .iter()
                .map(|entry| entry / rows[index][index])
                .collect();
            if !pivot[count].is_finite() {
                let name = self.name(fluid.body);
                return Err(Failure::Stalled(format!(
                    "the cavity of body {name:?} cannot take its volume"
                )));
            }
            for row in &mut rows {
                let factor = row[index];
                row.iter_mut()
                    .zip(&pivot)
                    .for_each(|(entry, own)| *entry -= factor * own);
            }
            rows[index] = pivot;
        }
        let rises: Vec<_> = rows.iter().map(|row| row[count]).collect();
        for (response, &rise) in responses.iter().zip(&rises) {
            self.direction
                .iter_mut()
                .zip(response)
                .for_each(|(way, part)| *way += part * rise);
        }
        self.objective
            .loading
            .raise_pressures(&rises, &mut self.objective.gradient);
        Ok(())
    }
}
