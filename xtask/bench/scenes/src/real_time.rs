//! The real-time solver: the drape, the cape and heaps of boxes.

use std::fs;

use anyhow::{Context, Result, ensure};
use bench_harness::{Peers, Run, json_lines, root};
use convex_support::{Cuboid, DistanceSolver, Placed, Pose};
use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use crate::{Suite, growth};

const XPBD: &str = "solver.kind=xpbd";
/// The sides of the heaps, for 90 and 1000 boxes, and the most that the second may cost over the first.
const HEAPS: [u32; 2] = [3, 10];
const MOST_GROWTH: f64 = 16.0;
/// Of a box.
const HALF_SIDE: f64 = 0.05;

/// A centre and a rotation vector.
type Place = [[f64; 3]; 2];

/// The deepest that a box is in another or in the floor.
fn deepest(places: &[Place]) -> Result<f64> {
    let pose = |&[centre, turn]: &Place| {
        let angle = DVec3::from(turn).length();
        Pose::from_axis_angle(DVec3::from(turn).normalize_or(DVec3::X), angle, centre)
    };
    let poses = places.iter().map(pose).collect::<Result<Vec<_>, _>>()?;
    let (cube, mut solver, mut depth) = (
        Cuboid::new([HALF_SIDE; 3])?,
        DistanceSolver::default(),
        0.0_f64,
    );
    for (index, pose) in poses.iter().enumerate() {
        depth = depth.max(Placed::new(&cube, pose).reach([0.0, -1.0, 0.0]));
        let is_near = |other: &&Pose| {
            DVec3::from(other.translation()).distance(pose.translation().into()) < 4.0 * HALF_SIDE
        };
        for other in poses[..index].iter().filter(is_near) {
            depth = depth.max(
                -solver
                    .distance(Placed::new(&cube, pose), Placed::new(&cube, other))
                    .distance,
            );
        }
    }
    Ok(depth)
}

/// The boxes of a run in each frame.
fn places(run: &Run) -> Result<Vec<Vec<Place>>> {
    let vector = |value: &Value| serde_json::from_value::<[f64; 3]>(value.clone()).map(DVec3::from);
    let start = |body: &Value| {
        let angle = body["rotate"]["degrees"]
            .as_f64()
            .context("a box is not turned")?
            .to_radians();
        anyhow::Ok((
            vector(&body["translate"])?,
            DQuat::from_axis_angle(vector(&body["rotate"]["axis"])?.normalize(), angle),
        ))
    };
    let starts = run.summary["settings"]["body"]
        .as_array()
        .into_iter()
        .flatten()
        .map(start);
    let starts = starts.collect::<Result<Vec<_>>>()?;
    let table = fs::read_to_string(run.folder.join("motion.csv"))?;
    let place = |(row, (centre, rotation)): (&str, &(DVec3, DQuat))| {
        let numbers = row
            .split(',')
            .skip(3)
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()?;
        let turn = DQuat::from_scaled_axis(DVec3::from_slice(&numbers[3..])) * rotation;
        anyhow::Ok([centre + DVec3::from_slice(&numbers), turn.to_scaled_axis()].map(Into::into))
    };
    let all = table
        .lines()
        .skip(1)
        .zip(starts.iter().cycle())
        .map(place)
        .collect::<Result<Vec<Place>>>()?;
    Ok(all.chunks(starts.len()).map(Vec::from).collect())
}

/// In any frame, and in the last, in millimetres.
fn overlaps(frames: &[Vec<Place>]) -> Result<[f64; 2]> {
    let depths = frames
        .iter()
        .map(|frame| deepest(frame))
        .collect::<Result<Vec<_>>>()?;
    let most = depths.iter().copied().fold(0.0, f64::max);
    Ok([most, *depths.last().unwrap_or(&0.0)].map(|depth| 1e3 * depth))
}

impl Suite {
    fn heaps(&self, peers: &Peers) -> Result<()> {
        let (folder, mut smaller) = (peers.scratch("heap")?, None);
        for side in HEAPS {
            let (scene, cubes) = (folder.join("heap.toml"), folder.join("cubes.txt"));
            let mut script = peers.interpreter("heaps", &["numpy", "meshio"])?;
            let written = script
                .arg("-B")
                .arg(peers.path("checks/pile.py"))
                .arg(side.to_string())
                .output()?;
            ensure!(written.status.success(), "pile.py failed");
            fs::write(&scene, written.stdout)?;
            let ours = self.ours.run(&scene, 1, &[])?;
            let frames = places(&ours)?;
            let line = |place: &Place| {
                Vec::from_iter(place.as_flattened().iter().map(f64::to_string)).join(" ") + "\n"
            };
            fs::write(&cubes, String::from_iter(frames[0].iter().map(line)))?;
            let mut rapier =
                peers.cargo(&root().join("xtask/bench/scenes/rapier"), "rapier-pile")?;
            let mut lines = json_lines(rapier.arg(&cubes))?;
            let peer = lines
                .pop()
                .and_then(|last| last["solve_s"].as_f64())
                .context("Rapier gave no time")?;
            let theirs = lines
                .iter()
                .map(|line| serde_json::from_value(line["poses"].clone()));
            let theirs = theirs.collect::<Result<Vec<_>, _>>()?;
            let target = (side == HEAPS[1]).then_some(0.5);
            let mut figures = growth(&mut smaller, &ours, MOST_GROWTH);
            for (side, frames) in [("ours", &frames), ("peer", &theirs)] {
                let [most, last] = overlaps(frames)?;
                figures[format!("{side}_overlap_mm")] = most.into();
                figures[format!("{side}_last_overlap_mm")] = last.into();
            }
            self.report_on(
                1,
                &format!("heap{}/xpbd", frames[0].len()),
                &ours,
                Some(("rapier", peer)),
                target,
                figures,
            );
        }
        Ok(())
    }

    /// Each has a budget, in the time that the earlier revision takes for the `guarded` drape.
    fn garments(&self, peers: &Peers, guarded: &[&str]) -> Result<()> {
        let mut unit = None;
        for (name, solver, budget) in [
            ("shirt", "xpbd", 0.25),
            ("dress", "xpbd", 1.5),
            ("shirt", "implicit", 2.0),
            ("dress", "implicit", 12.0),
        ] {
            let workload = format!("garments/{name}/{solver}");
            if !self.options.wants(&workload) {
                continue;
            }
            if let (None, Some(earlier)) = (unit, &self.earlier) {
                unit = Some(
                    earlier
                        .run(&peers.path("scenes/drape.toml"), 2, guarded)?
                        .seconds,
                );
            }
            let keys = if solver == "xpbd" { guarded } else { &[] };
            let ours = self
                .ours
                .run(&peers.path(&format!("scenes/{name}.toml")), 2, keys)?;
            self.report_on(
                2,
                &workload,
                &ours,
                unit.map(|unit| ("the unit", unit)),
                Some(1.0 / budget),
                json!({
                    "units": unit.map(|unit| ours.seconds / unit),
                    "units_most": budget,
                    "memory_mb": ours.peak_bytes.map(|bytes| bytes / 1e6),
                    "setup_s": ours.wall_seconds - ours.seconds,
                }),
            );
        }
        Ok(())
    }

    pub(crate) fn real_time(&self, peers: &Peers) -> Result<()> {
        let (drape, cape) = (
            peers.path("scenes/drape.toml"),
            peers.path("scenes/cape.toml"),
        );
        let guarded = [XPBD, "solver.xpbd.intersection_free=true"];
        self.beside_earlier("drape-free/xpbd", &drape, (2, &guarded), Some(10.0))?;
        self.garments(peers, &guarded)?;
        self.beside_earlier("cape/xpbd", &cape, (1, &[]), Some(10.0))?;
        if self.options.wants("drape/xpbd") {
            let ours = self.ours.run(&drape, 1, &[XPBD])?;
            let peer = ("mujoco", crate::mujoco(peers, "mujoco", 1)?);
            self.report_on(1, "drape/xpbd", &ours, Some(peer), Some(8.0), json!({}));
        }
        if self.options.wants("heaps/xpbd") {
            self.heaps(peers)?;
        }
        Ok(())
    }
}
