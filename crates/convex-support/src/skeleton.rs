//! Quickhull (Barber, Dobkin and Huhdanpaa 1996) with exact signs, for points of any rank.

use glam::DVec3;

use crate::polytope::{self, Polytope};
use crate::{Aabb, Pose, outline, vector};

/// A point this near the hull, relative to the coordinates, is only rounded off it.
const ON_SURFACE: f64 = 16.0 * f64::EPSILON;
/// A cloud this thin, relative to the coordinates, is flat.
const FLAT: f64 = 1e-13;

/// The corners of a convex hull and how they are joined.
#[derive(Clone, Debug, Default)]
pub(crate) struct Skeleton {
    pub(crate) vertices: Vec<DVec3>,
    /// Wound outward. A polygon has both of its sides; a point or a segment has none.
    pub(crate) triangles: Vec<[u32; 3]>,
}

/// The affine span of some points.
pub(crate) enum Span {
    Point,
    Line([DVec3; 2]),
    Plane(DVec3),
    Space([DVec3; 4]),
}

impl Span {
    /// `points` must be finite and not empty.
    pub(crate) fn of(points: &[DVec3]) -> Self {
        let flat = FLAT * Aabb::of_points(points).magnitude();
        let furthest = |measure: &dyn Fn(DVec3) -> f64| {
            let measured = points.iter().map(|&point| (point, measure(point)));
            measured.fold(
                (points[0], 0.0),
                |best, next| if next.1 > best.1 { next } else { best },
            )
        };
        let (a, _) = furthest(&|point| point.distance(points[0]));
        let (b, length) = furthest(&|point| point.distance(a));
        if length <= flat {
            return Self::Point;
        }
        let (c, width) = furthest(&|point| (point - a).cross(b - a).length() / length);
        if width <= flat {
            return Self::Line([a, b]);
        }
        let normal = vector::unit(vector::area_normal(a, b, c));
        let (d, thickness) = furthest(&|point| normal.dot(point - a).abs());
        if thickness <= flat || polytope::side([a, b, c], d) == 0.0 {
            Self::Plane(normal)
        } else {
            Self::Space([a, b, c, d])
        }
    }
}

impl Skeleton {
    /// `points` must be finite and not empty.
    pub(crate) fn of_points(points: &[DVec3]) -> Self {
        match Span::of(points) {
            Span::Point => Self {
                vertices: vec![points[0]],
                triangles: Vec::new(),
            },
            Span::Line(ends) => Self {
                vertices: ends.to_vec(),
                triangles: Vec::new(),
            },
            Span::Plane(normal) => Self::of_polygon(polygon(points, normal)),
            Span::Space(start) => {
                Self::of_polytope(&without_flat_vertices(quickhull(points, start)))
            }
        }
    }

    fn of_polytope(polytope: &Polytope) -> Self {
        let mut skeleton = Self::default();
        let mut numbers = vec![None; polytope.points.len()];
        for (_, face) in polytope.live_faces() {
            let triangle = face.corners.map(|corner| {
                *numbers[corner as usize].get_or_insert_with(|| {
                    skeleton.vertices.push(polytope.points[corner as usize]);
                    skeleton.vertices.len() as u32 - 1
                })
            });
            skeleton.triangles.push(triangle);
        }
        skeleton
    }

    /// The two sides fan out from different corners, so that every edge has exactly two triangles.
    fn of_polygon(vertices: Vec<DVec3>) -> Self {
        let count = vertices.len() as u32;
        let triangles = (2..count)
            .flat_map(|i| [[0, i - 1, i], [1, (i + 1) % count, i]])
            .collect();
        Self {
            vertices,
            triangles,
        }
    }

    pub(crate) fn corners(&self, triangle: [u32; 3]) -> [DVec3; 3] {
        triangle.map(|corner| self.vertices[corner as usize])
    }

    pub(crate) fn normal(&self, triangle: [u32; 3]) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        vector::unit(vector::area_normal(a, b, c))
    }

    /// Each directed edge with the triangle on its left, sorted.
    pub(crate) fn half_edges(&self) -> HalfEdges {
        let of_triangle = |(index, &[a, b, c]): (usize, &[u32; 3])| {
            [([a, b], index), ([b, c], index), ([c, a], index)]
        };
        let mut edges: Vec<_> = self
            .triangles
            .iter()
            .enumerate()
            .flat_map(of_triangle)
            .collect();
        edges.sort_unstable();
        HalfEdges(edges)
    }
}

pub(crate) struct HalfEdges(pub(crate) Vec<([u32; 2], usize)>);

impl HalfEdges {
    /// The triangle on the right of an edge of a closed surface.
    pub(crate) fn right_of(&self, [from, to]: [u32; 2]) -> usize {
        self.0[self.0.partition_point(|&(edge, _)| edge < [to, from])].1
    }
}

/// The corners of a flat cloud, counter-clockwise about `normal`.
pub(crate) fn polygon(points: &[DVec3], normal: DVec3) -> Vec<DVec3> {
    let frame = Pose::facing(normal, points[0]);
    // The outline ignores z, so that can carry the index.
    let mut flat: Vec<_> = points
        .iter()
        .enumerate()
        .map(|(index, &point)| frame.unapply(point).with_z(index as f64))
        .collect();
    let mut outline = Vec::new();
    outline::convex_outline(
        &mut flat,
        ON_SURFACE * Aabb::of_points(points).magnitude(),
        &mut outline,
    );
    outline
        .iter()
        .map(|corner| points[corner.z as usize])
        .collect()
}

fn quickhull(points: &[DVec3], start: [DVec3; 4]) -> Polytope {
    let mut polytope = Polytope::default();
    polytope.reset(start);
    enclose(&mut polytope, points);
    polytope
}

/// Grows `polytope` until it holds `points`, up to rounding.
fn enclose(polytope: &mut Polytope, points: &[DVec3]) {
    let clearance = ON_SURFACE * Aabb::of_points(&polytope.points).magnitude();
    // For each face, the points still outside that it answers for.
    let mut outside = vec![Vec::new(); polytope.faces.len()];
    let assign = |polytope: &Polytope,
                  outside: &mut [Vec<DVec3>],
                  faces: std::ops::Range<usize>,
                  points: &[DVec3]| {
        for &point in points {
            if let Some(face) = faces
                .clone()
                .find(|&face| polytope.faces[face].alive && polytope.sees(point, face))
            {
                outside[face].push(point);
            }
        }
    };
    assign(polytope, &mut outside, 0..polytope.faces.len(), points);
    let mut face = 0;
    while face < outside.len() {
        let height = |index: &usize| polytope.faces[face].height(outside[face][*index]);
        let Some(highest) = (0..outside[face].len()).max_by(|a, b| height(a).total_cmp(&height(b)))
        else {
            face += 1;
            continue;
        };
        let mut inserted = polytope.insert(outside[face].swap_remove(highest), face, clearance);
        // The rest are as low or lower above this face, but may stand clear of another.
        while inserted.is_none()
            && let Some(point) = outside[face].pop()
        {
            inserted = polytope.insert(point, face, clearance);
        }
        if let Some(new) = inserted {
            outside.resize(new.end, Vec::new());
            for &removed in polytope.removed() {
                let orphans = std::mem::take(&mut outside[removed as usize]);
                assign(polytope, &mut outside, new.clone(), &orphans);
            }
        }
    }
}

/// A point taken early can end up inside a face or an edge. This builds the hull again with such
/// points last, so that only those that really stand out return.
fn without_flat_vertices(polytope: Polytope) -> Polytope {
    let (mut sharp, mut flat) = (Vec::new(), Vec::new());
    for (&point, normal) in polytope.points.iter().zip(polytope.vertex_normals()) {
        match normal {
            Some(normal) if normal.length() > 1e-9 => sharp.push(point),
            Some(_) => flat.push(point),
            None => {}
        }
    }
    if flat.is_empty() {
        return polytope;
    }
    let Span::Space(start) = Span::of(&sharp) else {
        return polytope;
    };
    let mut rebuilt = quickhull(&sharp, start);
    enclose(&mut rebuilt, &flat);
    rebuilt
}
