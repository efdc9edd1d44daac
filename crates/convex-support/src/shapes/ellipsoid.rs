use glam::DVec3;

use crate::support::inscribed_mesh;
use crate::{
    Aabb, Candidates, Error, Hint, MassProperties, Mesh, PointDistance, Support, error, mesh,
    vector,
};

/// An ellipsoid centred on the origin, with its semi-axes along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    radii: DVec3,
}

impl Ellipsoid {
    /// # Errors
    /// Fails if a radius is negative or not finite.
    pub fn new(radii: impl Into<[f64; 3]>) -> Result<Self, Error> {
        Ok(Self {
            radii: error::non_negative_vector("ellipsoid radius", radii.into())?,
        })
    }

    /// The semi-axes.
    pub fn radii(&self) -> [f64; 3] {
        self.radii.into()
    }

    fn is_solid(&self) -> bool {
        self.radii.min_element() > 0.0
    }

    /// The nearest surface point is `r∘q` with `qᵢ = rᵢpᵢ / (rᵢ² − r²ₘᵢₙ + s)` and `|q| = 1`. As a
    /// function of `s`, `1/|q|` is concave and nearly straight, so Newton's method climbs to the root
    /// from below without overshooting (Moré and Sorensen 1983).
    fn solid_distance(&self, point: DVec3) -> PointDistance {
        let shortest = self.radii.min_position();
        let least = self.radii[shortest];
        let gaps = (self.radii - least) * (self.radii + least);
        let scaled = self.radii * point;
        // The floor stands for s → 0, where the root is if the point is near the centre.
        let floor = least * least * 1e-30;
        let mut shift = (scaled.abs() - gaps).max_element().max(floor);
        let mut q = scaled / (gaps + shift);
        for _ in 0..64 {
            let step = (q.length() - 1.0) * q.length_squared() / q.dot(q / (gaps + shift));
            if step.is_nan() || step <= shift * f64::EPSILON {
                break;
            }
            shift += step;
            q = scaled / (gaps + shift);
        }
        if shift == floor {
            q[shortest] = 0.0;
            q[shortest] = (1.0 - q.length_squared()).max(0.0).sqrt();
        }
        let normal = vector::unit(q / self.radii);
        PointDistance::new(normal.dot(point - self.radii * q), normal)
    }
}

impl Support for Ellipsoid {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        (self.radii * vector::unit(self.radii * vector::tame(direction.into()))).into()
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        Aabb::centred(self.radii)
    }

    fn support_candidates(&self, candidates: &mut Candidates, _hint: &mut Hint) {
        candidates.push(self.support(candidates.direction()));
    }

    fn closed_form_distance(&self, point: [f64; 3]) -> Option<PointDistance> {
        self.is_solid().then(|| self.solid_distance(point.into()))
    }

    fn mass_properties(&self) -> Result<MassProperties, Error> {
        Ok(MassProperties::of_ellipsoid(self.radii))
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        if self.is_solid() {
            mesh::geodesic(self.radii, max_error)
        } else {
            inscribed_mesh(self, max_error)
        }
    }
}
