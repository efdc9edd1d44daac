//! The workloads that `peers/xpbd_bench.py` defines, and its measures of quality.

use std::f64::consts::FRAC_1_SQRT_2;
use std::time::Instant;

use anyhow::Result;
use convex_support::Sphere;
use deformable_model::rest::distinct_edges;
use deformable_xpbd::{Bending, Body, Material, ObjectBuilder, World};
use glam::DVec3;

const GRAVITY: f64 = 9.81;
const STEP: f64 = 2.5e-3;
const SPHERE_RADIUS: f64 = 0.1;
const PARTICLE_RADIUS: f64 = 0.008;

pub(crate) struct Workload {
    points: Vec<[f64; 3]>,
    edges: Vec<[u32; 2]>,
    pinned: Vec<u32>,
    builder: ObjectBuilder,
    material: Material,
    steps: u32,
    /// The lift of the script's reference integrator, where that means something.
    reference_lift: Option<f64>,
}

/// Smaller is better in each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quality {
    pub(crate) lift_error: Option<f64>,
    pub(crate) stretch: f64,
    /// In metres.
    pub(crate) penetration: Option<f64>,
}

impl Quality {
    /// Within a tenth of the peer's figures, or one percentage point.
    pub(crate) fn matches(&self, peer: &Self) -> bool {
        let close = |ours: f64, theirs: f64, point: f64| {
            ours.abs() <= (1.1 * theirs.abs()).max(theirs.abs() + point)
        };
        self.lift_error
            .zip(peer.lift_error)
            .is_none_or(|(ours, theirs)| close(ours, theirs, 0.01))
            && close(self.stretch, peer.stretch, 0.01)
            && self
                .penetration
                .zip(peer.penetration)
                .is_none_or(|(ours, theirs)| close(ours, theirs, 1e-12))
    }
}

impl std::fmt::Display for Quality {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "stretch {:.2}%", 100.0 * self.stretch)?;
        self.lift_error
            .iter()
            .try_for_each(|error| write!(out, ", lift error {:+.2}%", 100.0 * error))?;
        self.penetration
            .iter()
            .try_for_each(|depth| write!(out, ", penetration {:.3} mm", 1e3 * depth))
    }
}

fn sheet(n: u32, spacing: f64, steps: u32, place: impl Fn(f64, f64) -> [f64; 3]) -> Workload {
    let points: Vec<_> = (0..n * n)
        .map(|p| place(f64::from(p / n) * spacing, f64::from(p % n) * spacing))
        .collect();
    let cells = (0..n * n).filter(|p| p / n < n - 1 && p % n < n - 1);
    let triangles: Vec<_> = cells
        .flat_map(|p| [[p, p + n, p + n + 1], [p, p + n + 1, p + 1]])
        .collect();
    let mut material = Material::default();
    material.total_mass = 0.2 * (f64::from(n - 1) * spacing).powi(2);
    (
        material.distance_stiffness,
        material.bend_stiffness,
        material.substeps,
    ) = (100.0, 1e-6, 10);
    let builder = ObjectBuilder::cloth(&points, &triangles).bending(Bending::Hinges);
    Workload {
        edges: distinct_edges(&triangles),
        points,
        pinned: Vec::new(),
        builder,
        material,
        steps,
        reference_lift: None,
    }
}

pub(crate) fn cloth(n: u32, steps: u32) -> Workload {
    let hanging = sheet(n, 0.01, steps, |u, v| {
        [u, v * FRAC_1_SQRT_2, -v * FRAC_1_SQRT_2]
    });
    Workload {
        pinned: (0..n).map(|i| i * n).collect(),
        reference_lift: (n == 100).then_some(2.9515e-3),
        ..hanging
    }
}

pub(crate) fn drape() -> Workload {
    let mut drape = sheet(32, 0.02, 140, |u, v| [u - 0.30, v - 0.305, 0.115]);
    (
        drape.material.collision_radius,
        drape.material.self_collision,
        drape.material.substeps,
    ) = (PARTICLE_RADIUS, true, 5);
    drape
}

pub(crate) fn beam() -> Workload {
    let index = |p: u32| [p / 121, p / 11 % 11, p % 11];
    let points: Vec<_> = (0..43 * 121)
        .map(|p| index(p).map(|k| 0.01 * f64::from(k)))
        .collect();
    let cubes = (0..42 * 121).filter(|&p| index(p)[1] < 10 && index(p)[2] < 10);
    let orders = [(121, 11), (121, 1), (11, 121), (11, 1), (1, 121), (1, 11)];
    let cells: Vec<_> = cubes
        .flat_map(|p| orders.map(|(a, b)| [p, p + a, p + a + b, p + 133]))
        .collect();
    let mut material = Material::default();
    (
        material.total_mass,
        material.youngs_modulus,
        material.substeps,
    ) = (4.2, 2e5, 10);
    let (builder, edges) = (
        ObjectBuilder::volume(&points, &cells),
        distinct_edges(&cells),
    );
    Workload {
        points,
        edges,
        pinned: (0..121).collect(),
        builder,
        material,
        steps: 20,
        reference_lift: Some(2.8595e-3),
    }
}

/// Seconds per substep: a whole step, collision detection included, over its substeps.
pub(crate) struct Timing {
    pub(crate) fastest: f64,
    pub(crate) median: f64,
}

impl Workload {
    pub(crate) fn substeps(&self) -> u32 {
        self.material.substeps
    }

    /// Runs it `repeats` times. Each first step goes untimed, as in `rapier_bench`.
    pub(crate) fn run(&self, sweeps: u32, repeats: u32) -> Result<(Timing, Quality)> {
        let (mut world, mut material) = (World::new([0.0, 0.0, -GRAVITY])?, self.material);
        material.iterations = sweeps;
        let object = world.add_object(
            self.builder
                .clone()
                .material(material)
                .pinned(&self.pinned)
                .friction(0.0)
                .build()?,
        );
        if material.self_collision {
            world.add_body(Body::convex(Sphere::new(SPHERE_RADIUS)?).with_friction(0.0)?);
        }
        let (mut times, mut nearest) = (Vec::new(), f64::INFINITY);
        // Compiles the constraints, which the snapshot then shares.
        world.object(object)?.constraint_counts();
        let beginning = world.snapshot();
        for step in (0..repeats).flat_map(|_| 0..self.steps) {
            if step == 0 {
                world.restore(&beginning);
            }
            let start = Instant::now();
            anyhow::ensure!(world.step(STEP)?.faults().is_empty(), "the run diverged");
            times.extend(
                (step > 0).then(|| start.elapsed().as_secs_f64() / f64::from(material.substeps)),
            );
            let points = world
                .object(object)?
                .positions()
                .iter()
                .filter(|_| material.self_collision);
            nearest = points
                .map(|&point| DVec3::from(point).length())
                .fold(nearest, f64::min);
        }
        times.sort_by(f64::total_cmp);
        let timing = Timing {
            fastest: times[0],
            median: times[times.len() / 2],
        };
        Ok((
            timing,
            self.quality(world.object(object)?.positions(), nearest),
        ))
    }

    fn quality(&self, end: &[[f64; 3]], nearest: f64) -> Quality {
        let length = |points: &[[f64; 3]], [a, b]: [u32; 2]| {
            DVec3::from(points[a as usize]).distance(points[b as usize].into())
        };
        let (count, substep) = (
            f64::from(self.steps * self.material.substeps),
            STEP / f64::from(self.material.substeps),
        );
        let rise = end
            .iter()
            .zip(&self.points)
            .map(|(to, from)| to[2] - from[2])
            .sum::<f64>()
            / (end.len() - self.pinned.len()) as f64;
        let lift = rise + GRAVITY * substep * substep * count * (count + 1.0) / 2.0;
        Quality {
            lift_error: self.reference_lift.map(|reference| lift / reference - 1.0),
            stretch: self
                .edges
                .iter()
                .map(|&edge| length(end, edge) / length(&self.points, edge) - 1.0)
                .fold(0.0, f64::max),
            penetration: nearest
                .is_finite()
                .then(|| (SPHERE_RADIUS + PARTICLE_RADIUS - nearest).max(0.0)),
        }
    }
}
