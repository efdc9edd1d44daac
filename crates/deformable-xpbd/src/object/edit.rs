//! Changes to an object between steps. Each wakes it.

use std::collections::BTreeSet;
use std::sync::Arc;

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use contact_math::ForceField;
use convex_support::Pose;
use glam::DVec3;

use super::Object;
use crate::Constraints;
use crate::error::{
    Error, all_finite, distinct, finite, has_length, in_range, invalid, not_negative, positive,
};
use crate::structure::CustomSet;
use deformable_system::constraints::compliances;
use deformable_system::loads::Applied;

impl Object {
    fn particle(&self, particle: u32) -> Result<usize, Error> {
        in_range("particle", particle, self.positions.len())
    }

    /// Moves the particles, pins included, without changing the rest shape or the velocities.
    ///
    /// # Errors
    /// Fails unless there is one finite position for each particle.
    pub fn set_positions(&mut self, positions: &[[f64; 3]]) -> Result<(), Error> {
        has_length("positions", positions.len(), self.positions.len())?;
        all_finite("position", positions)?;
        self.positions.copy_from_slice(positions);
        self.edge_rotations.clear();
        self.lagged.clear();
        self.slow_steps = 0;
        Ok(())
    }

    /// In m/s. Those of pinned particles have no effect.
    ///
    /// # Errors
    /// Fails unless there is one finite velocity for each particle.
    pub fn set_velocities(&mut self, velocities: &[[f64; 3]]) -> Result<(), Error> {
        has_length("velocities", velocities.len(), self.positions.len())?;
        all_finite("velocity", velocities)?;
        self.velocities.copy_from_slice(velocities);
        self.slow_steps = 0;
        Ok(())
    }

    /// Moves the object with its pins and their targets.
    ///
    /// # Errors
    /// Fails unless `offset` is finite.
    pub fn translate(&mut self, offset: impl Into<[f64; 3]>) -> Result<(), Error> {
        self.transform(&Pose::from_translation(finite("offset", offset)?)?);
        Ok(())
    }

    /// Moves the object with its pins and their targets. Velocities and pending forces turn too.
    pub fn transform(&mut self, pose: &Pose) {
        // Those of a rod's joints are vectors.
        if !self.structure.segments.is_empty() {
            self.lagged.clear();
        }
        self.positions
            .iter_mut()
            .for_each(|position| *position = pose.transform_point(*position));
        self.velocities
            .iter_mut()
            .for_each(|velocity| *velocity = pose.transform_vector(*velocity));
        self.drive
            .forces
            .iter_mut()
            .for_each(|force| *force = pose.transform_vector(*force).into());
        self.drive
            .targets
            .iter_mut()
            .for_each(|(_, target)| *target = pose.transform_point(*target).into());
        self.slow_steps = 0;
    }

    /// Adds a force in newtons that acts throughout the next step. A pinned particle ignores it.
    ///
    /// # Errors
    /// Fails if there is no such particle or the force is not finite.
    pub fn add_force(&mut self, particle: u32, force: impl Into<[f64; 3]>) -> Result<(), Error> {
        let (particle, force) = (self.particle(particle)?, finite("force", force)?);
        self.drive.forces.resize(self.positions.len(), DVec3::ZERO);
        self.drive.forces[particle] += force;
        self.slow_steps = 0;
        Ok(())
    }

    /// Adds a field that acts from now on. Each particle meets it implicitly, so it may be stiff.
    pub fn add_field(&mut self, field: Arc<dyn ForceField>) {
        self.loads.push(Applied::field(self.loads.len(), field));
        self.slow_steps = 0;
    }

    /// Removes all fields.
    pub fn clear_fields(&mut self) {
        self.loads.clear();
        self.slow_steps = 0;
    }

    /// Holds a particle where it is. The next step prepares the constraints anew, so for a grip
    /// that comes and goes prefer [`World::attach`](crate::World::attach).
    ///
    /// # Errors
    /// Fails if there is no such particle.
    pub fn pin(&mut self, particle: u32) -> Result<(), Error> {
        let particle = self.particle(particle)?;
        self.structure_mut().pinned[particle] = true;
        self.velocities[particle] = [0.0; 3];
        Ok(())
    }

    /// Frees a particle. It has the mass that it had before, or with `Some` or a number, that in kilograms.
    ///
    /// # Errors
    /// Fails if there is no such particle, or unless the mass is finite and positive.
    pub fn unpin(&mut self, particle: u32, mass: impl Into<Option<f64>>) -> Result<(), Error> {
        let index = self.particle(particle)?;
        let mass = positive("mass", mass.into().unwrap_or(self.structure.masses[index]))?;
        let structure = self.structure_mut();
        (structure.pinned[index], structure.masses[index]) = (false, mass);
        self.drive.targets.retain(|target| target.0 != particle);
        Ok(())
    }

    /// Takes a pinned particle to `target` at an even speed over the next step.
    ///
    /// # Errors
    /// Fails unless the particle is pinned and the target finite.
    pub fn move_pin(&mut self, particle: u32, target: impl Into<[f64; 3]>) -> Result<(), Error> {
        if !self.structure.pinned[self.particle(particle)?] {
            return invalid(format!("particle {particle} is not pinned"));
        }
        self.drive
            .targets
            .push((particle, finite("target", target)?));
        self.slow_steps = 0;
        Ok(())
    }

    /// Joins two particles by a spring of their present distance, even if they are joined already.
    /// Coincident particles are welded.
    ///
    /// # Errors
    /// Fails unless they are two finite particles of this object.
    pub fn add_spring(&mut self, first: u32, second: u32) -> Result<(), Error> {
        distinct("spring", [&[first, second][..]], self.positions.len())?;
        self.join(vec![[first, second]]).map(drop)
    }

    /// Like [`add_spring`](Self::add_spring), but leaves out pairs that a spring or the edge of an
    /// element joins. Returns how many were added.
    ///
    /// # Errors
    /// Names the first pair that is not two finite particles of this object.
    pub fn add_springs(&mut self, pairs: &[[u32; 2]]) -> Result<usize, Error> {
        distinct(
            "spring",
            pairs.iter().map(|pair| &pair[..]),
            self.positions.len(),
        )?;
        if pairs.is_empty() {
            return Ok(0);
        }
        let (joined, mut seen) = (self.structure.joined_pairs(), BTreeSet::new());
        let ordered = pairs.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
        self.join(
            ordered
                .filter(|pair| joined.binary_search(pair).is_err() && seen.insert(*pair))
                .collect(),
        )
    }

    /// [`add_springs`](Self::add_springs) for every pair of particles within `radius` metres.
    ///
    /// # Errors
    /// Fails unless `radius` is finite and not negative, and every particle is finite.
    pub fn add_struts(&mut self, radius: f64) -> Result<usize, Error> {
        let radius = not_negative("radius", radius)? * (1.0 + 1e-9);
        let boxes: Vec<_> = self
            .positions
            .iter()
            .map(|&position| Aabb::point(position).grown(radius / 2.0))
            .collect();
        let mut near = Pairs::default();
        Bvh::new(&boxes)
            .or_else(|error| invalid(error.to_string()))?
            .self_pairs(&mut near);
        let mut pairs = Vec::from(near);
        pairs.retain(|&pair| self.distance(pair) <= radius);
        pairs.sort_unstable();
        self.add_springs(&pairs)
    }

    fn distance(&self, [a, b]: [u32; 2]) -> f64 {
        DVec3::from(self.positions[a as usize]).distance(self.positions[b as usize].into())
    }

    fn join(&mut self, pairs: Vec<[u32; 2]>) -> Result<usize, Error> {
        let spring = |pair| {
            Ok((
                pair,
                not_negative("a spring's length", self.distance(pair))?,
            ))
        };
        let springs = pairs
            .into_iter()
            .map(spring)
            .collect::<Result<Vec<_>, Error>>()?;
        self.structure_mut().springs.extend(&springs);
        Ok(springs.len())
    }

    /// Adds constraints of the user's own.
    ///
    /// # Errors
    /// Fails if their arity, particles, compliances or damping are out of range.
    pub fn add_constraints(&mut self, constraints: Arc<dyn Constraints>) -> Result<(), Error> {
        let set = CustomSet {
            compliances: compliances(&*constraints, self.positions.len())?,
            arity: constraints.arity(),
            particles: constraints.particles().to_vec(),
            damping: constraints.damping(),
            constraints,
        };
        self.structure_mut().custom.push(set);
        Ok(())
    }

    /// Lets the object fall asleep once all its particles have been slower than `speed` m/s for
    /// `steps` steps. Any edit wakes it, as does anything that moves nearby. A speed of zero, the
    /// default, keeps it awake.
    ///
    /// # Errors
    /// Fails unless `speed` is finite and not negative, and `steps` is positive.
    pub fn set_sleep(&mut self, speed: f64, steps: u32) -> Result<(), Error> {
        positive("steps", steps.into())?;
        self.sleep = (not_negative("speed", speed)? > 0.0).then_some((speed, steps));
        self.slow_steps = 0;
        Ok(())
    }
}
