//! Running cargo in the workspace.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};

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

/// The workspace's own packages, without their dependencies.
pub(crate) fn workspace() -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    command.cargo_path(env!("CARGO")).current_dir(root());
    Ok(command.no_deps().exec()?)
}

/// The packages under a folder of the workspace.
pub(crate) fn under<'a>(
    workspace: &'a Metadata,
    folder: &str,
) -> impl Iterator<Item = &'a Package> {
    let folder = workspace.workspace_root.join(folder);
    let packages = workspace.packages.iter();
    packages.filter(move |package| package.manifest_path.starts_with(&folder))
}
