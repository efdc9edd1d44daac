//! Runs coal's benchmark and reads its results.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bench_harness::{Options, Peers, json_lines};

use crate::workloads::Timing;

/// coal, and the Eigen headers that its wheel is built with.
const REQUIREMENTS: &[&str] = &["coal==3.0.3", "cmeel-eigen==3.4.1"];
/// Our one cold query stands against the fastest of these.
const COLD_GJK: &[&str] = &["gjk", "gjk_nesterov", "gjk_centre_guess"];

/// Seconds per query and checksum, by `workload/shape`.
pub(crate) struct Coal(BTreeMap<String, (f64, f64)>);

impl Coal {
    pub(crate) fn run(peers: &Peers, options: &Options) -> Result<Self> {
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
        let rows = json_lines(&mut command)?.into_iter().map(|row| {
            let numbers = (row["ns_min"].as_f64()? * 1e-9, row["checksum"].as_f64()?);
            Some((row["name"].as_str()?.to_owned(), numbers))
        });
        rows.collect::<Option<_>>()
            .map(Self)
            .context("a row of coal's lacks a field")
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
                .0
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
