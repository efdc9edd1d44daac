//! Geometry kernels, block matrices and the force field trait that Tangency's crates share.
