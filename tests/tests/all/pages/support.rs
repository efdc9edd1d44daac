//! What each solver supports, as the table of known answers finds it.

use std::fmt::Write;

const PREFACE: &str = "# What each solver supports

Whatever a scene can say works on both solvers, or is refused or reported by name. `cargo xtask docs` generates this
page by running a small scene for each row on each solver. \"yes\" means that the result matches a closed form, at a
strain of 50% or more for a material: within 1.5% on the implicit solver, and 5% on XPBD. The two solvers also end in the same
shape, and the derivatives match finite differences. Anything else quotes what the solver said.

| Feature | Implicit | XPBD |
|---|---|---|
";

pub(super) fn page() -> String {
    let mut page = PREFACE.to_owned();
    for (feature, [implicit, xpbd]) in crate::physics::verdicts() {
        writeln!(page, "| {feature} | {implicit} | {xpbd} |").unwrap();
    }
    page + "\nPlugins: shapes, force fields and compliant constraints run on both, barriers and contact models on the implicit\nsolver, and rigid constraints on XPBD.\n"
}
