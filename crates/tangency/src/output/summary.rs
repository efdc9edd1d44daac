//! `summary.json`.

use std::path::Path;

use deformable_model::Setting;
use serde::Deserialize;
use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::identity::Identity;
use super::{Status, export};
use crate::document::Key;
use crate::error::Result;
use crate::files::write_durably;
use crate::scene::Scene;

/// What a later run needs to know about an earlier one.
#[derive(Default, Deserialize)]
pub(super) struct Earlier {
    pub(super) identity: Option<Identity>,
    pub(super) export_stems: Vec<String>,
    #[serde(default)]
    pub(super) settings: Value,
}

impl Earlier {
    pub(super) fn read(path: &Path) -> Self {
        std::fs::read(path)
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }
}

/// What the summary says beside the progress of the run.
pub(super) struct Summary {
    bodies: Vec<Value>,
    settings: Value,
    export_stems: Vec<String>,
    /// As of the last frame.
    pub(super) solver_settings: Vec<(String, Setting)>,
}

impl Summary {
    pub(super) fn new(scene: &Scene, solver_settings: Vec<(String, Setting)>) -> Self {
        let bodies = scene
            .model
            .bodies()
            .iter()
            .enumerate()
            .map(|(index, layout)| {
                let given = &scene.settings["body"][index];
                let [low, high] =
                    crate::locate::bounds(&scene.model.rest_positions()[layout.vertices.clone()]);
                json!({
                    "name": given["name"],
                    "kind": given["kind"],
                    "first_vertex": layout.vertices.start,
                    "vertices": layout.vertices.len(),
                    "mass": layout.mass,
                    "size": (high - low).to_array(),
                    "half_thickness": layout.half_thickness,
                })
            });
        Self {
            bodies: bodies.collect(),
            settings: scene.settings.clone(),
            export_stems: match scene.output.export.is_empty() {
                true => Vec::new(),
                false => export::stems(scene),
            },
            solver_settings,
        }
    }

    pub(super) fn write(&self, path: &Path, last: &Checkpoint, status: &Status) -> Result<()> {
        let mut settings = self.settings.clone();
        for (key, setting) in self.solver_settings.iter().cloned() {
            *Key::new(&key).slot(&mut settings) = match setting {
                Setting::Number(number) => number.into(),
                Setting::Count(count) => count.into(),
                Setting::Flag(flag) => flag.into(),
                Setting::Text(text) => text.into(),
                other => format!("{other:?}").into(),
            };
        }
        let Checkpoint {
            identity,
            progress,
            state,
        } = last;
        let (word, error, counters, further_seconds) = match status {
            Status::Done => ("done", None, &state.counters, 0.0),
            Status::Failed {
                cause,
                counters,
                seconds,
            } => ("failed", Some(cause), counters, *seconds),
            Status::Interrupted => ("interrupted", None, &state.counters, 0.0),
        };
        let mut bodies = self.bodies.clone();
        for (index, body) in bodies.iter_mut().enumerate() {
            if let Some((share, place)) = progress.mesh_errors.of(index) {
                body["mesh_error"] = json!({ "share": share, "place": place });
            }
        }
        let summary = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "status": word,
            "error": error,
            "frames": progress.frame_times.len(),
            "time": state.time,
            "steps": counters.steps,
            "iterations": counters.iterations,
            "retries": counters.retries,
            "solve_seconds": progress.solve_seconds + further_seconds,
            "warnings": progress.warnings,
            "bodies": bodies,
            "settings": settings,
            "identity": identity,
            "export_stems": self.export_stems,
        });
        write_durably(path, |out| writeln!(out, "{summary:#}"))
    }
}
