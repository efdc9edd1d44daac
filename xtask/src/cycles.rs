//! The top modules of a crate may not import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use walkdir::WalkDir;

use crate::cargo;

pub(crate) fn check() -> Result<()> {
    for package in cargo::under(&cargo::workspace()?, "crates") {
        let folder = package.manifest_path.with_file_name("src");
        let mut files = Vec::new();
        for entry in WalkDir::new(&folder) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs") {
                let name = path.strip_prefix(&folder)?.with_extension("");
                files.push((name, fs::read_to_string(path)?));
            }
        }
        check_crate(&files).with_context(|| package.name.to_string())?;
    }
    Ok(())
}

/// Takes each file's path below `src`, less its extension, and its text as rustfmt leaves it.
fn check_crate(files: &[(PathBuf, String)]) -> Result<()> {
    let ignored = Regex::new(r"//.*|#\[cfg\(test\)\]\nmod tests \{(?s:.*)")?;
    let export = Regex::new(r"(?m)^(?:pub\S* )?use (?:crate::)?(\w+)::([^;]*);")?;
    let import = Regex::new(r"\b(crate|super)::(\{[^;]*|\w+)")?;
    let (word, head) = (
        Regex::new(r"\w+")?,
        Regex::new(r"(\w+)(?:::\w+)*(?:::\{[^}]*\})?")?,
    );

    // The top module behind each name in the crate's root, and the names that each one uses.
    let (mut owners, mut uses) = (BTreeMap::new(), Vec::new());
    for (path, text) in files {
        let code = ignored.replace_all(text, "");
        let top = path.iter().next().unwrap_or_default().to_string_lossy();
        if top == "lib" {
            for found in export.captures_iter(&code) {
                for name in word.find_iter(&found[2]) {
                    owners
                        .entry(name.as_str().to_owned())
                        .or_insert(found[1].to_owned());
                }
            }
            continue;
        }
        owners.insert(top.to_string(), top.to_string());
        let is_top = path.iter().filter(|part| *part != "mod").count() == 1;
        for found in import.captures_iter(&code) {
            if is_top || &found[1] == "crate" {
                let names = head.captures_iter(&found[2]);
                uses.extend(names.map(|name| (top.to_string(), name[1].to_owned())));
            }
        }
    }
    let mut edges: BTreeSet<_> = uses
        .iter()
        .filter_map(|(from, name)| Some((from, owners.get(name).filter(|to| *to != from)?)))
        .collect();

    // An import is on no cycle if nothing leads to it, or nothing follows it.
    while !edges.is_empty() {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = edges.iter().copied().unzip();
        let count = edges.len();
        edges.retain(|(from, to)| targets.contains(from) && sources.contains(to));
        ensure!(edges.len() < count, "these imports form a cycle: {edges:?}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cycle_is_found_however_it_is_spelt() {
        let passes = |path: &str, text: &str| {
            let files = [
                ("lib", "pub use world::{Report, World};"),
                ("world", "use crate::island::Island; use crate::Report;"),
                ("island/mod", "use crate::body::Body;"),
                (path, text),
            ];
            super::check_crate(&files.map(|(path, text)| (path.into(), text.into()))).is_ok()
        };
        assert!(!passes("body", "use crate::world::World;"));
        assert!(!passes("body/mod", "use super::world;"));
        assert!(!passes("body/shape", "use crate::{Error, World};"));
        assert!(!passes("body", "fn new() { crate::World::new(); }"));
        assert!(passes("body/shape", "use super::world;"));
        assert!(passes("body", "/// See [`crate::World`]."));
        assert!(passes(
            "body",
            "#[cfg(test)]\nmod tests {\nuse crate::World; }"
        ));
    }
}
