//! The last recorded row of each workload and thread count, in `xtask/bench/results.jsonl`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::root;

const FILE: &str = "xtask/bench/results.jsonl";

/// Rows by `suite/workload@threads`. Each is its `--json` line, with its figures and `cpu`.
#[derive(Debug, Default)]
pub(crate) struct Results(BTreeMap<String, Value>);

fn key(row: &Value) -> String {
    let [suite, workload] = ["suite", "workload"].map(|name| row[name].as_str().unwrap_or("?"));
    format!("{suite}/{workload}@{}", row["threads"])
}

impl Results {
    pub(crate) fn load() -> Result<Self> {
        let text = fs::read_to_string(root().join(FILE)).context(FILE)?;
        let mut results = Self::default();
        for line in text.lines() {
            let row = serde_json::from_str(line).context(FILE)?;
            results.0.insert(key(&row), row);
        }
        Ok(results)
    }

    pub(crate) fn save(&self) -> Result<()> {
        let lines = String::from_iter(self.0.values().map(|row| format!("{row}\n")));
        fs::write(root().join(FILE), lines).context(FILE)
    }

    /// Replaces the row of the same key. A comparison whose peer did not run is refused.
    pub(crate) fn update(&mut self, row: Value) -> bool {
        let key = key(&row);
        let had_peer = self.0.get(&key).is_some_and(|old| !old["peer"].is_null());
        let is_whole = !row["peer"].is_null() || row["target"].is_null() && !had_peer;
        if is_whole {
            self.0.insert(key, row);
        }
        is_whole
    }

    /// The rows of a key, in which one `*` stands for any text.
    pub(crate) fn matching(&self, pattern: &str) -> Vec<&Value> {
        let matches = |key: &str| match pattern.split_once('*') {
            Some((head, tail)) => key.starts_with(head) && key.ends_with(tail),
            None => key == pattern,
        };
        let rows = self.0.iter().filter(|(key, _)| matches(key));
        rows.map(|(_, row)| row).collect()
    }
}

/// This machine's processor; named on Linux only.
pub(crate) fn cpu() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "))
        .map_or(std::env::consts::ARCH, |(_, name)| name);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let kind = if info.contains(" hypervisor") {
        "virtual cores"
    } else {
        "cores"
    };
    format!("{name} with {cores} {kind}")
}
