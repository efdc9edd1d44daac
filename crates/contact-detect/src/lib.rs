//! Candidate pairs, conservative continuous collision detection and exact intersection tests.
