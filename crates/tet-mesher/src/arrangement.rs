//! Triangles in general position, cut along the curves where they cross.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use contact_math::predicates::orient_3d;
use glam::{DVec2, DVec3};

use crate::mesh::{components, corners, edges};
use crate::planar::{CORNERS, Planar, crossing};
use crate::search::piercing;

/// The most vertices that crossings may add.
pub(crate) const MAX_MEETINGS: usize = 500_000;

/// How a new vertex comes about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Meeting {
    /// An edge passes through a triangle.
    Edge([u32; 2], u32),
    /// Three triangles, in rising order, pass through each other.
    Triangles([u32; 3]),
}

/// A part of a triangle that nothing crosses.
pub(crate) struct Shard {
    pub(crate) corners: [u32; 3],
    pub(crate) triangle: u32,
}

pub(crate) struct Arrangement<'a> {
    triangles: &'a [[u32; 3]],
    /// The given points, and then one for each of `meetings`.
    pub(crate) points: Vec<DVec3>,
    pub(crate) meetings: Vec<Meeting>,
    numbers: BTreeMap<Meeting, u32>,
    /// The vertices on each edge, with the fraction of the way at which they lie.
    on_edges: BTreeMap<[u32; 2], Vec<(f64, u32)>>,
    /// The edges of shards that lie on crossings.
    creases: BTreeSet<[u32; 2]>,
    pub(crate) shards: Vec<Shard>,
}

/// The weights of the second and third corner at the point of a triangle's plane nearest `point`.
pub(crate) fn weights([a, b, c]: [DVec3; 3], point: DVec3) -> DVec2 {
    let normal = (b - a).cross(c - a);
    let areas = [(point - a).cross(c - a), (b - a).cross(point - a)];
    DVec2::from(areas.map(|area| area.dot(normal))) / normal.length_squared()
}

impl<'a> Arrangement<'a> {
    /// `pairs` must hold all triangles that cross. Returns `None` if rounding hides how they do, and
    /// stops early once there are more than [`MAX_MEETINGS`].
    pub(crate) fn new(
        points: &[DVec3],
        triangles: &'a [[u32; 3]],
        pairs: &[[u32; 2]],
    ) -> Option<Self> {
        let mut cut = Self {
            triangles,
            points: points.to_vec(),
            meetings: Vec::new(),
            numbers: BTreeMap::new(),
            on_edges: BTreeMap::new(),
            creases: BTreeSet::new(),
            shards: Vec::new(),
        };
        let mut segments = vec![Vec::new(); triangles.len()];
        for &[first, second] in pairs {
            let mut ends = Vec::new();
            for [own, other] in [[first, second], [second, first]] {
                let found = piercing(points, triangles[own as usize], triangles[other as usize]);
                ends.extend(found.map(|edge| cut.pierce(edge, other)));
            }
            if cut.meetings.len() > MAX_MEETINGS {
                return Some(cut);
            }
            if ends.is_empty() {
                continue;
            }
            let shared = |corner: &&u32| triangles[second as usize].contains(corner);
            ends.extend(triangles[first as usize].iter().filter(shared));
            let ends: [u32; 2] = ends.try_into().ok()?;
            segments[first as usize].push((ends, second));
            segments[second as usize].push((ends, first));
        }
        for vertices in cut.on_edges.values_mut() {
            vertices.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        for (triangle, segments) in (0..).zip(&segments) {
            cut.shatter(triangle, segments)?;
            if cut.meetings.len() > MAX_MEETINGS {
                break;
            }
        }
        Some(cut)
    }

    fn vertex(&mut self, meeting: Meeting, point: DVec3) -> u32 {
        *self.numbers.entry(meeting).or_insert_with(|| {
            self.meetings.push(meeting);
            self.points.push(point);
            self.points.len() as u32 - 1
        })
    }

    fn pierce(&mut self, edge: [u32; 2], triangle: u32) -> u32 {
        let [a, b, c] = corners(&self.points, self.triangles[triangle as usize]);
        let [from, to] = corners(&self.points, edge);
        let heights = [from, to].map(|end| orient_3d(a, b, c, end));
        // Rounded so that one minus it is exact too.
        let fraction = 1.0 - heights[1] / (heights[1] - heights[0]);
        let count = self.points.len();
        let vertex = self.vertex(Meeting::Edge(edge, triangle), from.lerp(to, fraction));
        if self.points.len() > count {
            self.on_edges
                .entry(edge)
                .or_default()
                .push((fraction, vertex));
        }
        vertex
    }

    /// Cuts a triangle along segments, each given with the triangle that crosses there.
    fn shatter(&mut self, triangle: u32, segments: &[([u32; 2], u32)]) -> Option<()> {
        let whole = self.triangles[triangle as usize];
        if segments.is_empty() {
            self.shards.push(Shard {
                corners: whole,
                triangle,
            });
            return Some(());
        }
        let frame = corners(&self.points, whole);
        let mut planar = Planar::new(frame);
        // For each vertex, its number and place in the plane.
        let mut local: BTreeMap<_, _> = (0..3).map(|k| (whole[k], (k, CORNERS[k]))).collect();
        for (side, edge) in edges(whole).into_iter().enumerate() {
            let mut rest = [side, (side + 1) % 3];
            let low = usize::from(whole[side] != edge[0]);
            let [from, to] = edge.map(|end| local[&end].1);
            for &(fraction, vertex) in self.on_edges.get(&edge).into_iter().flatten() {
                let place = from * (1.0 - fraction) + to * fraction;
                rest[low] = planar.split(rest, place)?;
                local.insert(vertex, (rest[low], place));
            }
        }
        for vertex in segments.iter().flat_map(|segment| segment.0) {
            if let Entry::Vacant(entry) = local.entry(vertex) {
                let place = weights(frame, self.points[vertex as usize]);
                entry.insert((planar.insert(place)?, place));
            }
        }
        let lines: Vec<_> = segments
            .iter()
            .map(|(ends, _)| ends.map(|end| local[&end].1))
            .collect();
        let mut stops: Vec<_> = segments
            .iter()
            .map(|&([a, b], _)| vec![(0.0, a), (1.0, b)])
            .collect();
        for [first, second] in (0..lines.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
            let Some(fractions) = crossing(lines[first], lines[second]) else {
                continue;
            };
            let mut three = [triangle, segments[first].1, segments[second].1];
            three.sort_unstable();
            let [from, to] = corners(&self.points, segments[first].0);
            let vertex = self.vertex(Meeting::Triangles(three), from.lerp(to, fractions[0]));
            let place = lines[first][0].lerp(lines[first][1], fractions[0]);
            local.insert(vertex, (planar.insert(place)?, place));
            stops[first].push((fractions[0], vertex));
            stops[second].push((fractions[1], vertex));
        }
        for stops in &mut stops {
            stops.sort_by(|a, b| a.0.total_cmp(&b.0));
            for &[(_, a), (_, b)] in stops.array_windows() {
                planar.fix([local[&a].0, local[&b].0])?;
                self.creases.insert([a.min(b), a.max(b)]);
            }
        }
        let vertices: BTreeMap<_, _> = local.iter().map(|(&vertex, &(k, _))| (k, vertex)).collect();
        self.shards.extend(planar.triangles().map(|cell| Shard {
            corners: cell.map(|k| vertices[&k]),
            triangle,
        }));
        Some(())
    }

    /// For each shard, the first one that it is joined to without passing a crossing.
    pub(crate) fn patches(&self) -> Vec<u32> {
        let sides = (0..)
            .zip(&self.shards)
            .flat_map(|(index, shard)| edges(shard.corners).map(|edge| (edge, index)));
        let mut sides: Vec<_> = sides
            .filter(|(edge, _)| !self.creases.contains(edge))
            .collect();
        sides.sort_unstable();
        let joined = sides.array_windows().filter(|[a, b]| a.0 == b.0);
        components(self.shards.len(), joined.map(|[a, b]| [a.1, b.1]))
    }
}
