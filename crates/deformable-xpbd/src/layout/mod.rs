//! The order of particles and constraints. It depends on the mesh alone, never on the machine.

mod colouring;
mod patches;
mod schedule;

pub(crate) use colouring::Palette;
pub(crate) use patches::Layout;
pub(crate) use schedule::{Packing, Schedule, Stencils};
