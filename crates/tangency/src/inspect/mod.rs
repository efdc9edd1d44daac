//! Sizes, masses, defects and overlaps, found without simulating.

mod defects;

use std::fmt;
use std::path::Path;

use deformable_model::rest::distinct_edges;
use deformable_model::{BodyKind, Mesh};
use glam::DVec3;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::locate::{bounds, corners};
use crate::overlaps::Overlaps;
use crate::overlaps::faces::Faces;
use crate::repair::{self, EdgeTable};
use crate::scene::Scene;

/// What a scene or a mesh holds, and what is wrong with it. Vertices and faces are numbered from 0
/// in file order.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Of the mesh, or of all bodies together.
    #[serde(flatten)]
    pub sizes: Sizes,
    /// Empty for a mesh.
    pub bodies: Vec<BodyReport>,
    /// The named parts of a mesh.
    pub groups: Vec<String>,
    /// What is wrong with a mesh file.
    pub defects: Vec<String>,
    /// Surfaces that cross, and bodies inside others.
    pub overlaps: Vec<String>,
    /// What was repaired in a scene, and anything else worth knowing.
    pub notes: Vec<String>,
    /// Why a scene would not run.
    pub refusal: Option<String>,
    #[serde(skip)]
    faces: Faces,
}

/// One body of a scene.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BodyReport {
    /// As in the scene.
    pub name: String,
    /// As in the scene.
    pub kind: String,
    /// In kilograms.
    pub mass: f64,
    /// Placed and at rest, in metres.
    #[serde(flatten)]
    pub sizes: Sizes,
}

/// Counts and measures of a mesh.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// Unused ones included.
    pub vertices: usize,
    /// The distinct edges of all cells.
    pub edges: usize,
    /// Of the surface; with tetrahedra, of their boundary.
    pub triangles: usize,
    /// Volume elements, a quadratic one counting as its eight pieces.
    pub tetrahedra: usize,
    /// Of a scene's solids.
    pub quadratic_tetrahedra: usize,
    /// Of the surface.
    pub area: f64,
    /// Of the tetrahedra, or else of the solid that the surface stands for; 0 if that is open.
    pub volume: f64,
    /// The lowest corner of the bounding box.
    pub min: [f64; 3],
    /// Its highest corner.
    pub max: [f64; 3],
}

impl Sizes {
    /// `mended` is the surface with seams welded and one winding. Parts within `gap` are flush.
    fn of(mesh: &Mesh, mended: &[[u32; 3]], gap: f64) -> Self {
        let (positions, surface) = (&mesh.positions, mesh.boundary());
        let mut edges = [
            distinct_edges(&mesh.tetrahedra),
            distinct_edges(&surface),
            distinct_edges(&mesh.segments),
        ]
        .concat();
        edges.sort_unstable();
        edges.dedup();
        let areas = surface
            .iter()
            .map(|&cell| corners(positions, cell))
            .map(|[a, b, c]| (b - a).cross(c - a).length());
        let volume = match mesh.tetrahedra.is_empty() && EdgeTable::new(mended).is_closed() {
            true => tet_mesher::boundary(positions, mended, gap).map_or(0.0, |outer| {
                repair::enclosed(&outer.mesh.positions, &outer.mesh.triangles)
            }),
            false => mesh
                .tetrahedra
                .iter()
                .map(|&cell| repair::signed_volume(positions, cell).abs())
                .sum(),
        };
        let [min, max] = bounds(positions).map(Into::into);
        Self {
            vertices: positions.len(),
            edges: edges.len(),
            triangles: surface.len(),
            tetrahedra: mesh.tetrahedra.len(),
            quadratic_tetrahedra: 0,
            area: areas.sum::<f64>() / 2.0 + 0.0,
            volume: volume + 0.0,
            min,
            max,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            vertices: self.vertices + other.vertices,
            edges: self.edges + other.edges,
            triangles: self.triangles + other.triangles,
            tetrahedra: self.tetrahedra + other.tetrahedra,
            quadratic_tetrahedra: self.quadratic_tetrahedra + other.quadratic_tetrahedra,
            area: self.area + other.area,
            volume: self.volume + other.volume,
            min: DVec3::from(self.min).min(other.min.into()).into(),
            max: DVec3::from(self.max).max(other.max.into()).into(),
        }
    }
}

impl Report {
    /// Inspects a mesh file as it stands, in its own unit.
    ///
    /// # Errors
    /// Fails if it cannot be read.
    pub fn of_mesh_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_mesh(mesh_formats::read(path).map_err(Error::input)?)
    }

    /// Inspects a scene, and tries whether its solver accepts it.
    ///
    /// # Errors
    /// Fails if its surfaces cannot be searched for overlaps.
    pub fn of_scene(scene: &Scene) -> Result<Self> {
        let bodies = scene
            .model
            .scene()
            .bodies
            .iter()
            .zip(scene.model.bodies())
            .map(|(body, layout)| {
                let enclosing = if body.kind == BodyKind::Shell {
                    &[]
                } else {
                    &body.mesh.triangles[..]
                };
                let kind = kind_name(body.kind);
                BodyReport {
                    name: body.name.clone(),
                    kind,
                    mass: layout.mass,
                    sizes: Sizes {
                        quadratic_tetrahedra: body.quadratic_elements().len(),
                        ..Sizes::of(&body.mesh, enclosing, 0.0)
                    },
                }
            });
        let bodies: Vec<_> = bodies.collect();
        let mut overlaps = Overlaps::in_model(&scene.model, &scene.provenance)?;
        let solver = overlaps
            .refuse()
            .and_then(|()| scene.solver_of_kind(scene.solver.kind));
        let started = solver.map(|mut solver| overlaps.notes.extend(solver.take_warnings()));
        Ok(Self {
            sizes: bodies
                .iter()
                .map(|body| body.sizes.clone())
                .reduce(Sizes::plus)
                .unwrap_or_default(),
            bodies,
            groups: Vec::new(),
            defects: Vec::new(),
            overlaps: overlaps.found,
            notes: [scene.warnings(), &overlaps.notes].concat(),
            refusal: started.err().map(|error| error.to_string()),
            faces: overlaps.faces,
        })
    }

    /// Writes the offending faces as an OBJ file. Returns `false`, writing nothing, if there is none.
    ///
    /// # Errors
    /// Fails if the file cannot be written.
    pub fn write_faces(&self, path: impl AsRef<Path>) -> Result<bool> {
        self.faces.write(path.as_ref())
    }
}

/// A line for each body with its size and mass, which makes a wrong unit plain.
pub fn describe_bodies(scene: &Scene) -> String {
    const MOST: usize = 20;
    let model = scene.model();
    let lines = model
        .scene()
        .bodies
        .iter()
        .zip(model.bodies())
        .take(MOST)
        .map(|(body, layout)| {
            let [low, high] = bounds(&body.mesh.positions);
            let [x, y, z] = (high - low).as_vec3().to_array();
            let mass = if layout.mass > 0.0 {
                format!(", {:?} kg", layout.mass as f32)
            } else {
                String::new()
            };
            format!(
                "{} {:?}: {} vertices, {x:?} × {y:?} × {z:?} m{mass}",
                kind_name(body.kind),
                body.name,
                layout.vertices.len()
            )
        });
    let more = (model.bodies().len() > MOST)
        .then(|| format!("and {} more bodies", model.bodies().len() - MOST));
    lines.chain(more).collect::<Vec<_>>().join("\n")
}

fn kind_name(kind: BodyKind) -> String {
    format!("{kind:?}").to_lowercase()
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            vertices,
            edges,
            triangles,
            tetrahedra,
            ..
        } = self;
        let [x, y, z] = (DVec3::from(self.max) - DVec3::from(self.min))
            .as_vec3()
            .to_array();
        let order = match self.quadratic_tetrahedra {
            0 => String::new(),
            count => format!(" (the pieces of {count} quadratic ones)"),
        };
        writeln!(
            f,
            "  {vertices} vertices, {edges} edges, {triangles} triangles, {tetrahedra} tetrahedra{order}"
        )?;
        write!(
            f,
            "  size {x:?} × {y:?} × {z:?}, area {:?}, volume {:?}",
            self.area as f32, self.volume as f32
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for BodyReport {
            name,
            kind,
            mass,
            sizes,
        } in &self.bodies
        {
            writeln!(f, "{kind} {name:?}, {:?} kg\n{sizes}", *mass as f32)?;
        }
        if self.bodies.is_empty() {
            writeln!(f, "mesh\n{}", self.sizes)?;
        }
        if !self.groups.is_empty() {
            writeln!(f, "  groups {:?}", self.groups)?;
        }
        for (what, lines) in [
            ("note", &self.notes),
            ("defect", &self.defects),
            ("overlap", &self.overlaps),
        ] {
            lines
                .iter()
                .try_for_each(|line| writeln!(f, "{what}: {line}"))?;
        }
        if self.defects.is_empty() && self.overlaps.is_empty() {
            writeln!(f, "no defects or overlaps")?;
        }
        Ok(())
    }
}
