//! One scene on both solvers.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;

use deformable_model::{BodyKind, Frame, Model, Source};
use glam::DVec3;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::format::solver::SolverKind;
use crate::memory::Memory;
use crate::overlaps::Overlaps;
use crate::scene::Scene;
use crate::stepping::{Event, Observer, Stepper};

/// How far the XPBD solver's results lie from the implicit solver's.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Of the last frame compared, in seconds.
    pub time: f64,
    /// Whether the observer stopped the runs early.
    pub interrupted: bool,
    /// What the implicit solver took.
    pub implicit: Cost,
    /// What the XPBD solver took.
    pub xpbd: Cost,
    /// One for each body but obstacles.
    pub bodies: Vec<BodyDifference>,
    /// One for each force on those bodies in the last frame.
    pub forces: Vec<ForceDifference>,
}

/// The work of one solver.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Wall time.
    pub solve_seconds: f64,
    /// Steps completed.
    pub steps: u64,
    /// Newton iterations, or constraint sweeps.
    pub iterations: u64,
    /// Its repairs and shortfalls.
    pub warnings: Vec<String>,
}

/// How one body's positions differ, in metres. Means are root mean squares over its vertices.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BodyDifference {
    /// The body.
    pub name: String,
    /// Mean, from the start to the last frame, on the implicit solver.
    pub implicit_displacement: f64,
    /// The same on XPBD.
    pub xpbd_displacement: f64,
    /// Mean, between the two solvers' last frames.
    pub difference: f64,
    /// The largest of any vertex in any frame.
    pub largest_difference: f64,
}

/// One row of `forces.csv` on both solvers, in newtons.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ForceDifference {
    /// The body acted on.
    pub body: String,
    /// Such as `pin`.
    pub source_kind: &'static str,
    /// The name of what acts, if it has one.
    pub source: String,
    /// On the implicit solver.
    pub implicit: [f64; 3],
    /// On XPBD.
    pub xpbd: [f64; 3],
    /// The length of their difference, as a share of the largest force on the body.
    pub relative_difference: f64,
}

/// Runs `scene` on both solvers, frame by frame, without writing anything.
///
/// # Errors
/// Fails if either solver cannot start or go on.
pub fn compare(
    scene: &Scene,
    mut observe: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<Comparison> {
    compare_observed(scene, &mut observe)
}

fn compare_observed(scene: &Scene, observe: Observer) -> Result<Comparison> {
    (Memory::default().check(scene.memory_to_compare))
        .map_err(|cause| Error::input(format!("on both solvers at once the scene {cause}")))?;
    Overlaps::in_model(&scene.model, &scene.provenance)?.refuse()?;
    let on = |name: &'static str| {
        move |error: Error| Error::new(error.kind(), format!("the {name} solver: {error}"))
    };
    let start = |solver: Result<_>, name| -> Result<_> {
        let mut stepper = Stepper::new(solver.map_err(on(name))?);
        Ok((stepper.measure()?, stepper, Cost::default(), name))
    };
    let mut sides = [
        start(scene.solver_of_kind(SolverKind::Implicit), "implicit")?,
        // However stiff the scene is, or the implicit solver would stand beside itself.
        start(scene.xpbd().map(|xpbd| Box::new(xpbd) as _), "XPBD")?,
    ];
    let (model, frames) = (scene.model(), scene.timeline.frames_after(0.0));
    let mut last = [sides[0].0.clone(), sides[1].0.clone()];
    let (mut largest, mut interrupted) = (vec![0.0_f64; model.bodies().len()], false);
    for done in 0..frames {
        let mut reached = Vec::new();
        for (_, stepper, cost, name) in &mut sides {
            let share = done as f64 / frames as f64;
            let next =
                next_frame(scene, stepper, last[0].time, observe, share).map_err(on(name))?;
            let Some(frame) = next else { break };
            cost.solve_seconds += stepper.take_seconds();
            (cost.steps, cost.iterations) = (frame.counters.steps, frame.counters.iterations);
            cost.warnings.extend(stepper.solver.take_warnings());
            reached.push(frame);
        }
        let Ok(pair) = reached.try_into() else {
            interrupted = true;
            break;
        };
        last = pair;
        for (body, most) in largest.iter_mut().enumerate() {
            *most = distances(model, body, &last[0], &last[1]).fold(*most, f64::max);
        }
    }
    let mean = |body, a, b| {
        let squares: Vec<f64> = distances(model, body, a, b)
            .map(|distance| distance * distance)
            .collect();
        (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
    };
    let bodies = moving(model).map(|body| BodyDifference {
        name: model.scene().bodies[body].name.clone(),
        implicit_displacement: mean(body, &sides[0].0, &last[0]),
        xpbd_displacement: mean(body, &sides[1].0, &last[1]),
        difference: mean(body, &last[0], &last[1]),
        largest_difference: largest[body],
    });
    let bodies = bodies.collect();
    let forces = moving(model)
        .flat_map(|body| force_differences(model, body, &last))
        .collect();
    let [implicit, xpbd] = sides.map(|side| side.2);
    Ok(Comparison {
        time: last[0].time,
        interrupted,
        implicit,
        xpbd,
        bodies,
        forces,
    })
}

/// Steps from the frame at `time` to the next, unless stopped.
fn next_frame(
    scene: &Scene,
    stepper: &mut Stepper,
    mut time: f64,
    observe: Observer,
    share: f64,
) -> Result<Option<Frame>> {
    for end in scene.timeline.steps_after(time) {
        if observe(Event::Step { time, share }).is_break() {
            return Ok(None);
        }
        stepper.step_to(end)?;
        time = end;
    }
    stepper.measure().map(Some)
}

fn moving(model: &Model) -> impl Iterator<Item = usize> {
    (0..model.bodies().len()).filter(|&body| model.scene().bodies[body].kind != BodyKind::Obstacle)
}

fn distances(model: &Model, body: usize, a: &Frame, b: &Frame) -> impl Iterator<Item = f64> {
    let used = model.bodies()[body]
        .vertices
        .clone()
        .filter(|&vertex| model.used_vertices()[vertex]);
    used.map(|vertex| DVec3::from(a.positions[vertex]).distance(b.positions[vertex].into()))
}

fn force_differences(model: &Model, body: usize, frames: &[Frame; 2]) -> Vec<ForceDifference> {
    let mut pairs: BTreeMap<Source, [DVec3; 2]> = BTreeMap::new();
    for (side, frame) in frames.iter().enumerate() {
        for row in frame.forces.rows().filter(|row| row.body == body) {
            pairs.entry(row.source).or_default()[side] = row.force.into();
        }
    }
    let scale = pairs
        .values()
        .flatten()
        .map(|force| force.length())
        .fold(f64::MIN_POSITIVE, f64::max);
    let difference = |(source, [implicit, xpbd]): (Source, [DVec3; 2])| ForceDifference {
        body: model.scene().bodies[body].name.clone(),
        source_kind: source.kind(),
        source: model.source_name(source).to_owned(),
        implicit: implicit.into(),
        xpbd: xpbd.into(),
        relative_difference: implicit.distance(xpbd) / scale,
    };
    pairs.into_iter().map(difference).collect()
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, cost) in [("implicit", &self.implicit), ("xpbd", &self.xpbd)] {
            let Cost {
                solve_seconds,
                steps,
                iterations,
                warnings,
            } = cost;
            let pace = solve_seconds / self.time.max(f64::MIN_POSITIVE);
            writeln!(
                f,
                "{name}: {solve_seconds:.3} s ({pace:.3} per simulated second), {steps} steps, {iterations} iterations"
            )?;
            warnings
                .iter()
                .try_for_each(|warning| writeln!(f, "  warning: {warning}"))?;
        }
        for body in &self.bodies {
            let moved = body
                .implicit_displacement
                .max(body.xpbd_displacement)
                .max(f64::MIN_POSITIVE);
            writeln!(f, "\nbody {:?} at t = {} s", body.name, self.time)?;
            writeln!(
                f,
                "  {:<24}{:>12}{:>12}{:>12}",
                "", "implicit", "xpbd", "difference"
            )?;
            let mut row = |what: &str, implicit: f64, xpbd: f64, share: f64| {
                writeln!(
                    f,
                    "  {what:<24}{implicit:>12.4e}{xpbd:>12.4e}{:>11.2}%",
                    100.0 * share
                )
            };
            row(
                "displacement, m",
                body.implicit_displacement,
                body.xpbd_displacement,
                body.difference / moved,
            )?;
            for force in self.forces.iter().filter(|force| force.body == body.name) {
                let what = format!("{} {}", force.source_kind, force.source.escape_debug());
                let [implicit, xpbd] =
                    [force.implicit, force.xpbd].map(|force| DVec3::from(force).length());
                row(
                    &format!("{}, N", what.trim_end()),
                    implicit,
                    xpbd,
                    force.relative_difference,
                )?;
            }
            writeln!(
                f,
                "  vertices were at most {:.4e} m apart in any frame",
                body.largest_difference
            )?;
        }
        Ok(())
    }
}
