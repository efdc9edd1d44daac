//! The potential of a mesh at free points.

mod offset;

use std::sync::Arc;

use broadphase_lbvh::{Aabb, Bvh};
use contact_detect::DetectError;
use contact_math::checks::check_points;
use contact_math::separation::{Separation, outer};
use contact_math::space::{corners, lift, lower};
use contact_mesh::CollisionMesh;
use contact_model::ContactError;
use contact_model::sums::evaluate_barrier;
use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::find::extrema::{Nearby, Surface};
use crate::find::weights::CellWeights;
use crate::{Cell, Parameters, Term};

/// Points evaluated in one task.
const CHUNK: usize = 64;

/// The field at one point. On the surface, or within its thickness, the value is infinite and the
/// derivatives are zero.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldValue<const D: usize = 3> {
    /// In the barrier's units.
    pub value: f64,
    /// In the point's position, per m.
    pub gradient: [f64; D],
    /// Likewise, per m². It is not projected.
    pub hessian: [[f64; D]; D],
    /// The number of terms. Out of range there are none, and all of the above is exactly zero.
    pub term_count: usize,
}

/// The sum of the barrier over the extrema of the distance from a point to a mesh. It is smooth where the
/// distance itself has ridges, and depends on the shape alone, not on how it is meshed.
///
/// Of the parameters it uses the range and the barrier. A body's half thickness moves its surface out;
/// obstacle flags and the filter play no part. Any number of threads may query one field.
///
/// # Errors
/// Queries fail on a point that is not finite, or if the barrier gives NaN.
#[derive(Clone, Debug)]
pub struct PointField<const D: usize = 3> {
    mesh: Arc<CollisionMesh<D>>,
    parameters: Parameters,
    weights: CellWeights,
    elements: Vec<Cell>,
    positions: Vec<DVec3>,
    boxes: Vec<Aabb<D>>,
    tree: Bvh<D>,
}

#[derive(Default)]
struct Scratch {
    near: Nearby,
    terms: Vec<Term>,
    evaluated: Vec<(Separation, f64, barrier_core::Derivatives)>,
}

impl<const D: usize> PointField<D> {
    /// The field of a mesh at its rest positions.
    ///
    /// # Errors
    /// Fails if a position plus the range is too large for `f64`.
    pub fn new(
        mesh: impl Into<Arc<CollisionMesh<D>>>,
        parameters: Parameters,
    ) -> Result<Self, ContactError> {
        let mesh: Arc<CollisionMesh<D>> = mesh.into();
        let faces = (0..mesh.faces().len() as u32).map(Cell::Face);
        let others = mesh
            .rods()
            .iter()
            .copied()
            .map(Cell::Edge)
            .chain(mesh.particles().iter().copied().map(Cell::Vertex));
        let mut field = Self {
            mesh: Arc::clone(&mesh),
            parameters,
            weights: CellWeights::default(),
            elements: faces.chain(others).collect(),
            positions: Vec::new(),
            boxes: Vec::new(),
            tree: Bvh::default(),
        };
        field.weights.update(&mesh);
        field.update(mesh.rest_positions())?;
        Ok(field)
    }

    /// Moves the mesh.
    ///
    /// # Errors
    /// Fails, changing nothing, unless there is one finite position per vertex. Fails as [`Self::new`] too.
    pub fn update(&mut self, positions: &[[f64; D]]) -> Result<(), ContactError> {
        let (mesh, range) = (&self.mesh, self.parameters.range());
        check_points("positions", positions, mesh.vertex_count())?;
        self.positions.clear();
        self.positions.extend(positions.iter().copied().map(lift));
        let reach = |element: &Cell| {
            let vertices = element.vertices(mesh);
            let around = |vertex: u32| Aabb::point(positions[vertex as usize]);
            let tight = vertices[1..]
                .iter()
                .fold(around(vertices[0]), |all, &vertex| {
                    all.union(&around(vertex))
                });
            tight.grown(
                range + mesh.half_thicknesses()[mesh.bodies()[vertices[0] as usize] as usize],
            )
        };
        self.elements
            .par_iter()
            .with_min_len(4096)
            .map(reach)
            .collect_into_vec(&mut self.boxes);
        Ok(self
            .tree
            .rebuild(&self.boxes)
            .map_err(|_| DetectError::Overflow)?)
    }

    /// The mesh.
    pub fn mesh(&self) -> &CollisionMesh<D> {
        &self.mesh
    }

    /// The value and both derivatives, for little more than the cost of one.
    pub fn evaluate(&self, point: impl Into<[f64; D]>) -> Result<FieldValue<D>, ContactError> {
        let point = point.into();
        check_points("point", &[point], 1)?;
        self.evaluate_with(point, &mut Scratch::default())
    }

    /// [`Self::evaluate`] at each point, in parallel.
    pub fn evaluate_batch(&self, points: &[[f64; D]]) -> Result<Vec<FieldValue<D>>, ContactError> {
        check_points("points", points, points.len())?;
        let mut values = vec![FieldValue::uniform(0.0, 0); points.len()];
        let failure = values
            .par_chunks_mut(CHUNK)
            .zip(points.par_chunks(CHUNK))
            .find_map_first(|(values, points)| {
                let mut scratch = Scratch::default();
                let store = |(slot, &point): (&mut FieldValue<D>, _)| {
                    self.evaluate_with(point, &mut scratch)
                        .map(|value| *slot = value)
                };
                values.iter_mut().zip(points).try_for_each(store).err()
            });
        failure.map_or(Ok(values), Err)
    }

    /// The value: zero out of range, and infinite on the surface.
    pub fn value(&self, point: impl Into<[f64; D]>) -> Result<f64, ContactError> {
        Ok(self.evaluate(point)?.value)
    }

    /// The gradient. It fails on the surface, with [`ContactError::OnSurface`].
    pub fn gradient(&self, point: impl Into<[f64; D]>) -> Result<[f64; D], ContactError> {
        Ok(self.evaluate(point)?.off_surface()?.gradient)
    }

    /// The Hessian. It fails on the surface, with [`ContactError::OnSurface`].
    pub fn hessian(&self, point: impl Into<[f64; D]>) -> Result<[[f64; D]; D], ContactError> {
        Ok(self.evaluate(point)?.off_surface()?.hessian)
    }

    /// The terms that are active at a point.
    pub fn terms(&self, point: impl Into<[f64; D]>) -> Result<Vec<Term>, ContactError> {
        let (point, mut scratch) = (point.into(), Scratch::default());
        check_points("point", &[point], 1)?;
        self.find_terms(point, &mut scratch)?;
        Ok(scratch.terms)
    }

    fn find_terms(
        &self,
        point: [f64; D],
        Scratch { near, terms, .. }: &mut Scratch,
    ) -> Result<(), ContactError> {
        let (mesh, positions) = (&*self.mesh, &self.positions[..]);
        near.clear();
        terms.clear();
        let push = |index: u32| {
            let element = self.elements[index as usize];
            let vertices = element.corners(mesh);
            let thickness = mesh.half_thicknesses()[mesh.bodies()[vertices[0] as usize] as usize];
            near.push(
                element,
                corners(positions, vertices),
                thickness,
                self.weights.of(mesh, element),
            );
        };
        self.tree
            .query_point(point, push)
            .map_err(|_| DetectError::Overflow)?;
        near.find_terms(
            Surface { mesh, positions },
            lift(point),
            self.parameters.range(),
            terms,
        );
        Ok(())
    }

    fn evaluate_with(
        &self,
        point: [f64; D],
        scratch: &mut Scratch,
    ) -> Result<FieldValue<D>, ContactError> {
        self.find_terms(point, scratch)?;
        let Scratch {
            terms, evaluated, ..
        } = scratch;
        evaluated.clear();
        evaluated.extend(terms.iter().map(|term| {
            let separation = Separation::to_point(
                &self.positions,
                lift(point),
                term.feature.vertices(&self.mesh),
            );
            let gap = (separation.distance - term.thickness).max(0.0);
            (separation, gap, Default::default())
        }));
        evaluate_barrier(
            self.parameters.barrier(),
            self.parameters.range(),
            evaluated,
            |term| term.1,
            |term, b| term.2 = b,
        )?;
        let (mut value, mut gradient, mut hessian) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for (term, (separation, gap, b)) in terms.iter().zip(evaluated) {
            if *gap == 0.0 || b.value.is_infinite() {
                return Ok(FieldValue::uniform(f64::INFINITY, terms.len()));
            }
            let (k, normal) = (f64::from(term.coefficient), separation.normal);
            value += k * b.value;
            gradient += normal * (k * b.first);
            hessian += outer(normal, normal) * (k * b.second)
                + separation.curvature().unwrap_or(DMat3::ZERO) * (k * b.first);
        }
        let hessian = std::array::from_fn(|axis| lower(hessian.col(axis)));
        Ok(FieldValue {
            value,
            gradient: lower(gradient),
            hessian,
            term_count: terms.len(),
        })
    }
}

impl<const D: usize> FieldValue<D> {
    fn uniform(value: f64, term_count: usize) -> Self {
        Self {
            value,
            gradient: [0.0; D],
            hessian: [[0.0; D]; D],
            term_count,
        }
    }

    fn off_surface(self) -> Result<Self, ContactError> {
        if self.value.is_finite() {
            Ok(self)
        } else {
            Err(ContactError::OnSurface)
        }
    }
}
