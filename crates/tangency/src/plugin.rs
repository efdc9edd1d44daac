//! The five traits that a plugin may implement, with the types in their methods and a test for each.
//!
//! | Trait | Added by | Tested by |
//! |---|---|---|
//! | [`Barrier`] | [`Registry::add_barrier`] | [`check_barrier`] |
//! | [`Support`] | [`Registry::add_shape`] | [`check_support`] |
//! | [`ForceField`] | [`Registry::add_force_field`] | [`check_force_field`] |
//! | [`Constraints`] | [`Registry::add_constraints`] | [`check_constraints`] |
//! | [`ContactModel`] | [`Registry::add_contact_model`] | [`check_contact_model`] |

pub use barrier_core::{Barrier, BarrierError, Derivatives, check_barrier};
pub use contact_detect::{Candidates, Search};
pub use contact_math::{
    BlockMatrix, FieldError, FieldPoints, ForceField, Projection, check_force_field,
};
pub use contact_mesh::CollisionMesh;
pub use contact_model::{BodyForces, ContactError, ContactModel, NormalLoads, check_contact_model};
pub use convex_support::{Support, check_support};
pub use deformable_model::Body;
pub use deformable_xpbd::{Constraints, check_constraints};

#[cfg(doc)]
use crate::Registry;
pub use crate::error::PluginError;
pub use crate::registry::ContactSetup;
