//! Runs scene files in temporary folders, and reads back what they wrote.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use glam::DVec3;
use mesh_formats::Mesh;
use serde_json::Value;
use tangency::{Error, ErrorKind, Existing, Outcome, Registry, Scene};
use tempfile::TempDir;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;

/// The values of `solver.kind`.
pub const SOLVERS: [&str; 2] = ["implicit", "xpbd"];

/// A scene file with the files beside it.
pub struct Case {
    folder: TempDir,
    /// The plugins that the scene may name.
    pub registry: Registry,
}

/// An output folder.
pub struct Output(TempDir);

/// One line of a table, by column.
pub type Row = BTreeMap<String, String>;

impl Case {
    /// `text` follows the line `format = 1`.
    pub fn new(text: &str) -> Self {
        Self::of_file(format!("format = 1\n{text}"))
    }

    /// A scene file with exactly this content.
    pub fn of_file(content: impl AsRef<[u8]>) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            registry: Registry::default(),
        }
        .with("scene.toml", content)
    }

    /// Adds or replaces a file.
    #[must_use]
    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// The path of a file beside the scene.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Reads the scene with some `KEY=VALUE` settings.
    pub fn load(&self, settings: &[&str]) -> Result<Scene, Error> {
        Scene::load(self.path("scene.toml"), settings, &self.registry)
    }

    /// The message with which the scene is refused, without the temporary folder's path.
    pub fn refusal(&self, settings: &[&str]) -> String {
        let error = self
            .load(settings)
            .and_then(|scene| scene.solver().map(drop))
            .expect_err("the scene is accepted");
        assert_eq!(error.kind(), ErrorKind::Input, "{error}");
        error
            .to_string()
            .replace(self.path("").to_str().unwrap(), "")
    }

    /// Runs the scene into `out`.
    pub fn run_into(
        &self,
        out: &Output,
        existing: Existing,
        solver: &str,
        settings: &[&str],
    ) -> Result<Outcome, Error> {
        let scene = self.load(&[settings, &[&format!("solver.kind={solver}")]].concat())?;
        tangency::run(&scene, out.path(), existing, |_| ControlFlow::Continue(()))
    }

    /// Runs the scene to its end.
    pub fn run(&self, solver: &str, settings: &[&str]) -> Output {
        let out = Output::default();
        self.run_into(&out, Existing::Refuse, solver, settings)
            .unwrap_or_else(|error| panic!("{solver}, {settings:?}: {error}"));
        out
    }
}

impl Default for Output {
    fn default() -> Self {
        Self(TempDir::new().unwrap())
    }
}

impl Output {
    /// The folder.
    pub fn path(&self) -> PathBuf {
        self.0.path().join("out")
    }

    /// `summary.json`.
    pub fn summary(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path().join("summary.json")).unwrap()).unwrap()
    }

    /// The summary's warnings, one to a line.
    pub fn warnings(&self) -> String {
        serde_json::from_value::<Vec<String>>(self.summary()["warnings"].take())
            .unwrap()
            .join("\n")
    }

    /// The frame with this number.
    pub fn frame(&self, index: usize) -> Mesh {
        mesh_formats::read(self.path().join(format!("frame_{index:05}.vtu"))).unwrap()
    }

    /// The last frame that the summary counts.
    pub fn last_frame(&self) -> Mesh {
        self.frame(self.summary()["frames"].as_u64().unwrap() as usize - 1)
    }

    /// Where the vertices of `body` are in `frame`.
    pub fn positions(&self, frame: &Mesh, body: &str) -> Vec<DVec3> {
        let summary = self.summary();
        let body = summary["bodies"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["name"] == body)
            .unwrap();
        let [first, count] =
            ["first_vertex", "vertices"].map(|key| body[key].as_u64().unwrap() as usize);
        frame.positions[first..first + count]
            .iter()
            .map(|&point| point.into())
            .collect()
    }

    /// How far each vertex of `body` has moved from the first frame to the last.
    pub fn displacements(&self, body: &str) -> Vec<DVec3> {
        let [first, last] =
            [self.frame(0), self.last_frame()].map(|frame| self.positions(&frame, body));
        last.into_iter()
            .zip(first)
            .map(|(last, first)| last - first)
            .collect()
    }

    /// The rows of a CSV file.
    pub fn table(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path().join(name))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// The force on `body` in the last frame, from the rows of `table` whose source or its kind is `source`.
    pub fn force_in(&self, table: &str, body: &str, source: &str) -> DVec3 {
        let (rows, end) = (self.table(table), self.summary()["time"].as_f64().unwrap());
        let wanted = |row: &&Row| {
            row["time"].parse() == Ok(end)
                && row["body"] == body
                && (row["source"] == source || row["source_kind"] == source)
        };
        rows.iter()
            .filter(wanted)
            .map(|row| vector(row, ["fx", "fy", "fz"]))
            .sum()
    }

    /// [`Self::force_in`] for `forces.csv`.
    pub fn force(&self, body: &str, source: &str) -> DVec3 {
        self.force_in("forces.csv", body, source)
    }

    /// The content of each file, by name, without those that hold wall times.
    pub fn results(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = files_in(&self.path());
        files.retain(|name, _| name != "summary.json" && name != "checkpoint");
        files
    }
}

/// The content of each file directly in `folder`, by name.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    paths
        .map(|path| {
            (
                path.file_name().unwrap().to_str().unwrap().to_owned(),
                fs::read(&path).unwrap(),
            )
        })
        .collect()
}

/// Three columns of a row.
pub fn vector(row: &Row, columns: [&str; 3]) -> DVec3 {
    columns.map(|column| row[column].parse().unwrap()).into()
}

/// The mean of some vectors.
pub fn mean(vectors: &[DVec3]) -> DVec3 {
    vectors.iter().sum::<DVec3>() / vectors.len() as f64
}

/// The length of the longest of some vectors.
pub fn longest(vectors: &[DVec3]) -> f64 {
    vectors
        .iter()
        .map(|vector| vector.length())
        .fold(0.0, f64::max)
}

/// Asserts that `found` is within `share` of `expected`.
#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64, what: &str) {
    assert!(
        (found - expected).abs() <= share * expected.abs(),
        "{what}: {found} is not within {share} of {expected}"
    );
}

/// Asserts that `text` holds each of `parts`.
#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
