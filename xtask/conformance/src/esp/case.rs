//! The layout of an ESP case, and the mesh and parameters that it describes.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use esp_potential::barrier::InversePower;
use esp_potential::{CollisionMesh, Filter, Integration, Parameters, TriangleRule, Weighting};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// One row of coordinates per point.
pub(super) type Field = Vec<Vec<f64>>;

#[derive(Deserialize)]
pub(super) struct Case {
    pub(super) mesh: Mesh,
    pub(super) positions: Field,
    pub(super) query_points: Option<Field>,
    params: Params,
    barrier: Barrier,
    pub(super) vectors: Vec<Field>,
    pub(super) rtol: f64,
    pub(super) expected: Expected,
}

#[derive(Deserialize)]
pub(super) struct Mesh {
    pub(super) dim: usize,
    rest_positions: Field,
    edges: Vec<[u32; 2]>,
    faces: Vec<[u32; 3]>,
    obstacle_vertices: Vec<u32>,
    vertex_groups: Option<Vec<u32>>,
    blocked_group_pairs: Vec<[u32; 2]>,
}

#[derive(Deserialize)]
struct Params {
    dhat: f64,
    dbar_factor: f64,
    quad_order: usize,
    area_weights: bool,
    integration_type: String,
    use_near_far: bool,
    face_rule: Vec<[f64; 4]>,
}

#[derive(Deserialize)]
struct Barrier {
    r#type: String,
    power: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Expected {
    pub(super) value: f64,
    pub(super) gradient: Field,
    pub(super) hessian_vector: Products,
    pub(super) point_values: Option<Vec<f64>>,
    pub(super) size: usize,
    pub(super) n_edge_edge_samples: usize,
    pub(super) min_distance_sq: Option<f64>,
    pub(super) friction: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Products {
    pub(super) none: Vec<Field>,
    pub(super) clamp: Vec<Field>,
    pub(super) abs: Vec<Field>,
}

pub(super) fn points<const D: usize>(field: &Field) -> Result<Vec<[f64; D]>> {
    field.iter().map(|row| Ok(row[..].try_into()?)).collect()
}

impl Case {
    pub(super) fn mesh<const D: usize>(&self) -> Result<CollisionMesh<D>> {
        let (mesh, rest) = (&self.mesh, points(&self.mesh.rest_positions)?);
        let mut builder = CollisionMesh::builder(&rest)
            .edges(&mesh.edges)
            .faces(&mesh.faces)
            .particles(true)
            .obstacles(&mesh.obstacle_vertices);
        if let Some(groups) = &mesh.vertex_groups {
            builder = builder.filter(Filter::groups(groups, &mesh.blocked_group_pairs));
        }
        Ok(builder.build()?)
    }

    pub(super) fn parameters(&self) -> Result<Parameters> {
        let params = &self.params;
        let (points, weights): (Vec<_>, Vec<_>) = params
            .face_rule
            .iter()
            .map(|&[a, b, c, weight]| ([a, b, c], weight))
            .unzip();
        let parameters = Parameters::new(params.dhat)?
            .with_near_factor(params.dbar_factor)?
            .with_edge_order(params.quad_order)?
            .with_face_rule(TriangleRule::new(points, weights)?)
            .with_near_far(params.use_near_far)
            .with_weighting(if params.area_weights {
                Weighting::Measure
            } else {
                Weighting::Unit
            })
            .with_integration(match &*params.integration_type {
                "BRUTE_FORCE" => Integration::BruteForce,
                "NORMAL" => Integration::Normal,
                "NO_OBST" => Integration::NoObstacles,
                other => bail!("unknown integration type {other}"),
            });
        match &*self.barrier.r#type {
            "normalized_clamped_log" => Ok(parameters),
            "inverse_power" => Ok(parameters.with_barrier(Arc::new(InversePower::new(
                self.barrier.power.context("no power")?,
            )?))),
            other => bail!("unknown barrier {other}"),
        }
    }
}
