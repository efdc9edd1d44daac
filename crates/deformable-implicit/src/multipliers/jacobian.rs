//! How the contact point of one cell moves against that of the other, with each node.

use arrayvec::ArrayVec;
use deformable_system::{Dofs, Gradient, Hessian};
use glam::{DMat3, DVec3};

#[derive(Default)]
pub(super) struct Jacobian {
    /// By vertices and the centres of rigid bodies.
    pub(super) weights: ArrayVec<(usize, f64), 4>,
    /// By the rotation vectors of rigid bodies.
    pub(super) turnings: Vec<(usize, DMat3)>,
}

impl Jacobian {
    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.weights
            .iter()
            .map(|part| part.0)
            .chain(self.turnings.iter().map(|part| part.0))
    }

    /// `J moves`.
    pub(super) fn apply(&self, moves: impl Fn(usize) -> DVec3) -> DVec3 {
        let shifted: DVec3 = self
            .weights
            .iter()
            .map(|&(node, weight)| moves(node) * weight)
            .sum();
        self.turnings.iter().fold(shifted, |sum, (node, turning)| {
            sum + *turning * moves(*node)
        })
    }

    /// Adds `−Jᵀ force`.
    pub(super) fn add_force(&self, force: DVec3, gradient: &mut Gradient) {
        for &(node, weight) in &self.weights {
            gradient.values[node] -= force * weight;
        }
        for (node, turning) in &self.turnings {
            gradient.values[*node] -= turning.transpose_mul_vec3(force);
        }
    }

    /// Adds `Jᵀ stiffness J`.
    pub(super) fn add_stiffness(&self, stiffness: DMat3, dofs: &Dofs, hessian: &mut Hessian) {
        let mut add = |row: usize, column: usize, block: DMat3| {
            if dofs.free[row] != DVec3::ZERO || dofs.free[column] != DVec3::ZERO {
                hessian.add(row as u32, column as u32, block);
            }
        };
        for (place, &(row, left)) in self.weights.iter().enumerate() {
            self.weights[place..]
                .iter()
                .for_each(|&(column, right)| add(row, column, stiffness * (left * right)));
            self.turnings
                .iter()
                .for_each(|&(column, right)| add(row, column, stiffness * right * left));
        }
        for (place, &(row, left)) in self.turnings.iter().enumerate() {
            self.turnings[place..].iter().for_each(|&(column, right)| {
                add(row, column, left.transpose() * stiffness * right)
            });
        }
    }
}
