//! The CSV files, which grow by one frame at a time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use deformable_model::internal::Details;
use deformable_model::{ForceTable, Frame};
use glam::DVec3;

use super::folder::Folder;
use super::names;
use crate::error::{Error, Result};
use crate::scene::Scene;

const FORCE_COLUMNS: &str = "time,body,source_kind,source,fx,fy,fz,tx,ty,tz";

/// Each table's name, its header and the function that gives its rows for one frame.
type Layout = (&'static str, &'static str, fn(&Scene, &Frame) -> Vec<Row>);

const LAYOUTS: [Layout; 5] = [
    (names::FORCES, FORCE_COLUMNS, |scene, frame| {
        force_rows(scene, &frame.forces)
    }),
    (names::FRICTION, FORCE_COLUMNS, |scene, frame| {
        force_rows(scene, &frame.friction)
    }),
    (
        names::MOTION,
        "time,body,pin,dx,dy,dz,rx,ry,rz",
        motion_rows,
    ),
    (
        names::ENERGY,
        "time,kinetic,elastic,gravity,contact,field,total,least_gap",
        energy_rows,
    ),
    (
        names::PROBES,
        "time,probe,body,x,y,z,dx,dy,dz,vx,vy,vz,sxx,syy,szz,sxy,syz,sxz",
        probe_rows,
    ),
];

/// The cells after the time.
type Row = Vec<String>;

pub(super) struct Tables(Vec<Table>);

struct Table {
    layout: Layout,
    path: PathBuf,
    file: File,
}

impl Tables {
    /// Opens the tables, cut to the lengths that they had at a checkpoint.
    pub(super) fn open(
        folder: &Folder,
        scene: &Scene,
        lengths: &BTreeMap<String, u64>,
    ) -> Result<Self> {
        let open = |layout @ (name, ..): Layout| {
            let path = folder.file(name);
            let cut = File::options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(&path);
            let cut = cut.and_then(|file| file.set_len(lengths.get(name).copied().unwrap_or(0)));
            let file = cut.and_then(|()| File::options().append(true).open(&path));
            Ok(Table {
                layout,
                file: file.map_err(|cause| Error::unwritable(&path, cause))?,
                path,
            })
        };
        let wanted = LAYOUTS
            .into_iter()
            .filter(|layout| layout.0 != names::PROBES || !scene.probes.is_empty());
        wanted.map(open).collect::<Result<_>>().map(Self)
    }

    /// Adds a frame to all tables or to none, and returns their new lengths.
    pub(super) fn add(
        &mut self,
        scene: &Scene,
        frame: &Frame,
        lengths: &BTreeMap<String, u64>,
    ) -> Result<BTreeMap<String, u64>> {
        let length = |table: &Table| lengths.get(table.layout.0).copied().unwrap_or(0);
        let grown = self.0.iter_mut().map(|table| {
            let before = length(table);
            let added = table
                .append(scene, frame, before == 0)
                .map_err(|cause| Error::unwritable(&table.path, cause))?;
            Ok((table.layout.0.to_owned(), before + added))
        });
        grown.collect::<Result<_>>().inspect_err(|_| {
            self.0
                .iter()
                .for_each(|table| drop(table.file.set_len(length(table))))
        })
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.0.iter().try_for_each(|table| {
            table
                .file
                .sync_data()
                .map_err(|cause| Error::unwritable(&table.path, cause))
        })
    }
}

impl Table {
    /// Uses one write, so that a kill leaves whole rows.
    fn append(&mut self, scene: &Scene, frame: &Frame, with_header: bool) -> io::Result<u64> {
        let (_, header, rows) = self.layout;
        let mut text = csv::Writer::from_writer(Vec::new());
        if with_header {
            text.write_record(header.split(','))?;
        }
        for row in rows(scene, frame) {
            text.write_record([number(frame.time)].into_iter().chain(row))?;
        }
        let bytes = text.into_inner().map_err(csv::IntoInnerError::into_error)?;
        self.file.write_all(&bytes).map(|()| bytes.len() as u64)
    }
}

/// The shortest text that reads back exactly. Adding zero turns −0 into 0.
fn number(value: f64) -> String {
    format!("{:?}", value + 0.0)
}

/// A spreadsheet takes a cell that begins with one of these signs for a formula.
fn text(name: &str) -> String {
    let formula =
        name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(['\t', '\r']);
    if formula {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}

fn row(names: &[&str], vectors: &[[f64; 3]]) -> Row {
    names
        .iter()
        .copied()
        .map(text)
        .chain(vectors.iter().flatten().copied().map(number))
        .collect()
}

fn body_name(scene: &Scene, body: usize) -> &str {
    &scene.model.scene().bodies[body].name
}

fn force_rows(scene: &Scene, table: &ForceTable) -> Vec<Row> {
    let rows = table.rows().map(|force| {
        let names = [
            body_name(scene, force.body),
            force.source.kind(),
            scene.model.source_name(force.source),
        ];
        row(&names, &[force.force, force.torque])
    });
    rows.collect()
}

fn motion_rows(scene: &Scene, frame: &Frame) -> Vec<Row> {
    let rows = frame.motions.iter().map(|motion| {
        let pin = motion.pin.map_or("", |pin| &scene.model.pins()[pin].name);
        row(
            &[body_name(scene, motion.body), pin],
            &[motion.displacement, motion.rotation],
        )
    });
    rows.collect()
}

fn energy_rows(_: &Scene, frame: &Frame) -> Vec<Row> {
    let energy = frame.energies;
    let parts = [
        energy.kinetic,
        energy.elastic,
        energy.gravity,
        energy.contact,
        energy.field,
    ];
    let gap = frame.least_gap.map(number).unwrap_or_default();
    vec![
        parts
            .into_iter()
            .chain([parts.iter().sum()])
            .map(number)
            .chain([gap])
            .collect(),
    ]
}

fn probe_rows(scene: &Scene, frame: &Frame) -> Vec<Row> {
    let stress = frame
        .vertex_values
        .iter()
        .find(|field| field.name == "stress" && field.components == 6);
    let rows = scene.probes.iter().map(|probe| {
        let position = probe.sample(&frame.positions);
        let moved = DVec3::from(position) - DVec3::from(probe.sample(scene.model.rest_positions()));
        let mut row = row(
            &[&probe.name, body_name(scene, probe.body)],
            &[position, moved.into(), probe.sample(&frame.velocities)],
        );
        row.extend(
            stress
                .map(|field| probe.sample::<6>(field.values.as_chunks().0).map(number))
                .unwrap_or_default(),
        );
        row
    });
    rows.collect()
}
