//! What is done to the particles in free flight: pins that move, loads, and plane force fields.

use bytemuck::{Pod, Zeroable};
use deformable_model::internal::{AppliedLoad, Details, HeldPin};
use deformable_model::{LoadKind, Model, Motion, Ramp, Source};
use glam::{DAffine3, DQuat, DVec3};
use plane_forcefield::{DampingLaw, PlaneForceField};

use crate::card::{Result, saturate};
use crate::grid::{Chunk, Track};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::{CHUNK, Launch};
use crate::ledger::Ledger;
use crate::shaders;
use crate::stage::Builder;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Guided {
    place: [f32; 3],
    node: u32,
    axes: [u32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Loaded {
    node: u32,
    share: f32,
    fans: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plane {
    normal: [f32; 3],
    stiffness: f32,
    damping: [f32; 2],
    limit: f32,
    bilateral: u32,
}

/// A load's size, which the card is told chunk by chunk.
pub(crate) struct Amounts {
    kind: LoadKind,
    ramp: Ramp,
    buffer: wgpu::Buffer,
}

impl Amounts {
    pub(crate) fn send(&self, card: &crate::card::Card, chunk: Chunk<'_>) {
        let full = match self.kind {
            LoadKind::Force(force) => DVec3::from(force).extend(0.0),
            LoadKind::Pressure(pressure) => DVec3::ZERO.extend(pressure),
            _ => unreachable!("both crates have one version"),
        };
        let at = |&time| {
            let amount = full * self.ramp.factor(time) * chunk.substep.powi(2);
            amount.to_array().map(saturate)
        };
        let amounts: Vec<_> = chunk.times[1..].iter().map(at).collect();
        card.write(&self.buffer, &amounts);
    }
}

impl Builder<'_> {
    /// What moves a pin's vertices, if anything has to, and whether some are rollers.
    pub(crate) fn guide(
        &mut self,
        pin: &HeldPin,
        start: &[[f64; 3]],
    ) -> Result<Option<(Launch, bool)>> {
        let is_roller =
            |&(vertex, _): &(u32, _)| self.model.held_axes()[vertex as usize] != [true; 3];
        let rolls = pin.vertices.iter().any(is_roller);
        let Some(&(first, _)) = pin
            .vertices
            .first()
            .filter(|_| rolls || pin.motion != Motion::default())
        else {
            return Ok(None);
        };
        let (centre, motion) = (start[first as usize], pin.motion.clone());
        let track = Track::new(self.card, move |time, _| {
            let pose = motion.pose(time);
            let turn = DQuat::from_scaled_axis(pose.rotation_vector().into());
            DAffine3::from_rotation_translation(turn, pose.apply(centre).into())
        })?;
        let guided = |&(vertex, [x, y, z]): &(u32, [bool; 3])| Guided {
            place: (DVec3::from(start[vertex as usize]) - DVec3::from(centre))
                .as_vec3()
                .into(),
            node: self.numbering.node_of[vertex as usize],
            axes: [x, y, z, false].map(u32::from),
        };
        let guided: Vec<_> = pin.vertices.iter().map(guided).collect();
        let launch = self.kernels.launch(
            self.card,
            (shaders::GUIDE, "follow"),
            &[
                Uniform(0, &track.moments),
                Read(1, &self.card.array(&guided)?),
            ],
            [guided.len(), 96],
        );
        self.tracks.push(track);
        Ok(Some((launch, rolls)))
    }

    pub(crate) fn load(&mut self, index: usize, load: &AppliedLoad) -> Result<(Launch, Amounts)> {
        let (card, node) = (self.card, |vertex: u32| {
            self.numbering.node_of[vertex as usize]
        });
        let turns = |&[a, b, c]: &[u32; 3]| [[a, b, c], [b, c, a], [c, a, b]];
        let pressed =
            (load.triangles.iter()).filter(|_| matches!(load.kind, LoadKind::Pressure(_)));
        let mut corners: Vec<_> = pressed.flat_map(turns).collect();
        corners.sort_unstable();
        let loaded = |&(vertex, share): &(u32, f64)| Loaded {
            node: node(vertex),
            share: share as f32,
            fans: [vertex, vertex + 1]
                .map(|end| corners.partition_point(|corner| corner[0] < end) as u32),
        };
        let loaded: Vec<_> = load.shares.iter().map(loaded).collect();
        let fans: Vec<_> = corners
            .iter()
            .map(|&[_, b, c]| [node(b), node(c)])
            .collect();
        let vertices = load.shares.iter().map(|share| share.0 as usize).collect();
        let ledger = Ledger::new(card, vec![Source::Load(index)], vertices)?;
        let amounts = Amounts {
            kind: load.kind,
            ramp: load.ramp.clone(),
            buffer: card.uniform(&[[0.0_f32; 4]; CHUNK])?,
        };
        let bindings = [
            Uniform(0, &amounts.buffer),
            Read(1, &card.array(&loaded)?),
            Read(2, &card.array(&fans)?),
            Write(3, &ledger.entries),
        ];
        let launch = (self.kernels).launch(
            card,
            (shaders::LOAD, "press"),
            &bindings,
            [loaded.len(), 96],
        );
        self.ledgers.push(ledger);
        Ok((launch, amounts))
    }

    pub(crate) fn field(&mut self, index: usize, body: usize) -> Result<Launch> {
        let (card, field) = (self.card, plane_of(self.model, index)?);
        let all = self.model.bodies()[body].vertices.clone();
        let mut vertices: Vec<_> = (field.local_range(all.len()).map(|own| all.start + own))
            .filter(|&vertex| self.model.masses()[vertex] > 0.0)
            .collect();
        vertices.sort_unstable_by_key(|&vertex| self.numbering.node_of[vertex]);
        let felt: Vec<_> = vertices
            .iter()
            .map(|&vertex| self.numbering.node_of[vertex])
            .collect();
        let in_front = if field.damping_law() == DampingLaw::Dissipative {
            -1.0
        } else {
            1.0
        };
        let plane = Plane {
            normal: field.normal().map(|x| x as f32),
            stiffness: saturate(field.stiffness()),
            damping: [1.0, in_front].map(|sign| saturate(sign * field.damping())),
            limit: saturate(field.max_force().unwrap_or(f64::INFINITY)),
            bilateral: field.bilateral().into(),
        };
        let track = Track::on_plane(card, field.normal().into(), field.d())?;
        let ledger = Ledger::new(card, vec![Source::Field(index)], vertices)?;
        let bindings = [
            Uniform(0, &card.uniform(&[plane])?),
            Uniform(1, &track.moments),
            Read(2, &card.array(&felt)?),
            Write(3, &ledger.entries),
        ];
        let launch =
            (self.kernels).launch(card, (shaders::FIELD, "feel"), &bindings, [felt.len(), 36]);
        self.tracks.push(track);
        self.ledgers.push(ledger);
        Ok(launch)
    }
}

/// The scene's field of this index, if the card knows its kind.
pub(crate) fn plane_of(model: &Model, index: usize) -> Result<&PlaneForceField> {
    let field = &model.scene().fields[index];
    let plane = field.force.as_any().and_then(|force| force.downcast_ref());
    plane.ok_or_else(|| {
        format!(
            "force {:?} is not of the kind `plane`, and so needs the CPU",
            field.name
        )
    })
}
