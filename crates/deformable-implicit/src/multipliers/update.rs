//! How far a Newton update is followed, and how the multipliers follow it.

use deformable_system::hessian::dot;
use deformable_system::{Failure, Gradient};
use glam::DVec3;

use super::law::Multiplier;
use super::spring::Spring;
use super::{MOST_DELAYS, Multipliers, Row, UNMET};

/// A penalty is doubled this often if an update leaves more than this share of its gap,
const STIFFENING: [f64; 2] = [2.0, 0.25];
/// but no more often than this. One that is then still too soft pushes against something prescribed.
const MOST_DOUBLINGS: f64 = 30.0;
/// Multipliers are updated after a move of this share of Newton's update, since only then are the forces near balance.
const FULL_MOVE: f64 = 0.7;
/// After so many iterations a damper on the loaded rows grows by this much in each,
const DAMPER: (u32, f64) = (10, 0.2);
/// but is halved if the cosine between two updates is above this, since it then only holds them back.
const STEADY: f64 = 0.8;
/// Friction's loads follow the normal forces exactly for so many iterations that meet every row.
/// Then they pass over changes below this share, which doubles each time: Coulomb's law can have no fixed point.
const REFRESHES: (i32, f64) = (6, 2e-3);

impl Multipliers {
    /// The share of Newton's `update` at which the true laws and a quadratic model of all else have
    /// their least energy. The `gradient` holds the tangents, and is left with the true forces.
    pub(crate) fn best_length(&self, update: &[DVec3], gradient: &mut Gradient) -> f64 {
        let moves: Vec<_> = self
            .springs
            .iter()
            .map(|spring| spring.jacobian.apply(|node| update[node]))
            .collect();
        let mut slope = dot(&gradient.values, update);
        let mut curvature = -slope;
        for (spring, &moved) in self.springs.iter().zip(&moves) {
            slope += spring.tangent.force.dot(moved);
            curvature -= moved.dot(spring.tangent.stiffness * moved);
            spring.jacobian.add_force(
                spring.law.force(DVec3::ZERO) - spring.tangent.force,
                gradient,
            );
        }
        let rises = |length: f64| {
            let work = self
                .springs
                .iter()
                .zip(&moves)
                .map(|(spring, &moved)| spring.law.force(moved * length).dot(moved));
            slope + length * curvature.max(0.0) > work.sum::<f64>()
        };
        if !rises(1.0 - 1e-3) {
            return 1.0;
        }
        // The far end is past the kink that stops the move, so that the next tangent knows of it.
        let (mut short, mut long) = (0.0_f64, 1.0);
        while long - short > 1e-4 * long && long > 1e-9 {
            let middle = short.midpoint(long);
            *(if rises(middle) { &mut long } else { &mut short }) = middle;
        }
        long
    }

    /// Follows a move by the share `length` of Newton's `update`.
    pub(crate) fn follow(&mut self, update: &[DVec3], length: f64) -> Result<(), Failure> {
        let progress = &mut self.progress;
        progress.moves += 1;
        if progress.moves > DAMPER.0 {
            let last = &self.last_update;
            let is_steady =
                dot(update, last) > STEADY * (dot(update, update) * dot(last, last)).sqrt();
            progress.damping = if is_steady {
                progress.damping / 2.0
            } else {
                progress.damping + DAMPER.1
            };
        }
        update.clone_into(&mut self.last_update);
        let is_due = length >= FULL_MOVE || progress.since_update >= MOST_DELAYS;
        progress.since_update = if is_due { 0 } else { progress.since_update + 1 };
        let ignored = if progress.refreshes < REFRESHES.0 {
            0.0
        } else {
            REFRESHES.1 * 2_f64.powi(progress.refreshes - REFRESHES.0)
        };
        for Spring {
            row,
            jacobian,
            law,
            tangent,
            coefficient,
            ..
        } in &self.springs
        {
            let whole = jacobian.apply(|node| update[node]);
            let Row {
                multiplier: held,
                trend,
                clearance,
                distance,
                target,
                ..
            } = &mut self.rows[*row];
            trend.dual =
                (tangent.force - tangent.stiffness * whole).reject_from_normalized(law.normal);
            if !is_due {
                continue;
            }
            let (pressing, shearing) = law.trial(whole * length);
            if pressing <= 0.0 {
                *held = Multiplier::default();
                continue;
            }
            let error = *distance - *target + length * law.normal.dot(whole);
            let is_stagnant = (STIFFENING[1]..1.05).contains(&(error / trend.error))
                && error.abs() > clearance.tolerance() / 2.0;
            if length < FULL_MOVE {
                held.doublings = (held.doublings - STIFFENING[0]).max(0.0);
            } else if is_stagnant && length == 1.0 {
                held.doublings += STIFFENING[0];
                if held.doublings > MOST_DOUBLINGS {
                    return Err(Failure::Stalled(UNMET.into()));
                }
            }
            // A load that swings about its fixed point is moved less and less of the way.
            let change = pressing - held.load;
            trend.reversals = if change * trend.load_change < -0.5 * trend.load_change.powi(2) {
                trend.reversals + 1.0
            } else {
                trend.reversals
            };
            (trend.error, trend.load_change) = (error * f64::from(length == 1.0), change);
            if change.abs() > ignored * pressing {
                held.load += change / (1.0 + trend.reversals.min(3.0));
            }
            held.normal = pressing;
            held.is_stuck =
                law.limit > 0.0 && shearing.length() < law.limit.min(coefficient * held.load);
            if law.limit > 0.0 {
                held.tangential = shearing.clamp_length_max(coefficient * held.load);
                if trend.dual.length() >= 0.99 * law.limit {
                    trend.dual *= coefficient * held.load / law.limit;
                }
            }
        }
        Ok(())
    }
}
