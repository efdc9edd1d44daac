//! A test of a user's shape against the contract of [`Support`].

use glam::DVec3;

use crate::error::non_negative;
use crate::{Error, Hint, Support};

const DIRECTIONS: u32 = 200;
/// As a share of the shape's extent.
const TOLERANCE: f64 = 1e-9;

/// Tests a shape along the axes and directions spread over the sphere.
///
/// Each support point must be finite and reach at least as far as every other one. It must reach as
/// far with a longer or shorter direction, and from any hint. The core's box must be tight.
///
/// # Errors
/// Names the method and the direction at the first fault.
pub fn check_support(shape: &dyn Support) -> Result<(), Error> {
    non_negative("rounding", shape.rounding())?;
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let directions: Vec<_> = axes.chain((0..DIRECTIONS).map(spiral)).collect();
    let mut points = Vec::new();
    for direction in directions.iter().map(DVec3::to_array).chain([[0.0; 3]]) {
        let point = shape.support(direction);
        if !DVec3::from(point).is_finite() {
            return Err(Error::Support { direction, point });
        }
        points.push(DVec3::from(point));
    }
    let extent = points
        .iter()
        .map(|point| point.length())
        .fold(0.0, f64::max);
    let (bounds, mut hint) = (shape.core_bounds(), Hint::new(u32::MAX));
    for (index, &direction) in directions.iter().enumerate() {
        let reach = |point: [f64; 3]| direction.dot(point.into());
        let expected = points
            .iter()
            .map(|point| direction.dot(*point))
            .fold(f64::NEG_INFINITY, f64::max);
        let scaled = [1.0, 1e-3, 1e3]
            .map(|length| ("support", reach(shape.support((direction * length).into()))));
        let hinted = (
            "support_from",
            reach(shape.support_from(direction.into(), &mut hint)),
        );
        let boxed = (index < 6).then(|| ("core_bounds", reach(bounds.min).max(reach(bounds.max))));
        for (method, found) in scaled.into_iter().chain([hinted]).chain(boxed) {
            if found.is_nan() || (found - expected).abs() > TOLERANCE * extent {
                return Err(Error::Reach {
                    method,
                    direction: direction.into(),
                    found,
                    expected,
                });
            }
        }
    }
    Ok(())
}

/// Points that turn by the golden angle while they sink evenly.
fn spiral(index: u32) -> DVec3 {
    let height = 1.0 - (2.0 * f64::from(index) + 1.0) / f64::from(DIRECTIONS);
    let (sine, cosine) = (f64::from(index) * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
    let radius = (1.0 - height * height).sqrt();
    DVec3::new(radius * cosine, radius * sine, height)
}
