//! Which pieces of a surface are solid, and which bound cavities.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::MeshError;
use crate::mesh::components;
use crate::pieces::Pieces;
use crate::search::Triangles;

pub(crate) struct Nesting {
    /// For each piece, those that it crosses or touches, which may include itself.
    pub(crate) met: Vec<BTreeSet<u32>>,
    /// For each piece, those that it lies inside and does not meet.
    pub(crate) around: Vec<BTreeSet<u32>>,
    /// For each piece, the longest chain of pieces round it. It bounds a cavity if that is odd.
    depths: Vec<usize>,
}

impl Nesting {
    /// Pieces within `gap` of each other touch.
    pub(crate) fn of(pieces: &Pieces, gap: f64) -> Result<Self, MeshError> {
        let all = Triangles::new(&pieces.points, &pieces.triangles, gap)?;
        let mut met = vec![BTreeSet::new(); pieces.members.len()];
        for pair in all.pairs() {
            let [a, b] = pair.map(|triangle| pieces.owners[triangle as usize]);
            let is_new = a.max(b) != u32::MAX && !met[a as usize].contains(&b);
            if is_new
                && if a == b {
                    all.cross(pair)
                } else {
                    all.touch(pair)
                }
            {
                met[a as usize].insert(b);
                met[b as usize].insert(a);
            }
        }
        let around = (0..).zip(&pieces.members).map(|(piece, members)| {
            let windings = all.windings(pieces.corners(members[0])[0], 2, &pieces.owners, u32::MAX);
            let apart = |other: &u32| {
                ![piece, u32::MAX].contains(other) && !met[piece as usize].contains(other)
            };
            surrounding(&windings).filter(apart).collect()
        });
        let mut nesting = Self {
            around: around.collect(),
            met,
            depths: Vec::new(),
        };
        nesting.count_depths();
        Ok(nesting)
    }

    fn count_depths(&mut self) {
        self.depths = vec![0; self.around.len()];
        for _ in 0..self.around.len() {
            let depth = |around: &BTreeSet<u32>| {
                around
                    .iter()
                    .map(|&outer| self.depths[outer as usize] + 1)
                    .max()
                    .unwrap_or(0)
            };
            let depths: Vec<_> = self.around.iter().map(depth).collect();
            if std::mem::replace(&mut self.depths, depths) == self.depths {
                break;
            }
        }
    }

    /// Counts `piece` as lying inside the pieces that it meets.
    pub(crate) fn bury(&mut self, piece: u32) {
        let others = self.met[piece as usize]
            .iter()
            .filter(|&&other| other != piece);
        self.around[piece as usize].extend(others);
        self.count_depths();
    }

    /// The groups of pieces that meet, directly or through others.
    pub(crate) fn clusters(&self) -> Vec<Vec<u32>> {
        let links = (0..)
            .zip(&self.met)
            .flat_map(|(piece, met)| met.iter().map(move |&other| [piece, other]));
        let mut clusters = BTreeMap::<_, Vec<_>>::new();
        for (piece, first) in (0..).zip(components(self.met.len(), links)) {
            clusters.entry(first).or_default().push(piece);
        }
        clusters.into_values().collect()
    }

    /// Whether there is material at a point that just these pieces surround: one of them is solid,
    /// and none is a cavity in that one.
    pub(crate) fn is_solid(&self, pieces: &[u32]) -> bool {
        let is_cavity = |piece: u32| self.depths[piece as usize] % 2 == 1;
        let is_hollowed = |solid: &u32| {
            pieces
                .iter()
                .any(|&piece| is_cavity(piece) && self.around[piece as usize].contains(solid))
        };
        pieces
            .iter()
            .any(|piece| !is_cavity(*piece) && !is_hollowed(piece))
    }
}

/// The pieces that wind round a point. Where one is turned inside out, it does not.
pub(crate) fn surrounding(windings: &BTreeMap<u32, i32>) -> impl Iterator<Item = u32> {
    windings
        .iter()
        .filter(|(_, turns)| **turns > 0)
        .map(|(&piece, _)| piece)
}
