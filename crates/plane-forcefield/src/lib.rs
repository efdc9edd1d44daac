//! A penalty force that keeps points on one side of a plane.
