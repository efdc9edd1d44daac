//! Everything that must hold before a change lands, cheapest first.

use anyhow::Result;

use crate::{cargo, docs, layers};

pub(crate) fn run() -> Result<()> {
    layers::check()?;
    for step in [
        "fmt --all --check",
        "clippy --locked --workspace --all-targets --all-features -- --deny warnings",
        "test --locked --workspace --no-fail-fast",
    ] {
        eprintln!("== cargo {step}");
        cargo::run(&mut cargo::command(step))?;
    }
    docs::run(true)
}
