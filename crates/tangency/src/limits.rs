//! Sizes past which input is refused at once. Those of mesh files are in [`mesh_formats`].

/// The size of a scene file, in bytes.
pub const SCENE_BYTES: u64 = 16 << 20;

/// The vertices of all bodies together.
pub const VERTICES: usize = 20_000_000;

/// The tetrahedra, triangles and segments of all bodies together.
pub const ELEMENTS: usize = 50_000_000;

/// The positions in one obstacle's animation: its vertices times its frames.
pub const ANIMATED_POSITIONS: usize = 200_000_000;

/// The frames of one run.
pub const FRAMES: usize = 1_000_000;

/// The steps of one run.
pub const STEPS: u64 = 1_000_000_000;

/// The distance of any vertex from the origin, in metres.
pub const COORDINATE: f64 = 1e12;
