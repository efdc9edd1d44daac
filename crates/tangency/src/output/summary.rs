//! `summary.json`.

use std::path::Path;

use deformable_model::Setting;
use serde::Deserialize;
use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::folder::write_whole;
use super::identity::Identity;
use super::{Status, export};
use crate::document::Key;
use crate::error::Result;
use crate::scene::Scene;

/// What a later run needs to know about an earlier one.
#[derive(Default, Deserialize)]
pub(super) struct Earlier {
    pub(super) identity: Option<Identity>,
    pub(super) export_stems: Vec<String>,
}

impl Earlier {
    pub(super) fn read(path: &Path) -> Self {
        std::fs::read(path)
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }
}

pub(super) fn write(
    path: &Path,
    scene: &Scene,
    solver_settings: Vec<(String, Setting)>,
    last: &Checkpoint,
    status: &Status,
) -> Result<()> {
    let mut settings = scene.settings.clone();
    for (key, setting) in solver_settings {
        *Key::new(&key).slot(&mut settings) = match setting {
            Setting::Number(number) => number.into(),
            Setting::Count(count) => count.into(),
            Setting::Flag(flag) => flag.into(),
            Setting::Text(text) => text.into(),
            other => format!("{other:?}").into(),
        };
    }
    let bodies = scene
        .model
        .bodies()
        .iter()
        .enumerate()
        .map(|(index, layout)| {
            let given = &settings["body"][index];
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
    let (word, error) = match status {
        Status::Done => ("done", None),
        Status::Failed(cause) => ("failed", Some(cause)),
        Status::Interrupted => ("interrupted", None),
    };
    let Checkpoint {
        identity,
        progress,
        state,
    } = last;
    let summary = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "status": word,
        "error": error,
        "frames": progress.frame_times.len(),
        "time": state.time,
        "steps": state.counters.steps,
        "iterations": state.counters.iterations,
        "retries": state.counters.retries,
        "solve_seconds": progress.solve_seconds,
        "warnings": progress.warnings,
        "bodies": bodies.collect::<Value>(),
        "settings": settings,
        "identity": identity,
        "export_stems": if scene.output.export.is_empty() { Vec::new() } else { export::stems(scene) },
    });
    write_whole(path, |out| writeln!(out, "{summary:#}"))
}
