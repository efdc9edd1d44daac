//! Colours and light. Colours are squared sRGB, which is close to linear.

use glam::{Affine3A, Vec3, Vec3Swizzles};

use super::camera::Camera;
use super::image::Image;
use super::raster::Raster;

/// Samples per pixel, along each axis.
pub(super) const OVERSAMPLING: usize = 2;

/// One for each body in turn, as sRGB.
pub(super) const PALETTE: [u32; 8] = [
    0x3f8fd2, 0xf0913a, 0x4fb477, 0xd9534f, 0x9a77c7, 0xd4b62c, 0x39b8bd, 0xd87fb0,
];
pub(super) const OBSTACLE: u32 = 0xb4b8bf;
pub(super) const FLOOR: u32 = 0xf0efeb;

/// From low to high, rising in lightness.
const RAMP: [u32; 5] = [0x3b2f8f, 0x2a74b8, 0x27a88f, 0x9ccb45, 0xfbe33b];

pub(super) fn color(srgb: u32) -> Vec3 {
    let [_, channels @ ..] = srgb
        .to_be_bytes()
        .map(|channel| (f32::from(channel) / 255.0).powi(2));
    channels.into()
}

pub(super) fn to_srgb(color: Vec3) -> [u8; 3] {
    color
        .to_array()
        .map(|channel| (255.0 * channel.sqrt() + 0.5) as u8)
}

/// The colour of a `share` from 0 to 1.
pub(super) fn ramp(share: f32) -> Vec3 {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    color(RAMP[below]).lerp(color(RAMP[below + 1]), place - below as f32)
}

/// Lights what `camera` sees with a lamp that looks through `lamp` and sees `shadows`.
pub(super) fn shade(
    seen: &Raster<[Vec3; 2]>,
    camera: &Camera,
    shadows: &Raster<()>,
    lamp: &Camera,
) -> Image {
    let towards_lamp = camera.direction(lamp.turn.row(2));
    let halfway = (towards_lamp + Vec3::Z).normalize_or_zero();
    let axes = [0, 1, 2]
        .map(|axis| lamp.direction(camera.turn.row(axis)) * (lamp.scale / camera.scale) as f32);
    let to_lamp = Affine3A::from_cols(
        axes[0].into(),
        (-axes[1]).into(),
        axes[2].into(),
        lamp.project(camera.unproject(Vec3::ZERO)).into(),
    );
    // Lifting a point off its surface keeps that from shadowing itself.
    let lift = 3.0 * (camera.scale / lamp.scale) as f32;
    let sample = |x: usize, y: usize| {
        let index = y * seen.size[0] + x;
        let (depth, [normal, color]) = (seen.depths[index], seen.pixels[index]);
        if depth == f32::NEG_INFINITY {
            return Vec3::ONE;
        }
        let normal = normal.normalize_or(Vec3::Z);
        let lit = lit_share(
            shadows,
            to_lamp
                .transform_point3(Vec3::new(x as f32 + 0.5, y as f32 + 0.5, depth) + lift * normal),
        );
        let diffuse = 0.24 + 0.3 * normal.z.abs() - 0.1 * normal.y
            + 0.62 * lit * normal.dot(towards_lamp).max(0.0);
        (color * diffuse + 0.1 * lit * normal.dot(halfway).max(0.0).powi(32)).min(Vec3::ONE)
    };
    Image::from_fn(seen.size.map(|side| side / OVERSAMPLING), |x, y| {
        let samples = (0..OVERSAMPLING.pow(2)).map(|k| {
            sample(
                OVERSAMPLING * x + k % OVERSAMPLING,
                OVERSAMPLING * y + k / OVERSAMPLING,
            )
        });
        to_srgb(samples.sum::<Vec3>() / OVERSAMPLING.pow(2) as f32)
    })
}

/// Compares `point` with the four nearest depths, and blends the answers.
fn lit_share(shadows: &Raster<()>, point: Vec3) -> f32 {
    let (corner, [width, height]) = (point.xy() - 0.5, shadows.size);
    let (x, y) = (corner.x as usize, corner.y as usize);
    if corner.min_element() < 0.0 || x >= width - 1 || y >= height - 1 {
        return 1.0;
    }
    let lit = |dx, dy| f32::from(point.z >= shadows.depths[(y + dy) * width + x + dx]);
    let row = |dy| lit(0, dy) + (corner.x - x as f32) * (lit(1, dy) - lit(0, dy));
    row(0) + (corner.y - y as f32) * (row(1) - row(0))
}
