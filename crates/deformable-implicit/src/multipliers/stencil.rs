//! Two cells: their closest points, and when their straight paths first come too near.

use contact_math::closest::{Part, on_segment, on_segments, on_triangle};
use glam::DVec3;

/// Edges whose squared sine is less than this span no plane.
const PARALLEL: f64 = 1e-12;
/// A search that takes more strides than this reports a hit, which is always safe.
const MOST_STRIDES: usize = 200;

/// The vertices of two cells, in the collision mesh. Places beyond those repeat the last.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Stencil {
    pub(super) vertices: [u32; 4],
    /// How many each cell has: `[3, 1]`, `[2, 2]`, `[2, 1]`, `[1, 1]`, or `[1, 0]` against a plane.
    pub(super) sizes: [usize; 2],
    pub(super) plane: Option<usize>,
}

/// `Σ wᵢ xᵢ = distance × normal`, with positive weights on the first cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Proximity {
    pub(super) weights: [f64; 4],
    pub(super) normal: DVec3,
    pub(super) distance: f64,
    /// Whether the normal is that of the face, or of both edges.
    pub(super) is_planar: bool,
}

/// The same for all pairs of cells that are closest at the same features.
pub(super) type Key = [u32; 5];

impl Stencil {
    pub(super) fn of_cells([first, second]: [&[u32]; 2]) -> Self {
        let vertex = |place: usize| match place.checked_sub(first.len()) {
            None => first[place],
            Some(place) => second[place.min(second.len() - 1)],
        };
        Self {
            vertices: std::array::from_fn(vertex),
            sizes: [first.len(), second.len()],
            plane: None,
        }
    }

    pub(super) fn on_plane(vertex: u32, plane: usize) -> Self {
        Self {
            vertices: [vertex; 4],
            sizes: [1, 0],
            plane: Some(plane),
        }
    }

    pub(super) fn gather(&self, points: &[[f64; 3]]) -> [DVec3; 4] {
        self.vertices.map(|vertex| points[vertex as usize].into())
    }

    pub(super) fn key(&self, at: &Proximity) -> Key {
        if let Some(plane) = self.plane {
            return [u32::MAX, self.vertices[0], plane as u32, 0, 0];
        }
        let mut key = [u32::MAX; 5];
        for place in (0..4).filter(|&place| at.is_planar || at.weights[place] != 0.0) {
            key[place] = self.vertices[place];
        }
        key.sort_unstable();
        // Four vertices make several pairs of cells.
        if at.is_planar {
            key[4] = self.vertices[3];
        }
        key
    }

    /// That of the face, or of both edges, in either sense.
    fn plane_normal(&self, p: &[DVec3; 4]) -> Option<DVec3> {
        let (u, v) = match self.sizes {
            [3, 1] => (p[1] - p[0], p[2] - p[0]),
            [2, 2] => (p[1] - p[0], p[3] - p[2]),
            _ => return None,
        };
        let area = u.cross(v);
        (area.length_squared() > PARALLEL * u.length_squared() * v.length_squared())
            .then(|| area.normalize())
    }

    pub(super) fn proximity(&self, p: &[DVec3; 4]) -> Proximity {
        let mut weights = [0.0; 4];
        // The point of the side from `a` to `b` that is nearest to `point`.
        let mut on_side = |[a, b]: [usize; 2], part: Part, point: DVec3, sign: f64| {
            let side = p[b] - p[a];
            let along = match part {
                Part::Corner(end) => end as f64,
                _ => (side.dot(point - p[a]) / side.length_squared()).clamp(0.0, 1.0),
            };
            (weights[a], weights[b]) = (sign * (1.0 - along), sign * along);
        };
        let coordinates = |u, v, offset| in_plane([u, v], offset).map(|part| part.clamp(0.0, 1.0));
        let mut is_interior = false;
        match self.sizes {
            [3, 1] => {
                match on_triangle(p[3], [p[0], p[1], p[2]]) {
                    Part::Corner(corner) => weights[corner] = 1.0,
                    Part::Side(side) => on_side([side, (side + 1) % 3], Part::Side(0), p[3], 1.0),
                    Part::Interior => {
                        let [s, t] = coordinates(p[1] - p[0], p[2] - p[0], p[3] - p[0]);
                        (weights, is_interior) = ([1.0 - s - t, s, t, 0.0], true);
                    }
                }
                weights[3] = -1.0;
            }
            [2, 2] => match on_segments([p[0], p[1]], [p[2], p[3]]) {
                [Part::Corner(end), other] => {
                    on_side([2, 3], other, p[end], -1.0);
                    weights[end] = 1.0;
                }
                [own, Part::Corner(end)] => {
                    on_side([0, 1], own, p[2 + end], 1.0);
                    weights[2 + end] = -1.0;
                }
                _ => {
                    let [s, t] = coordinates(p[1] - p[0], p[2] - p[3], p[2] - p[0]);
                    (weights, is_interior) = ([1.0 - s, s, t - 1.0, -t], true);
                }
            },
            [2, 1] => {
                on_side([0, 1], on_segment(p[2], [p[0], p[1]]), p[2], 1.0);
                weights[2] = -1.0;
            }
            _ => weights[..2].copy_from_slice(&[1.0, -1.0]),
        }
        let (normal, distance) = between(&weights, p).normalize_and_length();
        let found = Proximity {
            weights,
            normal,
            distance,
            is_planar: false,
        };
        if is_interior {
            self.flattened(found, p, 0.0)
        } else {
            found
        }
    }

    /// `at` with the normal of the face or of both edges, if their cosine is at least `least`.
    pub(super) fn flattened(&self, at: Proximity, p: &[DVec3; 4], least: f64) -> Proximity {
        let Some(normal) = self
            .plane_normal(p)
            .filter(|normal| normal.dot(at.normal).abs() >= least)
        else {
            return at;
        };
        let height = normal.dot(between(&at.weights, p));
        Proximity {
            normal: normal * height.signum(),
            distance: height.abs(),
            is_planar: true,
            ..at
        }
    }

    /// The share of `shift` by which the second cell can move before the closest points `at` leave the cells.
    pub(super) fn room(&self, at: &Proximity, p: &[DVec3; 4], shift: DVec3) -> f64 {
        let changes = match self.sizes {
            [3, 1] => {
                let [s, t] = in_plane([p[1] - p[0], p[2] - p[0]], shift);
                [-s - t, s, t, 0.0]
            }
            [2, 2] => {
                let [s, t] = in_plane([p[1] - p[0], p[2] - p[3]], shift);
                [-s, s, -t, t]
            }
            _ => return 1.0,
        };
        let falling = at
            .weights
            .into_iter()
            .zip(changes)
            .filter(|own| own.1 < 0.0);
        falling.fold(1.0, |share, (weight, change)| {
            share.min(weight.abs() / -change)
        })
    }

    /// The vectors from each vertex of the second cell to each of the first.
    fn differences(&self, p: &[DVec3; 4]) -> [DVec3; 4] {
        match self.sizes {
            [2, 2] => [p[0] - p[2], p[1] - p[2], p[0] - p[3], p[1] - p[3]],
            [first, _] => std::array::from_fn(|k| p[k.min(first - 1)] - p[3]),
        }
    }

    /// A quick proof, by the direction between their middles, that the cells are `least` apart.
    pub(super) fn is_plainly_apart(&self, p: &[DVec3; 4], least: f64) -> bool {
        let corners = self.differences(p);
        let middle = corners.iter().sum::<DVec3>();
        let height = least * middle.length();
        corners.iter().all(|corner| corner.dot(middle) > height)
    }

    /// When the distance, which is `first` at the start, falls to between `floor` and `ceiling`;
    /// nothing if it stays above `floor`.
    ///
    /// This is conservative advancement (Mirtich 1996) behind a separating plane. Where the cells
    /// turn together the plane turns with them, or strides would shrink with the gap.
    pub(super) fn first_hit(
        &self,
        [start, end]: [&[DVec3; 4]; 2],
        first: Proximity,
        [floor, ceiling]: [f64; 2],
    ) -> Option<(f64, Proximity)> {
        let at = |time: f64| std::array::from_fn(|k| start[k] + (end[k] - start[k]) * time);
        let (last_corners, mut corners) = (self.differences(end), self.differences(start));
        let (mut time, mut now, mut stride) = (0.0, first, 1.0);
        for _ in 0..MOST_STRIDES {
            let heights =
                (0..4).map(|k| (now.normal.dot(corners[k]), now.normal.dot(last_corners[k])));
            let sinking = heights.filter(|heights| heights.1 < floor);
            let share = sinking
                .map(|(from, to)| ((from - floor) / (from - to)).max(0.0))
                .reduce(f64::min)?;
            let (certain, hoped) = (time + share * (1.0 - time), f64::min(time + stride, 1.0));
            let reach = |time: f64| {
                let points = at(time);
                (time, self.proximity(&points), self.differences(&points))
            };
            let turned = (hoped > certain).then(|| reach(hoped));
            let turned = turned.filter(|(_, then, later)| {
                lowest_height([now.normal, then.normal], [&corners, later]) >= floor
            });
            stride *= if turned.is_some() || hoped <= certain {
                2.0
            } else {
                0.25
            };
            (time, now, corners) = turned.unwrap_or_else(|| reach(certain));
            if time == 1.0 {
                return None;
            }
            if now.distance <= ceiling {
                break;
            }
        }
        Some((time, now))
    }
}

/// The coordinates of `offset` in the plane of `u` and `v`, by Cramer's rule.
fn in_plane([u, v]: [DVec3; 2], offset: DVec3) -> [f64; 2] {
    let area = u.cross(v);
    [offset.cross(v), u.cross(offset)].map(|part| part.dot(area) / area.length_squared())
}

/// `Σ wᵢ xᵢ` for weights that sum to zero.
pub(super) fn between(weights: &[f64; 4], p: &[DVec3; 4]) -> DVec3 {
    (1..4).map(|k| (p[k] - p[0]) * weights[k]).sum()
}

/// A lower bound on `n · c` while the direction `n` and the corners `c` all move in straight lines:
/// the least Bernstein coefficient of that quadratic.
fn lowest_height([first, last]: [DVec3; 2], [start, end]: [&[DVec3; 4]; 2]) -> f64 {
    let of_corner = |k: usize| {
        let middle = (first.dot(end[k]) + last.dot(start[k])) / 2.0;
        middle.min(first.dot(start[k])).min(last.dot(end[k]))
    };
    (0..4).map(of_corner).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    const CELLS: [[&[u32]; 2]; 4] = [
        [&[0, 1, 2], &[3]],
        [&[0, 1], &[2, 3]],
        [&[0, 1], &[2]],
        [&[0], &[1]],
    ];

    #[test]
    fn no_sample_of_a_path_is_under_the_floor_before_its_first_hit() {
        let (mut random, mut hits) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..4000 {
            let stencil = Stencil::of_cells(CELLS[round % 4]);
            let mut points = || stencil.gather(&[(); 4].map(|()| [(); 3].map(|()| random.f64())));
            let (start, end) = (points(), points());
            let first = stencil.proximity(&start);
            let floor = 0.3 * first.distance;
            let hit = stencil.first_hit([&start, &end], first, [floor, 1.1 * floor]);
            for sample in 0..=50 {
                let time = hit.map_or(1.0, |hit| hit.0) * f64::from(sample) / 50.0;
                let distance = stencil
                    .proximity(&std::array::from_fn(|k| start[k].lerp(end[k], time)))
                    .distance;
                assert!(distance >= floor * (1.0 - 1e-9), "round {round}");
            }
            if let Some((_, at)) = hit {
                assert!(at.distance <= 1.1 * floor);
                hits += 1;
            }
        }
        assert!(hits > 400, "{hits}");
    }

    #[test]
    fn cells_that_turn_together_a_nanometre_apart_do_not_hit() {
        let stencil = Stencil::of_cells(CELLS[0]);
        let start = stencil.gather(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.2, 0.3, 1e-9]]);
        let end = start.map(|point| DQuat::from_rotation_x(0.2) * point);
        assert!(
            stencil
                .first_hit([&start, &end], stencil.proximity(&start), [3e-10, 4e-10])
                .is_none()
        );
    }
}
