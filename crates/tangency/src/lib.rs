//! Scene files, stepping, measurements and the plugin registry.
