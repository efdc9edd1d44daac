//! Runs coal's benchmark and reads its results.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bench_harness::{Options, Peers, json_lines};

use crate::SECONDS;
use crate::workloads::Timing;

/// coal, and the Eigen headers that its wheel is built with.
const REQUIREMENTS: &[&str] = &["coal==3.0.3", "cmeel-eigen==3.4.1"];
/// Our one cold query stands against the fastest of these.
const COLD_GJK: &[&str] = &["gjk", "gjk_nesterov", "gjk_centre_guess"];

pub(crate) struct Coal {
    command: Command,
    /// The least seconds per query so far and the checksum, by `workload/shape`.
    results: BTreeMap<String, (f64, f64)>,
}

impl Coal {
    pub(crate) fn new(peers: &Peers, options: &Options) -> Result<Self> {
        let mut command = peers.python("coal", REQUIREMENTS, "coal_bench.py")?;
        let site = Command::new(command.get_program())
            .args([
                "-c",
                "import sysconfig; print(sysconfig.get_path('purelib'))",
            ])
            .output()?;
        let eigen = format!(
            "{}/cmeel.prefix/include/eigen3",
            str::from_utf8(&site.stdout)?.trim()
        );
        command.env("EIGEN3_INCLUDE_DIR", eigen);
        command.env("XDG_CACHE_HOME", peers.scratch("coal/cache")?);
        // A filter such as `gjk/` would hide the other cold rows.
        if let Some(only) = options.only.as_ref().filter(|only| !only.contains("k/")) {
            command.args(["--filter", only]);
        }
        command.args(["--seconds", &SECONDS.to_string()]);
        Ok(Self {
            command,
            results: BTreeMap::new(),
        })
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        for row in json_lines(&mut self.command)? {
            let fields = row["name"]
                .as_str()
                .zip(row["ns_min"].as_f64().zip(row["checksum"].as_f64()));
            let (name, (nanoseconds, checksum)) =
                fields.context("a row of coal's lacks a field")?;
            let (least, _) = self
                .results
                .entry(name.to_owned())
                .or_insert((f64::INFINITY, checksum));
            *least = least.min(nanoseconds * 1e-9);
        }
        Ok(())
    }

    /// coal's time for the same workload. Fails if the checksums differ.
    pub(crate) fn seconds_if_agreeing(&self, ours: &Timing) -> Result<f64> {
        let tolerance = match ours.workload {
            "patch" | "collide_patch" => 1e-2,
            "gjk" | "gjk_warm" | "epa" => 3e-3,
            _ => 1e-6,
        };
        let rivals = if ours.workload == "gjk" {
            COLD_GJK
        } else {
            &[ours.workload]
        };
        let mut least = f64::INFINITY;
        for rival in rivals {
            let name = format!("{rival}/{}", ours.shape);
            let &(seconds, checksum) = self
                .results
                .get(&name)
                .with_context(|| format!("coal did not run {name}"))?;
            ensure!(
                (ours.checksum - checksum).abs() <= tolerance,
                "{name}: our checksum is {}, coal's {checksum}",
                ours.checksum
            );
            least = least.min(seconds);
        }
        Ok(least)
    }
}
