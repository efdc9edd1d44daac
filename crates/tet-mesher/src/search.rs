//! Triangles that meet each other, and the closed surfaces that surround a point.

use std::collections::BTreeMap;

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use contact_math::closest::{segments_distance_squared, triangle_distance_squared};
use contact_math::predicates::{orient_2d, orient_3d};
use glam::{DVec2, DVec3};

use crate::error::MeshError;
use crate::mesh::{bounds, corners, edges};

/// A tree of boxes round `cells`, each grown by `margin`.
pub(crate) fn tree<const N: usize>(
    cells: impl Iterator<Item = [DVec3; N]>,
    margin: f64,
) -> Result<Bvh<3>, MeshError> {
    let boxes: Vec<_> = cells
        .map(bounds)
        .map(|[min, max]| Aabb::new(min, max).grown(margin))
        .collect();
    Bvh::new(&boxes).map_err(|error| MeshError::NotASolid(error.to_string()))
}

/// What `tree` holds within finite bounds, in rising order.
pub(crate) fn within(tree: &Bvh<3>, [min, max]: [DVec3; 2]) -> Vec<u32> {
    let mut found = Vec::new();
    tree.query_box(&Aabb::new(min, max), |item| found.push(item))
        .expect("the bounds are in order");
    found.sort_unstable();
    found
}

/// Some triangles, with a tree over them.
pub(crate) struct Triangles<'a> {
    points: &'a [DVec3],
    triangles: &'a [[u32; 3]],
    gap: f64,
    tree: Bvh<3>,
}

impl<'a> Triangles<'a> {
    /// Triangles within `gap` of each other count as touching.
    pub(crate) fn new(
        points: &'a [DVec3],
        triangles: &'a [[u32; 3]],
        gap: f64,
    ) -> Result<Self, MeshError> {
        let cells = triangles.iter().map(|&cell| corners(points, cell));
        let tree = tree(cells, gap)?;
        Ok(Self {
            points,
            triangles,
            gap,
            tree,
        })
    }

    /// The pairs whose boxes overlap, in rising order.
    pub(crate) fn pairs(&self) -> Vec<[u32; 2]> {
        let mut pairs = Pairs::default();
        self.tree.self_pairs(&mut pairs);
        let mut pairs: Vec<_> = pairs.iter().map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        pairs.sort_unstable();
        pairs
    }

    pub(crate) fn cross(&self, pair: [u32; 2]) -> bool {
        cross(
            self.points,
            pair.map(|index| self.triangles[index as usize]),
        )
    }

    pub(crate) fn touch(&self, pair: [u32; 2]) -> bool {
        let [first, second] = pair.map(|index| self.triangles[index as usize]);
        let near = |squared: f64| squared <= self.gap * self.gap;
        let on = |own: [u32; 3], other: [u32; 3]| {
            let (own, other) = (corners(self.points, own), corners(self.points, other));
            own.iter()
                .any(|&corner| near(triangle_distance_squared(corner, other)))
        };
        let sides = |cell| edges(cell).map(|edge| corners(self.points, edge));
        let beside = |&own: &[DVec3; 2]| {
            sides(second)
                .iter()
                .any(|&other| near(segments_distance_squared(own, other)))
        };
        self.cross(pair)
            || on(first, second)
            || on(second, first)
            || sides(first).iter().any(beside)
    }

    /// The winding number at `point` of each owner that a ray along `axis` meets. The triangle
    /// `skipped` does not count.
    pub(crate) fn windings(
        &self,
        point: DVec3,
        axis: usize,
        owners: &[u32],
        skipped: u32,
    ) -> BTreeMap<u32, i32> {
        let turn = |p: DVec3| DVec3::from([1, 2, 0].map(|step| p[(axis + step) % 3]));
        let mut end = point;
        end[axis] = f64::MAX;
        let mut windings = BTreeMap::new();
        for index in within(&self.tree, [point, end]) {
            let turned = corners(self.points, self.triangles[index as usize]).map(turn);
            let height = height_over(turned, turn(point).truncate());
            if index != skipped && height.is_some_and(|height| height > point[axis]) {
                let [a, b, c] = turned.map(|corner| corner.truncate().to_array());
                *windings.entry(owners[index as usize]).or_default() +=
                    orient_2d(a, b, c).signum() as i32;
            }
        }
        windings
    }
}

/// Whether an edge of either triangle meets the other, with which it shares no vertex.
pub(crate) fn cross(points: &[DVec3], [first, second]: [[u32; 3]; 2]) -> bool {
    piercing(points, first, second)
        .chain(piercing(points, second, first))
        .next()
        .is_some()
}

/// The edges of `own` that meet `other` and share no vertex with it.
pub(crate) fn piercing(
    points: &[DVec3],
    own: [u32; 3],
    other: [u32; 3],
) -> impl Iterator<Item = [u32; 2]> {
    edges(own).into_iter().filter(move |&edge| {
        edge.iter().all(|end| !other.contains(end))
            && meets(corners(points, edge), corners(points, other))
    })
}

/// Whether a segment meets a triangle in whose plane it does not lie.
fn meets([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let straddles =
        |values: &[f64]| values.iter().all(|&v| v >= 0.0) != values.iter().all(|&v| v <= 0.0);
    straddles(&[orient_3d(a, b, c, p), -orient_3d(a, b, c, q)])
        && straddles(&[
            orient_3d(p, q, a, b),
            orient_3d(p, q, b, c),
            orient_3d(p, q, c, a),
        ])
}

/// Where a column pierces a triangle. One that meets an edge counts as moved a hair along x, and
/// less along y, so that it pierces a closed surface an even number of times.
pub(crate) fn height_over(corners: [DVec3; 3], column: DVec2) -> Option<f64> {
    let (mut areas, mut sides) = (DVec3::ZERO, DVec3::ZERO);
    for corner in 0..3 {
        let [from, to] = [1, 2].map(|step| corners[(corner + step) % 3].truncate());
        areas[corner] = orient_2d(from.into(), to.into(), column.into());
        let tests = [areas[corner], from.y - to.y, to.x - from.x];
        sides[corner] = tests.into_iter().find(|&test| test != 0.0)?.signum();
    }
    let heights = DVec3::from(corners.map(|corner| corner.z));
    (sides.element_sum().abs() == 3.0).then(|| areas.dot(heights) / areas.element_sum())
}
