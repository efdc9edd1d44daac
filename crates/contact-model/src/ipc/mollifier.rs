//! The factor that fades an edge-edge barrier out as the edges become parallel, where their distance
//! is not smooth: `μ = z (2 − z)` for `z = |u × v|² / threshold < 1` (Li et al. 2020).

use contact_math::local_hessian::LocalHessian;
use contact_math::separation::outer;
use contact_math::space::corners;
use contact_mesh::MeshCells;
use glam::{DMat3, DVec3};

/// The threshold, as a squared sine between edges of their rest lengths.
const SINE_SQUARED: f64 = 1e-3;

pub(super) struct Mollifier {
    /// Both ends of one edge, then of the other.
    pub(super) vertices: [u32; 4],
    u: DVec3,
    v: DVec3,
    threshold: f64,
    z: f64,
}

impl Mollifier {
    /// The factor of a pair of edges, unless it is one.
    #[inline]
    pub(super) fn of(mesh: &MeshCells, positions: &[DVec3], edges: [u32; 2]) -> Option<Self> {
        let [[a0, a1], [b0, b1]] = edges.map(|edge| mesh.edges()[edge as usize]);
        let vertices = [a0, a1, b0, b1];
        let [a0, a1, b0, b1] = corners(positions, vertices);
        let (u, v) = (a1 - a0, b1 - b0);
        let threshold = SINE_SQUARED
            * (mesh.edge_lengths()[edges[0] as usize] * mesh.edge_lengths()[edges[1] as usize])
                .powi(2);
        let area_squared = u.cross(v).length_squared();
        (area_squared < threshold).then(|| Self {
            vertices,
            u,
            v,
            threshold,
            z: area_squared / threshold,
        })
    }

    pub(super) fn value(&self) -> f64 {
        self.z * (2.0 - self.z)
    }

    /// `scale × ∇μ`.
    pub(super) fn gradient(&self, scale: f64) -> [(u32, DVec3); 4] {
        self.z_gradient(scale * 2.0 * (1.0 - self.z))
    }

    fn z_gradient(&self, scale: f64) -> [(u32, DVec3); 4] {
        let normal = self.u.cross(self.v) * (2.0 * scale / self.threshold);
        let (in_u, in_v, [a0, a1, b0, b1]) =
            (self.v.cross(normal), normal.cross(self.u), self.vertices);
        [(a0, -in_u), (a1, in_u), (b0, -in_v), (b1, in_v)]
    }

    /// Adds `scale × ∇²μ`, where `∇²μ = 2 (1 − z) ∇²z − 2 ∇z ∇zᵀ`.
    pub(super) fn add_hessian(&self, scale: f64, local: &mut LocalHessian<'_>) {
        let (u, v, [a0, a1, b0, b1]) = (self.u, self.v, self.vertices);
        let factor = scale * 4.0 * (1.0 - self.z) / self.threshold;
        let (first, second) = ([(a0, -1.0), (a1, 1.0)], [(b0, -1.0), (b1, 1.0)]);
        local.add_weighted(
            &first,
            (DMat3::IDENTITY * v.length_squared() - outer(v, v)) * factor,
        );
        local.add_weighted(
            &second,
            (DMat3::IDENTITY * u.length_squared() - outer(u, u)) * factor,
        );
        let mixed = (outer(u, v) * 2.0 - outer(v, u) - DMat3::IDENTITY * u.dot(v)) * factor;
        for (row, left) in first {
            for (column, right) in second {
                local.add_mirrored(
                    local.place(row),
                    local.place(column),
                    mixed * (left * right),
                );
            }
        }
        local.add_product(
            &local.placed(self.z_gradient(-scale)),
            &local.placed(self.z_gradient(1.0)),
        );
    }
}
