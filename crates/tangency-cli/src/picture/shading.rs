//! Colours and light. Colours are squared sRGB, which is close to linear.

use glam::{Affine3A, BVec4, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::camera::Camera;
use super::cell::{Cell, Point};
use super::image::Image;
use super::raster::{NOTHING, Raster};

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

pub(super) fn color(srgb: u32) -> Vec3A {
    let [_, channels @ ..] = srgb
        .to_be_bytes()
        .map(|channel| (f32::from(channel) / 255.0).powi(2));
    channels.into()
}

pub(super) fn to_srgb(color: Vec3A) -> [u8; 3] {
    (255.0 * color.sqrt() + 0.5)
        .to_array()
        .map(|channel| channel as u8)
}

/// The colour of a `share` from 0 to 1.
pub(super) fn ramp(share: f32) -> Vec3A {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    color(RAMP[below]).lerp(color(RAMP[below + 1]), place - below as f32)
}

/// Lights the `cells` that `camera` has `seen` with a lamp that looks through `lamp` and sees `shadows`.
pub(super) fn shade(
    cells: &[Cell],
    (seen, camera): (&Raster, &Camera),
    (shadows, lamp): (&Raster, &Camera),
) -> Image {
    let towards_lamp = Vec3A::from(camera.direction(lamp.turn.row(2)));
    let halfway = (towards_lamp + Vec3A::Z).normalize_or_zero();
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
    let look = |cell: u32, place: Vec2| {
        let Some(cell) = cells.get(cell as usize) else {
            return Vec3A::ONE;
        };
        let Point {
            position,
            normal,
            color,
        } = cell.at(place);
        let normal = normal.normalize_or(Vec3A::Z);
        let lit = lit_share(shadows, to_lamp.transform_point3a(position + lift * normal));
        let diffuse = 0.24 + 0.3 * normal.z.abs() - 0.1 * normal.y
            + 0.62 * lit * normal.dot(towards_lamp).max(0.0);
        // The floor keeps the power from becoming subnormal, which is slow.
        (color * diffuse + 0.1 * lit * normal.dot(halfway).max(0.1).powi(32)).min(Vec3A::ONE)
    };

    let mut image = Image::blank(seen.size.map(|side| side / OVERSAMPLING));
    let rows = image
        .pixels
        .chunks_mut(image.size[0])
        .zip(seen.cells.chunks(OVERSAMPLING * seen.size[0]));
    for (y, (pixels, samples)) in rows.enumerate() {
        let (upper, lower) = samples.split_at(seen.size[0]);
        let squares = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
        for (x, (pixel, (&[a, b], &[c, d]))) in pixels.iter_mut().zip(squares).enumerate() {
            let centre = Vec2::new(x as f32, y as f32) * OVERSAMPLING as f32 + 1.0;
            // Each cell is shaded once, in the middle of its samples.
            if [b, c, d] != [a; 3] {
                let mut sum = Vec3A::ZERO;
                for (corner, cell) in [a, b, c, d].into_iter().enumerate() {
                    let own = BVec4::from([a, b, c, d].map(|other| other == cell)).bitmask();
                    if own.trailing_zeros() as usize == corner {
                        let [count, right, lower] =
                            [0b1111, 0b1010, 0b1100].map(|part| (own & part).count_ones() as f32);
                        sum += count * look(cell, centre - 0.5 + Vec2::new(right, lower) / count);
                    }
                }
                *pixel = to_srgb(sum / 4.0);
            } else if a != NOTHING {
                *pixel = to_srgb(look(a, centre));
            }
        }
    }
    image
}

/// Compares `point` with the four nearest depths, and blends the answers.
fn lit_share(shadows: &Raster, point: Vec3A) -> f32 {
    let (corner, [width, height]) = (point.xy() - 0.5, shadows.size);
    let (x, y) = (corner.x as u32 as usize, corner.y as u32 as usize);
    if corner.min_element() < 0.0 || x >= width - 1 || y >= height - 1 {
        return 1.0;
    }
    let lit = |dx, dy| f32::from(point.z >= shadows.depths[(y + dy) * width + x + dx]);
    let row = |dy| lit(0, dy) + (corner.x - x as f32) * (lit(1, dy) - lit(0, dy));
    row(0) + (corner.y - y as f32) * (row(1) - row(0))
}
