//! The vertices and elements that a region selects.

use deformable_model::Mesh;
use glam::DVec3;

use super::geometry::Geometry;
use crate::format::body::{Kind, Region};
use crate::locate::corners;

impl Geometry {
    pub(super) fn vertices(&self, region: &Region) -> Result<Vec<u32>, String> {
        self.vertices_for(None, region)
    }

    /// `kind` is that of the body, if the vertices are to choose its elements.
    fn vertices_for(&self, kind: Option<Kind>, region: &Region) -> Result<Vec<u32>, String> {
        let representatives = &self.provenance.representatives;
        let represent = |vertex: &u32| {
            let vertex = *self.provenance.given.copies.get(vertex).unwrap_or(vertex);
            let missing = || {
                format!(
                    "vertex {vertex} does not exist: there are {}, numbered from 0",
                    self.mesh.positions.len()
                )
            };
            let generated = ((vertex as usize) < self.mesh.positions.len()).then_some(vertex);
            representatives
                .get(vertex as usize)
                .copied()
                .or(generated)
                .ok_or_else(missing)
        };
        let vertices = match region {
            Region::Vertices(vertices) => {
                let simulated = vertices
                    .iter()
                    .map(|vertex| represent(vertex).map(|vertex| self.stand_in(vertex)));
                simulated.collect::<Result<_, _>>()?
            }
            Region::Group(name) => {
                let group = self.provenance.group(&name.to_string(), kind)?;
                let mut vertices = group
                    .vertices
                    .iter()
                    .map(represent)
                    .collect::<Result<Vec<_>, _>>()?;
                vertices.extend(self.generated_on(group));
                vertices
            }
            Region::Cavity(point) => self.mesh.cavity_wall(point.0).map_err(|cause| {
                format!(
                    "{cause}; give a point in a hollow of the body, in metres and as it is placed"
                )
            })?,
            _ => points_in(region, &self.mesh),
        };
        unless_empty(&self.mesh, vertices, "vertex")
    }

    /// The vertex itself or, if it is buried, the nearest one that is simulated.
    fn stand_in(&self, vertex: u32) -> u32 {
        let (mesh, buried) = (&self.mesh, &self.provenance.buried);
        if buried
            .binary_search_by_key(&vertex, |buried| buried.vertex)
            .is_err()
        {
            return vertex;
        }
        let distance = |other: &u32| {
            let [a, b] = corners(&mesh.positions, [vertex, *other]);
            a.distance(b)
        };
        let used = mesh
            .tetrahedra
            .as_flattened()
            .iter()
            .chain(mesh.triangles.as_flattened());
        used.copied()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(vertex)
    }

    /// The generated vertices that lie on the triangles of a group.
    fn generated_on(&self, group: &mesh_formats::Group) -> Vec<u32> {
        let (given, positions) = (&self.provenance.given, &self.mesh.positions);
        let generated = &positions[given.positions.len()..];
        if generated.is_empty() {
            return Vec::new();
        }
        let triangles: Vec<_> = group
            .triangles
            .iter()
            .map(|&t| given.triangles[t as usize])
            .collect();
        let on_group = crate::locate::on_triangles(&given.positions, &triangles, generated);
        on_group
            .into_iter()
            .map(|index| index + given.positions.len() as u32)
            .collect()
    }

    pub(super) fn elements(&self, kind: Kind, region: &Region) -> Result<Vec<u32>, String> {
        let elements = match kind {
            Kind::Solid => self.cells_in(kind, &self.mesh.tetrahedra, region, |group| {
                &group.tetrahedra
            })?,
            Kind::Shell => {
                self.cells_in(kind, &self.mesh.triangles, region, |group| &group.triangles)?
            }
            Kind::Rod => {
                self.cells_in(kind, &self.mesh.segments, region, |group| &group.segments)?
            }
            _ => self.vertices(region)?,
        };
        unless_empty(&self.mesh, elements, "element")
    }

    fn cells_in<const N: usize>(
        &self,
        kind: Kind,
        cells: &[[u32; N]],
        region: &Region,
        members: fn(&mesh_formats::Group) -> &[u32],
    ) -> Result<Vec<u32>, String> {
        match (region, &self.provenance.origins) {
            (Region::Group(name), Some(origins)) => {
                let members = members(self.provenance.group(&name.to_string(), Some(kind))?);
                Ok(indices_where(origins, |origin| {
                    members.binary_search(origin).is_ok()
                }))
            }
            (Region::All | Region::Box { .. } | Region::Sphere { .. }, _) => {
                let center = |&cell| {
                    (corners(&self.mesh.positions, cell).iter().sum::<DVec3>() / N as f64).into()
                };
                Ok(points_in(
                    region,
                    &Mesh::points(cells.iter().map(center).collect()),
                ))
            }
            _ => {
                let mut inside = vec![false; self.mesh.positions.len()];
                self.vertices_for(Some(kind), region)?
                    .into_iter()
                    .for_each(|vertex| inside[vertex as usize] = true);
                Ok(indices_where(cells, |cell| {
                    cell.iter().all(|&vertex| inside[vertex as usize])
                }))
            }
        }
    }
}

pub(super) fn is_by_place(region: &Region) -> bool {
    matches!(region, Region::Box { .. } | Region::Sphere { .. })
}

pub(super) fn by_place(region: &Region, mesh: &Mesh) -> Result<Vec<u32>, String> {
    unless_empty(mesh, points_in(region, mesh), "vertex")
}

fn unless_empty(mesh: &Mesh, selected: Vec<u32>, what: &str) -> Result<Vec<u32>, String> {
    if !selected.is_empty() {
        return Ok(selected);
    }
    let [low, high] = crate::locate::bounds(&mesh.positions).map(|corner| corner.as_vec3());
    Err(format!(
        "this selects no {what}; the placed body reaches from {low} to {high}"
    ))
}

fn points_in(region: &Region, mesh: &Mesh) -> Vec<u32> {
    match region {
        Region::Box { min, max } => mesh.vertices_in_box(min.0, max.0),
        Region::Sphere { center, radius } => {
            let reach = radius.0 * (1.0 + 1e-9);
            indices_where(&mesh.positions, |&point| {
                DVec3::from(point).distance(center.0.into()) <= reach
            })
        }
        _ => indices_where(&mesh.positions, |_| true),
    }
}

fn indices_where<T>(items: &[T], holds: impl Fn(&T) -> bool) -> Vec<u32> {
    (0..)
        .zip(items)
        .filter(|(_, item)| holds(item))
        .map(|(index, _)| index)
        .collect()
}
