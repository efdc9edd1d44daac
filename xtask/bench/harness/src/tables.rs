//! Fills the layouts of `xtask/bench/tables.md` with the recorded rows, and puts them in their pages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};

use crate::results::Results;
use crate::{figures, root};

const LAYOUTS: &str = "xtask/bench/tables.md";

/// Brings every generated table up to date with the recorded rows.
pub fn write_tables() -> Result<()> {
    for (path, text) in stale_pages()? {
        fs::write(root().join(&path), text).context(path)?;
    }
    Ok(())
}

/// The path and the new text of each page that would change.
fn stale_pages() -> Result<BTreeMap<String, String>> {
    let read = |path: &str| {
        let text = fs::read_to_string(root().join(path)).context(path.to_owned())?;
        anyhow::Ok(text.replace("\r\n", "\n"))
    };
    let (results, mut pages) = (Results::load()?, BTreeMap::new());
    for section in read(LAYOUTS)?.split("\n## ").skip(1) {
        let (title, layout) = section.split_once('\n').unwrap_or((section, ""));
        let (path, name) = (title.split_once(": "))
            .with_context(|| format!("{LAYOUTS}: `{title}` is not `PAGE: REGION`"))?;
        let table = fill(layout.trim(), &results).with_context(|| format!("{LAYOUTS}: {title}"))?;
        let old = pages.remove(path).map_or_else(|| read(path), Ok)?;
        let new = replace_region(&old, name, &table).context(path.to_owned())?;
        if new != read(path)? {
            pages.insert(path.to_owned(), new);
        }
    }
    Ok(pages)
}

fn replace_region(page: &str, name: &str, text: &str) -> Result<String> {
    let (start, end) = (format!("<!-- bench: {name} -->\n"), "<!-- end -->");
    let (before, rest) =
        (page.split_once(&start)).with_context(|| format!("there is no `{}`", start.trim_end()))?;
    let (_, after) = (rest.split_once(end))
        .filter(|(old, _)| !old.contains("<!--"))
        .with_context(|| format!("the region `{name}` lacks its `{end}`"))?;
    Ok([before, &start, text, end, after].concat())
}

/// A table, and under it the processors that its rows ran on.
fn fill(layout: &str, results: &Results) -> Result<String> {
    let (mut table, mut cpus) = (String::new(), BTreeSet::new());
    for line in layout.lines().flat_map(repeat) {
        let mut parts = line.split('{');
        table.extend(parts.next());
        let mut rows = Vec::new();
        for part in parts {
            let (cell, rest) = part.split_once('}').context("a `{` is not closed")?;
            let mut words = cell.split(' ').peekable();
            if let Some(key) = words.next_if(|word| word.contains('@')) {
                rows = results.matching(key);
                cpus.extend(rows.iter().filter_map(|row| row["cpu"].as_str()));
            }
            let shown = Vec::from_iter(words.filter_map(|name| figures::show(&rows, name)));
            table += &shown.join(", ");
            if shown.is_empty() {
                table += "–";
            }
            table += rest;
        }
        table += "\n";
    }
    if !cpus.is_empty() {
        table += &format!("\nCPU: {}.\n", Vec::from_iter(cpus).join("; "));
    }
    Ok(table)
}

/// `| $ | for a b` stands for `| a |` and `| b |`.
fn repeat(line: &str) -> Vec<String> {
    let Some((row, words)) = line.split_once("| for ") else {
        return vec![line.to_owned()];
    };
    let rows = words.split(' ').map(|word| row.replace('$', word) + "|");
    rows.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Results, fill, replace_region, stale_pages};

    #[test]
    fn only_the_named_region_is_rewritten() {
        let page = |b| {
            format!(
                "<!-- bench: a -->\n1\n<!-- end -->\nProse\n<!-- bench: b -->\n{b}<!-- end -->\n"
            )
        };
        assert_eq!(replace_region(&page(""), "b", "2\n").unwrap(), page("2\n"));
        assert_eq!(replace_region(&page("2\n"), "b", "").unwrap(), page(""));
        assert!(replace_region(&page(""), "c", "").is_err());
        let unclosed = page("").replacen("<!-- end -->", "", 1);
        assert!(replace_region(&unclosed, "a", "").is_err());
    }

    #[test]
    fn rows_are_updated_by_key_and_show_losses_and_misses() {
        let mut results = Results::default();
        for (workload, speedup) in [("a", 3.0), ("b", 0.25), ("a", 12.0)] {
            assert!(results.update(json!({
                "suite": "s", "workload": workload, "threads": 1, "ours_s": 0.012_345, "cpu": "Z80",
                "peer": "p", "speedup": speedup, "target": 2, "growth": speedup, "growth_most": 10,
            })));
        }
        assert!(!results.update(json!({"suite": "s", "workload": "b", "threads": 1, "ours_s": 1})));
        let layout = "| $ | {s/$@1 ours_s speedup} | {growth} | for a b c\n{s/*@1 verdict}";
        assert_eq!(
            fill(layout, &results).unwrap(),
            "| a | 12.3 ms, 12× | *12×* |\n| b | 12.3 ms, *4.0× slower* | 0.25× |\n| c | – | – |\n\
             4.0× **slower** to 12× faster\n\nCPU: Z80.\n"
        );
    }

    #[test]
    fn the_pages_hold_the_recorded_rows() {
        let stale = Vec::from_iter(stale_pages().unwrap().into_keys());
        assert!(
            stale.is_empty(),
            "run `cargo xtask bench tables`: {stale:?}"
        );
    }
}
