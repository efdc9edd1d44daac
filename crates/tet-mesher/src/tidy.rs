//! Gives the faces at crossings a shape that tetrahedra can stand on.
//!
//! Crossings leave thin triangles and sharp folds. These go by merging, moving and flipping, which
//! may shift the surface by a share of the local edges, but never through itself.

use broadphase_lbvh::Bvh;
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};
use glam::DVec3;

use crate::error::MeshError;
use crate::mesh::{area_vector, bounds};
use crate::patchwork::{Edit, Face, Patchwork};
use crate::search::{cross, tree, within};

/// In turn, faces below each quality may shift the surface by that share of the local edges.
const STAGES: [(f64, f64); 4] = [(0.5, 0.01), (0.35, 0.05), (0.2, 0.2), (0.05, 0.6)];
const PASSES: usize = 8;
/// Faces and folds of at least this quality cost nothing.
const GOOD: f64 = 0.6;
/// A given vertex gives way only to a face below this quality.
const BAD: f64 = 0.35;
/// The share of the volume that may come or go in all.
const VOLUME: f64 = 1e-3;

struct Tidier<'a, F> {
    skin: &'a mut Patchwork,
    given: u32,
    spacing: f64,
    local_edge: F,
    /// Over the faces `indexed`. Those from `recent` on are newer.
    tree: Bvh<3>,
    indexed: Vec<u32>,
    recent: usize,
    /// For each face, how far it may be from the true surface.
    shifts: Vec<f64>,
    gained: f64,
    most_gained: f64,
}

/// `local_edge` is the length of the given edges at a face.
pub(crate) fn run(
    skin: &mut Patchwork,
    given: usize,
    spacing: f64,
    local_edge: impl Fn(&Face) -> f64,
) -> Result<(), MeshError> {
    let faces: Vec<_> = skin
        .live_from(0)
        .iter()
        .map(|&face| *skin.face(face))
        .collect();
    let mut tidier = Tidier {
        given: given as u32,
        spacing,
        local_edge,
        tree: Bvh::default(),
        indexed: Vec::new(),
        recent: 0,
        shifts: vec![0.0; skin.faces.len()],
        gained: 0.0,
        most_gained: VOLUME * volume(skin, &faces, skin.place(faces[0].corners)[0]),
        skin,
    };
    for (poor, share) in STAGES {
        let mut seen = 0;
        for _ in 0..PASSES {
            let first = std::mem::replace(&mut seen, tidier.skin.faces.len());
            tidier.pass(first, poor, share)?;
        }
    }
    Ok(())
}

fn volume(skin: &Patchwork, faces: &[Face], apex: DVec3) -> f64 {
    let cones = faces.iter().map(|face| skin.place(face.corners));
    cones
        .map(|corners| area_vector(corners).dot(corners[0] - apex) / 3.0)
        .sum()
}

impl<F: Fn(&Face) -> f64> Tidier<'_, F> {
    /// Of a face's shape, `4√3 A / Σl²`, and of the folds at its sides, in sixths of a turn.
    fn qualities(&self, face: &Face) -> [f64; 4] {
        let area = |face: &Face| area_vector(self.skin.place(face.corners));
        let squares: f64 = face
            .sides()
            .iter()
            .map(|&side| self.skin.length(side).powi(2))
            .sum();
        let [a, b, c] = face.sides().map(|[a, b]| {
            let other = self
                .skin
                .along([b, a])
                .map(|other| -area(self.skin.face(other)));
            let angle = other.map_or(0.0, |other| {
                other
                    .cross(area(face))
                    .length()
                    .atan2(other.dot(area(face)))
            });
            angle / std::f64::consts::FRAC_PI_3
        });
        [
            48.0_f64.sqrt() * area(face).length() / squares.max(f64::MIN_POSITIVE),
            a,
            b,
            c,
        ]
    }

    fn quality(&self, face: u32) -> f64 {
        self.qualities(self.skin.face(face))
            .into_iter()
            .fold(1.0, f64::min)
    }

    /// A fold counts once, whether one or both of its faces are among `faces`.
    fn cost(&self, faces: &[Face]) -> f64 {
        let mut total = 0.0;
        for face in faces {
            let [a, b, c] = face.sides().map(|[a, b]| {
                let is_inner = faces.iter().any(|other| other.sides().contains(&[b, a]));
                if is_inner { 0.5 } else { 1.0 }
            });
            for (quality, weight) in self.qualities(face).into_iter().zip([1.0, a, b, c]) {
                total += weight * (quality.clamp(1e-9, GOOD).recip() - GOOD.recip()).powi(2);
            }
        }
        total
    }

    /// Works on the faces from `first` on, and on their neighbours.
    fn pass(&mut self, first: usize, poor: f64, share: f64) -> Result<(), MeshError> {
        let corners = self
            .skin
            .live_from(first)
            .into_iter()
            .flat_map(|face| self.skin.face(face).corners);
        let mut stirred: Vec<_> = corners
            .flat_map(|vertex| self.skin.star(vertex))
            .copied()
            .collect();
        stirred.sort_unstable();
        stirred.dedup();
        let cut = stirred
            .into_iter()
            .filter(|&face| self.skin.face(face).is_cut || poor < BAD);
        let mut faces: Vec<_> = cut.map(|face| (self.quality(face), face)).collect();
        faces.retain(|&(quality, _)| quality < poor);
        faces.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (quality, face) in faces {
            if self.skin.faces.len() - self.recent > 1000 || self.indexed.is_empty() {
                (self.indexed, self.recent) = (self.skin.live_from(0), self.skin.faces.len());
                let cells = self
                    .indexed
                    .iter()
                    .map(|&face| self.skin.place(self.skin.face(face).corners));
                self.tree = tree(cells, 0.0)?;
            }
            if self.skin.is_live[face as usize] {
                self.mend(face, quality, share);
            }
        }
        Ok(())
    }

    /// Flips of the face's sides, merges along them and across the folds there, and moves of its corners.
    fn edits(&mut self, face: Face, quality: f64) -> Vec<Edit> {
        let mut edits: Vec<_> = face
            .sides()
            .into_iter()
            .filter_map(|side| self.skin.flipping(side))
            .collect();
        let mut merges = Vec::new();
        for side @ [a, b] in face.sides() {
            merges.extend([side, [b, a]]);
            if let Some(other) = self.skin.along([b, a]) {
                let (c, d) = (face.apex(side), self.skin.face(other).apex(side));
                merges.extend([[c, d], [d, c]].into_iter().filter(|_| c != d));
            }
        }
        let gives_way = |vertex: u32| vertex >= self.given || quality < BAD;
        merges.retain(|&[from, _]| gives_way(from));
        for vertex in face
            .corners
            .into_iter()
            .filter(|&vertex| gives_way(vertex))
            .collect::<Vec<_>>()
        {
            let [point] = self.skin.place([vertex]);
            let around: Vec<_> = self
                .skin
                .neighbours(vertex)
                .iter()
                .map(|&v| self.skin.place([v])[0])
                .collect();
            let middle = around.iter().sum::<DVec3>() / around.len() as f64;
            for target in around.into_iter().take(12).chain([middle]) {
                merges.push([vertex, self.skin.add_point(point.lerp(target, 0.3))]);
            }
        }
        edits.extend(
            merges
                .into_iter()
                .filter_map(|[from, to]| self.skin.merging(&[from], to)),
        );
        edits
    }

    /// About how far an edit moves the surface, unless that is more than `most`.
    fn shift(&self, old: &[Face], new: &[Face], most: f64) -> Option<f64> {
        let diagonal = |faces: &[Face]| {
            let [first, second] = faces else { return None };
            let mut sides = first.sides().into_iter();
            sides
                .find(|&[a, b]| second.sides().contains(&[b, a]))
                .map(|side| self.skin.place(side))
        };
        let mut squared = diagonal(old)
            .zip(diagonal(new))
            .map_or(0.0, |(a, b)| segments_distance_squared(a, b));
        for (own, other) in [(old, new), (new, old)] {
            let mut lone = own.first()?.corners.into_iter().chain(own.last()?.corners);
            let lone = lone.find(|vertex| other.iter().all(|face| !face.corners.contains(vertex)));
            let centres = own
                .iter()
                .map(|face| self.skin.place(face.corners).iter().sum::<DVec3>() / 3.0);
            for point in lone
                .map(|vertex| self.skin.points[vertex as usize])
                .into_iter()
                .chain(centres)
            {
                let all = other
                    .iter()
                    .map(|face| triangle_distance_squared(point, self.skin.place(face.corners)));
                squared = squared.max(all.fold(f64::INFINITY, f64::min));
                (squared <= most * most).then_some(())?;
            }
        }
        Some(squared.sqrt())
    }

    fn crosses(&self, face: &Face) -> bool {
        let own @ [min, max] = bounds(self.skin.place(face.corners));
        let indexed = within(&self.tree, own)
            .into_iter()
            .map(|index| self.indexed[index as usize]);
        let others = indexed.chain(self.recent as u32..self.skin.faces.len() as u32);
        others
            .filter(|&other| self.skin.is_live[other as usize])
            .any(|other| {
                let other = self.skin.face(other).corners;
                let [low, high] = bounds(self.skin.place(other));
                low.cmple(max).all()
                    && high.cmpge(min).all()
                    && cross(&self.skin.points, [face.corners, other])
            })
    }

    /// Makes the allowed edit that saves most.
    fn mend(&mut self, face: u32, quality: f64, share: f64) {
        let mut rated = Vec::new();
        for edit in self.edits(*self.skin.face(face), quality) {
            let old: Vec<_> = edit.old.iter().map(|&face| *self.skin.face(face)).collect();
            let before = self.cost(&old);
            self.skin.apply(&edit);
            let saved = before - self.cost(&edit.new);
            self.skin.undo(&edit);
            let mut sides = edit.new.iter().flat_map(Face::sides);
            if saved > 0.1 + 0.02 * before
                && sides.all(|side| self.skin.length(side) < 1.5 * self.spacing)
            {
                rated.push((saved, old, edit));
            }
        }
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, old, edit) in rated {
            let apex = self.skin.place(old[0].corners)[0];
            let gained =
                self.gained + volume(self.skin, &edit.new, apex) - volume(self.skin, &old, apex);
            let earlier = edit
                .old
                .iter()
                .map(|&face| self.shifts[face as usize])
                .fold(0.0, f64::max);
            let allowed = share
                * old
                    .iter()
                    .map(&self.local_edge)
                    .fold(f64::INFINITY, f64::min);
            let most = allowed.min(2.0 * allowed - earlier);
            if most <= 0.0 || gained.abs() > self.most_gained {
                continue;
            }
            let Some(shift) = self.shift(&old, &edit.new, most) else {
                continue;
            };
            self.skin.apply(&edit);
            if edit.new.iter().any(|face| self.crosses(face)) {
                self.skin.undo(&edit);
                continue;
            }
            self.shifts.resize(self.skin.faces.len(), earlier + shift);
            self.gained = gained;
            return;
        }
    }
}
