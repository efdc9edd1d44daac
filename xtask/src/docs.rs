//! Rustdoc, and the pages that are generated from the sources.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::api_map;
use crate::cargo::{self, Scope};

pub(crate) fn run(check: bool, scope: Scope) -> Result<()> {
    let workspace = cargo::workspace()?;
    let packages = scope.selection();
    let mut rustdoc = cargo::command(&format!("doc {packages} --no-deps --lib"));
    cargo::run(rustdoc.env("RUSTDOCFLAGS", "--deny warnings"))?;
    let rustdoc = workspace.target_directory.as_std_path().join("doc");
    for package in cargo::under(&workspace, "crates") {
        let source = package.manifest_path.with_file_name("api-map.toml");
        if source.exists() {
            let page = api_map::render(&package.name, &fs::read_to_string(&source)?, &rustdoc)
                .with_context(|| source.clone())?;
            publish(
                &Path::new("docs/api-map")
                    .join(package.name.as_str())
                    .with_extension("md"),
                &page,
                check,
            )?;
        }
    }
    // These tests compare the pages on scenes with the product, or rewrite them.
    let mut pages = cargo::command(&format!("test {packages} --test all pages::"));
    cargo::run(pages.envs((!check).then_some(("TANGENCY_WRITE_PAGES", "1"))))
}

/// Writes a generated page, or with `check` fails if that would change it.
fn publish(page: &Path, text: &str, check: bool) -> Result<()> {
    let path = cargo::root().join(page);
    if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
        return Ok(());
    }
    ensure!(
        !check,
        "{} is stale: run `cargo xtask docs`",
        page.display()
    );
    fs::create_dir_all(path.parent().context("a page lies in a folder")?)?;
    Ok(fs::write(path, text)?)
}
