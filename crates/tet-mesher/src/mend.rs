//! Clears away what swelling has left of flush faces: edges without length, faces without area,
//! and walls and necks without thickness.

use std::collections::{BTreeMap, BTreeSet};

use contact_math::closest::triangle_distance_squared;
use glam::DVec3;

use crate::error::MeshError;
use crate::mesh::{area_vector, components};
use crate::patchwork::{Face, Patchwork};
use crate::search::{tree, within};

/// Faces without area that lie against each other go one layer at a time.
const PASSES: usize = 64;
/// The share of the tolerance within which faces count as one plane.
pub(crate) const LEVEL: f64 = 0.1;

struct Mender<'a> {
    skin: &'a mut Patchwork,
    given: u32,
    tolerance: f64,
}

/// Works on the faces from `first` on, and changes their shape by no more than about `tolerance`.
/// Of two vertices that merge, the earlier stays.
pub(crate) fn run(skin: &mut Patchwork, first: usize, given: usize, tolerance: f64) {
    let mut mender = Mender {
        skin,
        given: given as u32,
        tolerance,
    };
    for _ in 0..PASSES {
        let remedies = [
            Mender::merge_short_edge,
            Mender::merge_knot,
            Mender::flip_flat_face,
            Mender::remove_idle_corner,
        ];
        let mut changed = false;
        for remedy in remedies {
            for face in mender.skin.live_from(first) {
                changed |= mender.skin.is_live[face as usize] && remedy(&mut mender, face);
            }
        }
        if !changed {
            break;
        }
    }
    mender.remove_empty_walls(first);
}

impl Mender<'_> {
    fn longest_side(&self, face: &Face) -> [u32; 2] {
        let longer = |a, b| {
            if self.skin.length(b) > self.skin.length(a) {
                b
            } else {
                a
            }
        };
        let [a, b, c] = face.sides();
        longer(longer(a, b), c)
    }

    /// Over the longest side; negative if the face has turned over.
    fn height(&self, face: &Face) -> f64 {
        let base = self
            .skin
            .length(self.longest_side(face))
            .max(f64::MIN_POSITIVE);
        2.0 * area_vector(self.skin.place(face.corners)).dot(face.normal) / base
    }

    fn lowest(&self, faces: &[Face]) -> f64 {
        faces
            .iter()
            .map(|face| self.height(face))
            .fold(f64::INFINITY, f64::min)
    }

    fn merge_short_edge(&mut self, face: u32) -> bool {
        let sides = self.skin.face(face).sides().into_iter();
        let edit = sides
            .filter(|&side| self.skin.length(side) <= self.tolerance)
            .find_map(|[a, b]| self.skin.merging(&[a.max(b)], a.min(b)));
        edit.map(|edit| self.skin.apply(&edit)).is_some()
    }

    /// Where many faces pass through one point, the short edges have loops and can only go together.
    fn merge_knot(&mut self, face: u32) -> bool {
        let is_short = |side: &[u32; 2]| self.skin.length(*side) <= self.tolerance;
        let Some([start, _]) = self.skin.face(face).sides().into_iter().find(is_short) else {
            return false;
        };
        let (mut knot, mut next) = (vec![start], 0);
        while let Some(&vertex) = knot.get(next) {
            for other in self.skin.neighbours(vertex) {
                if self.skin.length([start, other]) <= 3.0 * self.tolerance
                    && !knot.contains(&other)
                {
                    knot.push(other);
                }
            }
            next += 1;
        }
        knot.sort_unstable();
        let edit = self.skin.merging(&knot[1..], knot[0]);
        edit.map(|edit| self.skin.apply(&edit)).is_some()
    }

    /// Splits the neighbour across a flat face's longest side at its middle corner.
    fn flip_flat_face(&mut self, face: u32) -> bool {
        let face = self.skin.face(face);
        let (height, side) = (self.height(face), self.longest_side(face));
        if height > self.tolerance {
            return false;
        }
        let edit = self.skin.flipping(side).filter(|edit| {
            let neighbour = self.skin.face(edit.old[1]);
            let diagonal = [face.apex(side), neighbour.apex(side)];
            match self.height(neighbour).abs() <= self.tolerance {
                true => self.skin.length(diagonal) < self.skin.length(side),
                false => {
                    self.lowest(&edit.new) > height || self.skin.length(diagonal) <= self.tolerance
                }
            }
        });
        edit.map(|edit| self.skin.apply(&edit)).is_some()
    }

    /// Removes a new vertex that lies within a plane or on a straight crease.
    fn remove_idle_corner(&mut self, face: u32) -> bool {
        let corners = self.skin.face(face).corners.into_iter();
        let edit = corners
            .filter(|&vertex| vertex >= self.given)
            .find_map(|vertex| {
                let star: Vec<_> = self
                    .skin
                    .star(vertex)
                    .iter()
                    .map(|&face| *self.skin.face(face))
                    .collect();
                let slides = |&other: &u32| {
                    let [from, to] = self.skin.place([vertex, other]);
                    star.iter()
                        .all(|face| face.normal.dot(to - from).abs() <= LEVEL * self.tolerance)
                };
                let targets = self.skin.neighbours(vertex).into_iter().filter(slides);
                let edits = targets.filter_map(|other| self.skin.merging(&[vertex], other));
                let (lowest, edit) = edits
                    .map(|edit| (self.lowest(&edit.new), edit))
                    .max_by(|a, b| a.0.total_cmp(&b.0))?;
                (lowest > self.lowest(&star).min(self.tolerance)).then_some(edit)
            });
        edit.map(|edit| self.skin.apply(&edit)).is_some()
    }

    /// Removes closed walls round a splinter or a crack.
    fn remove_empty_walls(&mut self, first: usize) {
        let (faces, skin) = (self.skin.live_from(first), &mut *self.skin);
        let links = faces.iter().flat_map(|&face| {
            let across = skin.face(face).sides().map(|[a, b]| skin.along([b, a]));
            across
                .into_iter()
                .flatten()
                .map(move |other| [face, other].map(|face| face - first as u32))
        });
        let walls = components(skin.faces.len() - first, links);
        let mut sizes = BTreeMap::<_, (f64, f64)>::new();
        for &face in &faces {
            let wall = walls[face as usize - first];
            let corners = skin.place(skin.face(face).corners);
            let apex = skin.place(skin.face(wall + first as u32).corners)[0];
            let (area, volume) = sizes.entry(wall).or_default();
            *area += area_vector(corners).length();
            *volume += area_vector(corners).dot(corners[0] - apex) / 3.0;
        }
        for face in faces {
            let (area, volume) = sizes[&walls[face as usize - first]];
            if volume.abs() <= area * self.tolerance / 2.0 {
                skin.remove(face);
            }
        }
    }
}

/// Where pieces touched at a point or along a line, the surface now has a neck without thickness.
/// Moves the vertices there outwards, each by what `distance` gives for its faces.
pub(crate) fn thicken_necks(
    skin: &mut Patchwork,
    tolerance: f64,
    distance: impl Fn(&Face) -> f64,
) -> Result<(), MeshError> {
    let faces = skin.live_from(0);
    let tree = tree(
        faces
            .iter()
            .map(|&face| skin.place(skin.face(face).corners)),
        tolerance,
    )?;
    let cut = faces
        .iter()
        .map(|&face| skin.face(face))
        .filter(|face| face.is_cut);
    let vertices: BTreeSet<_> = cut.flat_map(|face| face.corners).collect();
    let mut moves = Vec::new();
    for vertex in vertices {
        let [point] = skin.place([vertex]);
        let mut near = within(&tree, [point; 2])
            .into_iter()
            .map(|index| skin.face(faces[index as usize]));
        let touches = |face: &Face| {
            face.is_cut
                && !face.corners.contains(&vertex)
                && triangle_distance_squared(point, skin.place(face.corners))
                    <= (tolerance / 2.0).powi(2)
        };
        if near.any(touches) {
            let star = || skin.star(vertex).iter().map(|&face| skin.face(face));
            let outwards: DVec3 = star()
                .map(|face| area_vector(skin.place(face.corners)))
                .sum();
            let distance = star().map(&distance).fold(f64::INFINITY, f64::min);
            moves.push((vertex, point + outwards.normalize_or_zero() * distance));
        }
    }
    for (vertex, point) in moves {
        let moved = skin.add_point(point);
        if let Some(edit) = skin.merging(&[vertex], moved) {
            skin.apply(&edit);
        }
    }
    Ok(())
}
