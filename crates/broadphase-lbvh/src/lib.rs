//! A parallel, SIMD bounding volume hierarchy over boxes in 2D and 3D.
