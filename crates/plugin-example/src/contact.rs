use std::sync::Arc;

use glam::{DMat3, DVec3};
use tangency::plugin::{
    Barrier, BlockMatrix, BodyForces, Candidates, CollisionMesh, ContactError, ContactModel,
    ContactSetup, Derivatives, NormalLoads, PluginError, Projection,
};

/// Contact between particles alone: the scene's barrier, summed over their gaps.
#[derive(Debug)]
pub struct Beads {
    range: f64,
    barrier: Arc<dyn Barrier>,
    pairs: Vec<Pair>,
}

#[derive(Debug)]
struct Pair {
    vertices: [u32; 2],
    centres: [DVec3; 2],
    gap: f64,
    energy: Derivatives,
}

impl Pair {
    /// Towards the first particle.
    fn normal(&self) -> DVec3 {
        (self.centres[0] - self.centres[1]).normalize()
    }

    /// The force on the first particle and on the second.
    fn forces(&self, stiffness: f64) -> [DVec3; 2] {
        [-1.0, 1.0].map(|sign| sign * stiffness * self.energy.first * self.normal())
    }
}

impl Beads {
    /// With the scene's range and barrier.
    ///
    /// # Errors
    /// Fails if the scene names no barrier.
    pub fn new(setup: &ContactSetup) -> Result<Self, PluginError> {
        let barrier = setup
            .barrier
            .clone()
            .ok_or("acme.beads needs contact.barrier")?;
        Ok(Self {
            range: setup.range,
            barrier,
            pairs: Vec::new(),
        })
    }
}

impl ContactModel for Beads {
    fn range(&self) -> f64 {
        self.range
    }

    fn update(
        &mut self,
        mesh: &CollisionMesh,
        positions: &[[f64; 3]],
        candidates: &Candidates,
    ) -> Result<f64, ContactError> {
        if !mesh.edges().is_empty() {
            return Err(ContactError::Other(
                "acme.beads takes only particles".into(),
            ));
        }
        self.pairs.clear();
        for &vertices in candidates.vertex_vertex() {
            let centres = vertices.map(|vertex| DVec3::from(positions[vertex as usize]));
            let gap =
                centres[0].distance(centres[1]) - mesh.vertex_separation(vertices[0], vertices[1]);
            if gap < self.range {
                self.pairs.push(Pair {
                    vertices,
                    centres,
                    gap,
                    energy: self.barrier.evaluate(gap, self.range),
                });
            }
        }
        // The order of the candidates depends on how they were found, and that of a sum must not.
        self.pairs.sort_by_key(|pair| pair.vertices);
        Ok(self.pairs.iter().map(|pair| pair.energy.value).sum())
    }

    fn least_gap(&self) -> f64 {
        self.pairs
            .iter()
            .fold(f64::INFINITY, |least, pair| least.min(pair.gap))
    }

    fn add_gradient(
        &mut self,
        _: &CollisionMesh,
        stiffness: f64,
        gradient: &mut [[f64; 3]],
    ) -> Result<(), ContactError> {
        for pair in &self.pairs {
            for (vertex, force) in pair.vertices.into_iter().zip(pair.forces(stiffness)) {
                let slope = &mut gradient[vertex as usize];
                *slope = (DVec3::from(*slope) - force).into();
            }
        }
        Ok(())
    }

    fn hessian(
        &mut self,
        mesh: &CollisionMesh,
        stiffness: f64,
        projection: Projection,
        hessian: &mut BlockMatrix,
    ) -> Result<(), ContactError> {
        let blocks = self.pairs.iter().flat_map(|pair| {
            // The eigenvalues are b″ along the normal and b′ / distance across it.
            let (n, [first, second]) = (pair.normal(), pair.vertices);
            let along = DMat3::from_cols(n * n.x, n * n.y, n * n.z);
            let across = pair.energy.first / pair.centres[0].distance(pair.centres[1]);
            let block = along * projection.apply(pair.energy.second)
                + (DMat3::IDENTITY - along) * projection.apply(across);
            [
                (first, first, 1.0),
                (second, second, 1.0),
                (first, second, -1.0),
                (second, first, -1.0),
            ]
            .map(|(row, column, sign)| (row, column, (block * sign * stiffness).to_cols_array_2d()))
        });
        *hessian = BlockMatrix::from_blocks(mesh.vertex_count(), blocks)?;
        Ok(())
    }

    fn add_body_forces(
        &mut self,
        mesh: &CollisionMesh,
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        for pair in &self.pairs {
            let bodies = pair.vertices.map(|vertex| mesh.bodies()[vertex as usize]);
            for (k, force) in pair.forces(stiffness).into_iter().enumerate() {
                forces.add(
                    bodies[k],
                    Some(bodies[1 - k]),
                    pair.centres[k].to_array(),
                    force.to_array(),
                );
            }
        }
        Ok(())
    }

    fn add_normal_loads(
        &mut self,
        _: &CollisionMesh,
        stiffness: f64,
        loads: &mut NormalLoads,
    ) -> Result<(), ContactError> {
        for pair in &self.pairs {
            let stencil = pair.vertices.into_iter().zip([1.0, -1.0]);
            loads.push(
                stencil,
                pair.normal().to_array(),
                -stiffness * pair.energy.first,
            );
        }
        Ok(())
    }

    fn flat_pressure(&self, gap: f64, vertex_area: f64) -> f64 {
        -self.barrier.first_derivative(gap, self.range) / vertex_area
    }
}
