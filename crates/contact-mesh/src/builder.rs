use std::sync::atomic::{AtomicU64, Ordering};

use contact_math::checks::{check_index, check_length, check_points};
use contact_math::space::lift_all;
use glam::DVec3;

use crate::measures::{Measures, area, length};
use crate::topology::Topology;
use crate::{CollisionMesh, Defect, Filter, MeshCells, MeshError};

/// Collects the parts of a [`CollisionMesh`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MeshBuilder<'a, const D: usize> {
    rest_positions: &'a [[f64; D]],
    parts: Parts<'a>,
}

#[derive(Clone, Debug, Default)]
struct Parts<'a> {
    edges: &'a [[u32; 2]],
    faces: &'a [[u32; 3]],
    particles: bool,
    obstacle_vertices: &'a [u32],
    bodies: Option<(&'a [u32], &'a [f64])>,
    filter: Option<Filter>,
}

impl<const D: usize> CollisionMesh<D> {
    /// Starts a mesh over these vertices.
    pub fn builder(rest_positions: &[[f64; D]]) -> MeshBuilder<'_, D> {
        MeshBuilder::new(rest_positions)
    }
}

impl<'a, const D: usize> MeshBuilder<'a, D> {
    pub(crate) fn new(rest_positions: &'a [[f64; D]]) -> Self {
        Self {
            rest_positions,
            parts: Parts::default(),
        }
    }

    /// The triangles, in 3D.
    pub fn faces(mut self, faces: &'a [[u32; 3]]) -> Self {
        self.parts.faces = faces;
        self
    }

    /// The rods, or the edges of a 2D mesh. Sides of faces may be listed too, to fix their numbering.
    pub fn edges(mut self, edges: &'a [[u32; 2]]) -> Self {
        self.parts.edges = edges;
        self
    }

    /// Whether vertices in no edge or face are particles. By default they are refused, since they are
    /// usually the inner nodes of a solid.
    pub fn particles(mut self, allowed: bool) -> Self {
        self.parts.particles = allowed;
        self
    }

    /// The vertices of obstacles: bodies with prescribed motion, which need no contact among themselves.
    pub fn obstacles(mut self, vertices: &'a [u32]) -> Self {
        self.parts.obstacle_vertices = vertices;
        self
    }

    /// The body of each vertex, and the half thickness of each body in m. By default there is one
    /// body with no thickness.
    pub fn bodies(mut self, vertex_bodies: &'a [u32], half_thicknesses: &'a [f64]) -> Self {
        self.parts.bodies = Some((vertex_bodies, half_thicknesses));
        self
    }

    /// Which vertices may collide. By default all may.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.parts.filter = Some(filter);
        self
    }

    /// Makes the mesh. Cells keep their order; repeated ones are left out and listed in
    /// [`MeshCells::defects`].
    ///
    /// # Errors
    /// Fails on an array of the wrong size, an index out of range, a position that is not finite, a
    /// negative thickness, a loose vertex, or a cell that is in two bodies or partly an obstacle.
    pub fn build(self) -> Result<CollisionMesh<D>, MeshError> {
        check_points(
            "rest_positions",
            self.rest_positions,
            self.rest_positions.len(),
        )?;
        let cells = self
            .parts
            .build(D, lift_all(self.rest_positions, &mut Vec::new()))?;
        Ok(CollisionMesh {
            rest_positions: self.rest_positions.to_vec(),
            cells,
        })
    }
}

impl Parts<'_> {
    fn check(&self, dimension: usize, vertices: usize) -> Result<(), MeshError> {
        if dimension == 2 && !self.faces.is_empty() {
            return Err(MeshError::FacesIn2d);
        }
        let lists = [
            ("edges", self.edges.as_flattened()),
            ("faces", self.faces.as_flattened()),
            ("obstacles", self.obstacle_vertices),
        ];
        for (name, list) in lists {
            list.iter()
                .try_for_each(|&vertex| check_index(name, vertex, vertices))?;
        }
        if let Some(groups) = self.filter.as_ref().and_then(Filter::vertex_groups) {
            check_length("vertex_groups", groups.len(), vertices)?;
        }
        if let Some((bodies, half_thicknesses)) = self.bodies {
            check_length("vertex_bodies", bodies.len(), vertices)?;
            bodies
                .iter()
                .try_for_each(|&body| check_index("vertex_bodies", body, half_thicknesses.len()))?;
            if let Some(body) = half_thicknesses
                .iter()
                .position(|half| !(half.is_finite() && *half >= 0.0))
            {
                return Err(MeshError::Thickness {
                    body,
                    value: half_thicknesses[body],
                });
            }
        }
        if self.particles {
            Ok(())
        } else {
            self.check_all_used(vertices)
        }
    }

    fn check_all_used(&self, vertices: usize) -> Result<(), MeshError> {
        let used = flags(
            vertices,
            self.edges
                .as_flattened()
                .iter()
                .chain(self.faces.as_flattened()),
        );
        match used.iter().position(|&used| !used) {
            None => Ok(()),
            Some(vertex) => Err(MeshError::LooseVertex {
                vertex: vertex as u32,
                used: used.iter().filter(|&&used| used).count(),
                vertices,
            }),
        }
    }

    fn build(self, dimension: usize, rest: &[DVec3]) -> Result<MeshCells, MeshError> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        self.check(dimension, rest.len())?;
        let mut topology = Topology::new(rest.len(), self.edges, self.faces);
        topology.defects.extend(self.collapsed_cells(rest));
        let measures = Measures::new(rest, &topology);
        let obstacles = flags(rest.len(), self.obstacle_vertices.iter());
        let (bodies, half_thicknesses) = match self.bodies {
            Some((bodies, half_thicknesses)) => (bodies.to_vec(), half_thicknesses.to_vec()),
            None => (vec![0; rest.len()], vec![0.0]),
        };
        for (property, edge) in [
            ("obstacle flag", mixed_edge(&topology, &obstacles)),
            ("body", mixed_edge(&topology, &bodies)),
        ] {
            edge.map_or(Ok(()), |edge| Err(MeshError::MixedEdge { edge, property }))?;
        }
        let mut self_separations: Vec<_> = half_thicknesses.iter().map(|half| 2.0 * half).collect();
        for (edge, clearance) in topology.edges.iter().zip(measures.clearances(&topology)) {
            let separation = &mut self_separations[bodies[edge[0] as usize] as usize];
            *separation = separation.min(clearance / 2.0);
        }
        let cuts = |filter: &Filter| {
            filter
                .vertex_groups()
                .is_none_or(|groups| mixed_edge(&topology, groups).is_some())
        };
        Ok(MeshCells {
            filter_cuts_bodies: self.filter.as_ref().is_some_and(cuts),
            filter: self.filter,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            dimension,
            topology,
            measures,
            obstacles,
            bodies,
            half_thicknesses,
            self_separations,
        })
    }

    fn collapsed_cells(&self, rest: &[DVec3]) -> impl Iterator<Item = Defect> {
        let flat =
            |&[a, b, c]: &[u32; 3]| a != b && b != c && c != a && area(rest, [a, b, c]) == 0.0;
        let short = |&[a, b]: &[u32; 2]| a != b && length(rest, [a, b]) == 0.0;
        let faces = (0..)
            .zip(self.faces)
            .filter(move |(_, face)| flat(face))
            .map(|(index, _)| Defect::ZeroArea(index));
        faces.chain(
            (0..)
                .zip(self.edges)
                .filter(move |(_, edge)| short(edge))
                .map(|(index, _)| Defect::ZeroLength(index)),
        )
    }
}

fn flags<'a>(count: usize, listed: impl Iterator<Item = &'a u32>) -> Vec<bool> {
    let mut flags = vec![false; count];
    listed.for_each(|&index| flags[index as usize] = true);
    flags
}

/// The first edge whose ends differ in a property.
fn mixed_edge<T: PartialEq>(topology: &Topology, property: &[T]) -> Option<[u32; 2]> {
    topology
        .edges
        .iter()
        .copied()
        .find(|&[a, b]| property[a as usize] != property[b as usize])
}
