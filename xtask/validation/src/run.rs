//! Runs one bundled scene and keeps its frames.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use deformable_model::{BodyKind, Frame, Model};
use glam::DVec3;
use tangency::{Registry, Scene};

pub(crate) struct Run {
    pub(crate) model: Arc<Model>,
    /// At the start and after every step.
    pub(crate) frames: Vec<Frame>,
}

impl Run {
    pub(crate) fn new(name: &str, settings: &[String], steps: u32, step: f64) -> Result<Self> {
        let file = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("../../crates/tangency-cli/scenes/{name}.toml"));
        let settings: Vec<_> = settings.iter().map(String::as_str).collect();
        let scene = Scene::load(file, &settings, &Registry::default())?;
        let mut solver = scene.solver()?;
        let mut frames = vec![solver.frame()];
        for index in 1..=steps {
            solver
                .step_to(f64::from(index) * step)
                .with_context(|| format!("{name} with {settings:?}"))?;
            frames.push(solver.frame());
        }
        Ok(Self {
            model: Arc::clone(scene.model()),
            frames,
        })
    }

    pub(crate) fn last(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// Of the last frame, vertex by vertex.
    pub(crate) fn field(&self, name: &str) -> Result<&[f64]> {
        let field = self
            .last()
            .vertex_values
            .iter()
            .find(|field| field.name == name);
        Ok(&field.with_context(|| format!("there is no {name}"))?.values)
    }

    fn index(&self, body: &str) -> usize {
        let mut bodies = self.model.scene().bodies.iter();
        bodies
            .position(|other| other.name == body)
            .expect("the scene has this body")
    }

    /// A body's part of a list over all vertices.
    pub(crate) fn of<'a, T>(&self, body: &str, list: &'a [T]) -> &'a [T] {
        &list[self.model.bodies()[self.index(body)].vertices.clone()]
    }

    /// The mean by mass.
    pub(crate) fn mean(&self, body: &str, list: &[[f64; 3]]) -> DVec3 {
        let masses = self.of(body, self.model.masses());
        let moments = self
            .of(body, list)
            .iter()
            .zip(masses)
            .map(|(&value, mass)| DVec3::from(value) * mass);
        moments.sum::<DVec3>() / masses.iter().sum::<f64>()
    }

    pub(crate) fn displacements(&self) -> Vec<[f64; 3]> {
        let ends = self.last().positions.iter().zip(&self.frames[0].positions);
        ends.map(|(&last, &first)| (DVec3::from(last) - DVec3::from(first)).into())
            .collect()
    }

    /// The row of `table` for a body and a named source.
    pub(crate) fn force(
        &self,
        table: &deformable_model::ForceTable,
        body: &str,
        source: &str,
    ) -> DVec3 {
        let rows = table.rows().filter(|row| {
            row.body == self.index(body) && self.model.source_name(row.source) == source
        });
        rows.map(|row| DVec3::from(row.force)).sum()
    }

    pub(crate) fn last_force(&self, body: &str, source: &str) -> DVec3 {
        self.force(&self.last().forces, body, source)
    }

    /// The largest sum of one body's rows in one frame, as a share of the largest of them.
    pub(crate) fn imbalance(&self) -> f64 {
        let mut worst = 0.0_f64;
        for frame in &self.frames {
            let moves = |row: &deformable_model::ForceRow| {
                self.model.scene().bodies[row.body].kind != BodyKind::Obstacle
            };
            let rows: Vec<_> = frame.forces.rows().filter(moves).collect();
            for rows in rows.chunk_by(|a, b| a.body == b.body) {
                let forces = || rows.iter().map(|row| DVec3::from(row.force));
                // A pressure all round leaves only rounding, far below a micronewton.
                let largest = forces().map(DVec3::length).fold(1e-6, f64::max);
                worst = worst.max(forces().sum::<DVec3>().length() / largest);
            }
        }
        worst
    }
}
