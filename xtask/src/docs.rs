//! Rustdoc, and the pages that are generated from the sources.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Scope, Workspace};
use crate::{api_list, api_map};

pub(crate) fn run(check: bool, scope: Scope) -> Result<()> {
    let workspace = Workspace::load()?;
    let packages = scope.selection();
    let mut rustdoc = cargo::command(&format!("doc {packages} --no-deps --lib"));
    cargo::run(rustdoc.env("RUSTDOCFLAGS", "--deny warnings"))?;
    let rustdoc = workspace.target_directory.join("doc");
    for package in workspace.under("crates") {
        if package.publish.is_none() && scope.covers(&package.name) {
            list_api(&package.name, &rustdoc, check)?;
        }
        let source = package.manifest_path.with_file_name("api-map.toml");
        if source.exists() {
            let page = api_map::render(&package.name, &fs::read_to_string(&source)?, &rustdoc)
                .with_context(|| source.display().to_string())?;
            publish(
                &Path::new("docs/api-map")
                    .join(&package.name)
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

/// Brings a crate's list of signatures up to date, unless that would drop one.
fn list_api(package: &str, rustdoc: &Path, check: bool) -> Result<()> {
    let page = Path::new("docs/api").join(package).with_extension("txt");
    let lines = api_list::lines(package, rustdoc)?;
    let released = fs::read_to_string(cargo::root().join(&page)).unwrap_or_default();
    let gone: Vec<_> = released
        .lines()
        .filter(|&line| !lines.contains(line))
        .collect();
    ensure!(
        gone.is_empty(),
        "these have gone or changed; if no program can tell, remove them from {}:\n{}",
        page.display(),
        gone.join("\n")
    );
    publish(
        &page,
        &String::from_iter(lines.into_iter().map(|line| line + "\n")),
        check,
    )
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
