//! The potential as plain functions of a built set and positions.

use barrier_core::Derivatives;
use contact_math::assembly::Assembler;
use contact_math::checks::{check_length, check_points};
use contact_math::separation::Separation;
use contact_math::space::{accumulate, lift, lift_all};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::sums::{Gradient, evaluate_barrier};
use contact_model::validation::{check_differentiable, not_negative};
use contact_model::{ContactError, NormalLoads};

use crate::energy::{Context, Energy, HessianScratch};
use crate::{Cell, Collisions, Parameters, Term, TermEnergy};

/// The energy of a set of [`Collisions`], at unit stiffness.
///
/// With the default parameters it is in m² in 3D and in m in 2D, so the stiffness that multiplies it is in
/// J/m². A set is valid only at the positions that it was built from. Each call here stands alone;
/// [`Esp`](crate::Esp) shares the work between calls and reuses its memory.
///
/// # Errors
/// Methods fail unless there is one finite position per vertex, on a set that was built on another mesh or
/// with another quadrature, if the barrier gives NaN, and, for derivatives, where the energy is infinite.
#[derive(Clone, Debug)]
pub struct Potential {
    parameters: Parameters,
}

impl Potential {
    /// The potential with these parameters.
    pub fn new(parameters: Parameters) -> Self {
        Self { parameters }
    }

    /// Its parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The energy: infinite if cells touch, never NaN, and negative inside some narrow rings and tubes.
    pub fn value<const D: usize>(
        &self,
        collisions: &Collisions<D>,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<f64, ContactError> {
        self.with_energy(collisions, mesh, positions, |value, _, _| Ok(value))
    }

    /// The gradient, per m, for each vertex.
    pub fn gradient<const D: usize>(
        &self,
        collisions: &Collisions<D>,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<Vec<[f64; D]>, ContactError> {
        self.with_energy(collisions, mesh, positions, |_, energy, context| {
            check_differentiable(mesh, Some(mesh.id()), energy.touching)?;
            let (mut parts, mut gradient) = (Gradient::default(), vec![[0.0; D]; positions.len()]);
            energy.gradient(context, &mut parts);
            parts.add_to(mesh, 1.0, &mut gradient)?;
            Ok(gradient)
        })
    }

    /// The Hessian, per m², with the projection applied to each of the parameters' [`Blocks`](crate::Blocks).
    pub fn hessian<const D: usize>(
        &self,
        collisions: &Collisions<D>,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        projection: Projection,
    ) -> Result<BlockMatrix<D>, ContactError> {
        self.with_energy(collisions, mesh, positions, |_, energy, context| {
            check_differentiable(mesh, Some(mesh.id()), energy.touching)?;
            let mut hessian = BlockMatrix::default();
            energy.hessian(
                context,
                1.0,
                projection,
                &mut HessianScratch::default(),
                &mut hessian,
            );
            Ok(hessian)
        })
    }

    /// The normal forces, in N, of `stiffness × energy`, from which [`Friction`](crate::Friction) is lagged.
    pub fn normal_loads<const D: usize>(
        &self,
        collisions: &Collisions<D>,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        stiffness: f64,
    ) -> Result<NormalLoads, ContactError> {
        self.with_energy(collisions, mesh, positions, |_, energy, context| {
            check_differentiable(mesh, Some(mesh.id()), energy.touching)?;
            let mut loads = NormalLoads::default();
            energy.add_loads(context, not_negative("stiffness", stiffness)?, &mut loads);
            Ok(loads)
        })
    }

    /// The energy of one term. `stencil` holds the sample's point, then the positions of the feature's
    /// vertices. At a gap of zero or less the value is infinite and the derivatives are zero.
    pub fn term<const D: usize>(
        &self,
        term: &Term,
        stencil: &[[f64; D]],
        projection: Projection,
    ) -> Result<TermEnergy<D>, ContactError> {
        let feature: &[u32] = match term.feature {
            Cell::Vertex(_) => &[1],
            Cell::Edge(_) => &[1, 2],
            Cell::Face(_) => &[1, 2, 3],
        };
        check_length("stencil", stencil.len(), feature.len() + 1)?;
        check_points("stencil", stencil, stencil.len())?;
        let separation = Separation::to_vertex(
            &stencil.iter().copied().map(lift).collect::<Vec<_>>(),
            0,
            feature,
        );
        let gap = (separation.distance - term.thickness).max(0.0);
        let mut energy = TermEnergy {
            gap,
            value: f64::INFINITY,
            gradient: vec![[0.0; D]; stencil.len()],
            hessian: BlockMatrix::zeros(stencil.len()),
        };
        if gap > 0.0 {
            let (mut b, k) = ([Derivatives::default()], f64::from(term.coefficient));
            evaluate_barrier(
                self.parameters.barrier(),
                self.parameters.range(),
                &mut b,
                |_| gap,
                |slot, b| *slot = b,
            )?;
            let [
                Derivatives {
                    value,
                    first,
                    second,
                    ..
                },
            ] = b;
            energy.value = k * value;
            separation
                .gradient(k * first)
                .for_each(|(row, part)| accumulate(&mut energy.gradient[row as usize], part));
            let mut assembler = Assembler::default();
            assembler.stencils.push(0..stencil.len() as u32);
            assembler.assemble(
                stencil.len(),
                projection,
                &|_, local| local.add_function_of(&separation, k * first, k * second),
                &mut energy.hessian,
            );
        }
        Ok(energy)
    }

    fn with_energy<const D: usize, T>(
        &self,
        collisions: &Collisions<D>,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        read: impl FnOnce(f64, &Energy, &Context<'_>) -> Result<T, ContactError>,
    ) -> Result<T, ContactError> {
        collisions.check_quadrature(&self.parameters)?;
        let (mut buffer, mut energy) = (Vec::new(), Energy::default());
        let set = collisions.set_on(mesh, positions)?;
        let context = Context::new(
            mesh,
            lift_all(positions, &mut buffer),
            &self.parameters,
            set,
        );
        read(energy.evaluate(&context)?, &energy, &context)
    }
}
