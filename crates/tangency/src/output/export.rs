//! Further formats, made from the finished frames. They keep each body as the user gave it.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use deformable_model::BodyKind;
use mesh_formats::{Glb, Mesh, PointCache, write_obj};

use super::folder::Folder;
use super::names;
use crate::error::{Error, Result};
use crate::files::write_whole;
use crate::format::Export;
use crate::scene::Scene;

struct Body<'a> {
    name: &'a str,
    stem: String,
    mesh: Cow<'a, Mesh>,
    /// Where its vertices are in a frame.
    vertices: Range<usize>,
}

pub(super) fn stems(scene: &Scene) -> Vec<String> {
    names::file_stems(
        scene
            .model
            .scene()
            .bodies
            .iter()
            .map(|body| body.name.as_str()),
    )
}

pub(super) fn write(scene: &Scene, folder: &Folder, times: &[f64]) -> Result<()> {
    let wanted = |format| scene.output.export.contains(&format);
    if scene.output.export.is_empty() || times.is_empty() {
        return Ok(());
    }
    let exports = folder.file(names::EXPORTS);
    std::fs::create_dir_all(&exports).map_err(|cause| Error::unwritable(&exports, cause))?;
    let bodies: Vec<_> = stems(scene)
        .into_iter()
        .enumerate()
        .map(|(index, stem)| Body::new(scene, index, stem))
        .collect();
    let pose = |body: &Body, frame: usize| -> io::Result<Vec<[f64; 3]>> {
        let file = folder.file(&names::frame(frame));
        let all = mesh_formats::read(&file)
            .map_err(io::Error::other)?
            .positions;
        let foreign = || io::Error::other(format!("{} is not of this scene", file.display()));
        all.get(body.vertices.clone())
            .map(<[_]>::to_vec)
            .ok_or_else(foreign)
    };
    for body in &bodies {
        let obj = |name, frame| {
            write_whole(&exports.join::<String>(name), |out| {
                write_obj(out, &body.mesh, &pose(body, frame)?)
            })
        };
        if wanted(Export::Obj) {
            (0..times.len())
                .try_for_each(|frame| obj(names::obj_frame(&body.stem, frame), frame))?;
        }
        if wanted(Export::Pc2) {
            obj(names::first_pose(&body.stem), 0)?;
            let poses = (0..times.len()).map(|frame| pose(body, frame));
            write_whole(&exports.join(names::point_cache(&body.stem)), |out| {
                PointCache::write(out, body.vertices.len(), poses)
            })?;
        }
    }
    if wanted(Export::Gltf) {
        write_whole(&exports.join(names::GLTF), |out| {
            let mut file = Glb::new(times)?;
            bodies
                .iter()
                .try_for_each(|body| file.add(body.name, &body.mesh, |frame| pose(body, frame)))?;
            file.write(out)
        })?;
    }
    Ok(())
}

impl<'a> Body<'a> {
    fn new(scene: &'a Scene, index: usize, stem: String) -> Self {
        let (body, given) = (
            &scene.model.scene().bodies[index],
            &scene.provenance[index].given,
        );
        let mesh = if body.kind == BodyKind::Particles || !given.tetrahedra.is_empty() {
            let mut surface = Mesh::default();
            surface.positions.clone_from(&given.positions);
            match body.kind {
                BodyKind::Particles => surface.points = (0..given.positions.len() as u32).collect(),
                BodyKind::Rod => surface.segments.clone_from(&body.mesh.segments),
                _ => {
                    surface.triangles = deformable_model::Mesh::volume(
                        given.positions.clone(),
                        given.tetrahedra.clone(),
                    )
                    .boundary()
                }
            }
            Cow::Owned(surface)
        } else {
            Cow::Borrowed(given)
        };
        let first = scene.model.bodies()[index].vertices.start;
        Self {
            name: &body.name,
            stem,
            vertices: first..first + given.positions.len(),
            mesh,
        }
    }
}
