//! A row as a spring on a linear function of the DOFs, for one Newton iteration.

use deformable_model::{ForceTable, Source};
use deformable_system::hessian::cross_matrix;
use deformable_system::{Instant, left_jacobian};
use glam::{DMat3, DVec3};

use super::Multipliers;
use super::jacobian::Jacobian;
use super::law::{Law, Tangent};

/// A row is at least this many times as stiff as what moves with its vertices. That changes
/// the cost and not the result: a stiffer row closes its gap in fewer updates,
/// and a softer one finds out sooner whether it acts.
const PENALTY: f64 = 100.0;
/// That is for a tolerance of this share of a body's size. It falls with the cube root of a wider one.
const USUAL_TOLERANCE: f64 = 2e-7;
/// Nor would its load alone press it in by more than this share of a body's size.
const YIELD: f64 = 3e-4;

/// A row, linearised.
pub(super) struct Spring {
    pub(super) row: usize,
    pub(super) jacobian: Jacobian,
    pub(super) points: [DVec3; 2],
    pub(super) body: usize,
    pub(super) other: Source,
    pub(super) coefficient: f64,
    pub(super) law: Law,
    pub(super) tangent: Tangent,
    /// The normal and tangential force that its multipliers stand for.
    pub(super) carried: [DVec3; 2],
    /// In metres.
    pub(super) slip: f64,
}

impl Spring {
    pub(super) fn add_rows(&self, force: DVec3, ledger: &mut ForceTable) {
        if force == DVec3::ZERO || self.other == Source::Body(self.body) {
            return;
        }
        ledger.add_at_points(
            self.body,
            self.other,
            [(self.points[0].into(), force.into())],
        );
        if let Source::Body(other) = self.other {
            ledger.add_at_points(
                other,
                Source::Body(self.body),
                [(self.points[1].into(), (-force).into())],
            );
        }
    }
}

impl Multipliers {
    /// Nothing, if no vertex of the row can move along its normal.
    pub(super) fn linearize(&mut self, index: usize, at: &Instant) -> Option<Spring> {
        let (
            row,
            &Instant {
                model,
                dofs,
                positions,
                ..
            },
        ) = (&mut self.rows[index], at);
        let (normal, [first, second]) = (row.at.normal, row.stencil.sizes);
        let (mut jacobian, mut points, mut bodies) =
            (Jacobian::default(), [DVec3::ZERO; 2], [0; 2]);
        let (mut softness, shifts) = (0.0, self.rims.true_contact(row, &self.points).1);
        for (side, places, sign) in [(0, 0..first, 1.0), (1, first..first + second, -1.0)] {
            let ends = row.stencil.gather(&self.points);
            let corners = places.clone().map(|place| {
                (
                    self.vertices[row.stencil.vertices[place] as usize],
                    row.at.weights[place],
                )
            });
            let Some(((node, ..), _)) = corners.clone().next() else {
                continue;
            };
            bodies[side] = dofs.bodies[node] as usize;
            let rigid = dofs.rigid(model, bodies[side]);
            points[side] = (places
                .map(|place| ends[place] * row.at.weights[place])
                .sum::<DVec3>()
                - normal * self.surfaces[bodies[side]].core)
                * sign
                + shifts[side];
            if shifts[side] == DVec3::ZERO {
                points[side] += shifts[1 - side].reject_from_normalized(normal);
            }
            for ((node, mass, stiffness), weight) in corners.filter(|corner| corner.1 != 0.0) {
                let mobility = weight
                    * weight
                    * rigid.map_or((normal * dofs.free[node]).length_squared(), |_| 1.0);
                if mobility > 1e-6 {
                    // However stiff a free body is, it gives way as a whole.
                    let (rate, body) = (at.effective_step.powi(-2), bodies[side]);
                    let is_free = !at.is_static && model.scene().bodies[body].pins.is_empty();
                    let behind = if is_free {
                        stiffness.min(model.bodies()[body].mass * rate)
                    } else {
                        stiffness
                    };
                    // Sheets and rods bend far more easily than they stretch, and have many rows to a vertex.
                    let own = if row.clearance.thickness > 0.0 {
                        mass * rate + f64::from(!is_free) * stiffness / (PENALTY * PENALTY)
                    } else {
                        mass * rate + behind
                    };
                    softness += mobility / own;
                }
                if rigid.is_none() {
                    jacobian.weights.push((node, weight));
                }
            }
            if let Some(centre) = rigid.map(|rigid| rigid.centre) {
                let turning = cross_matrix(positions[centre] - points[side])
                    * left_jacobian(positions[centre + 1]);
                jacobian.weights.push((centre, sign));
                jacobian.turnings.push((centre + 1, turning * sign));
            }
        }
        if softness == 0.0 {
            return None;
        }
        let (held, clearance) = (row.multiplier, row.clearance);
        let size = bodies[..1 + second.min(1)]
            .iter()
            .map(|&body| model.bodies()[body].size)
            .fold(f64::INFINITY, f64::min);
        let factor = PENALTY * (USUAL_TOLERANCE * size / clearance.tolerance()).cbrt();
        let penalty = (factor / softness).max(held.normal / (YIELD * size)) * held.doublings.exp2();
        let other = row
            .stencil
            .plane
            .map_or(Source::Body(bodies[1]), Source::Plane);
        let coefficient = model.friction(bodies[0], other);
        let (slip, gap) = (
            jacobian
                .apply(|node| at.positions[node] - at.origin[node])
                .reject_from_normalized(normal),
            row.distance - row.target,
        );
        let (limit, friction) = (
            coefficient * held.load,
            held.tangential.reject_from_normalized(normal),
        );
        let law = Law {
            normal,
            penalty,
            pressing: held.normal - penalty * gap,
            shearing: friction - slip * penalty,
            limit,
        };
        // Just after an update, what pressed or stuck most likely still does, and so does what has come to touch.
        let is_fresh = self.progress.since_update == 0;
        let touches =
            row.is_loaded() || self.progress.moves == 0 && gap < clearance.tolerance() / 4.0;
        let tangent = law.tangent(
            [touches, held.is_stuck].map(|guess| guess && is_fresh),
            row.trend.dual,
        );
        if tangent.stiffness != DMat3::ZERO {
            self.contrast = self.contrast.max(penalty * softness);
        }
        let friction = if held.is_stuck {
            friction
        } else {
            law.force(DVec3::ZERO).reject_from_normalized(normal) * f64::from(limit > 0.0)
        };
        let carried = [normal * held.normal, friction];
        Some(Spring {
            row: index,
            jacobian,
            points,
            body: bodies[0],
            other,
            coefficient,
            law,
            tangent,
            carried,
            slip: slip.length(),
        })
    }
}
