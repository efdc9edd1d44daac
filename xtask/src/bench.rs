//! Starts the benchmark suites: the packages `bench-SUITE`, and each crate's divan benches.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cargo::{self, Scope};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder of xtask/bench, `micro`, or `tables` to rewrite those from the recorded rows [default: all but `gpu`]
    suite: Option<String>,
    /// The folder that holds peers/, meshes/ and scenes/; runs the peers beside us
    #[arg(long, value_name = "SHARED_DIR")]
    peers: Option<PathBuf>,
    /// A git revision to build and time as well, in the suite `scenes`
    #[arg(long, value_name = "REVISION")]
    against: Option<String>,
    /// Threads on both sides [default: the suite's own]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// Print one JSON object per comparison
    #[arg(long)]
    json: bool,
    /// Run only the workloads whose name contains this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Put each row in the tables of the manual and the README, and leave the other rows as they are
    #[arg(long)]
    record: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let workspace = cargo::workspace()?;
    let packages = cargo::under(&workspace, "xtask/bench")
        .filter_map(|package| package.name.strip_prefix("bench-"));
    let mut suites: Vec<_> = packages
        .filter(|&suite| suite != "harness")
        .chain(["micro", "tables"])
        .collect();
    if let Some(suite) = &arguments.suite {
        ensure!(
            suites.contains(&suite.as_str()),
            "there is no suite `{suite}`; the suites are {}",
            suites.join(", ")
        );
        suites = vec![suite];
    } else {
        // `micro` has no table.
        let left_out = if arguments.record { "micro" } else { "tables" };
        suites.retain(|&suite| suite != "gpu" && suite != left_out);
    }
    let mut failed = Vec::new();
    for suite in suites {
        let outcome = match suite {
            "micro" => micro(arguments),
            "tables" => bench_harness::write_tables(),
            _ => compare(suite, arguments),
        };
        if let Err(error) = outcome {
            eprintln!("Error: {error:#}");
            failed.push(suite);
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn compare(suite: &str, arguments: &Arguments) -> Result<()> {
    let mut command = cargo::command(&format!("run --quiet --release --package bench-{suite} --"));
    if let Some(peers) = &arguments.peers {
        command.arg("--peers").arg(std::path::absolute(peers)?);
    }
    command.args(
        arguments
            .threads
            .map(|threads| format!("--threads={threads}")),
    );
    command.args(
        arguments
            .against
            .as_ref()
            .map(|revision| format!("--against={revision}")),
    );
    command.args(arguments.only.as_ref().map(|only| format!("--only={only}")));
    command.args(arguments.record.then_some("--record"));
    cargo::run(command.args(arguments.json.then_some("--json")))
}

fn micro(arguments: &Arguments) -> Result<()> {
    let packages = Scope::default().selection();
    let mut command = cargo::command(&format!("bench --quiet {packages} --bench * --"));
    command.args(&arguments.only);
    command.envs(
        arguments
            .threads
            .map(|threads| ("RAYON_NUM_THREADS", threads.to_string())),
    );
    if arguments.json {
        // divan prints tables and has no peer, so it has no place among the JSON lines.
        command.stdout(std::io::stderr());
    }
    cargo::run(&mut command)
}
