//! Readers and writers for mesh files.
