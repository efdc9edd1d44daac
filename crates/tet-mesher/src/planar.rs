//! A constrained Delaunay triangulation of one triangle (Lawson 1977, Sloan 1993).
//!
//! Points are weights of the second and third corner. They must be in general position: whatever
//! finds that they are not returns `None`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use contact_math::predicates::orient_2d;
use glam::{DVec2, DVec3};

use crate::surface::scatter;

pub(crate) struct Planar {
    points: Vec<DVec2>,
    /// The sides from the first corner, by which angles are measured.
    axes: [DVec3; 2],
    /// The apex on the left of each edge.
    apexes: BTreeMap<[usize; 2], usize>,
    /// Edges that must stay, in both directions.
    fixed: BTreeSet<[usize; 2]>,
}

pub(crate) const CORNERS: [DVec2; 3] = [DVec2::ZERO, DVec2::X, DVec2::Y];

/// Whether two segments cross, and if so at what fraction of each.
pub(crate) fn crossing(first: [DVec2; 2], second: [DVec2; 2]) -> Option<[f64; 2]> {
    let along = |own: [DVec2; 2], [a, b]: [DVec2; 2]| {
        let [from, to] = own.map(|end| orient_2d(a.into(), b.into(), end.into()));
        (from * to < 0.0).then(|| from / (from - to))
    };
    Some([along(first, second)?, along(second, first)?])
}

impl Planar {
    /// The corners are the points 0, 1 and 2.
    pub(crate) fn new([a, b, c]: [DVec3; 3]) -> Self {
        let mut planar = Self {
            points: CORNERS.to_vec(),
            axes: [b - a, c - a],
            apexes: BTreeMap::new(),
            fixed: BTreeSet::new(),
        };
        planar.add([0, 1, 2]);
        planar
    }

    fn add(&mut self, [a, b, c]: [usize; 3]) {
        self.apexes.extend([([a, b], c), ([b, c], a), ([c, a], b)]);
    }

    fn side(&self, [a, b]: [usize; 2], point: usize) -> f64 {
        let [a, b, point] = [a, b, point].map(|index| self.points[index].into());
        orient_2d(a, b, point)
    }

    /// Adds a point that lies exactly on an edge of the outline, and returns its number.
    pub(crate) fn split(&mut self, [a, b]: [usize; 2], point: DVec2) -> Option<usize> {
        let (new, c) = (self.points.len(), self.apexes.remove(&[a, b])?);
        self.points.push(point);
        (self.side([c, a], new) > 0.0 && self.side([b, c], new) > 0.0).then_some(())?;
        self.add([a, new, c]);
        self.add([new, b, c]);
        self.flip_from(vec![[c, a], [b, c]]);
        Some(new)
    }

    /// Adds a point inside, and returns its number.
    pub(crate) fn insert(&mut self, point: DVec2) -> Option<usize> {
        let new = self.points.len();
        self.points.push(point);
        let mut edge = *self.apexes.last_key_value()?.0;
        for step in 0..100 + 4 * self.apexes.len() {
            let ([a, b], c) = (edge, *self.apexes.get(&edge)?);
            let mut sides = [[a, b], [b, c], [c, a]];
            sides.rotate_left((2.99 * scatter(step)) as usize);
            if let Some(&[from, to]) = sides.iter().find(|&&side| self.side(side, new) <= 0.0) {
                edge = [to, from];
                continue;
            }
            sides
                .iter()
                .for_each(|&[from, to]| self.add([from, to, new]));
            self.flip_from(sides.to_vec());
            return Some(new);
        }
        None
    }

    /// The other diagonal of the two triangles at an edge, if they are convex together.
    fn other_diagonal(&self, [a, b]: [usize; 2]) -> Option<[usize; 2]> {
        let (c, d) = (*self.apexes.get(&[a, b])?, *self.apexes.get(&[b, a])?);
        (self.side([d, c], a) > 0.0 && self.side([c, d], b) > 0.0).then_some([c, d])
    }

    fn flip(&mut self, [a, b]: [usize; 2], [c, d]: [usize; 2]) {
        self.apexes.remove(&[a, b]);
        self.apexes.remove(&[b, a]);
        self.add([d, c, a]);
        self.add([c, d, b]);
    }

    fn angle(&self, apex: usize, ends: [usize; 2]) -> f64 {
        let [u, v] = ends.map(|end| {
            let offset = self.points[end] - self.points[apex];
            self.axes[0] * offset.x + self.axes[1] * offset.y
        });
        u.cross(v).length().atan2(u.dot(v))
    }

    /// Rounding could make flips cycle, hence the budget.
    fn flip_from(&mut self, mut pending: Vec<[usize; 2]>) {
        let mut budget = 100 * (pending.len() + self.points.len());
        while budget > 0
            && let Some(edge @ [a, b]) = pending.pop()
        {
            if !self.fixed.contains(&edge)
                && let Some([c, d]) = self.other_diagonal(edge)
                && self.angle(c, edge) + self.angle(d, edge) > std::f64::consts::PI + 1e-9
            {
                self.flip(edge, [c, d]);
                pending.extend([[a, c], [c, b], [b, d], [d, a]]);
                budget -= 1;
            }
        }
    }

    fn cuts(&self, first: [usize; 2], second: [usize; 2]) -> bool {
        let [first, second] = [first, second].map(|ends| ends.map(|end| self.points[end]));
        crossing(first, second).is_some()
    }

    /// Makes `segment` an edge for good.
    pub(crate) fn fix(&mut self, segment @ [from, to]: [usize; 2]) -> Option<()> {
        let star = self.apexes.range([from, 0]..[from + 1, 0]);
        let mut next = star
            .map(|(&[_, a], &b)| [a, b])
            .find(|&edge| self.cuts(edge, segment));
        let mut crossed = VecDeque::new();
        while let Some([a, b]) = next {
            (!self.fixed.contains(&[a, b])).then_some(())?;
            crossed.push_back([a, b]);
            let apex = *self.apexes.get(&[b, a])?;
            next = [[a, apex], [apex, b]]
                .into_iter()
                .find(|&edge| self.cuts(edge, segment));
        }
        let mut fresh = Vec::new();
        for _ in 0..4 * crossed.len().pow(2) {
            let Some(edge) = crossed.pop_front() else {
                break;
            };
            let Some(other) = self.other_diagonal(edge) else {
                crossed.push_back(edge);
                continue;
            };
            self.flip(edge, other);
            match self.cuts(other, segment) {
                true => crossed.push_back(other),
                false => fresh.push(other),
            }
        }
        self.fixed.extend([segment, [to, from]]);
        self.flip_from(fresh);
        self.apexes.contains_key(&segment).then_some(())
    }

    /// Counter-clockwise.
    pub(crate) fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let all = self.apexes.iter().map(|(&[a, b], &c)| [a, b, c]);
        all.filter(|[a, b, c]| a < b && a < c)
    }
}
