//! What the user does to an object during a step.

use std::sync::Arc;

use deformable_model::Motion;
use deformable_model::internal::AppliedLoad;
use glam::DVec3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Drive {
    /// On each particle for the next step; empty if there are none.
    pub(crate) forces: Vec<DVec3>,
    /// Where pins go in the next step. The last entry for a particle counts.
    pub(crate) targets: Vec<(u32, DVec3)>,
    pub(crate) guides: Vec<Arc<Guide>>,
    pub(crate) loads: Vec<Arc<Pressing>>,
}

/// Particles that follow a motion along some axes.
#[derive(Clone, Debug)]
pub(crate) struct Guide {
    pub(crate) motion: Motion,
    /// Each with the axes held, and the place from which the motion is measured.
    pub(crate) particles: Vec<(u32, [bool; 3], [f64; 3])>,
}

/// A load whose vertices are renumbered as places in `particles`.
#[derive(Clone, Debug)]
pub(crate) struct Pressing {
    pub(crate) load: AppliedLoad,
    pub(crate) particles: Vec<u32>,
}

impl Pressing {
    /// `first` is the model's number for particle 0.
    pub(crate) fn new(load: &AppliedLoad, first: u32) -> Self {
        let (mut load, vertices) = (
            load.clone(),
            load.shares.iter().map(|share| share.0).collect::<Vec<_>>(),
        );
        let renumbered = load
            .shares
            .iter_mut()
            .map(|share| &mut share.0)
            .chain(load.triangles.as_flattened_mut());
        renumbered
            .for_each(|vertex| *vertex = vertices.partition_point(|other| other < vertex) as u32);
        Self {
            load,
            particles: vertices.into_iter().map(|vertex| vertex - first).collect(),
        }
    }
}
