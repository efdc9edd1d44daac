//! Sizes past which input is refused at once. Those of mesh files are in [`mesh_formats`].

/// The size of a scene file, in bytes.
pub(crate) const SCENE_BYTES: u64 = 16 << 20;

/// The vertices of all bodies together.
pub(crate) const VERTICES: usize = 20_000_000;

/// The tetrahedra, triangles and segments of all bodies together.
pub(crate) const ELEMENTS: usize = 50_000_000;

/// The positions in one obstacle's animation: its vertices times its frames.
pub(crate) const ANIMATED_POSITIONS: usize = 200_000_000;

/// The frames of one run.
pub(crate) const FRAMES: usize = 1_000_000;

/// The steps of one run.
pub(crate) const STEPS: u64 = 1_000_000_000;

/// The distance of any vertex from the origin, in metres.
pub(crate) const COORDINATE: f64 = 1e12;
