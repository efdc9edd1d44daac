//! Pixels, the words on them, and their files.

use std::collections::HashMap;
use std::io::{self, Write};

use color_quant::NeuQuant;
use font8x8::legacy::BASIC_LEGACY;

const INK: [u8; 3] = [70, 74, 82];

/// The side of a letter at the smallest size, in pixels.
const LETTER: usize = 8;

pub(super) struct Image {
    size: [usize; 2],
    /// sRGB, row by row from the top.
    pixels: Vec<[u8; 3]>,
}

impl Image {
    pub(super) fn from_fn(
        size @ [width, height]: [usize; 2],
        pixel: impl Fn(usize, usize) -> [u8; 3],
    ) -> Self {
        let pixels = (0..height)
            .flat_map(|y| (0..width).map(move |x| (x, y)))
            .map(|(x, y)| pixel(x, y));
        Self {
            size,
            pixels: pixels.collect(),
        }
    }

    fn letter_side(&self) -> usize {
        LETTER * (self.size[0] / 480).max(1)
    }

    /// Paints `cells` squares of a letter's size in a row, from the left at `column` letters.
    fn paint(
        &mut self,
        column: usize,
        top: usize,
        cells: usize,
        color: impl Fn(usize, usize) -> Option<[u8; 3]>,
    ) {
        let (side, width) = (self.letter_side(), self.size[0]);
        for y in 0..side {
            for x in (0..cells * side).take_while(|x| column * side + x < width) {
                let pixel = &mut self.pixels[(top + y) * width + column * side + x];
                *pixel = color(x * LETTER / side, y * LETTER / side).unwrap_or(*pixel);
            }
        }
    }

    fn write(&mut self, column: usize, top: usize, text: &str) {
        let glyph = |x: usize| BASIC_LEGACY[usize::from(text.as_bytes()[x / LETTER].min(127))];
        self.paint(column, top, text.len(), |x, y| {
            (glyph(x)[y] >> (x % LETTER) & 1 == 1).then_some(INK)
        });
    }

    pub(super) fn caption(&mut self, text: &str) {
        self.write(1, self.letter_side(), text);
    }

    /// A bar of `colors` from 0 to 1, between two texts at the bottom.
    pub(super) fn legend(&mut self, before: &str, after: &str, colors: impl Fn(f32) -> [u8; 3]) {
        let (top, cells) = (self.size[1] - 2 * self.letter_side(), 16);
        self.write(1, top, before);
        self.paint(1 + before.len(), top, cells, |x, _| {
            Some(colors(x as f32 / (cells * LETTER - 1) as f32))
        });
        self.write(2 + before.len() + cells, top, after);
    }

    pub(super) fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

/// Loops over `images`, which are of one size, showing each for `seconds`. One palette serves all,
/// so that colours do not flicker.
pub(super) fn write_gif(out: &mut dyn Write, images: &[Image], seconds: f64) -> io::Result<()> {
    let opaque = |[red, green, blue]: [u8; 3]| [red, green, blue, 255];
    // Runs of one colour count once, or the background would take the palette.
    let varied = images
        .iter()
        .flat_map(|image| image.pixels.chunk_by(PartialEq::eq))
        .map(|run| opaque(run[0]));
    let varied: Vec<[u8; 4]> = varied.collect();
    let palette = NeuQuant::new(
        (varied.len() / 50_000).clamp(1, 30) as i32,
        255,
        varied.as_flattened(),
    );
    let white = [255; 3];
    let mut known = HashMap::from([(white, 255)]);
    let [width, height] = images[0].size.map(|side| side as u16);
    let colors = [palette.color_map_rgb(), white.to_vec()].concat();
    let mut encoder = gif::Encoder::new(out, width, height, &colors).map_err(io::Error::other)?;
    encoder
        .set_repeat(gif::Repeat::Infinite)
        .map_err(io::Error::other)?;
    for image in images {
        let indices = image.pixels.chunk_by(PartialEq::eq).flat_map(|run| {
            let index = *known
                .entry(run[0])
                .or_insert_with(|| palette.index_of(&opaque(run[0])) as u8);
            std::iter::repeat_n(index, run.len())
        });
        let mut frame =
            gif::Frame::from_indexed_pixels(width, height, indices.collect::<Vec<_>>(), None);
        frame.delay = (100.0 * seconds).round() as u16;
        encoder.write_frame(&frame).map_err(io::Error::other)?;
    }
    encoder.into_inner().map(drop).map_err(io::Error::other)
}
