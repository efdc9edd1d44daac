//! Whole scenes, from the first step to the last, through the `tangency` command.

mod gallery;
mod mechanisms;
mod real_time;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bench_harness::{Options, Peers, Program, Row, Run, json_lines, root};
use serde_json::{Value, json};

/// The bundled examples that take long enough to time.
const EXAMPLES: [&str; 7] = [
    "bullet", "chain", "cloth", "gripper", "spike", "squeeze", "stack",
];
/// Cells along a sheet, for 441 and 4356 vertices.
const SHEETS: [u32; 2] = [20, 65];
/// The most that the second may cost, over the first.
const MOST_GROWTH: f64 = 18.0;

struct Suite {
    options: Options,
    threads: usize,
    ours: Program,
    earlier: Option<Program>,
}

/// Its seconds for the drape, in one of its modes.
fn mujoco(peers: &Peers, mode: &str, threads: usize) -> Result<f64> {
    let mut script = peers.python("mujoco", &["numpy", "mujoco==4.2.0"], "scene_bench.py")?;
    script.args([
        "--peer",
        mode,
        "--duration",
        "3",
        "--threads",
        &threads.to_string(),
    ]);
    let report = (json_lines(&mut script)?.pop()).context("MuJoCo printed no result")?;
    ensure!(
        report["right_motion"] == true,
        "MuJoCo's sheet moved otherwise: {report}"
    );
    report["solve_s"].as_f64().context("MuJoCo gave no time")
}

/// The figures of a run beside a `smaller` one, whose time it then replaces.
fn growth(smaller: &mut Option<f64>, run: &Run, most: f64) -> Value {
    match smaller.replace(run.seconds) {
        Some(seconds) => json!({ "growth": run.seconds / seconds, "growth_most": most }),
        None => json!({}),
    }
}

impl Suite {
    fn report_on(
        &self,
        threads: usize,
        workload: &str,
        ours: &Run,
        peer: Option<(&str, f64)>,
        target: Option<f64>,
        mut figures: Value,
    ) {
        let [steps, iterations] = ["steps", "iterations"].map(|key| ours.summary[key].as_f64());
        figures["steps"] = steps.into();
        figures["iterations_a_step"] = iterations.zip(steps).map(|(all, steps)| all / steps).into();
        let row = Row {
            suite: "scenes",
            workload,
            threads,
            ours_s: ours.seconds,
            peer,
            target,
        };
        self.options.report_with(&row, &figures);
    }

    /// Times a scene on `threads`, beside the earlier revision if there is one.
    fn beside_earlier(
        &self,
        workload: &str,
        scene: &Path,
        (threads, keys): (usize, &[&str]),
        target: Option<f64>,
    ) -> Result<Option<Run>> {
        if !self.options.wants(workload) {
            return Ok(None);
        }
        let run = |program: &Program| program.run(scene, threads, keys);
        let (ours, earlier) = (
            run(&self.ours)?,
            self.earlier.as_ref().map(run).transpose()?,
        );
        let peer = (self.options.against.as_deref()).zip(earlier.as_ref().map(|run| run.seconds));
        self.report_on(threads, workload, &ours, peer, target, json!({}));
        earlier.inspect(|run| self.options.note(format!("  earlier: {run}")));
        Ok(Some(ours))
    }

    /// Likewise on the implicit solver.
    fn time(&self, name: &str, scene: PathBuf, target: Option<f64>) -> Result<Option<Run>> {
        let keys = ["solver.kind=implicit"];
        self.beside_earlier(
            &format!("{name}/implicit"),
            &scene,
            (self.threads, &keys),
            target,
        )
    }

    fn drape(&self, peers: &Peers) -> Result<()> {
        if let Some(ours) = self.time("drape", peers.path("scenes/drape.toml"), Some(5.0))? {
            let peer = ("mujoco-ipc", mujoco(peers, "mujoco-ipc", self.threads)?);
            self.report_on(
                self.threads,
                "drape/implicit/mujoco",
                &ours,
                Some(peer),
                Some(7.0),
                json!({}),
            );
        }
        Ok(())
    }

    /// The first second of the drape, on a coarse sheet and on one with ten times the vertices.
    fn sheets(&self, peers: &Peers) -> Result<()> {
        let mut smaller = None;
        for cells in SHEETS {
            let shape = format!("body.sheet.shape.sheet.cells=[{cells},{cells}]");
            let run = self.ours.run(
                &peers.path("scenes/drape.toml"),
                self.threads,
                &["time.duration=1", &shape],
            )?;
            let figures = growth(&mut smaller, &run, MOST_GROWTH);
            self.report_on(
                self.threads,
                &format!("sheet{cells}/implicit"),
                &run,
                None,
                None,
                figures,
            );
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let options = Options::from_command_line();
    let earlier = options
        .against
        .as_deref()
        .map(Program::at_revision)
        .transpose()?;
    let threads = options.thread_counts(&[1])[0];
    let suite = Suite {
        options,
        threads,
        ours: Program::current()?,
        earlier,
    };
    for name in EXAMPLES {
        let scene = PathBuf::from(format!("crates/tangency-cli/scenes/{name}.toml"));
        // Each side has its own chain: release 0.1.0 has linear elements only, and no key that asks for them.
        let scene = if name == "chain" {
            scene
        } else {
            root().join(scene)
        };
        suite.time(name, scene, None)?;
    }
    if suite.options.wants("gallery") {
        suite.gallery()?;
    }
    let Some(peers) = suite.options.peers() else {
        suite
            .options
            .note("the other scenes are skipped; they are in the folder given to --peers");
        return Ok(());
    };
    suite.real_time(&peers)?;
    suite.mechanisms(&peers)?;
    suite.time("twist", peers.path("scenes/twist.toml"), None)?;
    if suite.options.wants("sheets/implicit") {
        suite.sheets(&peers)?;
    }
    suite.drape(&peers)
}
