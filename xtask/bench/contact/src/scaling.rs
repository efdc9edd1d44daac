//! How time and memory grow with ten times the triangles at the same contact density.
//!
//! Each measurement is a process of its own, so that its peak memory is that of one workload.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use bench_harness::{Options, Row, json_lines, peak_memory};
use serde_json::json;

/// Cells along a side of the two scenes: (203 / 64)² = 10.06.
pub(crate) const CELLS: [u32; 2] = [64, 203];
const WORKLOADS: [&str; 7] = [
    "lbvh_build_static",
    "lbvh_detect_static",
    "lbvh_detect_swept",
    "step_size",
    "has_intersections",
    "ipc_total",
    "esp_total",
];
/// The two sizes take turns, so that a slow spell of the machine does not fall on one alone.
const ROUNDS: usize = 3;
const BUDGET_S: f64 = 4.0;
const MOST_GROWTH: f64 = 13.0;

pub(crate) fn run(options: &Options) -> Result<()> {
    for workload in WORKLOADS
        .into_iter()
        .filter(|workload| options.wants(&format!("tenfold/{workload}$")))
    {
        for threads in options.thread_counts(&[1, 2]) {
            let [small, large] = least_costs(workload, threads)?;
            let row = Row {
                suite: "contact",
                workload: &format!("tenfold/{workload}"),
                threads,
                ours_s: large.seconds,
                peer: None,
                target: None,
            };
            let memory = large.bytes.zip(small.bytes);
            let figures = json!({
                "growth": large.seconds / small.seconds,
                "growth_most": MOST_GROWTH,
                "memory_mb": large.bytes.map(|bytes| bytes / 1e6),
                "memory_growth": memory.map(|(large, small)| large / small),
                "memory_growth_most": MOST_GROWTH,
            });
            options.report_with(&row, &figures);
        }
    }
    Ok(())
}

fn least_costs(workload: &str, threads: usize) -> Result<[Cost; 2]> {
    let start = Instant::now();
    let round = || {
        anyhow::Ok([
            Cost::of(workload, CELLS[0], threads)?,
            Cost::of(workload, CELLS[1], threads)?,
        ])
    };
    let mut least = round()?;
    for _ in (1..ROUNDS).take_while(|_| start.elapsed().as_secs_f64() < BUDGET_S) {
        for (least, cost) in least.iter_mut().zip(round()?) {
            least.seconds = least.seconds.min(cost.seconds);
        }
    }
    Ok(least)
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
        let arguments = [
            format!("--cells={cells}"),
            format!("--threads={threads}"),
            format!("--only=/{workload}$"),
        ];
        let lines = json_lines(
            Command::new(std::env::current_exe()?)
                .arg("--json")
                .args(arguments),
        )?;
        let first = |key: &str| lines.iter().find_map(|line| line[key].as_f64());
        Ok(Self {
            seconds: first("ours_s").context("the workload did not run")?,
            bytes: first("bytes"),
        })
    }
}
