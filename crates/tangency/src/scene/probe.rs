use deformable_model::{BodyKind, Model};
use glam::{DMat3, DVec3};

use crate::locate::{bounds, nearest};
use crate::repair::corners;

/// A probe may miss its body by this share of the body's size, as a point on a curved surface
/// misses the facets.
const REACH: f64 = 0.01;

/// A material point.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub(crate) name: String,
    pub(crate) body: usize,
    /// The corners of its cell in the model's numbering, and their weights.
    weights: Vec<(u32, f64)>,
}

impl Probe {
    pub(super) fn new(
        model: &Model,
        name: &str,
        body: usize,
        point: [f64; 3],
    ) -> Result<Self, String> {
        let (layout, rest) = (&model.bodies()[body], model.rest_positions());
        let tetrahedra = model.tetrahedra()[layout.tetrahedra.clone()]
            .iter()
            .map(|cell| cell.vertices);
        let particles = layout
            .vertices
            .clone()
            .filter(|_| model.scene().bodies[body].kind == BodyKind::Particles);
        let candidates = [
            closest(rest, tetrahedra, point),
            closest(
                rest,
                model.triangles()[layout.triangles.clone()].iter().copied(),
                point,
            ),
            closest(
                rest,
                model.segments()[layout.segments.clone()].iter().copied(),
                point,
            ),
            closest(rest, particles.map(|vertex| [vertex as u32]), point),
        ];
        let (distance, weights) = candidates.into_iter().flatten().next().unwrap_or_default();
        let weights = if distance <= layout.half_thickness + REACH * layout.size {
            weights
        } else {
            within_rigid(model, body, &weights, point.into())
                .ok_or_else(|| format!("the point lies {distance:.3e} m outside the body"))?
        };
        Ok(Self {
            name: name.to_owned(),
            body,
            weights,
        })
    }

    /// The value here of a field with `N` numbers at each vertex.
    pub(crate) fn sample<const N: usize>(&self, field: &[[f64; N]]) -> [f64; N] {
        std::array::from_fn(|k| {
            self.weights
                .iter()
                .map(|&(vertex, weight)| weight * field[vertex as usize][k])
                .sum()
        })
    }
}

/// The weights of any point in a rigid body's bounding box. Rigid motion is affine, so the corners
/// of a `face` and the vertex farthest from its plane fix that point.
fn within_rigid(
    model: &Model,
    body: usize,
    face: &[(u32, f64)],
    point: DVec3,
) -> Option<Vec<(u32, f64)>> {
    let (vertices, rest) = (
        model.bodies()[body].vertices.clone(),
        model.rest_positions(),
    );
    let [low, high] = bounds(&rest[vertices.clone()]);
    let &[(a, _), (b, _), (c, _)] = face else {
        return None;
    };
    if model.scene().bodies[body].kind != BodyKind::Rigid || point.clamp(low, high) != point {
        return None;
    }
    let origin = DVec3::from(rest[a as usize]);
    let arm = |vertex: u32| DVec3::from(rest[vertex as usize]) - origin;
    let height = |vertex: u32| arm(b).cross(arm(c)).dot(arm(vertex)).abs();
    let apex = vertices
        .map(|vertex| vertex as u32)
        .max_by(|&u, &v| height(u).total_cmp(&height(v)))?;
    let along = DMat3::from_cols(arm(b), arm(c), arm(apex)).inverse() * (point - origin);
    along.is_finite().then(|| {
        vec![
            (a, 1.0 - along.element_sum()),
            (b, along.x),
            (c, along.y),
            (apex, along.z),
        ]
    })
}

fn closest<const N: usize>(
    positions: &[[f64; 3]],
    cells: impl Iterator<Item = [u32; N]>,
    point: [f64; 3],
) -> Option<(f64, Vec<(u32, f64)>)> {
    let measured = cells.map(|cell| (cell, nearest(&corners(positions, cell), DVec3::from(point))));
    let (cell, (weights, distance)) = measured.min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    Some((distance, cell.into_iter().zip(weights).collect()))
}
