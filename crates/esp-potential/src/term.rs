//! One term of a sample.

use contact_math::BlockMatrix;

use crate::Cell;

/// An extremum of the distance from a point to the mesh. Its energy is the coefficient times the barrier
/// of its gap: the distance to the point, line or plane that the feature spans, less the thickness.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The cell that holds the extremum.
    pub feature: Cell,
    /// 1 for a minimum, and in 3D for a maximum; negative for a saddle or a 2D maximum. Never zero.
    pub coefficient: i32,
    /// The distance, in m, at which the point touches the feature.
    pub thickness: f64,
}

/// The energy of one [`Term`], with no area, weight or stiffness, and its derivatives. They are over the
/// sample's point, followed by the feature's vertices.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TermEnergy<const D: usize = 3> {
    /// In m; not squared.
    pub gap: f64,
    /// In the barrier's units.
    pub value: f64,
    /// In those units per m.
    pub gradient: Vec<[f64; D]>,
    /// In those units per m².
    pub hessian: BlockMatrix<D>,
}
