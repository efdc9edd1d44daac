//! An intersection-free implicit Newton solver for deformable bodies.
