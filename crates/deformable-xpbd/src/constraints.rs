//! A user's own constraints.

use std::fmt::Debug;

/// A set of scalar constraints `C(x) = 0` on the particles of one object, each storing
/// `C² / (2 · compliance)`.
///
/// They are coloured and solved with the built-in ones, so [`evaluate`](Self::evaluate) is called
/// from several threads. For `C ≥ 0`, return zero for both value and gradient where it holds. The
/// trait stays dyn-compatible, and methods added later have defaults. Test an
/// implementation with [`check_constraints`](crate::check_constraints).
pub trait Constraints: Debug + Send + Sync {
    /// The number of particles in each constraint, from 1 to 16.
    fn arity(&self) -> usize;

    /// The particles of all constraints, one after the other. None may repeat within a constraint.
    fn particles(&self) -> &[u32];

    /// In units of `C²` per joule. Zero is rigid.
    fn compliance(&self, constraint: u32) -> f64;

    /// Stiffness-proportional damping, in seconds.
    fn damping(&self) -> f64 {
        0.0
    }

    /// Writes `C` for each of `constraints` to `values`, and `∂C/∂x` to `gradients`.
    ///
    /// `positions` and `gradients` hold [`arity`](Self::arity) entries for each constraint. A
    /// constraint whose result is not finite is skipped, and the step reports it.
    fn evaluate(
        &self,
        constraints: &[u32],
        positions: &[[f64; 3]],
        values: &mut [f64],
        gradients: &mut [[f64; 3]],
    );

    /// What messages call these constraints. The default is the name of the type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }
}
