//! The shapes and poses that cases name.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use convex_support::{
    Capsule, Cone, ConvexHull, Cuboid, Cylinder, Ellipsoid, Error, HalfSpace, Placed, Plane, Pose,
    Rounded, Sphere, Support, Triangle,
};
use serde::Deserialize;

use crate::compare::read_json;

#[derive(Deserialize)]
struct Golden {
    shapes: BTreeMap<String, Swept>,
}

#[derive(Deserialize)]
struct Swept {
    swept_radius: f64,
    #[serde(flatten)]
    core: Description,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Description {
    Triangle { vertices: [[f64; 3]; 3] },
    Box { half_extents: [f64; 3] },
    Sphere { radius: f64 },
    Ellipsoid { radii: [f64; 3] },
    Capsule { radius: f64, half_length: f64 },
    Cone { radius: f64, half_length: f64 },
    Cylinder { radius: f64, half_length: f64 },
    Convex { vertices: Vec<[f64; 3]> },
    HalfSpace { normal: [f64; 3], offset: f64 },
    Plane { normal: [f64; 3], offset: f64 },
}

enum Shape {
    Bounded(Box<dyn Support>),
    HalfSpace(HalfSpace),
    Plane(Plane),
}

impl Swept {
    fn build(self) -> Result<Shape, Error> {
        use Description as D;
        let core: Box<dyn Support> = match self.core {
            D::Triangle {
                vertices: [a, b, c],
            } => Box::new(Triangle::new(a, b, c)?),
            D::Box { half_extents } => Box::new(Cuboid::new(half_extents)?),
            D::Sphere { radius } => Box::new(Sphere::new(radius)?),
            D::Ellipsoid { radii } => Box::new(Ellipsoid::new(radii)?),
            D::Capsule {
                radius,
                half_length,
            } => Box::new(Capsule::new(radius, half_length)?),
            D::Cone {
                radius,
                half_length,
            } => Box::new(Cone::new(radius, half_length)?),
            D::Cylinder {
                radius,
                half_length,
            } => Box::new(Cylinder::new(radius, half_length)?),
            D::Convex { vertices } => Box::new(ConvexHull::new(&vertices)?),
            D::HalfSpace { normal, offset } => {
                let shape = HalfSpace::new(normal, offset)?;
                return shape.with_rounding(self.swept_radius).map(Shape::HalfSpace);
            }
            D::Plane { normal, offset } => {
                let shape = Plane::new(normal, offset)?;
                return shape.with_rounding(self.swept_radius).map(Shape::Plane);
            }
        };
        Ok(Shape::Bounded(Box::new(Rounded::new(
            core,
            self.swept_radius,
        )?)))
    }
}

/// A shape that cannot be built fails only the cases that name it.
pub(super) struct Shapes(BTreeMap<String, Result<Shape, Error>>);

impl Shapes {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let shapes = read_json::<Golden>(path)?.shapes.into_iter();
        Ok(Self(
            shapes.map(|(name, shape)| (name, shape.build())).collect(),
        ))
    }

    fn get(&self, name: &str) -> Result<&Shape> {
        let built = self
            .0
            .get(name)
            .with_context(|| format!("no shape {name}"))?;
        built.as_ref().map_err(|error| anyhow!("{name}: {error}"))
    }

    pub(super) fn bounded(&self, name: &str) -> Result<&dyn Support> {
        match self.get(name)? {
            Shape::Bounded(shape) => Ok(&**shape),
            Shape::HalfSpace(_) | Shape::Plane(_) => bail!("{name} has no support points"),
        }
    }

    pub(super) fn placed<'a>(&'a self, name: &str, pose: &'a Pose) -> Result<Placed<'a>> {
        Ok(match self.get(name)? {
            Shape::Bounded(shape) => Placed::new(&**shape, pose),
            Shape::HalfSpace(shape) => Placed::half_space(shape, pose),
            Shape::Plane(shape) => Placed::plane(shape, pose),
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Placement {
    #[serde(rename = "R")]
    rows: [f64; 9],
    t: [f64; 3],
}

impl Placement {
    pub(super) fn pose(&self) -> Result<Pose> {
        let rows = [0, 3, 6].map(|row| [0, 1, 2].map(|column| self.rows[row + column]));
        Ok(Pose::new(rows, self.t)?)
    }
}
