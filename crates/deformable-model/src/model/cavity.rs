//! The space that the faces of a load enclose.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;

use super::Model;
use crate::error::Problem;
use crate::kind::BodyKind;
use crate::mesh::{area_vector, components, corners};
use crate::scene::LoadKind;

/// Less than this share of a body's size is rounding.
const FLAT: f64 = 1e-6;

/// A closed wall, or one whose rims are pinned or on rollers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cavity {
    /// Whether the wall's normals point into it, as a solid's do.
    pub faces_inwards: bool,
    /// Its openings.
    pub rims: Vec<Rim>,
}

/// An opening, which counts as closed by a cone. With rollers, its apex lies on all their planes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rim {
    /// As the wall's faces run along them.
    pub edges: Vec<[u32; 2]>,
    /// For each axis, the vertices whose mean is the apex.
    apex: [Vec<u32>; 3],
}

impl Cavity {
    /// In m³, with each vertex at `place(vertex)`. `wall` gives each of its vertices with its
    /// part of the vector area.
    pub fn volume(
        &self,
        place: impl Fn(u32) -> [f64; 3],
        mut wall: impl Iterator<Item = (u32, [f64; 3])>,
    ) -> f64 {
        let place = |vertex: u32| DVec3::from(place(vertex));
        let apex = |rim: &Rim| {
            let mean = |k: usize| {
                rim.apex[k]
                    .iter()
                    .map(|&vertex| place(vertex)[k])
                    .sum::<f64>()
                    / rim.apex[k].len() as f64
            };
            DVec3::new(mean(0), mean(1), mean(2))
        };
        let Some(first) = wall.next() else { return 0.0 };
        let origin = self.rims.first().map_or_else(|| place(first.0), apex);
        let flux = |(vertex, area): (u32, [f64; 3])| (place(vertex) - origin).dot(area.into());
        let mut sum = flux(first) + wall.map(flux).sum::<f64>();
        for rim in &self.rims {
            let apex = apex(rim);
            let cap = rim
                .edges
                .iter()
                .map(|&[a, b]| area_vector([apex, place(b), place(a)]));
            sum += (apex - origin).dot(cap.sum());
        }
        sum / if self.faces_inwards { -3.0 } else { 3.0 }
    }
}

impl Model {
    /// That of a load on the triangles `wall`, or why they enclose none.
    pub(super) fn cavity(
        &self,
        body: usize,
        kind: BodyKind,
        wall: &[[u32; 3]],
        load: LoadKind,
    ) -> Result<Cavity, Problem> {
        if !matches!(kind, BodyKind::Solid | BodyKind::Shell) {
            return Err(Problem::Invalid(
                "only a solid or a shell holds a liquid or a gas".into(),
            ));
        }
        let size = self.bodies[body].size;
        let mut cavity = Cavity {
            faces_inwards: true,
            rims: self.rims(wall, size)?,
        };
        let shares = wall.iter().flat_map(|&triangle| {
            let third = area_vector(corners(&self.start, triangle)) / 3.0;
            triangle.map(|vertex| (vertex, third.into()))
        });
        let area: f64 = wall
            .iter()
            .map(|&triangle| area_vector(corners(&self.start, triangle)).length())
            .sum();
        let (mut volume, least) = (
            cavity.volume(|vertex| self.start[vertex as usize], shares),
            FLAT * size * area,
        );
        if kind == BodyKind::Shell && volume < -least {
            (cavity.faces_inwards, volume) = (false, -volume);
        }
        // A liquid can also bulge a flat diaphragm.
        if volume > least || volume >= -least && matches!(load, LoadKind::Volume(_)) {
            return Ok(cavity);
        }
        Err(Problem::Invalid("its faces enclose no hollow; give the wall of one, as with region = { cavity = [x, y, z] }".into()))
    }

    fn rims(&self, wall: &[[u32; 3]], size: f64) -> Result<Vec<Rim>, Problem> {
        let sides: BTreeSet<_> = wall
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect();
        let open: Vec<_> = sides
            .iter()
            .copied()
            .filter(|&[a, b]| !sides.contains(&[b, a]))
            .collect();
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let pinned: BTreeSet<_> = self
            .pins
            .iter()
            .flat_map(|pin| &pin.vertices)
            .map(|held| held.0)
            .collect();
        let refuse = |vertex: u32, cause: &str| {
            let [x, y, z] = self.start[vertex as usize];
            Problem::Invalid(format!(
                "its faces are open near [{x:.5}, {y:.5}, {z:.5}], {cause}"
            ))
        };
        let (labels, mut loops) = (
            components(self.start.len(), open.iter().copied()),
            BTreeMap::<_, Vec<_>>::new(),
        );
        for edge in open {
            if !pinned.contains(&edge[0]) {
                return Err(refuse(
                    edge[0],
                    "so the cavity would leak; close it, or pin its rim",
                ));
            }
            loops
                .entry(labels[edge[0] as usize])
                .or_default()
                .push(edge);
        }
        let rim = |edges: Vec<[u32; 2]>| {
            let (all, mut apex) = (
                Vec::from_iter(edges.iter().map(|edge| edge[0])),
                <[Vec<u32>; 3]>::default(),
            );
            for (axis, apex) in apex.iter_mut().enumerate() {
                let rolls = |&vertex: &u32| {
                    self.held[vertex as usize][axis] && self.held[vertex as usize] != [true; 3]
                };
                let rollers: Vec<_> = all.iter().copied().filter(rolls).collect();
                let height = |vertex: u32| self.start[vertex as usize][axis];
                if let Some(&other) = rollers
                    .iter()
                    .find(|&&other| (height(other) - height(rollers[0])).abs() > FLAT * size)
                {
                    return Err(refuse(
                        other,
                        "where the rollers of one rim must lie in planes that meet",
                    ));
                }
                *apex = if rollers.is_empty() {
                    all.clone()
                } else {
                    rollers
                };
            }
            Ok(Rim { edges, apex })
        };
        loops.into_values().map(rim).collect()
    }
}
