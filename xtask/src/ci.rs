//! Everything that must hold before a change lands, cheapest first.

use anyhow::Result;

use crate::cargo::{self, Scope};
use crate::{cycles, docs, layers};

pub(crate) fn run(scope: Scope) -> Result<()> {
    layers::check()?;
    cycles::check()?;
    let packages = scope.selection();
    for step in [
        "fmt --all --check",
        &format!("clippy --locked {packages} --all-targets -- --deny warnings"),
        &format!("test --locked {packages} --no-fail-fast"),
    ] {
        eprintln!("== cargo {step}");
        cargo::run(&mut cargo::command(step))?;
    }
    docs::run(true, scope)
}
