//! Convex support sets, signed distances and contact patches.
