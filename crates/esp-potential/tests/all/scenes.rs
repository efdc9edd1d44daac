//! Meshes to test on, and shorthands to evaluate them.

use esp_potential::{
    BlockMatrix, Candidates, CollisionMesh, Collisions, ContactModel, Detector, Esp, Parameters,
    Potential,
};
use glam::{DQuat, DVec3};

/// Separate pieces, each a body of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub(crate) points: Vec<[f64; 3]>,
    pub(crate) edges: Vec<[u32; 2]>,
    pub(crate) faces: Vec<[u32; 3]>,
    pub(crate) bodies: Vec<u32>,
}

impl Scene {
    pub(crate) fn piece(points: &[[f64; 3]], edges: &[[u32; 2]], faces: &[[u32; 3]]) -> Self {
        Self {
            points: points.to_vec(),
            edges: edges.to_vec(),
            faces: faces.to_vec(),
            bodies: vec![0; points.len()],
        }
    }

    pub(crate) fn particle(point: [f64; 3]) -> Self {
        Self::piece(&[point], &[], &[])
    }

    pub(crate) fn polyline(points: &[[f64; 3]]) -> Self {
        let edges: Vec<_> = (1..points.len() as u32).map(|end| [end - 1, end]).collect();
        Self::piece(points, &edges, &[])
    }

    pub(crate) fn tetrahedron(points: [[f64; 3]; 4]) -> Self {
        Self::piece(&points, &[], &[[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]])
    }

    /// The unit square in the plane `z = 0`.
    pub(crate) fn sheet(cells: u32) -> Self {
        let side = cells + 1;
        let at = |index| f64::from(index) / f64::from(cells);
        let points: Vec<_> = (0..side * side)
            .map(|v| [at(v % side), at(v / side), 0.0])
            .collect();
        let corners = (0..side * cells).filter(|v| v % side < cells);
        let faces: Vec<_> = corners
            .flat_map(|v| [[v, v + 1, v + side], [v + 1, v + side + 1, v + side]])
            .collect();
        Self::piece(&points, &[], &faces)
    }

    /// An octahedron, subdivided onto the unit sphere.
    pub(crate) fn ball(subdivisions: u32) -> Self {
        let mut points = vec![
            DVec3::X,
            DVec3::NEG_X,
            DVec3::Y,
            DVec3::NEG_Y,
            DVec3::Z,
            DVec3::NEG_Z,
        ];
        let mut faces: Vec<_> = (0..8)
            .map(|octant| [octant & 1, 2 + (octant >> 1 & 1), 4 + (octant >> 2)])
            .collect();
        for _ in 0..subdivisions {
            let mut middle = |a: u32, b: u32| {
                let point = (points[a as usize] + points[b as usize]).normalize();
                points
                    .iter()
                    .position(|&known| known == point)
                    .unwrap_or_else(|| {
                        points.push(point);
                        points.len() - 1
                    }) as u32
            };
            let quarters = |[a, b, c]: [u32; 3]| {
                let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
                [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
            };
            faces = faces.into_iter().flat_map(quarters).collect();
        }
        Self::piece(
            &points.iter().map(DVec3::to_array).collect::<Vec<_>>(),
            &[],
            &faces,
        )
    }

    /// Two tetrahedra whose edges cross `gap` apart, at `x` along the upper one.
    pub(crate) fn crossed_tetrahedra(x: f64, gap: f64) -> Self {
        let upper =
            Self::tetrahedron([[0.0; 3], [1.0, 0.0, 0.0], [0.5, -0.5, 1.0], [0.5, 0.5, 1.0]]);
        let low = -1.0 - gap;
        upper.and(Self::tetrahedron([
            [x, 0.5, -gap],
            [x, -0.5, -gap],
            [x + 0.5, 0.0, low],
            [x - 0.5, 0.0, low],
        ]))
    }

    pub(crate) fn crossed_rods(gap: f64) -> Self {
        Self::polyline(&[[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]])
            .and(Self::polyline(&[[0.0, -1.0, gap], [0.0, 1.0, gap]]))
    }

    /// Two rough sheets, one with a fin and a tail, a rod and three particles, all within 0.3 of each other
    /// and not intersecting.
    pub(crate) fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (coarse, fine) = (random.u32(1..4), random.u32(2..5));
        let mut lower = Self::sheet(coarse);
        let next = lower.points.len() as u32;
        lower
            .points
            .extend([[0.3, 0.2, -0.25], [-0.1, -0.1, 0.05], [-0.2, 0.1, 0.1]]);
        lower.bodies.extend([0; 3]);
        lower.faces.push([1, coarse + 1, next]);
        lower.edges.extend([[0, next + 1], [next + 1, next + 2]]);
        let turn = DQuat::from_rotation_z(random.f64());
        let upper = Self::sheet(fine)
            .moved(|p| turn * (p - DVec3::new(0.5, 0.5, 0.0)) * 0.8 + DVec3::new(0.5, 0.5, 0.06));
        let rod = Self::polyline(&[
            [0.1, 0.1, 0.12],
            [0.3, 0.5, 0.12],
            [0.4, 0.4, 0.12],
            [1.1, 0.7, 0.12],
        ]);
        let mut scene = lower.and(upper).and(rod);
        for height in [-0.06, 0.18, 0.24] {
            scene = scene.and(Self::particle([
                0.5 + 0.2 * random.f64(),
                0.5 + 0.2 * random.f64(),
                height,
            ]));
        }
        scene.moved(|p| p + (DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5) * 0.05)
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        let (offset, body) = (
            self.points.len() as u32,
            self.bodies.last().map_or(0, |last| last + 1),
        );
        self.points.extend(other.points);
        self.edges
            .extend(other.edges.iter().map(|edge| edge.map(|v| v + offset)));
        self.faces
            .extend(other.faces.iter().map(|face| face.map(|v| v + offset)));
        self.bodies
            .extend(other.bodies.iter().map(|own| own + body));
        self
    }

    pub(crate) fn moved(mut self, mut map: impl FnMut(DVec3) -> DVec3) -> Self {
        self.points
            .iter_mut()
            .for_each(|point| *point = map((*point).into()).into());
        self
    }

    pub(crate) fn mesh(&self) -> CollisionMesh {
        self.thick_mesh(0.0)
    }

    pub(crate) fn thick_mesh(&self, half_thickness: f64) -> CollisionMesh {
        let halves = vec![half_thickness; self.bodies.last().map_or(0, |&last| last as usize + 1)];
        let builder = CollisionMesh::builder(&self.points)
            .edges(&self.edges)
            .faces(&self.faces);
        builder
            .particles(true)
            .bodies(&self.bodies, &halves)
            .build()
            .unwrap()
    }

    /// Its shadow on the plane `z = 0`.
    pub(crate) fn flat_mesh(&self) -> CollisionMesh<2> {
        let points: Vec<_> = self.points.iter().map(|&[x, y, _]| [x, y]).collect();
        CollisionMesh::builder(&points)
            .edges(&self.edges)
            .particles(true)
            .build()
            .unwrap()
    }
}

pub(crate) fn within(range: f64, near_factor: f64) -> Parameters {
    Parameters::new(range)
        .unwrap()
        .with_near_factor(near_factor)
        .unwrap()
}

/// The default barrier, written out.
pub(crate) fn barrier(gap: f64, range: f64) -> f64 {
    let x = (gap / range).min(1.0);
    -(1.0 - x).powi(2) * x.ln()
}

pub(crate) fn built<const D: usize>(
    mesh: &CollisionMesh<D>,
    parameters: &Parameters,
) -> Collisions<D> {
    let mut collisions = Collisions::new();
    collisions
        .build(mesh, mesh.rest_positions(), parameters)
        .unwrap();
    collisions
}

/// At the rest positions.
pub(crate) fn energy<const D: usize>(mesh: &CollisionMesh<D>, parameters: &Parameters) -> f64 {
    Potential::new(parameters.clone())
        .value(&built(mesh, parameters), mesh, mesh.rest_positions())
        .unwrap()
}

pub(crate) fn gradient<const D: usize>(
    mesh: &CollisionMesh<D>,
    parameters: &Parameters,
) -> Vec<[f64; D]> {
    Potential::new(parameters.clone())
        .gradient(&built(mesh, parameters), mesh, mesh.rest_positions())
        .unwrap()
}

/// The model updated at some positions, and its energy.
pub(crate) fn updated<const D: usize>(
    mesh: &CollisionMesh<D>,
    positions: &[[f64; D]],
    parameters: &Parameters,
) -> (Esp, f64) {
    let (mut model, mut candidates) = (Esp::new(parameters.clone()), Candidates::default());
    Detector::default()
        .find(mesh, positions, parameters.search(mesh), &mut candidates)
        .unwrap();
    let energy = model.update(mesh, positions, &candidates).unwrap();
    (model, energy)
}

/// Whether a symmetric matrix has a Cholesky factor once it is shifted by 10⁻¹⁰ of its largest entry.
pub(crate) fn is_semi_definite<const D: usize>(matrix: &BlockMatrix<D>) -> bool {
    let size = D * matrix.size();
    let mut dense = vec![vec![0.0; size]; size];
    matrix
        .triplets()
        .for_each(|(row, column, value)| dense[row][column] = value);
    let shift = 1e-10
        * dense
            .iter()
            .flatten()
            .fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest));
    (0..size).all(|pivot| {
        let row = dense[pivot].clone();
        for (below, entry) in dense.iter_mut().zip(&row).skip(pivot + 1) {
            below
                .iter_mut()
                .zip(&row)
                .for_each(|(target, other)| *target -= entry * other / (row[pivot] + shift));
        }
        row[pivot] + shift > 0.0
    })
}

#[track_caller]
pub(crate) fn assert_close(got: f64, expected: f64, relative: f64) {
    assert!(
        (got - expected).abs() <= relative * expected.abs(),
        "got {got:e}, expected {expected:e}"
    );
}
