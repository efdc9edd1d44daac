//! Collects what a reader finds, and turns it into a [`Mesh`].

use std::collections::BTreeMap;
use std::ops::Range;

use super::{MAX_POLYGON_CORNERS, polygon};
use crate::error::{Error, Result};
use crate::mesh::{Group, Mesh};

/// Groups may overlap, but not so much that a small file fills the memory.
const MAX_GROUPS_PER_ELEMENT: usize = 64;

/// How many points, segments, triangles and tetrahedra have been read so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally([usize; 4]);

#[derive(Default)]
pub(crate) struct Builder {
    pub(crate) mesh: Mesh,
    groups: BTreeMap<String, Vec<Range<Tally>>>,
    counted: BTreeMap<String, usize>,
    memberships: usize,
    /// Whether second-order simplices keep only their corners, to conform with cells that must.
    pub(crate) corners_only: bool,
}

impl Builder {
    pub(crate) fn tally(&self) -> Tally {
        let mesh = &self.mesh;
        let triangles = mesh.polygons.triangle_count();
        Tally([
            mesh.points.len(),
            mesh.segments.len(),
            triangles,
            mesh.tetrahedra.len(),
        ])
    }

    /// Puts the elements read between two tallies into a group.
    pub(crate) fn label(&mut self, name: &str, elements: Range<Tally>) -> Result<()> {
        if elements.start == elements.end {
            return Ok(());
        }
        let total = |tally: Tally| tally.0.iter().sum::<usize>();
        self.memberships += total(elements.end) - total(elements.start);
        if self.memberships > MAX_GROUPS_PER_ELEMENT * total(self.tally()) {
            return Err(Error::new(format!(
                "elements belong to more than {MAX_GROUPS_PER_ELEMENT} groups each, which is the limit"
            )));
        }
        let Some(runs) = self.groups.get_mut(name) else {
            self.groups.insert(name.to_owned(), vec![elements]);
            return Ok(());
        };
        match runs.last_mut() {
            Some(last) if last.end == elements.start => last.end = elements.end,
            _ => runs.push(elements),
        }
        Ok(())
    }

    /// Adds one to the note that will read "`what`: count".
    pub(crate) fn count(&mut self, what: &str) {
        match self.counted.get_mut(what) {
            Some(count) => *count += 1,
            None => drop(self.counted.insert(what.to_owned(), 1)),
        }
    }

    /// Adds a face. Some programs write a loose edge as a face of two corners.
    pub(crate) fn add_polygon(&mut self, corners: &[u32]) -> std::result::Result<(), String> {
        match corners.len() {
            0 | 1 => self.count("faces of fewer than two corners left out"),
            2 => {
                self.add_polyline(corners);
                self.count("faces of two corners read as segments");
            }
            3..=MAX_POLYGON_CORNERS => self.mesh.polygons.push(corners),
            found => {
                return Err(format!(
                    "a face may have {MAX_POLYGON_CORNERS} corners at most, found {found}"
                ));
            }
        }
        Ok(())
    }

    /// Adds a face with an index into the texture coordinates for its first so many corners.
    pub(crate) fn add_textured_polygon(
        &mut self,
        corners: &[u32],
        uvs: &[Option<u32>],
    ) -> std::result::Result<(), String> {
        let polygons = &mut self.mesh.polygons;
        if corners.len() >= 3 && !uvs.is_empty() {
            polygons.corner_uvs.resize(polygons.corners.len(), None);
            polygons.corner_uvs.extend(uvs);
        }
        self.add_polygon(corners)
    }

    pub(crate) fn add_polyline(&mut self, vertices: &[u32]) {
        self.mesh
            .segments
            .extend(vertices.windows(2).map(|link| [link[0], link[1]]));
    }

    pub(crate) fn finish(mut self) -> Result<Mesh> {
        if self.mesh.positions.is_empty() {
            return Err(Error::new("the file has no vertices"));
        }
        self.split_polygons();
        self.drop_bad_uvs();
        let vertices = self.mesh.positions.len();
        self.mesh
            .fields
            .retain(|field| field.components.checked_mul(vertices) == Some(field.values.len()));
        let groups = self
            .groups
            .iter()
            .map(|(name, runs)| self.group(name, runs));
        self.mesh.groups = groups.collect();
        let notes = self
            .counted
            .iter()
            .map(|(what, count)| format!("{what}: {count}"));
        self.mesh.notes.extend(notes);
        Ok(self.mesh)
    }

    /// Texture coordinates do not affect the shape, so a face with a bad one just goes without.
    fn drop_bad_uvs(&mut self) {
        let polygons = &mut self.mesh.polygons;
        let finite = |uv: &[f64; 2]| uv.iter().all(|x| x.is_finite());
        let (mut dropped, given) = (0, polygons.corner_uvs.len());
        for polygon in 0..polygons.len() {
            let corners = polygons.corner_range(polygon);
            let uvs = &mut polygons.corner_uvs[corners.start.min(given)..corners.end.min(given)];
            let good = |&uv: &u32| polygons.uvs.get(uv as usize).is_some_and(finite);
            if !uvs.iter().flatten().all(good) {
                uvs.fill(None);
                dropped += 1;
            }
        }
        for uv in polygons.uvs.iter_mut().filter(|uv| !finite(uv)) {
            *uv = [0.0; 2];
        }
        if dropped > 0 {
            self.mesh.notes.push(format!(
                "faces whose missing or invalid texture coordinates are left out: {dropped}"
            ));
        }
    }

    fn split_polygons(&mut self) {
        let Mesh {
            positions,
            polygons,
            triangles,
            tetrahedra,
            notes,
            ..
        } = &mut self.mesh;
        triangles.reserve_exact(polygons.triangle_count());
        let mut split = 0;
        for corners in polygons.iter() {
            split += usize::from(corners.len() > 3);
            match *corners {
                [a, b, c] => triangles.push([a, b, c]),
                _ if tetrahedra.is_empty() => polygon::split(positions, corners, triangles),
                _ => triangles.extend(polygon::fan_from_lowest(corners)),
            }
        }
        if split > 0 {
            notes.push(format!("polygons split into triangles: {split}"));
        }
    }

    fn group(&self, name: &str, runs: &[Range<Tally>]) -> Group {
        let members = |dimension: usize| {
            let indices = runs
                .iter()
                .flat_map(|run| run.start.0[dimension]..run.end.0[dimension]);
            sorted(indices.map(|index| index as u32))
        };
        let [points, segments, triangles, tetrahedra] = [0, 1, 2, 3].map(members);
        let corners = (points.iter().map(|&i| self.mesh.points[i as usize]))
            .chain(
                segments
                    .iter()
                    .flat_map(|&i| self.mesh.segments[i as usize]),
            )
            .chain(
                triangles
                    .iter()
                    .flat_map(|&i| self.mesh.triangles[i as usize]),
            )
            .chain(
                tetrahedra
                    .iter()
                    .flat_map(|&i| self.mesh.tetrahedra[i as usize]),
            );
        Group {
            name: name.to_owned(),
            vertices: sorted(corners),
            segments,
            triangles,
            tetrahedra,
        }
    }
}

fn sorted(indices: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut indices: Vec<u32> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}
