//! Rays and moving shapes against a whole world.

use broadphase_lbvh::{Aabb, Bvh};
use convex_support::{DistanceSolver, Hit, Placed, Pose, Support};
use glam::DVec3;

use super::World;
use crate::body::{Solid, Surface};
use crate::error::{Error, finite, invalid};
use crate::{Body, Object, Party};

/// A world's surfaces at one instant, ready for many casts, on any number of threads.
#[derive(Debug)]
pub struct Caster {
    /// The bounded ones come first, and are in the tree.
    targets: Vec<Target>,
    tree: Bvh<3>,
}

#[derive(Debug)]
struct Target {
    party: Party,
    group: u64,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Cell(Cell),
    Solid(Solid, Pose),
}

/// A triangle, a segment or a point, with its half thickness. Corners may repeat.
#[derive(Debug)]
struct Cell([DVec3; 3], f64);

impl Support for Cell {
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        let ([a, b, c], direction) = (self.0, DVec3::from(direction));
        let farther = |a: DVec3, b: DVec3| if (b - a).dot(direction) > 0.0 { b } else { a };
        farther(farther(a, b), c).into()
    }

    fn rounding(&self) -> f64 {
        self.1
    }
}

impl Target {
    fn placed(&self) -> Placed<'_> {
        match &self.form {
            Form::Cell(cell) => Placed::new(cell, &Pose::IDENTITY),
            Form::Solid(solid, pose) => solid.placed(pose),
        }
    }
}

fn cells<'a>(
    triangles: &'a [[u32; 3]],
    segments: &'a [[u32; 2]],
) -> impl Iterator<Item = [u32; 3]> + 'a {
    (triangles.iter().copied()).chain(segments.iter().map(|&[a, b]| [a, b, b]))
}

/// Its triangles and segments, or else its particles.
fn forms_of_object(object: &Object) -> impl Iterator<Item = Form> {
    let structure = &object.structure;
    let is_loose = structure.triangles.is_empty() && structure.segments.is_empty();
    let points = (0..object.positions.len() as u32).filter(move |_| is_loose);
    let all =
        cells(&structure.triangles, &structure.segments).chain(points.map(|point| [point; 3]));
    all.filter_map(|cell| {
        let corners = cell.map(|corner| DVec3::from(object.positions[corner as usize]));
        let radius = if structure.tetrahedra.is_empty() {
            structure.radii[cell[0] as usize]
        } else {
            0.0
        };
        (corners.iter().all(|corner| corner.is_finite()))
            .then(|| Form::Cell(Cell(corners, radius.max(0.0))))
    })
}

fn forms_of_body(body: &Body) -> Vec<Form> {
    if let Some(solid) = &body.geometry.solid {
        return vec![Form::Solid(solid.clone(), body.pose())];
    }
    let Surface {
        triangles,
        segments,
        ..
    } = body.geometry.surface();
    let place = |corner: u32| {
        body.placement
            .apply(body.local_vertices()[corner as usize].into())
    };
    (cells(triangles, segments).map(|cell| Form::Cell(Cell(cell.map(place), 0.0)))).collect()
}

fn bounds(placed: Placed<'_, impl Support + ?Sized>) -> Aabb<3> {
    let bounds = placed.bounds();
    Aabb::new(bounds.min, bounds.max)
}

impl World {
    /// Gathers all surfaces as they are now. It costs about as much as a substep with contact, so make one
    /// after a step and use it for all casts until the next.
    ///
    /// # Errors
    /// Fails if a shape is not finite.
    pub fn caster(&self) -> Result<Caster, Error> {
        let mut targets = Vec::new();
        for (id, object) in self.objects() {
            let (party, group) = (Party::Object(id), object.structure.touch.group);
            targets.extend(forms_of_object(object).map(|form| Target { party, group, form }));
        }
        for (id, body) in self.bodies() {
            let (party, group) = (Party::Body(id), body.touch.group);
            targets.extend(forms_of_body(body).into_iter().map(|form| Target {
                party,
                group,
                form,
            }));
        }
        let is_endless =
            |target: &Target| matches!(target.form, Form::Solid(Solid::HalfSpace(_), _));
        targets.sort_by_key(is_endless);
        let bounded = targets.iter().take_while(|target| !is_endless(target));
        let boxes: Vec<_> = bounded.map(|target| bounds(target.placed())).collect();
        let tree = Bvh::new(&boxes).or_else(|error| invalid(error.to_string()))?;
        Ok(Caster { targets, tree })
    }
}

impl Caster {
    /// What the ray from `origin` to `origin + way` meets first, of all whose
    /// [`group`](crate::ObjectBuilder::collision_filter) shares a bit with `mask`. Solid shapes are hit from
    /// inside at once; other things are only their surfaces.
    ///
    /// # Errors
    /// Fails unless both are finite.
    pub fn ray(
        &self,
        origin: impl Into<[f64; 3]>,
        way: impl Into<[f64; 3]>,
        mask: u64,
    ) -> Result<Option<(Party, Hit)>, Error> {
        let (origin, way) = (finite("origin", origin)?, finite("way", way)?);
        self.nearest(Aabb::point(origin), way, mask, |target| {
            target.cast_ray(origin, way)
        })
    }

    /// Likewise for a shape that starts at `pose`, and moves by `way` without turning.
    ///
    /// # Errors
    /// Fails unless the shape and `way` are finite.
    pub fn shape(
        &self,
        shape: &dyn Support,
        pose: &Pose,
        way: impl Into<[f64; 3]>,
        mask: u64,
    ) -> Result<Option<(Party, Hit)>, Error> {
        let (placed, way, mut solver) = (
            Placed::new(shape, pose),
            finite("way", way)?,
            DistanceSolver::default(),
        );
        self.nearest(bounds(placed), way, mask, |target| {
            solver.cast(placed, way, target)
        })
    }

    fn nearest(
        &self,
        from: Aabb<3>,
        way: DVec3,
        mask: u64,
        mut cast: impl FnMut(Placed<'_>) -> Option<Hit>,
    ) -> Result<Option<(Party, Hit)>, Error> {
        let (mut best, mut limit) = (None, f64::INFINITY);
        let mut visit = |target: &Target| {
            let hit = (target.group & mask != 0).then(|| cast(target.placed()));
            if let Some(hit) = hit.flatten().filter(|hit| hit.fraction < limit) {
                (best, limit) = (Some((target.party, hit)), hit.fraction);
            }
            limit
        };
        self.targets[self.tree.len()..]
            .iter()
            .for_each(|target| _ = visit(target));
        let outcome = self
            .tree
            .cast(&from, way, |id| visit(&self.targets[id as usize]));
        outcome.map_or_else(|error| invalid(error.to_string()), |()| Ok(best))
    }
}
