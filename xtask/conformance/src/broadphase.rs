//! Candidates, distances, first contact, crossings and the classic potential on whole meshes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use contact_detect::{Candidates, Detector, Pair, PairKind, Search};
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};
use contact_mesh::CollisionMesh;
use serde::Deserialize;

use crate::compare::{close, equal, read_json};
use crate::ipc;
use crate::report::Report;

#[derive(Deserialize)]
struct Golden {
    #[serde(default)]
    scenes: BTreeMap<String, GoldenScene>,
    #[serde(default)]
    edge_triangle_crossings: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
struct GoldenScene {
    files: [String; 2],
    vertices: usize,
    edges: usize,
    faces: usize,
    dhat: f64,
    independent: Expected,
    ipctk: ipc::Expected,
}

#[derive(Deserialize)]
struct Expected {
    static_candidates: BoxPairs,
    swept_candidates: BoxPairs,
    within_dhat: ByKind<NearPairs>,
    min_distance: MinDistance,
    first_contact: FirstContact,
    ipc_value: f64,
    edge_triangle_crossings: Crossings,
}

#[derive(Deserialize)]
struct ByKind<T> {
    fv: T,
    ee: T,
}

#[derive(Deserialize)]
struct BoxPairs {
    inflation: f64,
    f64_boxes: ByKind<usize>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
struct NearPairs {
    pairs: usize,
    vertex_id_sum: u64,
}

#[derive(Deserialize)]
struct MinDistance {
    value: f64,
    edges: Option<[[u32; 2]; 2]>,
}

#[derive(Deserialize)]
struct FirstContact {
    time: f64,
}

#[derive(Deserialize)]
struct Crossings {
    start: usize,
    end: usize,
}

/// A triangle mesh from the `meshes` folder beside the folder of `golden_file`.
pub(crate) fn read_mesh(golden_file: &Path, name: &str) -> Result<CollisionMesh> {
    let file = mesh_formats::read(golden_file.with_file_name("../meshes").join(name))?;
    Ok(CollisionMesh::builder(&file.positions)
        .faces(&file.triangles)
        .particles(true)
        .build()?)
}

pub(crate) fn check(path: &Path, report: &mut Report) -> Result<()> {
    let golden: Golden = read_json(path)?;
    for (name, scene) in &golden.scenes {
        let (mesh, moved) = (
            read_mesh(path, &scene.files[0])?,
            read_mesh(path, &scene.files[1])?,
        );
        let (start, end, expected) = (
            mesh.rest_positions(),
            moved.rest_positions(),
            &scene.independent,
        );
        let mut case = |what: &str, check: &dyn Fn() -> Result<()>| {
            report.case(format_args!("{name}: {what}"), check)
        };
        let sizes = [mesh.vertex_count(), mesh.edges().len(), mesh.faces().len()];
        case("sizes", &|| {
            equal("sizes", sizes, [scene.vertices, scene.edges, scene.faces])
        });
        case("static candidates", &|| {
            box_pairs(&mesh, start, &expected.static_candidates)
        });
        case("swept candidates", &|| {
            box_pairs(&mesh, end, &expected.swept_candidates)
        });
        case("pairs within range", &|| {
            near_pairs(&mesh, scene.dhat, &expected.within_dhat)
        });
        case("minimum distance", &|| {
            min_distance(&mesh, scene.dhat, &expected.min_distance)
        });
        case("first contact", &|| {
            first_contact(&mesh, end, expected.first_contact.time)
        });
        case("crossings at the start", &|| {
            crossings(&mesh, expected.edge_triangle_crossings.start)
        });
        case("crossings at the end", &|| {
            crossings(&moved, expected.edge_triangle_crossings.end)
        });
        ipc::check(
            name,
            &mesh,
            scene.dhat,
            expected.ipc_value,
            &scene.ipctk,
            report,
        )?;
    }
    for (file, &count) in &golden.edge_triangle_crossings {
        report.case(format_args!("{file}: crossings"), || {
            crossings(&read_mesh(path, file)?, count)
        });
    }
    Ok(())
}

fn find(mesh: &CollisionMesh, end: &[[f64; 3]], range: f64) -> Result<Candidates> {
    let mut candidates = Candidates::default();
    Detector::default().find_swept(
        mesh,
        mesh.rest_positions(),
        end,
        Search::new(range),
        &mut candidates,
    )?;
    Ok(candidates)
}

/// The distinct candidates whose boxes overlap in f64 are all such pairs, and few others come along.
fn box_pairs(mesh: &CollisionMesh, end: &[[f64; 3]], expected: &BoxPairs) -> Result<()> {
    let (candidates, margin) = (
        find(mesh, end, 2.0 * expected.inflation)?,
        expected.inflation,
    );
    let span = |cell: &[u32], k: usize| {
        let values = cell
            .iter()
            .flat_map(|&v| [mesh.rest_positions()[v as usize][k], end[v as usize][k]]);
        values.fold([f64::MAX, f64::MIN], |[min, max], x| {
            [min.min(x - margin), max.max(x + margin)]
        })
    };
    let overlaps = |pair: &Pair| {
        let [a, b] = pair.vertices(mesh);
        (0..3)
            .map(|k| (span(a, k), span(b, k)))
            .all(|(a, b)| a[0] <= b[1] && b[0] <= a[1])
    };
    let mut exact: Vec<_> = candidates.iter().filter(overlaps).collect();
    exact.sort_unstable();
    ensure!(
        exact.windows(2).all(|two| two[0] != two[1]),
        "a pair is listed twice"
    );
    let count = |kind| exact.iter().filter(|pair| pair.kind == kind).count();
    equal(
        "fv pairs",
        count(PairKind::FaceVertex),
        expected.f64_boxes.fv,
    )?;
    equal("ee pairs", count(PairKind::EdgeEdge), expected.f64_boxes.ee)?;
    let extra = candidates.len() - exact.len();
    ensure!(
        extra <= 16 + exact.len() / 1000,
        "{extra} pairs have boxes that do not overlap"
    );
    Ok(())
}

fn near_pairs(mesh: &CollisionMesh, range: f64, expected: &ByKind<NearPairs>) -> Result<()> {
    let at = |&vertex: &u32| mesh.rest_positions()[vertex as usize].into();
    let (mut fv, mut ee) = (NearPairs::default(), NearPairs::default());
    for pair in find(mesh, mesh.rest_positions(), range)?.iter() {
        let (tally, distance_squared) = match pair.vertices(mesh) {
            [[a, b, c], [p]] => (&mut fv, triangle_distance_squared(at(p), [a, b, c].map(at))),
            [[a, b], [p, q]] => (
                &mut ee,
                segments_distance_squared([a, b].map(at), [p, q].map(at)),
            ),
            _ => continue,
        };
        if distance_squared < range * range {
            tally.pairs += 1;
            tally.vertex_id_sum += pair
                .vertices(mesh)
                .into_iter()
                .flatten()
                .map(|&v| u64::from(v))
                .sum::<u64>();
        }
    }
    equal("fv", &fv, &expected.fv)?;
    equal("ee", &ee, &expected.ee)
}

fn min_distance(mesh: &CollisionMesh, range: f64, expected: &MinDistance) -> Result<()> {
    let positions = mesh.rest_positions();
    let closest = find(mesh, positions, range)?
        .closest_pair(mesh, positions)?
        .context("no pair")?;
    close(
        "the distance",
        &[closest.distance_squared.sqrt()],
        &[expected.value],
        1e-9,
    )?;
    expected.edges.map_or(Ok(()), |[a, b]| {
        equal("the pair", closest.pair.vertices(mesh), [&a, &b])
    })
}

fn first_contact(mesh: &CollisionMesh, end: &[[f64; 3]], time: f64) -> Result<()> {
    let start = mesh.rest_positions();
    let fused = Detector::default().safe_step(mesh, start, end)?.step;
    let stored = find(mesh, end, 0.0)?.safe_step(mesh, start, end)?.step;
    for step in [fused, stored] {
        ensure!(
            0.0 < step && step < time,
            "the step is {step:e}, and contact is at {time:e}"
        );
    }
    Ok(())
}

fn crossings(mesh: &CollisionMesh, expected: usize) -> Result<()> {
    let (mut detector, positions) = (Detector::default(), mesh.rest_positions());
    let found = detector.intersections(mesh, positions)?;
    equal(
        "the count",
        found
            .iter()
            .filter(|pair| pair.kind == PairKind::FaceEdge)
            .count(),
        expected,
    )?;
    equal(
        "has_intersections",
        detector.has_intersections(mesh, positions)?,
        expected > 0,
    )
}
