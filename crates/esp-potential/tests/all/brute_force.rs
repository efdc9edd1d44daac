//! Random meshes against the definition: every sample against every cell, with no cancellation.

use esp_potential::{Cell, CollisionMesh, Integration, Parameters, TriangleRule};
use glam::DVec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::scenes::{Scene, barrier, energy, updated, within};

fn to_segment(point: DVec3, a: DVec3, b: DVec3) -> f64 {
    point.distance(a.lerp(
        b,
        ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0),
    ))
}

fn distance(point: DVec3, cell: &[DVec3]) -> f64 {
    match *cell {
        [a, b] => to_segment(point, a, b),
        [a, b, c] => {
            let (normal, sides) = ((b - a).cross(c - a).normalize(), [(a, b), (b, c), (c, a)]);
            if sides
                .iter()
                .all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0)
            {
                return normal.dot(point - a).abs();
            }
            sides
                .iter()
                .map(|&(from, to)| to_segment(point, from, to))
                .fold(f64::INFINITY, f64::min)
        }
        _ => point.distance(cell[0]),
    }
}

/// `H`, as the integral of a quadratic B-spline.
fn far_share(gap: f64, near_range: f64) -> f64 {
    let y = (6.0 * gap / near_range - 3.0).min(3.0);
    [1.0, -3.0, 3.0]
        .into_iter()
        .zip(0..)
        .map(|(sign, knot)| sign * (y - f64::from(knot)).max(0.0).powi(3) / 6.0)
        .sum()
}

pub(crate) struct Definition<'a> {
    parameters: &'a Parameters,
    points: Vec<DVec3>,
    obstacles: Vec<bool>,
    /// Faces first, each with its weight.
    cells: Vec<(Vec<u32>, f64)>,
}

impl<'a> Definition<'a> {
    pub(crate) fn new<const D: usize>(mesh: &CollisionMesh<D>, parameters: &'a Parameters) -> Self {
        let counts = [mesh.faces().len(), mesh.edges().len(), mesh.vertex_count()];
        let all = [Cell::Face, Cell::Edge, Cell::Vertex]
            .into_iter()
            .zip(counts)
            .flat_map(|(kind, count)| (0..count as u32).map(kind));
        let mut cells: Vec<(Vec<u32>, f64)> = Vec::new();
        for cell in all {
            let vertices = cell.vertices(mesh).to_vec();
            let above: f64 = cells
                .iter()
                .filter(|larger| contains(&larger.0, &vertices))
                .map(|larger| larger.1)
                .sum();
            cells.push((vertices, 1.0 - above));
        }
        let points = mesh
            .rest_positions()
            .iter()
            .map(|p| DVec3::new(p[0], p[1], p.get(2).copied().unwrap_or(0.0)))
            .collect();
        Self {
            parameters,
            points,
            obstacles: mesh.obstacles().to_vec(),
            cells,
        }
    }

    fn corners(&self, cell: &[u32]) -> Vec<DVec3> {
        cell.iter()
            .map(|&vertex| self.points[vertex as usize])
            .collect()
    }

    fn sees(&self, host: u32, other: u32) -> bool {
        match self.parameters.integration() {
            Integration::BruteForce => true,
            Integration::Normal => {
                !(self.obstacles[host as usize] && self.obstacles[other as usize])
            }
            _ => !self.obstacles[host as usize],
        }
    }

    /// `Φ` and its far part, at a point within `carrier`, or at a free point if that is empty.
    pub(crate) fn potential(&self, point: DVec3, carrier: &[u32]) -> [f64; 2] {
        let seen = self.cells.iter().filter(|(cell, _)| {
            carrier.is_empty() || !contains(cell, carrier) && self.sees(carrier[0], cell[0])
        });
        seen.fold([0.0; 2], |[all, far], (cell, weight)| {
            let gap = distance(point, &self.corners(cell));
            let value = weight * barrier(gap, self.parameters.range());
            [
                all + value,
                far + value * far_share(gap, self.parameters.near_range()),
            ]
        })
    }

    fn fixed_sample(&self, host: &[u32], coordinates: &[f64]) -> [f64; 2] {
        let point = self
            .corners(host)
            .iter()
            .zip(coordinates)
            .map(|(&corner, &share)| corner * share)
            .sum();
        let carrier: Vec<_> = host
            .iter()
            .zip(coordinates)
            .filter(|pair| *pair.1 != 0.0)
            .map(|pair| *pair.0)
            .collect();
        self.potential(point, &carrier)
    }

    /// The weight and potential of the sample on `edge` against `other`.
    fn crossing(&self, edge: &[u32], other: &[u32]) -> Option<(f64, [f64; 2])> {
        let (a, b) = (self.corners(edge), self.corners(other));
        let (u, v, w) = (a[1] - a[0], b[1] - b[0], b[0] - a[0]);
        let n = u.cross(v);
        let [s, t] = [v, u].map(|along| n.dot(w.cross(along)) / n.length_squared());
        let gap = n.normalize().dot(w).abs();
        let x = gap / self.parameters.crossing_range();
        let disjoint = edge.iter().all(|end| !other.contains(end));
        (disjoint
            && self.sees(edge[0], other[0])
            && s > 0.0
            && s < 1.0
            && t > 0.0
            && t < 1.0
            && x < 1.0)
            .then(|| {
                let fades =
                    [(a[0], &b), (a[1], &b), (b[0], &a), (b[1], &a)].map(|(end, segment)| {
                        let t = (100.0 * ((distance(end, segment) / gap).powi(2) - 1.0))
                            .clamp(0.0, 1.0);
                        t * (2.0 - t)
                    });
                let bump = 2.0 * (1.0 - x).powi(3) - 8.0 * (0.5 - x).max(0.0).powi(3);
                (
                    bump * fades.iter().product::<f64>(),
                    self.potential(a[0] + u * s, edge),
                )
            })
    }

    fn element_energy(&self, element: &[u32]) -> f64 {
        let (rule, x) = (self.parameters.face_rule(), self.corners(element));
        let fixed: Vec<_> = if element.len() == 3 && !rule.is_empty() {
            rule.weights()
                .iter()
                .zip(rule.points())
                .map(|(&weight, point)| (weight, self.fixed_sample(element, point)))
                .collect()
        } else {
            element
                .iter()
                .map(|&vertex| (1.0, self.fixed_sample(&[vertex], &[1.0])))
                .collect()
        };
        let edges = || {
            self.cells
                .iter()
                .map(|cell| &cell.0)
                .filter(|cell| cell.len() == 2)
        };
        let own = edges().filter(|edge| contains(element, edge));
        let moving: Vec<_> = own
            .flat_map(|edge| edges().filter_map(|other| self.crossing(edge, other)))
            .collect();
        let sum = |samples: &[(f64, [f64; 2])], part: &dyn Fn([f64; 2]) -> f64| {
            samples
                .iter()
                .map(|&(weight, phi)| weight * part(phi))
                .sum::<f64>()
        };
        let both = |part: &dyn Fn([f64; 2]) -> f64| sum(&fixed, part) + sum(&moving, part);
        let factor = match x[..] {
            [a, b, c] => (b - a).cross(c - a).length() / 18.0,
            [a, b] => a.distance(b) / 4.0,
            _ => 1.0,
        };
        if !self.parameters.near_far() {
            return factor * both(&|[all, _]| all);
        }
        factor
            * (both(&|[all, far]| all - far) / both(&|_| 1.0)
                + sum(&fixed, &|[_, far]| far) / sum(&fixed, &|_| 1.0))
    }

    fn energy_3d(&self) -> f64 {
        let is_element = |cell: &&Vec<u32>| {
            self.cells
                .iter()
                .all(|other| other.0.len() <= cell.len() || !contains(&other.0, cell))
        };
        self.cells
            .iter()
            .map(|cell| &cell.0)
            .filter(is_element)
            .map(|element| self.element_energy(element))
            .sum()
    }

    /// With Simpson's rule, which is order 2.
    fn energy_2d(&self) -> f64 {
        let of_edge = |edge: &[u32]| {
            let samples = [(1.0, 0.0), (4.0, 0.5), (1.0, 1.0)]
                .map(|(weight, x)| weight / 6.0 * self.fixed_sample(edge, &[1.0 - x, x])[0]);
            self.corners(edge)[0].distance(self.corners(edge)[1]) * samples.iter().sum::<f64>()
        };
        self.cells
            .iter()
            .filter(|cell| cell.0.len() == 2)
            .map(|cell| of_edge(&cell.0))
            .sum()
    }
}

fn contains(cell: &[u32], part: &[u32]) -> bool {
    part.iter().all(|vertex| cell.contains(vertex))
}

fn agree<const D: usize>(mesh: &CollisionMesh<D>, parameters: &Parameters, expected: f64) {
    for got in [
        energy(mesh, parameters),
        updated(mesh, mesh.rest_positions(), parameters).1,
    ] {
        assert!(
            (got - expected).abs() < 1e-10 * (1.0 + expected.abs()),
            "got {got}, expected {expected}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mixed_meshes_match_the_definition(
        seed: u64,
        range in 0.05..0.6,
        near_factor in prop::sample::select(&[0.0, 0.2, 0.7, 1.0, 2.0][..]),
        near_far: bool,
        has_rule: bool,
        only_sheets: bool,
        integration in prop::sample::select(&[Integration::BruteForce, Integration::Normal, Integration::NoObstacles][..]),
        obstacle_bodies in 0u32..8,
    ) {
        let mut scene = Scene::random(seed);
        if only_sheets {
            let rough = |p: DVec3| p + DVec3::Z * 0.02 * (seed as u16 as f64 + 9.0 * p.x + 7.0 * p.y).sin();
            scene = Scene::sheet(3).moved(rough).and(Scene::sheet(4).moved(|p| rough(p * 0.83 + DVec3::new(0.05, 0.12, 0.06))));
        }
        let obstacles: Vec<_> = (0..).zip(&scene.bodies).filter(|(_, body)| obstacle_bodies >> **body & 1 == 1).map(|pair| pair.0).collect();
        let mesh = CollisionMesh::builder(&scene.points).edges(&scene.edges).faces(&scene.faces).particles(true).obstacles(&obstacles).build().unwrap();
        let rule = TriangleRule::new([[1.0, 0.0, 0.0], [0.0, 0.25, 0.75], [0.5, 0.25, 0.25]], [0.5, 1.0, 0.25]).unwrap();
        let parameters = within(range, near_factor).with_near_far(near_far).with_integration(integration);
        let parameters = if has_rule { parameters.with_face_rule(rule) } else { parameters };
        agree(&mesh, &parameters, Definition::new(&mesh, &parameters).energy_3d());
    }

    #[test]
    fn plane_curves_match_the_definition(seed: u64, range in 0.05..0.8) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut curve = |height: f64| {
            let points: Vec<_> = (0..7).map(|i| [(f64::from(i) + random.f64()) / 7.0, height + 0.09 * random.f64(), 0.0]).collect();
            Scene::polyline(&points)
        };
        let mut scene = curve(0.0);
        scene.points.push([0.4, -0.2, 0.0]);
        scene.edges.push([3, 7]);
        let mesh = scene.and(curve(0.1)).and(Scene::particle([0.5, 0.25, 0.0])).flat_mesh();
        let parameters = within(range, 0.2).with_edge_order(2).unwrap();
        agree(&mesh, &parameters, Definition::new(&mesh, &parameters).energy_2d());
    }
}
