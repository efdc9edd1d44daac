//! A closed, wound surface whose vertices can be merged and whose edges can be flipped.

use glam::DVec3;
use smallvec::SmallVec;

use crate::mesh::corners;

#[derive(Clone, Copy)]
pub(crate) struct Face {
    /// Counter-clockwise from outside.
    pub(crate) corners: [u32; 3],
    /// The given triangle that it comes from.
    pub(crate) origin: u32,
    /// That triangle's, which holds even if this face has no area.
    pub(crate) normal: DVec3,
    /// Whether a crossing has shaped it.
    pub(crate) is_cut: bool,
}

impl Face {
    pub(crate) fn sides(&self) -> [[u32; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    pub(crate) fn turned(&self) -> Self {
        let [a, b, c] = self.corners;
        Self {
            corners: [a, c, b],
            normal: -self.normal,
            ..*self
        }
    }

    pub(crate) fn apex(&self, [a, b]: [u32; 2]) -> u32 {
        self.corners
            .iter()
            .fold(a ^ b, |rest, corner| rest ^ corner)
    }

    fn with(&self, corners: [u32; 3]) -> Self {
        Self {
            corners,
            is_cut: true,
            ..*self
        }
    }
}

/// Faces that go, and those that take their place. The surface stays closed.
pub(crate) struct Edit {
    pub(crate) old: Vec<u32>,
    pub(crate) new: Vec<Face>,
}

#[derive(Default)]
pub(crate) struct Patchwork {
    pub(crate) points: Vec<DVec3>,
    /// Those that have gone keep their number.
    pub(crate) faces: Vec<Face>,
    pub(crate) is_live: Vec<bool>,
    /// The live faces at each vertex.
    stars: Vec<SmallVec<[u32; 8]>>,
}

impl Patchwork {
    pub(crate) fn new(points: Vec<DVec3>) -> Self {
        Self {
            stars: vec![SmallVec::new(); points.len()],
            points,
            ..Self::default()
        }
    }

    pub(crate) fn add_point(&mut self, point: DVec3) -> u32 {
        self.points.push(point);
        self.stars.push(SmallVec::new());
        self.points.len() as u32 - 1
    }

    pub(crate) fn add(&mut self, face: Face) {
        self.faces.push(face);
        self.is_live.push(false);
        self.revive(self.faces.len() as u32 - 1);
    }

    fn revive(&mut self, face: u32) {
        self.is_live[face as usize] = true;
        for corner in self.faces[face as usize].corners {
            self.stars[corner as usize].push(face);
        }
    }

    pub(crate) fn remove(&mut self, face: u32) {
        self.is_live[face as usize] = false;
        for corner in self.faces[face as usize].corners {
            self.stars[corner as usize].retain(|other| *other != face);
        }
    }

    /// The numbers of the live faces from `first` on.
    pub(crate) fn live_from(&self, first: usize) -> Vec<u32> {
        (first as u32..self.faces.len() as u32)
            .filter(|&face| self.is_live[face as usize])
            .collect()
    }

    pub(crate) fn face(&self, face: u32) -> &Face {
        &self.faces[face as usize]
    }

    pub(crate) fn place<const N: usize>(&self, vertices: [u32; N]) -> [DVec3; N] {
        corners(&self.points, vertices)
    }

    pub(crate) fn length(&self, edge: [u32; 2]) -> f64 {
        let [a, b] = self.place(edge);
        a.distance(b)
    }

    pub(crate) fn star(&self, vertex: u32) -> &[u32] {
        &self.stars[vertex as usize]
    }

    pub(crate) fn neighbours(&self, vertex: u32) -> Vec<u32> {
        let sides = self
            .star(vertex)
            .iter()
            .flat_map(|&face| self.face(face).sides());
        sides
            .filter(|side| side[0] == vertex)
            .map(|side| side[1])
            .collect()
    }

    /// The face that runs from one vertex to the other.
    pub(crate) fn along(&self, side @ [a, b]: [u32; 2]) -> Option<u32> {
        let star = std::cmp::min_by_key(self.star(a), self.star(b), |star| star.len());
        star.iter()
            .copied()
            .find(|&face| self.face(face).sides().contains(&side))
    }

    /// Moves the faces of some vertices to another, unless that would put four on an edge. Faces
    /// that come to lie back to back cancel.
    pub(crate) fn merging(&self, from: &[u32], to: u32) -> Option<Edit> {
        let mut old: Vec<_> = from
            .iter()
            .flat_map(|&vertex| self.star(vertex))
            .copied()
            .collect();
        old.sort_unstable();
        old.dedup();
        let (mut new, mut cancelled) = (Vec::<Face>::new(), Vec::new());
        for face in old.iter().map(|&face| self.face(face)) {
            let stays = |side: &[u32; 2]| side.iter().all(|end| *end != to && !from.contains(end));
            let Some([a, b]) = face.sides().into_iter().find(stays) else {
                continue;
            };
            if let Some(other) = new.iter().position(|other| other.corners == [b, a, to]) {
                new.swap_remove(other);
                continue;
            }
            match self
                .along([b, a])
                .filter(|&other| self.face(other).apex([a, b]) == to)
            {
                Some(other) => cancelled.push(other),
                None => new.push(face.with([a, b, to])),
            }
        }
        old.extend(cancelled);
        let is_free = |side| self.along(side).is_none_or(|face| old.contains(&face));
        let is_first = |index: usize| {
            new[..index]
                .iter()
                .all(|other| other.corners[0] != new[index].corners[0])
        };
        let fits = (0..new.len()).all(is_first) && new.iter().flat_map(Face::sides).all(is_free);
        fits.then_some(Edit { old, new })
    }

    /// Replaces an edge by the other diagonal, unless that exists. Both new faces take after the
    /// one across `side`.
    pub(crate) fn flipping(&self, side @ [a, b]: [u32; 2]) -> Option<Edit> {
        let old = [self.along(side)?, self.along([b, a])?];
        let [c, d] = old.map(|face| self.face(face).apex(side));
        (c != d && self.along([c, d]).is_none()).then(|| Edit {
            old: old.to_vec(),
            new: [[d, c, a], [c, d, b]]
                .map(|corners| self.face(old[1]).with(corners))
                .to_vec(),
        })
    }

    pub(crate) fn apply(&mut self, edit: &Edit) {
        edit.old.iter().for_each(|&face| self.remove(face));
        edit.new.iter().for_each(|&face| self.add(face));
    }

    /// Takes back the last edit.
    pub(crate) fn undo(&mut self, edit: &Edit) {
        let count = self.faces.len() - edit.new.len();
        (count..self.faces.len()).for_each(|face| self.remove(face as u32));
        self.faces.truncate(count);
        self.is_live.truncate(count);
        edit.old.iter().for_each(|&face| self.revive(face));
    }
}
