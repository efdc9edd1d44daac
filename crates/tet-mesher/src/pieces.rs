//! The closed pieces that a surface is made of.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;

use crate::error::MeshError;
use crate::mesh::{Mesh, area_vector, components};

/// A piece thinner than this share of its width encloses nothing.
const EMPTY: f64 = 1e-12;

/// Each piece is wound outwards and shares no vertex with another. It may cross itself and others.
pub(crate) struct Pieces {
    /// The given points, and then those that it took to part the pieces.
    pub(crate) points: Vec<DVec3>,
    /// For each point, the given one that it is a copy of, or else itself.
    pub(crate) originals: Vec<u32>,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// For each triangle, the given one that it is or is a part of.
    pub(crate) origins: Vec<u32>,
    /// For each triangle, its piece; `u32::MAX` if that was left out.
    pub(crate) owners: Vec<u32>,
    /// For each piece, its triangles.
    pub(crate) members: Vec<Vec<u32>>,
    /// For each piece, whether most of it was given wound inwards.
    pub(crate) inward: Vec<bool>,
}

/// The side of triangle `side / 3` that starts at its corner `side % 3`.
fn ends(triangles: &[[u32; 3]], side: usize) -> [u32; 2] {
    [0, 1].map(|step| triangles[side / 3][(side + step) % 3])
}

/// For each side, the one across its edge. Where more than two meet, they are paired in the order
/// of the triangles, since files list one part after another.
fn twins(triangles: &[[u32; 3]]) -> Result<Vec<usize>, MeshError> {
    let keyed = |side| {
        let [a, b] = ends(triangles, side);
        ([a.min(b), a.max(b)], side)
    };
    let mut sides: Vec<_> = (0..3 * triangles.len()).map(keyed).collect();
    sides.sort_unstable();
    let mut twins = vec![0; sides.len()];
    for run in sides.chunk_by(|a, b| a.0 == b.0) {
        if run.len() % 2 == 1 {
            return Err(unpaired(run[0].0, run.len()));
        }
        let mut waiting: Vec<usize> = Vec::new();
        for &(_, side) in run {
            match waiting.pop_if(|other| ends(triangles, *other) != ends(triangles, side)) {
                Some(other) => (twins[side], twins[other]) = (other, side),
                None => waiting.push(side),
            }
        }
        for &[first, second] in waiting.as_chunks().0 {
            (twins[first], twins[second]) = (second, first);
        }
    }
    Ok(twins)
}

fn unpaired([a, b]: [u32; 2], count: usize) -> MeshError {
    MeshError::NotASolid(match count {
        1 => format!(
            "the surface is open at the edge from vertex {a} to {b}; close its holes or weld its seams"
        ),
        _ => format!(
            "{count} triangles meet at the edge from vertex {a} to {b}, and a closed surface has two; \
             remove inner walls and repeated faces"
        ),
    })
}

impl Pieces {
    /// Leaves out triangles that repeat a corner, and pieces without volume.
    pub(crate) fn of(given: &Mesh) -> Result<Self, MeshError> {
        let proper = |(_, [a, b, c]): &(u32, [u32; 3])| a != b && b != c && c != a;
        let (origins, triangles): (Vec<_>, Vec<_>) = (0..)
            .zip(given.triangles.iter().copied())
            .filter(proper)
            .unzip();
        let mut twins = twins(&triangles)?;
        let mut pieces = Self {
            points: bytemuck::cast_slice(&given.positions).to_vec(),
            originals: (0..given.positions.len() as u32).collect(),
            triangles,
            origins,
            owners: Vec::new(),
            members: Vec::new(),
            inward: Vec::new(),
        };
        pieces.part_vertices(&twins);
        pieces.part_edges(&mut twins);
        pieces.wind(&twins)?;
        if pieces.members.is_empty() {
            return Err(MeshError::no_volume());
        }
        Ok(pieces)
    }

    pub(crate) fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.points[vertex as usize])
    }

    /// Gives each fan of triangles a vertex of its own.
    fn part_vertices(&mut self, twins: &[usize]) {
        let next = |side: usize| side - side % 3 + (side + 1) % 3;
        let links = twins.iter().enumerate().flat_map(|(side, &twin)| {
            let alike = ends(&self.triangles, side) == ends(&self.triangles, twin);
            let [start, end] = if alike {
                [twin, next(twin)]
            } else {
                [next(twin), twin]
            };
            [[side, start], [next(side), end]].map(|link| link.map(|corner| corner as u32))
        });
        let fans = components(twins.len(), links);
        let mut taken = vec![false; self.points.len()];
        let corners = self.triangles.as_flattened_mut();
        for (corner, &fan) in fans.iter().enumerate() {
            let vertex = corners[corner];
            if fan as usize != corner {
                corners[corner] = corners[fan as usize];
            } else if std::mem::replace(&mut taken[vertex as usize], true) {
                corners[corner] = self.points.len() as u32;
                self.points.push(self.points[vertex as usize]);
                self.originals.push(vertex);
            }
        }
    }

    /// Where two pairs of triangles still have the same edge, halves that of the later pair.
    fn part_edges(&mut self, twins: &mut Vec<usize>) {
        let mut first_pairs = BTreeMap::new();
        let mut repeated = BTreeSet::new();
        for (side, &twin) in twins.iter().enumerate().filter(|(side, twin)| side < twin) {
            let [a, b] = ends(&self.triangles, side);
            if first_pairs.insert([a.min(b), a.max(b)], side).is_some() {
                repeated.insert([side, twin]);
            }
        }
        if repeated.is_empty() {
            return;
        }
        let mut middles = BTreeMap::new();
        for pair in repeated {
            let [a, b] = ends(&self.triangles, pair[0]).map(|end| self.points[end as usize]);
            middles.extend(pair.map(|side| (side, self.points.len() as u32)));
            self.originals.push(self.points.len() as u32);
            self.points.push(a.midpoint(b));
        }
        for triangle in 0..self.triangles.len() {
            let corners = self.triangles[triangle];
            let mut outline = Vec::new();
            for (corner, side) in corners.into_iter().zip(3 * triangle..) {
                outline.extend([corner].iter().chain(middles.get(&side)));
            }
            if outline.len() == 3 {
                continue;
            }
            let centre = self.points.len() as u32;
            self.originals.push(centre);
            self.points
                .push(self.corners(triangle as u32).iter().sum::<DVec3>() / 3.0);
            self.triangles[triangle] = [outline[outline.len() - 1], outline[0], centre];
            for side in outline.windows(2) {
                self.triangles.push([side[0], side[1], centre]);
                self.origins.push(self.origins[triangle]);
            }
        }
        *twins = self::twins(&self.triangles).expect("halving both sides leaves an edge paired");
    }

    /// Finds the pieces, and turns each outwards.
    fn wind(&mut self, twins: &[usize]) -> Result<(), MeshError> {
        let mut against = vec![None; self.triangles.len()];
        self.owners = vec![u32::MAX; self.triangles.len()];
        for seed in 0..self.triangles.len() {
            if against[seed].is_some() {
                continue;
            }
            let piece = self.flood(seed, twins, &mut against)?;
            let apex = self.corners(seed as u32)[0];
            let (mut area, mut volume) = (0.0, 0.0);
            for &triangle in &piece {
                let corners = self.corners(triangle);
                let sign = if against[triangle as usize] == Some(true) {
                    -1.0
                } else {
                    1.0
                };
                area += area_vector(corners).length();
                volume += sign * area_vector(corners).dot(corners[0] - apex) / 3.0;
            }
            if volume.abs() <= EMPTY * area * area.sqrt() {
                continue;
            }
            let mut turned = 0;
            for triangle in piece.iter().map(|&triangle| triangle as usize) {
                self.owners[triangle] = self.members.len() as u32;
                if against[triangle] == Some(volume > 0.0) {
                    self.triangles[triangle].swap(1, 2);
                    turned += 1;
                }
            }
            self.inward.push(2 * turned > piece.len());
            self.members.push(piece);
        }
        Ok(())
    }

    /// The triangles joined to `seed`, each marked with whether it is wound against it.
    fn flood(
        &self,
        seed: usize,
        twins: &[usize],
        against: &mut [Option<bool>],
    ) -> Result<Vec<u32>, MeshError> {
        against[seed] = Some(false);
        let (mut piece, mut next) = (vec![seed as u32], 0);
        while let Some(&triangle) = piece.get(next) {
            for side in (0..3).map(|corner| 3 * triangle as usize + corner) {
                let alike = ends(&self.triangles, side) == ends(&self.triangles, twins[side]);
                let wanted = against[triangle as usize].map(|own| own ^ alike);
                let other = twins[side] / 3;
                if against[other].is_none() {
                    against[other] = wanted;
                    piece.push(other as u32);
                } else if against[other] != wanted {
                    return Err(MeshError::NotASolid(format!(
                        "the surface has no inside, since it cannot be wound one way at triangle {}",
                        self.origins[other]
                    )));
                }
            }
            next += 1;
        }
        piece.sort_unstable();
        Ok(piece)
    }
}
