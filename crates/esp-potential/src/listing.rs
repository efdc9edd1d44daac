//! The samples and their terms as text.

use contact_math::Projection;
use contact_mesh::CollisionMesh;
use contact_model::ContactError;

use crate::{Collisions, Parameters, Potential};

impl<const D: usize> Collisions<D> {
    /// A line for each sample, and below it one for each term with its gap, energy and gradient norm.
    ///
    /// # Errors
    /// As [`Potential::value`].
    pub fn listing(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        parameters: &Parameters,
    ) -> Result<String, ContactError> {
        self.check_quadrature(parameters)?;
        let (potential, mut text) = (Potential::new(parameters.clone()), String::new());
        for (sample, point) in self.samples().zip(self.sample_points(mesh, positions)?) {
            text += &format!("{}\n", sample.site);
            for term in sample.terms {
                let vertices = term.feature.vertices(mesh);
                let stencil: Vec<_> = [point]
                    .into_iter()
                    .chain(vertices.iter().map(|&vertex| positions[vertex as usize]))
                    .collect();
                let energy = potential.term(term, &stencil, Projection::None)?;
                let slope = energy
                    .gradient
                    .as_flattened()
                    .iter()
                    .map(|part| part * part)
                    .sum::<f64>()
                    .sqrt();
                text += &format!(
                    "  {:+} × {} {vertices:?}: gap {:.6e} m, energy {:.6e}, gradient norm {slope:.6e}\n",
                    term.coefficient, term.feature, energy.gap, energy.value
                );
            }
        }
        Ok(text)
    }
}
