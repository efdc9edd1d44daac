//! The boundary of pieces that cross or touch each other or themselves.
//!
//! The pieces are swollen by a hair and cut along their crossings. Winding numbers tell which
//! patches have material on just one side (Zhou et al. 2016), and those go back to their true place.

use std::collections::{BTreeMap, BTreeSet};

use contact_math::closest::triangle_distance_squared;
use glam::{DMat3, DVec3};

use crate::arrangement::{Arrangement, MAX_MEETINGS, Meeting, Shard, weights};
use crate::error::{MeshError, pinched};
use crate::mesh::{area_vector, bounds, corners};
use crate::nesting::{Nesting, surrounding};
use crate::patchwork::Face;
use crate::pieces::Pieces;
use crate::search::Triangles;
use crate::swell::swollen;

/// What is smaller than this many swellings is made by swelling, and has no true size.
const NOISE: f64 = 10.0;
/// How often to swell anew if rounding hides how triangles cross, which is rare.
const TRIES: usize = 6;

/// Shards between the same two regions.
struct Patch {
    piece: u32,
    /// The pieces that surround the region behind it, and the region in front.
    sides: [Vec<u32>; 2],
    faces: Vec<Face>,
}

pub(crate) struct Cluster {
    patches: Vec<Patch>,
    /// The length below which the shape means nothing.
    pub(crate) tolerance: f64,
}

/// Some pieces, with their own numbering.
struct Subset {
    vertices: Vec<u32>,
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    origins: Vec<u32>,
    owners: Vec<u32>,
}

impl Subset {
    fn new(pieces: &Pieces, cluster: &[u32]) -> Self {
        let members = || {
            cluster
                .iter()
                .flat_map(|&piece| &pieces.members[piece as usize])
                .map(|&t| t as usize)
        };
        let mut vertices: Vec<_> = members().flat_map(|t| pieces.triangles[t]).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let local = |vertex: u32| vertices.partition_point(|&other| other < vertex) as u32;
        Self {
            points: vertices
                .iter()
                .map(|&vertex| pieces.points[vertex as usize])
                .collect(),
            triangles: members().map(|t| pieces.triangles[t].map(local)).collect(),
            origins: members().map(|t| pieces.origins[t]).collect(),
            owners: members().map(|t| pieces.owners[t]).collect(),
            vertices,
        }
    }

    fn corners(&self, triangle: u32) -> [DVec3; 3] {
        corners(&self.points, self.triangles[triangle as usize])
    }

    fn normal(&self, triangle: u32) -> DVec3 {
        area_vector(self.corners(triangle)).normalize_or_zero()
    }

    fn height(&self, triangle: u32, point: DVec3) -> f64 {
        self.normal(triangle).dot(point - self.corners(triangle)[0])
    }

    /// Where a meeting at `place` among the `swollen` points lies among the true ones. If things
    /// run side by side there, any point near them will do.
    fn restored(&self, meeting: Meeting, place: DVec3, swollen: &[DVec3], tolerance: f64) -> DVec3 {
        let is_on = |triangle: u32, point: DVec3| {
            triangle_distance_squared(point, self.corners(triangle)) <= tolerance * tolerance
        };
        match meeting {
            Meeting::Edge(edge, triangle) => {
                let ([from, to], [start, end]) =
                    (corners(&self.points, edge), corners(swollen, edge));
                let [first, second] = [from, to].map(|end| self.height(triangle, end));
                let exact = from + (to - from) * (first / (first - second)).clamp(0.0, 1.0);
                if (first - second).abs() > tolerance / 2.0 && is_on(triangle, exact) {
                    return exact;
                }
                from + (to - from) * (start.distance(place) / start.distance(end))
            }
            Meeting::Triangles(three) => {
                let shares = weights(corners(swollen, self.triangles[three[0] as usize]), place);
                let [a, b, c] = self.corners(three[0]);
                let near = a + (b - a) * shares.x + (c - a) * shares.y;
                // Damped least squares, since the three planes may share a line.
                let normals = DMat3::from_cols_array_2d(&three.map(|t| self.normal(t).into()));
                let inverse = (normals * normals.transpose() + DMat3::IDENTITY * 1e-4).inverse();
                let exact = (0..8).fold(near, |point, _| {
                    point - inverse * (normals * DVec3::from(three.map(|t| self.height(t, point))))
                });
                if three.iter().all(|&triangle| is_on(triangle, exact)) {
                    exact
                } else {
                    near
                }
            }
        }
    }
}

impl Cluster {
    /// Swells the pieces by `depth`, given their size, and adds the vertices of crossings to `points`.
    pub(crate) fn cut(
        pieces: &Pieces,
        cluster: &[u32],
        nesting: &Nesting,
        depth: impl Fn(f64) -> f64,
        points: &mut Vec<DVec3>,
    ) -> Result<Self, MeshError> {
        let subset = Subset::new(pieces, cluster);
        let [min, max] = bounds(subset.points.iter().copied());
        let depth = depth(min.distance(max));
        let around = &nesting.around[cluster[0] as usize];
        let around: Vec<_> = around
            .iter()
            .copied()
            .filter(|piece| cluster.binary_search(piece).is_err())
            .collect();
        for seed in 0..TRIES {
            let swollen = swollen(
                &subset.points,
                &subset.triangles,
                (&subset.owners, &pieces.inward),
                depth,
                seed,
            );
            let search = Triangles::new(&swollen, &subset.triangles, 0.0)?;
            let Some(cut) = Arrangement::new(&swollen, &subset.triangles, &search.pairs()) else {
                continue;
            };
            if cut.meetings.len() > MAX_MEETINGS {
                return Err(MeshError::TooManyCrossings {
                    limit: MAX_MEETINGS,
                });
            }
            let number = |vertex: u32| {
                let made = || points.len() as u32 + vertex - swollen.len() as u32;
                subset
                    .vertices
                    .get(vertex as usize)
                    .copied()
                    .unwrap_or_else(made)
            };
            let face = |shard: &Shard| Face {
                corners: shard.corners.map(number),
                origin: subset.origins[shard.triangle as usize],
                normal: subset.normal(shard.triangle),
                is_cut: shard.corners != subset.triangles[shard.triangle as usize],
            };
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            for (patch, shard) in cut.patches().into_iter().zip(&cut.shards) {
                groups.entry(patch).or_default().push(shard);
            }
            let patches = groups.values().map(|shards| Patch {
                piece: subset.owners[shards[0].triangle as usize],
                sides: sides(shards, &cut.points, &subset, &search)
                    .map(|own| [own, around.clone()].concat()),
                faces: shards.iter().copied().map(face).collect(),
            });
            let found = Self {
                patches: patches.collect(),
                tolerance: NOISE * depth,
            };
            if is_closed(&found.boundary(nesting)) {
                let made = cut.meetings.iter().zip(&cut.points[swollen.len()..]);
                points.extend(made.map(|(&meeting, &place)| {
                    subset.restored(meeting, place, &swollen, found.tolerance)
                }));
                return Ok(found);
            }
        }
        Err(pinched(subset.points[0]))
    }

    /// The faces with material on just one side, wound away from it.
    pub(crate) fn boundary(&self, nesting: &Nesting) -> Vec<Face> {
        let mut faces = Vec::new();
        for patch in &self.patches {
            match patch.sides.each_ref().map(|side| nesting.is_solid(side)) {
                [true, false] => faces.extend(&patch.faces),
                [false, true] => faces.extend(patch.faces.iter().map(Face::turned)),
                _ => {}
            }
        }
        faces
    }

    /// The pieces that have material in front of them everywhere.
    pub(crate) fn buried(&self, nesting: &Nesting) -> BTreeSet<u32> {
        let mut buried: BTreeSet<_> = self.patches.iter().map(|patch| patch.piece).collect();
        for patch in self
            .patches
            .iter()
            .filter(|patch| !nesting.is_solid(&patch.sides[1]))
        {
            buried.remove(&patch.piece);
        }
        buried
    }
}

/// The pieces that surround the regions behind and in front of a patch.
fn sides(
    shards: &[&Shard],
    points: &[DVec3],
    subset: &Subset,
    search: &Triangles,
) -> [Vec<u32>; 2] {
    let area = |shard: &Shard| area_vector(corners(points, shard.corners)).length();
    let largest = shards.iter().fold(shards[0], |best, shard| {
        if area(shard) > area(best) {
            shard
        } else {
            best
        }
    });
    let triangle = largest.triangle as usize;
    let normal = area_vector(corners(points, subset.triangles[triangle]));
    let (centre, axis) = (
        corners(points, largest.corners).iter().sum::<DVec3>() / 3.0,
        normal.abs().max_position(),
    );
    let above = search.windings(centre, axis, &subset.owners, largest.triangle);
    let mut below = above.clone();
    *below.entry(subset.owners[triangle]).or_default() += normal[axis].signum() as i32;
    let sides = if normal[axis] > 0.0 {
        [below, above]
    } else {
        [above, below]
    };
    sides.map(|windings| surrounding(&windings).collect())
}

/// Whether each edge is run through once in each direction.
fn is_closed(faces: &[Face]) -> bool {
    let mut sides: Vec<_> = faces.iter().flat_map(Face::sides).collect();
    sides.sort_unstable();
    sides.array_windows().all(|[a, b]| a != b)
        && sides
            .iter()
            .all(|&[a, b]| sides.binary_search(&[b, a]).is_ok())
}
