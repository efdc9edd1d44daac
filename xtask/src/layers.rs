//! A crate may depend only on crates of lower layers.

use anyhow::{Context, Result, ensure};

use crate::cargo::{Package, Workspace};

const LAYERS: &[&[&str]] = &[
    &["contact-math"],
    &[
        "barrier-core",
        "esp-quadrature",
        "broadphase-lbvh",
        "convex-support",
        "plane-forcefield",
        "contact-mesh",
    ],
    &["contact-detect", "deformable-model", "mesh-formats"],
    &["contact-model"],
    &["esp-potential", "deformable-xpbd", "deformable-implicit"],
    &["xpbd-gpu"],
    &["tangency"],
    &["tangency-cli"],
    &["plugin-example"],
];

fn layer(name: &str) -> Option<usize> {
    LAYERS.iter().position(|names| names.contains(&name))
}

pub(crate) fn check() -> Result<()> {
    Workspace::load()?
        .under("crates")
        .try_for_each(check_package)
}

fn check_package(package: &Package) -> Result<()> {
    let own = layer(&package.name)
        .with_context(|| format!("{} has no layer in {}", package.name, file!()))?;
    for dependency in package
        .dependencies
        .iter()
        .filter(|dependency| dependency.kind.as_deref() != Some("dev"))
    {
        if let Some(other) = layer(&dependency.name) {
            ensure!(
                other < own,
                "{} (layer {own}) may not depend on {} (layer {other})",
                package.name,
                dependency.name
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cargo::Dependency;

    fn allowed(name: &str, on: &str, kind: Option<&str>) -> bool {
        let dependencies = vec![Dependency {
            name: on.into(),
            kind: kind.map(Into::into),
        }];
        check_package(&Package {
            name: name.into(),
            manifest_path: "Cargo.toml".into(),
            dependencies,
            publish: None,
        })
        .is_ok()
    }

    #[test]
    fn only_lower_layers_are_allowed_outside_tests() {
        assert!(allowed("esp-potential", "contact-model", None));
        assert!(!allowed("deformable-implicit", "esp-potential", None));
        assert!(!allowed("contact-math", "tangency", Some("build")));
        assert!(allowed("deformable-implicit", "esp-potential", Some("dev")));
        assert!(!allowed("unlisted", "serde", None));
    }
}
