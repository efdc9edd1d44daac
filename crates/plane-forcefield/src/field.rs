//! The plane as a plug-in force for either solver.

use std::array::from_fn;

use contact_math::{FieldError, FieldPoints, ForceField};

use crate::law::{Law, add_if, scaled};
use crate::{PlaneForceField, batch};

type Block = [[f64; 3]; 3];

/// The conservative part is the force on a point at rest. The limit acts on spring and damper
/// together, so the dissipative part is defined as the remainder of the total.
impl ForceField for PlaneForceField<3> {
    fn energy(&self, points: &FieldPoints<'_>) -> Result<f64, FieldError> {
        Ok(self.elastic_energy(points.positions()))
    }

    fn add_gradient(
        &self,
        points: &FieldPoints<'_>,
        gradient: &mut [[f64; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("gradient", gradient.len())?;
        let yield_depth = self.law.yield_depth();
        self.accumulate(
            points.positions(),
            points.velocities(),
            gradient,
            #[inline(always)]
            move |law, height, _| spring_gradient(law, height, yield_depth),
        );
        Ok(())
    }

    fn add_hessian(
        &self,
        points: &FieldPoints<'_>,
        hessian: &mut [Block],
    ) -> Result<(), FieldError> {
        points.check_length("hessian", hessian.len())?;
        let (law, positions) = (self.law, points.positions());
        let (spring, yield_depth) = (law.spring_hessian(), law.yield_depth());
        batch::update(
            self.local_range(positions.len()),
            hessian,
            |run| positions[run].iter(),
            #[inline(always)]
            move |position, block| {
                let height = law.height(position);
                add_block_if(
                    law.is_active(height) & (height.abs() <= yield_depth),
                    block,
                    spring,
                );
            },
        );
        Ok(())
    }

    fn add_dissipation(
        &self,
        points: &FieldPoints<'_>,
        forces: &mut [[f64; 3]],
        damping: &mut [Block],
    ) -> Result<(), FieldError> {
        points.check_length("forces", forces.len())?;
        points.check_length("damping", damping.len())?;
        let (positions, velocities) = (points.positions(), points.velocities());
        let (law, yield_depth) = (self.law, self.law.yield_depth());
        self.accumulate(
            positions,
            velocities,
            forces,
            #[inline(always)]
            move |law, height, velocity| {
                let (total, slope) = (
                    law.force(height, velocity),
                    spring_gradient(law, height, yield_depth),
                );
                from_fn(|k| total[k] + slope[k])
            },
        );
        batch::update(
            self.local_range(positions.len()),
            damping,
            batch::pairs(positions, velocities),
            #[inline(always)]
            move |(position, velocity), block| {
                let height = law.height(position);
                // Damping that adds energy would make the block negative, so it is only lagged.
                if law.is_active(height) && law.signed_damping(height) * height < 0.0 {
                    let by_velocity = law.jacobian(height, velocity).by_velocity;
                    add_block_if(true, block, by_velocity.map(|row| scaled(-1.0, &row)));
                }
            },
        );
        Ok(())
    }

    fn add_force(
        &self,
        points: &FieldPoints<'_>,
        forces: &mut [[f64; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("forces", forces.len())?;
        self.accumulate_forces(points.positions(), points.velocities(), forces);
        Ok(())
    }

    fn name(&self) -> &str {
        "plane"
    }

    fn is_per_vertex(&self) -> bool {
        true
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }
}

#[inline(always)]
fn spring_gradient(law: &Law<3>, height: f64, yield_depth: f64) -> [f64; 3] {
    let elastic = if height.abs() > yield_depth {
        yield_depth.copysign(height)
    } else {
        height
    };
    scaled(law.stiffness * elastic, &law.normal)
}

#[inline(always)]
fn add_block_if(active: bool, block: &mut Block, term: Block) {
    for (row, term) in block.iter_mut().zip(term) {
        add_if(active, row, term);
    }
}
