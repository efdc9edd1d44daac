//! One barrier term, and its derivatives.

use barrier_core::Derivatives;
use contact_math::local_hessian::LocalHessian;
use contact_math::separation::Separation;
use contact_mesh::MeshCells;
use glam::DVec3;

use super::mollifier::Mollifier;
use crate::sums::Pulls;

/// The two closest features, by their vertices. Equal features compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Features {
    Points([u32; 2]),
    PointLine(u32, [u32; 2]),
    PointPlane(u32, [u32; 3]),
    Lines([u32; 2], [u32; 2]),
}

impl Features {
    pub(super) fn points(a: u32, b: u32) -> Self {
        Self::Points([a.min(b), a.max(b)])
    }

    pub(super) fn point_line(point: u32, [a, b]: [u32; 2]) -> Self {
        Self::PointLine(point, [a.min(b), a.max(b)])
    }

    /// The vertices of each feature.
    #[inline]
    pub(super) fn sides(&self) -> [&[u32]; 2] {
        match self {
            Self::Points(points) => [&points[..1], &points[1..]],
            Self::PointLine(point, line) => [std::slice::from_ref(point), line],
            Self::PointPlane(point, plane) => [std::slice::from_ref(point), plane],
            Self::Lines(first, second) => [first, second],
        }
    }

    #[inline]
    pub(super) fn separation(&self, positions: &[DVec3]) -> Separation {
        match *self {
            Self::Lines(first, second) => Separation::of_lines(positions, first, second),
            _ => Separation::to_vertex(positions, self.sides()[0][0], self.sides()[1]),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub(super) features: Features,
    /// The nearly parallel edges whose [`Mollifier`] multiplies this term.
    pub(super) mollified: Option<[u32; 2]>,
    pub(super) weight: f64,
    pub(super) distance: f64,
    /// The distance at which the features touch.
    pub(super) thickness: f64,
    /// Weight times barrier, differentiated in the distance.
    pub(super) energy: Derivatives,
}

impl Term {
    /// A vertex of the first feature.
    pub(super) fn host(&self) -> u32 {
        self.features.sides()[0][0]
    }

    pub(super) fn mollifier(&self, mesh: &MeshCells, positions: &[DVec3]) -> Option<Mollifier> {
        Mollifier::of(mesh, positions, self.mollified?)
    }

    /// The value of the mollifier.
    pub(super) fn fade(&self, mesh: &MeshCells, positions: &[DVec3]) -> f64 {
        self.mollifier(mesh, positions)
            .map_or(1.0, |mollifier| mollifier.value())
    }

    pub(super) fn list_vertices(&self, mesh: &MeshCells, vertices: &mut Vec<u32>) {
        match self.mollified {
            Some(edges) => {
                vertices.extend(edges.iter().flat_map(|&edge| mesh.edges()[edge as usize]))
            }
            None => vertices.extend(self.features.sides().into_iter().flatten()),
        }
    }

    pub(super) fn gradient(&self, mesh: &MeshCells, positions: &[DVec3], pulls: &mut Pulls) {
        pulls.extend(
            self.host(),
            self.features
                .separation(positions)
                .gradient(self.fade(mesh, positions) * self.energy.first),
        );
        if let Some(mollifier) = self.mollifier(mesh, positions) {
            pulls.extend(self.host(), mollifier.gradient(self.energy.value));
        }
    }

    pub(super) fn add_hessian(
        &self,
        mesh: &MeshCells,
        positions: &[DVec3],
        stiffness: f64,
        local: &mut LocalHessian<'_>,
    ) {
        let separation = self.features.separation(positions);
        let scale = stiffness * self.fade(mesh, positions);
        local.add_function_of(
            &separation,
            scale * self.energy.first,
            scale * self.energy.second,
        );
        if let Some(mollifier) = self.mollifier(mesh, positions) {
            mollifier.add_hessian(stiffness * self.energy.value, local);
            local.add_product(
                &local.placed(mollifier.gradient(stiffness)),
                &local.placed(separation.gradient(self.energy.first)),
            );
        }
    }
}
