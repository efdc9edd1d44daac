//! Release builds of the `tangency` command, of this tree or of any revision.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{peak_memory_of, root, run};

/// A built command.
#[derive(Clone, Debug)]
pub struct Program {
    tree: PathBuf,
    file: PathBuf,
}

/// A finished run of a scene.
#[derive(Clone, Debug)]
pub struct Run {
    /// Those spent on steps, without reading and writing.
    pub seconds: f64,
    /// Those of the whole command.
    pub wall_seconds: f64,
    /// Its output, until the same program runs again.
    pub folder: PathBuf,
    /// Its `summary.json`.
    pub summary: Value,
    /// The most memory that it was seen to hold; known on Linux only.
    pub peak_bytes: Option<f64>,
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} steps, {} iterations",
            self.summary["steps"], self.summary["iterations"]
        )
    }
}

impl Program {
    /// Builds the working tree.
    pub fn current() -> Result<Self> {
        Self::build(&root())
    }

    /// Builds a git revision under `target/revisions`, once.
    pub fn at_revision(revision: &str) -> Result<Self> {
        let git = |folder: &Path, arguments: &[&str]| {
            run(Command::new("git").current_dir(folder).args(arguments))
        };
        let commit = git(
            &root(),
            &[
                "rev-parse",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ],
        )?;
        let folder = format!("target/revisions/{}", commit.trim());
        if !root().join(&folder).exists() {
            git(
                &root(),
                &[
                    "clone",
                    "--quiet",
                    "--shared",
                    "--no-checkout",
                    ".",
                    &folder,
                ],
            )?;
        }
        git(
            &root().join(&folder),
            &["checkout", "--quiet", "--detach", commit.trim()],
        )?;
        Self::build(&root().join(folder))
    }

    fn build(tree: &Path) -> Result<Self> {
        let arguments = "build --quiet --release --package tangency-cli --target-dir target";
        run(Command::new(env!("CARGO"))
            .current_dir(tree)
            .args(arguments.split(' ')))?;
        Ok(Self {
            tree: tree.to_owned(),
            file: tree.join("target/release/tangency"),
        })
    }

    /// Draws a frame of a run, with these further arguments.
    pub fn picture(&self, of: &Run, file: &Path, arguments: &str) -> Result<()> {
        run(Command::new(&self.file)
            .arg("picture")
            .arg(&of.folder)
            .arg("--out")
            .arg(file)
            .args(arguments.split(' ')))
        .map(drop)
    }

    /// Runs a scene with these keys set. A relative path is one within the program's own tree.
    pub fn run(&self, scene: &Path, threads: usize, keys: &[&str]) -> Result<Run> {
        let folder = self.file.with_file_name("bench.out");
        let mut command = Command::new(&self.file);
        command
            .arg("run")
            .arg(self.tree.join(scene))
            .arg("--out")
            .arg(&folder);
        command.args(["--overwrite", "--threads", &threads.to_string()]);
        command.args(
            keys.iter()
                .chain(&["output.pictures=false"])
                .flat_map(|key| ["--set", key]),
        );
        let start = Instant::now();
        let (mut child, mut peak) = (command.stdout(Stdio::null()).spawn()?, None);
        while child.try_wait()?.is_none() {
            peak = peak.max(peak_memory_of(child.id()));
            thread::sleep(Duration::from_millis(20));
        }
        ensure!(child.wait()?.success(), "{command:?} failed");
        let wall_seconds = start.elapsed().as_secs_f64();
        let summary: Value = serde_json::from_slice(&fs::read(folder.join("summary.json"))?)?;
        let seconds = summary["solve_seconds"]
            .as_f64()
            .context("the summary has no solve_seconds")?;
        Ok(Run {
            seconds,
            wall_seconds,
            folder,
            summary,
            peak_bytes: peak.map(|bytes| bytes as f64),
        })
    }
}
