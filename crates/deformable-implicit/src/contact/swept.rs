//! Candidate pairs, and how far a Newton update may go without contact.

use contact_detect::{Candidates, Detector, Search};
use contact_mesh::CollisionMesh;
use glam::DVec3;

use super::Contacts;
use deformable_system::Failure;
use deformable_system::{Configuration, Dofs};

/// Candidates are searched this fraction of a mean edge further than needed, to serve later moves too.
const MARGIN: f64 = 0.05;
/// Moves of more mean edges than this sweep too many pairs to store.
const LONGEST_SWEEP: f64 = 2.0;
/// An arc is checked by chords that stray from it by at most this fraction of the least gap, since
/// collision detection keeps about a tenth of each gap along a chord.
const STRAY: f64 = 0.04;
const MOST_CHORDS: usize = 32;

pub(super) struct Nearby {
    pub(super) detector: Detector,
    pub(super) candidates: Candidates,
    search: Search,
    pub(super) mean_edge: f64,
    /// The candidates hold while each vertex stays in its box.
    pub(super) boxes: Vec<[DVec3; 2]>,
}

impl Nearby {
    pub(super) fn new(mesh: &CollisionMesh, search: Search) -> Self {
        let moving = mesh
            .edges()
            .iter()
            .zip(mesh.edge_lengths())
            .filter(|edge| !mesh.obstacles()[edge.0[0] as usize]);
        let (count, total) = moving.fold((0.0, 0.0), |sum, edge| (sum.0 + 1.0, sum.1 + edge.1));
        let widest = mesh
            .half_thicknesses()
            .iter()
            .fold(search.range(), |most, half| most.max(2.0 * half));
        let mean_edge = if count > 0.0 { total / count } else { widest };
        Self {
            detector: Detector::default(),
            candidates: Candidates::default(),
            search,
            mean_edge,
            boxes: Vec::new(),
        }
    }

    pub(super) fn forget(&mut self) {
        self.boxes.clear();
    }

    fn covers(&self, points: &[[f64; 3]]) -> bool {
        let inside = |(&point, [low, high]): (&[f64; 3], &[DVec3; 2])| {
            (DVec3::from(point).cmpge(*low) & DVec3::from(point).cmple(*high)).all()
        };
        !self.boxes.is_empty() && points.iter().zip(&self.boxes).all(inside)
    }

    /// Makes the candidates hold on the straight way from `start` to `end`.
    pub(super) fn cover(
        &mut self,
        mesh: &CollisionMesh,
        start: &[[f64; 3]],
        end: &[[f64; 3]],
    ) -> Result<(), Failure> {
        if self.covers(start) && self.covers(end) {
            return Ok(());
        }
        let margin = MARGIN * self.mean_edge;
        let wider = Search::new(self.search.range() + 2.0 * margin)
            .with_obstacle_pairs(self.search.keeps_obstacle_pairs())
            .with_filter(self.search.is_filtered());
        self.boxes.clear();
        self.detector
            .find_swept(mesh, start, end, wider, &mut self.candidates)?;
        self.boxes.extend(start.iter().zip(end).map(|(&a, &b)| {
            let (a, b) = (DVec3::from(a), DVec3::from(b));
            [a.min(b) - 0.99 * margin, a.max(b) + 0.99 * margin]
        }));
        Ok(())
    }

    fn safe_step(
        &mut self,
        mesh: &CollisionMesh,
        start: &[[f64; 3]],
        end: &[[f64; 3]],
    ) -> Result<f64, Failure> {
        let travel = |(&a, &b): (&[f64; 3], &[f64; 3])| {
            (DVec3::from(a) - DVec3::from(b)).abs().max_element()
        };
        if start.iter().zip(end).map(travel).fold(0.0, f64::max) > LONGEST_SWEEP * self.mean_edge {
            return Ok(self.detector.safe_step(mesh, start, end)?.step);
        }
        self.cover(mesh, start, end)?;
        Ok(self.candidates.safe_step(mesh, start, end)?.step)
    }
}

impl Contacts {
    /// The fraction of `direction`, at most `limit`, that closes no gap. The contacts must have been
    /// updated at `from`, and may be left updated elsewhere.
    pub(crate) fn max_step(
        &mut self,
        dofs: &Dofs,
        from: &Configuration,
        direction: &[DVec3],
        limit: f64,
    ) -> Result<f64, Failure> {
        if !self.has_barriers() {
            return Ok(limit);
        }
        // A turn by θ strays from its chord by r θ² / 8.
        let bulges = dofs
            .rigids
            .iter()
            .map(|rigid| rigid.reach * direction[rigid.centre + 1].length_squared() / 8.0);
        let bulge = bulges.fold(0.0, f64::max);
        let (mut reached, mut pose) = (0.0, Configuration::default());
        for _ in 0..MOST_CHORDS {
            let next =
                limit.min(reached + (STRAY * self.least_gap().min(self.range()) / bulge).sqrt());
            dofs.advance(from, direction, next, &mut pose);
            let length = self.max_step_on_chord(self.gather(&pose.nodes))?;
            if length < 1.0 {
                return Ok(reached + length * (next - reached));
            }
            reached = next;
            if reached == limit {
                break;
            }
            self.update(&pose.nodes)?;
        }
        Ok(reached)
    }

    fn max_step_on_chord(&mut self, mut end: Vec<[f64; 3]>) -> Result<f64, Failure> {
        let mut length = 1.0_f64;
        for barrier in &self.barriers {
            length = length.min(barrier.model.safe_step(&self.mesh, &self.points, &end)?);
        }
        if length < 1.0 {
            for (end, start) in end
                .as_flattened_mut()
                .iter_mut()
                .zip(self.points.as_flattened())
            {
                *end = start + length * (*end - start);
            }
        }
        Ok(length * self.nearby.safe_step(&self.mesh, &self.points, &end)?)
    }
}
