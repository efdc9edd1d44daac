//! The kinds of body.

/// What a body's mesh stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BodyKind {
    /// Elastic tetrahedra.
    Solid,
    /// Triangles that stretch and bend, with a thickness.
    Shell,
    /// Segments that stretch and bend, with a radius.
    Rod,
    /// Loose spheres.
    Particles,
    /// A closed surface that moves freely and keeps its shape.
    Rigid,
    /// A surface that stands still or moves as prescribed.
    Obstacle,
}
