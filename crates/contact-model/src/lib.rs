//! The contact model trait, lagged friction, half-spaces and the classic IPC potential.
