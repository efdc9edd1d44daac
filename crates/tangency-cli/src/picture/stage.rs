//! The camera, lamp, planes and colour scale that all shots of a picture share.

use glam::{DVec3, Vec3A};

use super::camera::{Camera, bounds};
use super::cell::{Cell, Point};
use super::image::Image;
use super::normals::{Fans, face_normal};
use super::raster::Raster;
use super::results::{Body, Plane, Results, Shot, Surface};
use super::shading::{self, OVERSAMPLING};
use super::{View, short};

/// An obstacle more than this many times larger than all that moves is not kept in view.
const BACKDROP: f64 = 3.0;

/// Thin rods and small particles are drawn with this radius, in samples.
const LEAST_RADIUS: f64 = 2.0;

pub(super) struct Stage<'a> {
    surface: &'a Surface,
    bodies: &'a [Body],
    fans: Fans,
    camera: Camera,
    lamp: Camera,
    squares: Vec<Square>,
    /// The field shown, with its lowest and highest value.
    scale: Option<(&'a str, [f64; 2])>,
}

/// The part of a plane that is drawn.
struct Square {
    corners: [DVec3; 4],
    normal: DVec3,
    color: Vec3A,
}

impl<'a> Stage<'a> {
    pub(super) fn new(
        results: &'a Results,
        surface: &'a Surface,
        shots: &[Shot],
        view: &View<'a>,
    ) -> Self {
        let (bodies, settings) = (&results.summary.bodies, &results.summary.settings);
        let balls = || {
            shots.iter().flat_map(|shot| {
                shot.positions
                    .iter()
                    .copied()
                    .zip(surface.bodies.iter().copied())
            })
        };
        let mut boxes = vec![bounds(std::iter::empty()); bodies.len()];
        for (center, body) in balls() {
            let ([low, high], radius) = (boxes[body], bodies[body].half_thickness);
            boxes[body] = [low.min(center - radius), high.max(center + radius)];
        }
        let moving = bodies
            .iter()
            .zip(&boxes)
            .filter(|(body, _)| !body.is_obstacle());
        let [low, high] =
            bounds(moving.flat_map(|(_, corners)| corners.map(|corner| (corner, 0.0))));
        let in_view =
            |body: usize| boxes[body][0].distance(boxes[body][1]) <= BACKDROP * low.distance(high);
        let framed = || {
            balls()
                .filter(|&(_, body)| in_view(body))
                .map(|(center, body)| (center, bodies[body].half_thickness))
        };

        let up = (-DVec3::from(settings.gravity)).normalize_or(DVec3::Y);
        let (width, angles) = (
            OVERSAMPLING * usize::from(view.width),
            [view.azimuth, view.elevation].map(f64::from),
        );
        let extent = bounds(framed());
        let feet = settings
            .plane
            .iter()
            .filter_map(|plane| foot(plane, extent))
            .map(|point| (point, 0.0));
        let camera = Camera::framing(
            framed().chain(feet),
            up,
            angles,
            [width, width * 3 / 4],
            0.8,
        );
        let lamp = Camera::framing(
            framed(),
            up,
            [angles[0] - 45.0, 58.0_f64.copysign(angles[1])],
            [width * 5 / 8; 2],
            0.95,
        );

        let floors = settings.plane.iter().map(|plane| {
            Square::new(
                plane.normal,
                plane.d,
                extent,
                None,
                shading::color(shading::FLOOR),
            )
        });
        let cushions = settings
            .force
            .iter()
            .filter_map(|force| Square::of_force(force, extent));
        // A plane seen from behind would hide everything.
        let squares = floors
            .filter(|square| camera.direction(square.normal).z > 0.0)
            .chain(cushions)
            .collect();

        let values = shots
            .iter()
            .flat_map(|shot| shot.values.iter().zip(&surface.bodies));
        let values = values.filter(|&(_, &body)| !bodies[body].is_obstacle());
        let range = values.fold([0.0_f64; 2], |[low, high], (&value, _)| {
            [low.min(value), high.max(value)]
        });
        Self {
            surface,
            bodies,
            fans: Fans::new(&surface.triangles, surface.bodies.len()),
            camera,
            lamp,
            squares,
            scale: view.color.map(|field| (field, range)),
        }
    }

    /// What the camera and the lamp draw on.
    pub(super) fn canvas(&self) -> [Raster; 2] {
        [self.camera.size, self.lamp.size].map(Raster::new)
    }

    pub(super) fn draw(&self, shot: &Shot, [seen, shadows]: &mut [Raster; 2]) -> Image {
        self.rasterize(shot, &self.camera, seen);
        self.rasterize(shot, &self.lamp, shadows);
        let mut cells = self.cells(shot);
        for square in &self.squares {
            let [a, b, c, d] = square.corners.map(|corner| Point {
                position: self.camera.project(corner).into(),
                normal: self.camera.direction(square.normal).into(),
                color: square.color,
            });
            for half in [[a, b, c], [a, c, d]] {
                seen.triangle(
                    cells.len() as u32,
                    half.map(|corner| corner.position.into()),
                );
                cells.push(Cell::Triangle(half));
            }
        }
        let mut image = shading::shade(&cells, (seen, &self.camera), (shadows, &self.lamp));
        image.caption(&format!("t = {} s", short(shot.time)));
        if let Some((field, [low, high])) = self.scale {
            image.legend(
                &format!("{field} {} ", short(low)),
                &format!("{} {}", short(high), unit(field)),
                |share| shading::to_srgb(shading::ramp(share)),
            );
        }
        image
    }

    fn color(&self, shot: &Shot, vertex: usize) -> Vec3A {
        let body = self.surface.bodies[vertex];
        match self.scale {
            _ if self.bodies[body].is_obstacle() => shading::color(shading::OBSTACLE),
            Some((_, [low, high])) => shading::ramp(
                ((shot.values[vertex] - low) / (high - low).max(f64::MIN_POSITIVE)) as f32,
            ),
            None => shading::color(shading::PALETTE[body % shading::PALETTE.len()]),
        }
    }

    fn half_thickness(&self, vertex: u32) -> f64 {
        self.bodies[self.surface.bodies[vertex as usize]].half_thickness
    }

    fn radius(&self, vertex: u32, camera: &Camera) -> f32 {
        (self.half_thickness(vertex) * camera.scale).max(LEAST_RADIUS) as f32
    }

    /// The triangles and then the capsules, as the camera sees them.
    fn cells(&self, shot: &Shot) -> Vec<Cell> {
        let Surface {
            triangles,
            capsules,
            ..
        } = self.surface;
        let point = |(vertex, &position): (usize, &DVec3)| Point {
            position: self.camera.project(position).into(),
            normal: Vec3A::ZERO,
            color: self.color(shot, vertex),
        };
        let points: Vec<_> = shot.positions.iter().enumerate().map(point).collect();
        let normal = |&triangle| {
            self.camera
                .direction(face_normal(&shot.positions, triangle))
                .into()
        };
        let faces: Vec<Vec3A> = triangles.iter().map(normal).collect();
        let triangles =
            triangles.iter().enumerate().map(|(face, triangle)| {
                Cell::Triangle(triangle.map(|vertex| Point {
                    normal: self.fans.normal(
                        &faces,
                        face,
                        vertex,
                        self.half_thickness(vertex) > 0.0,
                    ),
                    ..points[vertex as usize]
                }))
            });
        let capsules = capsules.iter().map(|ends| {
            Cell::Capsule(
                ends.map(|end| points[end as usize]),
                self.radius(ends[0], &self.camera),
            )
        });
        triangles.chain(capsules).collect()
    }

    /// Numbers the cells in the same order.
    fn rasterize(&self, shot: &Shot, camera: &Camera, raster: &mut Raster) {
        let Surface {
            triangles,
            capsules,
            ..
        } = self.surface;
        let places: Vec<_> = shot
            .positions
            .iter()
            .map(|&position| camera.project(position))
            .collect();
        let place = |vertex: u32| places[vertex as usize];
        raster.clear();
        for (cell, triangle) in (0..).zip(triangles) {
            raster.triangle(cell, triangle.map(place));
        }
        for (cell, ends) in (triangles.len() as u32..).zip(capsules) {
            raster.capsule(cell, ends.map(place), self.radius(ends[0], camera));
        }
    }
}

fn unit(field: &str) -> &'static str {
    match field {
        "displacement" => "m",
        "velocity" => "m/s",
        "contact_force" => "N",
        "stress" | "von_mises" | "contact_pressure" => "Pa",
        _ => "",
    }
}

/// The point of `plane` under the middle of a box, if that is near enough to be kept in view.
fn foot(plane: &Plane, [low, high]: [DVec3; 2]) -> Option<DVec3> {
    let (normal, length) = DVec3::from(plane.normal).normalize_and_length();
    let height = low.midpoint(high).dot(normal) - plane.d / length;
    (height < low.distance(high)).then(|| low.midpoint(high) - height * normal)
}

impl Square {
    /// Under the box `extent`, and by default somewhat larger.
    fn new(
        normal: [f64; 3],
        d: f64,
        [low, high]: [DVec3; 2],
        half_side: Option<f64>,
        color: Vec3A,
    ) -> Self {
        let (normal, length) = DVec3::from(normal).normalize_and_length();
        let middle = low.midpoint(high);
        // Just behind its place, so that a sheet that lies on it is seen.
        let center =
            middle - (middle.dot(normal) - d / length + 1e-4 * low.distance(high)) * normal;
        let along = DVec3::X
            .reject_from(normal)
            .try_normalize()
            .unwrap_or(DVec3::Y);
        let reach = |side: DVec3| {
            side * half_side
                .unwrap_or((high - low).dot(side.abs()) / 2.0 + 0.4 * low.distance(high))
        };
        let (u, v) = (reach(along), reach(normal.cross(along)));
        Self {
            corners: [
                center - u - v,
                center + u - v,
                center + u + v,
                center - u + v,
            ],
            normal,
            color,
        }
    }

    /// The plane of a force field, if its settings ask for it. It pales as it gets less opaque.
    fn of_force(force: &serde_json::Value, extent: [DVec3; 2]) -> Option<Self> {
        (force["kind"] == "plane" && force["show_plane"] == true).then_some(())?;
        let normal = serde_json::from_value(force["normal"].clone()).ok()?;
        let [red, green, blue, opacity] = [0, 1, 2, 3]
            .map(|channel| force["plane_color"][channel].as_f64().unwrap_or(1.0) as f32);
        let color = Vec3A::ONE
            .lerp(Vec3A::new(red, green, blue), opacity)
            .powf(2.0);
        Some(Self::new(
            normal,
            force["d"].as_f64()?,
            extent,
            force["show_plane_size"].as_f64(),
            color,
        ))
    }
}
