//! The points of a lattice that lie inside a closed surface.

use std::collections::HashSet;

use broadphase_lbvh::Aabb;
use contact_math::closest::triangle_distance_squared;
use glam::{DVec2, DVec3};

use crate::error::MeshError;
use crate::filling::{Filling, Interior};
use crate::mesh::Remeshed;
use crate::search::{height_over, tree};
use crate::surface::{SLACK, Surface};

/// Points nearer the surface than this many spacings are left out.
const CLEARANCE: f64 = 0.5;

/// Its points are at `centre + step · index`. A body-centred lattice has those whose three indices
/// are all even or all odd.
pub(crate) struct Lattice {
    centre: DVec3,
    step: f64,
    spacing: f64,
    limit: usize,
    /// Inside the surface, as the columns measure it.
    volume: f64,
    indices: Vec<[i64; 3]>,
}

impl Lattice {
    /// Counts crossings along each column of points.
    pub(crate) fn inside(
        surface: &Surface,
        spacing: f64,
        filling: Filling,
    ) -> Result<Self, MeshError> {
        let stride = if filling.interior == Interior::Tetrahedra {
            2
        } else {
            1
        };
        let mut lattice = Self {
            centre: surface.bounds[0].midpoint(surface.bounds[1]),
            step: if stride == 2 {
                spacing * 2.0_f64.cbrt() / 2.0
            } else {
                spacing
            },
            spacing,
            limit: filling.max_interior,
            volume: 0.0,
            indices: Vec::new(),
        };
        let mut crossings = Vec::new();
        for &triangle in &surface.triangles {
            let corners = surface
                .corners(triangle)
                .map(|corner| lattice.coordinates(corner));
            for (x, y) in columns_near(corners).filter(|(x, y)| (x - y) % stride == 0) {
                crossings.extend(
                    height_over(corners, DVec2::new(x as f64, y as f64)).map(|z| ((x, y), z)),
                );
            }
        }
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let spans = crossings
            .as_chunks()
            .0
            .iter()
            .map(|[bottom, top]| top.1 - bottom.1);
        lattice.volume = spans.sum::<f64>() / stride as f64 * spacing.powi(3);
        // At least one point in each column is too near the surface to count.
        let most = lattice
            .limit
            .saturating_mul(2)
            .saturating_add(2 * crossings.len());
        for &[((x, y), bottom), (_, top)] in crossings.as_chunks().0 {
            let column =
                (bottom.ceil() as i64..=top.floor() as i64).filter(|z| (x - z) % stride == 0);
            lattice.indices.extend(column.map(|z| [x, y, z]));
            if lattice.indices.len() > most {
                return Err(lattice.too_many());
            }
        }
        Ok(lattice)
    }

    fn coordinates(&self, point: DVec3) -> DVec3 {
        (point - self.centre) / self.step
    }

    fn point(&self, index: [i64; 3]) -> DVec3 {
        self.centre + DVec3::from(index.map(|part| part as f64)) * self.step
    }

    fn too_many(&self) -> MeshError {
        MeshError::TooManyInside {
            spacing: self.spacing,
            limit: self.limit,
            least: 1.1 * (self.volume / self.limit.max(1) as f64).cbrt(),
        }
    }

    /// The points that keep their distance from the triangles, whose edges must be within the spacing.
    pub(crate) fn clear_of(
        &self,
        points: &[DVec3],
        triangles: &[[u32; 3]],
    ) -> Result<Vec<DVec3>, MeshError> {
        let clearance = CLEARANCE * self.spacing / SLACK;
        let mut clear: HashSet<_> = self.indices.iter().copied().collect();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            let low = self
                .coordinates(a.min(b).min(c) - clearance)
                .ceil()
                .to_array()
                .map(|index| index as i64);
            let high = self
                .coordinates(a.max(b).max(c) + clearance)
                .floor()
                .to_array()
                .map(|index| index as i64);
            for x in low[0]..=high[0] {
                for y in low[1]..=high[1] {
                    for index in (low[2]..=high[2]).map(|z| [x, y, z]) {
                        if clear.contains(&index)
                            && triangle_distance_squared(self.point(index), [a, b, c])
                                < clearance * clearance
                        {
                            clear.remove(&index);
                        }
                    }
                }
            }
        }
        if clear.len() > self.limit {
            return Err(self.too_many());
        }
        let kept = self.indices.iter().filter(|index| clear.contains(*index));
        Ok(kept.map(|&index| self.point(index)).collect())
    }

    /// Adds the points, and their springs, to a resampled surface.
    pub(crate) fn tie_to(&self, mut surface: Remeshed) -> Result<Remeshed, MeshError> {
        let mesh = &mut surface.mesh;
        let mut points: Vec<DVec3> = bytemuck::cast_slice(&mesh.positions).to_vec();
        let first = points.len();
        points.extend(self.clear_of(&points, &mesh.triangles)?);
        let mut used: Vec<_> = (0..points.len()).map(|vertex| vertex >= first).collect();
        mesh.triangles
            .as_flattened()
            .iter()
            .for_each(|&vertex| used[vertex as usize] = true);
        let reach = 3.0_f64.sqrt() * self.spacing * (1.0 + 1e-6);
        let tree = tree(points.iter().map(|&point| [point]), 0.0)?;
        for (inner, &point) in points.iter().enumerate().skip(first) {
            let tie = |other: u32| {
                if (other as usize) < inner
                    && used[other as usize]
                    && points[other as usize].distance(point) <= reach
                {
                    mesh.segments.push([other, inner as u32]);
                }
            };
            tree.query_box(&Aabb::point(point).grown(reach), tie)
                .map_err(|error| MeshError::NotASolid(error.to_string()))?;
        }
        mesh.segments.sort_unstable();
        surface
            .sources
            .resize(surface.sources.len() + points.len() - first, None);
        mesh.positions = bytemuck::cast_vec(points);
        Ok(surface)
    }
}

/// Every column that may pierce a triangle, and not many more even if it is long and thin.
fn columns_near([a, b, c]: [DVec3; 3]) -> impl Iterator<Item = (i64, i64)> {
    let (low, high) = (a.min(b).min(c), a.max(b).max(c));
    (low.x.ceil() as i64..=high.x.floor() as i64).flat_map(move |x| {
        let cuts = [(a, b), (b, c), (c, a)]
            .into_iter()
            .filter_map(|(from, to)| {
                let fraction = (x as f64 - from.x) / (to.x - from.x);
                (0.0..=1.0)
                    .contains(&fraction)
                    .then_some(from.y + (to.y - from.y) * fraction)
            });
        let (from, to) = cuts.fold((high.y, low.y), |(from, to), y| (y.min(from), y.max(to)));
        (from.floor() as i64..=to.ceil() as i64).map(move |y| (x, y))
    })
}
