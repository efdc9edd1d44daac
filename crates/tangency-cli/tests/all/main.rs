//! The `tangency` binary, as a user runs it.

mod commands;
mod fit;
mod gpu;
mod manual;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod signals;
mod stopping;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A cloth and a soft block that land on each other, with friction.
const SCENE: &str = r#"format = 1
time = { duration = 0.2, fps = 50 }
contact = { friction = 0.3 }
plane = [{ name = "floor", normal = [0, 1, 0] }]

[[body]]
name = "block"
kind = "solid"
shape = { box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] } }
translate = [0, 0.051, 0]
material = { density = 1000, young = 1e5 }

[[body]]
name = "cloth <&>"
kind = "shell"
shape = { sheet = { size = [0.06, 0.06], cells = [3, 3] } }
translate = [0.01, 0.11, 0]
material = { density = 400, young = 1e5, thickness = 1e-3 }
"#;

/// A working directory that holds `scenes/drop.toml`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        fs::create_dir(desk.path("scenes")).unwrap();
        fs::write(desk.path("scenes/drop.toml"), SCENE).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Spaces part the arguments.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tangency"));
        command
            .current_dir(self.0.path())
            .args(arguments.split(' '));
        command
    }

    /// Returns standard output after a success, and standard error after a failure.
    #[track_caller]
    fn expect(&self, status: i32, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        if status == 0 { out } else { errors }
    }

    fn summary(&self, folder: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(folder).join("summary.json")).unwrap()).unwrap()
    }

    /// The content of each file in `folder`, without those that hold wall times.
    fn results(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(self.path(folder))
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file());
        let files = files.map(|file| {
            (
                file.file_name().into_string().unwrap(),
                fs::read(file.path()).unwrap(),
            )
        });
        files
            .filter(|(name, _)| name != "summary.json" && name != "checkpoint")
            .collect()
    }
}
