//! Timing, peer installation and reporting for the benchmark suites.
