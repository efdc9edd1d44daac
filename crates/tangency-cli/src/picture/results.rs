//! What pictures need from an output folder.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use glam::DVec3;
use mesh_formats::Mesh;
use rayon::prelude::*;
use serde::Deserialize;
use tangency::file_names as names;

use super::View;
use super::section::{Blend, Section};
use crate::failure::{Failure, Result};

pub(crate) struct Results {
    folder: PathBuf,
    pub(super) summary: Summary,
    /// Of each frame; at least one.
    pub(super) times: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Summary {
    pub(super) bodies: Vec<Body>,
    pub(super) settings: Settings,
}

#[derive(Deserialize)]
pub(super) struct Body {
    name: String,
    kind: String,
    vertices: usize,
    pub(super) half_thickness: f64,
}

#[derive(Deserialize)]
pub(super) struct Settings {
    pub(super) gravity: [f64; 3],
    pub(super) plane: Vec<Plane>,
    pub(super) force: Vec<serde_json::Value>,
    pub(super) output: Output,
}

#[derive(Deserialize)]
pub(super) struct Plane {
    pub(super) normal: [f64; 3],
    pub(super) d: f64,
}

#[derive(Deserialize)]
pub(super) struct Output {
    pub(super) pictures: bool,
    pub(super) color: Option<String>,
}

/// The visible cells, over only the vertices that they use.
pub(super) struct Surface {
    /// Where each vertex here lies in a frame.
    vertices: Vec<Blend>,
    pub(super) bodies: Vec<usize>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// Rod segments, and particles as segments without length.
    pub(super) capsules: Vec<[u32; 2]>,
}

/// A [`Surface`] in one frame.
pub(super) struct Shot {
    pub(super) time: f64,
    pub(super) positions: Vec<DVec3>,
    /// Empty unless it is coloured by a field.
    pub(super) values: Vec<f64>,
}

impl Body {
    pub(super) fn is_obstacle(&self) -> bool {
        self.kind == "obstacle"
    }
}

pub(super) fn unreadable(path: &Path, cause: impl Display) -> Failure {
    Failure::bad_input(format!("cannot read {}: {cause}", path.display()))
}

impl Results {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Row {
            time: f64,
        }
        if folder.is_file() {
            return Err(unreadable(
                folder,
                "give the output folder of a run, not a file",
            ));
        }
        let (summary, table) = (folder.join(names::SUMMARY), folder.join(names::ENERGY));
        let text = std::fs::read(&summary).map_err(|cause| unreadable(&summary, cause))?;
        let summary = serde_json::from_slice(&text).map_err(|cause| unreadable(&summary, cause))?;
        let times = csv::Reader::from_path(&table).and_then(|rows| {
            rows.into_deserialize()
                .map(|row| row.map(|Row { time }| time))
                .collect()
        });
        let times: Vec<f64> = times.map_err(|cause| unreadable(&table, cause))?;
        if times.is_empty() {
            return Err(Failure::bad_input(format!(
                "{} holds no frame",
                folder.display()
            )));
        }
        Ok(Self {
            folder: folder.to_owned(),
            summary,
            times,
        })
    }

    pub(crate) fn last_frame(&self) -> usize {
        self.times.len() - 1
    }

    fn frame(&self, index: usize) -> Result<Mesh> {
        if index > self.last_frame() {
            return Err(Failure::bad_input(format!(
                "there is no frame {index}; the last is {}",
                self.last_frame()
            )));
        }
        let path = self.folder.join(names::frame(index));
        let mesh = mesh_formats::read(&path).map_err(Failure::bad_input)?;
        if mesh.positions.len()
            != self
                .summary
                .bodies
                .iter()
                .fold(0, |sum, body| body.vertices.saturating_add(sum))
        {
            return Err(unreadable(&path, "it is not of this run"));
        }
        Ok(mesh)
    }

    pub(super) fn shots(&self, frames: &[usize], view: &View) -> Result<(Surface, Vec<Shot>)> {
        let first = self.frame(0)?;
        let surface = Surface::new(&first, &self.summary.bodies, view)?;
        let shot = |&index: &usize| {
            let frame = self.frame(index)?;
            let values = view
                .color
                .map(|field| magnitudes(&frame, &first, field))
                .transpose()?;
            let vertices = || {
                surface
                    .vertices
                    .iter()
                    .map(|&(ends, share)| (ends.map(|end| end as usize), share))
            };
            Ok(Shot {
                time: self.times[index],
                positions: vertices()
                    .map(|([a, b], share)| {
                        DVec3::from(frame.positions[a]).lerp(frame.positions[b].into(), share)
                    })
                    .collect(),
                values: values.map_or(Vec::new(), |values| {
                    vertices()
                        .map(|([a, b], share)| values[a] + share * (values[b] - values[a]))
                        .collect()
                }),
            })
        };
        let shots = frames.par_iter().map(shot).collect::<Result<_>>()?;
        Ok((surface, shots))
    }
}

/// A scalar as it is, the length of a vector, or the von Mises equivalent of a symmetric tensor.
fn magnitudes(frame: &Mesh, first: &Mesh, name: &str) -> Result<Vec<f64>> {
    if name == "displacement" {
        return Ok(frame
            .positions
            .iter()
            .zip(&first.positions)
            .map(|(&now, &then)| DVec3::from(now).distance(then.into()))
            .collect());
    }
    let field = frame
        .fields
        .iter()
        .find(|field| field.name == name)
        .ok_or_else(|| {
            let known: Vec<_> = frame
                .fields
                .iter()
                .map(|field| field.name.as_str())
                .collect();
            Failure::bad_input(format!(
                "there is no field `{name}`; choose from displacement, {}",
                known.join(", ")
            ))
        })?;
    // The equivalent of a strain is that of a stress times 2/3.
    let factor = if name == "strain" { 2.0 / 3.0 } else { 1.0 };
    let magnitude = |value: &[f64]| match *value {
        [scalar] => scalar,
        [xx, yy, zz, xy, yz, xz] => {
            let (normal, shear) = (
                DVec3::new(xx - yy, yy - zz, zz - xx),
                DVec3::new(xy, yz, xz),
            );
            factor * (normal.length_squared() / 2.0 + 3.0 * shear.length_squared()).sqrt()
        }
        _ => value.iter().map(|x| x * x).sum::<f64>().sqrt(),
    };
    Ok(field
        .values
        .chunks(field.components)
        .map(magnitude)
        .collect())
}

impl Surface {
    fn new(frame: &Mesh, bodies: &[Body], view: &View) -> Result<Self> {
        if let Some(name) = view
            .hidden
            .iter()
            .find(|name| bodies.iter().all(|body| body.name != **name))
        {
            let known: Vec<_> = bodies.iter().map(|body| &body.name).collect();
            return Err(Failure::bad_input(format!(
                "there is no body {name:?}; choose from {known:?}"
            )));
        }
        let owners = bodies
            .iter()
            .enumerate()
            .flat_map(|(index, body)| std::iter::repeat_n(index, body.vertices));
        let owners: Vec<usize> = owners.collect();
        let is_hidden: Vec<_> = bodies
            .iter()
            .map(|body| view.hidden.contains(&body.name))
            .collect();
        let is_shown = |vertex: u32| !is_hidden[owners[vertex as usize]];
        let moving = (0..owners.len())
            .filter(|&vertex| is_shown(vertex as u32) && !bodies[owners[vertex]].is_obstacle());
        let mut section = Section::new(view.cut, &frame.positions, moving);

        let cells: Vec<_> = frame
            .tetrahedra
            .iter()
            .copied()
            .filter(|cell| is_shown(cell[0]))
            .collect();
        let mut triangles: Vec<_> = cells
            .iter()
            .flat_map(|&cell| section.through(cell, &frame.positions))
            .collect();
        let skin = deformable_model::Mesh::volume(frame.positions.clone(), cells).boundary();
        let faces = skin
            .iter()
            .chain(&frame.triangles)
            .filter(|face| is_shown(face[0]));
        triangles.extend(faces.flat_map(|&face| section.of_triangle(face)));
        let lines = frame
            .segments
            .iter()
            .copied()
            .chain(frame.points.iter().map(|&point| [point; 2]));
        let capsules: Vec<_> = lines
            .filter(|ends| is_shown(ends[0]))
            .filter_map(|ends| section.of_segment(ends))
            .collect();
        if section.points.is_empty() {
            return Err(Failure::bad_input("--hide and --cut leave nothing to draw"));
        }
        let bodies = section
            .points
            .iter()
            .map(|([vertex, _], _)| owners[*vertex as usize])
            .collect();
        Ok(Self {
            bodies,
            vertices: section.points,
            triangles,
            capsules,
        })
    }
}
