//! What is wrong with a mesh file as it stands.

use contact_mesh::CollisionMesh;
use deformable_model::Mesh;
use glam::DVec3;

use super::{Report, Sizes};
use crate::document::wording::listed;
use crate::error::{Error, Result};
use crate::overlaps::crossings::{Outline, Surfaces};
use crate::overlaps::{MOST_LISTED, Overlaps};
use crate::provenance::{Provenance, face_number};
use crate::repair::{self, EdgeTable, Numbered, TetrahedronFaults};

impl Report {
    pub(super) fn of_mesh(given: mesh_formats::Mesh) -> Result<Self> {
        let mut report = Self {
            notes: given.notes.clone(),
            ..Self::default()
        };
        let step = repair::rounding_step(&given.positions);
        let mut mesh = Mesh::volume(given.positions.clone(), given.tetrahedra.clone());
        let mut surface = Numbered::new(&mesh.boundary());
        if mesh.tetrahedra.is_empty() {
            (mesh.triangles, mesh.segments) = (given.triangles.clone(), given.segments.clone());
            surface = report.inspect_surface(&given, step);
        } else {
            report.inspect_volume(&given);
        }
        let unused = used(&given).into_iter().zip(0..).filter(|(used, _)| !used);
        report.defect(
            "vertices that no element uses",
            unused.map(|(_, vertex)| vertex).collect(),
        );
        report.groups = given
            .groups
            .iter()
            .map(|group| group.name.clone())
            .collect();
        report.sizes = Sizes::of(
            &mesh,
            &surface.cells,
            repair::flush_gap(&given.positions, step),
        );

        let surfaces = Surfaces::of_file(
            &given.positions,
            &surface.cells,
            DVec3::from(report.sizes.max).distance(report.sizes.min.into()),
        )?;
        let mut overlaps = Overlaps {
            faces: report.faces,
            ..Overlaps::default()
        };
        let provenance = Provenance {
            given,
            origins: Some(surface.origins),
            ..Provenance::default()
        };
        overlaps.add_crossings(&surfaces, &surfaces.crossings()?, &[provenance], |_| {
            "the mesh".into()
        });
        (report.overlaps, report.faces) = (overlaps.found, overlaps.faces);
        Ok(report)
    }

    fn defect<T: ToString + PartialEq>(&mut self, what: &str, mut items: Vec<T>) {
        items.dedup();
        if !items.is_empty() {
            self.defects.push(format!(
                "{what}: {} ({})",
                items.len(),
                listed(items.into_iter(), MOST_LISTED)
            ));
        }
    }

    /// Returns the surface, welded and mended.
    fn inspect_surface(&mut self, given: &mesh_formats::Mesh, step: f64) -> Numbered<3> {
        let representatives = repair::seams(
            &[&given.positions],
            &used(given),
            (&given.triangles, &given.segments),
            step,
        );
        let copies = (0..)
            .zip(&representatives)
            .filter(|&(own, &kept)| own != kept);
        self.defect(
            "vertices at the place of an earlier one",
            copies.map(|(own, _)| own).collect(),
        );
        let (mut surface, mut segments) = (
            Numbered::new(&given.triangles),
            Numbered::new(&given.segments),
        );
        surface.weld(&representatives);
        segments.weld(&representatives);
        for (what, _, triangles) in surface.mend(&given.positions, true) {
            triangles.iter().for_each(|&triangle| {
                self.faces
                    .add(&given.positions, &given.triangles[triangle as usize])
            });
            self.defect(
                what,
                triangles
                    .into_iter()
                    .map(|triangle| face_number(given, triangle))
                    .collect(),
            );
        }
        self.defect("segments without length", segments.remove_collapsed());
        self.defect("duplicate segments", segments.remove_duplicates());

        let table = EdgeTable::new(&surface.cells);
        let crowded: Vec<_> = table.edges().filter(|sides| sides.len() > 2).collect();
        for side in crowded.iter().copied().flatten() {
            self.faces
                .add(&given.positions, &surface.cells[side.triangle as usize]);
        }
        self.defect(
            "edges with more than two faces",
            crowded
                .iter()
                .map(|sides| format!("{:?}", sides[0].ends))
                .collect(),
        );
        let border = table
            .edges()
            .filter(|sides| sides.len() == 1)
            .map(|sides| format!("{:?}", sides[0].ends));
        self.defect("edges on an open border", border.collect());
        if table.is_closed() && repair::enclosed(&given.positions, &surface.cells) < 0.0 {
            self.defects.push("the surface is inside out".into());
        }
        surface
    }

    fn inspect_volume(&mut self, given: &mesh_formats::Mesh) {
        let faults = TetrahedronFaults::new(&given.positions, &Numbered::new(&given.tetrahedra));
        let lists = [
            ("tetrahedra without volume", faults.flat),
            ("tetrahedra wound against the others", faults.flipped),
            (
                "duplicate tetrahedra",
                repair::duplicates(&given.tetrahedra),
            ),
        ];
        for (what, cells) in lists {
            cells.iter().for_each(|&cell| {
                self.faces
                    .add(&given.positions, &given.tetrahedra[cell as usize])
            });
            self.defect(
                what,
                cells
                    .into_iter()
                    .map(|cell| repair::tetrahedron_name(given, cell))
                    .collect(),
            );
        }
        if faults.mostly_inverted {
            self.defects
                .push("the tetrahedra are wound for a negative volume".into());
        }
    }
}

impl Surfaces {
    fn of_file(positions: &[[f64; 3]], triangles: &[[u32; 3]], size: f64) -> Result<Self> {
        let mut numbers = triangles.as_flattened().to_vec();
        numbers.sort_unstable();
        numbers.dedup();
        let number = |vertex| numbers.partition_point(|&other| other < vertex) as u32;
        let faces: Vec<_> = triangles.iter().map(|face| face.map(number)).collect();
        let positions: Vec<_> = numbers
            .iter()
            .map(|&vertex| positions[vertex as usize])
            .collect();
        let mesh = CollisionMesh::builder(&positions)
            .faces(&faces)
            .build()
            .map_err(Error::input)?;
        Ok(Self {
            mesh,
            positions,
            numbers,
            bodies: vec![Outline {
                closed: false,
                size,
            }],
        })
    }
}

fn used(given: &mesh_formats::Mesh) -> Vec<bool> {
    let mut used = vec![false; given.positions.len()];
    let cells = [
        given.tetrahedra.as_flattened(),
        given.triangles.as_flattened(),
        given.segments.as_flattened(),
        &given.points,
    ];
    cells
        .into_iter()
        .flatten()
        .for_each(|&vertex| used[vertex as usize] = true);
    used
}
