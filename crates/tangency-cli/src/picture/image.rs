//! Pixels, and the words on them.

use std::io::{self, Write};

use glam::Vec3;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

pub(super) const WHITE: [u8; 3] = [255; 3];
const INK: [u8; 3] = [60, 64, 72];

pub(super) struct Image {
    pub(super) size: [usize; 2],
    /// sRGB, row by row from the top.
    pub(super) pixels: Vec<[u8; 3]>,
}

impl Image {
    pub(super) fn blank(size: [usize; 2]) -> Self {
        Self {
            size,
            pixels: vec![WHITE; size[0] * size[1]],
        }
    }

    pub(super) fn row(&self, y: usize) -> &[[u8; 3]] {
        &self.pixels[y * self.size[0]..][..self.size[0]]
    }

    fn letters(&self) -> RasterHeight {
        match self.size[0] {
            ..800 => RasterHeight::Size16,
            800..1200 => RasterHeight::Size24,
            _ => RasterHeight::Size32,
        }
    }

    /// Covers a pixel with this share of a colour, if it lies in the image.
    fn paint(&mut self, [x, y]: [usize; 2], color: [u8; 3], share: f32) {
        if x < self.size[0] && y < self.size[1] {
            let pixel = &mut self.pixels[y * self.size[0] + x];
            let [old, new] = [*pixel, color].map(|color| Vec3::from(color.map(f32::from)));
            *pixel = old
                .lerp(new, share)
                .round()
                .to_array()
                .map(|channel| channel as u8);
        }
    }

    /// Returns where the text ends.
    fn write(&mut self, mut left: usize, top: usize, text: &str) -> usize {
        let height = self.letters();
        for glyph in text
            .chars()
            .filter_map(|letter| get_raster(letter, FontWeight::Regular, height))
        {
            for (y, row) in glyph.rows().enumerate() {
                for (x, &ink) in row.iter().enumerate() {
                    self.paint([left + x, top + y], INK, f32::from(ink) / 255.0);
                }
            }
            left += glyph.width();
        }
        left
    }

    pub(super) fn caption(&mut self, text: &str) {
        let margin = self.letters().val() / 2;
        self.write(margin, margin, text);
    }

    /// A bar of `colors` from 0 to 1, between two texts at the bottom.
    pub(super) fn legend(&mut self, before: &str, after: &str, colors: impl Fn(f32) -> [u8; 3]) {
        let height = self.letters().val();
        let (top, length) = (self.size[1].saturating_sub(3 * height / 2), 8 * height);
        let left = self.write(height / 2, top, before);
        for x in 0..length {
            let color = colors(x as f32 / (length - 1) as f32);
            (height / 6..5 * height / 6).for_each(|y| self.paint([left + x, top + y], color, 1.0));
        }
        self.write(left + length + height / 2, top, after);
    }

    pub(super) fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}
