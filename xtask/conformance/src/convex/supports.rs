//! Support points and support sets.

use anyhow::{Context, Result, ensure};
use convex_support::{Hint, SetDirection, SetOptions, SupportSet, Sweep};
use glam::{DVec2, DVec3};
use serde::Deserialize;

use super::shapes::{Placement, Shapes};
use crate::compare::{equal, within};

const TOLERANCE: f64 = 1e-9;

#[derive(Deserialize)]
pub(super) struct PointCase {
    shape: String,
    dir: [f64; 3],
    hint: i64,
    unique: bool,
    value: f64,
    coal: serde_json::Value,
    defect: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct SetCase {
    shape: String,
    frame: Placement,
    inverted: bool,
    swept: bool,
    num_samples: usize,
    tol: f64,
    hint: i64,
    coal: serde_json::Value,
    expected: Option<Vec<[f64; 2]>>,
}

/// A negative hint wraps, and so stays out of range.
fn hint(vertex: i64) -> Hint {
    Hint::new(vertex as u32)
}

pub(super) fn check_point(shapes: &Shapes, case: &PointCase) -> Result<()> {
    let shape = shapes.bounded(&case.shape)?;
    let [core, swept] = [Sweep::Core, Sweep::Rounded]
        .map(|sweep| shape.support_point(case.dir, sweep, &mut hint(case.hint)));
    let direction = DVec3::from(case.dir);
    let value = (direction / direction.abs().max_element())
        .normalize()
        .dot(swept.into());
    within("the value", &[value], &[case.value], TOLERANCE)?;
    let outside = shape.point_distance(swept).distance;
    within(
        "the distance from the surface",
        &[outside],
        &[0.0],
        TOLERANCE,
    )?;
    if case.unique && case.defect.is_none() {
        for (key, point) in [("core", core), ("swept", swept)] {
            within(
                key,
                &point,
                &<[f64; 3]>::deserialize(&case.coal[key])?,
                TOLERANCE,
            )?;
        }
    }
    Ok(())
}

pub(super) fn check_set(shapes: &Shapes, case: &SetCase) -> Result<()> {
    let sweep = if case.swept {
        Sweep::Rounded
    } else {
        Sweep::Core
    };
    let direction = if case.inverted {
        SetDirection::Inverted
    } else {
        SetDirection::Default
    };
    let mut set = SupportSet::new(SetOptions::new(case.num_samples, case.tol)?.with_sweep(sweep));
    let (shape, frame) = (shapes.bounded(&case.shape)?, case.frame.pose()?);
    let points = set.compute(shape, &frame, direction, &mut hint(case.hint));
    let mut points: Vec<_> = points.iter().copied().map(DVec2::from).collect();
    let expected = case
        .expected
        .clone()
        .map_or_else(|| Vec::deserialize(&case.coal), Ok)?;
    equal("the number of points", points.len(), expected.len())?;
    for index in (0..points.len()).filter(|_| points.len() > 2) {
        let [a, b, c] = [0, 1, 2].map(|step| points[(index + step) % points.len()]);
        ensure!(
            (b - a).perp_dot(c - b) > 0.0,
            "the outline does not turn left at {b}"
        );
    }
    for wanted in expected {
        let found = points
            .iter()
            .position(|point| point.abs_diff_eq(wanted.into(), TOLERANCE));
        points.remove(found.with_context(|| format!("{wanted:?} is not among {points:?}"))?);
    }
    Ok(())
}
