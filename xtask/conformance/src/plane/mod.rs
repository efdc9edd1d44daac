//! The plane force field against SOFA's outputs and the analytic derivatives.
//!
//! SOFA's energy and damping matrix are not compared, since it implements neither.

mod setup;

use std::path::Path;

use anyhow::{Context, Result, bail};
use plane_forcefield::{Contacts, PlaneForceField};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::compare::{equal, read_json, within};
use crate::report::Report;
use setup::{Operation, prepare, row};

const SOFA_TOLERANCE: f64 = 1e-12;
const EXACT_TOLERANCE: f64 = 1e-9;
/// SOFA draws with the size in single precision.
const TRIANGLE_TOLERANCE: f64 = 1e-6;

type Rows = Vec<Vec<f64>>;
type Triplet = (usize, usize, f64);

#[derive(Deserialize)]
struct Golden {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    template: String,
    data: Map<String, Value>,
    #[serde(rename = "after_init")]
    operations: Vec<Operation>,
    k_factor: f64,
    b_factor: f64,
    x: Rows,
    v: Rows,
    dx: Rows,
    initial: Rows,
    sofa: Sofa,
    exact: Option<Vec<Exact>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sofa {
    effective: Effective,
    force: Rows,
    contacts: Vec<usize>,
    dforce: Rows,
    add_k_to_matrix: Vec<Triplet>,
    build_stiffness_matrix: Vec<Triplet>,
    contacts_after_update_stiffness: Vec<usize>,
    draw_triangles: Vec<[f64; 3]>,
    draw_lines: Vec<[f64; 3]>,
    bbox: [[f64; 3]; 2],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Effective {
    normal: Vec<f64>,
    d: f64,
    stiffness: f64,
    damping: f64,
    max_force: f64,
}

#[derive(Deserialize)]
struct Exact {
    index: usize,
    clamped: bool,
    dfdx: Vec<f64>,
    dfdv: Vec<f64>,
}

pub(crate) fn check(path: &Path, report: &mut Report) -> Result<()> {
    for (index, case) in read_json::<Golden>(path)?.cases.iter().enumerate() {
        report.case(format!("plane {index} ({})", case.name), || {
            match case.template.as_str() {
                "Vec1" => check_case::<1, 1, 1>(case),
                "Vec2" => check_case::<2, 2, 2>(case),
                "Vec3" => check_case::<3, 3, 3>(case),
                "Vec6" => check_case::<6, 6, 6>(case),
                "Rigid3" => check_case::<3, 7, 6>(case),
                other => bail!("unknown template {other}"),
            }
        });
    }
    Ok(())
}

fn check_case<const D: usize, const P: usize, const V: usize>(case: &Case) -> Result<()> {
    let Some(plane) = prepare::<D>(&case.data, &case.operations)? else {
        return Ok(());
    };
    let (positions, velocities) = (rows::<P>(&case.x)?, rows::<V>(&case.v)?);
    check_parameters(&plane, &case.sofa.effective)?;

    let mut forces = rows(&case.initial)?;
    plane.add_forces(&positions, &velocities, &mut forces)?;
    matches_sofa("force", forces.as_flattened(), &case.sofa.force.concat())?;

    check_symmetric_jacobian::<D, P, V>(&plane, &positions, case)?;
    for exact in case.exact.iter().flatten() {
        let jacobian = plane
            .exact_jacobian(&positions[exact.index], &velocities[exact.index])
            .with_context(|| format!("point {} has no Jacobian", exact.index))?;
        equal("clamped", jacobian.limited, exact.clamped)?;
        matches(
            "dfdx",
            jacobian.by_position.as_flattened(),
            &exact.dfdx,
            EXACT_TOLERANCE,
        )?;
        matches(
            "dfdv",
            jacobian.by_velocity.as_flattened(),
            &exact.dfdv,
            EXACT_TOLERANCE,
        )?;
    }
    check_geometry(&plane, &positions, &case.sofa)
}

fn check_parameters<const D: usize>(plane: &PlaneForceField<D>, sofa: &Effective) -> Result<()> {
    matches_sofa("normal", &plane.normal(), &sofa.normal)?;
    matches_sofa("d", &[plane.d()], &[sofa.d])?;
    equal(
        "stiffness, damping and limit",
        [
            plane.stiffness(),
            plane.damping(),
            plane.max_force().unwrap_or(0.0),
        ],
        [sofa.stiffness, sofa.damping, sofa.max_force],
    )
}

fn check_symmetric_jacobian<const D: usize, const P: usize, const V: usize>(
    plane: &PlaneForceField<D>,
    positions: &[[f64; P]],
    case: &Case,
) -> Result<()> {
    let (sofa, mut contacts) = (&case.sofa, Contacts::default());
    // SOFA's refresh of the list forgets that a plane is bilateral.
    plane
        .with_bilateral(false)
        .update_contacts(positions, &mut contacts);
    equal(
        "one-sided contacts",
        &contacts.indices().collect(),
        &sofa.contacts_after_update_stiffness,
    )?;
    plane.update_contacts(positions, &mut contacts);
    equal("contacts", &contacts.indices().collect(), &sofa.contacts)?;

    let factor = plane.stiffness_factor(case.k_factor, case.b_factor);
    let mut df = rows::<V>(&case.initial)?;
    plane.add_dforce(&contacts, factor, &rows(&case.dx)?, &mut df)?;
    matches_sofa("dforce", df.as_flattened(), &sofa.dforce.concat())?;

    let size = positions.len() * V;
    for (what, factor, expected) in [
        ("addKToMatrix", factor, &sofa.add_k_to_matrix),
        ("buildStiffnessMatrix", 1.0, &sofa.build_stiffness_matrix),
    ] {
        let ours = dense(size, plane.stiffness_triplets::<V>(&contacts, factor, 0));
        matches_sofa(what, &ours, &dense(size, expected.iter().copied()))?;
    }
    Ok(())
}

/// SOFA steps along `n` where `n / |n|²` is needed to land on the plane, so its outputs are
/// corrected for that first. With a unit normal the correction is zero.
fn check_geometry<const D: usize, const P: usize>(
    plane: &PlaneForceField<D>,
    positions: &[[f64; P]],
    sofa: &Sofa,
) -> Result<()> {
    let Effective { normal, d, .. } = &sofa.effective;
    let excess = 1.0 / normal.iter().map(|x| x * x).sum::<f64>() - 1.0;
    let recentred = |points: &[[f64; 3]]| -> Vec<f64> {
        let shifted = |point: &[f64; 3]| {
            [0, 1, 2].map(|k| point[k] + normal.get(k).unwrap_or(&0.0) * d * excess)
        };
        points.iter().flat_map(shifted).collect()
    };
    matches_sofa(
        "bbox",
        plane.bounding_box().as_flattened(),
        &recentred(&sofa.bbox),
    )?;

    let (triangles, segments) = plane
        .drawing(positions)
        .map(|drawing| (drawing.triangles.concat(), drawing.segments.concat()))
        .unwrap_or_default();
    within(
        "triangles",
        triangles.as_flattened(),
        &recentred(&sofa.draw_triangles),
        TRIANGLE_TOLERANCE,
    )?;
    let rescaled = |&[start, end]: &[[f64; 3]; 2]| {
        [
            start,
            [0, 1, 2].map(|k| end[k] + (end[k] - start[k]) * excess),
        ]
    };
    let lines: Vec<_> = sofa
        .draw_lines
        .as_chunks()
        .0
        .iter()
        .flat_map(rescaled)
        .collect();
    matches_sofa("segments", segments.as_flattened(), lines.as_flattened())
}

fn rows<const N: usize>(rows: &Rows) -> Result<Vec<[f64; N]>> {
    rows.iter().map(|values| row(values)).collect()
}

fn dense(size: usize, triplets: impl Iterator<Item = Triplet>) -> Vec<f64> {
    let mut matrix = vec![0.0; size * size];
    triplets.for_each(|(row, column, value)| matrix[row * size + column] += value);
    matrix
}

/// The tolerance is relative to the largest expected entry, or to 1 if that is larger.
fn matches(what: &str, got: &[f64], expected: &[f64], tolerance: f64) -> Result<()> {
    let scale = expected
        .iter()
        .fold(1.0, |largest, entry| entry.abs().max(largest));
    within(what, got, expected, tolerance * scale)
}

fn matches_sofa(what: &str, got: &[f64], expected: &[f64]) -> Result<()> {
    matches(what, got, expected, SOFA_TOLERANCE)
}
