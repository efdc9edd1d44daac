//! What `contact.overlap` can do about bodies that start inside each other.

use std::collections::BTreeSet;

use deformable_model::{BodyKind, Model, Scene};
use glam::DVec3;

use super::Overlaps;
use super::crossings::{Cell, Surfaces, TOUCH};
use crate::error::{Error, Result};
use crate::locate::corners;
use crate::provenance::Provenance;

/// A body is moved at most this share of its size to clear one other.
const FARTHEST: f64 = 0.25;

/// Clearing one overlap may make another. This many are cleared for each body.
const ROUNDS: usize = 4;

/// The scene in which the cells that cross, and their neighbours, ignore each other.
pub(crate) fn exempt(
    model: &Model,
    provenance: &[Provenance],
    notes: &mut Vec<String>,
) -> Result<Scene> {
    let (surfaces, mut scene) = (Surfaces::of_model(model), model.scene().clone());
    let crossings = surfaces.crossings()?;
    let neighbourhood = |cell: Cell| -> BTreeSet<_> {
        let edges = surfaces
            .corners(cell)
            .iter()
            .flat_map(|&vertex| surfaces.mesh.edges_at_vertex(vertex));
        let vertices = edges.flat_map(|&edge| surfaces.mesh.edges()[edge as usize]);
        vertices
            .map(|vertex| (surfaces.body(vertex), surfaces.numbers[vertex as usize]))
            .collect()
    };
    let mut pairs = BTreeSet::new();
    for [first, second] in crossings
        .cells
        .values()
        .flatten()
        .map(|cells| cells.map(neighbourhood))
    {
        pairs.extend(
            first
                .iter()
                .flat_map(|&a| second.iter().map(move |&b| [a, b])),
        );
    }
    let mut overlaps = Overlaps::default();
    overlaps.add_crossings(&surfaces, &crossings, provenance, |body| {
        format!("body {:?}", scene.bodies[body].name)
    });
    notes.extend(
        overlaps
            .found
            .iter()
            .map(|overlap| format!("exempt from contact, with their neighbours: {overlap}")),
    );
    scene.exempt_pairs.extend(pairs);
    Ok(scene)
}

/// The scene with whole bodies shifted out of planes and each other, as far as that works.
pub(crate) fn separate(model: &Model, notes: &mut Vec<String>) -> Result<Scene> {
    let (mut surfaces, mut scene) = (Surfaces::of_model(model), model.scene().clone());
    let mut offsets = vec![DVec3::ZERO; scene.bodies.len()];
    for _ in 0..ROUNDS * offsets.len() {
        let Some((body, offset)) = next_shift(model, &mut surfaces, &offsets)? else {
            break;
        };
        shift(&mut surfaces, body, offset);
        offsets[body] += offset;
    }
    for (body, offset) in scene
        .bodies
        .iter_mut()
        .zip(offsets)
        .filter(|(_, offset)| *offset != DVec3::ZERO)
    {
        if body.kind == BodyKind::Rigid {
            body.shift(offset.into()).map_err(Error::input)?;
        } else {
            // The mesh stays, since exports place the given vertices in it.
            let start = body
                .start
                .get_or_insert_with(|| body.mesh.positions.clone());
            start
                .iter_mut()
                .for_each(|point| *point = (DVec3::from(*point) + offset).into());
        }
        notes.push(format!(
            "body {:?} is moved by {} m to clear an overlap",
            body.name,
            offset.as_vec3()
        ));
    }
    Ok(scene)
}

fn shift(surfaces: &mut Surfaces, body: usize, offset: DVec3) {
    for vertex in surfaces.vertices_of(body) {
        let point = &mut surfaces.positions[vertex as usize];
        *point = (DVec3::from(*point) + offset).into();
    }
}

fn next_shift(
    model: &Model,
    surfaces: &mut Surfaces,
    offsets: &[DVec3],
) -> Result<Option<(usize, DVec3)>> {
    let bodies = &model.scene().bodies;
    for (body, plane) in
        (0..bodies.len()).flat_map(|body| model.planes().iter().map(move |plane| (body, plane)))
    {
        if let Some(depth) = surfaces
            .vertices_of(body)
            .filter_map(|vertex| surfaces.depth(vertex, plane))
            .reduce(f64::max)
        {
            return Ok(Some((body, depth * DVec3::from(plane.normal))));
        }
    }
    let Some((pair, cells)) = surfaces
        .crossings()?
        .cells
        .into_iter()
        .find(|([a, b], _)| a != b)
    else {
        return Ok(None);
    };
    let height = |body| {
        let vertices = surfaces.vertices_of(body);
        let sum: DVec3 = vertices
            .clone()
            .map(|vertex| DVec3::from(surfaces.positions[vertex as usize]))
            .sum();
        -sum.dot(model.scene().gravity.into()) / vertices.len() as f64
    };
    // The freer body gives way; of two alike, the one that has not moved yet, or else the upper.
    let freedom = |body: usize| {
        let given = &bodies[body];
        (
            given.kind != BodyKind::Obstacle,
            given.pins.is_empty(),
            offsets[body] == DVec3::ZERO,
            height(body),
        )
    };
    let body = if freedom(pair[0]) > freedom(pair[1]) {
        pair[0]
    } else {
        pair[1]
    };
    let mut best: Option<DVec3> = None;
    for direction in directions(surfaces, &cells) {
        let reach = best.map_or(FARTHEST * surfaces.bodies[body].size, |offset| {
            0.99 * offset.length()
        });
        best = clearance(surfaces, pair, body, reach * direction)?.or(best);
    }
    Ok(best.map(|offset| (body, offset)))
}

/// The axes, and the mean normal of each body's crossing faces, both ways.
fn directions(surfaces: &Surfaces, cells: &BTreeSet<[Cell; 2]>) -> Vec<DVec3> {
    let area = |cell: Cell| match *surfaces.corners(cell) {
        [a, b, c] => {
            let [a, b, c] = corners(&surfaces.positions, [a, b, c]);
            (b - a).cross(c - a)
        }
        _ => DVec3::ZERO,
    };
    let normals = [0, 1].map(|side| cells.iter().map(|pair| area(pair[side])).sum::<DVec3>());
    let lines = DVec3::AXES
        .into_iter()
        .chain(normals)
        .filter_map(DVec3::try_normalize);
    lines.flat_map(|line| [line, -line]).collect()
}

/// The least part of `farthest` by which `body` must move for `pair` to be clear, by bisection.
fn clearance(
    surfaces: &mut Surfaces,
    pair: [usize; 2],
    body: usize,
    farthest: DVec3,
) -> Result<Option<DVec3>> {
    let (placed, size) = (
        surfaces.positions.clone(),
        surfaces.bodies[pair[0]]
            .size
            .max(surfaces.bodies[pair[1]].size),
    );
    let mut is_clear = |share: f64| -> Result<bool> {
        shift(surfaces, body, share * farthest);
        let crossings = surfaces.crossings();
        surfaces.positions.clone_from(&placed);
        let crossings = crossings?;
        let nested = [pair, [pair[1], pair[0]]]
            .iter()
            .any(|pair| crossings.enclosed.contains(pair));
        Ok(!nested && !crossings.cells.contains_key(&pair))
    };
    if !is_clear(1.0)? {
        return Ok(None);
    }
    let (mut low, mut high, margin) = (0.0_f64, 1.0, 8.0 * TOUCH * size / farthest.length());
    while high - low > margin {
        let middle = low.midpoint(high);
        *(if is_clear(middle)? {
            &mut high
        } else {
            &mut low
        }) = middle;
    }
    Ok(Some((high + margin) * farthest))
}
