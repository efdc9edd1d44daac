use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{root, run};

/// The peers' scripts and inputs. They may be read-only, so everything is installed under
/// `target/peers`, once.
#[derive(Clone, Debug)]
pub struct Peers {
    shared: PathBuf,
    installs: PathBuf,
}

impl Peers {
    /// With the scripts and inputs that lie in `shared`.
    pub fn new(shared: PathBuf) -> Self {
        Self {
            // Peers run in other folders.
            shared: std::path::absolute(&shared).unwrap_or(shared),
            installs: root().join("target/peers"),
        }
    }

    /// A path within the folder given to `--peers`, such as `meshes/bunny.ply`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.shared.join(relative)
    }

    /// A folder under `target/peers` for a peer's builds, caches or output.
    pub fn scratch(&self, name: &str) -> Result<PathBuf> {
        let folder = self.installs.join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder.canonicalize()?)
    }

    /// A command that runs a script of `peers/` in the named virtual environment, after installing
    /// the pip requirements there.
    pub fn python(
        &self,
        environment: &str,
        requirements: &[&str],
        script: &str,
    ) -> Result<Command> {
        let mut command = self.interpreter(environment, requirements)?;
        command.arg("-B").arg(self.path("peers").join(script));
        Ok(command)
    }

    /// The bare interpreter of such an environment. It works in the environment's folder, since some
    /// peers write logs wherever they run.
    pub fn interpreter(&self, environment: &str, requirements: &[&str]) -> Result<Command> {
        let folder = self.scratch(environment)?;
        let (python, record) = (folder.join("bin/python"), folder.join("requirements.txt"));
        let installed = fs::read_to_string(&record).unwrap_or_default();
        if !requirements
            .iter()
            .all(|wanted| installed.lines().any(|line| line == *wanted))
        {
            eprintln!("installing {}", requirements.join(" "));
            run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
            run(Command::new(&python)
                .args(["-m", "pip", "install", "--quiet"])
                .args(requirements))?;
            fs::write(record, installed + &requirements.join("\n") + "\n")?;
        }
        let mut command = Command::new(python);
        command.current_dir(folder);
        Ok(command)
    }

    /// A command that runs one of the ipc-toolkit scripts.
    pub fn ipctk(&self, script: &str) -> Result<Command> {
        self.python(
            "ipctk",
            &[
                "ipctk==1.6.1",
                "pypardiso==0.4.7",
                "numba",
                "meshio",
                "numpy",
                "scipy",
            ],
            script,
        )
    }

    /// A command that runs `rapier_bench`.
    pub fn rapier_bench(&self) -> Result<Command> {
        let mut command = self.cargo(&self.path("peers/rapier_bench"), "rapier_bench")?;
        command.arg("--meshes").arg(self.path("meshes"));
        Ok(command)
    }

    /// A command that runs the package `name` in `source`, built from a copy with the flags that Rapier is fastest with.
    pub fn cargo(&self, source: &Path, name: &str) -> Result<Command> {
        let folder = self.scratch(name)?;
        fs::create_dir_all(folder.join("src"))?;
        for file in ["Cargo.toml", "src/main.rs"] {
            let source =
                fs::read(source.join(file)).with_context(|| format!("cannot read {name}"))?;
            // Rewriting an unchanged file would cost a rebuild.
            if !fs::read(folder.join(file)).is_ok_and(|copy| copy == source) {
                fs::write(folder.join(file), source)?;
            }
        }
        let mut build = Command::new(env!("CARGO"));
        build
            .current_dir(&folder)
            .args(["build", "--quiet", "--release", "--target-dir", "build"]);
        if cfg!(target_arch = "x86_64") {
            build.env("RUSTFLAGS", "-C target-cpu=x86-64-v3");
        }
        run(&mut build)?;
        Ok(Command::new(folder.join("build/release").join(name)))
    }
}

/// Runs a peer, and parses each line of its output that is a JSON object.
pub fn json_lines(command: &mut Command) -> Result<Vec<Value>> {
    let output = run(command)?;
    output
        .lines()
        .filter(|line| line.starts_with('{'))
        .map(|line| Ok(serde_json::from_str(line)?))
        .collect()
}
