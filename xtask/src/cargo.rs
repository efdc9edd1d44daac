//! Running cargo in the workspace.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// The workspace's top folder.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies in the workspace")
}

/// `cargo` with the space-separated arguments, in the workspace's top folder.
pub(crate) fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args(arguments.split(' '));
    // `cargo run` describes this package in variables that other packages' build scripts watch.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// The packages that a command covers.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(crate) struct Scope {
    /// Include the GPU back end, which compiles wgpu; its tests need an adapter
    #[arg(long)]
    gpu: bool,
}

impl Scope {
    pub(crate) fn covers(self, package: &str) -> bool {
        self.gpu || !package.ends_with("-gpu")
    }

    /// Every step of a run selects alike, so that no crate is built twice with other features.
    pub(crate) fn selection(self) -> &'static str {
        if self.gpu {
            "--workspace --all-features"
        } else {
            "--workspace --exclude xpbd-gpu --exclude bench-gpu --features esp-potential/faer-0_24"
        }
    }
}

fn describe(command: &Command) -> String {
    let arguments: Vec<_> = command
        .get_args()
        .map(|argument| argument.to_string_lossy())
        .collect();
    format!("cargo {}", arguments.join(" "))
}

/// Runs a command to its end, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed", describe(command));
    Ok(())
}

#[derive(Deserialize)]
pub(crate) struct Workspace {
    pub(crate) packages: Vec<Package>,
    pub(crate) target_directory: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) manifest_path: PathBuf,
    pub(crate) dependencies: Vec<Dependency>,
    /// `None` if it may be published anywhere.
    pub(crate) publish: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    /// `dev`, `build`, or none for an ordinary dependency.
    pub(crate) kind: Option<String>,
}

impl Workspace {
    pub(crate) fn load() -> Result<Self> {
        let output = command("metadata --no-deps --format-version 1").output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The packages under a folder of the workspace.
    pub(crate) fn under(&self, folder: &str) -> impl Iterator<Item = &Package> {
        let folder = root().join(folder);
        self.packages
            .iter()
            .filter(move |package| package.manifest_path.starts_with(&folder))
    }
}
