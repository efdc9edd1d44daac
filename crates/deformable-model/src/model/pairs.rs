//! What holds between one body and another, or a plane.

use super::Model;
use crate::error::{Problem, not_negative};
use crate::frame::Source;
use crate::friction::SurfaceFriction;
use crate::scene::Pair;

/// The same for both orders of two bodies.
fn key(body: usize, other: Source) -> (usize, Source) {
    match other {
        Source::Body(other) => (body.min(other), Source::Body(body.max(other))),
        _ => (body, other),
    }
}

impl Model {
    pub(super) fn add_pair(&mut self, pair: &Pair, planes: usize) -> Result<(), Problem> {
        let exists = |name, index, count| match index < count {
            true => Ok(()),
            false => Err(Problem::NoSuch { name, index, count }),
        };
        exists("body", pair.body, self.bodies.len())?;
        match pair.other {
            Source::Body(body) => exists("body", body, self.bodies.len()),
            Source::Plane(plane) => exists("plane", plane, planes),
            _ => Err(Problem::Invalid("a body touches a body or a plane".into())),
        }?;
        let friction = not_negative("friction", pair.friction)?;
        match self.pairs.insert(key(pair.body, pair.other), friction) {
            Some(_) => Err(Problem::Invalid("this pair is given twice".into())),
            None => Ok(()),
        }
    }

    /// The coefficient of a [`Source::Body`] or a [`Source::Plane`] by itself.
    pub fn surface_friction(&self, surface: Source) -> SurfaceFriction {
        let own = match surface {
            Source::Body(body) => self.scene.bodies[body].friction,
            Source::Plane(plane) => self.scene.planes[plane].friction,
            _ => None,
        };
        SurfaceFriction::new(own, self.scene.friction)
    }

    /// The coefficient of friction between `body` and a [`Source::Body`] or a [`Source::Plane`]: that
    /// of their [`Pair`], or else [what their own give](SurfaceFriction::against).
    pub fn friction(&self, body: usize, other: Source) -> f64 {
        let of_surfaces =
            || (self.surface_friction(Source::Body(body))).against(self.surface_friction(other));
        self.pairs
            .get(&key(body, other))
            .copied()
            .unwrap_or_else(of_surfaces)
    }

    /// Whether any coefficient of friction is above zero.
    pub fn has_friction(&self) -> bool {
        let bodies = (0..self.bodies.len()).map(Source::Body);
        let surfaces = bodies.chain((0..self.scene.planes.len()).map(Source::Plane));
        let own = surfaces.map(|surface| self.surface_friction(surface).coefficient());
        own.chain(self.pairs.values().copied())
            .any(|friction| friction > 0.0)
    }
}
