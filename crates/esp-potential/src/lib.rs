#![doc = include_str!("../README.md")]

mod cell;
mod collisions;
mod energy;
mod field;
mod find;
mod listing;
mod model;
mod parameters;
mod potential;
mod proximity;
mod site;
mod term;

pub use cell::Cell;
pub use collisions::{Collisions, Sample};
pub use field::{FieldValue, PointField};
pub use model::Esp;
pub use parameters::{Blocks, Fade, Integration, Parameters, Weighting};
pub use potential::Potential;
pub use site::Site;
pub use term::{Term, TermEnergy};

/// The barriers, and the trait for your own.
pub use barrier_core as barrier;
pub use contact_detect::{Candidates, DetectError, Detector, Pair, PairKind, SafeStep, Search};
pub use contact_math::{ArrayError, BlockMatrix, Csr, Projection};
pub use contact_mesh::{
    Boundary, CollisionMesh, Defect, Filter, MeshBuilder, MeshCells, MeshError, SurfaceMap,
};
pub use contact_model::{
    BodyForce, BodyForces, Coefficient, Coefficients, ContactError, ContactModel, DerivativeErrors,
    Friction, HalfSpace, Ipc, IpcVariant, NormalLoad, NormalLoads, check_contact_model,
};
pub use esp_quadrature::{EdgeRule, RuleError, RuleWarning, TriangleRule};
