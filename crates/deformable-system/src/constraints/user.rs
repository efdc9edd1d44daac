//! A user's own constraints.

use std::fmt::Debug;
use std::sync::Arc;

use deformable_model::{Controls, Problem};
use glam::DVec3;

use super::{Block, Constraint, ConstraintSet, Row, Rows};

/// In one of [`Constraints`].
pub const MOST_PARTICLES: usize = 16;

/// A set of scalar constraints `C(x) = 0` on the particles of one object, each storing
/// `C² / (2 · compliance)`.
///
/// They are coloured and solved with the built-in ones, so [`evaluate`](Self::evaluate) is called
/// from several threads. For `C ≥ 0`, return zero for both value and gradient where it holds. The
/// trait stays dyn-compatible, and methods added later have defaults. Test an
/// implementation with `deformable_xpbd::check_constraints`.
pub trait Constraints: Debug + Send + Sync {
    /// The number of particles in each constraint, from 1 to 16.
    fn arity(&self) -> usize;

    /// The particles of all constraints, one after the other. None may repeat within a constraint.
    fn particles(&self) -> &[u32];

    /// In units of `C²` per joule. Zero is rigid, which only XPBD takes.
    fn compliance(&self, constraint: u32) -> f64;

    /// Stiffness-proportional damping, in seconds.
    fn damping(&self) -> f64 {
        0.0
    }

    /// Writes `C` for each of `constraints` to `values`, and `∂C/∂x` to `gradients`.
    ///
    /// `positions` and `gradients` hold [`arity`](Self::arity) entries for each constraint. A
    /// constraint whose result is not finite is skipped, and the step reports it.
    fn evaluate(
        &self,
        constraints: &[u32],
        positions: &[[f64; 3]],
        values: &mut [f64],
        gradients: &mut [[f64; 3]],
    );

    /// What messages call these constraints. The default is the name of the type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }
}

/// The compliance of each constraint.
///
/// # Errors
/// Fails unless the set is well formed on `count` particles.
pub fn compliances(constraints: &dyn Constraints, count: usize) -> Result<Vec<f64>, Problem> {
    let (arity, particles, name) = (
        constraints.arity(),
        constraints.particles(),
        constraints.name(),
    );
    if !(1..=MOST_PARTICLES).contains(&arity) || particles.len() % arity != 0 {
        return Err(Problem::Invalid(format!(
            "`{name}` needs an arity from 1 to {MOST_PARTICLES} that divides its {} particles, got {arity}",
            particles.len()
        )));
    }
    for (index, own) in particles.chunks(arity).enumerate() {
        for (place, &particle) in own.iter().enumerate() {
            if particle as usize >= count {
                return Err(Problem::Invalid(format!(
                    "`{name}`: constraint {index} names particle {particle}, but there are {count}"
                )));
            } else if own[..place].contains(&particle) {
                return Err(Problem::Invalid(format!(
                    "`{name}`: constraint {index} names particle {particle} twice"
                )));
            }
        }
    }
    let not_negative = |name, value: f64| match value.is_finite() && value >= 0.0 {
        true => Ok(value),
        false => Err(Problem::OutOfRange {
            name,
            rule: "finite and not negative",
            value,
        }),
    };
    not_negative("damping", constraints.damping())?;
    let indices = 0..(particles.len() / arity) as u32;
    indices
        .map(|index| not_negative("compliance", constraints.compliance(index)))
        .collect()
}

/// One of a user's set.
#[derive(Debug)]
struct Member(Arc<dyn Constraints>, u32);

impl Constraint for Member {
    fn rows(&self, points: &[DVec3], _: &Controls, _: f64, rows: &mut Rows) {
        let (Self(set, index), mut value, mut gradient) =
            (self, [0.0], [DVec3::ZERO; MOST_PARTICLES]);
        let gradient = &mut gradient[..points.len()];
        set.evaluate(
            &[*index],
            bytemuck::cast_slice(points),
            &mut value,
            bytemuck::cast_slice_mut(gradient),
        );
        let row = Row {
            compliance: set.compliance(*index),
            damping: set.damping(),
            ..Row::exact(value[0])
        };
        rows.push(row).copy_from_slice(gradient);
    }

    fn name(&self) -> &str {
        self.0.name()
    }
}

impl ConstraintSet {
    /// A user's well-formed set, on the body whose vertices begin at `first`.
    pub fn of_user(constraints: &Arc<dyn Constraints>, first: u32) -> Self {
        let blocks = (0..)
            .zip(constraints.particles().chunks(constraints.arity()))
            .map(|(index, own)| {
                Block::new(
                    own.iter().map(|particle| first + particle).collect(),
                    Member(Arc::clone(constraints), index),
                )
            });
        Self::new(None, blocks.collect())
    }
}
