//! What the parts of a scene are put on the device with, and what they leave to the scene.

use deformable_model::Model;

use crate::device::Device;
use crate::grid::Track;
use crate::kernel::Kernels;
use crate::ledger::Ledger;
use crate::numbering::Numbering;

pub(crate) struct Builder<'a> {
    pub(crate) device: &'a Device,
    pub(crate) kernels: &'a mut Kernels,
    pub(crate) model: &'a Model,
    pub(crate) numbering: &'a Numbering,
    pub(crate) tracks: Vec<Track>,
    pub(crate) ledgers: Vec<Ledger>,
}
