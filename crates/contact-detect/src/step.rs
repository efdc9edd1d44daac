//! How far a whole mesh may move.

use std::ops::ControlFlow;

use contact_mesh::MeshCells;
use glam::DVec3;

use crate::ccd::Earliest;
use crate::forest::Forest;
use crate::groups::Pairing;
use crate::path::Path;
use crate::{DetectError, SafeStep};

/// How much longer each sweep is than the one before.
const GROWTH: f64 = 8.0;

/// Boxes swept over many cell sizes overlap in great numbers. So a long motion is searched from
/// its beginning in ever longer sweeps, none longer than the best step so far.
pub(crate) fn safe_step(
    forest: &mut Forest,
    mesh: &MeshCells,
    paths: &[Path],
) -> Result<SafeStep, DetectError> {
    let earliest = Earliest::new(mesh, paths);
    let mut share = first_sweep(mesh, paths);
    loop {
        forest.grow(
            mesh,
            |vertex| paths[vertex].until(share),
            0.0,
            &mut Pairing::for_contact(mesh),
        )?;
        for pairing in Pairing::for_contact(mesh) {
            let _never_breaks = forest.visit(pairing, &|pairs| {
                earliest.add(pairing.kind, pairs);
                ControlFlow::Continue(())
            });
        }
        if earliest.step() <= share {
            return earliest.finish();
        }
        share = earliest.step().min(GROWTH * share);
    }
}

/// The share of the motion in which a typical edge travels half its length, or all of it if that is
/// not much more.
fn first_sweep(mesh: &MeshCells, paths: &[Path]) -> f64 {
    const SAMPLES: usize = 256;
    let extent = |vector: DVec3| vector.abs().max_element();
    let (mut size, mut travel) = (0.0, 0.0);
    for edge in mesh
        .edges()
        .iter()
        .step_by((mesh.edges().len() / SAMPLES) | 1)
    {
        let [a, b] = edge.map(|vertex| paths[vertex as usize]);
        size += extent(b.start() - a.start());
        travel += extent(a.end() - a.start());
    }
    let share = 0.5 * size / travel;
    if share.is_normal() && share < 0.5 {
        share
    } else {
        1.0
    }
}
