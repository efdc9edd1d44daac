//! What every benchmark suite needs: its options, a clock, its peers, a report and the manual's tables.

mod figures;
mod peers;
mod program;
mod report;
mod results;
mod tables;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;

pub use peers::{Peers, json_lines};
pub use program::{Program, Run};
pub use report::Row;
pub use serde_json::json;
pub use tables::write_tables;

/// The command line of a suite, as `cargo xtask bench` passes it on.
#[derive(Clone, Debug, Parser)]
pub struct Options {
    /// The folder that holds peers/, meshes/ and scenes/.
    #[arg(long)]
    pub peers: Option<PathBuf>,
    /// A git revision to time as well, in suites that run whole scenes.
    #[arg(long)]
    pub against: Option<String>,
    /// Threads on both sides.
    #[arg(long)]
    pub threads: Option<NonZeroUsize>,
    /// Print one JSON object per comparison, and everything else on standard error.
    #[arg(long)]
    pub json: bool,
    /// Run only the workloads whose name contains this.
    #[arg(long)]
    pub only: Option<String>,
    /// Put each row in the tables of the manual and the README.
    #[arg(long)]
    pub record: bool,
}

impl Options {
    /// Reads the command line, or exits with its usage.
    pub fn from_command_line() -> Self {
        Self::parse()
    }

    /// The thread count asked for, or else the suite's defaults.
    pub fn thread_counts(&self, defaults: &[usize]) -> Vec<usize> {
        self.threads
            .map_or(defaults.to_vec(), |threads| vec![threads.get()])
    }

    /// Whether `--only` lets a workload run.
    pub fn wants(&self, workload: &str) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| workload.contains(only))
    }

    /// The peers, if `--peers` was given.
    pub fn peers(&self) -> Option<Peers> {
        self.peers.clone().map(Peers::new)
    }
}

/// Runs `work` in a rayon pool of its own.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?
        .install(work))
}

/// The least wall time of `work` in seconds, and its last result. It is repeated until `runs` runs
/// or `budget_s` seconds are spent, as the peers' scripts do; results are dropped off the clock.
pub fn fastest<T>(runs: usize, budget_s: f64, mut work: impl FnMut() -> T) -> (f64, T) {
    let (mut least, mut spent, mut done) = (Duration::MAX, Duration::ZERO, 0);
    loop {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        let elapsed = start.elapsed();
        (least, spent, done) = (least.min(elapsed), spent + elapsed, done + 1);
        if done >= runs || spent.as_secs_f64() >= budget_s {
            return (least.as_secs_f64(), result);
        }
    }
}

/// The most memory this process has held, in bytes; known on Linux only.
pub fn peak_memory() -> Option<u64> {
    peak_memory_of(std::process::id())
}

fn peak_memory_of(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// The top folder of the workspace.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

/// The standard output of a command that must succeed.
fn run(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
