//! Moves a body's description as a whole.

use convex_support::Pose;
use glam::DVec3;

use crate::Body;

/// Translates the body's mesh, start and convex shape. An animation or a motion stays as it is.
pub fn shift_body(body: &mut Body, offset: [f64; 3]) -> Result<(), convex_support::Error> {
    let moved = |point: [f64; 3]| (DVec3::from(point) + DVec3::from(offset)).to_array();
    if let Some(convex) = &mut body.convex {
        convex.pose = Pose::new(convex.pose.rotation(), moved(convex.pose.translation()))?;
    }
    (body.mesh.positions.iter_mut())
        .chain(body.start.iter_mut().flatten())
        .for_each(|point| *point = moved(*point));
    Ok(())
}
