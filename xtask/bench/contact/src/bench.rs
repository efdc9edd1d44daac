//! One scene at one thread count: our clock, the peer's records and the report.

use anyhow::{Context, Result};
use bench_harness::{Options, Row, fastest, json_lines};
use serde_json::Value;

use crate::scene::Scene;

/// On both sides. A few short runs could all fall in one slow spell of the machine.
const MOST_RUNS: usize = 100;

pub(crate) struct Bench<'a> {
    pub(crate) options: &'a Options,
    pub(crate) scene: &'a Scene,
    pub(crate) threads: usize,
}

/// What ipc-toolkit took for some workloads together, and what each gave.
pub(crate) struct Toolkit {
    seconds: f64,
    records: Vec<Value>,
}

impl Bench<'_> {
    /// A `$` in `--only` stands for the end of the name.
    pub(crate) fn wants(&self, workload: &str) -> bool {
        self.options.wants(&(self.name(workload) + "$"))
    }

    /// The best of the runs that fit in a second, which is the peer's rule too. A run before them
    /// makes the allocations.
    pub(crate) fn time<T>(&self, mut work: impl FnMut() -> T) -> (f64, T) {
        work();
        fastest(MOST_RUNS, 1.0, work)
    }

    /// Runs workloads of `ipctk_bench.py` on this scene, if there are peers.
    pub(crate) fn toolkit(&self, workloads: &[&str]) -> Result<Option<Toolkit>> {
        let Some(peers) = self.options.peers() else {
            return Ok(None);
        };
        let mut command = peers.ipctk("ipctk_bench.py")?;
        command.arg("--meshes").arg(peers.path("meshes"));
        command.arg(format!("--threads={}", self.threads));
        command.arg(format!("--repeats={MOST_RUNS}"));
        command.arg(format!(
            "--only=^{}/({})$",
            self.scene.name,
            workloads.join("|")
        ));
        let lines = json_lines(&mut command)?;
        let mut toolkit = Toolkit {
            seconds: 0.0,
            records: Vec::new(),
        };
        for name in workloads.iter().map(|workload| self.name(workload)) {
            let record = lines.iter().find(|line| line["name"] == name);
            let record = record.with_context(|| format!("ipctk did not run {name}"))?;
            toolkit.seconds += record["min_s"].as_f64().context("ipctk gave no time")?;
            toolkit.records.push(record.clone());
        }
        Ok(Some(toolkit))
    }

    /// `peer` is a name and a time, and `target` the speed-up aimed at.
    pub(crate) fn report(
        &self,
        workload: &str,
        ours_s: f64,
        peer: Option<(&str, f64)>,
        target: f64,
    ) {
        let workload = &self.name(workload);
        let (threads, target) = (self.threads, Some(target));
        self.options.report(&Row {
            suite: "contact",
            workload,
            threads,
            ours_s,
            peer,
            target,
        });
    }

    fn name(&self, workload: &str) -> String {
        format!("{}/{workload}", self.scene.name)
    }
}

impl Toolkit {
    /// For [`Bench::report`].
    pub(crate) fn timing(&self) -> (&'static str, f64) {
        ("ipctk", self.seconds)
    }

    /// An entry of the result of the first workload that has it.
    pub(crate) fn result(&self, key: &str) -> Result<&Value> {
        let entry = self
            .records
            .iter()
            .find_map(|record| record["result"].get(key));
        entry.with_context(|| format!("ipctk gave no {key}"))
    }

    pub(crate) fn number(&self, key: &str) -> Result<f64> {
        self.result(key)?
            .as_f64()
            .with_context(|| format!("ipctk's {key} is no number"))
    }
}
