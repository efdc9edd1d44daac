//! The collision mesh: topology, measures, obstacles, thickness and filters.
