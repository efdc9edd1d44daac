//! The Extremum-Sum contact potential and point field, in 2D and 3D.
