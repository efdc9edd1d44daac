//! Signed distances and contact patches.

use anyhow::{Context, Result};
use convex_support::{Contact, ContactPatch, DistanceSolver, Placed, SetOptions};
use glam::DVec3;
use serde::Deserialize;

use super::region;
use super::shapes::{Placement, Shapes};
use crate::compare::within;

#[derive(Deserialize)]
struct Pair {
    a: String,
    b: String,
    pose_a: Placement,
    pose_b: Placement,
}

impl Pair {
    fn with(
        &self,
        shapes: &Shapes,
        check: impl Fn(Placed<'_>, Placed<'_>) -> Result<()>,
    ) -> Result<()> {
        let (pose_a, pose_b) = (self.pose_a.pose()?, self.pose_b.pose()?);
        check(
            shapes.placed(&self.a, &pose_a)?,
            shapes.placed(&self.b, &pose_b)?,
        )
        .with_context(|| format!("{} and {}", self.a, self.b))
    }
}

#[derive(Deserialize)]
pub(super) struct DistanceCase {
    #[serde(flatten)]
    pair: Pair,
    coal: serde_json::Value,
    reference: Reference,
    unique_witness: bool,
    defect: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    distance: f64,
    normal: [f64; 3],
}

#[derive(Deserialize)]
pub(super) struct PatchCase {
    #[serde(flatten)]
    pair: Pair,
    margin: f64,
    num_samples: usize,
    tol: f64,
    contact: GivenContact,
    area: f64,
    coal: serde_json::Value,
    expected: Option<Vec<[f64; 3]>>,
}

#[derive(Deserialize)]
struct GivenContact {
    pos: [f64; 3],
    normal: [f64; 3],
    distance: f64,
}

fn near(what: &str, got: f64, expected: f64, tolerance: f64) -> Result<()> {
    within(what, &[got], &[expected], tolerance)
}

pub(super) fn check_distance(shapes: &Shapes, case: &DistanceCase) -> Result<()> {
    case.pair.with(shapes, |a, b| {
        let contact = DistanceSolver::default().distance(a, b);
        let (normal, expected) = (DVec3::from(contact.normal), case.reference.distance);
        near("the distance", contact.distance, expected, 1e-5)?;
        near(
            "the separation",
            -a.reach(normal) - b.reach(-normal),
            expected,
            1e-4,
        )?;
        near("the normal's length", normal.length(), 1.0, 1e-9)?;
        let carried = DVec3::from(contact.point_a) + normal * contact.distance;
        within("p2", &contact.point_b, &carried.to_array(), 1e-9)?;
        for (key, shape, point) in [("p1", a, contact.point_a), ("p2", b, contact.point_b)] {
            let off_surface = shape.point_distance(point).distance;
            near(
                &format!("{key}'s distance from its shape"),
                off_surface,
                0.0,
                1e-4,
            )?;
            if case.unique_witness && case.defect.is_none() {
                within(
                    key,
                    &point,
                    &<[f64; 3]>::deserialize(&case.coal[key])?,
                    5e-3,
                )?;
            }
        }
        if case.unique_witness {
            within("the normal", &contact.normal, &case.reference.normal, 2e-2)?;
        }
        Ok(())
    })
}

pub(super) fn check_patch(shapes: &Shapes, case: &PatchCase) -> Result<()> {
    let expected = case
        .expected
        .clone()
        .map_or_else(|| Vec::deserialize(&case.coal), Ok)?;
    let expected: Vec<_> = expected.into_iter().map(DVec3::from).collect();
    case.pair.with(shapes, |a, b| {
        let mut patch = ContactPatch::new(SetOptions::new(case.num_samples, case.tol)?);
        let miss = |patch: &ContactPatch| {
            let found: Vec<_> = patch.points().map(|point| point.position.into()).collect();
            region::hausdorff(&found, &expected)
        };
        let given = &case.contact;
        patch.compute(
            a,
            b,
            &Contact::new(given.pos, given.normal, given.distance)?,
        );
        near("the clipped patch's distance", miss(&patch), 0.0, 1e-5)?;
        near("the area", patch.area(), case.area, 1e-5)?;
        let contact = DistanceSolver::default().contact(a, b, case.margin);
        patch.compute(a, b, &contact.context("no contact was found")?);
        let tolerance = if expected.len() < 2 { 5e-3 } else { 1e-3 };
        near(
            "the patch's distance from end to end",
            miss(&patch),
            0.0,
            tolerance,
        )
    })
}
