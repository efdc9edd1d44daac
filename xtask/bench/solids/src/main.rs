//! A pneumatic finger and a tube, beside CalculiX and on finer meshes.

use std::fs;

use anyhow::{Context, Result};
use bench_harness::{Options, Peers, Program, Row, Run, json_lines};
use serde_json::{Value, json};

/// The most Newton iterations for the whole ramp.
const ITERATIONS: u64 = 80;
/// The speed-ups of the whole solve, and of an iteration.
const SPEED_UPS: [f64; 2] = [10.0, 2.0];
/// The most that ten times the elements may multiply the memory by.
const MEMORY: f64 = 20.0;
/// The most that refining may move the finger's tip, in percent.
const CHANGE: f64 = 3.0;

struct Suite {
    options: Options,
    threads: usize,
    ours: Program,
    peers: Peers,
}

/// The last displacement of the scene's one probe.
fn tip(run: &Run) -> Result<Vec<f64>> {
    let table = fs::read_to_string(run.folder.join("probes.csv"))?;
    let last = table.lines().last().context("there is no probe")?;
    last.split(',')
        .skip(6)
        .take(3)
        .map(|cell| Ok(cell.parse()?))
        .collect()
}

/// How far a displacement is from `reference`, in percent: downwards, and as a vector.
fn departure(moved: &[f64], reference: &[f64]) -> [f64; 2] {
    let length =
        |parts: &mut dyn Iterator<Item = f64>| parts.map(|part| part * part).sum::<f64>().sqrt();
    let apart = length(&mut moved.iter().zip(reference).map(|(a, b)| a - b))
        / length(&mut reference.iter().copied());
    [100.0 * (moved[1] / reference[1] - 1.0), 100.0 * apart]
}

impl Suite {
    fn report(
        &self,
        workload: &str,
        ours_s: f64,
        peer: Option<f64>,
        target: Option<f64>,
        figures: &Value,
    ) {
        let peer = peer.map(|seconds| ("calculix", seconds));
        let row = Row {
            suite: "solids",
            workload,
            threads: self.threads,
            ours_s,
            peer,
            target,
        };
        self.options.report_with(&row, figures);
    }

    fn run(&self, name: &str, keys: &[&str]) -> Result<(Run, Vec<f64>)> {
        let run = self.ours.run(
            &self.peers.path(&format!("scenes/{name}.toml")),
            self.threads,
            keys,
        )?;
        let moved = tip(&run)?;
        Ok((run, moved))
    }

    /// `recorded` has the flags that CalculiX needs.
    fn beside_calculix(&self, name: &str, recorded: &Value) -> Result<()> {
        let (ours, moved) = self.run(name, &[])?;
        let mut script =
            self.peers
                .python("calculix", &["numpy", "meshio"], "calculix_bench.py")?;
        script
            .arg(self.peers.path(&format!("scenes/{name}.toml")))
            .args(["--threads", &self.threads.to_string()]);
        script.args(
            recorded["flags"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str),
        );
        let report = json_lines(&mut script)?
            .pop()
            .context("CalculiX printed no result")?;
        let number = |value: &Value| value.as_f64().context("a figure is missing");
        let (seconds, iterations) = (
            number(&report["wall_s"])?,
            [
                number(&ours.summary["iterations"])?,
                number(&report["iterations"])?,
            ],
        );
        let theirs: Vec<f64> = serde_json::from_value(report["probes"]["tip"].clone())?;
        let [fall, apart] = departure(&moved, &theirs);
        let figures = json!({
            "solver": report["solver"],
            "iterations": iterations[0],
            "iterations_most": ITERATIONS,
            "peer_iterations": iterations[1],
            "fall_percent": fall,
            "apart_percent": apart,
        });
        self.report(
            &format!("{name}/whole"),
            ours.seconds,
            Some(seconds),
            Some(SPEED_UPS[0]),
            &figures,
        );
        self.report(
            &format!("{name}/iteration"),
            ours.seconds / iterations[0],
            Some(seconds / iterations[1]),
            Some(SPEED_UPS[1]),
            &Value::Null,
        );
        Ok(())
    }

    /// With each element cut into eight.
    fn refined(&self, name: &str) -> Result<()> {
        let (coarse, reference) = self.run(name, &[])?;
        let (fine, moved) = self.run(name, &[&format!("body.{name}.refine=1")])?;
        let ([fall, apart], most) = (
            departure(&moved, &reference),
            (name == "finger").then_some(CHANGE),
        );
        let memory = fine.peak_bytes.zip(coarse.peak_bytes);
        let figures = json!({
            "iterations": fine.summary["iterations"],
            "memory_mb": fine.peak_bytes.map(|bytes| bytes / 1e6),
            // By the same power, for ten times the elements.
            "memory_growth": memory.map(|(fine, coarse)| (fine / coarse).powf(10_f64.log(8.0))),
            "memory_growth_most": MEMORY,
            "fall_percent": fall,
            "fall_percent_most": most,
            "apart_percent": apart,
            "apart_percent_most": most,
        });
        self.report(
            &format!("{name}/refined"),
            fine.seconds,
            None,
            None,
            &figures,
        );
        Ok(())
    }
}

fn main() -> Result<()> {
    let options = Options::from_command_line();
    let Some(peers) = options.peers() else {
        options.note("the solids are skipped; they are in the folder given to --peers");
        return Ok(());
    };
    let recorded: Value = serde_json::from_slice(&fs::read(peers.path("scenes/calculix.json"))?)?;
    let suite = Suite {
        threads: options.thread_counts(&[1])[0],
        options,
        ours: Program::current()?,
        peers,
    };
    for name in ["tube", "finger"] {
        if suite.options.wants(&format!("{name}/whole")) {
            suite.beside_calculix(name, &recorded[format!("{name}.toml")])?;
        }
        if suite.options.wants(&format!("{name}/refined")) {
            suite.refined(name)?;
        }
    }
    Ok(())
}
