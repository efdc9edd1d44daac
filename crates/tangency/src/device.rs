//! The choice of hardware.

/// Where a solver runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The threads of the caller's rayon pool.
    #[default]
    Cpu,
    /// The fastest graphics card. It needs the XPBD solver, and this crate's feature `gpu`.
    Gpu,
}
