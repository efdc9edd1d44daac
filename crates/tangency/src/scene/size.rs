//! How large a scene will be, worked out before each costly step so that one too large is refused at once.

use std::path::Path;

use deformable_model::Mesh;
use mesh_formats::{Format, Group};
use serde_json::Value;

use super::{BodyReader, animation};
use crate::document::{Document, Key};
use crate::error::Result;
use crate::format::body::{Body, Kind};
use crate::format::solver::SolverKind;
use crate::locate::corners;
use crate::memory::Memory;
use crate::{format, limits};

/// An OBJ, PLY or STL file spends fewer bytes than this on a triangle.
const FILE_BYTES_PER_TRIANGLE: f64 = 500.0;

/// A mesh has fewer tetrahedra than this for each vertex.
const TETRAHEDRA_PER_VERTEX: f64 = 7.0;

/// The least that is known of one body. Floating point cannot overflow on absurd input.
#[derive(Clone, Copy, Default)]
struct Size {
    vertices: f64,
    tetrahedra: f64,
    triangles: f64,
    segments: f64,
    /// The poses of its animation.
    pose_bytes: f64,
}

/// What bodies take, alone or together.
#[derive(Clone, Copy, Default)]
struct Cost {
    vertices: f64,
    elements: f64,
    bytes: [f64; 2],
}

/// The cost of each body, which is corrected as more is known of it.
pub(super) struct Budget {
    solver: SolverKind,
    bodies: Vec<Cost>,
    total: Cost,
    memory: Memory,
}

impl Size {
    /// The bytes are for the implicit solver and for XPBD: a little below the peak that the command
    /// was measured to hold over a first step without contact.
    fn cost(self, body: &Body) -> Cost {
        let material = |key| body.material.as_ref().and_then(|keys| keys.get(key));
        let is_lean = body.self_contact == Some(false)
            || material("total_mass").is_some()
            || material("bending").and_then(Value::as_f64) == Some(0.0);
        let (count, [implicit, xpbd, lean_xpbd]) = match body.kind {
            Kind::Solid => (self.vertices, [7200.0, 3000.0, 2200.0]),
            Kind::Rod => (self.segments, [3400.0, 1900.0, 800.0]),
            Kind::Particles => (self.vertices, [2200.0, 900.0, 700.0]),
            _ if self.tetrahedra > 0.0 => (self.vertices, [1600.0, 850.0, 850.0]),
            Kind::Shell if is_lean => (self.triangles, [4000.0, 650.0, 650.0]),
            Kind::Shell => {
                // A wide sheet has more hinges for each triangle than a strip has.
                let width = 1.0 - self.vertices / self.triangles;
                (
                    self.triangles,
                    [(9600.0 * width).clamp(4000.0, 4800.0), 1300.0, 0.0],
                )
            }
            Kind::Rigid | Kind::Obstacle => {
                (self.triangles + self.segments, [1500.0, 650.0, 650.0])
            }
        };
        let each = [implicit, if is_lean { lean_xpbd } else { xpbd }];
        Cost {
            vertices: self.vertices,
            elements: self.tetrahedra + self.triangles + self.segments,
            bytes: each.map(|each| count * each + self.pose_bytes),
        }
    }

    /// Of a shape that is a grid. What is amiss in its keys is reported when it is built.
    fn of_grid(shape: &str, cells: &Value) -> Option<Self> {
        let cells = cells
            .as_array()
            .map_or(std::slice::from_ref(cells), Vec::as_slice);
        let cells: Vec<_> = (cells.iter())
            .map(|count| Some(count.as_u64()? as f64))
            .collect::<Option<_>>()?;
        let mut size = Self {
            vertices: cells.iter().map(|count| count + 1.0).product(),
            ..Self::default()
        };
        match (shape, &cells[..]) {
            ("box", [x, y, z]) => size.tetrahedra = 6.0 * x * y * z,
            ("sheet", [x, z]) => size.triangles = 2.0 * x * z,
            ("line", [x]) => size.segments = *x,
            _ => return None,
        }
        Some(size)
    }

    fn of_surface(triangles: f64) -> Self {
        Self {
            vertices: triangles / 2.0,
            triangles,
            ..Self::default()
        }
    }
}

impl Cost {
    fn add(&mut self, other: Self, sign: f64) {
        self.vertices += sign * other.vertices;
        self.elements += sign * other.elements;
        self.bytes = [0, 1].map(|solver| self.bytes[solver] + sign * other.bytes[solver]);
    }
}

impl Budget {
    /// From the scene file and the lengths of the files that it names.
    pub(super) fn forecast(document: &Document, file: &format::Scene) -> Result<Self> {
        let mut budget = Self {
            solver: file.solver.kind,
            bodies: vec![Cost::default(); file.body.len()],
            total: Cost::default(),
            memory: Memory::default(),
        };
        for (index, body) in file.body.iter().enumerate() {
            let mut enter = |size: Size, key: &[&str]| {
                let key = key
                    .iter()
                    .fold(Key::new("body").join(index), |key, step| key.join(step));
                (budget.enter(index, size.cost(body))).map_err(|cause| document.error(&key, cause))
            };
            for (shape, keys) in body.shape.iter().flatten() {
                if let Some(size) = Size::of_grid(shape, &keys["cells"]) {
                    enter(size, &["shape", shape, "cells"])?;
                }
            }
            if let Some(path) = body.mesh.as_ref().map(|mesh| document.resolve(mesh)) {
                let length = file_length(&path);
                let is_surface = matches!(
                    Format::from_path(&path),
                    Some(Format::Obj | Format::Ply | Format::Stl)
                );
                if is_surface
                    && body.groups.is_none()
                    && !matches!(body.kind, Kind::Rod | Kind::Particles)
                {
                    enter(
                        Size::of_surface(length / FILE_BYTES_PER_TRIANGLE),
                        &["mesh"],
                    )?;
                }
                // A file is held whole while its content is gathered beside it.
                budget.memory.check(1.25 * length).map_err(|cause| {
                    let key = Key::new("body").join(index).join("mesh");
                    document.error(&key, format!("reading this file {cause}"))
                })?;
            }
        }
        Ok(budget)
    }

    fn enter(&mut self, body: usize, cost: Cost) -> std::result::Result<(), String> {
        self.total
            .add(std::mem::replace(&mut self.bodies[body], cost), -1.0);
        self.total.add(cost, 1.0);
        if self.total.vertices > limits::VERTICES as f64
            || self.total.elements > limits::ELEMENTS as f64
        {
            return Err(format!(
                "a scene has at most {} vertices and {} elements",
                limits::VERTICES,
                limits::ELEMENTS
            ));
        }
        let [implicit, xpbd] = self.total.bytes;
        let (name, needed) = match self.solver {
            SolverKind::Implicit => ("the implicit solver", implicit),
            SolverKind::Xpbd => ("XPBD", xpbd),
        };
        self.memory.check(needed).map_err(|cause| {
            let other = match self.memory.check(xpbd) {
                Ok(()) => ", or try `--solver xpbd`",
                Err(_) => "",
            };
            format!("on {name} the scene {cause}; use a coarser mesh{other}")
        })
    }

    /// The memory that both solvers need at once. About half of XPBD's is the model, which they share.
    pub(super) fn for_both_solvers(&self) -> f64 {
        self.total.bytes[0] + self.total.bytes[1] / 2.0
    }
}

fn file_length(path: &Path) -> f64 {
    // The reader names the fault of a file that is missing or past its limit.
    let length = path.metadata().map_or(0, |file| file.len());
    if length > mesh_formats::MAX_FILE_BYTES {
        0.0
    } else {
        length as f64
    }
}

impl BodyReader<'_> {
    fn enter(&mut self, size: Size, key: &str) -> Result<()> {
        let entered = self.budget.enter(self.index, size.cost(self.body));
        entered.map_err(|cause| self.too_large(key, cause))
    }

    /// Before a placed mesh is repaired or refined, and before its animation is read.
    pub(super) fn make_room_for(&mut self, given: &mesh_formats::Mesh) -> Result<()> {
        // Groups may share cells, so only the largest counts.
        let count = |all: usize, members: fn(&Group) -> usize| match &self.body.groups {
            Some(names) => (names
                .iter()
                .filter_map(|name| given.group(name))
                .map(members)
                .max())
            .unwrap_or(0) as f64,
            None => all as f64,
        };
        let tetrahedra = count(given.tetrahedra.len(), |group| group.tetrahedra.len());
        let mut size = Size::default();
        match self.body.kind {
            Kind::Particles => size.vertices = given.positions.len() as f64,
            Kind::Rod => size.segments = count(given.segments.len(), |group| group.segments.len()),
            _ if tetrahedra > 0.0 => {
                (size.vertices, size.tetrahedra) = (tetrahedra / TETRAHEDRA_PER_VERTEX, tetrahedra)
            }
            _ => {
                size = Size::of_surface(count(given.triangles.len(), |group| group.triangles.len()))
            }
        }
        if self.body.kind == Kind::Shell {
            // Unless it is a wide sheet or closed, which is not known yet.
            size.vertices = size
                .vertices
                .max(size.triangles.min(given.positions.len() as f64));
        }
        self.enter(size, "mesh")?;
        if self.body.animation.is_some() {
            size.pose_bytes = self.pose_bytes(given.positions.len());
            self.enter(size, "animation")?;
        }
        Ok(())
    }

    /// Before a surface is refined to `spacing`, which leaves over four triangles in each square of that side.
    pub(super) fn make_room_to_remesh(&mut self, surface: &Mesh, spacing: f64) -> Result<()> {
        let area = |&triangle: &[u32; 3]| {
            let [a, b, c] = corners(&surface.positions, triangle);
            (b - a).cross(c - a).length() / 2.0
        };
        let triangles = 4.0 * surface.triangles.iter().map(area).sum::<f64>() / spacing / spacing;
        // Beyond that, the mesher refuses at once and with better advice.
        match (surface.triangles.len() as f64..limits::VERTICES as f64).contains(&triangles) {
            true => self.enter(Size::of_surface(triangles), "spacing"),
            false => Ok(()),
        }
    }

    /// Before a solid's tetrahedra are made quadratic, and cut into eight so many times.
    pub(super) fn make_room_to_cut(
        &mut self,
        mesh: &Mesh,
        adds_nodes: bool,
        levels: u32,
    ) -> Result<()> {
        let cuts = f64::from(levels) + f64::from(adds_nodes);
        if cuts == 0.0 {
            return Ok(());
        }
        let tetrahedra = mesh.tetrahedra.len() as f64 * 8_f64.powf(cuts.min(100.0));
        let size = Size {
            vertices: tetrahedra / TETRAHEDRA_PER_VERTEX,
            tetrahedra,
            ..Size::default()
        };
        self.enter(size, if levels > 0 { "refine" } else { "order" })
    }

    /// Before the finished mesh is handed to the model.
    pub(super) fn make_room_to_simulate(&mut self, mesh: &Mesh) -> Result<()> {
        let mut used = vec![self.body.kind == Kind::Particles; mesh.positions.len()];
        let cells = [
            mesh.tetrahedra.as_flattened(),
            mesh.triangles.as_flattened(),
            mesh.segments.as_flattened(),
        ];
        cells
            .into_iter()
            .flatten()
            .for_each(|&vertex| used[vertex as usize] = true);
        let size = Size {
            vertices: used.iter().filter(|&&used| used).count() as f64,
            tetrahedra: mesh.tetrahedra.len() as f64,
            triangles: mesh.triangles.len() as f64,
            segments: mesh.segments.len() as f64,
            pose_bytes: self.pose_bytes(mesh.positions.len()),
        };
        let cost = Cost {
            vertices: mesh.positions.len() as f64,
            ..size.cost(self.body)
        };
        let entered = self.budget.enter(self.index, cost);
        entered.map_err(|cause| self.too_large("mesh", cause))
    }

    fn too_large(&self, key: &str, cause: String) -> crate::error::Error {
        let hint = if self.body.is_quadratic() {
            ". With `order = 1` the same tetrahedra have an eighth of the vertices"
        } else {
            ""
        };
        self.error(key, format!("{cause}{hint}"))
    }

    fn pose_bytes(&self, vertices: usize) -> f64 {
        match (self.body.animation.as_ref()).map(|given| self.document.resolve(&given.file)) {
            // A cache holds single precision.
            Some(path) if animation::is_cache(&path) => 2.0 * file_length(&path),
            Some(path) => {
                let poses = animation::Sequence::find(&path).map_or(0, |files| files.0.len());
                poses as f64 * vertices as f64 * size_of::<[f64; 3]>() as f64
            }
            None => 0.0,
        }
    }
}
