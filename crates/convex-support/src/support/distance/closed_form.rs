//! Pairs that need no iteration. Contacts are in world coordinates.

use glam::DVec3;

use super::Contact;
use crate::support::placed::Form;
use crate::unbounded::Slab;
use crate::{Placed, Pose, Support};

/// A shape against a ball, if the shape has a formula for its distance to a point.
#[inline]
pub(super) fn with_ball<S: Support + ?Sized>(
    shape: &S,
    pose: &Pose,
    centre: DVec3,
    radius: f64,
) -> Option<Contact> {
    let found = shape.closed_form_distance(centre.into())?;
    let normal = DVec3::from(found.normal);
    Some(
        Contact::exact(centre - normal * found.distance, normal, found.distance)
            .placed(pose, [0.0, radius]),
    )
}

/// A half-space or plane against anything: one support query for each of its sides.
pub(super) fn with_slab<S: Support + ?Sized>(
    slab: &Slab,
    pose: &Pose,
    other: Placed<'_, S>,
) -> Contact {
    let relative = pose.localise(other.pose);
    let contacts = slab.sides().filter_map(|(normal, offset)| {
        let inward = relative.unrotate(-normal);
        let deepest = match other.form {
            Form::Bounded(shape) => {
                DVec3::from(shape.support(inward.into())) + inward * shape.rounding()
            }
            Form::Unbounded(other) => {
                Some(other.reach(inward)).filter(|reach| reach.is_finite())? * inward
            }
        };
        let deepest = relative.apply(deepest);
        let distance = normal.dot(deepest) - offset;
        Some(Contact::exact(deepest - normal * distance, normal, distance).placed(pose, [0.0; 2]))
    });
    let best = contacts.reduce(|best, next| {
        if next.distance > best.distance {
            next
        } else {
            best
        }
    });
    match (best, other.form) {
        (Some(contact), _) => contact,
        (None, Form::Unbounded(other)) => inseparable(slab, pose, other, &relative),
        (None, Form::Bounded(_)) => Contact::not_finite(),
    }
}

/// Two unbounded shapes that no translation parts.
fn inseparable(slab: &Slab, pose: &Pose, other: &Slab, relative: &Pose) -> Contact {
    let other_normal = relative.rotation * other.normal;
    let other_offset = other.offset + other_normal.dot(relative.translation);
    let across = other_normal.reject_from_normalized(slab.normal);
    let on_slab = slab.normal * slab.offset;
    let shared = if across.length() > 1e-14 {
        on_slab + across * ((other_offset - other_normal.dot(on_slab)) / across.length_squared())
    } else {
        slab.normal * slab.offset.min(other_offset)
    };
    let touching = Contact::exact(shared, slab.normal, 0.0).placed(pose, [0.0; 2]);
    Contact {
        distance: f64::NEG_INFINITY,
        lower_bound: f64::NEG_INFINITY,
        upper_bound: f64::NEG_INFINITY,
        ..touching
    }
}
