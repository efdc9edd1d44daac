//! How time and memory grow with ten times the triangles at the same contact density.
//!
//! Each measurement is a process of its own, so that its peak memory is that of one workload.

use std::process::Command;

use anyhow::{Context, Result};
use bench_harness::{Options, json_lines, peak_memory};
use serde_json::{Value, json};

/// Cells along a side of the two scenes: (203 / 64)² = 10.06.
pub(crate) const CELLS: [u32; 2] = [64, 203];
/// A scene just large enough to learn the names of the workloads from.
const FEW_CELLS: u32 = 4;
const MOST_GROWTH: f64 = 13.0;

pub(crate) fn run(options: &Options) -> Result<()> {
    let rows = in_own_process(FEW_CELLS, 1, "/")?;
    let names = rows
        .iter()
        .filter_map(|row| row["workload"].as_str()?.split_once('/'));
    for (_, workload) in names.filter(|(_, workload)| options.wants(&format!("tenfold/{workload}")))
    {
        for threads in options.thread_counts(&[1, 2]) {
            let [small, large] = CELLS.map(|cells| Cost::of(workload, cells, threads));
            let (small, large) = (small?, large?);
            let time = growth(
                "time",
                [small.seconds, large.seconds].map(|s| s * 1e3),
                "ms",
            );
            let memory = small
                .bytes
                .zip(large.bytes)
                .map_or_else(String::new, |(small, large)| {
                    growth("memory", [small / 1e6, large / 1e6], "MB")
                });
            options.note(format_args!(
                "tenfold/{workload:<32} {threads:>2} thr{time}{memory}"
            ));
        }
    }
    Ok(())
}

/// The line that [`Cost::of`] reads.
pub(crate) fn print_memory_since(before: Option<u64>) {
    let bytes = peak_memory().zip(before).map(|(now, before)| now - before);
    println!("{}", json!({ "bytes": bytes }));
}

struct Cost {
    seconds: f64,
    /// Resident, the mesh included. Not every system tells.
    bytes: Option<f64>,
}

impl Cost {
    fn of(workload: &str, cells: u32, threads: usize) -> Result<Self> {
        let lines = in_own_process(cells, threads, &format!("/{workload}"))?;
        let first = |key: &str| lines.iter().find_map(|line| line[key].as_f64());
        Ok(Self {
            seconds: first("ours_s").context("the workload did not run")?,
            bytes: first("bytes"),
        })
    }
}

fn in_own_process(cells: u32, threads: usize, only: &str) -> Result<Vec<Value>> {
    let arguments = [
        format!("--cells={cells}"),
        format!("--threads={threads}"),
        format!("--only={only}"),
    ];
    json_lines(
        Command::new(std::env::current_exe()?)
            .arg("--json")
            .args(arguments),
    )
}

fn growth(what: &str, [small, large]: [f64; 2], unit: &str) -> String {
    let ratio = large / small;
    let verdict = if ratio <= MOST_GROWTH {
        "met"
    } else {
        "MISSED"
    };
    format!("  {what} {small:6.2} to {large:7.2} {unit} {ratio:5.1}x {verdict}")
}
